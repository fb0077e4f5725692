/* The head's connection to one host's agent: a child process, or the far end of ssh or srun. */
#ifndef WEFTRUN_LINK_H
#define WEFTRUN_LINK_H

#include "channel.h"
#include "job.h"

enum link_state { LINK_CLOSED, LINK_AWAITS_GREETING, LINK_OPEN };

struct link {
    enum link_state state;
    const char *host;
    bool is_local;
    pid_t pid;       /* of the agent or ssh; 0 once it is reaped */
    int wait_status; /* then */
    struct channel channel;
    size_t output_owed; /* credit that has not gone back yet */
};

/* Forks, so for the user's job no thread may be running yet. Sets errno on failure. */
bool link_open(struct link *link, const struct job *job, int host, const struct events *events);

/* Hangs up, which makes the agent kill what is left of the job on its host and exit. */
void link_close(struct link *link);

/* Hangs up on an agent that may not be listening. */
void link_abandon(struct link *link);

/* Waits up to this many milliseconds for the link's process to exit. */
bool link_reap(struct link *link, int patience);

/* Waits briefly for all the links' processes, and kills those that stay. */
void links_dispose(struct link *links, int count);

/* The program through which other hosts are reached. */
const char *link_program(const struct job *job);

#endif

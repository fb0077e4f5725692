/* A connection down the tree: to an agent that is a child process, or the far end of ssh or srun.
 */
#ifndef WEFTRUN_LINK_H
#define WEFTRUN_LINK_H

#include "channel.h"
#include "text.h"

enum link_state { LINK_CLOSED, LINK_AWAITS_GREETING, LINK_OPEN };

enum link_kind {
    LINK_FORKED, /* a copy of this process, which must have no thread or other job yet */
    LINK_LOCAL,
    LINK_SSH,
    LINK_SRUN,
    LINK_IN_STEP /* it has no process or descriptors: its messages pass through srun's link */
};

struct link {
    struct link *next;
    enum link_kind kind;
    enum link_state state;
    int first; /* the hosts that it leads to */
    int end;
    int pending;     /* those of them that are not done */
    pid_t pid;       /* of the agent, ssh or srun; 0 once it is reaped */
    int wait_status; /* then */
    struct channel channel;
    int error_fd; /* the process's standard error, or -1 if that is shared */
    struct buffer errors;
    size_t errors_read;
    char *detour; /* why this link stands in for another, or null */
};

/* Starts the link's process, which for ssh and srun is `command`. Sets errno on failure. */
bool link_start(struct link *link, const struct words *command, bool holds_errors,
                const struct events *events);

/* The command that starts an agent on the host. `ssh` may be empty. */
struct words link_ssh_command(const struct words *ssh, const char *host);

void link_watch(struct link *link, struct events *events);
void link_read_errors(struct link *link);

/* Hangs up, which makes the agent kill what is left of the job on its hosts and exit. */
void link_close(struct link *link);

/* Hangs up on an agent that may not be listening. */
void link_abandon(struct link *link);

/* Waits up to this many milliseconds for the link's process to exit. */
bool link_reap(struct link *link, int patience);

/* Waits briefly for the processes of a list of links, kills those that stay, and frees the list. */
void link_dispose_all(struct link *first);

#endif

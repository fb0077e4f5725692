/* One job in the head's hands: the user's, or one that was spawned. Each has its own agents, and
 * ends by itself. run.c follows its life, run_links.c hears its agents, and requests.c does what
 * its ranks ask for. */
#ifndef WEFTRUN_RUN_H
#define WEFTRUN_RUN_H

#include "link.h"
#include "pmi_server.h"
#include "verdict.h"

struct head;

struct run {
    struct run *next;
    struct head *head;
    int number; /* 0 for the user's job */
    struct job *job;
    struct pmi_server pmi;
    struct verdict verdict;

    struct link *links; /* by host; closed for one without ranks */
    int link_count;
    uint64_t greeted_at; /* when the last agent answered */
    bool *ended;         /* by rank */
    int first_ended;     /* or -1 */

    enum { RUN_GOES_ON, RUN_AWAITS_EXIT, RUN_STOPPING, RUN_KILLING } phase;
    uint64_t phase_deadline;

    /* Until a spawned job has started, who waits for that. */
    struct run *parent;
    int parent_rank;
};

/* Adds the job to the head's, and starts it. A spawned job is freed with its run. */
struct run *run_open(struct head *head, struct job *job);
void run_free(struct run *run);

/* Notices a start-up that cannot finish, and stops the ranks as the verdict demands. */
void run_advance(struct run *run);

void run_open_links(struct run *run);

/* Handles what the agents have said, and notices those that have gone or are silent. */
void run_hear_links(struct run *run);

/* Returns when to be called again. */
uint64_t run_watch_links(struct run *run);
bool run_has_links(const struct run *run);

/* To the agent of the message's rank, or to all for EVERY_RANK. */
void run_send(struct run *run, struct message message);

struct culprit run_culprit(const struct run *run, int rank);

/* Answers the rank's request, now or later. */
void run_serve_request(struct run *run, int rank);

#endif

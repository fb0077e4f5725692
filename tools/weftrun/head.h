/* The head: the weftrun that the user started. It serves PMI, passes on input, output and
 * signals, and decides when the job ends. head.c runs the loop, head_links.c hears the agents. */
#ifndef WEFTRUN_HEAD_H
#define WEFTRUN_HEAD_H

#include "link.h"
#include "output.h"
#include "pmi_server.h"
#include "verdict.h"

struct head {
    const struct job *job;
    struct events events;
    int signal_fd;
    struct output output;
    struct pmi_server pmi;
    struct verdict verdict;

    struct link *links; /* by host; closed for one without ranks */
    int link_count;
    uint64_t greeted_at; /* when the last agent answered */
    bool *ended;         /* by rank */
    int first_ended;     /* or -1 */

    int input_credit;
    bool input_ended;

    enum { HEAD_RUNNING, HEAD_AWAITS_EXIT, HEAD_STOPPING, HEAD_KILLING } phase;
    uint64_t phase_deadline;
    int interrupt; /* the signal that told weftrun to end the job, or 0 */
    uint64_t interrupted_at;
};

/* Runs the job and returns its status. */
int head_run(const struct job *job);

void head_open_links(struct head *head);

/* Handles what the agents have said, and notices those that have gone or are silent. */
void head_hear_links(struct head *head);

/* Returns when to be called again. */
uint64_t head_watch_links(struct head *head);
bool head_has_links(const struct head *head);

/* To the agent of the message's rank, or to all for EVERY_RANK. */
void head_send(struct head *head, struct message message);

struct culprit head_culprit(const struct head *head, int rank);

#endif

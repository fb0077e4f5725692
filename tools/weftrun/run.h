/* One job in the head's hands: the user's, or one that was spawned. Each has its own agents, and
 * ends by itself. run.c follows its life, run_hear.c hears its agents, and requests.c does what
 * its ranks ask for. */
#ifndef WEFTRUN_RUN_H
#define WEFTRUN_RUN_H

#include "fence.h"
#include "job.h"
#include "links.h"
#include "verdict.h"

struct head;

struct run {
    struct run *next;
    struct head *head;
    int number; /* 0 for the user's job */
    struct job *job;
    struct plan plan;
    int *host_of_rank; /* as the plan numbers them */
    struct links links;
    struct fence fence;
    struct verdict verdict;

    size_t *output_owed; /* by host: credit that has not gone back yet */
    bool owes_credit;
    bool *ended;     /* by rank */
    int first_ended; /* or -1 */

    enum { RUN_GOES_ON, RUN_AWAITS_EXIT, RUN_STOPPING, RUN_KILLING } phase;
    uint64_t phase_deadline;

    /* Until a spawned job has started, who waits for that. */
    struct run *parent;
    int parent_rank;
};

/* Adds the job to the head's, and starts it. A spawned job is freed with its run. */
struct run *run_open(struct head *head, struct job *job, const char *parent_port);
void run_free(struct run *run);

/* Notices a start-up that cannot finish, and stops the ranks as the verdict demands. */
void run_advance(struct run *run);

/* Takes a message from the agents; `context` is the run. */
bool run_hear(void *context, const struct message *message);

/* Lets the agents send more output, if the reader has kept up. */
void run_grant_credit(struct run *run);

void run_send_to_rank(struct run *run, struct message message);
void run_broadcast(struct run *run, enum message_type type, int value);

struct culprit run_culprit(const struct run *run, int rank);

/* Answers a MESSAGE_REQUEST, now or later. False if it is damaged. */
bool run_serve_request(struct run *run, const struct message *message);
void run_answer(struct run *run, int rank, bool granted, const char *text);

#endif

/* A collective runs as a schedule: the list of steps that this rank takes. The files in algorithms/
 * write the list, schedule.c takes the steps, and queue.c keeps a team's collectives in order. With
 * the worker's lock held. */
#ifndef WEFT_COLLECTIVE_SCHEDULE_H
#define WEFT_COLLECTIVE_SCHEDULE_H

#include "collective/collective.h"
#include "collective/node_barrier.h"
#include "dispatch/dispatch.h"
#include "message/transfer.h"
#include "weft/request.h"

enum weft_collective_kind { WEFT_BARRIER, WEFT_BROADCAST, WEFT_ALLGATHER, WEFT_ALLREDUCE };

/* What all ranks must agree on. Unused fields are zero. */
struct weft_collective_call {
    enum weft_collective_kind kind;
    int root;
    size_t count; /* elements of an allreduce, and otherwise bytes */
    weft_type type;
    weft_op op;
    bool within_node; /* among the members on this node only */
};

/* Sends and receives in a row overlap. Any other step first waits for them. */
enum weft_step_kind {
    WEFT_STEP_SEND,
    WEFT_STEP_RECEIVE,
    WEFT_STEP_WAIT,
    WEFT_STEP_CHECK, /* ends the collective here if it has failed */
    WEFT_STEP_COPY,
    WEFT_STEP_REDUCE,
    WEFT_STEP_SORT, /* copies blocks from the order of the row into that of the ranks */
    WEFT_STEP_ARRIVE,
    WEFT_STEP_AWAIT_FULL,
    WEFT_STEP_RELEASE,
    WEFT_STEP_AWAIT_RELEASE
};

struct weft_step {
    enum weft_step_kind kind;
    int position;                  /* of the peer */
    struct weft_positions awaited; /* the members whose lateness can hold this step up */
    const void *from;
    void *to;
    size_t bytes;
};

enum {
    WEFT_FAN_OUT = 4, /* of the tree inside a node; it bounds the records that a rank sends there */
    WEFT_OVERLAP = WEFT_FAN_OUT + 3,
    WEFT_OWN_STEPS = 24,
    WEFT_OWN_SCRATCH = 256
};

struct weft_collective_transfer {
    struct weft_transfer transfer;
    struct weft_collective *collective;
    const struct weft_step *step;
};

struct weft_schedule {
    struct weft_step *steps;
    size_t step_count;
    size_t step_room;
    char *scratch;
    bool out_of_memory;

    size_t next_step;
    unsigned begun; /* transfers in use */
    unsigned unfinished;
    struct weft_collective_transfer transfers[WEFT_OVERLAP];

    /* So that a small collective needs no allocation. */
    struct weft_step own_steps[WEFT_OWN_STEPS];
    _Alignas(16) char own_scratch[WEFT_OWN_SCRATCH];
};

struct weft_collective {
    weft_team *team;
    struct weft_collective_call call;
    const void *input;
    void *output;
    /* A schedule is large, so a nonblocking collective gets its own only when its turn comes. */
    struct weft_schedule *schedule;

    struct weft_link link; /* in the team's queue */
    struct weft_link pending_link;
    weft_request *request; /* null if a thread waits in the call */
    struct weft_task task; /* takes the steps of one that has a request */
    int64_t number;
    uint32_t signature; /* of the call, by which ranks notice that they disagree */
    weft_status status;
    int culprit; /* the rank of the job from which a failure came */
    bool advancing;
    bool over;
};

/* schedule.c */

/* Writes the collective's steps into `schedule`, which becomes its own. False without memory. In
 * either case, weft_schedule_clear must follow. */
bool weft_schedule_write(struct weft_collective *collective, struct weft_schedule *schedule);
void weft_schedule_clear(struct weft_schedule *schedule);

/* For the algorithms. A lack of memory is noted in the schedule. */
void weft_schedule_add(struct weft_collective *collective, const struct weft_step *step);
char *weft_schedule_scratch(struct weft_collective *collective, size_t bytes);

/* Takes the steps that can be taken now, and returns whether that was all of them. */
bool weft_schedule_advance(struct weft_collective *collective);

/* queue.c: the first waits for the collective, and the second gives it a request. */

weft_status weft_collective_run(weft_team *team, const struct weft_collective_call *call,
                                const void *input, void *output);
weft_status weft_collective_start(weft_team *team, const struct weft_collective_call *call,
                                  const void *input, void *output, weft_request **request);

/* Whether the team is past its plain barrier, if any. A callback that runs during that wait may
 * begin the next collective, which must stay behind it. */
static inline bool weft_plain_barrier_is_over(weft_team *team) {
    if (team->plain_barrier != WEFT_PLAIN_WAITING) return true;
    if (!weft_node_barrier_is_full(team)) return false;
    team->plain_barrier = WEFT_PLAIN_PASSED;
    team->finished_collectives++;
    return true;
}

struct weft_collectives {
    struct weft_list pending; /* those that have a request */
    struct weft_schedule *spare_schedule;
    struct weft_node_barriers node_barriers;
};

/* report.c */
const char *weft_collective_name(const struct weft_collective *collective);
void weft_collective_describe(void *context, char *text, size_t size);
void weft_node_barrier_describe(void *context, char *text, size_t size); /* of a team */
void weft_collective_explain_failure(const struct weft_collective *collective, char *text,
                                     size_t size);

#endif

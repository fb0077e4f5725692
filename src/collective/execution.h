/* An execution is one rank's part in one collective. queue.c keeps a team's in order, schedule.c
 * takes the steps of the first, and inquiry.c finds out when waiting is in vain. With the worker's
 * lock held. */
#ifndef WEFT_COLLECTIVE_EXECUTION_H
#define WEFT_COLLECTIVE_EXECUTION_H

#include "collective/node/pool.h"
#include "collective/plan.h"
#include "dispatch/dispatch.h"
#include "message/transfer.h"
#include "weft/request.h"

/* A message of a schedule. */
struct weft_scheduled_transfer {
    struct weft_transfer transfer;
    struct weft_execution *execution;
    bool receives;
    bool has_inquired;
};

/* A plan, and how far it has got. */
struct weft_schedule {
    size_t next_step;
    size_t begun; /* messages; each uses the transfer that this gives, modulo the window */
    unsigned unfinished;
    int awaited_member; /* of the node, when it last had to wait for one */
    unsigned idle_looks;
    struct weft_scheduled_transfer *transfers;
    struct weft_cursor *cursors; /* one for each transfer, if the plan sends layouts */
    struct weft_execution *execution;
    struct weft_timer inquiry_timer;
    bool timer_runs;

    struct weft_plan plan;
    struct weft_scheduled_transfer own_transfers[WEFT_WINDOW];
};

struct weft_execution {
    weft_team *team;
    struct weft_arguments arguments;
    /* It is large, so a pending collective gets one only when its turn comes. */
    struct weft_schedule *schedule;
    struct weft_link link; /* in the team's queue */
    weft_request *request; /* null if a thread waits in the call */
    struct weft_task task; /* takes the steps of one that has a request */
    int64_t number;
    weft_status status;
    int culprit; /* the rank of the job from which a failure came */

    bool has_begun;
    bool has_posted; /* a short cut has taken the steps up to the first post */
    bool advancing;
    bool has_failed; /* it takes no more steps, except to tell the ranks that wait for it */
    bool is_closed;  /* it accepts nothing more from other ranks */
    bool is_over;
};

/* How long a weft_pending lasts. */
enum weft_life { WEFT_ONE_RUN, WEFT_PERSISTENT, WEFT_RECENT };

/* An execution that outlasts its call. */
struct weft_pending {
    struct weft_execution execution;
    struct weft_link link;         /* among all of the worker's */
    struct weft_link program_link; /* while it waits for a thread of the program */
    enum weft_life life;
    bool is_blocking; /* a recent one, for which a thread waits */
    struct weft_kept_call kept;
};

enum { WEFT_RECENT_CALLS = 16 };

struct weft_recent {
    struct weft_pending *pending;
    uint64_t last_missed;
};

struct weft_collectives {
    struct weft_worker *worker;
    uint64_t forced; /* see weft_site */
    struct weft_area_pool pool;
    struct weft_list pending;
    struct weft_list for_program; /* those that have come to a call of the program's combiner */
    struct weft_task program_task;
    struct weft_schedule *spare_schedule;
    struct weft_recent recent[WEFT_RECENT_CALLS];
    struct weft_list early_inquiries; /* about teams that are still being made */
};

/* schedule.c */

/* Who takes the steps. */
struct weft_turn {
    bool may_call_program; /* a thread of the program, outside progress */
    bool spins;            /* it has nothing else to do, and has not waited yet */
    bool watches;          /* it has waited for a while, and may go to sleep */
};

enum weft_halt {
    WEFT_AWAITS_NOTHING,
    WEFT_AWAITS_MESSAGE,
    WEFT_AWAITS_MEMBER,
    WEFT_AWAITS_PROGRAM
};

/* Gives the execution this schedule, with a new plan. weft_plan_clear must follow. */
void weft_schedule_write(struct weft_execution *execution, struct weft_schedule *schedule);

/* Takes the steps that can be taken now, the first time from the start of the plan. It may let go
 * of the lock to call the program. */
enum weft_halt weft_schedule_advance(struct weft_execution *execution, struct weft_turn turn);

/* From any context. Whoever advances the execution next acts on it. */
void weft_execution_fail(struct weft_execution *execution, weft_status status, int culprit);

/* The rank that the first of the team's collectives waits for may have started it as a pending
 * one, and be computing. Unparks that rank if so, and returns whether it did. */
bool weft_unpark_awaited(const weft_team *team);

/* A failure as another rank has named it, which is not to be trusted. */
weft_status weft_failure_from_peer(uint32_t status);

/* queue.c */

weft_status weft_execute(weft_team *team, const struct weft_arguments *arguments, bool has_posted);

/* Null without memory. With WEFT_ONE_RUN, it is freed when it has run or fails to start. */
struct weft_pending *weft_pending_new(weft_team *team, const struct weft_arguments *arguments);
weft_status weft_pending_start(struct weft_pending *pending, weft_request **request);
weft_status weft_pending_run(struct weft_pending *pending, bool has_posted);
void weft_pending_free(struct weft_pending *pending);

/* Null if the team has none. */
static inline struct weft_execution *weft_first_execution(const weft_team *team) {
    struct weft_link *first = team->collectives.first;
    return first ? WEFT_CONTAINER(first, struct weft_execution, link) : NULL;
}

/* The task of struct weft_collectives. */
bool weft_advance_for_program(struct weft_task *task);

/* recent.c */

/* The first finds a call that is kept and not in use. The second may keep one that was not. */
struct weft_pending *weft_recall(const weft_team *team, const weft_collective *call);
struct weft_pending *weft_remember(weft_team *team, const struct weft_arguments *arguments);
bool weft_is_worth_remembering(const struct weft_plan *plan);
void weft_forget_calls_of(const weft_team *team);

/* inquiry.c */

void weft_inquiries_start(struct weft_worker *worker);
void weft_inquiries_stop(struct weft_worker *worker);

/* For an execution that waits for messages: asks their ranks if that goes on for long. */
void weft_inquire_later(struct weft_execution *execution);

/* After a collective has begun or closed: answers the inquiries that now can be. */
void weft_inquiries_review(weft_team *team);

/* When a team has got its id, and when it has ended. */
void weft_inquiries_adopt_early(struct weft_worker *worker);
void weft_inquiries_dismiss(weft_team *team);

/* report.c */

const char *weft_collective_name(weft_collective_kind kind);
void weft_execution_describe(void *context, char *text, size_t size); /* of an execution */
void weft_execution_explain(const struct weft_execution *execution, char *text, size_t size);

#endif

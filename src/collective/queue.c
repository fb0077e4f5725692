/* A team's collectives run one at a time, in the order of their calls. A blocking one is advanced
 * by the thread that waits for it, and a pending one by a task. */
#include "base/error.h"
#include "collective/execution.h"
#include "request/request.h"

#include <stdlib.h>

/* After this many looks in vain, a rank has itself woken. Unless ranks share cores, a wait looks
 * twice as often before it first thinks of sleeping. */
enum { LOOKS_BEFORE_WATCHING = 32 };

static struct weft_pending *pending_of(struct weft_execution *execution) {
    return WEFT_CONTAINER(execution, struct weft_pending, execution);
}

static void enqueue(struct weft_execution *execution) {
    weft_team *team = execution->team;
    execution->number = team->next_collective;
    execution->status = WEFT_OK;
    execution->has_begun = execution->advancing = execution->has_failed = false;
    execution->is_closed = execution->is_over = false;
    /* All collectives that make a team have the caller's tag, and match by their order. */
    if (team->id != 0) team->next_collective++;
    weft_team_retain(team);
    weft_list_append(&team->collectives, &execution->link);
}

/* Leaves the execution without one if there is no memory. */
static void take_schedule(struct weft_execution *execution) {
    struct weft_collectives *collectives = execution->team->worker->collectives;
    struct weft_schedule *schedule = collectives->spare_schedule;
    collectives->spare_schedule = NULL;
    if (!schedule) schedule = malloc(sizeof *schedule);
    if (schedule) weft_schedule_write(execution, schedule);
}

static void drop_schedule(struct weft_execution *execution) {
    struct weft_collectives *collectives = execution->team->worker->collectives;
    if (!execution->schedule) return;
    weft_plan_clear(&execution->schedule->plan);
    free(collectives->spare_schedule);
    collectives->spare_schedule = execution->schedule;
    execution->schedule = NULL;
}

static void stop_timer(const struct weft_execution *execution) {
    struct weft_schedule *schedule = execution->schedule;
    if (!schedule || !schedule->timer_runs) return;
    weft_timer_stop(execution->team->worker, &schedule->inquiry_timer);
    schedule->timer_runs = false;
}

static void leave_program_list(struct weft_pending *pending) {
    struct weft_list *list = &pending->execution.team->worker->collectives->for_program;
    if (weft_list_holds(list, &pending->program_link))
        weft_list_remove(list, &pending->program_link);
}

void weft_pending_free(struct weft_pending *pending) {
    struct weft_execution *execution = &pending->execution;
    struct weft_worker *worker = execution->team->worker;
    weft_task_remove(worker, &execution->task);
    stop_timer(execution);
    drop_schedule(execution);
    weft_list_remove(&worker->collectives->pending, &pending->link);
    weft_arguments_release(&execution->arguments, &pending->kept);
    free(pending);
}

/* For one that is to run again. */
static void keep_or_drop_schedule(struct weft_pending *pending) {
    struct weft_execution *execution = &pending->execution;
    if (execution->has_failed ||
        (pending->life == WEFT_RECENT && !weft_is_worth_remembering(&execution->schedule->plan)))
        drop_schedule(execution);
}

static void finish_request(struct weft_execution *execution) {
    struct weft_pending *pending = pending_of(execution);
    weft_team *team = execution->team;
    char detail[WEFT_DETAIL_SIZE];
    weft_request_info info = {.status = execution->status, .source = -1, .tag = -1};
    if (info.status != WEFT_OK) weft_execution_explain(execution, detail, sizeof detail);
    weft_request_finish(execution->request, &info, info.status == WEFT_OK ? NULL : detail);
    execution->request = NULL;
    weft_overlap_end(team->worker);
    leave_program_list(pending);
    if (pending->life == WEFT_ONE_RUN) {
        weft_pending_free(pending);
    } else {
        weft_task_remove(team->worker, &execution->task);
        keep_or_drop_schedule(pending);
    }
    weft_team_drop(team);
}

static void finish(struct weft_execution *execution) {
    weft_list_remove(&execution->team->collectives, &execution->link);
    stop_timer(execution);
    execution->is_over = true;
    if (execution->request) finish_request(execution);
}

/* Arranges for an execution that cannot go on to be advanced again. */
static void await_turn(struct weft_execution *execution, enum weft_halt halt, bool watches) {
    struct weft_worker *worker = execution->team->worker;
    struct weft_collectives *collectives = worker->collectives;
    if (halt == WEFT_AWAITS_MESSAGE && (watches || execution->request))
        weft_inquire_later(execution);
    if (!execution->request) return;
    /* The end of a transfer brings the task back, but nothing announces a post. */
    if (halt == WEFT_AWAITS_MEMBER) {
        weft_task_add(worker, &execution->task);
    } else {
        weft_task_remove(worker, &execution->task);
    }
    struct weft_link *link = &pending_of(execution)->program_link;
    if (halt != WEFT_AWAITS_PROGRAM || weft_list_holds(&collectives->for_program, link)) return;
    weft_list_append(&collectives->for_program, link);
    weft_task_add(worker, &collectives->program_task);
}

/* A pending collective for which there is no schedule goes through one without steps. */
static void fail_for_memory(struct weft_execution *execution) {
    struct weft_schedule empty = {.execution = execution, .plan.out_of_memory = true};
    execution->schedule = &empty;
    execution->advancing = true;
    weft_schedule_advance(execution, (struct weft_turn){0});
    execution->schedule = NULL;
}

/* Returns whether the execution, the first of its team, has ended. */
static bool advance_first(struct weft_execution *first, struct weft_turn turn) {
    if (!first->schedule) take_schedule(first);
    if (!first->schedule) {
        fail_for_memory(first);
        return true;
    }
    size_t before = first->has_begun ? first->schedule->next_step : SIZE_MAX;
    first->advancing = true;
    enum weft_halt halt = weft_schedule_advance(first, turn);
    first->advancing = false;
    if (halt == WEFT_AWAITS_NOTHING) return true;
    if (first->schedule->next_step != before) {
        first->team->advances++;
        first->schedule->idle_looks = 0;
    }
    await_turn(first, halt, turn.watches);
    return false;
}

/* Returns whether any step was taken. The caller holds a reference to the team. */
static bool advance(weft_team *team, struct weft_turn turn) {
    uint64_t before = team->advances;
    struct weft_execution *first;
    while ((first = weft_first_execution(team)) && !first->advancing &&
           advance_first(first, turn)) {
        finish(first);
        team->advances++;
    }
    if (team->advances == before) return false;
    /* Another thread may wait for one of them, or for its turn after them. */
    weft_notify_sleepers(team->worker);
    return true;
}

static bool advance_pending(struct weft_execution *execution, bool may_call_program) {
    weft_team *team = execution->team;
    const struct weft_worker *worker = team->worker;
    bool has_waited =
        execution->has_begun && ++execution->schedule->idle_looks > LOOKS_BEFORE_WATCHING;
    bool watches = has_waited || worker->lock.in_background || worker->oversubscribed;
    weft_team_retain(team);
    bool worked = advance(team, (struct weft_turn){may_call_program, .watches = watches});
    weft_team_drop(team);
    return worked;
}

static bool resume(struct weft_task *task) {
    return advance_pending(WEFT_CONTAINER(task, struct weft_execution, task), false);
}

bool weft_advance_for_program(struct weft_task *task) {
    struct weft_collectives *collectives =
        WEFT_CONTAINER(task, struct weft_collectives, program_task);
    bool worked = false;
    for (struct weft_link *link; (link = weft_list_pop(&collectives->for_program));)
        worked |= advance_pending(
            &WEFT_CONTAINER(link, struct weft_pending, program_link)->execution, true);
    weft_task_remove(collectives->worker, task);
    return worked;
}

struct blocked_call {
    struct weft_execution *execution;
    uint64_t advances; /* the team's, when this wait began */
    unsigned looks;
};

static bool has_got_on(void *context) {
    struct blocked_call *blocked = context;
    weft_team *team = blocked->execution->team;
    bool watches = ++blocked->looks > LOOKS_BEFORE_WATCHING || team->worker->oversubscribed;
    return team->advances != blocked->advances ||
           advance(team, (struct weft_turn){true, .watches = watches});
}

static void describe_blocked(void *context, char *text, size_t size) {
    weft_execution_describe(((struct blocked_call *)context)->execution, text, size);
}

static bool unpark_awaited(void *context, bool will_sleep) {
    (void)will_sleep;
    return weft_unpark_awaited(((struct blocked_call *)context)->execution->team);
}

/* Each stall is a wait of its own, so that a long collective that keeps moving never sleeps. */
static void wait_for(struct weft_execution *execution) {
    weft_team *team = execution->team;
    advance(team, (struct weft_turn){true, .spins = !team->worker->oversubscribed});
    while (!execution->is_over) {
        struct blocked_call blocked = {execution, team->advances, 0};
        weft_await(team->worker,
                   &(struct weft_waiter){has_got_on, describe_blocked, &blocked,
                                         .fails_by_itself = true, .unpark_peers = unpark_awaited});
    }
    /* The last steps' records may lie in a batch, and other ranks are waiting for them. */
    weft_poll_deferred(team->worker);
}

static weft_status fail_call(const struct weft_execution *execution) {
    char detail[WEFT_DETAIL_SIZE];
    weft_execution_explain(execution, detail, sizeof detail);
    return weft_fail(execution->status, "%s", detail);
}

weft_status weft_execute(weft_team *team, const struct weft_arguments *arguments, bool has_posted) {
    struct weft_execution execution = {team, *arguments, .has_posted = has_posted};
    struct weft_schedule schedule;
    weft_schedule_write(&execution, &schedule);
    enqueue(&execution);
    wait_for(&execution);
    weft_status status = execution.status == WEFT_OK ? WEFT_OK : fail_call(&execution);
    weft_plan_clear(&schedule.plan);
    weft_team_drop(team);
    return status;
}

weft_status weft_pending_run(struct weft_pending *pending, bool has_posted) {
    struct weft_execution *execution = &pending->execution;
    execution->has_posted = has_posted;
    pending->is_blocking = true;
    enqueue(execution);
    wait_for(execution);
    weft_status status = execution->status == WEFT_OK ? WEFT_OK : fail_call(execution);
    pending->is_blocking = false;
    keep_or_drop_schedule(pending);
    weft_team_drop(execution->team);
    return status;
}

struct weft_pending *weft_pending_new(weft_team *team, const struct weft_arguments *arguments) {
    struct weft_pending *pending = malloc(sizeof *pending);
    if (!pending) return NULL;
    pending->execution = (struct weft_execution){team, *arguments, .task.run = resume};
    pending->link = pending->program_link = (struct weft_link){0};
    pending->life = WEFT_ONE_RUN;
    pending->is_blocking = false;
    if (!weft_arguments_keep(&pending->execution.arguments, &pending->kept)) {
        free(pending);
        return NULL;
    }
    weft_list_append(&team->worker->collectives->pending, &pending->link);
    return pending;
}

static bool unpark_peer(void *execution, bool will_sleep) {
    (void)will_sleep;
    return weft_unpark_awaited(((struct weft_execution *)execution)->team);
}

weft_status weft_pending_start(struct weft_pending *pending, weft_request **request) {
    static const struct weft_request_ops ops = {.describe = weft_execution_describe,
                                                .unpark_peer = unpark_peer};
    struct weft_execution *execution = &pending->execution;
    weft_status status = weft_request_new(execution->team->worker, &ops, execution, request);
    if (status != WEFT_OK) {
        if (pending->life == WEFT_ONE_RUN) weft_pending_free(pending);
        return status;
    }
    execution->request = *request;
    weft_overlap_begin(execution->team->worker);
    execution->has_posted = false;
    enqueue(execution);
    advance_pending(execution, true);
    return WEFT_OK;
}

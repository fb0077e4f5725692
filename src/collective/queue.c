/* A team's collectives run one at a time, in the order of their calls. A blocking one is advanced
 * by the thread that waits for it, and a nonblocking one by a task. */
#include "base/allocate.h"
#include "base/error.h"
#include "collective/schedule.h"
#include "message/message.h"
#include "request/request.h"

#include <stdlib.h>

static uint32_t signature_of(const struct weft_collective_call *call) {
    uint64_t rest = (uint64_t)call->root << 32 | call->kind << 16 | call->type << 8 | call->op;
    uint64_t mixed = call->count * 0x9e3779b97f4a7c15u + rest * 0xd6e8feb86659fd93u;
    return (uint32_t)(((mixed ^ (mixed >> 32)) * 0x9e3779b97f4a7c15u) >> 32) | 1;
}

static void prepare(struct weft_collective *collective, weft_team *team,
                    const struct weft_collective_call *call, const void *input, void *output) {
    collective->team = team;
    collective->call = *call;
    collective->input = input;
    collective->output = output;
    collective->schedule = NULL;
    collective->request = NULL;
    collective->signature = signature_of(call);
    collective->status = WEFT_OK;
    collective->advancing = collective->over = false;
}

static void enqueue(struct weft_collective *collective) {
    weft_team *team = collective->team;
    collective->number = team->next_collective;
    /* All collectives that make a team have the caller's tag, and match by their order. */
    if (team->id != 0) team->next_collective++;
    weft_team_retain(team);
    weft_list_append(&team->collectives, &collective->link);
}

/* For a nonblocking collective. False without memory. */
static bool take_schedule(struct weft_collective *collective) {
    struct weft_collectives *collectives = collective->team->worker->collectives;
    struct weft_schedule *schedule = collectives->spare_schedule;
    collectives->spare_schedule = NULL;
    if (!schedule) schedule = malloc(sizeof *schedule);
    return schedule && weft_schedule_write(collective, schedule);
}

static void free_nonblocking(struct weft_collective *collective) {
    struct weft_collectives *collectives = collective->team->worker->collectives;
    if (collective->schedule) {
        weft_schedule_clear(collective->schedule);
        free(collectives->spare_schedule);
        collectives->spare_schedule = collective->schedule;
    }
    free(collective);
}

static void retire(struct weft_collective *collective) {
    struct weft_worker *worker = collective->team->worker;
    weft_task_remove(worker, &collective->task);
    weft_list_remove(&worker->collectives->pending, &collective->pending_link);
    free_nonblocking(collective);
}

static void finish(struct weft_collective *collective) {
    weft_team *team = collective->team;
    weft_list_remove(&team->collectives, &collective->link);
    team->finished_collectives++;
    collective->over = true;
    if (collective->status != WEFT_OK) weft_messages_refuse_late(team->carrier);
    if (!collective->request) return;
    char detail[WEFT_DETAIL_SIZE];
    weft_request_info info = {.status = collective->status, .source = -1, .tag = -1};
    if (info.status != WEFT_OK) weft_collective_explain_failure(collective, detail, sizeof detail);
    weft_request_finish(collective->request, &info, info.status == WEFT_OK ? NULL : detail);
    retire(collective);
    weft_team_drop(team);
}

/* Returns whether the collective, the first of its team, has ended. Sets `worked` if it got on. */
static bool advance_first(struct weft_collective *first, bool *worked) {
    if (!first->schedule && !take_schedule(first)) {
        first->status = WEFT_ERR_NO_MEMORY;
        return true;
    }
    size_t before = first->schedule->next_step;
    first->advancing = true;
    bool ended = weft_plain_barrier_is_over(first->team) && weft_schedule_advance(first);
    first->advancing = false;
    *worked |= first->schedule->next_step != before;
    if (ended || !first->request) return ended;
    /* The end of a transfer brings the task back, but nothing announces a node's full barrier. */
    if (first->schedule->unfinished == 0) {
        weft_task_add(first->team->worker, &first->task);
    } else {
        weft_task_remove(first->team->worker, &first->task);
    }
    return false;
}

/* Returns whether any step was taken. The caller holds a reference to the team. */
static bool advance(weft_team *team) {
    bool worked = false;
    while (team->collectives.first) {
        struct weft_collective *first =
            WEFT_CONTAINER(team->collectives.first, struct weft_collective, link);
        if (!advance_first(first, &worked)) break;
        finish(first);
        worked = true;
    }
    return worked;
}

static bool resume(struct weft_task *task) {
    weft_team *team = WEFT_CONTAINER(task, struct weft_collective, task)->team;
    weft_team_retain(team);
    bool worked = advance(team);
    weft_team_drop(team);
    return worked;
}

static weft_status fail_call(const struct weft_collective *collective) {
    char detail[WEFT_DETAIL_SIZE];
    weft_collective_explain_failure(collective, detail, sizeof detail);
    return weft_fail(collective->status, "%s", detail);
}

static weft_status fail_for_memory(struct weft_collective *collective) {
    collective->status = WEFT_ERR_NO_MEMORY;
    return fail_call(collective);
}

static bool is_over(void *context) {
    struct weft_collective *collective = context;
    if (!collective->over) advance(collective->team);
    return collective->over;
}

static weft_status enqueue_and_wait(struct weft_collective *collective) {
    weft_team *team = collective->team;
    enqueue(collective);
    weft_await(team->worker, &(struct weft_waiter){is_over, weft_collective_describe, collective,
                                                   .fails_by_itself = true});
    /* The last steps' records may lie in a batch, and other ranks are waiting for them. */
    weft_poll_deferred(team->worker);
    weft_status status = collective->status == WEFT_OK ? WEFT_OK : fail_call(collective);
    weft_team_drop(team);
    return status;
}

weft_status weft_collective_run(weft_team *team, const struct weft_collective_call *call,
                                const void *input, void *output) {
    struct weft_collective collective;
    struct weft_schedule schedule;
    prepare(&collective, team, call, input, output);
    weft_status status = weft_schedule_write(&collective, &schedule) ? enqueue_and_wait(&collective)
                                                                     : fail_for_memory(&collective);
    weft_schedule_clear(&schedule);
    return status;
}

weft_status weft_collective_start(weft_team *team, const struct weft_collective_call *call,
                                  const void *input, void *output, weft_request **request) {
    static const struct weft_request_ops ops = {.describe = weft_collective_describe};
    struct weft_collective *collective = malloc(sizeof *collective);
    if (!collective) return fail_for_memory(&(struct weft_collective){.call = *call});
    prepare(collective, team, call, input, output);
    weft_status status = team->collectives.first || take_schedule(collective)
                             ? weft_request_new(team->worker, &ops, collective, request)
                             : fail_for_memory(collective);
    if (status != WEFT_OK) {
        free_nonblocking(collective);
        return status;
    }
    collective->request = *request;
    collective->task = (struct weft_task){.run = resume};
    weft_list_append(&team->worker->collectives->pending, &collective->pending_link);
    enqueue(collective);
    resume(&collective->task);
    return WEFT_OK;
}

void weft_collectives_start(struct weft_worker *worker) {
    worker->collectives = weft_allocate_or_die(sizeof *worker->collectives, "collectives");
    weft_node_barriers_start(worker, &worker->collectives->node_barriers);
}

void weft_collectives_stop(struct weft_worker *worker) {
    struct weft_collectives *collectives = worker->collectives;
    while (collectives->pending.first)
        retire(WEFT_CONTAINER(collectives->pending.first, struct weft_collective, pending_link));
    weft_node_barriers_stop(worker, &collectives->node_barriers);
    free(collectives->spare_schedule);
    free(collectives);
    worker->collectives = NULL;
}

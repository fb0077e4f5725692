#include "collective/schedule.h"

#include "base/allocate.h"
#include "base/error.h"
#include "collective/collective.h"
#include "data/kernels.h"
#include "dispatch/dispatch.h"
#include "message/message.h"
#include "request/request.h"

#include <stdlib.h>

/* A collective that has failed takes its remaining steps without data, and sends one of these in
 * place of its signature, which is odd. So the failure reaches the ranks that wait for this one. */
enum { DISAGREED = 0, LOST_A_PEER = 2 };

void weft_collective_init(struct weft_collective *collective, weft_team *team,
                          const struct weft_collective_call *call) {
    collective->team = team;
    collective->call = *call;
    collective->steps = collective->own_steps;
    collective->step_count = 0;
    collective->step_room = WEFT_OWN_STEPS;
    collective->scratch = NULL;
    collective->out_of_memory = false;
}

static bool grow_steps(struct weft_collective *collective) {
    struct weft_step *steps = malloc(4 * collective->step_room * sizeof *steps);
    if (!steps) return false;
    memcpy(steps, collective->steps, collective->step_count * sizeof *steps);
    if (collective->steps != collective->own_steps) free(collective->steps);
    collective->steps = steps;
    collective->step_room *= 4;
    return true;
}

void weft_schedule(struct weft_collective *collective, const struct weft_step *step) {
    if (collective->step_count == collective->step_room && !grow_steps(collective)) {
        collective->out_of_memory = true;
        return;
    }
    collective->steps[collective->step_count++] = *step;
}

char *weft_schedule_scratch(struct weft_collective *collective, size_t bytes) {
    if (bytes <= WEFT_OWN_SCRATCH) return collective->own_scratch;
    collective->scratch = malloc(bytes);
    collective->out_of_memory |= !collective->scratch;
    return collective->scratch;
}

static void free_plan(struct weft_collective *collective) {
    if (collective->steps != collective->own_steps) free(collective->steps);
    if (collective->scratch) free(collective->scratch);
}

static uint32_t signature_of(const struct weft_collective_call *call) {
    uint64_t rest = (uint64_t)call->root << 32 | call->kind << 16 | call->type << 8 | call->op;
    uint64_t mixed = call->count * 0x9e3779b97f4a7c15u + rest * 0xd6e8feb86659fd93u;
    return (uint32_t)(((mixed ^ (mixed >> 32)) * 0x9e3779b97f4a7c15u) >> 32) | 1;
}

static bool has_failed(const struct weft_collective *collective) {
    return collective->status != WEFT_OK;
}

static void fail(struct weft_collective *collective, weft_status status, int culprit) {
    if (has_failed(collective)) return;
    collective->status = status;
    collective->culprit = culprit;
    collective->signature = status == WEFT_ERR_NETWORK ? LOST_A_PEER : DISAGREED;
}

static void transfer_finished(struct weft_transfer *transfer) {
    struct weft_collective_transfer *own =
        WEFT_CONTAINER(transfer, struct weft_collective_transfer, transfer);
    struct weft_collective *collective = own->collective;
    if (transfer->stage != WEFT_TRANSFER_DONE || transfer->signature != collective->signature ||
        transfer->message_bytes != own->step->bytes) {
        bool is_loss =
            transfer->stage == WEFT_TRANSFER_FAILED || transfer->signature == LOST_A_PEER;
        fail(collective, is_loss ? WEFT_ERR_NETWORK : WEFT_ERR_MISMATCH, transfer->entry.key.peer);
    }
    if (--collective->unfinished == 0 && collective->request && !collective->advancing)
        weft_task_add(collective->team->worker, &collective->task);
}

static void begin_transfer(struct weft_collective *collective, const struct weft_step *step) {
    const weft_team *team = collective->team;
    struct weft_collective_transfer *own = &collective->transfers[collective->begun++];
    struct weft_transfer *transfer = &own->transfer;
    own->collective = collective;
    own->step = step;
    transfer->entry.key =
        (struct weft_key){team->collective_context, collective->number,
                          weft_rank_map_job_rank_at(team->rank_map, step->position)};
    transfer->signature = collective->signature;
    transfer->team = team->carrier;
    transfer->pattern = 0;
    transfer->synchronous = false;
    transfer->urgent = collective->request != NULL;
    transfer->data = step->kind == WEFT_STEP_SEND ? (char *)step->from : step->to;
    transfer->bytes = has_failed(collective) ? 0 : step->bytes;
    transfer->cursor = NULL;
    transfer->finished = transfer_finished;
    collective->unfinished++;
    if (step->kind == WEFT_STEP_SEND) {
        weft_send_begin(transfer);
    } else {
        weft_receive_begin(transfer);
    }
}

static void compute(const struct weft_collective *collective, const struct weft_step *step) {
    const struct weft_collective_call *call = &collective->call;
    const struct weft_rank_map *rank_map = collective->team->rank_map;
    if (has_failed(collective) || step->bytes == 0) return;
    if (step->kind == WEFT_STEP_COPY) {
        weft_copy(step->to, step->from, step->bytes);
    } else if (step->kind == WEFT_STEP_REDUCE) {
        weft_reduce_local(step->from, step->to, step->bytes / weft_types[call->type].extent,
                          call->type, call->op);
    } else {
        for (size_t position = 0; position < (size_t)rank_map->size; position++)
            weft_copy((char *)step->to + (size_t)rank_map->row[position] * step->bytes,
                      (const char *)step->from + position * step->bytes, step->bytes);
    }
}

static bool pass_if_released(struct weft_collective *collective) {
    const weft_team *team = collective->team;
    if (!weft_node_barrier_is_released(team)) return false;
    if (weft_node_barrier_has_failed(team))
        fail(collective, WEFT_ERR_NETWORK, weft_node_barrier_leader(team));
    return true;
}

/* Returns false if the step must wait at the barrier. */
static bool take_local_step(struct weft_collective *collective, const struct weft_step *step) {
    weft_team *team = collective->team;
    switch (step->kind) {
    case WEFT_STEP_CHECK:
        if (has_failed(collective)) collective->next_step = collective->step_count - 1;
        return true;
    case WEFT_STEP_COPY:
    case WEFT_STEP_REDUCE:
    case WEFT_STEP_SORT:
        compute(collective, step);
        return true;
    case WEFT_STEP_ARRIVE:
        weft_node_barrier_arrive(team);
        return true;
    case WEFT_STEP_AWAIT_FULL:
        return weft_node_barrier_is_full(team);
    case WEFT_STEP_RELEASE:
        weft_node_barrier_release(team, has_failed(collective));
        return true;
    case WEFT_STEP_AWAIT_RELEASE:
        return pass_if_released(collective);
    default:
        return true;
    }
}

/* Takes the steps that can be taken now, and returns whether that was all of them. */
static bool take_steps(struct weft_collective *collective) {
    for (; collective->next_step < collective->step_count; collective->next_step++) {
        const struct weft_step *step = &collective->steps[collective->next_step];
        if (step->kind <= WEFT_STEP_RECEIVE) {
            begin_transfer(collective, step);
            continue;
        }
        if (collective->unfinished > 0) return false;
        collective->begun = 0;
        if (!take_local_step(collective, step)) return false;
    }
    return collective->unfinished == 0;
}

static void destroy(struct weft_collective *collective) {
    struct weft_worker *worker = collective->team->worker;
    weft_task_remove(worker, &collective->task);
    weft_list_remove(&worker->collectives->pending, &collective->pending_link);
    free_plan(collective);
    free(collective);
}

static void finish(struct weft_collective *collective) {
    weft_team *team = collective->team;
    weft_list_remove(&team->collectives, &collective->link);
    team->finished_collectives++;
    collective->over = true;
    if (has_failed(collective)) weft_messages_refuse_late(team->carrier);
    if (!collective->request) return;
    char detail[WEFT_DETAIL_SIZE] = "";
    weft_request_info info = {.source = -1, .tag = -1};
    if (has_failed(collective)) {
        info.status = collective->status;
        weft_collective_explain_failure(collective, detail, sizeof detail);
    }
    weft_request_finish(collective->request, &info, detail);
    destroy(collective);
    weft_team_drop(team);
}

/* Returns whether any step was taken. The caller holds a reference to the team. */
static bool advance(weft_team *team) {
    bool worked = false;
    while (team->collectives.first) {
        struct weft_collective *first =
            WEFT_CONTAINER(team->collectives.first, struct weft_collective, link);
        size_t before = first->next_step;
        first->advancing = true;
        bool complete = weft_plain_barrier_is_over(team) && take_steps(first);
        first->advancing = false;
        if (!complete) {
            /* The end of a transfer brings the task back, but nothing announces a full barrier. */
            if (first->request && first->unfinished == 0) weft_task_add(team->worker, &first->task);
            if (first->request && first->unfinished > 0)
                weft_task_remove(team->worker, &first->task);
            return worked || first->next_step != before;
        }
        finish(first);
        worked = true;
    }
    return worked;
}

static bool advance_from_task(struct weft_collective *collective) {
    weft_team *team = collective->team;
    weft_team_retain(team);
    bool worked = advance(team);
    weft_team_drop(team);
    return worked;
}

static bool resume(struct weft_task *task) {
    return advance_from_task(WEFT_CONTAINER(task, struct weft_collective, task));
}

static void enqueue(struct weft_collective *collective, weft_request *request) {
    weft_team *team = collective->team;
    collective->request = request;
    collective->number = team->next_collective;
    /* All collectives that make a team have the caller's tag, and match by their order. */
    if (team->id != 0) team->next_collective++;
    collective->signature = signature_of(&collective->call);
    collective->status = WEFT_OK;
    collective->next_step = collective->begun = collective->unfinished = 0;
    collective->advancing = collective->over = false;
    weft_team_retain(team);
    weft_list_append(&team->collectives, &collective->link);
}

static weft_status fail_memory(const struct weft_collective *collective) {
    return weft_fail(WEFT_ERR_NO_MEMORY, "no memory for %s", weft_collective_name(collective));
}

static bool is_over(void *context) {
    struct weft_collective *collective = context;
    if (!collective->over) advance(collective->team);
    return collective->over;
}

weft_status weft_collective_run(struct weft_collective *collective) {
    if (collective->out_of_memory) {
        free_plan(collective);
        return fail_memory(collective);
    }
    enqueue(collective, NULL);
    struct weft_worker *worker = collective->team->worker;
    weft_await(worker, &(struct weft_waiter){is_over, weft_collective_describe, collective,
                                             .fails_by_itself = true});
    /* The last steps' records may lie in a batch, and other ranks are waiting for them. */
    weft_poll_deferred(worker);
    free_plan(collective);
    weft_status status = WEFT_OK;
    if (has_failed(collective)) {
        char detail[WEFT_DETAIL_SIZE];
        weft_collective_explain_failure(collective, detail, sizeof detail);
        status = weft_fail(collective->status, "%s", detail);
    }
    weft_team_drop(collective->team);
    return status;
}

weft_status weft_collective_start(struct weft_collective *collective, weft_request **request) {
    static const struct weft_request_ops ops = {.describe = weft_collective_describe};
    struct weft_worker *worker = collective->team->worker;
    weft_status status = collective->out_of_memory
                             ? fail_memory(collective)
                             : weft_request_new(worker, &ops, collective, request);
    if (status != WEFT_OK) {
        free_plan(collective);
        free(collective);
        return status;
    }
    collective->task = (struct weft_task){.run = resume};
    weft_list_append(&worker->collectives->pending, &collective->pending_link);
    enqueue(collective, *request);
    advance_from_task(collective);
    return WEFT_OK;
}

void weft_collectives_start(struct weft_worker *worker) {
    worker->collectives = weft_allocate_or_die(sizeof *worker->collectives, "collectives");
    weft_node_barriers_start(worker, &worker->collectives->node_barriers);
}

void weft_collectives_stop(struct weft_worker *worker) {
    struct weft_list *pending = &worker->collectives->pending;
    while (pending->first)
        destroy(WEFT_CONTAINER(pending->first, struct weft_collective, pending_link));
    weft_node_barriers_stop(worker, &worker->collectives->node_barriers);
    free(worker->collectives);
    worker->collectives = NULL;
}

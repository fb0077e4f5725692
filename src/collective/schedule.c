#include "collective/plan.h"
#include "data/kernels.h"

#include <stdlib.h>

/* A collective that has failed takes its remaining steps without data, and sends one of these in
 * place of its signature, which is always an odd number. So the failure reaches the ranks that wait
 * for this one. */
enum { DISAGREED = 0, LOST_A_PEER = 2 };

static bool grow_steps(struct weft_schedule *schedule) {
    struct weft_step *steps = malloc(4 * schedule->step_room * sizeof *steps);
    if (!steps) return false;
    memcpy(steps, schedule->steps, schedule->step_count * sizeof *steps);
    if (schedule->steps != schedule->own_steps) free(schedule->steps);
    schedule->steps = steps;
    schedule->step_room *= 4;
    return true;
}

void weft_schedule_add(struct weft_collective *collective, const struct weft_step *step) {
    struct weft_schedule *schedule = collective->schedule;
    if (schedule->step_count == schedule->step_room && !grow_steps(schedule)) {
        schedule->out_of_memory = true;
        return;
    }
    schedule->steps[schedule->step_count++] = *step;
}

char *weft_schedule_scratch(struct weft_collective *collective, size_t bytes) {
    struct weft_schedule *schedule = collective->schedule;
    if (bytes <= WEFT_OWN_SCRATCH) return schedule->own_scratch;
    schedule->scratch = malloc(bytes);
    schedule->out_of_memory |= !schedule->scratch;
    return schedule->scratch;
}

bool weft_schedule_write(struct weft_collective *collective, struct weft_schedule *schedule) {
    schedule->steps = schedule->own_steps;
    schedule->step_count = schedule->next_step = schedule->begun = schedule->unfinished = 0;
    schedule->step_room = WEFT_OWN_STEPS;
    schedule->scratch = NULL;
    schedule->out_of_memory = false;
    collective->schedule = schedule;
    switch (collective->call.kind) {
    case WEFT_BARRIER:
        weft_plan_barrier(collective);
        break;
    case WEFT_BROADCAST:
        weft_plan_broadcast(collective, collective->output);
        break;
    case WEFT_ALLGATHER:
        weft_plan_allgather(collective, collective->input, collective->output);
        break;
    case WEFT_ALLREDUCE:
        weft_plan_allreduce(collective, collective->input, collective->output);
        break;
    }
    return !schedule->out_of_memory;
}

void weft_schedule_clear(struct weft_schedule *schedule) {
    if (schedule->steps != schedule->own_steps) free(schedule->steps);
    if (schedule->scratch) free(schedule->scratch);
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
    if (--collective->schedule->unfinished == 0 && collective->request && !collective->advancing)
        weft_task_add(collective->team->worker, &collective->task);
}

static void begin_transfer(struct weft_collective *collective, const struct weft_step *step) {
    const weft_team *team = collective->team;
    struct weft_schedule *schedule = collective->schedule;
    assert(schedule->begun < WEFT_OVERLAP);
    struct weft_collective_transfer *own = &schedule->transfers[schedule->begun++];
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
    schedule->unfinished++;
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
    weft_status status = weft_node_barrier_status(team);
    if (status != WEFT_OK) fail(collective, status, weft_node_barrier_leader(team));
    return true;
}

/* Returns false if the step must wait for other ranks at the node's barrier. */
static bool take_local_step(struct weft_collective *collective, const struct weft_step *step) {
    weft_team *team = collective->team;
    switch (step->kind) {
    case WEFT_STEP_CHECK:
        if (has_failed(collective))
            collective->schedule->next_step = collective->schedule->step_count - 1;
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
        weft_node_barrier_release(team, collective->status);
        return true;
    case WEFT_STEP_AWAIT_RELEASE:
        return pass_if_released(collective);
    default:
        return true;
    }
}

bool weft_schedule_advance(struct weft_collective *collective) {
    struct weft_schedule *schedule = collective->schedule;
    for (; schedule->next_step < schedule->step_count; schedule->next_step++) {
        const struct weft_step *step = &schedule->steps[schedule->next_step];
        if (step->kind <= WEFT_STEP_RECEIVE) {
            begin_transfer(collective, step);
            continue;
        }
        if (schedule->unfinished > 0) return false;
        schedule->begun = 0;
        if (!take_local_step(collective, step)) return false;
    }
    return schedule->unfinished == 0;
}

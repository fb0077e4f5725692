/* Taking the steps of a plan. */
#include "base/clock.h"
#include "collective/compute.h"
#include "collective/execution.h"
#include "message/message.h"

void weft_schedule_write(struct weft_execution *execution, struct weft_schedule *schedule) {
    const weft_team *team = execution->team;
    struct weft_site site = {team->rank_map, .forced = team->worker->collectives->forced};
    if (team->area && (!team->area->is_light ||
                       weft_arguments_are_small(&execution->arguments, team->rank_map->size))) {
        site.hierarchy = &team->area->hierarchy;
        site.slot_bytes = team->area->slot_bytes;
    }
    struct weft_plan *plan = &schedule->plan;
    weft_plan_write(plan, &execution->arguments, &site);
    schedule->transfers = plan->window > WEFT_WINDOW
                              ? weft_plan_scratch(plan, plan->window * sizeof *schedule->transfers)
                              : schedule->own_transfers;
    schedule->cursors = NULL;
    schedule->execution = execution;
    schedule->timer_runs = false;
    execution->schedule = schedule;
}

/* Notes a failure after which the other ranks can still finish. */
static void note_failure(struct weft_execution *execution, weft_status status, int culprit) {
    if (execution->status != WEFT_OK) return;
    execution->status = status;
    execution->culprit = culprit;
}

static void resume_later(struct weft_execution *execution) {
    if (execution->request && !execution->advancing)
        weft_task_add(execution->team->worker, &execution->task);
}

void weft_execution_fail(struct weft_execution *execution, weft_status status, int culprit) {
    if (execution->has_failed) return;
    execution->has_failed = true;
    execution->status = status;
    execution->culprit = culprit;
    resume_later(execution);
}

weft_status weft_failure_from_peer(uint32_t status) {
    bool is_passed_on = status == WEFT_ERR_NETWORK || status == WEFT_ERR_NO_MEMORY;
    return is_passed_on ? (weft_status)status : WEFT_ERR_MISMATCH;
}

/* In place of its signature, which is odd, a rank that has failed sends twice its status. */
static void transfer_finished(struct weft_transfer *transfer) {
    const struct weft_scheduled_transfer *scheduled =
        WEFT_CONTAINER(transfer, struct weft_scheduled_transfer, transfer);
    struct weft_execution *execution = scheduled->execution;
    int peer = transfer->entry.key.peer;
    if (transfer->stage != WEFT_TRANSFER_DONE) {
        bool is_loss = transfer->stage == WEFT_TRANSFER_FAILED;
        weft_execution_fail(execution, is_loss ? WEFT_ERR_NETWORK : WEFT_ERR_MISMATCH, peer);
    } else if (transfer->signature != execution->arguments.signature) {
        uint32_t status =
            transfer->signature % 2 == 0 ? transfer->signature / 2 : WEFT_ERR_MISMATCH;
        weft_execution_fail(execution, weft_failure_from_peer(status), peer);
    } else if (scheduled->receives && transfer->message_bytes > transfer->bytes) {
        note_failure(execution, WEFT_ERR_TRUNCATED, peer);
    }
    execution->schedule->unfinished--;
    resume_later(execution);
}

/* Returns false if the window is full. */
static bool begin_transfer(struct weft_execution *execution, const struct weft_step *step) {
    const weft_team *team = execution->team;
    struct weft_schedule *schedule = execution->schedule;
    size_t window = schedule->plan.window;
    size_t index = schedule->begun < window ? schedule->begun : schedule->begun % window;
    struct weft_scheduled_transfer *scheduled = &schedule->transfers[index];
    struct weft_transfer *transfer = &scheduled->transfer;
    if (schedule->begun >= window && !weft_transfer_is_over(transfer)) return false;
    scheduled->execution = execution;
    scheduled->receives = step->kind == WEFT_STEP_RECEIVE;
    scheduled->has_inquired = false;
    transfer->entry.key = (struct weft_key){team->collective_context, execution->number,
                                            team->rank_map->job_ranks[step->peer]};
    transfer->signature =
        execution->has_failed ? 2 * (uint32_t)execution->status : execution->arguments.signature;
    transfer->team = team->carrier;
    transfer->pattern = 0;
    transfer->synchronous = false;
    transfer->overlaps = schedule->plan.overlaps_messages;
    transfer->urgent = execution->request != NULL;
    transfer->data = step->to.address;
    transfer->bytes = execution->has_failed ? 0 : step->bytes;
    transfer->cursor =
        step->items.layout && !execution->has_failed ? &schedule->cursors[index] : NULL;
    transfer->finished = transfer_finished;
    if (transfer->cursor)
        weft_cursor_start(transfer->cursor, step->items.layout, step->items.count, WEFT_BY_BYTE);
    schedule->begun++;
    schedule->unfinished++;
    (scheduled->receives ? weft_receive_begin : weft_send_begin)(transfer);
    return true;
}

/* A post that is on its way comes sooner than a wait could be set up. */
static void spin_for(const struct weft_area *area, const struct weft_step *step) {
    enum { SPINS = 32 };
    for (int spins = 0; spins < SPINS && !weft_area_has_post(area, step->peer, step->round);
         spins++)
        weft_pause();
}

static int awaited_member(struct weft_area *area, const struct weft_step *step) {
    if (step->kind == WEFT_STEP_CLAIM) return weft_area_laggard(area, step->round);
    return weft_area_has_post(area, step->peer, step->round) ? -1 : step->peer;
}

/* Returns whether a claim or an await is through, or has failed. */
static bool await_member(struct weft_execution *execution, const struct weft_step *step,
                         bool watches) {
    struct weft_area *area = execution->team->area;
    weft_status verdict = WEFT_OK;
    for (int watched = -1, member; (member = awaited_member(area, step)) >= 0; watched = member) {
        execution->schedule->awaited_member = member;
        if (!watches || (member == watched && verdict == WEFT_OK)) return false;
        if (member == watched) {
            weft_execution_fail(execution, weft_failure_from_peer(verdict),
                                area->members[member].peer);
            return true;
        }
        verdict = weft_area_watch(area, member);
    }
    if (step->kind == WEFT_STEP_AWAIT && !weft_area_post_agrees(area, step->peer, step->round))
        weft_execution_fail(execution, WEFT_ERR_MISMATCH, area->members[step->peer].peer);
    return true;
}

static void copy(struct weft_area *area, const struct weft_step *step) {
    char *to = weft_area_address(area, step->to);
    const char *from = weft_area_address(area, step->from);
    if (step->bytes < WEFT_BULK_BYTES || !(step->to.is_post || step->from.is_post)) {
        weft_copy(to, from, step->bytes);
    } else if (step->to.is_post) {
        weft_bulk_copy(&area->copies, to, from, step->bytes);
    } else {
        weft_copy_from_post(to, from, step->bytes);
    }
}

/* Returns false if it must be left to a thread of the program. */
static bool combine(struct weft_execution *execution, const struct weft_step *step,
                    bool may_call_program) {
    struct weft_area *area = execution->team->area;
    struct weft_worker *worker = execution->team->worker;
    const weft_collective *call = execution->arguments.call;
    bool calls_program = call->combine && weft_is_reduction(call->kind);
    if (calls_program && !may_call_program && !(call->flags & WEFT_COMBINE_ANY_THREAD))
        return false;
    char *to = weft_area_address(area, step->to);
    const char *left = weft_area_address(area, step->from);
    const char *right = weft_area_address(area, step->right);
    weft_kernel kernel = execution->arguments.kernel;
    if (kernel && step->to.is_post && to != left && to != right) {
        weft_combine_to_post(&area->combinations, kernel, execution->arguments.unit, to, left,
                             right, step->bytes);
        return true;
    }
    /* The combiner may need a lock of the program's, whose holder is about to call Weft. */
    if (calls_program && may_call_program) weft_worker_leave(worker);
    weft_combine(&execution->schedule->plan, to, left, right, step->bytes);
    if (calls_program && may_call_program) weft_worker_enter(worker);
    return true;
}

/* Acts on what the plan says of itself, at its start and when it has been added to. */
static void check_plan(struct weft_execution *execution) {
    struct weft_schedule *schedule = execution->schedule;
    struct weft_plan *plan = &schedule->plan;
    int me = execution->team->worker->job.rank;
    if (plan->sends_layouts && !schedule->cursors)
        schedule->cursors = weft_plan_scratch(plan, plan->window * sizeof *schedule->cursors);
    if (plan->truncates) note_failure(execution, WEFT_ERR_TRUNCATED, me);
    if (!plan->out_of_memory) return;
    weft_execution_fail(execution, WEFT_ERR_NO_MEMORY, me);
    schedule->next_step = plan->step_count = 0;
}

static void begin(struct weft_execution *execution) {
    struct weft_schedule *schedule = execution->schedule;
    weft_team *team = execution->team;
    execution->has_begun = true;
    schedule->awaited_member = -1;
    schedule->next_step = schedule->begun = schedule->unfinished = schedule->idle_looks = 0;
    if (team->area) weft_area_begin(team->area, execution->number, execution->arguments.signature);
    check_plan(execution);
    while (execution->has_posted && schedule->next_step < schedule->plan.step_count &&
           schedule->plan.steps[schedule->next_step++].kind != WEFT_STEP_POST)
        continue;
    if (team->inquiries.first) weft_inquiries_review(team);
}

/* Whether its result depends on a word from every rank. */
static bool hears_from_all(const struct weft_arguments *arguments) {
    const weft_collective *call = arguments->call;
    if (call->kind == WEFT_BARRIER) return true;
    bool is_even = arguments->bytes > 0 && !(call->flags & WEFT_VECTOR) && !call->second_group;
    return is_even && (call->kind == WEFT_ALLREDUCE || call->kind == WEFT_ALLGATHER ||
                       call->kind == WEFT_ALLTOALL);
}

/* From here on, ranks that still wait for this one can find out that they do so in vain. */
static void close_execution(struct weft_execution *execution) {
    weft_team *team = execution->team;
    weft_status status = execution->has_failed ? execution->status : WEFT_OK;
    execution->is_closed = true;
    team->finished_collectives++;
    if (team->area)
        weft_area_end(team->area, status,
                      status == WEFT_OK && hears_from_all(&execution->arguments));
    if (status != WEFT_OK) {
        team->last_failed = execution->number;
        team->last_error = status;
        weft_messages_refuse_late(team->carrier);
    }
    if (team->inquiries.first) weft_inquiries_review(team);
}

/* Gives up the receives, and sends word of the failure in place of the remaining messages. */
static enum weft_halt wind_up(struct weft_execution *execution) {
    struct weft_schedule *schedule = execution->schedule;
    if (!execution->is_closed) {
        for (size_t i = 0; i < weft_min(schedule->begun, schedule->plan.window); i++)
            if (schedule->transfers[i].receives)
                weft_receive_cancel(&schedule->transfers[i].transfer);
        close_execution(execution);
    }
    for (; schedule->next_step < schedule->plan.step_count; schedule->next_step++) {
        const struct weft_step *step = &schedule->plan.steps[schedule->next_step];
        if (step->kind == WEFT_STEP_SEND && !begin_transfer(execution, step))
            return WEFT_AWAITS_MESSAGE;
    }
    return schedule->unfinished > 0 ? WEFT_AWAITS_MESSAGE : WEFT_AWAITS_NOTHING;
}

/* Returns WEFT_AWAITS_NOTHING if the step has been taken. */
static enum weft_halt take_step(struct weft_execution *execution, const struct weft_step *step,
                                struct weft_turn turn) {
    struct weft_schedule *schedule = execution->schedule;
    struct weft_worker *worker = execution->team->worker;
    struct weft_area *area = execution->team->area;
    switch (step->kind) {
    case WEFT_STEP_SEND:
    case WEFT_STEP_RECEIVE:
        return begin_transfer(execution, step) ? WEFT_AWAITS_NOTHING : WEFT_AWAITS_MESSAGE;
    case WEFT_STEP_WAIT:
        return schedule->unfinished == 0 ? WEFT_AWAITS_NOTHING : WEFT_AWAITS_MESSAGE;
    case WEFT_STEP_CLAIM:
    case WEFT_STEP_AWAIT:
        if (turn.spins && step->kind == WEFT_STEP_AWAIT) spin_for(area, step);
        return await_member(execution, step, turn.watches) ? WEFT_AWAITS_NOTHING
                                                           : WEFT_AWAITS_MEMBER;
    case WEFT_STEP_POST:
        weft_area_post(area, step->round, step->peer);
        weft_area_wake(area);
        return WEFT_AWAITS_NOTHING;
    case WEFT_STEP_PASS:
        weft_area_pass(area, step->round);
        /* A progress thread could keep up with the others, and the program out, for long. */
        return worker->lock.in_background && weft_worker_is_wanted(worker) ? WEFT_AWAITS_MEMBER
                                                                           : WEFT_AWAITS_NOTHING;
    case WEFT_STEP_COPY:
        copy(area, step);
        return WEFT_AWAITS_NOTHING;
    case WEFT_STEP_COMBINE:
        return combine(execution, step, turn.may_call_program) ? WEFT_AWAITS_NOTHING
                                                               : WEFT_AWAITS_PROGRAM;
    case WEFT_STEP_DECIDE:
        weft_plan_decide(&schedule->plan);
        check_plan(execution);
        return WEFT_AWAITS_NOTHING;
    default:
        if (!weft_rearrange(&schedule->plan, step)) note_failure(execution, WEFT_ERR_TRUNCATED, -1);
        return WEFT_AWAITS_NOTHING;
    }
}

enum weft_halt weft_schedule_advance(struct weft_execution *execution, struct weft_turn turn) {
    struct weft_schedule *schedule = execution->schedule;
    if (!execution->has_begun) begin(execution);
    for (; schedule->next_step < schedule->plan.step_count && !execution->has_failed;
         schedule->next_step++) {
        enum weft_halt halt =
            take_step(execution, &schedule->plan.steps[schedule->next_step], turn);
        if (halt != WEFT_AWAITS_NOTHING) return halt;
    }
    if (execution->has_failed) return wind_up(execution);
    if (schedule->unfinished > 0) return WEFT_AWAITS_MESSAGE;
    close_execution(execution);
    return WEFT_AWAITS_NOTHING;
}

static int awaited_peer(const weft_team *team) {
    const struct weft_execution *first = weft_first_execution(team);
    if (!first || !first->has_begun) return -1;
    const struct weft_schedule *schedule = first->schedule;
    for (size_t i = 0; i < weft_min(schedule->begun, schedule->plan.window); i++) {
        const struct weft_transfer *transfer = &schedule->transfers[i].transfer;
        if (!weft_transfer_is_over(transfer)) return transfer->entry.key.peer;
    }
    return schedule->awaited_member < 0 ? -1 : team->area->members[schedule->awaited_member].peer;
}

bool weft_unpark_awaited(const weft_team *team) {
    return weft_unpark_if_overlapping(team->worker, awaited_peer(team));
}

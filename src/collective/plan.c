#include "collective/plan.h"

#include "base/settings.h"
#include "collective/compute.h"
#include "collective/table.h"

#include <stdlib.h>

struct weft_scratch {
    struct weft_scratch *next;
    _Alignas(16) char data[];
};

bool weft_plan_grow(struct weft_plan *plan) {
    bool is_own = plan->steps == plan->own_steps;
    size_t room = 4 * plan->step_room;
    struct weft_step *steps =
        plan->out_of_memory ? NULL : realloc(is_own ? NULL : plan->steps, room * sizeof *steps);
    if (!steps) {
        plan->out_of_memory = true;
        return false;
    }
    if (is_own) memcpy(steps, plan->own_steps, sizeof plan->own_steps);
    plan->steps = steps;
    plan->step_room = room;
    return true;
}

void *weft_plan_scratch(struct weft_plan *plan, size_t bytes) {
    if (bytes <= WEFT_OWN_SCRATCH - plan->own_scratch_used) {
        char *own = plan->own_scratch + plan->own_scratch_used;
        plan->own_scratch_used += weft_round_up(bytes, 16);
        return own;
    }
    struct weft_scratch *scratch = bytes <= INT64_MAX ? malloc(sizeof *scratch + bytes) : NULL;
    if (!scratch) {
        plan->out_of_memory = true;
        return NULL;
    }
    scratch->next = plan->scratch;
    plan->scratch = scratch;
    plan->scratch_bytes += bytes;
    return scratch->data;
}

char *weft_plan_work(struct weft_plan *plan, enum weft_work purpose, size_t bytes) {
    struct weft_work_buffer *buffer = &plan->work[purpose];
    if (bytes > buffer->bytes)
        *buffer = (struct weft_work_buffer){weft_plan_scratch(plan, bytes), bytes};
    return buffer->data;
}

void weft_plan_message(struct weft_plan *plan, enum weft_step_kind kind, int rank,
                       struct weft_given_block block) {
    struct weft_step *step = weft_plan_add(plan, kind);
    step->peer = rank;
    step->bytes = block.bytes;
    step->to = weft_private(block.data);
    step->items.layout = block.layout;
    step->items.count = block.count;
    if (kind == WEFT_STEP_SEND) plan->sends_end = plan->step_count;
    plan->has_messages_under_way = true;
    plan->sends_layouts |= block.layout != NULL;
}

void weft_plan_copy_strided(struct weft_plan *plan, void *to, int64_t to_stride, const void *from,
                            int64_t from_stride, size_t block, size_t count) {
    if (block == 0 || count == 0) return;
    struct weft_step *step = weft_plan_add(plan, WEFT_STEP_COPY_STRIDED);
    step->bytes = block;
    step->to = weft_private(to);
    step->from = weft_private(from);
    step->blocks.count = count;
    step->blocks.to_stride = to_stride;
    step->blocks.from_stride = from_stride;
}

/* Integers give the same bits in any order. */
static bool order_may_matter(const weft_collective *call) {
    const weft_layout *layout = call->input_blocks.layout;
    return call->combine || (layout && layout->info.type >= WEFT_FLOAT);
}

static bool must_ignore_nodes(const struct weft_plan *plan) {
    const weft_collective *call = plan->arguments->call;
    if (plan->arguments->within_node) return false;
    if (plan->site.rank_map->group_count == 1 && !plan->site.hierarchy) return true;
    if (!weft_is_reduction(call->kind) || weft_arguments_are_idle(plan->arguments)) return false;
    if (weft_settings.reproducible_sums && order_may_matter(call)) return true;
    if (call->kind < WEFT_SCAN) return !weft_commutes(call);
    /* A scan keeps the order of the ranks in any case. */
    return plan->site.rank_map->group_count > 1 && !plan->site.rank_map->in_rank_order;
}

/* The end of the collective waits for its messages, and passes all rounds. */
static void trim(struct weft_plan *plan) {
    while (plan->step_count > 0 && (plan->steps[plan->step_count - 1].kind == WEFT_STEP_PASS ||
                                    plan->steps[plan->step_count - 1].kind == WEFT_STEP_WAIT))
        plan->step_count--;
}

void weft_plan_write(struct weft_plan *plan, const struct weft_arguments *arguments,
                     const struct weft_site *site) {
    memset(plan, 0, offsetof(struct weft_plan, own_steps));
    plan->arguments = arguments;
    plan->site = *site;
    plan->steps = plan->own_steps;
    plan->step_room = WEFT_OWN_STEPS;
    plan->window = WEFT_WINDOW;
    if (arguments->unit > site->slot_bytes) plan->site.hierarchy = NULL;
    plan->by_rank = must_ignore_nodes(plan);
    if (weft_is_reduction(arguments->call->kind) && arguments->call->combine &&
        arguments->bytes > 0)
        plan->combiner_room = weft_plan_scratch(plan, weft_combiner_room(arguments));
    plan->algorithm = weft_choose_algorithm(plan);
    plan->algorithm->write(plan);
    if (plan->decide) weft_plan_add(plan, WEFT_STEP_DECIDE);
    trim(plan);
}

void weft_plan_decide(struct weft_plan *plan) {
    if (!plan->has_decided) plan->decide(plan);
    plan->has_decided = true;
}

void weft_plan_clear(struct weft_plan *plan) {
    if (plan->steps != plan->own_steps) free(plan->steps);
    while (plan->scratch) {
        struct weft_scratch *next = plan->scratch->next;
        free(plan->scratch);
        plan->scratch = next;
    }
}

/* between_groups: collectives from one group of a team to the other. Blocks go directly. Broadcasts
 * and reductions take a tree in each group, and pass between the groups' first ranks: up to
 * 2 log P + 1 rounds, log P + 1 peers, and n + n log P bytes. */
#include "collective/algorithms/algorithms.h"

struct groups {
    struct weft_members own;
    int other_first;
};

static struct groups groups_of(const struct weft_plan *plan) {
    int second = plan->arguments->call->second_group, size = plan->site.rank_map->size;
    if (plan->site.rank_map->rank < second)
        return (struct groups){weft_ranks_from(plan, 0, second), second};
    return (struct groups){weft_ranks_from(plan, second, size - second), 0};
}

static void broadcast(struct weft_plan *plan, const struct groups *groups) {
    int root = plan->arguments->call->root;
    struct weft_given_block block = weft_output_buffer(plan).first;
    if (root == plan->site.rank_map->rank) {
        weft_plan_message(plan, WEFT_STEP_SEND, groups->other_first, block);
        return;
    }
    char *data = weft_stage_output(plan, block);
    if (groups->own.me == 0) weft_plan_receive(plan, root, data, block.bytes);
    weft_plan_wait(plan);
    weft_tree_broadcast(plan, &groups->own, data, block.bytes);
    weft_plan_unpack(plan, block, data, block.bytes, false);
}

/* Reduces over this rank's group, whose first rank sends the result to `target`. If `incoming` is
 * not null, that rank gets the other group's there. */
static void reduce_and_send(struct weft_plan *plan, const struct groups *groups, const char *input,
                            int target, char *incoming) {
    size_t bytes = plan->arguments->bytes;
    char *sum = groups->own.me == 0 ? weft_plan_scratch(plan, bytes) : NULL;
    weft_tree_reduce(plan, &groups->own, (struct weft_operands){input, sum, bytes});
    if (groups->own.me != 0) return;
    if (incoming) weft_plan_receive(plan, target, incoming, bytes);
    weft_plan_send(plan, target, sum, bytes);
    weft_plan_wait(plan);
}

static void reduce(struct weft_plan *plan, const struct groups *groups) {
    const weft_collective *call = plan->arguments->call;
    struct weft_operands operands = weft_stage_operands(plan);
    if (call->kind == WEFT_ALLREDUCE) {
        reduce_and_send(plan, groups, operands.input, groups->other_first, operands.output);
        weft_tree_broadcast(plan, &groups->own, operands.output, operands.bytes);
    } else if (call->root == plan->site.rank_map->rank) {
        weft_plan_receive(plan, groups->other_first, operands.output, operands.bytes);
        weft_plan_wait(plan);
    } else {
        reduce_and_send(plan, groups, operands.input, call->root, NULL);
    }
    weft_unstage_operands(plan, operands);
}

static void reduce_scatter(struct weft_plan *plan, const struct groups *groups) {
    plan->by_rank = true;
    struct weft_row row = weft_stage_row(plan, weft_input_buffer(plan), WEFT_ROW_VECTOR, 0, false);
    struct weft_slice slice = weft_tree_slice(&groups->own, &row.partition);
    struct weft_slice own = weft_part(&row.partition, groups->own.me);
    char *sums = weft_at(weft_plan_scratch(plan, slice.bytes), -(int64_t)slice.offset);
    weft_row_fill(plan, &row);
    reduce_and_send(plan, groups, row.data, groups->other_first, sums);
    weft_tree_scatter(plan, &groups->own, &row.partition, sums);
    weft_plan_unpack(plan, weft_output_buffer(plan).first, weft_start_of(sums, own), own.bytes,
                     false);
}

void weft_between_groups(struct weft_plan *plan) {
    weft_collective_kind kind = plan->arguments->call->kind;
    struct groups groups = groups_of(plan);
    if (weft_arguments_are_idle(plan->arguments)) return;
    if (kind == WEFT_BROADCAST) {
        broadcast(plan, &groups);
    } else if (!weft_is_reduction(kind)) {
        weft_blocks_direct(plan);
    } else if (plan->arguments->bytes > 0) {
        (kind == WEFT_REDUCE_SCATTER ? reduce_scatter : reduce)(plan, &groups);
    }
}

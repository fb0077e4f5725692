/* Reductions to a root: up a tree, or as a reduce-scatter and a gather.
 *
 * - reduce_tree: log p rounds, log p peers, n log p bytes
 * - reduce_tree on a node, short: h posts, 8 h n work
 * - reduce_tree on a node, long: m posts, n work
 * - reduce_circulant: 2 log p rounds, 3 log p peers, 2 n bytes
 */
#include "collective/algorithms/algorithms.h"

/* Reduces a segment among the leaders, from the input to the output. */
typedef void (*across_nodes)(struct weft_plan *plan, const struct weft_members *leaders,
                             struct weft_operands segment);

static void reduce(struct weft_plan *plan, across_nodes across) {
    struct weft_operands operands = weft_stage_operands(plan);
    struct weft_tiers tiers = weft_tiers_of(plan);
    size_t most = tiers.leaders.count > 1 ? weft_segment_bytes(plan) : operands.bytes;
    bool needs_room = tiers.leaders.me >= 0 && !operands.output &&
                      (tiers.node.count > 1 || across != weft_tree_reduce);
    for (size_t done = 0; done < operands.bytes; done += most) {
        struct weft_operands segment = weft_operands_from(operands, done, most);
        if (needs_room) segment.output = weft_plan_work(plan, WEFT_WORK_NODE, segment.bytes);
        segment.input = weft_node_reduce(plan, &tiers.node, segment);
        if (tiers.leaders.me >= 0) across(plan, &tiers.leaders, segment);
    }
    weft_unstage_operands(plan, operands);
}

static void scatter_and_gather(struct weft_plan *plan, const struct weft_members *leaders,
                               struct weft_operands segment) {
    struct weft_partition shares =
        weft_shares_of(segment.bytes, plan->arguments->unit, leaders->count);
    weft_circulant_reduce_scatter(plan, leaders, &shares, segment.input, segment.output,
                                  weft_start_of(segment.output, weft_part(&shares, leaders->me)));
    weft_tree_gather(plan, leaders, &shares, segment.output);
}

void weft_reduce_tree(struct weft_plan *plan) { reduce(plan, weft_tree_reduce); }

void weft_reduce_circulant(struct weft_plan *plan) { reduce(plan, scatter_and_gather); }

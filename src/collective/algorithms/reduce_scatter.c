/* Reduce-scatters. The tree is a reduce and a scatter, which keep the order of the ranks.
 *
 * - reduce_scatter_ring: m posts, n work
 * - reduce_scatter_circulant: log p rounds, 2 log p peers, n bytes
 * - reduce_scatter_tree: 2 log p rounds, log p peers, n + n log p bytes
 */
#include "collective/algorithms/algorithms.h"

/* Reduces the row, and leaves this rank's part in `result`, which lies apart from it. */
typedef void (*method)(struct weft_plan *plan, const struct weft_row *row, char *result);

static void reduce_scatter(struct weft_plan *plan, method reduce) {
    const weft_collective *call = plan->arguments->call;
    if (plan->arguments->bytes == 0) return;
    struct weft_row row = weft_stage_row(plan, weft_input_buffer(plan), WEFT_ROW_VECTOR, 0, false);
    struct weft_given_block output = weft_output_buffer(plan).first;
    char *result = call->input == call->output && !row.is_staged
                       ? weft_plan_scratch(plan, output.bytes)
                       : weft_stage_output(plan, output);
    weft_row_fill(plan, &row);
    reduce(plan, &row, result);
    weft_plan_unpack(plan, output, result, output.bytes, false);
}

static void around_the_ring(struct weft_plan *plan, const struct weft_row *row, char *result) {
    weft_shared_reduce_scatter(plan, &row->partition, row->data, result);
}

static void around_the_circle(struct weft_plan *plan, const struct weft_row *row, char *result) {
    struct weft_tiers tiers = weft_tiers_of(plan);
    struct weft_partition by_node = weft_partition_among(row->partition, &tiers.leaders);
    struct weft_operands all = {row->data, NULL, plan->arguments->bytes};
    bool leads = tiers.leaders.me >= 0, is_alone = tiers.node.count == 1;
    if (leads && (!is_alone || tiers.leaders.count > 2))
        all.output = weft_plan_scratch(plan, all.bytes);
    const char *sums = weft_node_reduce(plan, &tiers.node, all);
    if (leads) {
        char *share =
            is_alone ? result : weft_start_of(all.output, weft_part(&by_node, tiers.leaders.me));
        weft_circulant_reduce_scatter(plan, &tiers.leaders, &by_node, sums, all.output, share);
    }
    if (!is_alone) weft_node_scatter(plan, &tiers.node, row->partition, all.output, result);
}

static void up_and_down(struct weft_plan *plan, const struct weft_row *row, char *result) {
    struct weft_tiers tiers = weft_tiers_of(plan);
    struct weft_partition by_node = weft_partition_among(row->partition, &tiers.leaders);
    struct weft_operands all = {row->data, NULL, plan->arguments->bytes};
    if (tiers.leaders.me >= 0) all.output = weft_plan_scratch(plan, all.bytes);
    all.input = weft_node_reduce(plan, &tiers.node, all);
    weft_tree_reduce(plan, &tiers.leaders, all);
    weft_tree_scatter(plan, &tiers.leaders, &by_node, all.output);
    weft_node_scatter(plan, &tiers.node, row->partition, all.output, result);
}

void weft_reduce_scatter_ring(struct weft_plan *plan) { reduce_scatter(plan, around_the_ring); }

void weft_reduce_scatter_circulant(struct weft_plan *plan) {
    reduce_scatter(plan, around_the_circle);
}

void weft_reduce_scatter_tree(struct weft_plan *plan) { reduce_scatter(plan, up_and_down); }

/* Gathers and scatters through the nodes' leaders. Where only the root knows the sizes, it first
 * broadcasts the largest, as a survey. If that is small, the blocks are padded to it, with their
 * lengths, and take the tree. If not, they go directly.
 *
 * - gather_tree: log p rounds, log p peers, n bytes
 * - gather_tree on a node: 1 post, n work
 * - gather_survey: 2 log p rounds, log p peers, n + 8 P + 8 log p bytes
 * - scatter_survey: 2 log p rounds, log p peers, n + 8 P + 8 log p bytes
 */
#include "collective/algorithms/algorithms.h"

/* The row at the root, or the part of it that passes through another leader. */
static struct weft_row row_for(struct weft_plan *plan, const struct weft_members *leaders,
                               struct weft_given_buffer buffer, enum weft_row_form form,
                               size_t bytes) {
    if (leaders->me == leaders->root) return weft_stage_row(plan, buffer, form, bytes, false);
    struct weft_row row = {.partition = weft_even_blocks(bytes)};
    if (leaders->me < 0) return row;
    struct weft_partition by_node = weft_partition_among(row.partition, leaders);
    struct weft_slice slice = weft_tree_slice(leaders, &by_node);
    row.data = weft_at(weft_plan_scratch(plan, slice.bytes), -(int64_t)slice.offset);
    return row;
}

static void gather(struct weft_plan *plan, const char *mine, enum weft_row_form form,
                   size_t bytes) {
    struct weft_tiers tiers = weft_tiers_of(plan);
    struct weft_row row = row_for(plan, &tiers.leaders, weft_output_buffer(plan), form, bytes);
    struct weft_partition by_node = weft_partition_among(row.partition, &tiers.leaders);
    weft_node_gather(plan, &tiers.node, row.partition, mine, row.data);
    weft_tree_gather(plan, &tiers.leaders, &by_node, row.data);
    weft_row_drain(plan, &row);
}

void weft_gather_tree(struct weft_plan *plan) {
    size_t bytes = plan->arguments->bytes;
    if (bytes > 0)
        gather(plan, weft_stage_input(plan, weft_input_buffer(plan).first), WEFT_ROW_EVEN, bytes);
}

static void survey(struct weft_plan *plan, struct weft_given_buffer blocks,
                   void (*decide)(struct weft_plan *plan)) {
    plan->survey[0] = weft_largest_block(&blocks);
    weft_tiered_broadcast(plan, (char *)plan->survey, sizeof *plan->survey);
    plan->decide = decide;
}

static void gather_as_surveyed(struct weft_plan *plan) {
    size_t largest = plan->survey[0];
    if (largest > WEFT_SMALL_GATHER) {
        weft_blocks_direct(plan);
        return;
    }
    /* A block that is too long keeps its true length, so that the root notices. */
    struct weft_given_block block = weft_input_buffer(plan).first;
    char *mine = weft_plan_scratch(plan, weft_max(largest, block.bytes) + WEFT_LENGTH_BYTES);
    weft_plan_pack(plan, mine, block, true);
    gather(plan, mine, WEFT_ROW_PADDED, largest + WEFT_LENGTH_BYTES);
}

void weft_gather_survey(struct weft_plan *plan) {
    survey(plan, weft_output_buffer(plan), gather_as_surveyed);
}

static void scatter_as_surveyed(struct weft_plan *plan) {
    if (plan->survey[0] > WEFT_SMALL_GATHER) {
        weft_blocks_direct(plan);
        return;
    }
    size_t bytes = plan->survey[0] + WEFT_LENGTH_BYTES;
    struct weft_tiers tiers = weft_tiers_of(plan);
    struct weft_row row =
        row_for(plan, &tiers.leaders, weft_input_buffer(plan), WEFT_ROW_PADDED, bytes);
    struct weft_partition by_node = weft_partition_among(row.partition, &tiers.leaders);
    char *mine = weft_plan_scratch(plan, bytes);
    weft_row_fill(plan, &row);
    weft_tree_scatter(plan, &tiers.leaders, &by_node, row.data);
    weft_node_scatter(plan, &tiers.node, row.partition, row.data, mine);
    if (plan->arguments->output.blocks > 0)
        weft_plan_unpack(plan, weft_output_buffer(plan).first, mine, bytes, true);
}

void weft_scatter_survey(struct weft_plan *plan) {
    survey(plan, weft_input_buffer(plan), scatter_as_surveyed);
}

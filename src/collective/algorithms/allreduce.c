/* Allreduces. Doubling needs its extra round only if p is no power of two. "Gather" saves that
 * round by giving every leader all inputs. "Circulant" is a reduce-scatter and an allgather.
 *
 * - allreduce_shared: 2 h posts, 8 h n work
 * - allreduce_ring: m posts, 2 n work
 * - allreduce_doubling: log p + 1 rounds, log p peers, n log p bytes
 * - allreduce_gather: log p rounds, 2 log p peers, n p bytes
 * - allreduce_circulant: 2 log p rounds, 2 log p peers, 2 n bytes
 */
#include "collective/algorithms/algorithms.h"

/* Reduces a segment among the leaders, from the input to the output of each. */
typedef void (*across_nodes)(struct weft_plan *plan, const struct weft_members *leaders,
                             struct weft_operands segment);

static void reduce_in_tiers(struct weft_plan *plan, struct weft_operands operands,
                            across_nodes across) {
    struct weft_tiers tiers = weft_tiers_of(plan);
    size_t most = weft_segment_bytes(plan), done = 0;
    do {
        struct weft_operands segment = weft_operands_from(operands, done, most);
        segment.input = weft_node_reduce(plan, &tiers.node, segment);
        if (tiers.leaders.me >= 0) across(plan, &tiers.leaders, segment);
        weft_node_broadcast(plan, &tiers.node, segment.output, segment.bytes);
        done += segment.bytes;
    } while (done < operands.bytes);
}

void weft_tiered_allreduce(struct weft_plan *plan, struct weft_operands operands) {
    reduce_in_tiers(plan, operands, weft_doubling_allreduce);
}

static void gather_and_combine(struct weft_plan *plan, const struct weft_members *leaders,
                               struct weft_operands segment) {
    struct weft_partition blocks = weft_even_blocks(segment.bytes);
    char *all = weft_plan_work(plan, WEFT_WORK_SUBTREE, weft_part_offset(&blocks, leaders->count));
    weft_plan_copy(plan, weft_start_of(all, weft_part(&blocks, leaders->me)), segment.input,
                   segment.bytes);
    weft_circulant_allgather(plan, leaders, &blocks, all, false);
    weft_plan_copy(plan, segment.output, all, segment.bytes);
    for (int i = 1; i < leaders->count; i++)
        weft_plan_combine(plan, segment.output, segment.output,
                          weft_start_of(all, weft_part(&blocks, i)), segment.bytes);
}

static void scatter_and_gather(struct weft_plan *plan, const struct weft_members *leaders,
                               struct weft_operands segment) {
    struct weft_partition shares =
        weft_shares_of(segment.bytes, plan->arguments->unit, leaders->count);
    weft_circulant_reduce_scatter(plan, leaders, &shares, segment.input, segment.output,
                                  weft_start_of(segment.output, weft_part(&shares, leaders->me)));
    weft_circulant_allgather(plan, leaders, &shares, segment.output, false);
}

static void allreduce(struct weft_plan *plan, across_nodes across) {
    struct weft_operands operands = weft_stage_operands(plan);
    reduce_in_tiers(plan, operands, across);
    weft_unstage_operands(plan, operands);
}

void weft_allreduce_doubling(struct weft_plan *plan) { allreduce(plan, weft_doubling_allreduce); }

void weft_allreduce_gather(struct weft_plan *plan) { allreduce(plan, gather_and_combine); }

void weft_allreduce_circulant(struct weft_plan *plan) { allreduce(plan, scatter_and_gather); }

void weft_allreduce_shared(struct weft_plan *plan) {
    struct weft_operands operands = weft_stage_operands(plan);
    weft_shared_allreduce(plan, operands);
    weft_unstage_operands(plan, operands);
}

void weft_allreduce_ring(struct weft_plan *plan) {
    struct weft_operands operands = weft_stage_operands(plan);
    weft_shared_ring_reduce(plan, WEFT_EVERY_MEMBER, operands);
    weft_unstage_operands(plan, operands);
}

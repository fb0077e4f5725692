/* An allgather with one result for each node, in memory that its members share. It costs what
 * allgather_circulant does between nodes, and only the leaders touch all of the data. */
#include "collective/algorithms/algorithms.h"

void weft_allgather_to_nodes(struct weft_plan *plan) {
    const weft_collective *call = plan->arguments->call;
    plan->by_rank = false;
    struct weft_tiers tiers = weft_tiers_of(plan);
    struct weft_partition blocks = weft_even_blocks(plan->arguments->bytes);
    struct weft_partition by_node = weft_partition_among(blocks, &tiers.leaders);
    char *table = call->output;
    if (!table && tiers.leaders.me >= 0)
        table = weft_plan_scratch(plan, weft_part_offset(&blocks, plan->site.rank_map->size));
    weft_node_gather(plan, &tiers.node, blocks, call->input, table);
    weft_circulant_allgather(plan, &tiers.leaders, &by_node, table, false);
    weft_plan_wait(plan);
    weft_node_broadcast(plan, &tiers.node, NULL, 0);
}

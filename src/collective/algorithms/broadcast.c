/* Broadcasts: down a tree, or as a scatter and an allgather.
 *
 * - broadcast_tree: log p rounds, log p peers, n log p bytes
 * - broadcast_tree on a node: h posts, 2 n work
 * - broadcast_scatter: 2 log p rounds, 3 log p peers, 2 n bytes
 */
#include "collective/algorithms/algorithms.h"

void weft_tiered_broadcast(struct weft_plan *plan, char *data, size_t bytes) {
    struct weft_tiers tiers = weft_tiers_of(plan);
    weft_tree_broadcast(plan, &tiers.leaders, data, bytes);
    weft_node_broadcast(plan, &tiers.node, data, bytes);
}

static void scatter_and_gather(struct weft_plan *plan, char *data, size_t bytes) {
    struct weft_tiers tiers = weft_tiers_of(plan);
    struct weft_partition shares = weft_shares_of(bytes, 1, tiers.leaders.count);
    weft_tree_scatter(plan, &tiers.leaders, &shares, data);
    weft_circulant_allgather(plan, &tiers.leaders, &shares, data, true);
    weft_node_broadcast(plan, &tiers.node, data, bytes);
}

static void broadcast(struct weft_plan *plan,
                      void (*spread)(struct weft_plan *plan, char *data, size_t bytes)) {
    struct weft_given_block block = weft_output_buffer(plan).first;
    char *data = weft_stage_output(plan, block);
    bool is_root = plan->arguments->call->root == plan->site.rank_map->rank;
    if (is_root) weft_plan_pack(plan, data, block, false);
    spread(plan, data, block.bytes);
    if (!is_root) weft_plan_unpack(plan, block, data, block.bytes, false);
}

void weft_broadcast_tree(struct weft_plan *plan) { broadcast(plan, weft_tiered_broadcast); }

void weft_broadcast_scatter(struct weft_plan *plan) { broadcast(plan, scatter_and_gather); }

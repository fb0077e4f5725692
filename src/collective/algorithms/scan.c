/* Scans. Each node scans its own ranks, the nodes' last ranks scan the nodes' totals, and each rank
 * puts the result of the earlier nodes before its own. That needs nodes of consecutive ranks, or
 * else a plan by rank. In a chain, each further piece adds a round.
 *
 * - scan_shared: 1 post, m n work
 * - scan_shared_chain: m posts, 2 n work
 * - scan_doubling: log p rounds, 2 log p peers, n log p bytes
 * - scan_chain: p rounds, 2 peers, n bytes
 */
#include "collective/algorithms/algorithms.h"

typedef void (*pattern)(struct weft_plan *plan, const struct weft_members *members,
                        struct weft_operands operands, bool exclusive);

static bool is_exclusive(const struct weft_plan *plan) {
    return plan->arguments->call->kind == WEFT_EXCLUSIVE_SCAN;
}

/* The last rank of each node has the node's total, so that one leads. */
static struct weft_tiers tiers_led_by_last(const struct weft_plan *plan) {
    const struct weft_rank_map *map = plan->site.rank_map;
    struct weft_tiers tiers = weft_tiers_of(plan);
    tiers.node.root = tiers.node.count - 1;
    tiers.node.root_rank = tiers.node.first + tiers.node.root;
    tiers.leaders = (struct weft_members){.count = map->group_count,
                                          .me = map->rank == tiers.node.root_rank ? map->group : -1,
                                          .root = -1,
                                          .firsts = map->group_starts + 1,
                                          .first = -1};
    return tiers;
}

static void scan_segment(struct weft_plan *plan, const struct weft_tiers *tiers,
                         struct weft_operands segment, pattern across) {
    size_t bytes = segment.bytes;
    bool exclusive = is_exclusive(plan), has_local_result = !exclusive || tiers->node.me > 0;
    bool leads = tiers->leaders.me >= 0;
    char *earlier = weft_plan_work(plan, WEFT_WORK_NODE, bytes);
    if (leads && exclusive) weft_plan_copy(plan, earlier, segment.input, bytes);
    weft_node_scan(plan, &tiers->node, segment, exclusive);
    if (leads && exclusive && has_local_result)
        weft_plan_combine(plan, earlier, segment.output, earlier, bytes);
    if (leads)
        across(plan, &tiers->leaders,
               (struct weft_operands){exclusive ? earlier : segment.output, earlier, bytes}, true);
    if (plan->site.rank_map->group == 0) return;
    weft_node_broadcast(plan, &tiers->node, earlier, bytes);
    if (has_local_result) {
        weft_plan_combine(plan, segment.output, earlier, segment.output, bytes);
    } else {
        weft_plan_copy(plan, segment.output, earlier, bytes);
    }
}

static void scan_in_tiers(struct weft_plan *plan, pattern across) {
    const struct weft_rank_map *map = plan->site.rank_map;
    struct weft_operands operands = weft_stage_operands(plan);
    if (operands.bytes == 0) return;
    if (plan->by_rank || map->group_count == 1 || map->largest_group == 1) {
        struct weft_members ranks = weft_ranks_from(plan, 0, map->size);
        across(plan, &ranks, operands, is_exclusive(plan));
    } else {
        struct weft_tiers tiers = tiers_led_by_last(plan);
        size_t most = weft_segment_bytes(plan);
        for (size_t done = 0; done < operands.bytes; done += most)
            scan_segment(plan, &tiers, weft_operands_from(operands, done, most), across);
    }
    weft_unstage_operands(plan, operands);
}

static void scan_on_one_node(struct weft_plan *plan,
                             void (*scan)(struct weft_plan *plan, struct weft_operands, bool)) {
    struct weft_operands operands = weft_stage_operands(plan);
    scan(plan, operands, is_exclusive(plan));
    weft_unstage_operands(plan, operands);
}

void weft_scan_shared(struct weft_plan *plan) { scan_on_one_node(plan, weft_shared_flat_scan); }

void weft_scan_shared_chain(struct weft_plan *plan) {
    scan_on_one_node(plan, weft_shared_chain_scan);
}

void weft_scan_doubling(struct weft_plan *plan) { scan_in_tiers(plan, weft_doubling_scan); }

void weft_scan_chain(struct weft_plan *plan) { scan_in_tiers(plan, weft_chain_scan); }

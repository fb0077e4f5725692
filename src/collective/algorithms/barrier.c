/* Barriers.
 *
 * - barrier_shared: 2 h posts, 0 work
 * - barrier_dissemination: log p rounds, 2 log p peers, 0 bytes
 */
#include "collective/algorithms/algorithms.h"

void weft_barrier_shared(struct weft_plan *plan) {
    weft_shared_allreduce(plan, (struct weft_operands){0});
}

void weft_barrier_dissemination(struct weft_plan *plan) {
    struct weft_tiers tiers = weft_tiers_of(plan);
    weft_node_reduce(plan, &tiers.node, (struct weft_operands){0});
    weft_disseminate(plan, &tiers.leaders);
    weft_node_broadcast(plan, &tiers.node, NULL, 0);
}

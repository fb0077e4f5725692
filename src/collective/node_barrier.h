/* Boards: where the members of a team on one node meet for a barrier, in shared memory. */
#ifndef WEFT_COLLECTIVE_NODE_BARRIER_H
#define WEFT_COLLECTIVE_NODE_BARRIER_H

#include "group/rank_map.h"

struct weft_node_barrier_cell;

/* One member's view. All zero is a team without a barrier. */
struct weft_node_barrier {
    struct weft_node_barrier_cell *cell;
    uint64_t barriers; /* that this rank has arrived at */
};

/* By which the other members find their leader's cell. All zero is none. */
struct weft_node_barrier_address {
    uint64_t segment;
    uint64_t offset_plus_one;
};

/* For the first member on the node, and for the others. Without the memory or the descriptors for
 * it they leave the board empty, and the team uses messages. */
void weft_node_barrier_create(struct weft_node_barrier *barrier,
                              const struct weft_rank_map *rank_map,
                              struct weft_node_barrier_address *address);
void weft_node_barrier_join(struct weft_node_barrier *barrier, const struct weft_rank_map *rank_map,
                            const struct weft_node_barrier_address *address);
void weft_node_barrier_leave(struct weft_node_barrier *barrier,
                             const struct weft_rank_map *rank_map);

/* Counts this rank in. The last to arrive wakes the leader, or all if the team has one node. */
void weft_node_barrier_arrive(struct weft_node_barrier *barrier,
                              const struct weft_rank_map *rank_map);
bool weft_node_barrier_is_full(const struct weft_node_barrier *barrier,
                               const struct weft_rank_map *rank_map);

/* The leader of a team on several nodes lets its node go once it has heard from the others. */
void weft_node_barrier_release(const struct weft_node_barrier *barrier,
                               const struct weft_rank_map *rank_map);
bool weft_node_barrier_is_released(const struct weft_node_barrier *barrier);

/* For reports only. `neighbour` counts from the first member on the node. */
bool weft_node_barrier_has_arrived(const struct weft_node_barrier *barrier, int neighbour);

void weft_node_barriers_stop(void);

#endif

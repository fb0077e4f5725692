/* The algorithms. Each writes the whole plan of a collective, from the program's buffers to the
 * program's buffers; table.c says when each can be used and when it is.
 *
 * A file's first comment gives their costs, as upper bounds for the busiest rank, and
 * tests/collective/costs.c reads and checks them. There are P ranks on p nodes, at most m on each
 * in h levels; n bytes in a rank's larger buffer, and b in a block. Logarithms are rounded up.
 *
 * Between nodes, rounds are messages that follow each other, in each segment, and bytes are those
 * sent, or received if that is more. Unless its peers depend on P, an algorithm has only one rank
 * of each node use the network. On a node, posts are those that follow each other, for each piece,
 * and work is the bytes copied or combined. */
#ifndef WEFT_COLLECTIVE_ALGORITHMS_H
#define WEFT_COLLECTIVE_ALGORITHMS_H

#include "collective/node/node.h"
#include "collective/patterns/patterns.h"

void weft_barrier_shared(struct weft_plan *plan);
void weft_barrier_dissemination(struct weft_plan *plan);

void weft_broadcast_tree(struct weft_plan *plan);
void weft_broadcast_scatter(struct weft_plan *plan);

void weft_reduce_tree(struct weft_plan *plan);
void weft_reduce_circulant(struct weft_plan *plan);

void weft_allreduce_shared(struct weft_plan *plan);
void weft_allreduce_ring(struct weft_plan *plan);
void weft_allreduce_doubling(struct weft_plan *plan);
void weft_allreduce_gather(struct weft_plan *plan);
void weft_allreduce_circulant(struct weft_plan *plan);

void weft_reduce_scatter_ring(struct weft_plan *plan);
void weft_reduce_scatter_circulant(struct weft_plan *plan);
void weft_reduce_scatter_tree(struct weft_plan *plan);

void weft_scan_shared(struct weft_plan *plan);
void weft_scan_shared_chain(struct weft_plan *plan);
void weft_scan_doubling(struct weft_plan *plan);
void weft_scan_chain(struct weft_plan *plan);

void weft_gather_tree(struct weft_plan *plan);
void weft_gather_survey(struct weft_plan *plan);
void weft_scatter_survey(struct weft_plan *plan);

void weft_allgather_shared(struct weft_plan *plan);
void weft_allgather_circulant(struct weft_plan *plan);
void weft_allgather_to_nodes(struct weft_plan *plan);

void weft_alltoall_shared(struct weft_plan *plan);
void weft_alltoall_leaders(struct weft_plan *plan);
void weft_alltoall_bruck(struct weft_plan *plan);
void weft_alltoall_survey(struct weft_plan *plan);

/* For gathers, scatters, allgathers and all-to-alls, in one group or between two. */
void weft_blocks_direct(struct weft_plan *plan);
void weft_exchange_direct(struct weft_plan *plan);

/* For every kind that two groups can have. */
void weft_between_groups(struct weft_plan *plan);

/* Parts that several algorithms share. */

/* Broadcasts or reduces consecutive bytes over the plan's tiers, for the least latency. */
void weft_tiered_broadcast(struct weft_plan *plan, char *data, size_t bytes);
void weft_tiered_allreduce(struct weft_plan *plan, struct weft_operands operands);

/* A long reduction goes in segments, which bounds its scratch memory and keeps its data in the
 * caches. Each leader's share of one stays long enough for the network. */
static inline size_t weft_segment_bytes(const struct weft_plan *plan) {
    enum { LEAST = 1 << 20, SHARE = 256 << 10 };
    size_t unit = plan->arguments->unit;
    size_t bytes = weft_max(LEAST, SHARE * (size_t)weft_leader_count(plan));
    return weft_is_power_of_two(unit) && unit <= SHARE ? bytes : weft_max(bytes / unit, 1) * unit;
}

/* Blocks up to these sizes gain more from fewer messages than they lose by being passed on. */
enum { WEFT_SMALL_GATHER = 4096, WEFT_SMALL_ALLTOALL = 512 };

/* Whether an all-to-all of such blocks is better off through the nodes' leaders. */
bool weft_alltoall_suits_leaders(const struct weft_plan *plan, size_t block);

#endif

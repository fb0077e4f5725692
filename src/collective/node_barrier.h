/* The barrier that a team's members on one node share in memory. The first of them, the leader,
 * owns its cell. With the worker's lock held. */
#ifndef WEFT_COLLECTIVE_NODE_BARRIER_H
#define WEFT_COLLECTIVE_NODE_BARRIER_H

#include "group/team.h"

/* Where a worker's cells come from. */
struct weft_node_barriers {
    struct weft_list mappings;    /* segments of cells, this rank's and its neighbours' */
    struct weft_segment *filling; /* from which new cells are cut */
    size_t filled;
    size_t cell_bytes;        /* the same for all on a node, so that any can serve any team */
    struct weft_list retired; /* cells that this rank has led and left */
};

void weft_node_barriers_start(struct weft_worker *worker, struct weft_node_barriers *barriers);
void weft_node_barriers_stop(struct weft_worker *worker, struct weft_node_barriers *barriers);

/* By which the other members find their leader's cell. All zero is none. */
struct weft_node_barrier_address {
    uint64_t segment;
    uint64_t offset_plus_one;
};

/* For the leader, and for the others. Without the memory or the descriptors for it they leave the
 * team without a cell, and its barriers use messages. */
void weft_node_barrier_create(weft_team *team, struct weft_node_barrier_address *address);
void weft_node_barrier_join(weft_team *team, const struct weft_node_barrier_address *address);
void weft_node_barrier_leave(weft_team *team);

/* The leader's rank in the job. */
static inline int weft_node_barrier_leader(const weft_team *team) {
    return weft_rank_map_job_rank_at(team->rank_map,
                                     weft_rank_map_neighbours(team->rank_map).first);
}

/* Counts this rank in. The last to arrive wakes the leader, or all if the team has one node. */
void weft_node_barrier_arrive(weft_team *team);
bool weft_node_barrier_is_full(const weft_team *team);

/* In a team on several nodes, the leader releases its node once it has heard from the other nodes,
 * and passes on how that went. */
void weft_node_barrier_release(const weft_team *team, weft_status status);
bool weft_node_barrier_is_released(const weft_team *team);
weft_status weft_node_barrier_status(const weft_team *team);

/* For reports only. `neighbour` counts from the leader. */
bool weft_node_barrier_has_arrived(const weft_team *team, int neighbour);

#endif

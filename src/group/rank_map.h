/* Who is in a team, and on which node. Immutable, and shared by a team and its duplicates. */
#ifndef WEFT_GROUP_RANK_MAP_H
#define WEFT_GROUP_RANK_MAP_H

#include "dispatch/worker.h"

/* Collectives see the members in a row, sorted by job, by node and then by rank in the job, and cut
 * into groups, one for each node. */
struct weft_rank_map {
    size_t references;
    int size;
    int rank;     /* this rank's, as are the next two */
    int position; /* in the row */
    int group;
    int group_count;
    int largest_group;
    bool in_rank_order; /* each member's position is its rank */
    int *job_ranks;     /* by rank in the team; their peer numbers, if they are of other jobs */
    int *row;           /* the rank in the team at each position */
    int *positions;     /* the reverse */
    int *group_starts;  /* positions, and then the size */
    int tables[];
};

/* `job_ranks` are distinct and include this rank; null stands for 0 to size - 1. Returns null
 * without memory. */
struct weft_rank_map *weft_rank_map_new(const int *job_ranks, int size, const struct weft_job *job);
struct weft_rank_map *weft_rank_map_retain(struct weft_rank_map *rank_map);
void weft_rank_map_release(struct weft_rank_map *rank_map);

/* -1 for a peer that is not a member. */
int weft_rank_map_position_of(const struct weft_rank_map *rank_map, int job_rank,
                              const struct weft_job *job);
int weft_rank_map_group_at(const struct weft_rank_map *rank_map, int position);

static inline int weft_rank_map_job_rank_at(const struct weft_rank_map *rank_map, int position) {
    return rank_map->job_ranks[rank_map->row[position]];
}

static inline int weft_rank_map_group_size(const struct weft_rank_map *rank_map, int group) {
    return rank_map->group_starts[group + 1] - rank_map->group_starts[group];
}

#endif

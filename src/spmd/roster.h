/* Who is in a team, and on which node. Immutable, and shared by a team and its duplicates. */
#ifndef WEFT_SPMD_ROSTER_H
#define WEFT_SPMD_ROSTER_H

#include "weft/common.h"

/* Collectives see the members in a row, sorted by node and then by rank in the job, and cut into
 * groups whose first member leads. A group is a node, except that a team of two always has two
 * groups, because one exchange beats a gather and a release. */
struct weft_roster {
    size_t references;
    int size;
    int rank;     /* this rank's, as are the next two */
    int position; /* in the row */
    int group;
    int group_count;
    bool one_node;
    bool in_rank_order; /* each member's position is its rank */
    int *job_ranks;     /* by rank in the team */
    int *row;           /* the rank in the team at each position */
    int *group_starts;  /* positions, and then the size */
    int tables[];
};

/* `job_ranks` are distinct and include `my_job_rank`; null stands for 0 to size - 1. `node_of` is
 * by rank in the job. Returns null without memory. */
struct weft_roster *weft_roster_new(const int *job_ranks, int size, int my_job_rank,
                                    const int *node_of);
struct weft_roster *weft_roster_retain(struct weft_roster *roster);
void weft_roster_release(struct weft_roster *roster);

/* -1 for a rank of the job that is not a member. */
int weft_roster_position_of(const struct weft_roster *roster, int job_rank, const int *node_of);
int weft_roster_group_at(const struct weft_roster *roster, int position);

static inline int weft_roster_job_rank_at(const struct weft_roster *roster, int position) {
    return roster->job_ranks[roster->row[position]];
}

/* Consecutive positions. Those past the end of the row continue at its start. */
struct weft_span {
    int first;
    int count;
};

static inline struct weft_span weft_roster_group(const struct weft_roster *roster, int group) {
    const int *start = &roster->group_starts[group];
    return (struct weft_span){start[0], start[1] - start[0]};
}

static inline struct weft_span weft_span_outside(const struct weft_roster *roster,
                                                 struct weft_span span) {
    return (struct weft_span){span.first + span.count, roster->size - span.count};
}

/* The members on this rank's node. */
static inline struct weft_span weft_roster_neighbours(const struct weft_roster *roster) {
    return roster->one_node ? (struct weft_span){0, roster->size}
                            : weft_roster_group(roster, roster->group);
}

#endif

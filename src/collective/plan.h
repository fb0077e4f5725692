/* The algorithms of the collectives, as steps for a schedule. */
#ifndef WEFT_COLLECTIVE_PLAN_H
#define WEFT_COLLECTIVE_PLAN_H

#include "collective/schedule.h"

/* Each takes its other arguments from the collective's call. */
void weft_plan_barrier(struct weft_collective *collective);
void weft_plan_broadcast(struct weft_collective *collective, void *data);
void weft_plan_allgather(struct weft_collective *collective, const void *mine, void *all);
void weft_plan_allreduce(struct weft_collective *collective, const void *source, void *result);

/* A place in a tree over 0 to count - 1 whose root is 0 and whose subtrees are spans. */
struct weft_tree {
    int parent; /* -1 at the root */
    struct weft_positions subtree;
    int child_count;
    struct weft_positions children[WEFT_FAN_OUT];
};

void weft_tree_locate(struct weft_tree *tree, int count, int fan_out, int index);

/* The tree over this rank's group, in positions of the row. */
void weft_tree_of_group(struct weft_tree *tree, const struct weft_rank_map *rank_map);

/* Doubling needs a power of two of players. So the first `pairs` pairs of the `count` candidates
 * each field one player, their first. */
struct weft_players {
    int count;
    int pairs;
};

static inline struct weft_players weft_players_among(int candidates) {
    int count = 1 << (31 - __builtin_clz((unsigned)candidates));
    return (struct weft_players){count, candidates - count};
}

static inline int weft_candidate_of(struct weft_players players, int player) {
    return player < players.pairs ? 2 * player : player + players.pairs;
}

static inline int weft_player_of(struct weft_players players, int candidate) {
    return candidate < 2 * players.pairs ? candidate / 2 : candidate - players.pairs;
}

static inline void weft_plan_send(struct weft_collective *collective, int position,
                                  const void *data, size_t bytes) {
    weft_schedule(collective,
                  &(struct weft_step){WEFT_STEP_SEND, position, {position, 1}, data, NULL, bytes});
}

static inline void weft_plan_receive(struct weft_collective *collective, int position, void *data,
                                     size_t bytes, struct weft_positions awaited) {
    weft_schedule(collective,
                  &(struct weft_step){WEFT_STEP_RECEIVE, position, awaited, NULL, data, bytes});
}

static inline void weft_plan_compute(struct weft_collective *collective, enum weft_step_kind kind,
                                     void *to, const void *from, size_t bytes) {
    weft_schedule(collective,
                  &(struct weft_step){.kind = kind, .from = from, .to = to, .bytes = bytes});
}

static inline void weft_plan_step(struct weft_collective *collective, enum weft_step_kind kind) {
    weft_schedule(collective, &(struct weft_step){.kind = kind});
}

/* Hands a result from the group's leader down its tree. */
void weft_plan_spread(struct weft_collective *collective, const struct weft_tree *tree, void *data,
                      size_t bytes);

#endif

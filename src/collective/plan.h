/* The algorithms of the collectives, as steps for a schedule. */
#ifndef WEFT_COLLECTIVE_PLAN_H
#define WEFT_COLLECTIVE_PLAN_H

#include "collective/schedule.h"

/* Each takes its other arguments from the collective's call. */
void weft_plan_barrier(struct weft_collective *collective);
void weft_plan_broadcast(struct weft_collective *collective, void *data);
void weft_plan_allgather(struct weft_collective *collective, const void *mine, void *all);
void weft_plan_allreduce(struct weft_collective *collective, const void *source, void *result);

/* A place in a tree over 0 to count - 1 whose root is 0 and whose subtrees are runs of consecutive
 * numbers. */
struct weft_tree {
    int parent; /* -1 at the root */
    struct weft_positions subtree;
    int child_count;
    struct weft_positions children[WEFT_FAN_OUT];
};

void weft_tree_locate(struct weft_tree *tree, int count, int fan_out, int index);

/* The tree over this rank's group, in positions of the row. */
void weft_tree_of_group(struct weft_tree *tree, const struct weft_rank_map *rank_map);

/* Recursive doubling needs a power of two of participants. So of `candidates`, the first `pairs`
 * pairs each take part through their first member, and the rest by themselves. */
struct weft_participants {
    int count;
    int pairs;
};

static inline struct weft_participants weft_participants_among(int candidates) {
    int count = 1 << (31 - __builtin_clz((unsigned)candidates));
    return (struct weft_participants){count, candidates - count};
}

static inline int weft_candidate_of(struct weft_participants participants, int participant) {
    return participant < participants.pairs ? 2 * participant : participant + participants.pairs;
}

static inline int weft_participant_of(struct weft_participants participants, int candidate) {
    return candidate < 2 * participants.pairs ? candidate / 2 : candidate - participants.pairs;
}

static inline void weft_plan_send(struct weft_collective *collective, int position,
                                  const void *data, size_t bytes) {
    weft_schedule_add(collective, &(struct weft_step){
                                      WEFT_STEP_SEND, position, {position, 1}, data, NULL, bytes});
}

static inline void weft_plan_receive(struct weft_collective *collective, int position, void *data,
                                     size_t bytes, struct weft_positions awaited) {
    weft_schedule_add(collective,
                      &(struct weft_step){WEFT_STEP_RECEIVE, position, awaited, NULL, data, bytes});
}

static inline void weft_plan_compute(struct weft_collective *collective, enum weft_step_kind kind,
                                     void *to, const void *from, size_t bytes) {
    weft_schedule_add(collective,
                      &(struct weft_step){.kind = kind, .from = from, .to = to, .bytes = bytes});
}

static inline void weft_plan_step(struct weft_collective *collective, enum weft_step_kind kind) {
    weft_schedule_add(collective, &(struct weft_step){.kind = kind});
}

/* Hands a result from the group's leader down its tree. */
void weft_plan_spread(struct weft_collective *collective, const struct weft_tree *tree, void *data,
                      size_t bytes);

#endif

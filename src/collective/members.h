/* The sets of ranks among which a pattern runs, and how an array is cut up among them. */
#ifndef WEFT_COLLECTIVE_MEMBERS_H
#define WEFT_COLLECTIVE_MEMBERS_H

#include "collective/plan.h"

/* Some of a team's ranks, numbered from 0. */
struct weft_members {
    int count;
    int me; /* -1 if this rank is not one of them */
    int root;
    int root_rank;
    const int *firsts; /* each one's position, less `first`; if null, they are consecutive */
    int first;
    const int *row; /* the rank at each position; if null, the position itself */
};

static inline int weft_member_rank(const struct weft_members *members, int index) {
    if (index == members->root) return members->root_rank;
    int position = members->first + (members->firsts ? members->firsts[index] : index);
    return members->row ? members->row[position] : position;
}

/* The rank of the member `distance` ahead of this one, or behind it, around the circle. */
static inline int weft_rank_ahead(const struct weft_members *members, int distance) {
    return weft_member_rank(members, (members->me + distance + members->count) % members->count);
}

/* `count` consecutive ranks, of which the first is the root. */
static inline struct weft_members weft_ranks_from(const struct weft_plan *plan, int first,
                                                  int count) {
    int me = plan->site.rank_map->rank - first;
    return (struct weft_members){count, me >= 0 && me < count ? me : -1, .root_rank = first,
                                 .first = first};
}

/* Most algorithms have two tiers: the ranks of each node, and one leader from each node. The root
 * leads its own node. In a plan by rank, all ranks are leaders. */
struct weft_tiers {
    struct weft_members node;
    struct weft_members leaders;
};

struct weft_tiers weft_tiers_of(const struct weft_plan *plan);

static inline int weft_leader_count(const struct weft_plan *plan) {
    return plan->by_rank ? plan->site.rank_map->size : plan->site.rank_map->group_count;
}

/* Where each block of an array begins. */
struct weft_partition {
    size_t unit;
    size_t items;         /* if `blocks` is not 0, that many share these as evenly as they can; */
    int blocks;           /* otherwise each has one */
    const size_t *starts; /* if not null, overrides all that */
    const int *firsts;    /* each member's first block; if null, consecutive from `first` */
    int first;
};

static inline struct weft_partition weft_even_blocks(size_t bytes) {
    return (struct weft_partition){.unit = bytes};
}

static inline struct weft_partition weft_shares_of(size_t bytes, size_t unit, int members) {
    return (struct weft_partition){.unit = unit, .items = bytes / unit, .blocks = members};
}

/* For a partition by position: a leader's part is then that of its whole node. */
static inline struct weft_partition weft_partition_among(struct weft_partition partition,
                                                         const struct weft_members *members) {
    partition.firsts = members->firsts;
    partition.first = members->first;
    return partition;
}

/* Where a member's part begins, or, for the count of members, where the last ends. */
static inline size_t weft_part_offset(const struct weft_partition *partition, int index) {
    size_t block =
        (size_t)(partition->firsts ? partition->firsts[index] : partition->first + index);
    if (partition->starts) return partition->starts[block];
    if (partition->blocks == 0) return block * partition->unit;
    size_t blocks = (size_t)partition->blocks, items = partition->items;
    return (items / blocks * block + items % blocks * block / blocks) * partition->unit;
}

/* Some bytes of an array. */
struct weft_slice {
    size_t offset;
    size_t bytes;
};

/* The parts of the members from `first` up to, but without, `end`. */
static inline struct weft_slice weft_parts(const struct weft_partition *partition, int first,
                                           int end) {
    size_t offset = weft_part_offset(partition, first);
    return (struct weft_slice){offset, weft_part_offset(partition, end) - offset};
}

static inline struct weft_slice weft_part(const struct weft_partition *partition, int index) {
    return weft_parts(partition, index, index + 1);
}

size_t weft_largest_part(const struct weft_partition *partition, int count);

/* At most `most` bytes of `whole`, after the first `skipped`. */
static inline struct weft_slice weft_slice_within(struct weft_slice whole, size_t skipped,
                                                  size_t most) {
    skipped = weft_min(skipped, whole.bytes);
    return (struct weft_slice){whole.offset + skipped, weft_min(whole.bytes - skipped, most)};
}

/* `array` may be null, or lie before the memory of which only a later part exists. */
static inline char *weft_start_of(const void *array, struct weft_slice slice) {
    return weft_at(array, (int64_t)slice.offset);
}

#endif

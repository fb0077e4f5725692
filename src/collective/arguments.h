/* A collective's arguments, once checked. */
#ifndef WEFT_COLLECTIVE_ARGUMENTS_H
#define WEFT_COLLECTIVE_ARGUMENTS_H

#include "data/kernels.h"
#include "data/layout.h"
#include "group/rank_map.h"
#include "weft/collective.h"

enum { WEFT_COLLECTIVE_KINDS = WEFT_EXCLUSIVE_SCAN + 1 };

/* What this rank does with one of its two buffers. */
struct weft_usage {
    int blocks;   /* 0 if it does not touch it */
    bool several; /* it has a block for each rank or neighbour, so its arrays count */
};

struct weft_arguments {
    const weft_collective *call;
    struct weft_usage input;
    struct weft_usage output;
    /* Of one packed block, where all ranks know it, and otherwise 0. An allgather with WEFT_VECTOR
     * and a reduce-scatter have those of all blocks together. */
    size_t bytes;
    size_t unit;        /* a reduction's data can be cut at multiples of this */
    weft_kernel kernel; /* of a predefined reduction */
    uint32_t signature; /* by which ranks notice that they disagree; always odd */
    bool within_node;   /* only the members on this node take part */
    bool to_nodes;      /* see weft_team_allgather_to_nodes */
};

static inline bool weft_is_reduction(weft_collective_kind kind) { return kind >= WEFT_REDUCE; }

static inline bool weft_has_root(weft_collective_kind kind) {
    return kind == WEFT_BROADCAST || kind == WEFT_GATHER || kind == WEFT_SCATTER ||
           kind == WEFT_REDUCE;
}

static inline bool weft_commutes(const weft_collective *call) {
    return !call->combine || call->flags & WEFT_COMMUTES;
}

/* Whether this rank touches neither buffer. */
static inline bool weft_arguments_are_idle(const struct weft_arguments *arguments) {
    return arguments->input.blocks == 0 && arguments->output.blocks == 0;
}

/* Whether its data, as far as all ranks know them, are few enough for a light area. */
static inline bool weft_arguments_are_small(const struct weft_arguments *arguments, int ranks) {
    enum { SMALL = 32768 };
    const weft_collective *call = arguments->call;
    bool is_each =
        call->kind >= WEFT_GATHER && call->kind <= WEFT_ALLTOALL && !(call->flags & WEFT_VECTOR);
    return arguments->bytes <= SMALL / (size_t)(is_each ? ranks : 1);
}

/* Kernels work on whole elements, so their data are packed with the holes inside those. */
static inline enum weft_grain weft_grain_of(const weft_collective *call) {
    return weft_is_reduction(call->kind) && !call->combine ? WEFT_BY_ELEMENT : WEFT_BY_BYTE;
}

/* The bytes of one item of `layout`, which may be null, once packed. */
size_t weft_packed_size(const weft_collective *call, const weft_layout *layout);

/* `terms` is whatever else the ranks must agree on: a root, or weft_reduction_terms. */
static inline uint32_t weft_signature(weft_collective_kind kind, size_t bytes, uint64_t terms) {
    uint64_t mixed = bytes * 0x9e3779b97f4a7c15u + (terms << 4 | kind) * 0xd6e8feb86659fd93u;
    return (uint32_t)(((mixed ^ (mixed >> 32)) * 0x9e3779b97f4a7c15u) >> 32) | 1;
}

static inline uint64_t weft_reduction_terms(weft_type type, weft_op op) {
    return (uint64_t)type << 40 | (uint64_t)op << 32;
}

/* Checks `call`, which must outlast `arguments`, and fills them in. `name` is the function's. */
weft_status weft_arguments_check(struct weft_arguments *arguments, const char *name,
                                 const weft_collective *call, const struct weft_rank_map *rank_map);

/* A copy of a call that outlasts the caller's structure, arrays and layouts. */
struct weft_kept_call {
    weft_collective call;
    void *arrays;
};

/* Points `arguments` at the copy. False without memory. */
bool weft_arguments_keep(struct weft_arguments *arguments, struct weft_kept_call *kept);
/* Whether `call` is the same as the one that `arguments` has kept. */
bool weft_arguments_are_of(const struct weft_arguments *arguments, const weft_collective *call);

void weft_arguments_release(const struct weft_arguments *arguments, struct weft_kept_call *kept);

#endif

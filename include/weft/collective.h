/* Collectives. All ranks of a team make the same calls in the same order. A rank that needs data
 * from a rank whose call has another kind, root, size, type or operation fails with
 * WEFT_ERR_MISMATCH, and its result is undefined.
 *
 * A reduction gives the same bits on every rank, and in every run with the same placement of ranks.
 * With WEFT_REPRODUCIBLE_SUMS=yes, the placement does not matter either. */
#ifndef WEFT_COLLECTIVE_H
#define WEFT_COLLECTIVE_H

#include "common.h"
#include "layout.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The common cases. weft_collective_run, below, has all kinds and forms. */

WEFT_API weft_status weft_barrier(weft_team *team);
WEFT_API weft_status weft_broadcast(weft_team *team, int root, void *data, size_t bytes);

/* `all` has `bytes` for each rank, and in the first two only the root uses it. `mine` may be this
 * rank's own place in it. */
WEFT_API weft_status weft_gather(weft_team *team, int root, const void *mine, void *all,
                                 size_t bytes);
WEFT_API weft_status weft_scatter(weft_team *team, int root, const void *all, void *mine,
                                  size_t bytes);
WEFT_API weft_status weft_allgather(weft_team *team, const void *mine, void *all, size_t bytes);

/* Both buffers have `bytes` for each rank. They may be the same, if they are on all ranks. */
WEFT_API weft_status weft_alltoall(weft_team *team, const void *source, void *result, size_t bytes);

/* `source` may equal `result`. */
WEFT_API weft_status weft_reduce(weft_team *team, int root, const void *source, void *result,
                                 size_t count, weft_type type, weft_op op);
WEFT_API weft_status weft_allreduce(weft_team *team, const void *source, void *result, size_t count,
                                    weft_type type, weft_op op);

/* The same, split into a start and a weft_wait. */
WEFT_API weft_status weft_barrier_start(weft_team *team, weft_request **request);
WEFT_API weft_status weft_broadcast_start(weft_team *team, int root, void *data, size_t bytes,
                                          weft_request **request);
WEFT_API weft_status weft_allreduce_start(weft_team *team, const void *source, void *result,
                                          size_t count, weft_type type, weft_op op,
                                          weft_request **request);

/* With what each kind has in its input and its output. "Blocks" are one for each rank. */
typedef enum weft_collective_kind {
    WEFT_BARRIER,
    WEFT_BROADCAST, /* no input; one block, which the root has filled */
    WEFT_GATHER,    /* one block; blocks at the root */
    WEFT_SCATTER,   /* blocks at the root; one block */
    WEFT_ALLGATHER, /* one block; blocks */
    WEFT_ALLTOALL,  /* blocks; blocks */
    WEFT_EXCHANGE,  /* a block for each target; a block for each source */

    /* In reductions, `input_blocks` describes the output too, and the output may be the input. */
    WEFT_REDUCE,         /* one block; one block at the root */
    WEFT_ALLREDUCE,      /* one block; one block */
    WEFT_REDUCE_SCATTER, /* blocks, without `offsets` or `layouts`; this rank's block */
    WEFT_SCAN,           /* one block; the result of the ranks up to this one */
    WEFT_EXCLUSIVE_SCAN  /* the same without this rank; rank 0's output is not used */
} weft_collective_kind;

enum {
    /* Blocks may differ in size. All ranks pass this flag or none does, and `counts`, `offsets` and
     * `layouts` need it. An empty block is not sent, so it must be empty at both ends. */
    WEFT_VECTOR = 1,
    /* The "one block" of a gather's root, a scatter's root or an allgather is this rank's own among
     * the blocks, and stays there. An all-to-all, on all ranks, has its input in its output. */
    WEFT_IN_PLACE = 2,
    /* `combine` gives the same result with its operands swapped, which allows faster algorithms. */
    WEFT_COMMUTES = 4,
    /* `combine` may run on a progress thread, which holds Weft's lock: it takes no lock and does
     * not communicate. Without this, a pending reduction combines only while the program is in
     * Weft. */
    WEFT_COMBINE_ANY_THREAD = 8
};

/* A source or target that is not there, or the root for a rank that has no part. */
enum { WEFT_NO_RANK = -1 };

/* The blocks in a buffer. Each has `count` items of `layout`, or bytes if that is null, and they
 * follow each other. Where there are several, each array that is not null says otherwise for each
 * block. Offsets are in bytes.
 *
 * A block to receive into that is shorter than what comes fails the call with WEFT_ERR_TRUNCATED.
 * It may be longer, except where it is what tells the size: in a broadcast, in place, and in an
 * allgather with WEFT_VECTOR. */
typedef struct weft_blocks {
    size_t count;
    const weft_layout *layout;
    const size_t *counts;
    const int64_t *offsets;
    const weft_layout *const *layouts;
} weft_blocks;

/* The program's own reduction: later[i] = earlier[i] op later[i] for `count` items of the layout,
 * where `earlier` comes from lower ranks. The operation must be associative. */
typedef void (*weft_combiner)(const void *earlier, void *later, size_t count, void *context);

/* Any collective. Zero what the kind does not use. The calls copy this structure and its arrays. */
typedef struct weft_collective {
    size_t struct_size;
    weft_collective_kind kind;
    unsigned flags;
    int root;

    /* If not 0, the team is two groups, the second from this rank on, and each group's output comes
     * from the other's input. "Blocks" are then one for each rank of the other group, except in a
     * reduce-scatter. The root's fellows have no part. Not for scans, exchanges or WEFT_IN_PLACE.
     */
    int second_group;

    const void *input;
    weft_blocks input_blocks;
    void *output;
    weft_blocks output_blocks;

    /* A reduction uses `combine`, or if that is null, `op` on the layout's one type of element. */
    weft_op op;
    weft_combiner combine;
    void *context;

    /* The neighbours of an exchange. Several blocks for one rank arrive in the order listed. */
    const int *sources;
    size_t source_count;
    const int *targets;
    size_t target_count;
} weft_collective;

WEFT_API weft_status weft_collective_run(weft_team *team, const weft_collective *collective);

/* Any number may be pending on a team. They advance while the program computes, and finish in
 * order. */
WEFT_API weft_status weft_collective_start(weft_team *team, const weft_collective *collective,
                                           weft_request **request);

/* A collective that is planned once and started many times, with the same buffers. */
typedef struct weft_persistent weft_persistent;

/* Collective, and waits for the other ranks. A bad argument on one rank fails it on all. */
WEFT_API weft_status weft_collective_prepare(weft_team *team, const weft_collective *collective,
                                             weft_persistent **persistent);

/* Needs no order among the team's other collectives. Its last start must have finished. */
WEFT_API weft_status weft_persistent_start(weft_persistent *persistent, weft_request **request);

/* Does not wait for other ranks. A start that is pending still finishes. */
WEFT_API weft_status weft_persistent_free(weft_persistent **persistent);

#ifdef __cplusplus
}
#endif

#endif

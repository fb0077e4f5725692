/* The collectives that move data unchanged, and their buffers in MPI's terms and in Weft's. */
#ifndef WEFT_MPI_BLOCKS_H
#define WEFT_MPI_BLOCKS_H

#include "collective/collective.h"

#pragma GCC visibility push(hidden)

enum weft_mpi_spacing {
    WEFT_MPI_SAME_BLOCK, /* one block, which stands for every rank's */
    WEFT_MPI_EVEN_BLOCKS,
    WEFT_MPI_LISTED_BLOCKS, /* counts, and displacements in items */
    WEFT_MPI_TYPED_BLOCKS   /* counts, datatypes, and displacements in bytes */
};

struct weft_mpi_blocks {
    enum weft_mpi_spacing spacing;
    const void *buffer;
    MPI_Count count;
    struct weft_mpi_type *type;
    struct weft_mpi_numbers counts;
    struct weft_mpi_numbers displacements;
    const MPI_Datatype *datatypes;
};

static inline struct weft_mpi_blocks weft_mpi_one(const void *buffer, MPI_Count count,
                                                  struct weft_mpi_type *type) {
    return (struct weft_mpi_blocks){WEFT_MPI_SAME_BLOCK, buffer, count, .type = type};
}

static inline struct weft_mpi_blocks weft_mpi_even(const void *buffer, MPI_Count count,
                                                   struct weft_mpi_type *type) {
    return (struct weft_mpi_blocks){WEFT_MPI_EVEN_BLOCKS, buffer, count, .type = type};
}

static inline struct weft_mpi_blocks weft_mpi_listed(const void *buffer,
                                                     struct weft_mpi_numbers counts,
                                                     struct weft_mpi_numbers displacements,
                                                     struct weft_mpi_type *type) {
    return (struct weft_mpi_blocks){WEFT_MPI_LISTED_BLOCKS, buffer, .type = type, .counts = counts,
                                    .displacements = displacements};
}

static inline struct weft_mpi_blocks weft_mpi_typed(const void *buffer,
                                                    struct weft_mpi_numbers counts,
                                                    struct weft_mpi_numbers displacements,
                                                    const MPI_Datatype *datatypes) {
    return (struct weft_mpi_blocks){WEFT_MPI_TYPED_BLOCKS, buffer, .counts = counts,
                                    .displacements = displacements, .datatypes = datatypes};
}

static inline bool weft_mpi_is_vector(const struct weft_mpi_blocks *blocks) {
    return blocks->spacing >= WEFT_MPI_LISTED_BLOCKS;
}

/* blocks.c. Each checks the blocks and makes them that side of the collective, whose neighbours, if
 * it is an exchange, must be set. */
int weft_mpi_set_input(struct weft_mpi_collective *collective,
                       const struct weft_mpi_blocks *blocks);
int weft_mpi_set_output(struct weft_mpi_collective *collective,
                        const struct weft_mpi_blocks *blocks);

/* Both, where `optional` is one of the two and may be MPI_IN_PLACE. */
int weft_mpi_set_both(struct weft_mpi_collective *collective, const struct weft_mpi_blocks *input,
                      const struct weft_mpi_blocks *output, const struct weft_mpi_blocks *optional);

/* movement.c */
int weft_mpi_barrier(const struct weft_mpi_call *call);
int weft_mpi_broadcast(const struct weft_mpi_call *call, struct weft_mpi_blocks data, int root);

/* A gather or a scatter. */
int weft_mpi_rooted(const struct weft_mpi_call *call, weft_collective_kind kind,
                    struct weft_mpi_blocks input, struct weft_mpi_blocks output, int root);

/* An allgather or an all-to-all. */
int weft_mpi_among_all(const struct weft_mpi_call *call, weft_collective_kind kind,
                       struct weft_mpi_blocks input, struct weft_mpi_blocks output);

/* A neighborhood collective. */
int weft_mpi_exchange(const struct weft_mpi_call *call, struct weft_mpi_blocks input,
                      struct weft_mpi_blocks output);

#pragma GCC visibility pop

#endif

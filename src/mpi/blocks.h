/* The buffers of collectives that move data unchanged, in MPI's terms and in Weft's. Functions that
 * return a code have not raised it. */
#ifndef WEFT_MPI_BLOCKS_H
#define WEFT_MPI_BLOCKS_H

#include "collective.h"

#pragma GCC visibility push(hidden)

enum weft_mpi_spacing {
    WEFT_MPI_SAME_BLOCK, /* one block, which stands for every rank's */
    WEFT_MPI_EVEN_BLOCKS,
    WEFT_MPI_LISTED_BLOCKS, /* counts, and displacements in items */
    WEFT_MPI_TYPED_BLOCKS   /* counts, datatypes, and displacements or addresses in bytes */
};

struct weft_mpi_blocks {
    enum weft_mpi_spacing spacing;
    const void *buffer;
    int count;
    MPI_Datatype datatype;
    const int *counts;
    const int *displacements;
    const MPI_Aint *addresses;
    const MPI_Datatype *datatypes;
};

static inline struct weft_mpi_blocks weft_mpi_one(const void *buffer, int count,
                                                  MPI_Datatype datatype) {
    return (struct weft_mpi_blocks){WEFT_MPI_SAME_BLOCK, buffer, count, .datatype = datatype};
}

static inline struct weft_mpi_blocks weft_mpi_even(const void *buffer, int count,
                                                   MPI_Datatype datatype) {
    return (struct weft_mpi_blocks){WEFT_MPI_EVEN_BLOCKS, buffer, count, .datatype = datatype};
}

static inline struct weft_mpi_blocks weft_mpi_listed(const void *buffer, const int *counts,
                                                     const int *displacements,
                                                     MPI_Datatype datatype) {
    return (struct weft_mpi_blocks){WEFT_MPI_LISTED_BLOCKS, buffer, .datatype = datatype,
                                    .counts = counts, .displacements = displacements};
}

static inline struct weft_mpi_blocks weft_mpi_typed(const void *buffer, const int *counts,
                                                    const int *displacements,
                                                    const MPI_Datatype *datatypes) {
    return (struct weft_mpi_blocks){WEFT_MPI_TYPED_BLOCKS, buffer, .counts = counts,
                                    .displacements = displacements, .datatypes = datatypes};
}

static inline struct weft_mpi_blocks weft_mpi_addressed(const void *buffer, const int *counts,
                                                        const MPI_Aint *addresses,
                                                        const MPI_Datatype *datatypes) {
    return (struct weft_mpi_blocks){WEFT_MPI_TYPED_BLOCKS, buffer, .counts = counts,
                                    .addresses = addresses, .datatypes = datatypes};
}

static inline bool weft_mpi_is_vector(const struct weft_mpi_blocks *blocks) {
    return blocks->spacing >= WEFT_MPI_LISTED_BLOCKS;
}

/* Each checks the blocks and makes them that side of the collective, whose neighbours, if it is an
 * exchange, must be set. */
int weft_mpi_set_input(struct weft_mpi_collective *collective,
                       const struct weft_mpi_blocks *blocks);
int weft_mpi_set_output(struct weft_mpi_collective *collective,
                        const struct weft_mpi_blocks *blocks);

/* Both, where `optional` is one of the two and may be MPI_IN_PLACE. */
int weft_mpi_set_both(struct weft_mpi_collective *collective, const struct weft_mpi_blocks *input,
                      const struct weft_mpi_blocks *output, const struct weft_mpi_blocks *optional);

#pragma GCC visibility pop

#endif

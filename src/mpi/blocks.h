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

/* The two buffers of a short call, and the size of a block. */
struct weft_mpi_spans {
    char *one;
    char *all;
    size_t bytes;
};

/* Whether both are valid, in one piece and have blocks of one size. `one` may be MPI_IN_PLACE,
 * which stands for block `own` of `all`, but not that block's address. */
static inline bool weft_mpi_find_spans(struct weft_mpi_spans *spans, int own, const void *one,
                                       int count, MPI_Datatype datatype, const void *all, int each,
                                       MPI_Datatype each_type) {
    struct weft_mpi_span first, block;
    if (!weft_mpi_find_span(&first, all, each, each_type)) return false;
    char *place = first.start + (size_t)own * first.bytes;
    *spans = (struct weft_mpi_spans){place, first.start, first.bytes};
    if (one == MPI_IN_PLACE) return true;
    if (!weft_mpi_find_span(&block, one, count, datatype)) return false;
    spans->one = block.start;
    return block.bytes == first.bytes && block.start != place;
}

#pragma GCC visibility pop

#endif

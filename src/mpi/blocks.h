/* Buffers that hold one block for each rank, and moving such blocks. Ranks are those of the group
 * that the communicator's messages address. Functions that return a code have not raised it. */
#ifndef WEFT_MPI_BLOCKS_H
#define WEFT_MPI_BLOCKS_H

#include "collective.h"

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
    int count;
    MPI_Datatype datatype;
    const int *counts;
    const int *displacements;
    const MPI_Datatype *datatypes;
};

/* The others take only blocks that have passed this. */
int weft_mpi_check_blocks(const struct weft_mpi_comm *comm, const struct weft_mpi_blocks *blocks);
struct weft_mpi_data weft_mpi_block_of(const struct weft_mpi_blocks *blocks, int rank);

/* Sends every other rank its block of `out` and receives its block of `in`. Either may be null. */
int weft_mpi_exchange(const struct weft_mpi_comm *comm, const struct weft_mpi_blocks *out,
                      const struct weft_mpi_blocks *in);

/* These are for intracommunicators, and leave this rank's own block as it is. */
int weft_mpi_exchange_in_place(const struct weft_mpi_comm *comm,
                               const struct weft_mpi_blocks *blocks);
int weft_mpi_share_own_block(const struct weft_mpi_comm *comm,
                             const struct weft_mpi_blocks *blocks);

#pragma GCC visibility pop

#endif

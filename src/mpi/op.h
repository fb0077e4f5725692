/* Reduction operations. */
#ifndef WEFT_MPI_OP_H
#define WEFT_MPI_OP_H

#include "datatype.h"

#pragma GCC visibility push(hidden)

/* Small enough to copy, which is how a pending reduction outlives MPI_Op_free. */
struct weft_mpi_op {
    MPI_User_function *function; /* null for a predefined operation */
    weft_op op;                  /* of a predefined operation */
    bool is_commutative;
};

/* Finds an operation for a collective reduction. Returns a code of class MPI_ERR_OP, not yet
 * raised, if it is unknown, is for one-sided use only, or is not defined on the type. */
int weft_mpi_check_reduction(MPI_Op handle, const struct weft_mpi_type *type,
                             struct weft_mpi_op *op);

/* The same for an accumulate, which takes predefined operations only. */
int weft_mpi_check_accumulation(MPI_Op handle, const struct weft_mpi_type *type, weft_op *op);

/* inout = in op inout, on `count` items that are laid out as the type says. */
int weft_mpi_reduce(const struct weft_mpi_op *op, const void *in, void *inout, int count,
                    const struct weft_mpi_type *type);

void weft_mpi_ops_stop(void);

#pragma GCC visibility pop

#endif

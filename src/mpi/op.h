/* Reduction operations. */
#ifndef WEFT_MPI_OP_H
#define WEFT_MPI_OP_H

#include "datatype.h"

#pragma GCC visibility push(hidden)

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

/* The program's own operation, as Weft calls it: the context of weft_mpi_combine. */
struct weft_mpi_combiner {
    MPI_User_function *function;
    struct weft_mpi_type *type;
};

void weft_mpi_combine(const void *earlier, void *later, size_t count, void *context);

/* A copy that outlives MPI_Op_free and MPI_Type_free, or null without memory. */
struct weft_mpi_combiner *weft_mpi_combiner_copy(const struct weft_mpi_combiner *combiner);

/* Frees such a copy, which may be null, once `user` has finished, or at once if that is null. */
void weft_mpi_combiner_free(struct weft_mpi_combiner *combiner, weft_request *user);

void weft_mpi_ops_stop(void);

#pragma GCC visibility pop

#endif

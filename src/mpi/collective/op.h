/* Reduction operations. */
#ifndef WEFT_MPI_OP_H
#define WEFT_MPI_OP_H

#include "datatype/data.h"

#pragma GCC visibility push(hidden)

/* MPI_REPLACE and MPI_NO_OP have the last two slots. */
enum {
    WEFT_MPI_OP_SLOTS = sizeof weft_mpi_op_slots,
    WEFT_MPI_REDUCTION_SLOTS = WEFT_MPI_OP_SLOTS - 2
};

/* Below WEFT_MPI_OP_SLOTS for a predefined operation. */
static inline unsigned weft_mpi_op_slot(MPI_Op handle) {
    return (unsigned)WEFT_MPI_NUMBER(handle) - (unsigned)WEFT_MPI_NUMBER(WEFT_MPI_FIRST_OP);
}

/* The program's own operation has one of the three functions. */
struct weft_mpi_user_function {
    MPI_User_function *plain;
    MPI_User_function_c *large;
    MPIX_User_function_x *with_state;
    void *state;
    MPIX_Destructor_function *destructor; /* of the state, or null */
};

struct weft_mpi_op {
    int handle;
    weft_op op; /* of a predefined operation */
    bool is_predefined;
    bool is_commutative;
    atomic_int references;
    struct weft_mpi_user_function function;
};

extern struct weft_mpi_op weft_mpi_predefined_ops[]; /* by weft_op */

static inline struct weft_mpi_op *weft_mpi_op_of(MPI_Op handle) {
    unsigned slot = weft_mpi_op_slot(handle);
    if (slot < WEFT_MPI_OP_SLOTS && weft_mpi_op_slots[slot] <= WEFT_NO_OP)
        return &weft_mpi_predefined_ops[weft_mpi_op_slots[slot]];
    return weft_mpi_handle_object(WEFT_MPI_OP, WEFT_MPI_NUMBER(handle));
}

int weft_mpi_op_from(struct weft_mpi_user_function function, int commutes, struct weft_mpi_op **op);

/* Returns a code of class MPI_ERR_OP if the operation is null, is for one-sided use only, or is not
 * defined on the type. */
int weft_mpi_check_reduction(const struct weft_mpi_op *op, const struct weft_mpi_type *type);

/* The same for an accumulate, which takes predefined operations only. */
int weft_mpi_check_accumulation(const struct weft_mpi_op *op, const struct weft_mpi_type *type);

/* Where a reduction's input is. */
static inline const void *weft_mpi_operand(const void *sendbuf, const void *recvbuf) {
    return sendbuf == MPI_IN_PLACE ? recvbuf : sendbuf;
}

/* The program's own operation, as Weft calls it: the context of weft_mpi_combine. */
struct weft_mpi_combiner {
    struct weft_mpi_op *op;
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

/* What the collectives share. Functions that return a code have not raised it. Ranks are those of
 * the communicator's team, unless a comment says otherwise. */
#ifndef WEFT_MPI_COLLECTIVE_H
#define WEFT_MPI_COLLECTIVE_H

#include "message.h"
#include "op.h"

#pragma GCC visibility push(hidden)

/* Blocking collectives follow each other, so one tag serves all. Staged ones count down from the
 * second. */
enum { WEFT_MPI_COLLECTIVE_TAG = -2, WEFT_MPI_FIRST_STAGED_TAG = -3 };

/* The part that a rank plays in a collective with a root. */
enum weft_mpi_role { WEFT_MPI_IS_ROOT, WEFT_MPI_IS_LEAF, WEFT_MPI_IS_BYSTANDER };

int weft_mpi_find_role(const struct weft_mpi_comm *comm, int root, enum weft_mpi_role *role);

/* Fails for MPI_IN_PLACE on an intercommunicator, and for a send buffer that is the receive buffer.
 */
int weft_mpi_check_apart(const struct weft_mpi_comm *comm, const void *sendbuf,
                         const struct weft_mpi_data *received);

/* Programs get away with a block that is shorter than its room, but a short operand would put
 * garbage into a reduction. */
enum weft_mpi_fit { WEFT_MPI_BLOCK, WEFT_MPI_OPERAND };

int weft_mpi_check_operand(size_t received, const struct weft_mpi_data *operand);

/* Each side is skipped if its data are null. */
int weft_mpi_swap(const struct weft_mpi_comm *comm, int target, const struct weft_mpi_data *out,
                  int source, const struct weft_mpi_data *in, enum weft_mpi_fit fit);

static inline int weft_mpi_give(const struct weft_mpi_comm *comm, int target,
                                const struct weft_mpi_data *data) {
    return weft_mpi_swap(comm, target, data, 0, NULL, WEFT_MPI_BLOCK);
}

static inline int weft_mpi_take(const struct weft_mpi_comm *comm, int source,
                                const struct weft_mpi_data *data, enum weft_mpi_fit fit) {
    return weft_mpi_swap(comm, 0, NULL, source, data, fit);
}

int weft_mpi_copy(const struct weft_mpi_data *to, const struct weft_mpi_data *from);

/* Room for `count` arrays like `model`, laid out as its type says. The caller frees `*memory`. */
int weft_mpi_scratch(const struct weft_mpi_data *model, struct weft_mpi_data *arrays, int count,
                     void **memory);

static inline int weft_mpi_combine(const struct weft_mpi_op *op, const struct weft_mpi_data *in,
                                   const struct weft_mpi_data *inout) {
    return weft_mpi_reduce(op, in->buffer, inout->buffer, inout->count, inout->type);
}

/* Keeps the first failure of a collective that goes on, so as not to leave its peers waiting. */
static inline void weft_mpi_keep_first(int *code, int next) {
    if (*code == MPI_SUCCESS) *code = next;
}

#pragma GCC visibility pop

#endif

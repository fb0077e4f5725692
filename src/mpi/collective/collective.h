/* Collectives. Each kind has one function that checks MPI's arguments and describes them to Weft,
 * for its blocking, nonblocking and persistent forms alike. */
#ifndef WEFT_MPI_COLLECTIVE_H
#define WEFT_MPI_COLLECTIVE_H

#include <stdlib.h>

#include "collective/op.h"
#include "request/request.h"

#pragma GCC visibility push(hidden)

enum weft_mpi_form { WEFT_MPI_BLOCKING, WEFT_MPI_NONBLOCKING, WEFT_MPI_PERSISTENT };

/* The arguments that do not depend on the kind. */
struct weft_mpi_call {
    enum weft_mpi_form form;
    struct weft_mpi_comm *comm;
    struct weft_mpi_request **request;
};

enum { WEFT_MPI_FEW_BLOCKS = 16 };

/* Memory for the counts, offsets and layouts of one buffer's blocks. */
struct weft_mpi_arrays {
    void *allocated; /* or null */
    int64_t for_few[3 * WEFT_MPI_FEW_BLOCKS];
};

/* A collective while it is being described. */
struct weft_mpi_collective {
    const struct weft_mpi_call *call;
    struct weft_mpi_comm *comm;
    weft_collective inner;
    struct weft_mpi_combiner combiner; /* of a reduction with the program's own operation */
    struct weft_mpi_arrays input_arrays;
    struct weft_mpi_arrays output_arrays;
};

/* Must be followed by weft_mpi_collective_issue. */
static inline void weft_mpi_collective_begin(struct weft_mpi_collective *collective,
                                             const struct weft_mpi_call *call,
                                             weft_collective_kind kind) {
    collective->call = call;
    collective->comm = call->comm;
    collective->inner = (weft_collective){.struct_size = sizeof collective->inner, .kind = kind};
    collective->combiner = (struct weft_mpi_combiner){0};
    collective->input_arrays.allocated = collective->output_arrays.allocated = NULL;
    /* One of the two offsets is 0, and in an intracommunicator both are. */
    collective->inner.second_group = call->comm->local_offset + call->comm->peer_offset;
}

/* Null if there is no memory. It lasts until the collective has been issued. */
static inline void *weft_mpi_arrays_take(struct weft_mpi_arrays *arrays, size_t bytes) {
    return bytes <= sizeof arrays->for_few ? arrays->for_few : (arrays->allocated = malloc(bytes));
}

/* Runs, starts or prepares the collective, unless `code` is a failure. */
int weft_mpi_collective_issue(struct weft_mpi_collective *collective, int code);

/* The part that a rank plays in a collective with a root. */
enum weft_mpi_role { WEFT_MPI_IS_ROOT, WEFT_MPI_IS_LEAF, WEFT_MPI_IS_BYSTANDER };

int weft_mpi_set_root(struct weft_mpi_collective *collective, int root, enum weft_mpi_role *role);

/* Fails for MPI_IN_PLACE on an intercommunicator, and for a send buffer that is the receive buffer.
 */
int weft_mpi_check_apart(const struct weft_mpi_comm *comm, const void *sendbuf,
                         const struct weft_mpi_data *received);

/* The code for the outcome of a blocking collective. */
static inline int weft_mpi_collective_code(weft_collective_kind kind, weft_status status) {
    /* In these reductions, ranks that disagree have the class of a wrong count. */
    if (status == WEFT_ERR_MISMATCH && kind >= WEFT_REDUCE && kind != WEFT_ALLREDUCE)
        return weft_mpi_error(MPI_ERR_COUNT, "%s", weft_error_detail());
    return weft_mpi_code(status);
}

/* reduce.c */
int weft_mpi_reduce(const struct weft_mpi_call *call, const void *sendbuf, void *recvbuf,
                    MPI_Count count, struct weft_mpi_type *type, struct weft_mpi_op *op, int root);

/* An allreduce or a scan. */
int weft_mpi_reduce_on_all(const struct weft_mpi_call *call, weft_collective_kind kind,
                           const void *sendbuf, void *recvbuf, MPI_Count count,
                           struct weft_mpi_type *type, struct weft_mpi_op *op);

/* Each rank gets its one of `counts`, or `each` if that is null. */
int weft_mpi_reduce_scatter(const struct weft_mpi_call *call, const void *sendbuf, void *recvbuf,
                            const struct weft_mpi_numbers *counts, MPI_Count each,
                            struct weft_mpi_type *type, struct weft_mpi_op *op);

#pragma GCC visibility pop

#endif

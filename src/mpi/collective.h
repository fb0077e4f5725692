/* What the collectives share. Each kind has one function that checks MPI's arguments and describes
 * them to Weft, for its blocking, nonblocking and persistent forms alike. Functions that return a
 * code have not raised it, unless they say so. */
#ifndef WEFT_MPI_COLLECTIVE_H
#define WEFT_MPI_COLLECTIVE_H

#include "op.h"
#include "request.h"

#pragma GCC visibility push(hidden)

enum weft_mpi_form { WEFT_MPI_BLOCKING, WEFT_MPI_NONBLOCKING, WEFT_MPI_PERSISTENT };

/* The arguments that do not depend on the kind, as the program gave them. */
struct weft_mpi_call {
    enum weft_mpi_form form;
    MPI_Comm comm;
    MPI_Info info;
    MPI_Request *request;
    const char *function;
};

static inline struct weft_mpi_call weft_mpi_blocking(const char *function, MPI_Comm comm) {
    return (struct weft_mpi_call){WEFT_MPI_BLOCKING, comm, MPI_INFO_NULL, NULL, function};
}

static inline struct weft_mpi_call weft_mpi_nonblocking(const char *function, MPI_Comm comm,
                                                        MPI_Request *request) {
    return (struct weft_mpi_call){WEFT_MPI_NONBLOCKING, comm, MPI_INFO_NULL, request, function};
}

static inline struct weft_mpi_call weft_mpi_persistent(const char *function, MPI_Comm comm,
                                                       MPI_Info info, MPI_Request *request) {
    return (struct weft_mpi_call){WEFT_MPI_PERSISTENT, comm, info, request, function};
}

/* A collective while it is being described. */
struct weft_mpi_collective {
    const struct weft_mpi_call *call;
    struct weft_mpi_comm *comm;
    weft_collective inner;
    struct weft_mpi_combiner combiner; /* of a reduction with the program's own operation */
    void *input_arrays;                /* from malloc, or null */
    void *output_arrays;
};

/* Must be followed by weft_mpi_collective_issue, even if it fails. */
int weft_mpi_collective_begin(struct weft_mpi_collective *collective,
                              const struct weft_mpi_call *call, weft_collective_kind kind);

/* Runs, starts or prepares the collective, unless `code` is a failure. It raises the error. */
int weft_mpi_collective_issue(struct weft_mpi_collective *collective, int code);

/* The part that a rank plays in a collective with a root. */
enum weft_mpi_role { WEFT_MPI_IS_ROOT, WEFT_MPI_IS_LEAF, WEFT_MPI_IS_BYSTANDER };

int weft_mpi_set_root(struct weft_mpi_collective *collective, int root, enum weft_mpi_role *role);

/* Fails for MPI_IN_PLACE on an intercommunicator, and for a send buffer that is the receive buffer.
 */
int weft_mpi_check_apart(const struct weft_mpi_comm *comm, const void *sendbuf,
                         const struct weft_mpi_data *received);

/* The most common calls skip all of the above, and go to Weft's short calls. The tests for that
 * raise nothing: whatever fails one takes the long way, which names the mistake. */

/* Null for a bad handle and for an intercommunicator. */
static inline const struct weft_mpi_comm *weft_mpi_intracomm_of(MPI_Comm handle) {
    const struct weft_mpi_comm *comm = weft_mpi_comm_of(handle);
    return comm && !comm->is_inter ? comm : NULL;
}

static inline bool weft_mpi_has_rank(const struct weft_mpi_comm *comm, int rank) {
    return comm && (unsigned)rank < (unsigned)comm->size;
}

static inline bool weft_mpi_is_address(const void *buffer) {
    return buffer && buffer != MPI_IN_PLACE;
}

struct weft_mpi_span {
    char *start;
    size_t bytes;
};

/* Whether the data are valid and in one piece, and if so where. */
static inline bool weft_mpi_find_span(struct weft_mpi_span *span, const void *buffer, int count,
                                      MPI_Datatype datatype) {
    if (!weft_mpi_is_address(buffer) || count < 0) return false;
    const struct weft_mpi_type *type = weft_mpi_basic_type_of(datatype);
    if (type) {
        *span = (struct weft_mpi_span){(char *)buffer, (size_t)count * type->size};
        return true;
    }
    type = weft_mpi_handle_object(WEFT_MPI_DATATYPE, datatype);
    if (!type || !type->is_committed || !type->is_contiguous || type->size > INT_MAX) return false;
    *span = (struct weft_mpi_span){weft_mpi_offset(buffer, type->data_offset),
                                   (size_t)count * type->size};
    return true;
}

/* Ends a call that started a collective of Weft with this status. It raises the error. */
static inline int weft_mpi_hand_over(const struct weft_mpi_comm *comm, const char *function,
                                     weft_status status, weft_request *inner, MPI_Request *handle) {
    struct weft_mpi_request *request;
    int code = weft_mpi_code(status);
    if (!code) code = weft_mpi_request_new(WEFT_MPI_OTHER_REQUEST, comm, &request);
    if (code) {
        if (status == WEFT_OK) weft_request_free(&inner);
        *handle = MPI_REQUEST_NULL;
        return weft_mpi_raise(comm, function, code);
    }
    request->inner = inner;
    *handle = request->handle;
    return MPI_SUCCESS;
}

/* The code for the outcome of a blocking collective. */
static inline int weft_mpi_collective_code(weft_collective_kind kind, weft_status status) {
    /* In these reductions, ranks that disagree have the class of a wrong count. */
    if (status == WEFT_ERR_MISMATCH && kind >= WEFT_REDUCE && kind != WEFT_ALLREDUCE)
        return weft_mpi_error(MPI_ERR_COUNT, "%s", weft_error_detail());
    return weft_mpi_code(status);
}

#pragma GCC visibility pop

#endif

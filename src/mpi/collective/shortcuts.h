/* The most common collectives go straight to Weft's short calls. A shortcut that returns false has
 * done nothing, and the call takes the long way, which names any mistake. */
#ifndef WEFT_MPI_COLLECTIVE_SHORTCUTS_H
#define WEFT_MPI_COLLECTIVE_SHORTCUTS_H

#include "collective/blocks.h"

/* Null for a bad handle and for an intercommunicator. */
static inline const struct weft_mpi_comm *weft_mpi_intracomm_of(MPI_Comm handle) {
    const struct weft_mpi_comm *comm = weft_mpi_comm_of(handle);
    return comm && !comm->is_inter ? comm : NULL;
}

static inline bool weft_mpi_has_rank(const struct weft_mpi_comm *comm, int rank) {
    return comm && (unsigned)rank < (unsigned)comm->size;
}

struct weft_mpi_span {
    char *start;
    size_t bytes;
};

/* Whether the data are valid and in one piece, and if so where. */
WEFT_MPI_SHORTCUT weft_mpi_find_span(struct weft_mpi_span *span, const void *buffer,
                                     MPI_Count count, MPI_Datatype datatype) {
    if (!weft_mpi_is_address(buffer) || !weft_mpi_is_small(count)) return false;
    const struct weft_mpi_type *type = weft_mpi_basic_type_of(datatype);
    if (type) {
        *span = (struct weft_mpi_span){(char *)buffer, (size_t)count * type->size};
        return true;
    }
    type = weft_mpi_other_type_of(datatype);
    if (!type || !type->is_committed || !type->is_contiguous || type->size > INT_MAX) return false;
    *span = (struct weft_mpi_span){weft_mpi_offset(buffer, type->data_offset),
                                   (size_t)count * type->size};
    return true;
}

/* The two buffers of a short call, and the size of a block. */
struct weft_mpi_spans {
    char *one;
    char *all;
    size_t bytes;
};

/* Whether both are valid, in one piece and have blocks of one size. `one` may be MPI_IN_PLACE,
 * which stands for block `own` of `all`, but not that block's address. */
WEFT_MPI_SHORTCUT weft_mpi_find_spans(struct weft_mpi_spans *spans, int own, const void *one,
                                      MPI_Count count, MPI_Datatype datatype, const void *all,
                                      MPI_Count each, MPI_Datatype each_type) {
    struct weft_mpi_span first, block;
    if (!weft_mpi_find_span(&first, all, each, each_type)) return false;
    char *place = first.start + (size_t)own * first.bytes;
    *spans = (struct weft_mpi_spans){place, first.start, first.bytes};
    if (one == MPI_IN_PLACE) return true;
    if (!weft_mpi_find_span(&block, one, count, datatype)) return false;
    spans->one = block.start;
    return block.bytes == first.bytes && block.start != place;
}

/* The same where only the root's `all` means anything. */
WEFT_MPI_SHORTCUT weft_mpi_find_rooted_spans(struct weft_mpi_spans *spans,
                                             const struct weft_mpi_comm *comm, int root,
                                             const void *one, MPI_Count count,
                                             MPI_Datatype datatype, const void *all, MPI_Count each,
                                             MPI_Datatype each_type) {
    if (!weft_mpi_has_rank(comm, root)) return false;
    if (root == comm->rank)
        return weft_mpi_find_spans(spans, root, one, count, datatype, all, each, each_type);
    struct weft_mpi_span own;
    if (!weft_mpi_find_span(&own, one, count, datatype)) return false;
    *spans = (struct weft_mpi_spans){own.start, NULL, own.bytes};
    return true;
}

struct weft_mpi_kernel {
    weft_type type;
    weft_op op;
};

/* Whether the count is valid, and the operation and the type are predefined and go together. */
WEFT_MPI_SHORTCUT weft_mpi_find_kernel(struct weft_mpi_kernel *kernel, MPI_Count count,
                                       MPI_Datatype datatype, MPI_Op op) {
    unsigned slot = weft_mpi_op_slot(op);
    if (!weft_mpi_is_small(count) || slot >= WEFT_MPI_REDUCTION_SLOTS) return false;
    const struct weft_mpi_type *type = weft_mpi_basic_type_of(datatype);
    if (!type) {
        type = weft_mpi_other_type_of(datatype);
        if (!type || !type->is_predefined) return false;
    }
    *kernel = (struct weft_mpi_kernel){type->element, (weft_op)weft_mpi_op_slots[slot]};
    return type->operations >> kernel->op & 1;
}

static inline bool weft_mpi_are_apart(const void *sendbuf, const void *recvbuf) {
    return sendbuf && sendbuf != recvbuf && weft_mpi_is_address(recvbuf);
}

/* A request for a nonblocking shortcut, under the program's handle; or null. */
static inline struct weft_mpi_request *weft_mpi_collective_request(const struct weft_mpi_comm *comm,
                                                                   MPI_Request *handle) {
    struct weft_mpi_request *request =
        handle ? weft_mpi_request_reuse(WEFT_MPI_COLLECTIVE_REQUEST, comm) : NULL;
    if (request) *handle = (MPI_Request)weft_mpi_handle_of(request);
    return request;
}

WEFT_MPI_SHORTCUT weft_mpi_barrier_shortcut(const char *function, int *code, MPI_Comm handle) {
    const struct weft_mpi_comm *comm = weft_mpi_comm_of(handle);
    if (comm) *code = weft_mpi_raise_status(comm, function, weft_barrier(comm->team));
    return comm;
}

WEFT_MPI_SHORTCUT weft_mpi_ibarrier_shortcut(const char *function, int *code, MPI_Comm handle,
                                             MPI_Request *result) {
    const struct weft_mpi_comm *comm = weft_mpi_comm_of(handle);
    struct weft_mpi_request *request = comm ? weft_mpi_collective_request(comm, result) : NULL;
    if (!request) return false;
    weft_status status = weft_barrier_start(comm->team, &request->inner);
    *code = status ? weft_mpi_request_fail(function, request, status, result) : MPI_SUCCESS;
    return true;
}

WEFT_MPI_SHORTCUT weft_mpi_bcast_shortcut(const char *function, int *code, void *buffer,
                                          MPI_Count count, MPI_Datatype datatype, int root,
                                          MPI_Comm handle) {
    const struct weft_mpi_comm *comm = weft_mpi_intracomm_of(handle);
    struct weft_mpi_span data;
    if (!weft_mpi_has_rank(comm, root) || !weft_mpi_find_span(&data, buffer, count, datatype))
        return false;
    *code = weft_mpi_raise_status(comm, function,
                                  weft_broadcast(comm->team, root, data.start, data.bytes));
    return true;
}

WEFT_MPI_SHORTCUT weft_mpi_ibcast_shortcut(const char *function, int *code, void *buffer,
                                           MPI_Count count, MPI_Datatype datatype, int root,
                                           MPI_Comm handle, MPI_Request *result) {
    const struct weft_mpi_comm *comm = weft_mpi_intracomm_of(handle);
    struct weft_mpi_span data;
    if (!weft_mpi_has_rank(comm, root) || !weft_mpi_find_span(&data, buffer, count, datatype))
        return false;
    struct weft_mpi_request *request = weft_mpi_collective_request(comm, result);
    if (!request) return false;
    weft_status status =
        weft_broadcast_start(comm->team, root, data.start, data.bytes, &request->inner);
    *code = status ? weft_mpi_request_fail(function, request, status, result) : MPI_SUCCESS;
    return true;
}

WEFT_MPI_SHORTCUT weft_mpi_gather_shortcut(const char *function, int *code, const void *sendbuf,
                                           MPI_Count sendcount, MPI_Datatype sendtype,
                                           void *recvbuf, MPI_Count recvcount,
                                           MPI_Datatype recvtype, int root, MPI_Comm handle) {
    const struct weft_mpi_comm *comm = weft_mpi_intracomm_of(handle);
    struct weft_mpi_spans spans;
    if (!weft_mpi_find_rooted_spans(&spans, comm, root, sendbuf, sendcount, sendtype, recvbuf,
                                    recvcount, recvtype))
        return false;
    *code = weft_mpi_raise_status(comm, function,
                                  weft_gather(comm->team, root, spans.one, spans.all, spans.bytes));
    return true;
}

WEFT_MPI_SHORTCUT weft_mpi_scatter_shortcut(const char *function, int *code, const void *sendbuf,
                                            MPI_Count sendcount, MPI_Datatype sendtype,
                                            void *recvbuf, MPI_Count recvcount,
                                            MPI_Datatype recvtype, int root, MPI_Comm handle) {
    const struct weft_mpi_comm *comm = weft_mpi_intracomm_of(handle);
    struct weft_mpi_spans spans;
    if (!weft_mpi_find_rooted_spans(&spans, comm, root, recvbuf, recvcount, recvtype, sendbuf,
                                    sendcount, sendtype))
        return false;
    *code = weft_mpi_raise_status(
        comm, function, weft_scatter(comm->team, root, spans.all, spans.one, spans.bytes));
    return true;
}

WEFT_MPI_SHORTCUT weft_mpi_allgather_shortcut(const char *function, int *code, const void *sendbuf,
                                              MPI_Count sendcount, MPI_Datatype sendtype,
                                              void *recvbuf, MPI_Count recvcount,
                                              MPI_Datatype recvtype, MPI_Comm handle) {
    const struct weft_mpi_comm *comm = weft_mpi_intracomm_of(handle);
    struct weft_mpi_spans spans;
    if (!comm || !weft_mpi_find_spans(&spans, comm->rank, sendbuf, sendcount, sendtype, recvbuf,
                                      recvcount, recvtype))
        return false;
    *code = weft_mpi_raise_status(comm, function,
                                  weft_allgather(comm->team, spans.one, spans.all, spans.bytes));
    return true;
}

WEFT_MPI_SHORTCUT weft_mpi_alltoall_shortcut(const char *function, int *code, const void *sendbuf,
                                             MPI_Count sendcount, MPI_Datatype sendtype,
                                             void *recvbuf, MPI_Count recvcount,
                                             MPI_Datatype recvtype, MPI_Comm handle) {
    const struct weft_mpi_comm *comm = weft_mpi_intracomm_of(handle);
    struct weft_mpi_spans spans;
    if (!comm ||
        !weft_mpi_find_spans(&spans, 0, sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype))
        return false;
    *code = weft_mpi_raise_status(comm, function,
                                  weft_alltoall(comm->team, spans.one, spans.all, spans.bytes));
    return true;
}

WEFT_MPI_SHORTCUT weft_mpi_reduce_shortcut(const char *function, int *code, const void *sendbuf,
                                           void *recvbuf, MPI_Count count, MPI_Datatype datatype,
                                           MPI_Op op, int root, MPI_Comm handle) {
    const struct weft_mpi_comm *comm = weft_mpi_intracomm_of(handle);
    struct weft_mpi_kernel kernel;
    if (!weft_mpi_has_rank(comm, root) || !weft_mpi_find_kernel(&kernel, count, datatype, op) ||
        !(root == comm->rank ? weft_mpi_are_apart(sendbuf, recvbuf) : weft_mpi_is_address(sendbuf)))
        return false;
    weft_status status = weft_reduce(comm->team, root, weft_mpi_operand(sendbuf, recvbuf), recvbuf,
                                     (size_t)count, kernel.type, kernel.op);
    *code = weft_mpi_raise(comm, function, weft_mpi_collective_code(WEFT_REDUCE, status));
    return true;
}

WEFT_MPI_SHORTCUT weft_mpi_allreduce_shortcut(const char *function, int *code, const void *sendbuf,
                                              void *recvbuf, MPI_Count count, MPI_Datatype datatype,
                                              MPI_Op op, MPI_Comm handle) {
    const struct weft_mpi_comm *comm = weft_mpi_intracomm_of(handle);
    struct weft_mpi_kernel kernel;
    if (!comm || !weft_mpi_find_kernel(&kernel, count, datatype, op) ||
        !weft_mpi_are_apart(sendbuf, recvbuf))
        return false;
    weft_status status = weft_allreduce(comm->team, weft_mpi_operand(sendbuf, recvbuf), recvbuf,
                                        (size_t)count, kernel.type, kernel.op);
    *code = weft_mpi_raise_status(comm, function, status);
    return true;
}

WEFT_MPI_SHORTCUT weft_mpi_iallreduce_shortcut(const char *function, int *code, const void *sendbuf,
                                               void *recvbuf, MPI_Count count,
                                               MPI_Datatype datatype, MPI_Op op, MPI_Comm handle,
                                               MPI_Request *result) {
    const struct weft_mpi_comm *comm = weft_mpi_intracomm_of(handle);
    struct weft_mpi_kernel kernel;
    if (!comm || !weft_mpi_find_kernel(&kernel, count, datatype, op) ||
        !weft_mpi_are_apart(sendbuf, recvbuf))
        return false;
    struct weft_mpi_request *request = weft_mpi_collective_request(comm, result);
    if (!request) return false;
    weft_status status =
        weft_allreduce_start(comm->team, weft_mpi_operand(sendbuf, recvbuf), recvbuf, (size_t)count,
                             kernel.type, kernel.op, &request->inner);
    *code = status ? weft_mpi_request_fail(function, request, status, result) : MPI_SUCCESS;
    return true;
}

#endif

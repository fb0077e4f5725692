/* The usual sends and receives go straight to Weft: all arguments are right, the type is a basic
 * one, and there is a buffer and a peer. A shortcut that returns false has done nothing,
 * and the call takes the long way, which names any mistake. */
#ifndef WEFT_MPI_MESSAGE_SHORTCUTS_H
#define WEFT_MPI_MESSAGE_SHORTCUTS_H

#include "request/request.h"

/* In Weft's terms. */
struct weft_mpi_usual {
    const struct weft_mpi_comm *comm;
    int rank;
    int tag;
    size_t bytes;
};

WEFT_MPI_SHORTCUT weft_mpi_is_usual(struct weft_mpi_usual *usual, bool receives, const void *buffer,
                                    MPI_Count count, MPI_Datatype datatype, int rank, int tag,
                                    MPI_Comm handle) {
    const struct weft_mpi_type *type = weft_mpi_basic_type_of(datatype);
    const struct weft_mpi_comm *comm = weft_mpi_comm_of(handle);
    if (!comm || !type || !weft_mpi_is_small(count) || !weft_mpi_is_address(buffer)) return false;
    *usual =
        (struct weft_mpi_usual){comm, WEFT_ANY_SOURCE, WEFT_ANY_TAG, (size_t)count * type->size};
    if (__builtin_expect((unsigned)rank < (unsigned)comm->peer_count, 1))
        usual->rank = comm->peer_offset + rank;
    else if (!receives || rank != MPI_ANY_SOURCE)
        return false;
    if (__builtin_expect(tag >= 0, 1)) usual->tag = tag;
    return tag >= 0 || (receives && tag == MPI_ANY_TAG);
}

WEFT_MPI_SHORTCUT weft_mpi_send_shortcut(const char *function, int *code, const void *buffer,
                                         MPI_Count count, MPI_Datatype datatype, int rank, int tag,
                                         MPI_Comm comm) {
    struct weft_mpi_usual send;
    if (!weft_mpi_is_usual(&send, false, buffer, count, datatype, rank, tag, comm)) return false;
    *code = weft_mpi_raise_status(send.comm, function,
                                  weft_send(send.comm->team, send.rank, tag, buffer, send.bytes));
    return true;
}

WEFT_MPI_SHORTCUT weft_mpi_recv_shortcut(const char *function, int *code, void *buffer,
                                         MPI_Count count, MPI_Datatype datatype, int rank, int tag,
                                         MPI_Comm comm, MPI_Status *status) {
    struct weft_mpi_usual receive;
    if (weft_mpi_status_is_missing(status) ||
        !weft_mpi_is_usual(&receive, true, buffer, count, datatype, rank, tag, comm))
        return false;
    weft_request_info info;
    int peer_offset = receive.comm->peer_offset;
    weft_status outcome =
        weft_receive(receive.comm->team, receive.rank, receive.tag, buffer, receive.bytes, &info);
    *code = weft_mpi_raise(receive.comm, function,
                           weft_mpi_status_of_receive(outcome, &info, peer_offset, status));
    return true;
}

WEFT_MPI_SHORTCUT weft_mpi_isend_shortcut(const char *function, int *code, const void *buffer,
                                          MPI_Count count, MPI_Datatype datatype, int rank, int tag,
                                          MPI_Comm comm, MPI_Request *handle) {
    struct weft_mpi_usual send;
    if (!handle || !weft_mpi_is_usual(&send, false, buffer, count, datatype, rank, tag, comm))
        return false;
    struct weft_mpi_request *request = weft_mpi_request_reuse(WEFT_MPI_SEND_REQUEST, send.comm);
    if (!request) return false;
    *handle = (MPI_Request)weft_mpi_handle_of(request);
    weft_status status = weft_send_start(send.comm->team, send.rank, tag, buffer, send.bytes, NULL,
                                         0, &request->inner);
    *code = status ? weft_mpi_request_fail(function, request, status, handle) : MPI_SUCCESS;
    return true;
}

WEFT_MPI_SHORTCUT weft_mpi_irecv_shortcut(const char *function, int *code, void *buffer,
                                          MPI_Count count, MPI_Datatype datatype, int rank, int tag,
                                          MPI_Comm comm, MPI_Request *handle) {
    struct weft_mpi_usual receive;
    if (!handle || !weft_mpi_is_usual(&receive, true, buffer, count, datatype, rank, tag, comm))
        return false;
    struct weft_mpi_request *request =
        weft_mpi_request_reuse(WEFT_MPI_RECEIVE_REQUEST, receive.comm);
    if (!request) return false;
    *handle = (MPI_Request)weft_mpi_handle_of(request);
    weft_status status = weft_receive_start(receive.comm->team, receive.rank, receive.tag, buffer,
                                            receive.bytes, NULL, &request->inner);
    *code = status ? weft_mpi_request_fail(function, request, status, handle) : MPI_SUCCESS;
    return true;
}

#endif

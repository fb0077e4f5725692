/* Sends and receives: blocking, nonblocking and persistent. */
#include "request.h"

#include <stdlib.h>

/* The arguments of a call, as the program gave them. */
struct arguments {
    enum weft_mpi_mode mode;
    const void *buffer;
    int count;
    MPI_Datatype datatype;
    int rank;
    int tag;
    MPI_Comm comm;
};

int weft_mpi_bad_address(const struct weft_mpi_comm *comm, int rank, int tag, bool receives) {
    if (tag < 0 && !(receives && tag == MPI_ANY_TAG))
        return weft_mpi_error(MPI_ERR_TAG, "the tag %d is negative", tag);
    return weft_mpi_error(MPI_ERR_RANK, "the %s is rank %d, but the %s has ranks 0 to %d",
                          receives ? "source" : "destination", rank,
                          comm->is_inter ? "remote group" : "communicator", comm->peer_count - 1);
}

/* This and the other forced inlines leave each MPI function the checks of its own mode only.
 * Sets the transfer's communicator, or null, even if it fails. */
__attribute__((always_inline)) static inline int check(const struct arguments *given,
                                                       struct weft_mpi_transfer *transfer) {
    transfer->mode = given->mode;
    transfer->comm = weft_mpi_comm_of(given->comm);
    transfer->rank = given->rank;
    transfer->tag = given->tag;
    int code = weft_mpi_data_from(&transfer->data, given->buffer, given->count, given->datatype);
    if (!transfer->comm) return weft_mpi_bad_handle(WEFT_MPI_COMM, given->comm);
    if (code) return code;
    return weft_mpi_check_address(transfer->comm, given->rank, given->tag,
                                  given->mode == WEFT_MPI_RECEIVE);
}

__attribute__((always_inline)) static inline int
start_transfer(const struct weft_mpi_transfer *transfer, weft_request **request) {
    const struct weft_mpi_data *data = &transfer->data;
    weft_team *team = transfer->comm->team;
    int rank = weft_mpi_team_rank(transfer->comm, transfer->rank);
    *request = NULL;
    if (transfer->rank == MPI_PROC_NULL) return MPI_SUCCESS;
    if (transfer->mode == WEFT_MPI_BUFFERED) return weft_mpi_send_buffered(transfer);
    if (transfer->mode == WEFT_MPI_RECEIVE)
        return weft_mpi_code(weft_receive_start(team, rank, weft_mpi_weft_tag(transfer->tag),
                                                data->buffer, (size_t)data->count,
                                                data->type->layout, request));
    unsigned flags = transfer->mode == WEFT_MPI_SYNCHRONOUS ? WEFT_SEND_SYNCHRONOUS : 0;
    return weft_mpi_code(weft_send_start(team, rank, transfer->tag, data->buffer,
                                         (size_t)data->count, data->type->layout, flags, request));
}

int weft_mpi_transfer_start(const struct weft_mpi_transfer *transfer, weft_request **request) {
    return start_transfer(transfer, request);
}

static inline int run_send(const struct weft_mpi_transfer *send) {
    const struct weft_mpi_data *data = &send->data;
    if (send->mode == WEFT_MPI_STANDARD && data->type->is_contiguous && send->rank >= 0)
        return weft_mpi_code(weft_send(send->comm->team, send->comm->peer_offset + send->rank,
                                       send->tag, weft_mpi_block(data), weft_mpi_bytes(data)));
    weft_request *request;
    int code = weft_mpi_transfer_start(send, &request);
    return code || !request ? code : weft_mpi_code(weft_wait(&request, NULL));
}

__attribute__((always_inline)) static inline int send_now(const char *function,
                                                          const struct arguments *given) {
    struct weft_mpi_transfer send;
    int code = check(given, &send);
    return weft_mpi_raise(send.comm, function, code ? code : run_send(&send));
}

int MPI_Send(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm) {
    struct arguments given = {WEFT_MPI_STANDARD, buf, count, datatype, dest, tag, comm};
    return send_now(__func__, &given);
}

int MPI_Ssend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm) {
    struct arguments given = {WEFT_MPI_SYNCHRONOUS, buf, count, datatype, dest, tag, comm};
    return send_now(__func__, &given);
}

int MPI_Rsend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm) {
    struct arguments given = {WEFT_MPI_STANDARD, buf, count, datatype, dest, tag, comm};
    return send_now(__func__, &given);
}

int MPI_Bsend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm) {
    struct arguments given = {WEFT_MPI_BUFFERED, buf, count, datatype, dest, tag, comm};
    return send_now(__func__, &given);
}

/* A truncated message has a status too. */
static inline int report_received(weft_status outcome, const weft_request_info *info,
                                  int peer_offset, MPI_Status *status) {
    if (outcome == WEFT_OK || outcome == WEFT_ERR_TRUNCATED)
        weft_mpi_status_fill(status, info->source - peer_offset, info->tag, info->bytes, false);
    return weft_mpi_code(outcome);
}

static int finish_receive(weft_request *request, int peer_offset, MPI_Status *status) {
    weft_request_info info;
    if (request) return report_received(weft_wait(&request, &info), &info, peer_offset, status);
    weft_mpi_status_fill(status, MPI_PROC_NULL, MPI_ANY_TAG, 0, false);
    return MPI_SUCCESS;
}

static inline int run_receive(const struct weft_mpi_transfer *receive, MPI_Status *status) {
    const struct weft_mpi_data *data = &receive->data;
    const struct weft_mpi_comm *comm = receive->comm;
    int peer_offset = comm->peer_offset;
    if (!status) return weft_mpi_null_argument("status");
    if (data->type->is_contiguous && receive->rank != MPI_PROC_NULL) {
        weft_request_info info;
        weft_status outcome = weft_receive(comm->team, weft_mpi_team_rank(comm, receive->rank),
                                           weft_mpi_weft_tag(receive->tag), weft_mpi_block(data),
                                           weft_mpi_bytes(data), &info);
        return report_received(outcome, &info, peer_offset, status);
    }
    weft_request *request;
    int code = weft_mpi_transfer_start(receive, &request);
    return code ? code : finish_receive(request, peer_offset, status);
}

int MPI_Recv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
             MPI_Status *status) {
    struct weft_mpi_transfer receive;
    struct arguments given = {WEFT_MPI_RECEIVE, buf, count, datatype, source, tag, comm};
    int code = check(&given, &receive);
    return weft_mpi_raise(receive.comm, __func__, code ? code : run_receive(&receive, status));
}

int MPI_Sendrecv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, int dest, int sendtag,
                 void *recvbuf, int recvcount, MPI_Datatype recvtype, int source, int recvtag,
                 MPI_Comm comm, MPI_Status *status) {
    struct weft_mpi_transfer send, receive;
    weft_request *request;
    struct arguments given = {WEFT_MPI_STANDARD, sendbuf, sendcount, sendtype, dest, sendtag, comm};
    int code = check(&given, &send);
    given =
        (struct arguments){WEFT_MPI_RECEIVE, recvbuf, recvcount, recvtype, source, recvtag, comm};
    if (!code) code = check(&given, &receive);
    if (!code && !status) code = weft_mpi_null_argument("status");
    if (!code) code = weft_mpi_transfer_start(&receive, &request);
    if (code) return weft_mpi_raise(send.comm, __func__, code);
    code = run_send(&send);
    if (code && request) weft_request_cancel(request);
    int received = finish_receive(request, send.comm->peer_offset, status);
    return weft_mpi_raise(send.comm, __func__, code ? code : received);
}

static int replace(const struct weft_mpi_transfer *receive, int dest, int tag, MPI_Status *status) {
    const struct weft_mpi_data *data = &receive->data;
    if (dest == MPI_PROC_NULL) return run_receive(receive, status);
    size_t bytes = weft_mpi_bytes(data);
    void *packed = malloc(bytes + 1);
    if (!packed) return weft_mpi_no_memory();
    weft_request *request;
    int code =
        weft_mpi_code(weft_pack(data->buffer, (size_t)data->count, data->type->layout, packed));
    if (!code)
        code = weft_mpi_code(weft_send_start(receive->comm->team, receive->comm->peer_offset + dest,
                                             tag, packed, bytes, NULL, 0, &request));
    if (!code) {
        int received = run_receive(receive, status);
        code = weft_mpi_code(weft_wait(&request, NULL));
        if (received) code = received;
    }
    free(packed);
    return code;
}

int MPI_Sendrecv_replace(void *buf, int count, MPI_Datatype datatype, int dest, int sendtag,
                         int source, int recvtag, MPI_Comm comm, MPI_Status *status) {
    struct weft_mpi_transfer receive;
    struct arguments given = {WEFT_MPI_RECEIVE, buf, count, datatype, source, recvtag, comm};
    int code = check(&given, &receive);
    if (!code) code = weft_mpi_check_address(receive.comm, dest, sendtag, false);
    if (!code)
        code = status ? replace(&receive, dest, sendtag, status) : weft_mpi_null_argument("status");
    return weft_mpi_raise(receive.comm, __func__, code);
}

static inline int new_request(const struct weft_mpi_transfer *transfer, const MPI_Request *handle,
                              struct weft_mpi_request **request) {
    *request = NULL;
    if (!handle) return weft_mpi_null_argument("request");
    return weft_mpi_request_new(transfer->mode == WEFT_MPI_RECEIVE ? WEFT_MPI_RECEIVE_REQUEST
                                                                   : WEFT_MPI_SEND_REQUEST,
                                transfer->comm, request);
}

__attribute__((noinline)) static int start(const char *function, enum weft_mpi_mode mode,
                                           const void *buffer, int count, MPI_Datatype datatype,
                                           int rank, int tag, MPI_Comm comm, MPI_Request *handle) {
    struct arguments given = {mode, buffer, count, datatype, rank, tag, comm};
    struct weft_mpi_transfer transfer;
    struct weft_mpi_request *request = NULL;
    int code = check(&given, &transfer);
    if (!code) code = new_request(&transfer, handle, &request);
    if (!request) return weft_mpi_raise(transfer.comm, function, code);
    code = start_transfer(&transfer, &request->inner);
    *handle = code ? MPI_REQUEST_NULL : request->handle;
    if (code) weft_mpi_request_recycle(request);
    return weft_mpi_raise(transfer.comm, function, code);
}

/* The communicator, if the arguments are of the usual sort: all right, with a basic type, a buffer,
 * and no special rank or tag. Such a call can skip the other checks. */
static inline const struct weft_mpi_comm *comm_if_usual(const void *buffer, int count,
                                                        const struct weft_mpi_type *basic_type,
                                                        int rank, int tag, MPI_Comm handle) {
    const struct weft_mpi_comm *comm = weft_mpi_comm_of(handle);
    bool is_usual = comm && basic_type && (count | tag) >= 0 && buffer && buffer != MPI_IN_PLACE &&
                    (unsigned)rank < (unsigned)comm->peer_count;
    return is_usual ? comm : NULL;
}

__attribute__((cold)) static int fail_start(const char *function, struct weft_mpi_request *request,
                                            weft_status status, MPI_Request *handle) {
    const struct weft_mpi_comm *comm = request->comm;
    *handle = MPI_REQUEST_NULL;
    weft_mpi_request_recycle(request);
    return weft_mpi_raise(comm, function, weft_mpi_code(status));
}

static int prepare(const char *function, const struct arguments *given, MPI_Request *handle) {
    struct weft_mpi_transfer transfer;
    struct weft_mpi_request *request = NULL;
    int code = check(given, &transfer);
    if (!code) code = new_request(&transfer, handle, &request);
    if (!request) return weft_mpi_raise(transfer.comm, function, code);
    weft_mpi_comm_retain(transfer.comm);
    weft_mpi_type_retain(transfer.data.type);
    request->persistent = transfer;
    request->is_persistent = true;
    request->is_active = false;
    *handle = request->handle;
    return MPI_SUCCESS;
}

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request) {
    const struct weft_mpi_type *type = weft_mpi_basic_type_of(datatype);
    const struct weft_mpi_comm *known = comm_if_usual(buf, count, type, dest, tag, comm);
    if (!known || !request)
        return start(__func__, WEFT_MPI_STANDARD, buf, count, datatype, dest, tag, comm, request);
    struct weft_mpi_request *made;
    int code = weft_mpi_request_new(WEFT_MPI_SEND_REQUEST, known, &made);
    if (code) return weft_mpi_raise(known, __func__, code);
    *request = made->handle;
    weft_status status = weft_send_start(known->team, known->peer_offset + dest, tag, buf,
                                         (size_t)count * type->size, NULL, 0, &made->inner);
    return status == WEFT_OK ? MPI_SUCCESS : fail_start(__func__, made, status, request);
}

int MPI_Issend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
               MPI_Request *request) {
    return start(__func__, WEFT_MPI_SYNCHRONOUS, buf, count, datatype, dest, tag, comm, request);
}

int MPI_Irsend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
               MPI_Request *request) {
    return start(__func__, WEFT_MPI_STANDARD, buf, count, datatype, dest, tag, comm, request);
}

int MPI_Ibsend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
               MPI_Request *request) {
    return start(__func__, WEFT_MPI_BUFFERED, buf, count, datatype, dest, tag, comm, request);
}

int MPI_Irecv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
              MPI_Request *request) {
    const struct weft_mpi_type *type = weft_mpi_basic_type_of(datatype);
    const struct weft_mpi_comm *known = comm_if_usual(buf, count, type, source, tag, comm);
    if (!known || !request)
        return start(__func__, WEFT_MPI_RECEIVE, buf, count, datatype, source, tag, comm, request);
    struct weft_mpi_request *made;
    int code = weft_mpi_request_new(WEFT_MPI_RECEIVE_REQUEST, known, &made);
    if (code) return weft_mpi_raise(known, __func__, code);
    *request = made->handle;
    weft_status status = weft_receive_start(known->team, known->peer_offset + source, tag, buf,
                                            (size_t)count * type->size, NULL, &made->inner);
    return status == WEFT_OK ? MPI_SUCCESS : fail_start(__func__, made, status, request);
}

int MPI_Send_init(const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
                  MPI_Comm comm, MPI_Request *request) {
    struct arguments given = {WEFT_MPI_STANDARD, buf, count, datatype, dest, tag, comm};
    return prepare(__func__, &given, request);
}

int MPI_Ssend_init(const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
                   MPI_Comm comm, MPI_Request *request) {
    struct arguments given = {WEFT_MPI_SYNCHRONOUS, buf, count, datatype, dest, tag, comm};
    return prepare(__func__, &given, request);
}

int MPI_Rsend_init(const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
                   MPI_Comm comm, MPI_Request *request) {
    struct arguments given = {WEFT_MPI_STANDARD, buf, count, datatype, dest, tag, comm};
    return prepare(__func__, &given, request);
}

int MPI_Bsend_init(const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
                   MPI_Comm comm, MPI_Request *request) {
    struct arguments given = {WEFT_MPI_BUFFERED, buf, count, datatype, dest, tag, comm};
    return prepare(__func__, &given, request);
}

int MPI_Recv_init(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
                  MPI_Request *request) {
    struct arguments given = {WEFT_MPI_RECEIVE, buf, count, datatype, source, tag, comm};
    return prepare(__func__, &given, request);
}

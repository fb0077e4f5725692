/* Sends and receives: blocking, nonblocking and persistent. */
#include "request/request.h"

#include <stdlib.h>

#include "message/buffered.h"

int weft_mpi_bad_address(const struct weft_mpi_comm *comm, int rank, int tag, bool receives) {
    if (tag < 0 && !(receives && tag == MPI_ANY_TAG))
        return weft_mpi_negative(MPI_ERR_TAG, "tag", tag);
    return weft_mpi_error(MPI_ERR_RANK, "the %s is rank %d, but the %s has ranks 0 to %d",
                          receives ? "source" : "destination", rank,
                          comm->is_inter ? "remote group" : "communicator", comm->peer_count - 1);
}

static inline int start_transfer(enum weft_mpi_mode mode, const struct weft_mpi_data *data,
                                 int rank, int tag, struct weft_mpi_comm *comm,
                                 weft_request **request) {
    *request = NULL;
    if (rank == MPI_PROC_NULL) return MPI_SUCCESS;
    if (mode == WEFT_MPI_BUFFERED)
        return weft_mpi_send_buffered(&(struct weft_mpi_transfer){mode, comm, *data, rank, tag});
    if (mode == WEFT_MPI_RECEIVE)
        return weft_mpi_code(weft_receive_start(comm->team, weft_mpi_team_rank(comm, rank),
                                                weft_mpi_weft_tag(tag), data->buffer,
                                                (size_t)data->count, data->type->layout, request));
    unsigned flags = mode == WEFT_MPI_SYNCHRONOUS ? WEFT_SEND_SYNCHRONOUS : 0;
    return weft_mpi_code(weft_send_start(comm->team, comm->peer_offset + rank, tag, data->buffer,
                                         (size_t)data->count, data->type->layout, flags, request));
}

int weft_mpi_transfer_start(const struct weft_mpi_transfer *transfer, weft_request **request) {
    return start_transfer(transfer->mode, &transfer->data, transfer->rank, transfer->tag,
                          transfer->comm, request);
}

static inline int run_send(enum weft_mpi_mode mode, const struct weft_mpi_data *data, int rank,
                           int tag, struct weft_mpi_comm *comm) {
    if (mode == WEFT_MPI_STANDARD && data->type->is_contiguous && rank >= 0)
        return weft_mpi_code(weft_send(comm->team, comm->peer_offset + rank, tag,
                                       weft_mpi_block(data), weft_mpi_bytes(data)));
    weft_request *request;
    int code = start_transfer(mode, data, rank, tag, comm, &request);
    return code || !request ? code : weft_mpi_code(weft_wait(&request, NULL));
}

int weft_mpi_send(enum weft_mpi_mode mode, const struct weft_mpi_data *data, int rank, int tag,
                  struct weft_mpi_comm *comm) {
    int code = weft_mpi_check_address(comm, rank, tag, false);
    return code ? code : run_send(mode, data, rank, tag, comm);
}

static int finish_receive(weft_request *request, int peer_offset, MPI_Status *status) {
    weft_request_info info;
    if (request)
        return weft_mpi_status_of_receive(weft_wait(&request, &info), &info, peer_offset, status);
    weft_mpi_status_fill_none(status);
    return MPI_SUCCESS;
}

int weft_mpi_recv(const struct weft_mpi_data *data, int rank, int tag, struct weft_mpi_comm *comm,
                  MPI_Status *status) {
    int peer_offset = comm->peer_offset;
    int code = weft_mpi_check_address(comm, rank, tag, true);
    if (code) return code;
    if (data->type->is_contiguous && rank != MPI_PROC_NULL) {
        weft_request_info info;
        weft_status outcome =
            weft_receive(comm->team, weft_mpi_team_rank(comm, rank), weft_mpi_weft_tag(tag),
                         weft_mpi_block(data), weft_mpi_bytes(data), &info);
        return weft_mpi_status_of_receive(outcome, &info, peer_offset, status);
    }
    weft_request *request;
    code = start_transfer(WEFT_MPI_RECEIVE, data, rank, tag, comm, &request);
    return code ? code : finish_receive(request, peer_offset, status);
}

int weft_mpi_sendrecv(const struct weft_mpi_data *out, int target, int send_tag,
                      const struct weft_mpi_data *in, int source, int receive_tag,
                      struct weft_mpi_comm *comm, MPI_Status *status) {
    weft_request *request;
    int code = weft_mpi_check_address(comm, target, send_tag, false);
    if (!code) code = weft_mpi_check_address(comm, source, receive_tag, true);
    if (!code) code = start_transfer(WEFT_MPI_RECEIVE, in, source, receive_tag, comm, &request);
    if (code) return code;
    code = run_send(WEFT_MPI_STANDARD, out, target, send_tag, comm);
    if (code && request) weft_request_cancel(request);
    int received = finish_receive(request, comm->peer_offset, status);
    return code ? code : received;
}

int weft_mpi_packed_copy(const struct weft_mpi_data *data, struct weft_mpi_data *copy) {
    size_t bytes = weft_mpi_bytes(data);
    *copy = (struct weft_mpi_data){malloc(bytes + 1), (MPI_Count)bytes,
                                   weft_mpi_basic_type_of(MPI_BYTE)};
    if (!copy->buffer) return weft_mpi_no_memory();
    return weft_mpi_pack(data, copy->buffer, copy->count, &(MPI_Count){0});
}

int weft_mpi_sendrecv_replace(const struct weft_mpi_data *data, int target, int send_tag,
                              int source, int receive_tag, struct weft_mpi_comm *comm,
                              MPI_Status *status) {
    if (target == MPI_PROC_NULL || source == MPI_PROC_NULL)
        return weft_mpi_sendrecv(data, target, send_tag, data, source, receive_tag, comm, status);
    struct weft_mpi_data copy;
    int code = weft_mpi_packed_copy(data, &copy);
    if (!code)
        code = weft_mpi_sendrecv(&copy, target, send_tag, data, source, receive_tag, comm, status);
    free(copy.buffer);
    return code;
}

static inline int new_request(enum weft_mpi_mode mode, int rank, int tag,
                              const struct weft_mpi_comm *comm, struct weft_mpi_request **request) {
    bool receives = mode == WEFT_MPI_RECEIVE;
    int code = weft_mpi_check_address(comm, rank, tag, receives);
    if (code) return code;
    return weft_mpi_request_new(receives ? WEFT_MPI_RECEIVE_REQUEST : WEFT_MPI_SEND_REQUEST, comm,
                                request);
}

int weft_mpi_transfer_begin(enum weft_mpi_mode mode, const struct weft_mpi_data *data, int rank,
                            int tag, struct weft_mpi_comm *comm,
                            struct weft_mpi_request **request) {
    int code = new_request(mode, rank, tag, comm, request);
    if (code) return code;
    return weft_mpi_request_keep_if(start_transfer(mode, data, rank, tag, comm, &(*request)->inner),
                                    request);
}

int weft_mpi_transfer_prepare(enum weft_mpi_mode mode, const struct weft_mpi_data *data, int rank,
                              int tag, struct weft_mpi_comm *comm,
                              struct weft_mpi_request **request) {
    int code = new_request(mode, rank, tag, comm, request);
    if (code) return code;
    weft_mpi_type_retain(data->type);
    (*request)->transfer = (struct weft_mpi_transfer){mode, comm, *data, rank, tag};
    weft_mpi_request_make_persistent(*request);
    return MPI_SUCCESS;
}

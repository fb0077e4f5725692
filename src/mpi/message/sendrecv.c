/* A send and a receive behind one request. */
#include <stdlib.h>

#include "request/composite.h"

static void free_copy(struct weft_mpi_composite *composite) { free(composite->state); }

/* Takes over `copy`, a block from malloc that the send may use, even if it fails. */
static int start(const struct weft_mpi_transfer *send, const struct weft_mpi_transfer *receive,
                 void *copy, struct weft_mpi_request **request) {
    struct weft_mpi_comm *comm = send->comm;
    struct weft_mpi_composite *composite = NULL;
    int code = weft_mpi_check_address(comm, send->rank, send->tag, false);
    if (!code) code = weft_mpi_check_address(comm, receive->rank, receive->tag, true);
    if (!code) code = weft_mpi_composite_new(WEFT_MPI_COMPOSITE_REQUEST, comm, request, &composite);
    if (code) {
        free(copy);
        return code;
    }
    composite->finish = free_copy;
    composite->state = copy;
    weft_request *received = NULL, *sent = NULL;
    code = weft_mpi_transfer_start(receive, &received);
    if (!code) code = weft_mpi_transfer_start(send, &sent);
    if (code && received) weft_request_cancel(received);
    weft_mpi_composite_add_receive(composite, received, comm);
    weft_mpi_composite_add(composite, sent);
    weft_mpi_composite_done(composite, code);
    return MPI_SUCCESS;
}

int weft_mpi_isendrecv(const struct weft_mpi_data *out, int target, int send_tag,
                       const struct weft_mpi_data *in, int source, int receive_tag,
                       struct weft_mpi_comm *comm, struct weft_mpi_request **request) {
    struct weft_mpi_transfer send = {WEFT_MPI_STANDARD, comm, *out, target, send_tag};
    struct weft_mpi_transfer receive = {WEFT_MPI_RECEIVE, comm, *in, source, receive_tag};
    return start(&send, &receive, NULL, request);
}

int weft_mpi_isendrecv_replace(const struct weft_mpi_data *data, int target, int send_tag,
                               int source, int receive_tag, struct weft_mpi_comm *comm,
                               struct weft_mpi_request **request) {
    struct weft_mpi_transfer send = {WEFT_MPI_STANDARD, comm, *data, target, send_tag};
    struct weft_mpi_transfer receive = {WEFT_MPI_RECEIVE, comm, *data, source, receive_tag};
    if (target == MPI_PROC_NULL || source == MPI_PROC_NULL)
        return start(&send, &receive, NULL, request);
    int code = weft_mpi_packed_copy(data, &send.data);
    if (code) free(send.data.buffer);
    return code ? code : start(&send, &receive, send.data.buffer, request);
}

/* Probes, and receives of the messages that they have matched. */
#include "request/request.h"

#include <stdlib.h>

struct weft_mpi_message {
    int handle;
    weft_message *message;
    struct weft_mpi_comm *comm; /* retained */
};

static struct weft_mpi_message from_no_rank = {.handle = WEFT_MPI_NUMBER(MPI_MESSAGE_NO_PROC)};

static void destroy(void *object) {
    struct weft_mpi_message *message = object;
    if (message == &from_no_rank) return;
    weft_mpi_comm_release(message->comm);
    free(message);
}

/* Made before the probe, since a message that has been taken cannot be put back. */
static int create(struct weft_mpi_comm *comm, struct weft_mpi_message **message) {
    struct weft_mpi_message *made = calloc(1, sizeof *made);
    int code = weft_mpi_handle_adopt(WEFT_MPI_MESSAGE, made);
    if (code) return code;
    weft_mpi_comm_retain(comm);
    made->comm = comm;
    *message = made;
    return MPI_SUCCESS;
}

static void discard(struct weft_mpi_message **message) {
    if (*message != &from_no_rank) weft_mpi_handle_free(WEFT_MPI_MESSAGE, (*message)->handle);
    destroy(*message);
    *message = NULL;
}

int weft_mpi_probe(int source, int tag, struct weft_mpi_comm *comm, int *flag,
                   struct weft_mpi_message **message, MPI_Status *status) {
    int code = weft_mpi_check_address(comm, source, tag, true);
    if (code) return code;
    if (source == MPI_PROC_NULL) {
        if (flag) *flag = true;
        if (message) *message = &from_no_rank;
        weft_mpi_status_fill_none(status);
        return MPI_SUCCESS;
    }
    code = message ? create(comm, message) : MPI_SUCCESS;
    if (code) return code;
    bool found = true;
    weft_request_info info;
    code = weft_mpi_code(weft_probe(comm->team, weft_mpi_team_rank(comm, source),
                                    weft_mpi_weft_tag(tag), flag ? &found : NULL,
                                    message ? &(*message)->message : NULL, &info));
    found &= code == MPI_SUCCESS;
    if (flag) *flag = found;
    if (found)
        weft_mpi_status_fill(status, info.source - comm->peer_offset, info.tag, info.bytes, false);
    if (!found && message) discard(message);
    return code;
}

const struct weft_mpi_comm *weft_mpi_message_comm(const struct weft_mpi_message *message) {
    const struct weft_mpi_comm *comm = message->comm;
    return comm ? weft_mpi_comm_if_live(comm, comm->object.handle) : NULL;
}

int weft_mpi_imrecv(const struct weft_mpi_data *data, struct weft_mpi_message **message,
                    struct weft_mpi_request **request) {
    int code = weft_mpi_request_new(WEFT_MPI_RECEIVE_REQUEST, (*message)->comm, request);
    if (code) return code;
    if (*message != &from_no_rank)
        code = weft_mpi_code(weft_message_receive_start(&(*message)->message, data->buffer,
                                                        (size_t)data->count, data->type->layout,
                                                        &(*request)->inner));
    if (!code) discard(message);
    return weft_mpi_request_keep_if(code, request);
}

int weft_mpi_mrecv(const struct weft_mpi_data *data, struct weft_mpi_message **message,
                   MPI_Status *status) {
    struct weft_mpi_request *request = NULL;
    int code = weft_mpi_imrecv(data, message, &request);
    return code ? code : weft_mpi_request_wait(request, status);
}

int weft_mpi_messages_start(void) {
    return weft_mpi_handle_predefine(WEFT_MPI_MESSAGE, &from_no_rank);
}

void weft_mpi_messages_stop(void) { weft_mpi_handles_clear(WEFT_MPI_MESSAGE, destroy); }

/* Probes, and receives of the messages that they have matched. */
#include "request.h"

#include <stdlib.h>

struct matched {
    weft_message *message;
    struct weft_mpi_comm *comm; /* retained */
};

static void destroy(void *object) {
    struct matched *matched = object;
    weft_mpi_comm_release(matched->comm);
    free(matched);
}

/* Made before the probe, since a message that has been taken cannot be put back. */
static int make_handle(struct weft_mpi_comm *comm, struct matched **matched, MPI_Message *handle) {
    *matched = malloc(sizeof **matched);
    if (!*matched) return weft_mpi_no_memory();
    weft_mpi_comm_retain(comm);
    **matched = (struct matched){NULL, comm};
    int code = weft_mpi_handle_create(WEFT_MPI_MESSAGE, *matched, handle);
    if (code) destroy(*matched);
    return code;
}

static void free_handle(struct matched *matched, MPI_Message *handle) {
    weft_mpi_handle_free(WEFT_MPI_MESSAGE, *handle);
    destroy(matched);
    *handle = MPI_MESSAGE_NULL;
}

/* Waits if `flag` is null, and takes the message unless `handle` is. */
static int look(struct weft_mpi_comm *comm, int source, int tag, int *flag, MPI_Message *handle,
                MPI_Status *status) {
    if (source == MPI_PROC_NULL) {
        if (flag) *flag = true;
        if (handle) *handle = MPI_MESSAGE_NO_PROC;
        weft_mpi_status_fill(status, MPI_PROC_NULL, MPI_ANY_TAG, 0, false);
        return MPI_SUCCESS;
    }
    struct matched *matched = NULL;
    int code = handle ? make_handle(comm, &matched, handle) : MPI_SUCCESS;
    if (code) return code;
    bool found = true;
    weft_request_info info;
    code = weft_mpi_code(weft_probe(comm->team, weft_mpi_team_rank(comm, source),
                                    weft_mpi_weft_tag(tag), flag ? &found : NULL,
                                    matched ? &matched->message : NULL, &info));
    found &= code == MPI_SUCCESS;
    if (flag) *flag = found;
    if (found)
        weft_mpi_status_fill(status, info.source - comm->peer_offset, info.tag, info.bytes, false);
    if (!found && matched) free_handle(matched, handle);
    return code;
}

/* `missing` names an argument that is null and must not be, if there is one. */
static int probe(const char *function, const char *missing, int source, int tag, MPI_Comm handle,
                 int *flag, MPI_Message *message, MPI_Status *status) {
    struct weft_mpi_comm *comm = weft_mpi_comm_of(handle);
    if (!comm) return weft_mpi_raise_bad_comm(function, handle);
    if (missing || !status)
        return weft_mpi_raise_null(&comm->object, function, missing ? missing : "status");
    int code = weft_mpi_check_address(comm, source, tag, true);
    return weft_mpi_raise(comm, function,
                          code ? code : look(comm, source, tag, flag, message, status));
}

int MPI_Probe(int source, int tag, MPI_Comm comm, MPI_Status *status) {
    return probe(__func__, NULL, source, tag, comm, NULL, NULL, status);
}

int MPI_Iprobe(int source, int tag, MPI_Comm comm, int *flag, MPI_Status *status) {
    return probe(__func__, flag ? NULL : "flag", source, tag, comm, flag, NULL, status);
}

int MPI_Mprobe(int source, int tag, MPI_Comm comm, MPI_Message *message, MPI_Status *status) {
    return probe(__func__, message ? NULL : "message", source, tag, comm, NULL, message, status);
}

int MPI_Improbe(int source, int tag, MPI_Comm comm, int *flag, MPI_Message *message,
                MPI_Status *status) {
    const char *missing = !flag ? "flag" : !message ? "message" : NULL;
    return probe(__func__, missing, source, tag, comm, flag, message, status);
}

/* `matched` is null for MPI_MESSAGE_NO_PROC. */
static int start_receive(struct matched *matched, const struct weft_mpi_data *data,
                         MPI_Request *handle) {
    struct weft_mpi_request *request;
    int code =
        weft_mpi_request_new(WEFT_MPI_RECEIVE_REQUEST, matched ? matched->comm : NULL, &request);
    if (code) return code;
    if (matched)
        code = weft_mpi_code(weft_message_receive_start(&matched->message, data->buffer,
                                                        (size_t)data->count, data->type->layout,
                                                        &request->inner));
    *handle = code ? MPI_REQUEST_NULL : request->handle;
    if (code) weft_mpi_request_recycle(request);
    return code;
}

static int receive(const char *function, void *buffer, int count, MPI_Datatype datatype,
                   MPI_Message *message, MPI_Request *request) {
    if (!message || !request)
        return weft_mpi_raise_null(NULL, function, message ? "request" : "message");
    struct matched *matched = weft_mpi_handle_object(WEFT_MPI_MESSAGE, *message);
    if (!matched && *message != MPI_MESSAGE_NO_PROC)
        return weft_mpi_raise_bad_handle(function, WEFT_MPI_MESSAGE, *message);
    struct weft_mpi_data data;
    int code = weft_mpi_data_from(&data, buffer, count, datatype);
    if (!code) code = start_receive(matched, &data, request);
    if (code) return weft_mpi_raise(matched ? matched->comm : NULL, function, code);
    if (matched) free_handle(matched, message);
    *message = MPI_MESSAGE_NULL;
    return MPI_SUCCESS;
}

int MPI_Imrecv(void *buf, int count, MPI_Datatype datatype, MPI_Message *message,
               MPI_Request *request) {
    return receive(__func__, buf, count, datatype, message, request);
}

int MPI_Mrecv(void *buf, int count, MPI_Datatype datatype, MPI_Message *message,
              MPI_Status *status) {
    if (!status) return weft_mpi_raise_null(NULL, __func__, "status");
    MPI_Request request;
    int code = receive(__func__, buf, count, datatype, message, &request);
    return code ? code : weft_mpi_wait(__func__, &request, status);
}

void weft_mpi_messages_stop(void) { weft_mpi_handles_clear(WEFT_MPI_MESSAGE, destroy); }

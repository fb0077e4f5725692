#include "staged.h"

#include <stdlib.h>

#include "request.h"

void *weft_mpi_staged_new(size_t size, struct weft_mpi_comm *comm, const struct weft_mpi_data *data,
                          bool (*begin_stage)(struct weft_mpi_staged *staged)) {
    struct weft_mpi_staged *staged = calloc(1, size);
    if (!staged) return NULL;
    weft_mpi_comm_retain(comm);
    weft_mpi_type_retain(data->type);
    staged->begin_stage = begin_stage;
    staged->comm = comm;
    staged->data = *data;
    return staged;
}

void weft_mpi_staged_free(struct weft_mpi_staged *staged) {
    weft_mpi_comm_release(staged->comm);
    weft_mpi_type_release(staged->data.type);
    free(staged->memory);
    free(staged);
}

void weft_mpi_staged_note(struct weft_mpi_staged *staged, int code) {
    int none = MPI_SUCCESS;
    if (code) atomic_compare_exchange_strong(&staged->code, &none, code);
}

/* The count of unfinished requests is sequentially consistent, so whoever takes it to zero sees
 * all that the stage did on other threads. */
static void advance(struct weft_mpi_staged *staged) {
    do {
        atomic_store(&staged->unfinished, 1);
        if (!staged->begin_stage(staged)) {
            weft_request_complete(staged->whole);
            return;
        }
        staged->stage++;
    } while (atomic_fetch_sub(&staged->unfinished, 1) == 1);
}

/* A collective that the program leaves pending stops at MPI_Finalize, which frees its communicator
 * and its type. Its memory is not freed, since a transfer may still use it. */
static void on_finished(const weft_request_info *info, void *context) {
    if (!weft_mpi_is_running()) return;
    struct weft_mpi_staged *staged = context;
    weft_mpi_staged_note(staged, weft_mpi_code(info->status));
    /* A message has a source, unlike a collective of Weft, which checks its own sizes. */
    if (info->source >= 0)
        weft_mpi_staged_note(staged, weft_mpi_check_operand(info->bytes, &staged->data));
    if (atomic_fetch_sub(&staged->unfinished, 1) == 1) advance(staged);
}

void weft_mpi_staged_await(struct weft_mpi_staged *staged, weft_status status,
                           weft_request *request) {
    weft_mpi_staged_note(staged, weft_mpi_code(status));
    if (status != WEFT_OK) return;
    atomic_fetch_add(&staged->unfinished, 1);
    weft_request_on_completion(request, on_finished, staged);
    weft_request_free(&request);
}

void weft_mpi_staged_send(struct weft_mpi_staged *staged, int target,
                          const struct weft_mpi_data *data) {
    weft_request *request = NULL;
    weft_status status = weft_send_start(staged->comm->team, target, staged->tag, data->buffer,
                                         (size_t)data->count, data->type->layout, 0, &request);
    weft_mpi_staged_await(staged, status, request);
}

void weft_mpi_staged_receive(struct weft_mpi_staged *staged, int source,
                             const struct weft_mpi_data *data) {
    weft_request *request = NULL;
    weft_status status = weft_receive_start(staged->comm->team, source, staged->tag, data->buffer,
                                            (size_t)data->count, data->type->layout, &request);
    weft_mpi_staged_await(staged, status, request);
}

static int on_query(void *context, weft_request_info *info) {
    (void)info;
    return ((struct weft_mpi_staged *)context)->code;
}

static int on_free(void *context) {
    if (weft_mpi_is_running()) weft_mpi_staged_free(context);
    return 0;
}

int weft_mpi_staged_start(struct weft_mpi_staged *staged, weft_request **request) {
    static const weft_request_callbacks callbacks = {
        .struct_size = sizeof callbacks, .query = on_query, .free = on_free};
    int code = weft_mpi_code(weft_request_start(&callbacks, staged, request));
    if (code) {
        weft_mpi_staged_free(staged);
        return code;
    }
    staged->whole = *request;
    advance(staged);
    return MPI_SUCCESS;
}

int weft_mpi_conclude(const char *function, struct weft_mpi_comm *comm, int code,
                      weft_request *request, MPI_Request *handle) {
    if (code) return weft_mpi_raise(comm, function, code);
    if (handle) {
        struct weft_mpi_request *made;
        code = weft_mpi_request_new(WEFT_MPI_OTHER_REQUEST, comm, &made);
        if (code && request) weft_request_free(&request);
        if (!code) made->inner = request;
        *handle = code ? MPI_REQUEST_NULL : made->handle;
    } else if (request) {
        weft_request_info info;
        weft_status status = weft_wait(&request, &info);
        code = request ? weft_mpi_code(status) : weft_mpi_outcome(&info);
    }
    return weft_mpi_raise(comm, function, code);
}

/* Generalized requests: Weft's, with the program's callbacks behind adapters. */
#include "request.h"

/* What the last callback on this thread returned. */
static _Thread_local int callback_code;

int weft_mpi_callback_code(weft_status status) {
    return status == WEFT_ERR_CALLBACK ? callback_code : weft_mpi_code(status);
}

static int on_query(void *context, weft_request_info *info) {
    const struct weft_mpi_callbacks *own = &((struct weft_mpi_request *)context)->callbacks;
    MPI_Status status = {.MPI_SOURCE = MPI_ANY_SOURCE, .MPI_TAG = MPI_ANY_TAG};
    int code = own->query ? own->query(own->extra_state, &status) : MPI_SUCCESS;
    info->source = status.MPI_SOURCE;
    info->tag = status.MPI_TAG;
    info->bytes = weft_mpi_status_bytes(&status);
    info->cancelled = weft_mpi_status_cancelled(&status);
    return code;
}

static int on_free(void *context) {
    struct weft_mpi_request *request = context;
    const struct weft_mpi_callbacks *own = &request->callbacks;
    callback_code = own->free ? own->free(own->extra_state) : MPI_SUCCESS;
    if (own->is_abandoned) weft_mpi_request_recycle(request);
    return callback_code;
}

static int on_cancel(void *context, bool completed) {
    const struct weft_mpi_callbacks *own = &((struct weft_mpi_request *)context)->callbacks;
    return callback_code = own->cancel ? own->cancel(own->extra_state, completed) : MPI_SUCCESS;
}

static int start(const struct weft_mpi_callbacks *callbacks, MPI_Request *handle) {
    static const weft_request_callbacks adapters = {
        .struct_size = sizeof adapters, .query = on_query, .free = on_free, .cancel = on_cancel};
    if (!handle) return weft_mpi_null_argument("request");
    struct weft_mpi_request *request;
    int code = weft_mpi_check_running();
    if (!code) code = weft_mpi_request_new(WEFT_MPI_GENERALIZED_REQUEST, NULL, &request);
    if (code) return code;
    code = weft_mpi_code(weft_request_start(&adapters, request, &request->inner));
    if (code) {
        weft_mpi_request_recycle(request);
        return code;
    }
    request->callbacks = *callbacks;
    request->callbacks.completion = request->inner;
    *handle = request->handle;
    return MPI_SUCCESS;
}

int MPI_Grequest_start(MPI_Grequest_query_function *query_fn, MPI_Grequest_free_function *free_fn,
                       MPI_Grequest_cancel_function *cancel_fn, void *extra_state,
                       MPI_Request *request) {
    struct weft_mpi_callbacks callbacks = {
        .query = query_fn, .free = free_fn, .cancel = cancel_fn, .extra_state = extra_state};
    return weft_mpi_raise(NULL, __func__, start(&callbacks, request));
}

int MPI_Grequest_complete(MPI_Request request) {
    const struct weft_mpi_request *completed = weft_mpi_request_of(request);
    if (!completed) return weft_mpi_raise_bad_handle(__func__, WEFT_MPI_REQUEST, request);
    int code = completed->kind == WEFT_MPI_GENERALIZED_REQUEST
                   ? weft_mpi_callback_code(weft_request_complete(completed->callbacks.completion))
                   : weft_mpi_error(MPI_ERR_REQUEST, "the request is not a generalized one");
    return weft_mpi_raise(NULL, __func__, code);
}

/* Generalized requests: Weft's, with the program's callbacks behind adapters. */
#include "request/request.h"

/* What the last callback on this thread returned. */
static _Thread_local int callback_code;

/* Weft may go on polling and freeing after the adapters' contexts are gone. */
static atomic_bool has_stopped;

void weft_mpi_generalized_stop(void) { has_stopped = true; }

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
    if (has_stopped) return MPI_SUCCESS;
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

static int on_poll(void *context, weft_request *inner) {
    (void)inner;
    if (has_stopped) return MPI_SUCCESS;
    const struct weft_mpi_callbacks *own = &((struct weft_mpi_request *)context)->callbacks;
    MPI_Status status = {0};
    return own->poll(own->extra_state, &status);
}

int weft_mpi_generalized_start(const struct weft_mpi_callbacks *callbacks,
                               struct weft_mpi_request **request) {
    weft_request_callbacks adapters = {sizeof adapters, on_query, on_free, on_cancel,
                                       callbacks->poll ? on_poll : NULL};
    int code = weft_mpi_request_new(WEFT_MPI_GENERALIZED_REQUEST, NULL, request);
    if (code) return code;
    struct weft_mpi_callbacks *own = &(*request)->callbacks;
    *own = *callbacks;
    code = weft_mpi_code(weft_request_start(&adapters, *request, &own->completion));
    (*request)->inner = own->completion;
    return weft_mpi_request_keep_if(code, request);
}

int weft_mpi_grequest_start(MPI_Grequest_query_function *query, MPI_Grequest_free_function *release,
                            MPI_Grequest_cancel_function *cancel, void *extra_state,
                            struct weft_mpi_request **request) {
    struct weft_mpi_callbacks callbacks = {query, release, cancel, .extra_state = extra_state};
    return weft_mpi_generalized_start(&callbacks, request);
}

int weft_mpi_grequest_complete(struct weft_mpi_request *request) {
    if (request->kind != WEFT_MPI_GENERALIZED_REQUEST)
        return weft_mpi_error(MPI_ERR_REQUEST, "the request is not a generalized one");
    return weft_mpi_callback_code(weft_request_complete(request->callbacks.completion));
}

/* The life of a request, apart from waiting for it. */
#include "request.h"

#include <stdlib.h>

#include "op.h"

struct weft_mpi_request *weft_mpi_vacant_requests;

int weft_mpi_request_allocate(struct weft_mpi_request **request) {
    *request = malloc(sizeof **request);
    if (!*request) return weft_mpi_no_memory();
    (*request)->kind = WEFT_MPI_VACANT;
    (*request)->is_persistent = false;
    int code = weft_mpi_handle_create(WEFT_MPI_REQUEST, *request, &(*request)->handle);
    if (code) free(*request);
    return code;
}

static bool is_collective(const struct weft_mpi_request *request) {
    return request->kind == WEFT_MPI_OTHER_REQUEST;
}

static struct weft_mpi_comm *held_comm(const struct weft_mpi_request *request) {
    return is_collective(request) ? request->collective.comm : request->persistent.comm;
}

void weft_mpi_request_unprepare(struct weft_mpi_request *request) {
    request->is_persistent = false;
    if (is_collective(request)) {
        weft_persistent_free(&request->collective.inner);
        weft_mpi_combiner_free(request->collective.combiner, request->inner);
    } else {
        weft_mpi_type_release(request->persistent.data.type);
    }
    weft_mpi_comm_release(held_comm(request));
}

int weft_mpi_request_wrap(weft_request *request, MPI_Win window, MPI_Request *handle) {
    struct weft_mpi_request *wrapper;
    int code = weft_mpi_request_new(WEFT_MPI_WINDOW_REQUEST, NULL, &wrapper);
    if (code) {
        if (request) weft_request_free(&request);
        return code;
    }
    wrapper->inner = request;
    wrapper->window = window;
    *handle = wrapper->handle;
    return MPI_SUCCESS;
}

const struct weft_mpi_object *weft_mpi_request_owner(const struct weft_mpi_request *request) {
    if (request->kind == WEFT_MPI_WINDOW_REQUEST)
        return weft_mpi_object_of(WEFT_MPI_WINDOW, request->window);
    if (request->is_persistent) return &held_comm(request)->object;
    const struct weft_mpi_comm *comm = request->comm;
    return comm && weft_mpi_comm_of(request->comm_handle) == comm ? &comm->object : NULL;
}

static int find(const MPI_Request *handle, struct weft_mpi_request **request) {
    *request = handle ? weft_mpi_request_of(*handle) : NULL;
    if (*request) return MPI_SUCCESS;
    return handle ? weft_mpi_bad_handle(WEFT_MPI_REQUEST, *handle)
                  : weft_mpi_null_argument("request");
}

static int start(const char *function, const MPI_Request *handle) {
    struct weft_mpi_request *request;
    int code = find(handle, &request);
    if (!request) return weft_mpi_raise(NULL, function, code);
    if (!request->is_persistent || request->is_active) {
        code = weft_mpi_error(MPI_ERR_REQUEST, "the request is %s",
                              request->is_persistent ? "active already" : "not persistent");
    } else {
        code =
            is_collective(request)
                ? weft_mpi_code(weft_persistent_start(request->collective.inner, &request->inner))
                : weft_mpi_transfer_start(&request->persistent, &request->inner);
        request->is_active = code == MPI_SUCCESS;
    }
    return code ? weft_mpi_raise_on(weft_mpi_request_owner(request), function, code) : code;
}

int MPI_Start(MPI_Request *request) { return start(__func__, request); }

int MPI_Startall(int count, MPI_Request requests[]) {
    if (count < 0)
        return weft_mpi_raise(NULL, __func__,
                              weft_mpi_error(MPI_ERR_COUNT, "the count %d is negative", count));
    int code = MPI_SUCCESS;
    for (int i = 0; i < count && !code; i++) code = start(__func__, requests ? &requests[i] : NULL);
    return code;
}

int MPI_Request_free(MPI_Request *request) {
    struct weft_mpi_request *freed;
    int code = find(request, &freed);
    if (!freed) return weft_mpi_raise(NULL, __func__, code);
    weft_request *inner = freed->inner;
    const struct weft_mpi_object *window =
        freed->kind == WEFT_MPI_WINDOW_REQUEST ? weft_mpi_request_owner(freed) : NULL;
    /* A generalized request keeps its handle for MPI_Grequest_complete, until its free callback. */
    if (freed->kind == WEFT_MPI_GENERALIZED_REQUEST) {
        freed->callbacks.is_abandoned = true;
    } else {
        weft_mpi_request_recycle(freed);
    }
    *request = MPI_REQUEST_NULL;
    if (inner) code = weft_mpi_callback_code(weft_request_free(&inner));
    return code ? weft_mpi_raise_on(window, __func__, code) : code;
}

int MPI_Cancel(MPI_Request *request) {
    struct weft_mpi_request *cancelled;
    int code = find(request, &cancelled);
    if (!cancelled) return weft_mpi_raise(NULL, __func__, code);
    const struct weft_mpi_object *owner = weft_mpi_request_owner(cancelled);
    if (!cancelled->is_active || is_collective(cancelled) ||
        cancelled->kind == WEFT_MPI_WINDOW_REQUEST) {
        code = weft_mpi_error(MPI_ERR_REQUEST, "%s cannot be cancelled",
                              cancelled->is_active ? "a collective or one-sided operation"
                                                   : "an inactive request");
    } else if (cancelled->inner) {
        code = weft_mpi_callback_code(weft_request_cancel(cancelled->inner));
    }
    return weft_mpi_raise_on(owner, __func__, code);
}

static void destroy(void *object) {
    struct weft_mpi_request *request = object;
    if (request->is_persistent) weft_mpi_request_unprepare(request);
    free(request);
}

void weft_mpi_requests_stop(void) {
    weft_mpi_buffer_stop();
    weft_mpi_messages_stop();
    weft_mpi_handles_clear(WEFT_MPI_REQUEST, destroy);
    weft_mpi_vacant_requests = NULL;
}

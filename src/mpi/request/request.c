/* The life of a request, apart from waiting for it. */
#include "request/request.h"

#include <stdlib.h>

#include "environment/environment.h"
#include "message/buffered.h"
#include "message/freed.h"
#include "message/pairing.h"

struct weft_mpi_request *weft_mpi_vacant_requests;

int weft_mpi_request_allocate(struct weft_mpi_request **request) {
    struct weft_mpi_request *made = calloc(1, sizeof *made);
    int code = weft_mpi_handle_adopt(WEFT_MPI_REQUEST, made);
    if (!code) *request = made;
    return code;
}

int weft_mpi_request_fail(const char *function, struct weft_mpi_request *request,
                          weft_status status, MPI_Request *handle) {
    const void *owner = request->owner;
    *handle = MPI_REQUEST_NULL;
    weft_mpi_request_recycle(request);
    return weft_mpi_raise_status(owner, function, status);
}

static bool is_transfer(const struct weft_mpi_request *request) {
    return request->kind == WEFT_MPI_SEND_REQUEST || request->kind == WEFT_MPI_RECEIVE_REQUEST;
}

void weft_mpi_request_make_persistent(struct weft_mpi_request *request) {
    weft_mpi_comm_retain((struct weft_mpi_comm *)request->owner);
    request->is_persistent = true;
    request->is_active = false;
}

void weft_mpi_request_unprepare(struct weft_mpi_request *request) {
    request->is_persistent = false;
    if (is_transfer(request))
        weft_mpi_type_release(request->transfer.data.type);
    else
        request->operation.free(request);
    weft_mpi_comm_release((struct weft_mpi_comm *)request->owner);
}

const void *weft_mpi_request_owner(const struct weft_mpi_request *request) {
    if (!request || !request->owner) return NULL;
    bool is_there =
        request->is_persistent ||
        weft_mpi_handle_object(request->owner_kind, request->owner_handle) == request->owner;
    return is_there ? request->owner : NULL;
}

static int find(const MPI_Request *handle, struct weft_mpi_request **request) {
    *request = handle ? weft_mpi_request_of(*handle) : NULL;
    if (*request) return MPI_SUCCESS;
    return handle ? weft_mpi_bad_handle(WEFT_MPI_REQUEST, WEFT_MPI_NUMBER(*handle))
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
        code = is_transfer(request) ? weft_mpi_transfer_start(&request->transfer, &request->inner)
                                    : request->operation.start(request);
        request->is_active = code == MPI_SUCCESS;
    }
    return code ? weft_mpi_raise(weft_mpi_request_owner(request), function, code) : code;
}

int weft_mpi_start(MPI_Request *handle) { return start("MPI_Start", handle); }

int weft_mpi_startall(int count, MPI_Request *handles) {
    const char *function = "MPI_Startall";
    if (count < 0)
        return weft_mpi_raise(NULL, function, weft_mpi_negative(MPI_ERR_COUNT, "count", count));
    int code = MPI_SUCCESS;
    for (int i = 0; i < count && !code; i++) code = start(function, handles ? &handles[i] : NULL);
    return code;
}

int weft_mpi_request_free(MPI_Request *handle) {
    const char *function = "MPI_Request_free";
    struct weft_mpi_request *freed;
    int code = find(handle, &freed);
    if (!freed) return weft_mpi_raise(NULL, function, code);
    weft_request *inner = freed->inner;
    if (inner && freed->kind == WEFT_MPI_SEND_REQUEST && weft_mpi_ends_at_exit()) {
        weft_mpi_watch_freed_send(weft_mpi_request_owner(freed), inner);
        inner = NULL;
    }
    const void *window =
        freed->kind == WEFT_MPI_WINDOW_REQUEST ? weft_mpi_request_owner(freed) : NULL;
    /* A generalized request keeps its handle for MPI_Grequest_complete, until its free callback. */
    if (freed->kind == WEFT_MPI_GENERALIZED_REQUEST) {
        freed->callbacks.is_abandoned = true;
    } else {
        weft_mpi_request_recycle(freed);
    }
    *handle = MPI_REQUEST_NULL;
    if (inner) code = weft_mpi_callback_code(weft_request_free(&inner));
    return weft_mpi_raise(window, function, code);
}

int weft_mpi_cancel(struct weft_mpi_request **request) {
    const struct weft_mpi_request *cancelled = *request;
    if (!cancelled->is_active)
        return weft_mpi_error(MPI_ERR_REQUEST, "an inactive request cannot be cancelled");
    if (cancelled->kind == WEFT_MPI_COLLECTIVE_REQUEST ||
        cancelled->kind == WEFT_MPI_WINDOW_REQUEST)
        return weft_mpi_error(MPI_ERR_REQUEST,
                              "a collective or one-sided operation cannot be cancelled");
    if (!cancelled->inner) return MPI_SUCCESS;
    return weft_mpi_callback_code(weft_request_cancel(cancelled->inner));
}

static void destroy(void *object) {
    struct weft_mpi_request *request = object;
    if (request->is_persistent) weft_mpi_request_unprepare(request);
    free(request);
}

void weft_mpi_requests_stop(void) {
    weft_mpi_flush_all();
    weft_mpi_detach(&weft_mpi_process_buffer, NULL, NULL);
    weft_mpi_pairing_stop();
    weft_mpi_messages_stop();
    weft_mpi_generalized_stop();
    weft_mpi_handles_clear(WEFT_MPI_REQUEST, destroy);
    weft_mpi_vacant_requests = NULL;
}

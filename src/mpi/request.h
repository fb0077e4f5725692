/* MPI's requests: a request of Weft, and what it takes to report it in MPI's terms. Functions that
 * return a code have not raised it. */
#ifndef WEFT_MPI_REQUEST_H
#define WEFT_MPI_REQUEST_H

#include "message.h"

#pragma GCC visibility push(hidden)

enum weft_mpi_request_kind {
    WEFT_MPI_VACANT,        /* kept for reuse, with its handle */
    WEFT_MPI_OTHER_REQUEST, /* of a collective */
    WEFT_MPI_WINDOW_REQUEST,
    WEFT_MPI_SEND_REQUEST,
    WEFT_MPI_RECEIVE_REQUEST,
    WEFT_MPI_GENERALIZED_REQUEST
};

struct weft_mpi_callbacks {
    MPI_Grequest_query_function *query;
    MPI_Grequest_free_function *free;
    MPI_Grequest_cancel_function *cancel;
    void *extra_state;
    weft_request *completion; /* the inner request, which outlasts the program's handle */
    bool is_abandoned;
};

/* A persistent collective. It holds its communicator. */
struct weft_mpi_prepared {
    struct weft_mpi_comm *comm;
    weft_persistent *inner;
    struct weft_mpi_combiner *combiner; /* null unless the operation is the program's own */
};

struct weft_mpi_request {
    enum weft_mpi_request_kind kind;
    MPI_Request handle;
    weft_request *inner; /* null if the request is inactive, or was complete from the start */
    bool is_active;
    bool is_persistent;
    int peer_offset;
    /* No reference: errors go to the communicator only while its handle still leads to it. */
    MPI_Comm comm_handle;
    const struct weft_mpi_comm *comm;
    union {
        struct weft_mpi_request *next_vacant;
        struct weft_mpi_transfer persistent; /* holds its communicator and its type */
        struct weft_mpi_prepared collective;
        struct weft_mpi_callbacks callbacks;
        MPI_Win window;
    };
};

/* Null for a handle that is not a request of the program. */
static inline struct weft_mpi_request *weft_mpi_request_of(MPI_Request handle) {
    struct weft_mpi_request *request = weft_mpi_handle_object(WEFT_MPI_REQUEST, handle);
    return request && request->kind != WEFT_MPI_VACANT ? request : NULL;
}

/* What the next two need. */
extern struct weft_mpi_request *weft_mpi_vacant_requests;
int weft_mpi_request_allocate(struct weft_mpi_request **request);
void weft_mpi_request_unprepare(struct weft_mpi_request *request);

/* Makes an active request without an inner one. `comm` may be null. */
static inline int weft_mpi_request_new(enum weft_mpi_request_kind kind,
                                       const struct weft_mpi_comm *comm,
                                       struct weft_mpi_request **request) {
    weft_mpi_lock();
    struct weft_mpi_request *made = weft_mpi_vacant_requests;
    if (made) weft_mpi_vacant_requests = made->next_vacant;
    weft_mpi_unlock();
    int code = made ? MPI_SUCCESS : weft_mpi_request_allocate(&made);
    if (code) return code;
    made->kind = kind;
    made->inner = NULL;
    made->is_active = true;
    made->comm = comm;
    made->comm_handle = comm ? comm->object.handle : MPI_COMM_NULL;
    made->peer_offset = comm ? comm->peer_offset : 0;
    *request = made;
    return MPI_SUCCESS;
}

static inline void weft_mpi_request_recycle(struct weft_mpi_request *request) {
    if (request->is_persistent) weft_mpi_request_unprepare(request);
    request->kind = WEFT_MPI_VACANT;
    weft_mpi_lock();
    request->next_vacant = weft_mpi_vacant_requests;
    weft_mpi_vacant_requests = request;
    weft_mpi_unlock();
}

/* Makes an MPI request, with an empty status, of a one-sided operation's. Null stands for one that
 * is already complete. It takes over the request even if it fails. */
int weft_mpi_request_wrap(weft_request *request, MPI_Win window, MPI_Request *handle);

/* Where the request's errors go; null for MPI_COMM_WORLD. */
const struct weft_mpi_object *weft_mpi_request_owner(const struct weft_mpi_request *request);

/* The code for the outcome of a request of Weft. */
static inline int weft_mpi_outcome(const weft_request_info *info) {
    return info->status == WEFT_ERR_CALLBACK ? info->callback_error : weft_mpi_code(info->status);
}

/* The same for a call that may have run a callback of a generalized request on this thread. */
int weft_mpi_callback_code(weft_status status);

/* MPI_Wait on behalf of another function. It raises the error. */
int weft_mpi_wait(const char *function, MPI_Request *handle, MPI_Status *status);

/* In MPI_Finalize, while Weft and the communicators still work: completes buffered sends, and frees
 * the requests and messages that the program left, without calling the program's callbacks. */
void weft_mpi_requests_stop(void);

#pragma GCC visibility pop

#endif

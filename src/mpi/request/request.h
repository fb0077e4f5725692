/* MPI's requests: a request of Weft, and what it takes to report it in MPI's terms. */
#ifndef WEFT_MPI_REQUEST_H
#define WEFT_MPI_REQUEST_H

#include "message/message.h"
#include "request/status.h"

#pragma GCC visibility push(hidden)

enum weft_mpi_request_kind {
    WEFT_MPI_VACANT, /* kept for reuse, with its handle */
    WEFT_MPI_COLLECTIVE_REQUEST,
    WEFT_MPI_WINDOW_REQUEST,
    WEFT_MPI_SEND_REQUEST,
    WEFT_MPI_RECEIVE_REQUEST,
    /* The inner request of these is a generalized one of Weft, whose query callback gives the
     * status as MPI reports it, and returns an MPI code. */
    WEFT_MPI_GENERALIZED_REQUEST, /* the program's */
    WEFT_MPI_COMPOSITE_REQUEST    /* the front end's */
};

struct weft_mpi_callbacks {
    MPI_Grequest_query_function *query;
    MPI_Grequest_free_function *free;
    MPI_Grequest_cancel_function *cancel;
    int (*poll)(void *extra_state, MPI_Status *status);
    void *extra_state;
    weft_request *completion; /* the inner request, which outlasts the program's handle */
    bool is_abandoned;
};

/* A persistent operation other than a send or a receive. */
struct weft_mpi_operation {
    int (*start)(struct weft_mpi_request *request); /* gives it its inner request */
    void (*free)(struct weft_mpi_request *request); /* which may be active */
    void *state;
    void *context;
};

struct weft_mpi_request {
    int handle;
    enum weft_mpi_request_kind kind;
    weft_request *inner; /* null if the request is inactive, or was complete from the start */
    bool is_active;
    bool is_persistent;
    int peer_offset;
    /* Errors go to the owner only while its handle still leads to it. That of a persistent request
     * is a communicator, which it holds. */
    int owner_handle;
    enum weft_mpi_kind owner_kind;
    const void *owner;
    union {
        struct weft_mpi_request *next_vacant;
        struct weft_mpi_transfer transfer; /* of a persistent send or receive; holds its type */
        struct weft_mpi_operation operation;
        struct weft_mpi_callbacks callbacks;
    };
};

/* Null for a handle that is not a request of the program. */
static inline struct weft_mpi_request *weft_mpi_request_of(MPI_Request handle) {
    struct weft_mpi_request *request =
        weft_mpi_handle_object(WEFT_MPI_REQUEST, WEFT_MPI_NUMBER(handle));
    return request && request->kind != WEFT_MPI_VACANT ? request : NULL;
}

/* What the inline functions need. */
extern struct weft_mpi_request *weft_mpi_vacant_requests;
int weft_mpi_request_allocate(struct weft_mpi_request **request);
void weft_mpi_request_unprepare(struct weft_mpi_request *request);

static inline void weft_mpi_request_activate(struct weft_mpi_request *request,
                                             enum weft_mpi_request_kind kind,
                                             const struct weft_mpi_object *owner) {
    request->kind = kind;
    request->inner = NULL;
    request->is_active = true;
    request->owner = owner;
    if (owner) request->owner_handle = owner->handle;
    if (owner) request->owner_kind = owner->kind;
    if (kind == WEFT_MPI_RECEIVE_REQUEST)
        request->peer_offset = owner ? ((const struct weft_mpi_comm *)owner)->peer_offset : 0;
}

/* weft_mpi_request_new for shortcuts: null unless there is a vacant request. */
static inline struct weft_mpi_request *weft_mpi_request_reuse(enum weft_mpi_request_kind kind,
                                                              const void *owner) {
    weft_mpi_lock();
    struct weft_mpi_request *request = weft_mpi_vacant_requests;
    if (request) weft_mpi_vacant_requests = request->next_vacant;
    weft_mpi_unlock();
    if (request) weft_mpi_request_activate(request, kind, owner);
    return request;
}

/* Makes an active request without an inner one. The owner is as for weft_mpi_raise. */
static inline int weft_mpi_request_new(enum weft_mpi_request_kind kind, const void *owner,
                                       struct weft_mpi_request **request) {
    *request = weft_mpi_request_reuse(kind, owner);
    if (*request) return MPI_SUCCESS;
    int code = weft_mpi_request_allocate(request);
    if (!code) weft_mpi_request_activate(*request, kind, owner);
    return code;
}

static inline void weft_mpi_request_recycle(struct weft_mpi_request *request) {
    if (request->is_persistent) weft_mpi_request_unprepare(request);
    request->kind = WEFT_MPI_VACANT;
    weft_mpi_lock();
    request->next_vacant = weft_mpi_vacant_requests;
    weft_mpi_vacant_requests = request;
    weft_mpi_unlock();
}

/* Returns the code. If that is a failure, it recycles the new request and leaves null. */
static inline int weft_mpi_request_keep_if(int code, struct weft_mpi_request **request) {
    if (code) {
        weft_mpi_request_recycle(*request);
        *request = NULL;
    }
    return code;
}

/* The same for a shortcut whose start has failed. It raises the error. */
__attribute__((cold)) int weft_mpi_request_fail(const char *function,
                                                struct weft_mpi_request *request,
                                                weft_status status, MPI_Request *handle);

/* For a new request on a communicator, whose transfer or operation has been filled in. */
void weft_mpi_request_make_persistent(struct weft_mpi_request *request);

/* Where the request's errors go, or null. The request may be null too. */
const void *weft_mpi_request_owner(const struct weft_mpi_request *request);

/* Fills a finished request's status. `info` is null for one that was complete from the start. */
static inline void weft_mpi_request_report(const struct weft_mpi_request *request,
                                           const weft_request_info *info, MPI_Status *status) {
    if (status == MPI_STATUS_IGNORE) return;
    if (request->kind == WEFT_MPI_RECEIVE_REQUEST && !info) {
        weft_mpi_status_fill_none(status);
    } else if (request->kind == WEFT_MPI_RECEIVE_REQUEST && !info->cancelled) {
        weft_mpi_status_fill(status, info->source - request->peer_offset, info->tag, info->bytes,
                             false);
    } else if (request->kind >= WEFT_MPI_GENERALIZED_REQUEST && info) {
        weft_mpi_status_fill(status, info->source, info->tag, info->bytes, info->cancelled);
    } else {
        weft_mpi_status_fill(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0, info && info->cancelled);
    }
}

/* The code for the outcome of a request of Weft. */
static inline int weft_mpi_outcome(const weft_request_info *info) {
    return info->status == WEFT_ERR_CALLBACK ? info->callback_error : weft_mpi_code(info->status);
}

/* The same for a call that may have run a callback of a generalized request on this thread. */
int weft_mpi_callback_code(weft_status status);

/* MPI_Grequest_start, with a poll callback or without. */
int weft_mpi_generalized_start(const struct weft_mpi_callbacks *callbacks,
                               struct weft_mpi_request **request);

/* From then on, no callback of the program runs. */
void weft_mpi_generalized_stop(void);

/* MPI_Wait for a request that the program never sees. It raises nothing. */
int weft_mpi_request_wait(struct weft_mpi_request *request, MPI_Status *status);

/* At the end, while Weft and the communicators still work: completes buffered sends, and frees the
 * requests and messages that the program left, without calling the program's callbacks. */
void weft_mpi_requests_stop(void);

#pragma GCC visibility pop

#endif

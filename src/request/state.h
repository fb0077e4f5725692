/* The inside of a request. Everything here needs the worker's lock, unless noted. */
#ifndef WEFT_REQUEST_STATE_H
#define WEFT_REQUEST_STATE_H

#include "base/list.h"
#include "dispatch/dispatch.h"
#include "request/request.h"

enum weft_request_stage {
    WEFT_REQUEST_PENDING,
    WEFT_REQUEST_DUE,     /* finished, with a callback to run */
    WEFT_REQUEST_CALLING, /* that callback is running */
    WEFT_REQUEST_DONE
};

/* A wait or test that has claimed some requests. */
struct weft_request_claim {
    size_t done;
    const void *thread; /* its weft_thread_id */
};

/* What only a generalized request has. */
struct weft_generalized {
    weft_request_callbacks callbacks;
    void *context;
    atomic_uint marks;            /* written without the lock */
    weft_request *next_completed; /* so is this, by the thread that completes the request */
    unsigned busy;                /* its poll and cancel callbacks that are running */
    bool finish_when_idle;
    bool watched; /* progress must notice its completion, since no wait may */
};

struct weft_request {
    struct weft_link link; /* in the pool, the polled list or the due list */
    struct weft_requests *owner;
    enum weft_request_stage stage;
    unsigned holds; /* the handle, the maker, and calls that have let go of the lock */
    bool has_handle;
    bool is_generalized;
    bool has_callback;
    bool must_be_read; /* see weft_request_require_reading */
    struct weft_request_claim *claim;
    weft_request_info info;
    char *detail;
    const struct weft_request_ops *ops;
    void *operation;

    /* Set only where the flags above say so. */
    void (*callback)(const weft_request_info *info, void *context);
    void *callback_context;
    const void *caller; /* the weft_thread_id, while the stage is CALLING */
    struct weft_generalized generalized;
};

/* A worker's requests. */
struct weft_requests {
    struct weft_worker *worker;
    struct weft_request_slab *slabs;
    struct weft_link *unused;

    struct weft_task callback_task; /* added while any request is due or watched */
    struct weft_list due;
    size_t due_count;
    size_t watched_count;
    struct weft_list polled; /* the watched requests that have a poll callback */
    size_t polled_count;

    /* Without the lock: a stack of completed generalized requests. */
    _Atomic(weft_request *) completed;
};

/* pool.c */
bool weft_request_pool_grow(struct weft_requests *requests);
void weft_request_recycle(weft_request *request);
void weft_request_pool_stop(struct weft_requests *requests);

/* For a request that nothing holds, and that has no detail. */
static inline void weft_request_put_back(weft_request *request) {
    request->link.next = request->owner->unused;
    request->owner->unused = &request->link;
}

static inline void weft_request_release(weft_request *request) {
    assert(request->holds > 0);
    if (--request->holds == 0) weft_request_recycle(request);
}

/* Makes the request one that a wait reports, and drops the maker's hold. */
static inline void weft_request_settle(weft_request *request) {
    struct weft_request_claim *claim = request->claim;
    request->stage = WEFT_REQUEST_DONE;
    if (claim) {
        claim->done++;
        if (claim->thread != weft_thread_id()) weft_notify(request->owner->worker);
    }
    weft_request_release(request);
}

/* request.c */
weft_status weft_request_check(const char *call, const weft_request *request);
bool weft_request_run_callbacks(struct weft_requests *requests);

/* The outcome of a finished request, with this thread's detail set if it failed. Lets go of the
 * lock to query a generalized request. */
weft_status weft_request_outcome(weft_request *request, weft_request_info *info);

/* The same, and then frees the request. */
weft_status weft_request_retire(weft_request *request, weft_request_info *info);

/* generalized.c; all but the first two may let go of the lock for a callback. */
bool weft_generalized_collect(struct weft_requests *requests);
void weft_generalized_watch(weft_request *request);
bool weft_generalized_poll(struct weft_requests *requests);
void weft_generalized_query(weft_request *request, weft_request_info *info);
void weft_generalized_free(weft_request *request, weft_request_info *info);
weft_status weft_generalized_abandon(weft_request *request);
weft_status weft_generalized_cancel(weft_request *request);
void weft_generalized_stop(struct weft_requests *requests);

#endif

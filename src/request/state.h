/* The inside of a request. Everything here needs the engine, unless noted. */
#ifndef WEFT_REQUEST_STATE_H
#define WEFT_REQUEST_STATE_H

#include "base/list.h"
#include "dispatch/engine.h"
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
    const struct weft_thread *thread;
};

/* What only a generalized request has. */
struct weft_generalized {
    weft_request_callbacks callbacks;
    void *context;
    atomic_uint marks;            /* the one field that is written without the engine... */
    weft_request *next_completed; /* ...but for this, by the thread that completes it */
    unsigned busy;                /* its poll and cancel callbacks that are running */
    bool finish_when_idle;
    bool watched; /* progress looks after it */
};

struct weft_request {
    struct weft_link link; /* in the pool, the watched list or the due list */
    enum weft_request_stage stage;
    unsigned holds; /* the handle, the maker, and calls that have left the engine */
    bool has_handle;
    bool is_generalized;
    bool has_callback;
    struct weft_request_claim *claim;
    weft_request_info info;
    char *detail;
    const struct weft_request_ops *ops;
    void *operation;

    /* Set only where the flags above say so. */
    void (*callback)(const weft_request_info *info, void *context);
    void *callback_context;
    const struct weft_thread *caller; /* while the stage is CALLING */
    struct weft_generalized generalized;
};

/* What null requests and plain successes report. */
#define WEFT_EMPTY_INFO ((weft_request_info){.source = -1, .tag = -1})

/* pool.c */
void weft_request_release(weft_request *request);
void weft_request_pool_stop(void);

/* request.c */
weft_status weft_request_check(const char *call, const weft_request *request);
void weft_request_task_add(void);
bool weft_request_callbacks_due(void);
bool weft_request_run_callbacks(void);

/* The outcome of a finished request, with this thread's detail set if it failed. Leaves the engine
 * to query a generalized request. */
weft_status weft_request_outcome(weft_request *request, weft_request_info *info);

/* The same, and then frees the request. */
weft_status weft_request_retire(weft_request *request, weft_request_info *info);

/* generalized.c; all but the first three may leave the engine for a callback. */
bool weft_generalized_collect(void);
void weft_generalized_watch(weft_request *request);
bool weft_generalized_any_watched(void);
bool weft_generalized_poll(void);
void weft_generalized_query(weft_request *request, weft_request_info *info);
void weft_generalized_free(weft_request *request, weft_request_info *info);
weft_status weft_generalized_abandon(weft_request *request);
weft_status weft_generalized_cancel(weft_request *request);
void weft_generalized_stop(void);

#endif

/* Requests, as the layers that make them see them. With the worker's lock held. */
#ifndef WEFT_REQUEST_REQUEST_H
#define WEFT_REQUEST_REQUEST_H

#include "dispatch/worker.h"
#include "weft/request.h"

/* What the maker of a request can do for it. Each may be null. */
struct weft_request_ops {
    /* Tries to cancel; if that works the maker finishes the request, now or later, as cancelled. */
    void (*cancel)(void *operation);
    /* Completes "waiting for ...". */
    void (*describe)(void *operation, char *text, size_t size);
    /* As a weft_waiter's `unpark_peers`. */
    bool (*unpark_peer)(void *operation, bool will_sleep);
};

/* What null requests and plain successes report. */
#define WEFT_EMPTY_INFO ((weft_request_info){.source = -1, .tag = -1})

/* `ops` may be null, and is not used after weft_request_finish. */
weft_status weft_request_new(struct weft_worker *worker, const struct weft_request_ops *ops,
                             void *operation, weft_request **request);

/* Ends the maker's part, from any polling thread. `info` is null for plain success; if its status
 * is a failure, `detail` says why. */
void weft_request_finish(weft_request *request, const weft_request_info *info, const char *detail);

/* Whether the program can still learn the outcome, through its handle or a callback. */
bool weft_request_is_heard(const weft_request *request);

/* For a request that is about to fail, if nothing else will tell the program. Should the program
 * free it without having read the outcome, weft_request_free returns the failure. */
void weft_request_require_reading(weft_request *request);

/* For a request that the library has started for itself. Once that has finished, frees it, gives
 * its outcome with this thread's detail, and returns true. */
bool weft_request_collect(weft_request **request, weft_status *status);

void weft_requests_start(struct weft_worker *worker);

/* The first runs the completion callbacks that are due. The second frees every request, without
 * calling back. */
void weft_requests_run_last_callbacks(struct weft_worker *worker);
void weft_requests_stop(struct weft_worker *worker);

#endif

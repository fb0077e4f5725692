/* Making and finishing a request without a call, for makers of very many small ones. With the
 * worker's lock held. */
#ifndef WEFT_REQUEST_QUICK_H
#define WEFT_REQUEST_QUICK_H

#include "request/state.h"

/* Makes sure that there is a request to take. False if there is no memory. */
static inline bool weft_request_reserve(struct weft_worker *worker) {
    return worker->requests->unused || weft_request_pool_grow(worker->requests);
}

/* weft_request_new, after weft_request_reserve. */
static inline weft_request *weft_request_take(struct weft_worker *worker,
                                              const struct weft_request_ops *ops, void *operation) {
    struct weft_requests *requests = worker->requests;
    weft_request *made = WEFT_CONTAINER(requests->unused, weft_request, link);
    requests->unused = made->link.next;
    made->stage = WEFT_REQUEST_PENDING;
    made->holds = 2;
    made->has_handle = true;
    made->is_generalized = false;
    made->has_callback = false;
    made->must_be_read = false;
    made->claim = NULL;
    made->info = WEFT_EMPTY_INFO;
    made->ops = ops;
    made->operation = operation;
    return made;
}

/* The same for an operation that has succeeded already. */
static inline weft_request *weft_request_take_done(struct weft_worker *worker, int source, int tag,
                                                   size_t bytes) {
    weft_request *made = weft_request_take(worker, NULL, NULL);
    made->stage = WEFT_REQUEST_DONE;
    made->holds = 1;
    made->info.source = source;
    made->info.tag = tag;
    made->info.bytes = bytes;
    return made;
}

/* weft_request_finish for a success, of a request that is not generalized. */
static inline void weft_request_succeed(weft_request *request, int source, int tag, size_t bytes) {
    request->info.source = source;
    request->info.tag = tag;
    request->info.bytes = bytes;
    if (request->has_callback) {
        weft_request_finish(request, NULL, NULL);
    } else {
        weft_request_settle(request);
    }
}

#endif

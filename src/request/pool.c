/* The memory of requests. It is kept until finalize, so a stale handle can be recognised. */
#include "base/error.h"
#include "request/state.h"

#include <stdlib.h>

enum { SLAB_REQUESTS = 128 };

struct weft_request_slab {
    struct weft_request_slab *next;
    weft_request requests[SLAB_REQUESTS];
};

static void put_back(weft_request *request) {
    request->link.next = request->owner->unused;
    request->owner->unused = &request->link;
}

static bool grow(struct weft_requests *requests) {
    struct weft_request_slab *slab = calloc(1, sizeof *slab);
    if (!slab) return false;
    slab->next = requests->slabs;
    requests->slabs = slab;
    for (size_t i = SLAB_REQUESTS; i > 0; i--) {
        slab->requests[i - 1].owner = requests;
        put_back(&slab->requests[i - 1]);
    }
    return true;
}

weft_status weft_request_new(struct weft_worker *worker, const struct weft_request_ops *ops,
                             void *operation, weft_request **request) {
    struct weft_requests *requests = worker->requests;
    if (!requests->unused && !grow(requests))
        return weft_fail(WEFT_ERR_NO_MEMORY, "no memory for another request");
    weft_request *made = WEFT_CONTAINER(requests->unused, weft_request, link);
    requests->unused = requests->unused->next;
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
    *request = made;
    return WEFT_OK;
}

void weft_request_release(weft_request *request) {
    assert(request->holds > 0);
    if (--request->holds > 0) return;
    if (request->detail) {
        free(request->detail);
        request->detail = NULL;
    }
    put_back(request);
}

void weft_request_pool_stop(struct weft_requests *requests) {
    while (requests->slabs) {
        struct weft_request_slab *slab = requests->slabs;
        requests->slabs = slab->next;
        for (size_t i = 0; i < SLAB_REQUESTS; i++) free(slab->requests[i].detail);
        free(slab);
    }
}

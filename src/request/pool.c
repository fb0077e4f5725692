/* The memory of requests. It is kept until finalize, so a stale handle can be recognised. */
#include "base/error.h"
#include "request/quick.h"

#include <stdlib.h>

enum { SLAB_REQUESTS = 128 };

struct weft_request_slab {
    struct weft_request_slab *next;
    weft_request requests[SLAB_REQUESTS];
};

bool weft_request_pool_grow(struct weft_requests *requests) {
    struct weft_request_slab *slab = calloc(1, sizeof *slab);
    if (!slab) return false;
    slab->next = requests->slabs;
    requests->slabs = slab;
    for (size_t i = SLAB_REQUESTS; i > 0; i--) {
        slab->requests[i - 1].owner = requests;
        weft_request_put_back(&slab->requests[i - 1]);
    }
    return true;
}

weft_status weft_request_new(struct weft_worker *worker, const struct weft_request_ops *ops,
                             void *operation, weft_request **request) {
    if (!weft_request_reserve(worker))
        return weft_fail(WEFT_ERR_NO_MEMORY, "no memory for another request");
    *request = weft_request_take(worker, ops, operation);
    return WEFT_OK;
}

void weft_request_recycle(weft_request *request) {
    if (request->detail) {
        free(request->detail);
        request->detail = NULL;
    }
    weft_request_put_back(request);
}

void weft_request_pool_stop(struct weft_requests *requests) {
    while (requests->slabs) {
        struct weft_request_slab *slab = requests->slabs;
        requests->slabs = slab->next;
        for (size_t i = 0; i < SLAB_REQUESTS; i++) free(slab->requests[i].detail);
        free(slab);
    }
}

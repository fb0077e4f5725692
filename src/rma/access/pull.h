/* A large accumulate that its target reads from the origin's memory, a piece at a time. Between
 * cores that share no cache, that is much faster than passing it through the queue. Only for peers
 * whose transport copies directly. With the worker's lock held. */
#ifndef WEFT_RMA_ACCESS_PULL_H
#define WEFT_RMA_ACCESS_PULL_H

#include "rma/access/operation.h"

/* In the lane of the fragments, and so in order with them. */
struct weft_pull_request {
    uint32_t window; /* the target's number for it */
    uint32_t origin; /* its rank in the window */
    uint32_t type;
    uint32_t op;
    uint64_t offset;
    uint64_t bytes;
    struct weft_remote_memory source;
};

struct weft_pull_answer {
    uint32_t window;
    uint32_t target;
    uint64_t bytes; /* that are applied; fewer than asked for if the source could not be read */
};

/* Bounds how long a target's poll takes. */
enum { WEFT_LARGEST_PULL = 1 << 20 };

void weft_pulls_start(struct weft_worker *worker);

/* For an accumulate of one block, in an epoch that has begun at the target. Returns when the target
 * has applied it, or with the rest in fragments if that could not read it. */
weft_status weft_pull(const struct weft_operation *operation);

#endif

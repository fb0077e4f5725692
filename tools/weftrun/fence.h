/* The head's part in a PMI barrier or allgather. Each host arrives once for all its ranks, and all
 * get one answer, with the pairs that were put since the last. No I/O. */
#ifndef WEFTRUN_FENCE_H
#define WEFTRUN_FENCE_H

#include "message.h"
#include "plan.h"

struct fence {
    const struct plan *plan;
    const int *host_of_rank;
    void (*broadcast)(void *context, struct message message);
    void *context;

    bool is_awaited; /* by some rank */
    bool gathering;
    int arrivals;
    bool *has_arrived;     /* by host */
    struct buffer *shares; /* by host: the size and the bytes of each rank */
    size_t gathered;
    struct buffer pairs;
};

/* The caller sets `broadcast` and `context` afterwards. */
void fence_open(struct fence *fence, const struct plan *plan, const int *host_of_rank);
void fence_close(struct fence *fence);

enum fence_result { FENCE_FINE, FENCE_DAMAGED, FENCE_REFUSED };

/* Takes a MESSAGE_PAIRS, MESSAGE_WAITING or MESSAGE_ARRIVED. A refusal fills in the problem. */
enum fence_result fence_hear(struct fence *fence, const struct message *message,
                             struct problem *problem);

#endif

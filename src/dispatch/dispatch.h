/* Starting and stopping dispatch, and what it knows of the job. */
#ifndef WEFT_DISPATCH_DISPATCH_H
#define WEFT_DISPATCH_DISPATCH_H

#include "transport/transport.h"

struct weft_dispatch_config {
    int rank;
    int size;
    const int *node_of;          /* of each rank; must outlive dispatch */
    struct weft_transport *near; /* serves this node, this rank included */
    struct weft_transport *far;  /* null if the job has one node */
    bool threads;                /* several threads of the program may call at once */
    bool oversubscribed;         /* this machine's ranks outnumber their cores */
};

extern struct weft_dispatch_config weft_job __attribute__((visibility("hidden")));

/* No frame is read before the first wait or weft_helpers_start, so upper layers can register
 * their records in between. */
weft_status weft_dispatch_start(const struct weft_dispatch_config *config);
weft_status weft_helpers_start(void);

/* With the engine held: waits until every record that this rank has sent so far has been handled
 * by its target. Returns how many active messages this rank has sent in all, replies included, so
 * that finalize can repeat until the job's total stands still. */
uint64_t weft_dispatch_drain(void);

/* Without the engine. The transports are the caller's to close afterwards. */
void weft_helpers_stop(void);
void weft_dispatch_stop(void);

/* With the engine held: the transport's `direct`, with progress kept going until it is done. */
bool weft_direct_start(struct weft_direct *direct);

/* Whether this thread is in an active message's handler; and a jump to just after that handler's
 * call. A handler that ends the job never returns, but the poll around it has to. */
bool weft_handler_can_be_abandoned(void);
__attribute__((noreturn)) void weft_handler_abandon(void);

static inline bool weft_is_near(int peer) {
    return weft_job.node_of[peer] == weft_job.node_of[weft_job.rank];
}

static inline struct weft_transport *weft_route(int peer) {
    return weft_is_near(peer) ? weft_job.near : weft_job.far;
}

#endif

/* Waiting for a condition while making progress. */
#ifndef WEFT_DISPATCH_WAIT_H
#define WEFT_DISPATCH_WAIT_H

#include "dispatch/worker.h"

struct weft_waiter {
    /* Asked with the lock held: first, and after anything that may have changed the answer. */
    bool (*done)(void *context);
    /* Completes "waiting for ...", for the report of a long wait. */
    void (*describe)(void *context, char *text, size_t size);
    void *context;
    /* If this points to a number other than -1, the one peer whose library must act. Its progress
     * thread is woken if it does not. */
    const int *peer;
    /* What is awaited completes with an error of its own if a peer that it needs is lost. */
    bool fails_by_itself;
    /* `done` may look at a window's memory, which a peer's plain store or RDMA changes without a
     * wake-up. Sleeps then last at most an eighth of the wait so far, and at most 10 ms. */
    bool watches_windows;
    /* May be null. For a wait that may need several peers: calls weft_unpark_if_computing for each
     * whose library must act, and returns whether any was. Asked only once the wait has stalled. */
    bool (*unpark_peers)(void *context);
};

/* With the lock held, and not from inside progress. Makes progress until `done`: spins or yields
 * for WEFT_SPIN_TIME, and then sleeps until a frame, a finished transfer, a timer, weft_notify or
 * weft_wake_peer. Other threads and the program's callbacks get the lock meanwhile.
 *
 * Unless the waiter fails by itself, the wait ends with WEFT_ERR_NETWORK when its `peer` is lost,
 * or, if it names none, when any peer is. */
weft_status weft_await(struct weft_worker *worker, const struct weft_waiter *waiter);

/* Has a progress thread look at the queue of a peer on this node whose program computes, and
 * returns whether it is such a peer. The thread parks while its program is active, and for a while
 * after. */
bool weft_unpark_if_computing(const struct weft_worker *worker, int peer);

/* Wakes the waiting threads after a change that no frame brought. From any thread, with or without
 * the lock. */
static inline void weft_notify(const struct weft_worker *worker) {
    worker->node->ops->wake(worker->node, WEFT_SLEEPER_PROGRAM);
}

/* The same, but cheaper, for a change made with the lock held. */
static inline void weft_notify_sleepers(const struct weft_worker *worker) {
    if (worker->waits.sleepers > 0) weft_notify(worker);
}

/* Has every waiting thread report what it waits for. Safe in a signal handler. */
void weft_report_waits(struct weft_worker *worker);

#endif

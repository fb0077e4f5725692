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
    /* May be null. Unparks each peer whose library can end the wait, and returns whether there was
     * any. Asked once the wait has stalled, and a last time before it sleeps. */
    bool (*unpark_peers)(void *context, bool will_sleep);
};

/* With the lock held, and not from inside progress. Makes progress until `done`: spins or yields
 * for WEFT_SPIN_TIME, and then sleeps until a frame, a finished transfer, a timer, weft_notify or
 * weft_wake_peer. One that owns its core (core.h) polls on instead. Other threads and the program's
 * callbacks get the lock meanwhile.
 *
 * Unless the waiter fails by itself, the wait ends with WEFT_ERR_NETWORK when its `peer` is lost,
 * or, if it names none, when any peer is. */
weft_status weft_await(struct weft_worker *worker, const struct weft_waiter *waiter);

/* Has the progress thread of a peer on this node whose program computes look at its queue, and
 * returns whether it is such a peer. The thread parks while its program is active, and for a while
 * after. */
bool weft_unpark_if_computing(const struct weft_worker *worker, int peer);

/* The same, but only if the peer has a nonblocking operation that the thread could advance. The
 * thread takes the core from a rank that is already late. */
bool weft_unpark_if_overlapping(const struct weft_worker *worker, int peer);

static inline void weft_publish_activity(const struct weft_worker *worker,
                                         enum weft_activity activity) {
    /* Relaxed: peers take it as a hint. */
    atomic_store_explicit(worker->node->activity, activity, memory_order_relaxed);
}

/* These bracket a nonblocking message or collective. Peers hear of its end with the next wait. */
static inline void weft_overlap_begin(struct weft_worker *worker) {
    if (worker->waits.overlaps++ == 0 && worker->waits.waiters == 0)
        weft_publish_activity(worker, WEFT_COMPUTING_IN_OVERLAP);
}

static inline void weft_overlap_end(struct weft_worker *worker) { worker->waits.overlaps--; }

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

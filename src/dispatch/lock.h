/* The lock over a worker's state. It is not recursive.
 *
 * Unless several threads of the program may call at once, it is biased towards the program: the
 * program marks itself inside with a plain store, and a background thread that wants the lock pays
 * for both sides' fence with membarrier. Otherwise it is a mutex. tests/spin/worker_lock.pml is a
 * model. */
#ifndef WEFT_DISPATCH_LOCK_H
#define WEFT_DISPATCH_LOCK_H

#include "base/thread.h"
#include "dispatch/worker.h"

#include <assert.h>

/* Best called before the process has a second thread: the kernel then answers at once. */
bool weft_worker_lock_can_be_biased(void);

/* The slow parts of entering and leaving. */
void weft_worker_enter_contended(struct weft_worker *worker);
void weft_worker_leave_mutex(struct weft_worker *worker);

/* For the library's own threads: takes the lock unless the program has it. */
bool weft_worker_try_claim(struct weft_worker *worker);
void weft_worker_unclaim(struct weft_worker *worker);

/* Whether a thread of the program is waiting for the lock. */
bool weft_worker_is_wanted(const struct weft_worker *worker);

/* Offers the core, and the lock with it, to other threads for a moment. */
void weft_worker_yield(struct weft_worker *worker);

/* Whether the calling thread has the lock, as it does inside a handler. */
static inline bool weft_worker_is_held(const struct weft_worker *worker) {
    /* Relaxed: a thread can find its own id here only if it has stored it itself. */
    return atomic_load_explicit(&worker->lock.holder, memory_order_relaxed) == weft_thread_id();
}

static inline void weft_worker_enter(struct weft_worker *worker) {
    struct weft_worker_lock *lock = &worker->lock;
    assert(!weft_worker_is_held(worker));
    /* With the load below, one side of a Dekker exchange whose fence is the membarrier in
     * weft_worker_try_claim. The acquire pairs with the release in weft_worker_unclaim. */
    atomic_store_explicit(&lock->inside, true, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    if (atomic_load_explicit(&lock->claimed, memory_order_acquire))
        weft_worker_enter_contended(worker);
    atomic_store_explicit(&lock->holder, weft_thread_id(), memory_order_relaxed);
}

static inline void weft_worker_leave(struct weft_worker *worker) {
    struct weft_worker_lock *lock = &worker->lock;
    assert(weft_worker_is_held(worker) && !lock->in_background && !worker->polling.in_progress);
    atomic_store_explicit(&lock->holder, NULL, memory_order_relaxed);
    /* Pairs with the acquire in weft_worker_try_claim. */
    atomic_store_explicit(&lock->inside, false, memory_order_release);
    if (!lock->biased) weft_worker_leave_mutex(worker);
}

#endif

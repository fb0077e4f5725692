/* How the functions of weft.h reach a worker. They take none as an argument, so all of them use the
 * process's. Only they may: everything below them gets its worker from a parameter or an object. */
#ifndef WEFT_DISPATCH_CALL_H
#define WEFT_DISPATCH_CALL_H

#include "dispatch/lock.h"

extern struct weft_worker weft_process_worker __attribute__((visibility("hidden")));

/* The worker of a public call. */
static inline struct weft_worker *weft_call_worker(void) { return &weft_process_worker; }

/* The error for a call made while Weft is not running, or from a handler or the exit callback. */
__attribute__((cold)) weft_status weft_call_refuse(const char *call);
__attribute__((cold)) weft_status weft_call_begin_slowly(const char *call);

/* Takes the lock if nothing is unusual. Otherwise the caller must go through weft_call_begin. */
static inline bool weft_call_try_begin(void) {
    struct weft_worker *worker = weft_call_worker();
    /* Relaxed, as in weft_worker_is_running. WEFT_WORKER_EXITING matters only to the thread that
     * has stored it. */
    if (atomic_load_explicit(&worker->state, memory_order_relaxed) != WEFT_WORKER_RUNNING ||
        weft_worker_is_held(worker))
        return false;
    weft_worker_enter(worker);
    return true;
}

/* How a public call that may wait begins. It has the lock if, and only if, this succeeds, and then
 * ends with `return weft_call_end(status)`. */
static inline weft_status weft_call_begin(const char *call) {
    return weft_call_try_begin() ? WEFT_OK : weft_call_begin_slowly(call);
}

static inline weft_status weft_call_end(weft_status status) {
    weft_worker_leave(weft_call_worker());
    return status;
}

/* From now on the calling thread's public calls are refused, as in a handler. */
void weft_calls_refuse_this_thread(void);

void weft_poll_now(void);

/* For a public call that needs no communication, but that a program may repeat until another rank
 * acts: every so often, makes progress. Without the lock. */
static inline void weft_poll_now_and_then(void) {
    atomic_uint *left = &weft_call_worker()->calls_until_poll;
    /* Relaxed, and not one atomic step: a miscount only moves the next poll. */
    unsigned calls = atomic_load_explicit(left, memory_order_relaxed);
    if (calls == 0) {
        weft_poll_now();
    } else {
        atomic_store_explicit(left, calls - 1, memory_order_relaxed);
    }
}

#endif

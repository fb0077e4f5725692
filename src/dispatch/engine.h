/* The engine: one lock over all of a rank's communication state. */
#ifndef WEFT_DISPATCH_ENGINE_H
#define WEFT_DISPATCH_ENGINE_H

#include "weft/common.h"

#include <stdatomic.h>

/* Below the level "multiple" the lock is biased. The program marks itself inside with a plain
 * store, and a helper that wants the engine pays for both sides' fence with membarrier. */
struct weft_engine {
    atomic_bool running;
    atomic_bool inside;  /* a thread of the program holds the engine, or is about to */
    atomic_bool claimed; /* a helper does; always set where the lock is a plain mutex */
    bool biased;
};

struct weft_thread {
    unsigned depth; /* calls nest inside handlers */
    bool is_helper;
};

extern struct weft_engine weft_engine __attribute__((visibility("hidden")));
extern _Thread_local struct weft_thread weft_thread
    __attribute__((visibility("hidden"), tls_model("initial-exec")));

/* Best called before the process has a second thread: it then takes no time. */
void weft_engine_prepare(void);
void weft_engine_start(bool threads);
void weft_engine_stop(void);
void weft_engine_enter_contended(void);
void weft_engine_leave_mutex(void);
weft_status weft_engine_refuse(const char *call);

/* For helpers: takes the engine unless the program is inside. */
bool weft_engine_try_claim(void);
void weft_engine_unclaim(void);

/* Whether a thread of the program is waiting for the engine. */
bool weft_engine_wanted(void);

/* Lets other threads of the program have the engine for a moment. */
void weft_engine_share(void);

static inline bool weft_engine_running(void) {
    /* Relaxed: the program orders its own calls after weft_init. */
    return atomic_load_explicit(&weft_engine.running, memory_order_relaxed);
}

static inline void weft_engine_enter(void) {
    if (weft_thread.depth++ > 0) return;
    /* With the load below, one side of a Dekker exchange whose fence is the membarrier in
     * weft_engine_try_claim. The acquire pairs with the release in weft_engine_unclaim. */
    atomic_store_explicit(&weft_engine.inside, true, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    if (atomic_load_explicit(&weft_engine.claimed, memory_order_acquire))
        weft_engine_enter_contended();
}

static inline void weft_engine_leave(void) {
    if (--weft_thread.depth > 0) return;
    /* Pairs with the acquire in weft_engine_try_claim. */
    atomic_store_explicit(&weft_engine.inside, false, memory_order_release);
    if (!weft_engine.biased) weft_engine_leave_mutex();
}

/* How a public call that may wait begins: enters, unless Weft is not running or this is a
 * handler. It ends with `return weft_call_end(status)`. */
static inline weft_status weft_call_begin(const char *call) {
    if (!weft_engine_running() || weft_thread.depth > 0) return weft_engine_refuse(call);
    weft_engine_enter();
    return WEFT_OK;
}

static inline weft_status weft_call_end(weft_status status) {
    weft_engine_leave();
    return status;
}

#endif

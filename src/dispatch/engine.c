#include "dispatch/engine.h"

#include "base/clock.h"
#include "base/error.h"

#include <linux/membarrier.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

struct weft_engine weft_engine;
_Thread_local struct weft_thread weft_thread;

/* Held by a helper for as long as it has the engine. */
static pthread_mutex_t helper_turn = PTHREAD_MUTEX_INITIALIZER;

/* The lock itself, where it is not biased. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

/* Threads blocked on `mutex`. Relaxed throughout: it is only a hint to give way. */
static atomic_uint contenders;

static bool can_bias;
static bool has_run;

static bool membarrier(int command) { return syscall(SYS_membarrier, command, 0, 0) == 0; }

void weft_engine_prepare(void) {
    if (!can_bias) can_bias = membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
}

void weft_engine_start(bool threads) {
    weft_engine_prepare();
    weft_engine.biased = can_bias && !threads;
    has_run = true;
    atomic_store(&weft_engine.claimed, !weft_engine.biased);
    atomic_store(&weft_engine.running, true);
}

void weft_engine_stop(void) { atomic_store(&weft_engine.running, false); }

static void lock_mutex(void) {
    if (pthread_mutex_trylock(&mutex) == 0) return;
    atomic_fetch_add_explicit(&contenders, 1, memory_order_relaxed);
    pthread_mutex_lock(&mutex);
    atomic_fetch_sub_explicit(&contenders, 1, memory_order_relaxed);
}

void weft_engine_enter_contended(void) {
    if (!weft_engine.biased) {
        lock_mutex();
        return;
    }
    /* Waits out the helper's turn. Any later one sees `inside` and backs off. */
    pthread_mutex_lock(&helper_turn);
    pthread_mutex_unlock(&helper_turn);
}

void weft_engine_leave_mutex(void) { pthread_mutex_unlock(&mutex); }

static bool claim_biased(void) {
    /* Relaxed: only saves the system call when the answer is plain. */
    if (atomic_load_explicit(&weft_engine.inside, memory_order_relaxed)) return false;
    atomic_store(&weft_engine.claimed, true);
    /* Puts a full fence between the store and the load in weft_engine_enter, and between ours. */
    if (!membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED)) weft_fatal("membarrier stopped working");
    /* Pairs with the release in weft_engine_leave. */
    if (!atomic_load_explicit(&weft_engine.inside, memory_order_acquire)) return true;
    atomic_store(&weft_engine.claimed, false);
    return false;
}

bool weft_engine_try_claim(void) {
    pthread_mutex_lock(&helper_turn);
    if (weft_engine.biased ? claim_biased() : pthread_mutex_trylock(&mutex) == 0) {
        weft_thread.depth = 1;
        return true;
    }
    pthread_mutex_unlock(&helper_turn);
    return false;
}

void weft_engine_unclaim(void) {
    weft_thread.depth = 0;
    if (weft_engine.biased) {
        /* Pairs with the acquire in weft_engine_enter. */
        atomic_store_explicit(&weft_engine.claimed, false, memory_order_release);
    } else {
        pthread_mutex_unlock(&mutex);
    }
    pthread_mutex_unlock(&helper_turn);
}

bool weft_engine_wanted(void) {
    /* Relaxed: hints. */
    if (weft_engine.biased) return atomic_load_explicit(&weft_engine.inside, memory_order_relaxed);
    return atomic_load_explicit(&contenders, memory_order_relaxed) > 0;
}

void weft_engine_share(void) {
    if (weft_engine.biased || !weft_engine_wanted()) return;
    weft_engine_leave();
    weft_yield();
    weft_engine_enter();
}

weft_status weft_engine_refuse(const char *call) {
    if (weft_engine_running())
        return weft_fail(WEFT_ERR_STATE, "%s: may wait, so it is not allowed inside a handler",
                         call);
    return weft_fail(WEFT_ERR_STATE, "%s: called %s", call,
                     has_run ? "after weft_finalize" : "before start-up (weft_init)");
}

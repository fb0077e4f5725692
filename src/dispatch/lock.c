#include "dispatch/lock.h"

#include "base/clock.h"
#include "base/error.h"
#include "dispatch/internal.h"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool membarrier(int command) { return syscall(SYS_membarrier, command, 0, 0) == 0; }

bool weft_worker_lock_can_be_biased(void) {
    return membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
}

void weft_worker_lock_start(struct weft_worker *worker) {
    struct weft_worker_lock *lock = &worker->lock;
    pthread_mutex_init(&lock->mutex, NULL);
    pthread_mutex_init(&lock->background, NULL);
    lock->biased = !worker->threads && weft_worker_lock_can_be_biased();
    atomic_store(&lock->claimed, !lock->biased);
}

static void lock_mutex(struct weft_worker_lock *lock) {
    if (pthread_mutex_trylock(&lock->mutex) == 0) return;
    /* Relaxed: the count is only a hint for the holder to give way. */
    atomic_fetch_add_explicit(&lock->contenders, 1, memory_order_relaxed);
    pthread_mutex_lock(&lock->mutex);
    atomic_fetch_sub_explicit(&lock->contenders, 1, memory_order_relaxed);
}

void weft_worker_enter_contended(struct weft_worker *worker) {
    struct weft_worker_lock *lock = &worker->lock;
    if (!lock->biased) {
        lock_mutex(lock);
        return;
    }
    /* Waits until the background thread lets go. Any later one sees `inside` and backs off. */
    pthread_mutex_lock(&lock->background);
    pthread_mutex_unlock(&lock->background);
}

void weft_worker_leave_mutex(struct weft_worker *worker) {
    pthread_mutex_unlock(&worker->lock.mutex);
}

static bool claim_biased(struct weft_worker_lock *lock) {
    /* Relaxed: only saves the system call when the answer is plain. */
    if (atomic_load_explicit(&lock->inside, memory_order_relaxed)) return false;
    atomic_store(&lock->claimed, true);
    /* Puts a full fence between the store and the load in weft_worker_enter, and between ours. */
    if (!membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED)) weft_fatal("membarrier stopped working");
    /* Pairs with the release in weft_worker_leave. */
    if (!atomic_load_explicit(&lock->inside, memory_order_acquire)) return true;
    atomic_store(&lock->claimed, false);
    return false;
}

bool weft_worker_try_claim(struct weft_worker *worker) {
    struct weft_worker_lock *lock = &worker->lock;
    pthread_mutex_lock(&lock->background);
    if (lock->biased ? !claim_biased(lock) : pthread_mutex_trylock(&lock->mutex) != 0) {
        pthread_mutex_unlock(&lock->background);
        return false;
    }
    /* Relaxed, here and below: see weft_worker_is_held. */
    atomic_store_explicit(&lock->holder, weft_thread_id(), memory_order_relaxed);
    lock->in_background = true;
    return true;
}

void weft_worker_unclaim(struct weft_worker *worker) {
    struct weft_worker_lock *lock = &worker->lock;
    assert(weft_worker_is_held(worker) && lock->in_background);
    lock->in_background = false;
    atomic_store_explicit(&lock->holder, NULL, memory_order_relaxed);
    if (lock->biased) {
        /* Pairs with the acquire in weft_worker_enter. */
        atomic_store_explicit(&lock->claimed, false, memory_order_release);
    } else {
        pthread_mutex_unlock(&lock->mutex);
    }
    pthread_mutex_unlock(&lock->background);
}

bool weft_worker_is_wanted(const struct weft_worker *worker) {
    const struct weft_worker_lock *lock = &worker->lock;
    /* Relaxed: both are hints. */
    if (lock->biased) return atomic_load_explicit(&lock->inside, memory_order_relaxed);
    return atomic_load_explicit(&lock->contenders, memory_order_relaxed) > 0;
}

void weft_worker_yield(struct weft_worker *worker) {
    weft_worker_leave(worker);
    weft_yield();
    weft_worker_enter(worker);
}

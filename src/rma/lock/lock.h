/* Passive-target locks. With the worker's lock held. */
#ifndef WEFT_RMA_LOCK_LOCK_H
#define WEFT_RMA_LOCK_LOCK_H

#include "rma/lock/locker.h"
#include "rma/window/window.h"

enum { WEFT_KIND_LOCK_FREED = WEFT_KINDS_LOCK, WEFT_KIND_INQUIRY };

/* lock.c */

void weft_locks_start(struct weft_worker *worker);
void weft_locks_stop(struct weft_worker *worker);

/* For a new window, of which only the worker and the size are known; and for one being freed. */
void weft_window_locks_open(weft_window *window);
void weft_window_locks_close(weft_window *window);

/* mapped.c: a target whose guard this rank has mapped */

/* Waits for the lock, serving others meanwhile. */
void weft_mapped_lock_wait(weft_window *window, struct weft_target *target, bool exclusive);

/* Takes it shared for a lock-all's first touch, which may not queue; see weft_lock_request_begin.
 */
void weft_mapped_lock_unqueued(weft_window *window, struct weft_target *target);

/* Tells the head of the target's queue, wherever it is, to try again. */
void weft_lock_wake_head(weft_window *window, struct weft_target *target);

/* Relaxed, here and below: holders are noted only for reports. */
static inline void weft_mapped_lock(weft_window *window, struct weft_target *target,
                                    bool exclusive) {
    struct weft_guard *guard = target->guard;
    if (!weft_lock_try(&guard->lock, exclusive)) weft_mapped_lock_wait(window, target, exclusive);
    if (exclusive) {
        atomic_store_explicit(&guard->writer, weft_own_part(window)->peer, memory_order_relaxed);
    } else {
        atomic_store_explicit(&guard->slots[window->slot], WEFT_SLOT_READING, memory_order_relaxed);
    }
}

static inline void weft_mapped_unlock(weft_window *window, struct weft_target *target,
                                      bool exclusive) {
    struct weft_guard *guard = target->guard;
    if (!exclusive) atomic_store_explicit(&guard->slots[window->slot], 0, memory_order_relaxed);
    if (weft_lock_release(&guard->lock, exclusive)) weft_lock_wake_head(window, target);
}

/* queue.c: this rank's own lock, taken for remote origins */

struct weft_lock_entry {
    struct weft_link link;
    struct weft_endpoint *source;
    uint32_t ticket;
    bool has_data;
    size_t size;
    size_t fetched_bytes;
    struct weft_fragment_header header;
    uint64_t operations[];
};

enum weft_verdict weft_fragment_received(struct weft_endpoint *source, const void *data,
                                         size_t size);
enum weft_verdict weft_lock_freed_received(struct weft_endpoint *source, const void *data,
                                           size_t size);

/* Grants the lock to the queued origins whose turn has come. */
void weft_lock_queue_advance(weft_window *window);
void weft_lock_queue_discard(weft_window *window);

/* deferred.c: remote locks that a thread has asked for, but is not known to hold */

static inline bool weft_locks_are_deferred(const weft_window *window) {
    return atomic_load_explicit(&window->locks.locker->unconfirmed_count, memory_order_relaxed) > 0;
}

void weft_lock_defer(struct weft_channel *channel);
void weft_lock_confirmed(struct weft_channel *channel);

/* Waits until this thread holds its deferred lock, unless that is `except`'s. */
void weft_lock_confirm_deferred(struct weft_worker *worker, struct weft_channel *except);

#endif

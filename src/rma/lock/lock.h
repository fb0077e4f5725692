/* Passive-target locks. With the worker's lock held.
 *
 * Each rank's part of a window has one reader-writer lock (word.h), in shared memory (guard.h). The
 * rank's neighbours take it themselves (mapped.c). Other origins ask for it with a fragment
 * (remote.c, protocol.h), and the rank takes it on their behalf (queue.c). Apart from these locks,
 * each window has a gate (gate.h), at which lock-all epochs and exclusive locks take turns.
 *
 * Whatever returns a status may wait, and fails if a peer is lost. The lock is then not held. */
#ifndef WEFT_RMA_LOCK_LOCK_H
#define WEFT_RMA_LOCK_LOCK_H

#include "rma/lock/locker.h"
#include "rma/window/window.h"

enum {
    WEFT_KIND_LOCK_FREED = WEFT_KINDS_LOCK, /* a neighbour to the target: serve remote origins */
    WEFT_KIND_INQUIRY,                      /* an origin to the target: report who holds the lock */
    WEFT_KIND_ASK_AGAIN,                    /* the target to an origin whose request it dropped */
    WEFT_KIND_GATE_REQUEST,
    WEFT_KIND_GATE_NOTICE
};

/* lock.c */

void weft_locks_start(struct weft_worker *worker);
void weft_locks_stop(struct weft_worker *worker);

/* For a new window, of which only the worker and the size are known; and for one being freed. */
void weft_window_locks_open(weft_window *window);
void weft_window_locks_close(weft_window *window);

/* The zeroed memory that the neighbours must share for their locks, once they are known. */
size_t weft_window_locks_size(const weft_window *window);

/* Points the neighbours' guards into that memory. */
void weft_window_locks_map(weft_window *window, char *memory);

/* gate_rank.c */

/* Relaxed: only this rank writes it. */
static inline uint32_t weft_exclusive_locks(const weft_window *window) {
    return atomic_load_explicit(&window->locks.flags->exclusive_locks, memory_order_relaxed);
}

/* A full fence, which a change of a lock word is, must lie between this and weft_is_gated. It pairs
 * with the store and the load in gate_switch.c. */
static inline void weft_count_exclusive_locks(struct weft_gate_flags *flags, int change) {
    uint32_t count = atomic_load_explicit(&flags->exclusive_locks, memory_order_relaxed);
    assert(change > 0 || count > 0);
    atomic_store_explicit(&flags->exclusive_locks, count + (uint32_t)change, memory_order_relaxed);
}

/* Whether exclusive locks must go through the gate. */
static inline bool weft_is_gated(const weft_window *window) {
    return atomic_load(&window->locks.flags->switched_by) != 0;
}

/* For a gated window, after the count has changed. If asking returns false, the caller must await
 * the gate, and hold no new lock meanwhile. */
bool weft_gate_ask_exclusive(weft_window *window, const struct weft_target *target);
weft_status weft_gate_await(weft_window *window);
void weft_gate_leave_exclusive(weft_window *window);

/* Around a lock-all that takes locks. Leave after a failure too; without entering it is harmless.
 */
weft_status weft_gate_enter_lock_all(weft_window *window);
void weft_gate_leave_lock_all(weft_window *window);

/* Counts an exclusive lock out, with a full fence, where no lock word has been released. */
void weft_exclusive_lock_ended(weft_window *window);

/* mapped.c: a target whose guard this rank has mapped */

/* The rest of weft_mapped_lock, for a lock that is contended or a window that is gated. */
weft_status weft_mapped_lock_slowly(weft_window *window, struct weft_target *target, bool exclusive,
                                    bool taken);

/* Takes it shared for a lock-all's first touch, which may not queue; see protocol.h. */
weft_status weft_mapped_lock_unqueued(weft_window *window, struct weft_target *target);

/* Tells those who can have the target's lock now, wherever they are. */
void weft_lock_wake_waiters(weft_window *window, struct weft_target *target);

/* Relaxed: holders are noted only for reports. */
static inline void weft_lock_note_holder(const weft_window *window, struct weft_guard *guard,
                                         bool exclusive) {
    if (exclusive) {
        atomic_store_explicit(&guard->writer, window->locks.own_peer, memory_order_relaxed);
    } else {
        atomic_store_explicit(&guard->slots[window->slot], WEFT_SLOT_READING, memory_order_relaxed);
    }
}

static inline weft_status weft_mapped_lock(weft_window *window, struct weft_target *target,
                                           bool exclusive) {
    struct weft_guard *guard = target->guard;
    struct weft_gate_flags *flags = window->locks.flags;
    if (exclusive) weft_count_exclusive_locks(flags, 1);
    if (!weft_lock_try(&guard->lock, exclusive))
        return weft_mapped_lock_slowly(window, target, exclusive, false);
    /* As weft_is_gated. It comes after the lock, whose atomic operation saves a fence. */
    if (exclusive && atomic_load(&flags->switched_by))
        return weft_mapped_lock_slowly(window, target, true, true);
    weft_lock_note_holder(window, guard, exclusive);
    return WEFT_OK;
}

static inline void weft_mapped_unlock(weft_window *window, struct weft_target *target,
                                      bool exclusive) {
    struct weft_guard *guard = target->guard;
    if (exclusive) {
        struct weft_gate_flags *flags = window->locks.flags;
        weft_count_exclusive_locks(flags, -1);
        if (weft_lock_release(&guard->lock, true)) weft_lock_wake_waiters(window, target);
        /* As weft_is_gated. */
        if (atomic_load(&flags->switched_by)) weft_gate_leave_exclusive(window);
    } else {
        /* Relaxed, as in weft_lock_note_holder. */
        atomic_store_explicit(&guard->slots[window->slot], 0, memory_order_relaxed);
        if (weft_lock_release(&guard->lock, false)) weft_lock_wake_waiters(window, target);
    }
}

/* queue.c: this rank's own lock, taken for remote origins */

/* A request that waits in the lock's queue, with the fragment that carried it if `has_data`. */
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

/* Grants the lock to the queued origins that can have it, and calls back those that were dropped.
 */
void weft_lock_queue_advance(weft_window *window);
void weft_lock_queue_discard(weft_window *window);

/* deferred.c: remote locks that a thread has asked for, but is not known to hold */

static inline bool weft_locks_are_deferred(const weft_window *window) {
    return atomic_load_explicit(&window->locks.locker->unconfirmed_count, memory_order_relaxed) > 0;
}

void weft_lock_defer(struct weft_channel *channel);
void weft_lock_confirmed(struct weft_channel *channel);

/* Waits until this thread holds its deferred lock, unless that is `except`'s. */
weft_status weft_lock_confirm_deferred(struct weft_worker *worker, struct weft_channel *except);

#endif

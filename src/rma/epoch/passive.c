/* Passive-target epochs: lock and lock-all. */
#include "base/settings.h"
#include "dispatch/dispatch.h"
#include "rma/access/access.h"
#include "rma/epoch/epoch.h"
#include "rma/lock/lock.h"
#include "weft/epoch.h"

enum { LOCK_FLAGS = WEFT_NO_CHECK | WEFT_LOCK_NOW };

__attribute__((always_inline)) static inline weft_status acquire(weft_window *window, int rank,
                                                                 enum weft_hold hold) {
    struct weft_target *target = &window->targets[rank];
    weft_epoch_add(window, rank);
    target->hold = (uint8_t)hold;
    if (hold == WEFT_HOLD_NOTHING) return WEFT_OK;
    bool exclusive = hold == WEFT_HOLD_EXCLUSIVE;
    weft_status status = target->guard
                             ? weft_mapped_lock(window, target, exclusive)
                             : weft_remote_lock_begin(weft_channel(window, rank), exclusive);
    if (status != WEFT_OK) weft_epoch_remove(window, target);
    return status;
}

weft_status weft_passive_touch(weft_window *window, int rank) {
    struct weft_target *target = &window->targets[rank];
    if (target->guard) {
        weft_status status = weft_mapped_lock_unqueued(window, target);
        if (status != WEFT_OK) return status;
    } else {
        weft_channel(window, rank)->lock.request = weft_lock_request_begin(false, false);
    }
    if (target->place) {
        /* A callback or another thread has touched it during the wait. One share is enough. */
        weft_lock_release(&target->guard->lock, false);
        return WEFT_OK;
    }
    weft_epoch_add(window, rank);
    target->hold = WEFT_HOLD_SHARED;
    return WEFT_OK;
}

static weft_status check_lock(const weft_window *window, int rank, weft_lock_mode mode,
                              unsigned flags) {
    const char *call = "weft_lock";
    if (mode != WEFT_LOCK_SHARED && mode != WEFT_LOCK_EXCLUSIVE)
        return weft_window_fail(WEFT_ERR_ARGUMENT, call, window, "unknown lock mode %d", (int)mode);
    if (flags & ~(unsigned)LOCK_FLAGS)
        return weft_epoch_check_flags(call, window, flags, LOCK_FLAGS);
    if (weft_access_of(window) == WEFT_ACCESS_NONE) return WEFT_OK;
    if (weft_access_of(window) != WEFT_ACCESS_LOCK) return weft_epoch_check_idle(call, window);
    if (!window->targets[rank].place) return WEFT_OK;
    return weft_window_fail(WEFT_ERR_EPOCH, call, window, "rank %d is already locked", rank);
}

/* Ends the call. */
__attribute__((noinline)) static weft_status lock(weft_window *window, int rank,
                                                  weft_lock_mode mode, unsigned flags) {
    weft_status status = WEFT_OK;
    if (weft_locks_are_deferred(window)) status = weft_lock_confirm_deferred(window->worker, NULL);
    if (status == WEFT_OK) status = check_lock(window, rank, mode, flags);
    if (status != WEFT_OK) return weft_call_end(status);
    enum weft_hold hold = mode == WEFT_LOCK_EXCLUSIVE ? WEFT_HOLD_EXCLUSIVE : WEFT_HOLD_SHARED;
    if (flags & WEFT_NO_CHECK) hold = WEFT_HOLD_NOTHING;
    weft_set_access(window, WEFT_ACCESS_LOCK);
    status = acquire(window, rank, hold);
    if (status != WEFT_OK && window->touched_count == 0) weft_set_access(window, WEFT_ACCESS_NONE);
    if (status != WEFT_OK) return weft_call_end(status);
    struct weft_target *target = &window->targets[rank];
    if (target->guard) {
        weft_epoch_open_memory(target);
    } else if (hold != WEFT_HOLD_NOTHING) {
        weft_lock_defer(target->channel);
        weft_channel_note_work(target->channel);
        if (flags & WEFT_LOCK_NOW) status = weft_channel_await_open(target->channel);
    }
    return weft_call_end(status);
}

/* The commonest case by far: the window's only lock, on a neighbour. Ends the call. */
__attribute__((always_inline)) static inline weft_status lock_neighbour(weft_window *window,
                                                                        int rank, bool exclusive) {
    struct weft_target *target = &window->targets[rank];
    weft_set_access(window, WEFT_ACCESS_LOCK);
    window->touched[0] = rank;
    window->touched_count = target->place = 1;
    target->hold = exclusive ? WEFT_HOLD_EXCLUSIVE : WEFT_HOLD_SHARED;
    weft_status status = weft_mapped_lock(window, target, exclusive);
    if (status == WEFT_OK) {
        weft_epoch_open_memory(target);
    } else {
        weft_epoch_remove(window, target);
        if (window->touched_count == 0) weft_set_access(window, WEFT_ACCESS_NONE);
    }
    return weft_call_end(status);
}

weft_status weft_lock(weft_window *window, int rank, weft_lock_mode mode, unsigned flags) {
    weft_status status = weft_window_begin_on("weft_lock", window, rank);
    if (status != WEFT_OK) return status;
    if (flags == 0 && weft_access_of(window) == WEFT_ACCESS_NONE && window->targets[rank].guard &&
        !weft_locks_are_deferred(window)) {
        if (mode == WEFT_LOCK_EXCLUSIVE) return lock_neighbour(window, rank, true);
        if (mode == WEFT_LOCK_SHARED) return lock_neighbour(window, rank, false);
    }
    return lock(window, rank, mode, flags);
}

/* Sends what ends the epoch on a target. The channel has then reached its end when all that it has
 * opened is answered. */
static void start_release(struct weft_channel *channel) {
    struct weft_target *target = channel->target;
    target->is_changing = true;
    /* Without a lock to release, the fragments need not wait for the transfers. */
    bool has_lock = channel->lock.request.state != WEFT_LOCK_REQUEST_NONE;
    if (!has_lock) channel->method->start_flush(channel, false);
    /* finish_release reports a loss. */
    if (weft_access_drain(channel) != WEFT_OK || !has_lock) return;
    if (weft_remote_lock_is_unasked(&channel->lock) && !channel->open && !channel->waiting.first) {
        /* A lock under which nothing happened need never be asked for. */
        channel->lock.request.state = WEFT_LOCK_REQUEST_NONE;
        weft_lock_confirmed(channel);
    } else {
        weft_channel_close_with(channel, WEFT_FLAG_UNLOCK | WEFT_FLAG_ANSWER |
                                             (channel->lock.request.flags & WEFT_FLAG_EXCLUSIVE));
    }
}

static inline weft_status finish_release(const char *call, struct weft_channel *channel) {
    weft_status status = weft_channel_await(channel, channel->opened);
    assert(!channel->open && channel->transfers == 0);
    return status == WEFT_OK ? weft_channel_take_refusals(call, channel, false) : status;
}

/* Takes the target out of the epoch, and gives up what this rank holds for it in shared memory or
 * at the gate. It does not poll, so any record that is sent meanwhile is its own. */
__attribute__((always_inline)) static inline void leave_target(weft_window *window,
                                                               struct weft_target *target) {
    enum weft_hold hold = (enum weft_hold)target->hold;
    weft_epoch_remove(window, target);
    if (target->guard && hold != WEFT_HOLD_NOTHING) {
        weft_mapped_unlock(window, target, hold == WEFT_HOLD_EXCLUSIVE);
    } else if (hold == WEFT_HOLD_EXCLUSIVE) {
        weft_exclusive_lock_ended(window);
    } else {
        /* As in a flush; a release has this fence built in. */
        atomic_thread_fence(memory_order_seq_cst);
    }
}

/* A release may hand the lock or the gate to any rank. One that has not must not wait, since other
 * traffic to a rank that computes may take long to depart. */
__attribute__((noinline)) static void await_grants(const weft_window *window, bool has_sent) {
    if (!has_sent && !weft_epoch_has_queued_notices(window->worker)) return;
    for (int rank = 0; rank < window->size; rank++) weft_epoch_await_notices(window, rank);
}

__attribute__((always_inline)) static inline weft_status unlock(const char *call,
                                                                weft_window *window, int rank) {
    struct weft_target *target = &window->targets[rank];
    if (weft_access_of(window) != WEFT_ACCESS_LOCK || !target->place || target->is_changing)
        return weft_window_fail(WEFT_ERR_EPOCH, call, window, "rank %d is not locked by weft_lock",
                                rank);
    weft_status status = WEFT_OK;
    if (target->channel) {
        start_release(target->channel);
        status = finish_release(call, target->channel);
    }
    const struct weft_outbox *outbox = &weft_call_worker()->outbox;
    uint64_t sent_before = outbox->records_sent;
    leave_target(window, target);
    if (window->touched_count == 0) weft_set_access(window, WEFT_ACCESS_NONE);
    if (!weft_settings.helper) await_grants(window, outbox->records_sent != sent_before);
    return status;
}

/* The epoch ends even if the other lock cannot be had. */
__attribute__((noinline)) static weft_status confirm_and_unlock(const char *call,
                                                                weft_window *window, int rank) {
    struct weft_outcome outcome;
    outcome.status = WEFT_OK;
    weft_outcome_add(&outcome,
                     weft_lock_confirm_deferred(window->worker, window->targets[rank].channel));
    weft_outcome_add(&outcome, unlock(call, window, rank));
    return weft_outcome_status(&outcome);
}

__attribute__((noinline)) static weft_status unlock_any(const char *call, weft_window *window,
                                                        int rank) {
    return weft_locks_are_deferred(window) ? confirm_and_unlock(call, window, rank)
                                           : unlock(call, window, rank);
}

/* Whether this is the window's only lock, and its epoch has been loads and stores. */
static inline bool is_lone_and_mapped(weft_window *window, struct weft_target *target) {
    return weft_open_memory(target) && weft_access_of(window) == WEFT_ACCESS_LOCK &&
           window->touched_count == 1 && !target->channel && target->hold != WEFT_HOLD_NOTHING &&
           weft_settings.helper && !weft_locks_are_deferred(window);
}

static inline void unlock_neighbour(weft_window *window, struct weft_target *target) {
    bool exclusive = target->hold == WEFT_HOLD_EXCLUSIVE;
    window->touched_count = target->place = 0;
    target->hold = WEFT_HOLD_NOTHING;
    /* Relaxed, as in weft_epoch_remove. */
    atomic_store_explicit(&target->open, NULL, memory_order_relaxed);
    weft_set_access(window, WEFT_ACCESS_NONE);
    weft_mapped_unlock(window, target, exclusive);
}

weft_status weft_unlock(weft_window *window, int rank) {
    const char *call = "weft_unlock";
    weft_status status = weft_window_begin_on(call, window, rank);
    if (status != WEFT_OK) return status;
    if (is_lone_and_mapped(window, &window->targets[rank])) {
        unlock_neighbour(window, &window->targets[rank]);
    } else {
        status = unlock_any(call, window, rank);
    }
    weft_call_end(status);
    if (status == WEFT_OK) weft_poll_now_and_then();
    return status;
}

/* In rank order, so these can queue without deadlock. */
static weft_status lock_all_now(weft_window *window) {
    for (int rank = 0; rank < window->size; rank++) {
        struct weft_target *target = &window->targets[rank];
        weft_status status = acquire(window, rank, WEFT_HOLD_SHARED);
        if (status == WEFT_OK && !target->guard) status = weft_channel_await_open(target->channel);
        if (status != WEFT_OK) return status;
    }
    return WEFT_OK;
}

weft_status weft_lock_all(weft_window *window, unsigned flags) {
    const char *call = "weft_lock_all";
    weft_status status = weft_window_begin(call, window);
    if (status != WEFT_OK) return status;
    if (weft_locks_are_deferred(window)) status = weft_lock_confirm_deferred(window->worker, NULL);
    if (status == WEFT_OK) status = weft_epoch_check_flags(call, window, flags, LOCK_FLAGS);
    if (status == WEFT_OK) status = weft_epoch_check_idle(call, window);
    if (status != WEFT_OK) return weft_call_end(status);
    window->unchecked = flags & WEFT_NO_CHECK;
    weft_set_access(window, WEFT_ACCESS_CHANGING);
    /* What the program can reach by loads and stores has no first touch to wait for. */
    bool now = flags & WEFT_LOCK_NOW || window->kind == WEFT_WINDOW_SHARED;
    if (!window->unchecked) status = weft_gate_enter_lock_all(window);
    if (!window->unchecked && status == WEFT_OK)
        status = now ? lock_all_now(window) : acquire(window, window->rank, WEFT_HOLD_SHARED);
    weft_set_access(window, WEFT_ACCESS_LOCK_ALL);
    if (status != WEFT_OK) weft_passive_release_all(call, window);
    return weft_call_end(status);
}

weft_status weft_passive_release_all(const char *call, weft_window *window) {
    weft_epoch_begin_change(window);
    weft_epoch_start_drains(window);
    for (int i = 0; i < window->touched_count; i++) {
        struct weft_channel *channel = window->targets[window->touched[i]].channel;
        if (channel) start_release(channel);
    }
    const struct weft_outbox *outbox = &window->worker->outbox;
    bool has_sent = false;
    struct weft_outcome outcome;
    outcome.status = WEFT_OK;
    while (window->touched_count > 0) {
        struct weft_target *last = &window->targets[window->touched[window->touched_count - 1]];
        if (last->channel) weft_outcome_add(&outcome, finish_release(call, last->channel));
        uint64_t sent_before = outbox->records_sent;
        leave_target(window, last);
        has_sent |= outbox->records_sent != sent_before;
    }
    uint64_t sent_before_gate = outbox->records_sent;
    weft_gate_leave_lock_all(window);
    has_sent |= outbox->records_sent != sent_before_gate;
    weft_set_access(window, WEFT_ACCESS_NONE);
    if (!weft_settings.helper) await_grants(window, has_sent);
    return weft_outcome_status(&outcome);
}

weft_status weft_unlock_all(weft_window *window) {
    const char *call = "weft_unlock_all";
    weft_status status = weft_window_begin(call, window);
    if (status != WEFT_OK) return status;
    if (weft_access_of(window) != WEFT_ACCESS_LOCK_ALL)
        return weft_call_end(
            weft_window_fail(WEFT_ERR_EPOCH, call, window, "no lock-all epoch is open"));
    struct weft_outcome outcome;
    outcome.status = WEFT_OK;
    if (weft_locks_are_deferred(window))
        weft_outcome_add(&outcome, weft_lock_confirm_deferred(window->worker, NULL));
    weft_outcome_add(&outcome, weft_passive_release_all(call, window));
    status = weft_call_end(weft_outcome_status(&outcome));
    if (status == WEFT_OK) weft_poll_now_and_then();
    return status;
}

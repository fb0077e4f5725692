/* Completing operations inside a passive epoch. Each fence here keeps the program's later loads
 * behind its earlier stores to mapped windows; it pairs with the same fence on other ranks. */
#include "dispatch/dispatch.h"
#include "rma/access/access.h"
#include "rma/epoch/epoch.h"
#include "rma/lock/lock.h"
#include "weft/epoch.h"
#include "weft/job.h"

weft_status weft_flush_epoch(const char *call, weft_window *window, bool local) {
    const struct weft_channel_set *set =
        &window->channels[local ? WEFT_CHANNELS_BUSY : WEFT_CHANNELS_UNFLUSHED];
    for (int i = 0; i < set->count; i++) {
        struct weft_channel *channel = set->members[i];
        if (channel->target->place) channel->method->start_flush(channel, local);
    }
    struct weft_outcome outcome;
    outcome.status = WEFT_OK;
    /* Downwards, so that no channel is skipped when this or another thread takes some out. */
    for (int i = set->count - 1; i >= 0; i--) {
        if (i >= set->count) continue;
        struct weft_channel *channel = set->members[i];
        if (channel->target->place)
            weft_outcome_add(&outcome, weft_access_flush(call, channel, local));
        weft_channel_leave_if_idle(channel);
    }
    atomic_thread_fence(memory_order_seq_cst);
    return weft_outcome_status(&outcome);
}

void weft_epoch_start_drains(weft_window *window) {
    const struct weft_channel_set *busy = &window->channels[WEFT_CHANNELS_BUSY];
    for (int i = 0; i < window->touched_count && busy->count > 0; i++) {
        struct weft_channel *channel = window->targets[window->touched[i]].channel;
        if (channel) weft_access_start_drain(channel);
    }
}

static bool is_passive(const weft_window *window) {
    return weft_access_of(window) >= WEFT_ACCESS_LOCK;
}

static weft_status not_passive(const char *call, const weft_window *window) {
    return weft_window_fail(WEFT_ERR_EPOCH, call, window,
                            "no lock or lock-all epoch is open, and a flush needs one");
}

__attribute__((noinline)) static weft_status flush_channel(const char *call, weft_window *window,
                                                           int rank, bool local) {
    weft_status status = weft_window_begin_on(call, window, rank);
    if (status != WEFT_OK) return status;
    if (!is_passive(window)) return weft_call_end(not_passive(call, window));
    status = weft_epoch_check_access(call, window, rank);
    if (status != WEFT_OK) return weft_call_end(status);
    struct weft_channel *channel = window->targets[rank].channel;
    struct weft_outcome outcome;
    outcome.status = WEFT_OK;
    if (!local && weft_locks_are_deferred(window))
        weft_outcome_add(&outcome, weft_lock_confirm_deferred(window->worker, channel));
    if (channel) {
        weft_outcome_add(&outcome, weft_access_flush(call, channel, local));
    } else {
        atomic_thread_fence(memory_order_seq_cst);
    }
    status = weft_call_end(weft_outcome_status(&outcome));
    if (status == WEFT_OK) weft_poll_now_and_then();
    return status;
}

static inline bool is_open_and_passive(weft_window *window, int rank) {
    return weft_worker_is_running(weft_call_worker()) && weft_window_has(window, rank) &&
           weft_open_memory(&window->targets[rank]) && is_passive(window);
}

weft_status weft_flush(weft_window *window, int target) {
    if (!is_open_and_passive(window, target) || weft_locks_are_deferred(window))
        return flush_channel("weft_flush", window, target, false);
    atomic_thread_fence(memory_order_seq_cst);
    weft_poll_now_and_then();
    return WEFT_OK;
}

weft_status weft_flush_local(weft_window *window, int target) {
    if (!is_open_and_passive(window, target))
        return flush_channel("weft_flush_local", window, target, true);
    /* Keeps a get's loads ahead of what follows; pairs with the fence of the writer's flush. */
    atomic_thread_fence(memory_order_acquire);
    weft_poll_now_and_then();
    return WEFT_OK;
}

static weft_status flush_all(const char *call, weft_window *window, bool local) {
    weft_status status = weft_window_begin(call, window);
    if (status != WEFT_OK) return status;
    if (!is_passive(window)) return weft_call_end(not_passive(call, window));
    struct weft_outcome outcome;
    outcome.status = WEFT_OK;
    if (!local && weft_locks_are_deferred(window))
        weft_outcome_add(&outcome, weft_lock_confirm_deferred(window->worker, NULL));
    weft_outcome_add(&outcome, weft_flush_epoch(call, window, local));
    status = weft_call_end(weft_outcome_status(&outcome));
    if (status == WEFT_OK) weft_poll_now_and_then();
    return status;
}

weft_status weft_flush_all(weft_window *window) {
    return flush_all("weft_flush_all", window, false);
}

weft_status weft_flush_local_all(weft_window *window) {
    return flush_all("weft_flush_local_all", window, true);
}

weft_status weft_sync(weft_window *window) {
    weft_status status = weft_window_begin("weft_sync", window);
    if (status != WEFT_OK) return status;
    atomic_thread_fence(memory_order_seq_cst);
    weft_worker_leave(window->worker);
    /* A program calls this in a loop while it waits for another rank to write. */
    return weft_progress();
}

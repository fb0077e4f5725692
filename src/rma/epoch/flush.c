/* Completing operations inside a passive epoch. Each fence here keeps the program's later loads
 * behind its earlier stores to mapped windows; it pairs with the same fence on other ranks. */
#include "dispatch/dispatch.h"
#include "rma/access/channel.h"
#include "rma/epoch/epoch.h"
#include "rma/lock/lock.h"
#include "weft/epoch.h"
#include "weft/job.h"

static struct weft_milestone start(struct weft_channel *channel, bool local) {
    return local ? weft_channel_start_local_flush(channel) : weft_channel_start_flush(channel);
}

static weft_status finish(const char *call, struct weft_channel *channel, bool local) {
    weft_channel_await(channel, start(channel, local));
    return weft_channel_take_error(call, channel);
}

weft_status weft_flush_epoch(const char *call, weft_window *window, bool local) {
    for (int i = 0; i < window->touched_count; i++) {
        struct weft_channel *channel = window->targets[window->touched[i]].channel;
        if (channel) start(channel, local);
    }
    weft_status status = WEFT_OK;
    for (int i = window->touched_count - 1; i >= 0; i--) {
        if (i >= window->touched_count) continue; /* other threads have unlocked some */
        struct weft_channel *channel = window->targets[window->touched[i]].channel;
        weft_status finished = channel ? finish(call, channel, local) : WEFT_OK;
        if (finished != WEFT_OK) status = finished;
    }
    atomic_thread_fence(memory_order_seq_cst);
    return status;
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
    if (!local && weft_locks_are_deferred(window))
        weft_lock_confirm_deferred(window->worker, channel);
    if (channel) status = finish(call, channel, local);
    weft_worker_leave(window->worker);
    /* A channel may have had nothing to wait for, and a mapped target may have one too. */
    if (window->targets[rank].is_mapped) atomic_thread_fence(memory_order_seq_cst);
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
    if (!local && weft_locks_are_deferred(window)) weft_lock_confirm_deferred(window->worker, NULL);
    status = weft_call_end(weft_flush_epoch(call, window, local));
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

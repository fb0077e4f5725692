/* Which calls an epoch allows, and a target's first operation in it. */
#include "rma/epoch/epoch.h"

#include "rma/access/channel.h"

/* Above this, an operation on a mapped target waits for the post instead of being copied twice. */
enum { LARGEST_EARLY_OPERATION = 65536 };

weft_status weft_epoch_check_idle(const char *call, const weft_window *window) {
    static const char *const bars[] = {
        [WEFT_ACCESS_CHANGING] = "another call is still opening or ending an epoch",
        [WEFT_ACCESS_FENCE] = "a fence epoch has operations; end it with weft_fence",
        [WEFT_ACCESS_START] = "a start epoch is open; end it with weft_complete",
        [WEFT_ACCESS_LOCK] = "a lock epoch is open; end it with weft_unlock",
        [WEFT_ACCESS_LOCK_ALL] = "a lock-all epoch is open; end it with weft_unlock_all",
    };
    enum weft_access access = weft_access_of(window);
    if (access == WEFT_ACCESS_NONE || (access == WEFT_ACCESS_FENCE && window->touched_count == 0))
        return WEFT_OK;
    return weft_window_fail(WEFT_ERR_EPOCH, call, window, "%s", bars[access]);
}

weft_status weft_epoch_check_unposted(const char *call, const weft_window *window) {
    if (!window->is_posted) return WEFT_OK;
    return weft_window_fail(WEFT_ERR_EPOCH, call, window,
                            "it is posted; end that epoch with weft_post_wait");
}

weft_status weft_epoch_check_flags(const char *call, const weft_window *window, unsigned flags,
                                   unsigned allowed) {
    if (!(flags & ~allowed)) return WEFT_OK;
    return weft_window_fail(WEFT_ERR_ARGUMENT, call, window, "flags %#x do not apply to this call",
                            flags & ~allowed);
}

void weft_epoch_begin_change(weft_window *window) {
    weft_set_access(window, WEFT_ACCESS_CHANGING);
    for (int i = 0; i < window->touched_count; i++) {
        struct weft_target *target = &window->targets[window->touched[i]];
        target->is_changing = true;
        /* Relaxed, as in weft_epoch_remove. */
        atomic_store_explicit(&target->open, NULL, memory_order_relaxed);
    }
}

void weft_epoch_clear(weft_window *window) {
    while (window->touched_count > 0)
        weft_epoch_remove(window, &window->targets[window->touched[window->touched_count - 1]]);
}

weft_status weft_epoch_check_access(const char *call, const weft_window *window, int rank) {
    enum weft_access access = weft_access_of(window);
    const struct weft_target *target = &window->targets[rank];
    bool changing = access == WEFT_ACCESS_CHANGING || target->is_changing;
    if (!changing &&
        (target->place || access == WEFT_ACCESS_FENCE || access == WEFT_ACCESS_LOCK_ALL))
        return WEFT_OK;
    const char *why = "call weft_lock, weft_lock_all, weft_fence or weft_start first";
    if (access == WEFT_ACCESS_LOCK) why = "it is not locked";
    if (access == WEFT_ACCESS_START) why = "it is not a target of weft_start";
    if (changing) why = "another call is still opening or ending it";
    return weft_window_fail(WEFT_ERR_EPOCH, call, window, "no epoch is open to rank %d: %s", rank,
                            why);
}

/* Operations on a mapped target travel in fragments until it has posted. Later ones must not
 * overtake those. */
static bool can_leave_channel(struct weft_channel *channel, size_t bytes) {
    if (channel->needs_post) weft_poll_incoming(channel->window->worker);
    if (!channel->needs_post && channel->answered == channel->opened) return channel->streams == 0;
    if (bytes <= LARGEST_EARLY_OPERATION) return false;
    weft_channel_await_open(channel);
    while (channel->answered != channel->opened)
        weft_channel_await(channel, weft_channel_start_flush(channel));
    return channel->streams == 0;
}

bool weft_epoch_touch(weft_window *window, int rank, size_t bytes) {
    struct weft_target *target = &window->targets[rank];
    if (!target->place && weft_access_of(window) == WEFT_ACCESS_LOCK_ALL && !window->unchecked) {
        weft_passive_touch(window, rank);
    } else if (!target->place) {
        weft_epoch_add(window, rank);
    }
    if (!target->is_mapped || (target->channel && !can_leave_channel(target->channel, bytes)))
        return false;
    weft_epoch_open_memory(target);
    return true;
}

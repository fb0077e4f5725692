/* Which calls an epoch allows, and a target's first operation in it. */
#include "rma/epoch/epoch.h"

#include <stdio.h>

weft_status weft_epoch_check_idle(const char *call, const weft_window *window) {
    static const char *const reasons[] = {
        [WEFT_ACCESS_CHANGING] = "another call is still opening or ending an epoch",
        [WEFT_ACCESS_FENCE] = "a fence epoch has operations; end it with weft_fence",
        [WEFT_ACCESS_START] = "a start epoch is open; end it with weft_complete",
        [WEFT_ACCESS_LOCK] = "a lock epoch is open; end it with weft_unlock",
        [WEFT_ACCESS_LOCK_ALL] = "a lock-all epoch is open; end it with weft_unlock_all",
    };
    enum weft_access access = weft_access_of(window);
    if (access == WEFT_ACCESS_NONE || (access == WEFT_ACCESS_FENCE && window->touched_count == 0))
        return WEFT_OK;
    return weft_window_fail(WEFT_ERR_EPOCH, call, window, "%s", reasons[access]);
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

weft_status weft_epoch_first_touch(weft_window *window, int rank) {
    assert(weft_access_of(window) == WEFT_ACCESS_FENCE ||
           weft_access_of(window) == WEFT_ACCESS_LOCK_ALL);
    if (weft_access_of(window) == WEFT_ACCESS_LOCK_ALL && !window->unchecked)
        return weft_passive_touch(window, rank);
    weft_epoch_add(window, rank);
    return WEFT_OK;
}

static bool has_queued_notices(const struct weft_endpoint *endpoint) {
    return endpoint->senders[WEFT_LANE_WINDOW_REPLY].first ||
           endpoint->senders[WEFT_LANE_CONTROL].first;
}

bool weft_epoch_has_queued_notices(const struct weft_worker *worker) {
    for (struct weft_link *link = worker->outbox.stalled.first; link; link = link->next)
        if (has_queued_notices(WEFT_CONTAINER(link, struct weft_endpoint, stalled_link)))
            return true;
    return false;
}

static bool notices_have_departed(void *endpoint) {
    return !has_queued_notices(endpoint) && !weft_endpoint_has_unsent(endpoint);
}

static void describe_notices(void *context, char *text, size_t size) {
    const struct weft_endpoint *endpoint = context;
    snprintf(text, size, "the network to take a post or a lock's grant for rank %d",
             endpoint->peer);
}

bool weft_epoch_notices_have_departed(const weft_window *window, int rank) {
    struct weft_endpoint *endpoint = window->worker->endpoints[weft_window_peer(window, rank)];
    return !endpoint || notices_have_departed(endpoint);
}

void weft_epoch_await_notices(const weft_window *window, int rank) {
    if (weft_epoch_notices_have_departed(window, rank)) return;
    struct weft_endpoint *endpoint = window->worker->endpoints[weft_window_peer(window, rank)];
    /* A loss drops the notices, and fails the calls that depend on that rank. */
    weft_await(window->worker, &(struct weft_waiter){notices_have_departed, describe_notices,
                                                     endpoint, .fails_by_itself = true});
}

/* Leaves room in a detail to count the failures that it does not name. */
enum { ROOM_FOR_COUNT = 48 };

void weft_outcome_add_failure(struct weft_outcome *outcome, weft_status status) {
    const char *detail = weft_error_detail();
    if (outcome->status == WEFT_OK) {
        outcome->status = status;
        outcome->unnamed = 0;
        snprintf(outcome->detail, sizeof outcome->detail - ROOM_FOR_COUNT, "%s", detail);
        return;
    }
    size_t length = strlen(outcome->detail);
    if (length + strlen(detail) + ROOM_FOR_COUNT < sizeof outcome->detail) {
        snprintf(outcome->detail + length, sizeof outcome->detail - length, "; %s", detail);
    } else {
        outcome->unnamed++;
    }
}

weft_status weft_outcome_failure(struct weft_outcome *outcome) {
    size_t length = strlen(outcome->detail);
    if (outcome->unnamed > 0)
        snprintf(outcome->detail + length, sizeof outcome->detail - length,
                 "; and failures at %u more ranks", outcome->unnamed);
    return weft_fail_as(outcome->status, outcome->detail);
}

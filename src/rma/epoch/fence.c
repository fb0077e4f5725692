/* Fence epochs.
 *
 * A fence is a flush and a barrier, three trips in all. Between the only two ranks of a window one
 * is enough: each flags its last fragment, and waits for the other's flag. A third rank's next
 * operation could pass those fragments, but their origin's own cannot. */
#include "base/settings.h"
#include "collective/collective.h"
#include "dispatch/dispatch.h"
#include "rma/access/access.h"
#include "rma/epoch/epoch.h"
#include "weft/epoch.h"

#include <stdio.h>

static weft_status check_fence(const char *call, const weft_window *window, unsigned flags) {
    weft_status status = weft_epoch_check_flags(
        call, window, flags, WEFT_NO_STORE | WEFT_NO_PUT | WEFT_NO_PRECEDE | WEFT_NO_SUCCEED);
    if (status == WEFT_OK) status = weft_epoch_check_unposted(call, window);
    if (status != WEFT_OK) return status;
    if (weft_access_of(window) != WEFT_ACCESS_FENCE) return weft_epoch_check_idle(call, window);
    if (flags & WEFT_NO_PRECEDE && window->touched_count > 0)
        return weft_window_fail(WEFT_ERR_EPOCH, call, window,
                                "WEFT_NO_PRECEDE is given, but the epoch has operations");
    return WEFT_OK;
}

static bool has_heard_fence(void *window) { return ((weft_window *)window)->fences_heard > 0; }

static void describe(void *context, char *text, size_t size) {
    const weft_window *window = context;
    snprintf(text, size, "a fence on window %s, which rank %d has not reached", window->name,
             window->targets[1 - window->rank].peer);
}

static weft_status await_partner(weft_window *window, int partner) {
    struct weft_waiter waiter = {has_heard_fence, describe, window,
                                 .peer = &window->targets[partner].peer};
    weft_status status = weft_await(window->worker, &waiter);
    if (status != WEFT_OK) return status;
    window->fences_heard--;
    /* The partner's fence may be waiting for answers. */
    if (!weft_settings.helper) weft_epoch_await_notices(window, partner);
    return WEFT_OK;
}

static void fence_with_partner(const char *call, weft_window *window,
                               struct weft_outcome *outcome) {
    int partner = 1 - window->rank;
    struct weft_channel *channel = weft_channel(window, partner);
    weft_outcome_add(outcome, weft_channel_fence(call, channel));
    weft_epoch_clear(window);
    weft_channel_leave_if_idle(channel);
    if (outcome->status != WEFT_ERR_NETWORK)
        weft_outcome_add(outcome, await_partner(window, partner));
}

static void fence_with_all(const char *call, weft_window *window, struct weft_outcome *outcome) {
    weft_outcome_add(outcome, weft_flush_epoch(call, window, false));
    weft_epoch_clear(window);
    weft_outcome_add(outcome, weft_team_barrier(window->team));
}

weft_status weft_fence(weft_window *window, unsigned flags) {
    const char *call = "weft_fence";
    weft_status status = weft_window_begin(call, window);
    if (status != WEFT_OK) return status;
    status = check_fence(call, window, flags);
    if (status != WEFT_OK) return weft_call_end(status);
    weft_epoch_begin_change(window);
    struct weft_outcome outcome;
    outcome.status = WEFT_OK;
    if (weft_fences_by_flags(window)) {
        fence_with_partner(call, window, &outcome);
    } else {
        fence_with_all(call, window, &outcome);
    }
    status = weft_outcome_status(&outcome);
    weft_set_access(window, flags & WEFT_NO_SUCCEED ? WEFT_ACCESS_NONE : WEFT_ACCESS_FENCE);
    return weft_call_end(status);
}

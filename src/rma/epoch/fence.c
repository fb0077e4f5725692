/* Fence epochs. The plain way is a flush and then a barrier. Between nodes the flush's round trip
 * is saved: each origin flags its last fragment to a target, and the target waits for the flags.
 *
 * - The only two ranks of a window always send each other a flag, and need no barrier.
 * - More ranks sum how many flags each has to expect, in place of the barrier. A rank may then
 *   leave while another still waits for a flag. So fragments say how many fences their origin has
 *   left, and those that come too early are put off.
 *
 * A direct transfer could pass a flag too, so the first one asks its target (access/order.c). On
 * RDMA hardware no transfer may depend on its target, so fences there go the plain way. A
 * handler or another window could also reach a target's memory before it has all flags, and nothing
 * puts those off. So a rank that has either flushes after all. */
#include "am/am.h"
#include "base/allocate.h"
#include "base/settings.h"
#include "collective/collective.h"
#include "dispatch/dispatch.h"
#include "rma/access/access.h"
#include "rma/epoch/epoch.h"
#include "rma/state.h"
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

/* Beyond this, the sum of a count for each rank costs more than the flush. */
enum { MOST_COUNTED_RANKS = 512, COUNTS_PER_WORD = sizeof(uint64_t) / sizeof(uint16_t) };

void weft_fence_choose_way(weft_window *window) {
    struct weft_fences *fences = &window->fences;
    bool is_on_one_node = window->rank_map->group_count == 1;
    if (!is_on_one_node && window->worker->network->can.hardware_rdma) return;
    if (window->size == 2 && window->neighbour_count == 1) {
        fences->way = WEFT_FENCE_PAIRED;
    } else if (!is_on_one_node && window->size <= MOST_COUNTED_RANKS) {
        fences->way = WEFT_FENCE_COUNTED;
    }
}

/* One count for each rank, and one of the ranks that have made direct transfers. */
static size_t words_of_counts(const weft_window *window) {
    return (size_t)window->size / COUNTS_PER_WORD + 1;
}

static uint16_t *clear_counts(weft_window *window) {
    size_t bytes = words_of_counts(window) * sizeof(uint64_t);
    if (!window->fences.flags_for)
        window->fences.flags_for = weft_allocate_or_die(bytes, "a fence");
    return memset(window->fences.flags_for, 0, bytes);
}

struct flag_wait {
    weft_window *window;
    unsigned expected;
};

static bool has_heard_flags(void *context) {
    const struct flag_wait *wait = context;
    return wait->window->fences.flags_heard >= wait->expected;
}

static void describe(void *context, char *text, size_t size) {
    const struct flag_wait *wait = context;
    const weft_window *window = wait->window;
    if (window->fences.way == WEFT_FENCE_PAIRED) {
        snprintf(text, size, "a fence on window %s, which rank %d has not reached", window->name,
                 weft_window_peer(window, 1 - window->rank));
    } else {
        snprintf(text, size, "the last operations of %u ranks before a fence on window %s",
                 wait->expected - window->fences.flags_heard, window->name);
    }
}

static weft_status await_flags(weft_window *window, unsigned expected, const int *peer) {
    struct flag_wait wait = {window, expected};
    weft_status status = weft_await(
        window->worker, &(struct weft_waiter){has_heard_flags, describe, &wait, .peer = peer});
    if (status == WEFT_OK) window->fences.flags_heard -= expected;
    return status;
}

static void fence_paired(const char *call, weft_window *window, struct weft_outcome *outcome) {
    int partner = 1 - window->rank;
    struct weft_channel *channel = weft_channel(window, partner);
    weft_channel_start_fence(channel);
    clear_counts(window)[partner] = weft_channel_flag_fence(channel, true);
    weft_outcome_add(outcome, weft_channel_complete(call, channel));
    weft_epoch_clear(window);
    weft_channel_leave_if_idle(channel);
    if (outcome->status == WEFT_ERR_NETWORK) return;
    weft_outcome_add(outcome, await_flags(window, 1, &channel->target->peer));
    /* The partner's fence may be waiting for answers. */
    if (!weft_settings.helper) weft_epoch_await_notices(window, partner);
}

/* The channel to the epoch's target at that place, unless it is a neighbour; or null. */
static struct weft_channel *remote_channel(const weft_window *window, int place) {
    const struct weft_target *target = &window->targets[window->touched[place]];
    return target->guard ? NULL : target->channel;
}

static void flag_last_fragments(const char *call, weft_window *window, uint16_t *counts,
                                struct weft_outcome *outcome) {
    struct weft_channel *channel;
    for (int i = 0; i < window->touched_count; i++)
        if ((channel = remote_channel(window, i))) weft_channel_start_fence(channel);
    for (int i = 0; i < window->touched_count; i++)
        if ((channel = remote_channel(window, i)))
            counts[channel->rank] = weft_channel_flag_fence(channel, false);
    /* The flush that follows reports a loss. */
    for (int i = 0; i < window->touched_count; i++)
        if ((channel = remote_channel(window, i)) && !channel->endpoint->loss)
            weft_outcome_add(outcome, weft_channel_complete(call, channel));
}

static bool any_flags(const weft_window *window) {
    for (int rank = 0; rank < window->size; rank++)
        if (window->fences.flags_for[rank] > 0) return true;
    return false;
}

static weft_status await_counted_flags(weft_window *window) {
    struct weft_fences *fences = &window->fences;
    fences->is_counting = true;
    weft_status status =
        weft_team_sum(window->team, (uint64_t *)fences->flags_for, words_of_counts(window));
    if (status == WEFT_OK) status = await_flags(window, fences->flags_for[window->rank], NULL);
    fences->is_counting = false;
    fences->parity ^= WEFT_FLAG_ODD;
    weft_records_retry(window->worker);
    return status;
}

static void fence_counted(const char *call, weft_window *window, struct weft_outcome *outcome) {
    uint16_t *counts = clear_counts(window);
    counts[window->size] = window->fences.has_made_transfers;
    flag_last_fragments(call, window, counts, outcome);
    weft_outcome_add(outcome, weft_flush_epoch(call, window, false));
    weft_epoch_clear(window);
    weft_status status = await_counted_flags(window);
    /* Nothing puts off a neighbour's loads and stores. */
    if (status == WEFT_OK && any_flags(window))
        status = weft_team_node_maximum(window->team, &(uint64_t){0}, 1);
    /* Asking before a transfer costs more than a flush, whose round trips overlap. */
    if (status == WEFT_OK && counts[window->size] > 0) window->fences.way = WEFT_FENCE_FLUSHED;
    weft_outcome_add(outcome, status);
}

static void fence_flushed(const char *call, weft_window *window, struct weft_outcome *outcome) {
    weft_outcome_add(outcome, weft_flush_epoch(call, window, false));
    weft_epoch_clear(window);
    weft_outcome_add(outcome, weft_team_barrier(window->team));
    if (window->fences.flags_for) clear_counts(window);
}

static bool has_other_ways_in(const struct weft_worker *worker) {
    return weft_am_has_handlers(worker) ||
           (worker->open_windows > 1 && worker->rma->windows.borrowing > 0);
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
    if (window->fences.way != WEFT_FENCE_FLUSHED && has_other_ways_in(window->worker))
        weft_outcome_add(&outcome, weft_flush_epoch(call, window, false));
    if (window->fences.way == WEFT_FENCE_PAIRED) {
        fence_paired(call, window, &outcome);
    } else if (window->fences.way == WEFT_FENCE_COUNTED) {
        fence_counted(call, window, &outcome);
    } else {
        fence_flushed(call, window, &outcome);
    }
    status = weft_outcome_status(&outcome);
    weft_set_access(window, flags & WEFT_NO_SUCCEED ? WEFT_ACCESS_NONE : WEFT_ACCESS_FENCE);
    return weft_call_end(status);
}

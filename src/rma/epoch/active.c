/* Epochs of post, start, complete and wait. */
#include "base/allocate.h"
#include "base/clock.h"
#include "base/settings.h"
#include "dispatch/dispatch.h"
#include "rma/access/access.h"
#include "rma/epoch/early.h"
#include "rma/epoch/epoch.h"
#include "rma/epoch/handshake.h"
#include "rma/report.h"
#include "rma/window/parts.h"
#include "rma/window/sparse.h"
#include "weft/epoch.h"
#include "weft/job.h"

static weft_status check_group(const char *call, weft_window *window, const int *ranks,
                               size_t count) {
    if (count > 0 && !ranks)
        return weft_window_fail(WEFT_ERR_ARGUMENT, call, window, "the list of ranks is null");
    weft_status status = WEFT_OK;
    size_t seen = 0;
    for (; seen < count; seen++) {
        if (!weft_window_has(window, ranks[seen]))
            status = weft_window_refuse(call, window, ranks[seen]);
        else if (window->targets[ranks[seen]].is_listed)
            status = weft_window_fail(WEFT_ERR_ARGUMENT, call, window, "rank %d is listed twice",
                                      ranks[seen]);
        if (status != WEFT_OK) break;
        window->targets[ranks[seen]].is_listed = true;
    }
    while (seen > 0) window->targets[ranks[--seen]].is_listed = false;
    return status;
}

static void stop_awaiting(weft_window *window, int origin) {
    assert(window->is_posted && window->targets[origin].is_awaited && window->origins_awaited > 0);
    window->targets[origin].is_awaited = false;
    window->origins_awaited--;
}

static void lose_origin(weft_window *window, int rank, const struct weft_endpoint *endpoint) {
    window->lost_origin = endpoint;
    stop_awaiting(window, rank);
}

void weft_exposure_lose(weft_window *window, const struct weft_endpoint *endpoint) {
    for (int rank = 0; window->origins_awaited > 0 && rank < window->size; rank++)
        if (window->targets[rank].is_awaited && window->targets[rank].peer == endpoint->peer)
            lose_origin(window, rank, endpoint);
}

/* False if the post must go as a record. */
static bool post_to_neighbour(weft_window *window, int rank) {
    if (!weft_handshake_post(window, &window->targets[rank])) return false;
    if (!window->posted_neighbours)
        window->posted_neighbours = weft_allocate_or_die(
            (size_t)window->neighbour_count * sizeof(int), "a window's origins");
    window->posted_neighbours[window->posted_count++] = rank;
    return true;
}

void weft_post_send(weft_window *window, int origin) {
    const struct weft_target *target = weft_known_target(window, origin);
    struct weft_notice notice = {target->window, (uint32_t)window->rank};
    weft_record_send(weft_endpoint_to(window->worker, target->peer), WEFT_KIND_POST, &notice,
                     sizeof notice);
}

static void announce_post(weft_window *window, int rank) {
    const struct weft_target *origin = &window->targets[rank];
    if (origin->guard ? post_to_neighbour(window, rank)
                      : origin->channel && weft_early_defer_post(origin->channel))
        return;
    weft_post_send(window, rank);
}

static void post_to(weft_window *window, int rank, unsigned flags) {
    struct weft_target *origin = weft_known_target(window, rank);
    struct weft_endpoint *endpoint = weft_endpoint_to(window->worker, origin->peer);
    origin->is_awaited = true;
    if (endpoint->loss) {
        lose_origin(window, rank, endpoint);
        return;
    }
    if (!(flags & WEFT_NO_CHECK)) announce_post(window, rank);
    if (origin->channel) weft_early_apply(origin->channel);
}

weft_status weft_post(weft_window *window, const int *origins, size_t count, unsigned flags) {
    const char *call = "weft_post";
    weft_status status = weft_window_begin(call, window);
    if (status != WEFT_OK) return status;
    status =
        weft_epoch_check_flags(call, window, flags, WEFT_NO_CHECK | WEFT_NO_STORE | WEFT_NO_PUT);
    if (status == WEFT_OK) status = weft_epoch_check_unposted(call, window);
    if (status == WEFT_OK && weft_access_of(window) == WEFT_ACCESS_FENCE)
        status = weft_epoch_check_idle(call, window);
    if (status == WEFT_OK) status = check_group(call, window, origins, count);
    if (status != WEFT_OK) return weft_call_end(status);
    window->is_posted = true;
    window->origins_awaited = count;
    for (size_t i = 0; i < count; i++) post_to(window, origins[i], flags);
    if (window->neighbour_count < window->size) window->posted_at = weft_clock_ns();
    for (size_t i = 0; i < count && !weft_settings.helper && !(flags & WEFT_NO_CHECK); i++)
        weft_epoch_await_notices(window, origins[i]);
    return weft_call_end(WEFT_OK);
}

void weft_post_arrived(struct weft_channel *channel) {
    if (!channel->needs_post) {
        channel->unused_posts++;
        return;
    }
    channel->needs_post = false;
    weft_channel_resume(channel);
}

enum weft_verdict weft_post_received(struct weft_endpoint *source, const void *data, size_t size) {
    const struct weft_notice *notice = data;
    weft_window *window =
        size == sizeof *notice ? weft_window_find(source->worker, notice->window) : NULL;
    if (!window || !weft_window_rank_is(window, notice->sender, source)) return WEFT_MALFORMED;
    if (!window->has_parts) return weft_postpone(window, source, data, size, weft_post_received);
    weft_post_arrived(weft_channel(window, (int)notice->sender));
    return WEFT_HANDLED;
}

weft_status weft_start(weft_window *window, const int *targets, size_t count, unsigned flags) {
    const char *call = "weft_start";
    weft_status status = weft_window_begin(call, window);
    if (status != WEFT_OK) return status;
    status = weft_epoch_check_flags(call, window, flags, WEFT_NO_CHECK);
    if (status == WEFT_OK) status = weft_epoch_check_idle(call, window);
    if (status == WEFT_OK) status = check_group(call, window, targets, count);
    if (status != WEFT_OK) return weft_call_end(status);
    weft_set_access(window, WEFT_ACCESS_START);
    for (size_t i = 0; i < count; i++) {
        weft_epoch_add(window, targets[i]);
        struct weft_channel *channel = weft_channel(window, targets[i]);
        if (flags & WEFT_NO_CHECK || channel->endpoint->loss) continue;
        channel->needs_post = channel->unused_posts == 0;
        if (!channel->needs_post) channel->unused_posts--;
        if (channel->needs_post && channel->target->guard) weft_handshake_start(channel);
    }
    return weft_call_end(WEFT_OK);
}

/* Takes the targets that it could tell out of the epoch. */
static void complete_by_handshakes(weft_window *window) {
    for (int i = window->touched_count - 1; i >= 0; i--) {
        struct weft_channel *channel = window->targets[window->touched[i]].channel;
        if (channel->handshake == WEFT_HANDSHAKE_UNDECIDED) weft_handshake_decide(channel, 0);
        if (channel->handshake == WEFT_HANDSHAKE_TAKEN && !channel->endpoint->loss) {
            weft_handshake_complete(channel);
            weft_epoch_remove(window, channel->target);
        }
        channel->handshake = WEFT_HANDSHAKE_NONE;
    }
}

static weft_status complete(const char *call, weft_window *window) {
    complete_by_handshakes(window);
    weft_epoch_begin_change(window);
    weft_epoch_start_drains(window);
    for (int i = 0; i < window->touched_count; i++) {
        struct weft_channel *channel = window->targets[window->touched[i]].channel;
        weft_channel_start_complete(channel, weft_early_flags(channel));
    }
    struct weft_outcome outcome;
    outcome.status = WEFT_OK;
    for (int i = 0; i < window->touched_count; i++)
        weft_outcome_add(&outcome,
                         weft_channel_complete(call, window->targets[window->touched[i]].channel));
    weft_epoch_clear(window);
    weft_set_access(window, WEFT_ACCESS_NONE);
    return weft_outcome_status(&outcome);
}

weft_status weft_complete(weft_window *window) {
    const char *call = "weft_complete";
    weft_status status = weft_window_begin(call, window);
    if (status != WEFT_OK) return status;
    if (weft_access_of(window) != WEFT_ACCESS_START)
        return weft_call_end(
            weft_window_fail(WEFT_ERR_EPOCH, call, window, "no start epoch is open"));
    status = weft_call_end(complete(call, window));
    if (status == WEFT_OK) weft_poll_now_and_then();
    return status;
}

static void note_answered(weft_window *window, int origin) {
    if (window->targets[origin].is_answered) return;
    if (!window->answered_origins)
        window->answered_origins =
            weft_sparse_new_or_die(window->size, sizeof(int), "a window's origins");
    window->targets[origin].is_answered = true;
    window->answered_origins[window->answered_count++] = origin;
}

void weft_exposure_served(weft_window *window, int origin, uint32_t flags) {
    if (!window->targets[origin].is_awaited) return;
    if (flags & WEFT_FLAG_ANSWER && !weft_settings.helper) note_answered(window, origin);
    if (flags & WEFT_FLAG_COMPLETE) stop_awaiting(window, origin);
}

static void collect_handshakes(weft_window *window) {
    for (int i = window->posted_count - 1; i >= 0; i--) {
        int rank = window->posted_neighbours[i];
        const struct weft_target *origin = &window->targets[rank];
        if (origin->is_awaited && !weft_handshake_has_completed(window, origin)) continue;
        if (origin->is_awaited) stop_awaiting(window, rank);
        window->posted_neighbours[i] = window->posted_neighbours[--window->posted_count];
    }
}

/* An origin's weft_complete waits for its answers. Without progress threads, those that have not
 * left when the exposure ends would stay here while the program computes. */
static bool all_completed(void *context) {
    weft_window *window = context;
    collect_handshakes(window);
    if (window->origins_awaited > 0) return false;
    for (; window->answered_count > 0; window->answered_count--) {
        int origin = window->answered_origins[window->answered_count - 1];
        if (!weft_epoch_notices_have_departed(window, origin)) return false;
        window->targets[origin].is_answered = false;
    }
    return true;
}

static weft_status begin_posted(const char *call, const weft_window *window) {
    weft_status status = weft_window_begin(call, window);
    if (status != WEFT_OK || window->is_posted) return status;
    return weft_call_end(
        weft_window_fail(WEFT_ERR_EPOCH, call, window, "no post epoch is open: it is not posted"));
}

static weft_status end_exposure(weft_window *window) {
    const struct weft_endpoint *lost = window->lost_origin;
    window->is_posted = false;
    window->lost_origin = NULL;
    return lost ? weft_endpoint_failure(lost) : WEFT_OK;
}

weft_status weft_post_wait(weft_window *window) {
    weft_status status = begin_posted("weft_post_wait", window);
    if (status != WEFT_OK) return status;
    struct weft_waiter waiter = {all_completed, weft_describe_exposure, window,
                                 .fails_by_itself = true};
    status = weft_await(window->worker, &waiter);
    return weft_call_end(status == WEFT_OK ? end_exposure(window) : status);
}

weft_status weft_post_test(weft_window *window, bool *done) {
    const char *call = "weft_post_test";
    weft_status status = begin_posted(call, window);
    if (status != WEFT_OK) return status;
    if (!done)
        return weft_call_end(weft_window_fail(WEFT_ERR_ARGUMENT, call, window, "done is null"));
    weft_worker_leave(window->worker);
    weft_progress();
    weft_worker_enter(window->worker);
    *done = all_completed(window);
    return weft_call_end(*done ? end_exposure(window) : WEFT_OK);
}

/* Waiting for a channel's fragments to leave and to be applied. */
#include "base/settings.h"
#include "rma/access/access.h"
#include "rma/report.h"

weft_status weft_channel_await_state(struct weft_channel *channel, bool (*done)(void *channel)) {
    if (!done(channel)) {
        struct weft_waiter waiter = {done, weft_describe_channel, channel,
                                     .peer = &channel->target->peer};
        weft_status status = weft_await(channel->window->worker, &waiter);
        if (status != WEFT_OK) return status;
    }
    /* A loss empties the channel, which can look like success. */
    return channel->endpoint->loss ? weft_endpoint_failure(channel->endpoint) : WEFT_OK;
}

struct fragment_wait {
    struct weft_channel *channel;
    uint64_t sequence;
};

static void describe(void *context, char *text, size_t size) {
    weft_describe_channel(((const struct fragment_wait *)context)->channel, text, size);
}

static inline weft_status await_fragment(struct weft_channel *channel, uint64_t sequence,
                                         bool (*done)(void *wait)) {
    struct fragment_wait wait = {channel, sequence};
    struct weft_waiter waiter = {done, describe, &wait, .peer = &channel->target->peer};
    return weft_await(channel->window->worker, &waiter);
}

static bool is_answered(void *context) {
    const struct fragment_wait *wait = context;
    return wait->channel->answered >= wait->sequence;
}

weft_status weft_channel_await(struct weft_channel *channel, uint64_t sequence) {
    assert(sequence <= channel->asked);
    return channel->answered >= sequence ? WEFT_OK : await_fragment(channel, sequence, is_answered);
}

void weft_channel_ask_for_lock(struct weft_channel *channel) {
    if (weft_remote_lock_is_unasked(&channel->lock) && !channel->waiting.first)
        weft_channel_close_with(channel, WEFT_FLAG_ANSWER);
}

static bool is_open(void *channel) { return weft_channel_is_open(channel); }

weft_status weft_channel_await_open(struct weft_channel *channel) {
    weft_channel_ask_for_lock(channel);
    return weft_channel_await_state(channel, is_open);
}

bool weft_channel_has_departed(const struct weft_channel *channel, uint64_t sequence) {
    if (channel->answered >= sequence) return true;
    const struct weft_fragment *next =
        channel->waiting.first ? weft_fragment_of(channel->waiting.first) : channel->open;
    /* Until the lock is held, the target may still ask for the first fragment again. */
    return !channel->endpoint->loss && weft_channel_is_open(channel) &&
           (!next || next->sequence > sequence) && !weft_endpoint_has_unsent(channel->endpoint);
}

static bool has_departed(void *context) {
    const struct fragment_wait *wait = context;
    return weft_channel_has_departed(wait->channel, wait->sequence);
}

weft_status weft_channel_send_now(struct weft_channel *channel) {
    weft_channel_close(channel);
    if (weft_settings.helper || weft_channel_has_departed(channel, channel->opened)) return WEFT_OK;
    return await_fragment(channel, channel->opened, has_departed);
}

void weft_channel_start_complete(struct weft_channel *channel, uint32_t flags) {
    /* After a loss there is nobody to tell, and weft_channel_complete fails. */
    if (weft_access_drain(channel) == WEFT_OK)
        weft_channel_close_with(channel, WEFT_FLAG_COMPLETE | flags);
}

static bool holds_no_fragment(void *context) {
    const struct weft_channel *channel = context;
    return !channel->waiting.first && !channel->in_flight.first && !channel->needs_post;
}

weft_status weft_channel_complete(const char *call, struct weft_channel *channel) {
    weft_status status = weft_channel_await_state(channel, holds_no_fragment);
    if (status == WEFT_OK && channel->endpoint->holds_sends)
        status = weft_endpoint_await_departure(channel->endpoint);
    if (status != WEFT_OK) return status;
    assert(!channel->open && channel->transfers == 0 && !channel->answer_requests.first);
    /* No answer is needed: the target's wait or fence comes before any epoch that may follow. */
    channel->asked = channel->answered = channel->opened;
    return weft_channel_take_refusals(call, channel, false);
}

void weft_channel_start_fence(struct weft_channel *channel) {
    weft_access_start_drain(channel);
    channel->method->start_flush(channel, true);
}

bool weft_channel_flag_fence(struct weft_channel *channel, bool always) {
    /* The flag may let the target operate on this rank's part, where results have to land first.
     * After a loss there is nobody to tell, and weft_channel_complete fails. */
    if (channel->method->flush(channel, true) != WEFT_OK || weft_access_drain(channel) != WEFT_OK)
        return false;
    bool has_unanswered = channel->opened > channel->answered;
    if (has_unanswered || always) weft_channel_close_with(channel, WEFT_FLAG_FENCE);
    return has_unanswered;
}

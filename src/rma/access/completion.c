/* Finding out that a channel's operations are complete, by waiting or through requests. */
#include "base/allocate.h"
#include "base/error.h"
#include "request/request.h"
#include "rma/access/channel.h"
#include "rma/report.h"

#include <inttypes.h>
#include <stdlib.h>

struct weft_milestone weft_channel_start_flush(struct weft_channel *channel) {
    bool must_ask = channel->asked != channel->opened ||
                    (weft_remote_lock_is_unasked(&channel->lock) && !channel->waiting.first);
    if (must_ask && !weft_channel_copy_lone(channel)) weft_channel_mark(channel, WEFT_MARK_ANSWER);
    return (struct weft_milestone){channel->opened, channel->transfers_started};
}

struct weft_milestone weft_channel_start_local_flush(struct weft_channel *channel) {
    if (channel->open && channel->open->fetched_bytes > 0 && !weft_channel_copy_lone(channel))
        weft_channel_close(channel);
    return (struct weft_milestone){channel->fetching, channel->transfers_started};
}

bool weft_channel_has_reached(const struct weft_channel *channel, struct weft_milestone milestone) {
    return channel->answered >= milestone.fragments &&
           weft_channel_transfers_done(channel) >= milestone.transfers;
}

struct wait {
    struct weft_channel *channel;
    struct weft_milestone milestone;
};

static bool is_reached(void *context) {
    const struct wait *wait = context;
    return weft_channel_has_reached(wait->channel, wait->milestone);
}

static void describe_wait(void *context, char *text, size_t size) {
    weft_describe_channel(((const struct wait *)context)->channel, text, size);
}

void weft_channel_await(struct weft_channel *channel, struct weft_milestone milestone) {
    if (weft_channel_has_reached(channel, milestone)) return;
    struct wait wait = {channel, milestone};
    weft_await(channel->window->worker, &(struct weft_waiter){is_reached, describe_wait, &wait,
                                                              .peer = &channel->target->peer});
}

void weft_channel_await_transfers(struct weft_channel *channel) {
    weft_channel_await(channel, (struct weft_milestone){0, channel->transfers_started});
}

void weft_channel_await_state(struct weft_channel *channel, bool (*done)(void *channel)) {
    if (done(channel)) return;
    weft_await(channel->window->worker, &(struct weft_waiter){done, weft_describe_channel, channel,
                                                              .peer = &channel->target->peer});
}

static bool is_open(void *channel) { return weft_channel_is_open(channel); }

void weft_channel_ask_for_lock(struct weft_channel *channel) {
    if (weft_remote_lock_is_unasked(&channel->lock) && !channel->waiting.first)
        weft_channel_mark(channel, WEFT_MARK_ANSWER);
}

void weft_channel_await_open(struct weft_channel *channel) {
    weft_channel_ask_for_lock(channel);
    weft_channel_await_state(channel, is_open);
}

weft_status weft_channel_take_error(const char *call, struct weft_channel *channel) {
    struct weft_region refused = channel->unattached;
    if (refused.start == refused.end) return WEFT_OK;
    channel->unattached = (struct weft_region){0};
    return weft_window_fail(WEFT_ERR_RANGE, call, channel->window,
                            "%" PRIu64 " bytes at address %#" PRIx64 " are not attached at rank %d",
                            refused.end - refused.start, refused.start, channel->rank);
}

struct tracked {
    struct weft_link link;
    struct weft_milestone milestone;
    weft_request *request;
};

static void finish(struct weft_channel *channel, weft_request *request) {
    weft_status status = weft_channel_take_error("an operation", channel);
    weft_request_finish(request, status == WEFT_OK ? NULL : &(weft_request_info){.status = status},
                        status == WEFT_OK ? NULL : weft_error_detail());
}

void weft_channel_track(struct weft_channel *channel, weft_request *request, bool fetches) {
    struct weft_milestone milestone = {0, channel->transfers_started};
    if (fetches)
        milestone.fragments =
            channel->open && channel->open->fetched_bytes > 0 ? channel->opened : channel->fetching;
    if (weft_channel_has_reached(channel, milestone)) {
        finish(channel, request);
        return;
    }
    struct tracked *tracked = weft_allocate_or_die(sizeof *tracked, "a request");
    tracked->milestone = milestone;
    tracked->request = request;
    weft_list_append(&channel->requests, &tracked->link);
}

void weft_channel_finish_requests(struct weft_channel *channel) {
    while (channel->requests.first) {
        struct tracked *tracked = WEFT_CONTAINER(channel->requests.first, struct tracked, link);
        if (!weft_channel_has_reached(channel, tracked->milestone)) return;
        weft_list_remove(&channel->requests, &tracked->link);
        finish(channel, tracked->request);
        free(tracked);
    }
}

void weft_channel_discard_requests(struct weft_channel *channel) {
    for (struct weft_link *link; (link = weft_list_pop(&channel->requests));)
        free(WEFT_CONTAINER(link, struct tracked, link));
}

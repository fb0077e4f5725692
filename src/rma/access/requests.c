/* Telling the program the outcome of operations that went into fragments: each through its own
 * request if it has one, and otherwise through the call that completes it. */
#include "base/allocate.h"
#include "base/error.h"
#include "base/settings.h"
#include "request/request.h"
#include "rma/access/channel.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* A channel's lists hold these in the order of their fragments. */
struct pending {
    struct weft_link link;
    weft_request *request;
    uint64_t sequence; /* of the operation's last fragment */
    uint64_t group;    /* or 0 */
    struct weft_region refused;
};

static struct pending *pending_of(struct weft_link *link) {
    return WEFT_CONTAINER(link, struct pending, link);
}

static struct pending *add_pending(struct weft_list *list, const struct weft_channel *channel,
                                   weft_request *request) {
    struct pending *pending = weft_allocate_or_die(sizeof *pending, "a request");
    pending->request = request;
    pending->sequence = channel->opened;
    weft_list_append(list, &pending->link);
    return pending;
}

void weft_finish_operation(weft_request *request, weft_status status) {
    if (status == WEFT_OK) {
        weft_request_finish(request, NULL, NULL);
        return;
    }
    weft_request_info info = WEFT_EMPTY_INFO;
    info.status = status;
    weft_request_finish(request, &info, weft_error_detail());
}

static weft_status refusal(const char *call, const struct weft_channel *channel,
                           struct weft_region refused, uint64_t count) {
    char others[64] = "";
    if (count > 1)
        snprintf(others, sizeof others, " (it refused %" PRIu64 " operations in all)", count);
    return weft_window_fail(WEFT_ERR_RANGE, call, channel->window,
                            "%" PRIu64 " bytes at address %#" PRIx64
                            " are not attached at rank %d%s",
                            refused.end - refused.start, refused.start, channel->rank, others);
}

static void keep_for_flush(struct weft_channel *channel, bool fetches, struct weft_region refused) {
    struct weft_refusals *kept = fetches ? &channel->refused_fetches : &channel->refused_updates;
    if (kept->count++ == 0) kept->first = refused;
    channel->has_refusals = true;
    weft_channel_note_work(channel);
}

void weft_channel_note_refusal(struct weft_channel *channel, uint64_t group, bool fetches,
                               struct weft_region refused) {
    for (struct weft_link *link = channel->answer_requests.first; group && link;
         link = link->next) {
        if (pending_of(link)->group != group) continue;
        pending_of(link)->refused = refused;
        return;
    }
    keep_for_flush(channel, fetches, refused);
}

weft_status weft_channel_report_refusals(const char *call, struct weft_channel *channel,
                                         bool local) {
    struct weft_refusals taken = channel->refused_fetches;
    channel->refused_fetches.count = 0;
    if (!local) {
        if (taken.count == 0) taken.first = channel->refused_updates.first;
        taken.count += channel->refused_updates.count;
        channel->refused_updates.count = 0;
    }
    channel->has_refusals = channel->refused_updates.count > 0;
    return taken.count > 0 ? refusal(call, channel, taken.first, taken.count) : WEFT_OK;
}

void weft_channel_finish_on_answer(struct weft_channel *channel, weft_request *request,
                                   const struct weft_group *group) {
    assert(channel->open);
    struct pending *pending = add_pending(&channel->answer_requests, channel, request);
    if (!group) return;
    pending->group = group->number;
    pending->refused = group->refused;
}

static weft_status outcome_of(struct weft_channel *channel, const struct pending *pending) {
    if (pending->refused.start == pending->refused.end) return WEFT_OK;
    if (weft_request_is_heard(pending->request)) {
        weft_request_require_reading(pending->request);
    } else {
        /* The error of a request that the program has freed would reach nobody. */
        keep_for_flush(channel, pending->group % 2, pending->refused);
    }
    return refusal("an operation", channel, pending->refused, 1);
}

static void finish_first(struct weft_list *list, weft_status status) {
    struct pending *pending = pending_of(weft_list_pop(list));
    weft_finish_operation(pending->request, status);
    free(pending);
}

void weft_channel_finish_requests(struct weft_channel *channel) {
    struct weft_list *list = &channel->answer_requests;
    while (list->first && pending_of(list->first)->sequence <= channel->answered)
        finish_first(list, outcome_of(channel, pending_of(list->first)));
}

static bool finish_departed(struct weft_task *task) {
    struct weft_channel *channel = WEFT_CONTAINER(task, struct weft_channel, departure_watcher);
    struct weft_list *list = &channel->departure_requests;
    bool worked = false;
    for (; list->first && weft_channel_has_departed(channel, pending_of(list->first)->sequence);
         worked = true)
        finish_first(list, WEFT_OK);
    if (!list->first) weft_task_remove(channel->window->worker, task);
    return worked;
}

void weft_channel_finish_on_departure(struct weft_channel *channel, weft_request *request) {
    /* The source has been copied, and a progress thread sends the fragment if nobody else does. */
    if (weft_settings.helper) {
        weft_finish_operation(request, WEFT_OK);
        return;
    }
    add_pending(&channel->departure_requests, channel, request);
    channel->departure_watcher.run = finish_departed;
    weft_task_add(channel->window->worker, &channel->departure_watcher);
}

void weft_channel_fail_requests(struct weft_channel *channel) {
    weft_task_remove(channel->window->worker, &channel->departure_watcher);
    while (channel->answer_requests.first)
        finish_first(&channel->answer_requests, weft_endpoint_failure(channel->endpoint));
    while (channel->departure_requests.first)
        finish_first(&channel->departure_requests, weft_endpoint_failure(channel->endpoint));
}

void weft_channel_discard_requests(struct weft_channel *channel) {
    finish_departed(&channel->departure_watcher);
    weft_task_remove(channel->window->worker, &channel->departure_watcher);
    for (struct weft_link *link; (link = weft_list_pop(&channel->answer_requests)) ||
                                 (link = weft_list_pop(&channel->departure_requests));)
        free(pending_of(link));
}

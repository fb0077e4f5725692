/* Finding out that everything sent has been handled: a marker follows it down each lane used. */
#include "base/allocate.h"
#include "dispatch/internal.h"

#include <stdio.h>
#include <stdlib.h>

struct marker {
    struct weft_sender sender;
    struct weft_endpoint *endpoint;
    enum weft_lane lane;
};

static void free_marker(struct weft_sender *sender) {
    free(WEFT_CONTAINER(sender, struct marker, sender));
}

static bool send_marker(struct weft_sender *sender) {
    struct marker *marker = WEFT_CONTAINER(sender, struct marker, sender);
    if (!weft_record_reserve_in(marker->endpoint, marker->lane, WEFT_KIND_MARKER, 0)) return false;
    weft_record_commit(marker->endpoint);
    marker->endpoint->used_lanes &= (uint8_t) ~(1U << marker->lane);
    free_marker(sender);
    return true;
}

enum weft_verdict weft_marker_reached(struct weft_endpoint *source) {
    weft_record_send(source, WEFT_KIND_MARKER_REACHED, NULL, 0);
    return WEFT_HANDLED;
}

static enum weft_verdict count_answer(struct weft_endpoint *source, const void *data, size_t size) {
    (void)data, (void)size;
    if (source->unanswered_markers == 0) return WEFT_MALFORMED;
    source->unanswered_markers--;
    source->worker->outbox.unanswered_markers--;
    return WEFT_HANDLED;
}

void weft_drain_forget(struct weft_endpoint *endpoint) {
    endpoint->worker->outbox.unanswered_markers -= endpoint->unanswered_markers;
    endpoint->unanswered_markers = 0;
}

void weft_drain_start(struct weft_worker *worker) {
    worker->kinds[WEFT_KIND_MARKER].urgent = true;
    weft_record_register(worker, WEFT_KIND_MARKER_REACHED,
                         (struct weft_record_kind){WEFT_LANE_CONTROL, false, count_answer});
}

static void mark_lane(struct weft_endpoint *endpoint, enum weft_lane lane) {
    if (!(endpoint->used_lanes & 1U << lane) && !endpoint->senders[lane].first) return;
    struct marker *marker = weft_allocate_or_die(sizeof *marker, "finalize");
    *marker = (struct marker){{.resume = send_marker, .fail = free_marker}, endpoint, lane};
    endpoint->unanswered_markers++;
    endpoint->worker->outbox.unanswered_markers++;
    weft_sender_start(endpoint, lane, &marker->sender);
}

static void mark_lanes(struct weft_endpoint *endpoint) {
    /* The control lane is left out: it carries the answers, so it would never fall quiet. */
    for (int lane = 0; lane < WEFT_CREDITED_LANES; lane++)
        mark_lane(endpoint, (enum weft_lane)lane);
}

static bool is_drained(void *context) {
    const struct weft_outbox *outbox = context;
    return outbox->unanswered_markers == 0 && !outbox->stalled.first;
}

static void describe(void *context, char *text, size_t size) {
    (void)context;
    snprintf(text, size, "other ranks to handle what this rank has sent, at start-up or finalize");
}

weft_status weft_records_drain(struct weft_worker *worker) {
    for (int peer = 0; peer < worker->peer_count; peer++)
        if (worker->endpoints[peer] && weft_peer_is_needed(worker, peer))
            mark_lanes(worker->endpoints[peer]);
    struct weft_waiter waiter = {is_drained, describe, .context = &worker->outbox};
    return weft_await(worker, &waiter);
}

/* The peers that have yet to answer. */
struct range {
    const struct weft_worker *worker;
    int next;
    int end;
};

static bool has_answered(void *context) {
    struct range *range = context;
    for (; range->next < range->end; range->next++) {
        const struct weft_endpoint *endpoint = range->worker->endpoints[range->next];
        if (endpoint && endpoint->unanswered_markers > 0) return false;
    }
    return true;
}

static void describe_range(void *context, char *text, size_t size) {
    const struct range *range = context;
    snprintf(text, size, "rank %d%s to handle what this rank has sent",
             weft_process_of(&range->worker->job, range->next).rank,
             range->next < range->worker->job.size ? "" : " of another job");
}

weft_status weft_records_drain_to(struct weft_worker *worker, int first_peer, int count) {
    struct range range = {worker, first_peer, first_peer + count};
    for (int peer = first_peer; peer < range.end; peer++)
        if (worker->endpoints[peer]) mark_lanes(worker->endpoints[peer]);
    return weft_await(worker,
                      &(struct weft_waiter){has_answered, describe_range, .context = &range});
}

weft_status weft_lane_drain(struct weft_worker *worker, int peer, enum weft_lane lane) {
    struct range range = {worker, peer, peer + 1};
    if (worker->endpoints[peer]) mark_lane(worker->endpoints[peer], lane);
    return weft_await(worker,
                      &(struct weft_waiter){has_answered, describe_range, &range, .peer = &peer});
}

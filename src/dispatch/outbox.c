/* Senders for which there is no room yet. Their endpoint is stalled, and every poll retries it. */
#include "dispatch/internal.h"

static struct weft_sender *pop_sender(struct weft_list *queue) {
    struct weft_link *link = weft_list_pop(queue);
    return link ? WEFT_CONTAINER(link, struct weft_sender, link) : NULL;
}

/* Returns whether the lane's queue is now empty. */
static bool resume_lane(struct weft_endpoint *endpoint, enum weft_lane lane) {
    struct weft_list *queue = &endpoint->senders[lane];
    endpoint->resuming_lanes |= (uint8_t)(1U << lane);
    for (struct weft_sender *sender; (sender = pop_sender(queue));) {
        if (sender->resume(sender)) continue;
        weft_list_prepend(queue, &sender->link);
        break;
    }
    endpoint->resuming_lanes &= (uint8_t) ~(1U << lane);
    return !queue->first;
}

void weft_sender_start(struct weft_endpoint *endpoint, enum weft_lane lane,
                       struct weft_sender *sender) {
    assert(weft_worker_is_held(endpoint->worker) && sender->resume && sender->fail);
    if (endpoint->loss) {
        sender->fail(sender);
        return;
    }
    bool is_next = !endpoint->senders[lane].first && !(endpoint->resuming_lanes & 1U << lane);
    weft_list_append(&endpoint->senders[lane], &sender->link);
    if (!is_next || !resume_lane(endpoint, lane)) weft_outbox_stall(endpoint);
}

void weft_sender_await_departure(struct weft_endpoint *endpoint, struct weft_sender *sender) {
    assert(weft_endpoint_has_unsent(endpoint));
    weft_list_append(&endpoint->departing, &sender->link);
    weft_outbox_stall(endpoint);
}

void weft_outbox_stall(struct weft_endpoint *endpoint) {
    struct weft_list *stalled = &endpoint->worker->outbox.stalled;
    if (!weft_list_holds(stalled, &endpoint->stalled_link))
        weft_list_append(stalled, &endpoint->stalled_link);
    weft_ensure_progress(endpoint->worker);
}

/* Returns whether any sender was waiting for what has now left. */
static bool resume_departed(struct weft_endpoint *endpoint) {
    if (!endpoint->departing.first || weft_endpoint_has_unsent(endpoint)) return false;
    for (struct weft_sender *sender; (sender = pop_sender(&endpoint->departing));)
        sender->resume(sender);
    return true;
}

/* Returns whether nothing is left waiting for this endpoint. */
static bool resume_endpoint(struct weft_endpoint *endpoint) {
    bool clear = weft_batch_send(endpoint);
    for (int lane = WEFT_LANES - 1; lane >= 0; lane--) {
        if (!endpoint->senders[lane].first) continue;
        bool emptied = resume_lane(endpoint, (enum weft_lane)lane);
        /* Requests are put off while their replies have no room. */
        if (emptied && lane == WEFT_LANE_REPLY) weft_records_retry(endpoint->worker);
    }
    /* Looked at afresh, since a sender may have queued another in any lane. */
    for (int lane = 0; lane < WEFT_LANES; lane++) clear &= !endpoint->senders[lane].first;
    return weft_credits_return(endpoint) && clear && !endpoint->departing.first;
}

bool weft_outbox_resume(struct weft_worker *worker) {
    struct weft_outbox *outbox = &worker->outbox;
    uint64_t before = outbox->records_sent;
    bool worked = false;
    for (struct weft_link *link = outbox->stalled.first, *next; link; link = next) {
        struct weft_endpoint *endpoint = WEFT_CONTAINER(link, struct weft_endpoint, stalled_link);
        worked |= resume_departed(endpoint);
        bool clear = resume_endpoint(endpoint);
        next = link->next;
        if (clear) weft_list_remove(&outbox->stalled, link);
        worked |= clear;
    }
    return worked || outbox->records_sent != before;
}

static void fail_all(struct weft_list *queue) {
    for (struct weft_sender *sender; (sender = pop_sender(queue));) sender->fail(sender);
}

void weft_outbox_fail(struct weft_endpoint *endpoint) {
    assert(endpoint->loss && endpoint->resuming_lanes == 0);
    fail_all(&endpoint->departing);
    for (int lane = 0; lane < WEFT_LANES; lane++) fail_all(&endpoint->senders[lane]);
    weft_records_retry(endpoint->worker);
}

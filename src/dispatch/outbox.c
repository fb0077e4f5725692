/* Sending records, and queueing senders for which there is no room yet. */
#include "dispatch/dispatch.h"
#include "dispatch/internal.h"

#include <stdlib.h>

/* Peers with queued senders, an unsent batch, or credits that found no room. */
static struct weft_list stalled;

/* The record between reserve and commit. Its peer is null if it went into a batch. */
static struct {
    struct weft_peer *peer;
    size_t space;
    bool urgent;
    bool could_batch;
} reserved;

static uint64_t records_sent;

size_t weft_record_limit(int peer) {
    return weft_route(peer)->can.max_frame - sizeof(struct weft_frame_header) -
           sizeof(struct weft_record_header);
}

void *weft_record_reserve_in(struct weft_peer *peer, enum weft_lane lane, unsigned kind,
                             size_t size) {
    if (peer->senders[lane].first && !(peer->resuming_lanes & 1U << lane)) return NULL;
    size_t space = weft_record_space(size);
    bool urgent = weft_record_kinds[kind].urgent;
    bool far = peer->transport == weft_job.far;
    char *record = NULL;
    if (far && weft_batch_wanted(peer, lane, space)) {
        record = weft_batch_reserve(peer, lane, space, urgent);
        reserved.peer = NULL;
    } else if (!far || weft_batch_clear_lane(peer, lane)) {
        record = weft_frame_reserve(peer, lane, space);
        reserved.peer = peer;
        reserved.space = space;
        reserved.urgent = urgent;
        reserved.could_batch = far && lane <= WEFT_LANE_MESSAGE;
    }
    if (!record) return NULL;
    peer->used_lanes |= (uint8_t)(1U << lane);
    memset(record + space - 8, 0, 8); /* padding must not carry old bytes to the peer */
    memcpy(record, &(struct weft_record_header){kind, (uint32_t)size},
           sizeof(struct weft_record_header));
    return record + sizeof(struct weft_record_header);
}

void *weft_record_reserve(int peer, unsigned kind, size_t size) {
    return weft_record_reserve_in(weft_peer(peer), weft_record_kinds[kind].lane, kind, size);
}

void weft_record_commit(void) {
    records_sent++;
    if (!reserved.peer) return;
    weft_frame_commit(reserved.peer, reserved.space, reserved.urgent);
    if (reserved.could_batch) weft_batch_note_send(reserved.peer);
}

struct copied_record {
    struct weft_sender sender;
    int peer;
    unsigned kind;
    size_t size;
    char data[];
};

static bool resume_copy(struct weft_sender *sender) {
    struct copied_record *copy = WEFT_CONTAINER(sender, struct copied_record, sender);
    void *record = weft_record_reserve(copy->peer, copy->kind, copy->size);
    if (!record) return false;
    memcpy(record, copy->data, copy->size);
    weft_record_commit();
    free(copy);
    return true;
}

void weft_record_send(int peer, unsigned kind, const void *head, size_t head_size, const void *body,
                      size_t body_size) {
    size_t size = head_size + body_size;
    char *record = weft_record_reserve(peer, kind, size);
    if (record) {
        weft_copy(record, head, head_size);
        weft_copy(record + head_size, body, body_size);
        weft_record_commit();
        return;
    }
    struct copied_record *copy = weft_allocate_or_die(sizeof *copy + size, "a waiting record");
    *copy = (struct copied_record){{.resume = resume_copy}, peer, kind, size};
    weft_copy(copy->data, head, head_size);
    weft_copy(copy->data + head_size, body, body_size);
    weft_sender_start(peer, weft_record_kinds[kind].lane, &copy->sender);
}

/* Returns whether the lane's queue is now empty. */
static bool resume_lane(struct weft_peer *peer, enum weft_lane lane) {
    struct weft_list *queue = &peer->senders[lane];
    peer->resuming_lanes |= (uint8_t)(1U << lane);
    for (struct weft_link *link; (link = weft_list_pop(queue));) {
        struct weft_sender *sender = WEFT_CONTAINER(link, struct weft_sender, link);
        if (sender->resume(sender)) continue;
        weft_list_prepend(queue, link);
        break;
    }
    peer->resuming_lanes &= (uint8_t) ~(1U << lane);
    return !queue->first;
}

void weft_sender_start(int rank, enum weft_lane lane, struct weft_sender *sender) {
    struct weft_peer *peer = weft_peer(rank);
    bool is_next = !peer->senders[lane].first && !(peer->resuming_lanes & 1U << lane);
    weft_list_append(&peer->senders[lane], &sender->link);
    if (!is_next || !resume_lane(peer, lane)) weft_outbox_stall(peer);
}

void weft_outbox_stall(struct weft_peer *peer) {
    if (!weft_list_holds(&stalled, &peer->stalled_link))
        weft_list_append(&stalled, &peer->stalled_link);
    weft_helper_watch();
}

bool weft_outbox_is_stalled(void) { return stalled.first != NULL; }

/* Returns whether nothing is left waiting for this peer. */
static bool resume_peer(struct weft_peer *peer) {
    bool clear = weft_batch_send(peer);
    for (int lane = WEFT_LANES - 1; lane >= 0; lane--) {
        if (!peer->senders[lane].first) continue;
        resume_lane(peer, (enum weft_lane)lane);
        /* Requests are put off while their replies have no room. */
        if (lane == WEFT_LANE_REPLY && !peer->senders[lane].first) weft_records_retry();
    }
    /* Looked at afresh, since a sender may have queued another in any lane. */
    for (int lane = 0; lane < WEFT_LANES; lane++) clear &= !peer->senders[lane].first;
    return weft_credits_return(peer) && clear;
}

bool weft_outbox_resume(void) {
    uint64_t before = records_sent;
    bool cleared = false;
    for (struct weft_link *link = stalled.first, *next; link; link = next) {
        bool clear = resume_peer(WEFT_CONTAINER(link, struct weft_peer, stalled_link));
        next = link->next;
        if (clear) weft_list_remove(&stalled, link);
        cleared |= clear;
    }
    return cleared || records_sent != before;
}

void weft_outbox_discard(struct weft_peer *peer) {
    if (weft_list_holds(&stalled, &peer->stalled_link))
        weft_list_remove(&stalled, &peer->stalled_link);
}

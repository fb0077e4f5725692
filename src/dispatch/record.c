/* Putting records into frames. */
#include "base/allocate.h"
#include "dispatch/internal.h"

#include <stdlib.h>

void weft_record_register(struct weft_worker *worker, unsigned kind,
                          struct weft_record_kind description) {
    assert(kind < WEFT_KINDS && !worker->kinds[kind].handle);
    worker->kinds[kind] = description;
}

size_t weft_record_limit(const struct weft_endpoint *endpoint) {
    return endpoint->max_frame - sizeof(struct weft_frame_header) -
           sizeof(struct weft_record_header);
}

void *weft_record_reserve_in(struct weft_endpoint *endpoint, enum weft_lane lane, unsigned kind,
                             size_t size) {
    assert(weft_worker_is_held(endpoint->worker));
    if (endpoint->senders[lane].first && !(endpoint->resuming_lanes & 1U << lane)) return NULL;
    size_t space = weft_record_space(size);
    bool urgent = endpoint->worker->kinds[kind].urgent;
    char *record = NULL;
    if (endpoint->batches && weft_batch_wanted(endpoint, lane, space)) {
        record = weft_batch_reserve(endpoint, lane, space, urgent);
        endpoint->reserved.space = 0;
    } else if (!endpoint->batch || weft_batch_clear_lane(endpoint, lane)) {
        endpoint->reserved = (struct weft_reservation){space, (uint8_t)lane, urgent};
        record = weft_frame_reserve(endpoint, lane, space);
    }
    if (!record) return NULL;
    endpoint->used_lanes |= (uint8_t)(1U << lane);
    /* Padding must not carry old bytes to the peer. */
    if (size % 8 != 0) memset(record + space - 8, 0, 8);
    memcpy(record, &(struct weft_record_header){kind, (uint32_t)size},
           sizeof(struct weft_record_header));
    return record + sizeof(struct weft_record_header);
}

void *weft_record_reserve(struct weft_endpoint *endpoint, unsigned kind, size_t size) {
    return weft_record_reserve_in(endpoint, endpoint->worker->kinds[kind].lane, kind, size);
}

void weft_record_commit(struct weft_endpoint *endpoint) {
    const struct weft_reservation *reserved = &endpoint->reserved;
    endpoint->worker->outbox.records_sent++;
    if (reserved->space == 0) return;
    weft_frame_commit(endpoint, reserved->lane, reserved->space, reserved->urgent);
    if (endpoint->batches && reserved->lane <= WEFT_LANE_MESSAGE) weft_batch_note_send(endpoint);
}

void weft_record_commit_quietly(struct weft_endpoint *endpoint) {
    endpoint->reserved.urgent = false;
    weft_record_commit(endpoint);
}

static bool send_now(struct weft_endpoint *endpoint, unsigned kind, const void *data, size_t size) {
    void *record = weft_record_reserve(endpoint, kind, size);
    if (!record) return false;
    weft_copy(record, data, size);
    weft_record_commit(endpoint);
    return true;
}

struct copied_record {
    struct weft_sender sender;
    struct weft_endpoint *endpoint;
    unsigned kind;
    size_t size;
    char data[];
};

static void free_copy(struct weft_sender *sender) {
    free(WEFT_CONTAINER(sender, struct copied_record, sender));
}

static bool send_copy(struct weft_sender *sender) {
    struct copied_record *copy = WEFT_CONTAINER(sender, struct copied_record, sender);
    if (!send_now(copy->endpoint, copy->kind, copy->data, copy->size)) return false;
    free_copy(sender);
    return true;
}

void weft_record_send(struct weft_endpoint *endpoint, unsigned kind, const void *data,
                      size_t size) {
    if (send_now(endpoint, kind, data, size)) return;
    struct copied_record *copy = weft_allocate_or_die(sizeof *copy + size, "a waiting record");
    *copy = (struct copied_record){{.resume = send_copy, .fail = free_copy}, endpoint, kind, size};
    weft_copy(copy->data, data, size);
    weft_sender_start(endpoint, endpoint->worker->kinds[kind].lane, &copy->sender);
}

/* Receiving frames. All peers share the buffers; while none is posted, TCP holds the senders up. */
#include "base/counters.h"
#include "fabric/state.h"

#include <stdlib.h>

int weft_fabric_post_receives(struct weft_fabric *fabric) {
    struct weft_buffers *receives = &fabric->receives;
    size_t capacity = sizeof(struct weft_fabric_header) + fabric->transport.can.max_frame;
    while (receives->idle.first) {
        struct weft_post *post = WEFT_CONTAINER(receives->idle.first, struct weft_post, link);
        ssize_t error = fi_recv(fabric->rail.ep, post->buffer, capacity, receives->descriptor,
                                FI_ADDR_UNSPEC, &post->context);
        if (error) return (int)error;
        weft_list_pop(&receives->idle);
    }
    return 0;
}

static void deliver(struct weft_fabric *fabric, int source, const void *frame, size_t size) {
    weft_count(WEFT_COUNT_FABRIC_FRAMES_RECEIVED, 1);
    weft_count(WEFT_COUNT_FABRIC_BYTES_RECEIVED, size);
    fabric->transport.deliver(fabric->transport.owner, source, frame, size);
}

static void deliver_kept(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    for (struct weft_early_frame *kept; (kept = weft_order_take_next(&peer->order));) {
        deliver(fabric, peer->rank, kept->bytes, kept->size);
        free(kept);
    }
    peer->stall.waited = 0;
}

static void admit(struct weft_fabric *fabric, const struct weft_fabric_header *header,
                  const void *frame, size_t size) {
    struct weft_fabric_peer *peer = weft_fabric_peer(fabric, (int)header->source);
    weft_fabric_in_touch(fabric, peer);
    switch (weft_order_admit(&peer->order, header->number, frame, size)) {
    case WEFT_SEQUENCE_NEXT:
        deliver(fabric, peer->rank, frame, size);
        if (peer->order.early.first) deliver_kept(fabric, peer);
        break;
    case WEFT_SEQUENCE_KEPT:
        weft_fabric_stall(fabric, peer);
        break;
    case WEFT_SEQUENCE_REPEATED:
        weft_count(WEFT_COUNT_FRAMES_DROPPED, 1);
        break;
    case WEFT_SEQUENCE_LOST:
        weft_fabric_lose_peer(fabric, peer, "a message from it was lost");
        break;
    }
}

void weft_fabric_received(struct weft_fabric *fabric, struct weft_post *post, size_t size) {
    struct weft_fabric_header header;
    if (weft_fabric_decode(post->buffer, size, fabric->job_key, fabric->size, &header)) {
        admit(fabric, &header, (char *)post->buffer + sizeof header, size - sizeof header);
    } else {
        weft_count(WEFT_COUNT_FRAMES_DROPPED, 1);
    }
    weft_list_append(&fabric->receives.idle, &post->link);
}

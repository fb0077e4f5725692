/* Receiving frames. All peers share the buffers; while none is posted, TCP holds the senders up. */
#include "base/counters.h"
#include "fabric/state.h"

#include <stdlib.h>

/* A provider fills the posted buffers in turn, so the fewer there are, the likelier the next is in
 * the cache. Where frames can wait in their connections, it is enough to have this many beyond the
 * one that each peer may hold. */
enum { RECEIVES_AHEAD = 2 };

bool weft_fabric_lacks_receives(const struct weft_fabric *fabric) {
    const struct weft_buffers *receives = &fabric->receives;
    return receives->idle.first &&
           (!fabric->network.rails[0].provider->receives_in_place ||
            receives->count - receives->idle_count < fabric->connections + RECEIVES_AHEAD);
}

int weft_fabric_post_receives(struct weft_fabric *fabric) {
    struct weft_buffers *receives = &fabric->receives;
    size_t capacity = weft_buffers_capacity(fabric);
    while (weft_fabric_lacks_receives(fabric)) {
        struct weft_post *post = WEFT_CONTAINER(receives->idle.first, struct weft_post, link);
        ssize_t error = fi_recv(fabric->network.rails[0].ep, post->buffer, capacity,
                                post->descriptor, FI_ADDR_UNSPEC, &post->context);
        if (error) return (int)error;
        weft_list_pop(&receives->idle);
        receives->idle_count--;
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
        deliver(fabric, peer->number, kept->bytes, kept->size);
        free(kept);
    }
    peer->watch.gap_ticks = 0;
}

static void admit(struct weft_fabric *fabric, struct weft_fabric_peer *peer, uint16_t number,
                  const void *frame, size_t size) {
    struct weft_frame_order *order = &peer->order;
    switch (weft_order_admit(order, weft_widen_number(number, order->expected), frame, size)) {
    case WEFT_SEQUENCE_NEXT:
        deliver(fabric, peer->number, frame, size);
        if (order->early.first) deliver_kept(fabric, peer);
        break;
    case WEFT_SEQUENCE_KEPT:
        weft_fabric_watch(fabric, peer);
        break;
    case WEFT_SEQUENCE_REPEATED:
        weft_count(WEFT_COUNT_FRAMES_DROPPED, 1);
        break;
    case WEFT_SEQUENCE_LOST:
        weft_fabric_fail_connection(fabric, peer, "a message from it was lost");
        break;
    }
}

/* Null unless the header has the key of the peer that it names. */
static struct weft_fabric_peer *sender_of(struct weft_fabric *fabric,
                                          const struct weft_fabric_header *header) {
    int source = header->source;
    if (source < fabric->network.size)
        return header->key == fabric->network.job_key ? weft_fabric_peer(fabric, source) : NULL;
    struct weft_fabric_peer *peer =
        (size_t)source < fabric->peer_slots ? fabric->peers[source] : NULL;
    bool is_known = peer && peer->state != WEFT_PEER_INVITED;
    return is_known && header->key == peer->receive_key ? peer : NULL;
}

static void handle_packet(struct weft_fabric *fabric, const char *bytes, size_t size) {
    struct weft_fabric_header header;
    struct weft_fabric_peer *peer =
        weft_fabric_decode(bytes, size, &header) ? sender_of(fabric, &header) : NULL;
    if (!peer) {
        weft_count(WEFT_COUNT_FRAMES_DROPPED, 1);
        return;
    }
    weft_fabric_note_connection(fabric, peer);
    weft_backlog_acknowledge(&peer->frames, header.ack);
    if (header.kind != WEFT_PACKET_FRAME) {
        weft_fabric_handle_control(fabric, peer, &header);
    } else if (peer->state != WEFT_PEER_LOST) {
        admit(fabric, peer, header.number, bytes + sizeof header, size - sizeof header);
    }
}

void weft_fabric_received(struct weft_fabric *fabric, struct weft_post *post, size_t size) {
    handle_packet(fabric, post->buffer, size);
    weft_buffers_give_back(&fabric->receives, post);
}

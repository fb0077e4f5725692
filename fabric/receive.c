/* Receiving frames. All peers share a rail's buffers; while none is posted, the senders wait. */
#include "base/bytes.h"
#include "base/counters.h"
#include "fabric/state.h"

#include <stdlib.h>

/* A provider fills the posted buffers in turn, so the fewer there are, the likelier the next is in
 * the cache. Where frames can wait in their connections, it is enough to have this many beyond the
 * one that each peer may hold. */
enum { RECEIVES_AHEAD = 2 };

weft_status weft_receives_open(struct weft_fabric *fabric, unsigned rail) {
    const struct weft_rail *device = &fabric->network.rails[rail];
    struct weft_pool *receives = &fabric->rails[rail].receives;
    *receives = weft_frame_pool(fabric, WEFT_POST_RECEIVE);
    receives->access = FI_RECV;
    receives->first_rail = rail;
    receives->rails = 1;
    int error = weft_pool_grow(receives, &fabric->network,
                               weft_min(weft_frame_pool_size(fabric), device->info->rx_attr->size));
    if (error) return weft_rail_fail(device, error, "register network buffers");
    error = weft_fabric_post_receives(fabric, rail);
    return error && error != -FI_EAGAIN ? weft_rail_fail(device, error, "receive") : WEFT_OK;
}

void weft_receives_fit_connections(struct weft_fabric *fabric, unsigned rail) {
    struct weft_pool *receives = &fabric->rails[rail].receives;
    if (!fabric->provider->receives_in_place ||
        fabric->rails[rail].connections + WEFT_SPARE_BUFFERS <= receives->count ||
        receives->count + WEFT_SPARE_BUFFERS > fabric->network.rails[rail].info->rx_attr->size)
        return;
    weft_pool_grow(receives, &fabric->network, WEFT_SPARE_BUFFERS); /* `poll` posts them */
}

bool weft_fabric_lacks_receives(const struct weft_fabric *fabric, unsigned rail) {
    const struct weft_rail_state *state = &fabric->rails[rail];
    const struct weft_pool *receives = &state->receives;
    return receives->idle.first &&
           (!fabric->provider->receives_in_place ||
            receives->count - receives->idle_count < state->connections + RECEIVES_AHEAD) &&
           fabric->network.rails[rail].ep;
}

int weft_fabric_post_receives(struct weft_fabric *fabric, unsigned rail) {
    struct weft_pool *receives = &fabric->rails[rail].receives;
    while (weft_fabric_lacks_receives(fabric, rail)) {
        struct weft_pool_buffer *buffer = weft_buffer_at(receives->idle.first);
        ssize_t error = fi_recv(fabric->network.rails[rail].ep, buffer->bytes, receives->capacity,
                                buffer->descriptors[rail], FI_ADDR_UNSPEC, &buffer->post.context);
        if (error) return (int)error;
        weft_pool_take(receives);
        buffer->post.rail = rail;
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
}

/* A connection keeps frames in order, so there a gap is a loss. The sender's timer would find it
 * too, but later. */
static void report_gap(struct weft_fabric *fabric, struct weft_fabric_peer *peer, unsigned rail) {
    if (!fabric->provider->has_connections || peer->reported_gap == peer->order.expected + 1)
        return;
    if (weft_fabric_send_control(fabric, peer, rail, WEFT_PACKET_GAP, 0) == 0)
        peer->reported_gap = peer->order.expected + 1;
}

static void admit(struct weft_fabric *fabric, struct weft_fabric_peer *peer, unsigned rail,
                  uint16_t number, const void *frame, size_t size) {
    struct weft_frame_order *order = &peer->order;
    switch (weft_order_admit(order, weft_widen_number(number, order->expected), frame, size)) {
    case WEFT_SEQUENCE_NEXT:
        deliver(fabric, peer->number, frame, size);
        if (order->early.first) deliver_kept(fabric, peer);
        break;
    case WEFT_SEQUENCE_KEPT:
    case WEFT_SEQUENCE_TOO_EARLY:
        report_gap(fabric, peer, rail);
        break;
    case WEFT_SEQUENCE_REPEATED:
        weft_count(WEFT_COUNT_FRAMES_DROPPED, 1);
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

static void handle_packet(struct weft_fabric *fabric, unsigned rail, const void *bytes,
                          size_t size) {
    struct weft_fabric_header header;
    struct weft_fabric_peer *peer =
        weft_fabric_decode(bytes, size, &header) ? sender_of(fabric, &header) : NULL;
    if (!peer || rail >= peer->rails) {
        weft_count(WEFT_COUNT_FRAMES_DROPPED, 1);
        return;
    }
    weft_fabric_note_connection(fabric, peer, rail);
    if (header.kind != WEFT_PACKET_FRAME) {
        weft_fabric_handle_control(fabric, peer, rail, bytes);
    } else if (peer->state != WEFT_PEER_LOST) {
        uint32_t acknowledged = peer->frames.acknowledged;
        if (header.ack != (uint16_t)acknowledged)
            weft_fabric_acknowledge(fabric, peer, weft_widen_number(header.ack, acknowledged));
        admit(fabric, peer, rail, header.number, (const char *)bytes + sizeof header,
              size - sizeof header);
    }
}

void weft_fabric_return_receive(struct weft_fabric *fabric, struct weft_pool_buffer *buffer) {
    weft_pool_give_back(&fabric->rails[buffer->post.rail].receives, buffer);
    buffer->post.rail = WEFT_NO_RAIL;
}

void weft_fabric_received(struct weft_fabric *fabric, struct weft_pool_buffer *buffer,
                          size_t size) {
    handle_packet(fabric, buffer->post.rail, buffer->bytes, size);
    weft_fabric_return_receive(fabric, buffer);
}

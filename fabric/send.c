/* Posting frames. One may have to wait, as while the provider connects or after a reset. There is
 * then no room for another to the same peer. */
#include "base/allocate.h"
#include "base/bytes.h"
#include "base/counters.h"
#include "base/settings.h"
#include "fabric/state.h"

#include <assert.h>
#include <stdlib.h>

/* A socket takes this much whether or not its peer reads. */
enum { SURELY_BUFFERED_BYTES = 8 * 1024 };

/* Whether the provider might keep another frame instead of passing it on at once. A peer's get of
 * exposed memory fills the connection without our knowledge. */
static bool may_be_queued(const struct weft_fabric *fabric, const struct weft_fabric_peer *peer) {
    return peer->frames.sends > 0 || peer->transfers.list.first || fabric->exposed > 0 ||
           peer->frames.recent_bytes > SURELY_BUFFERED_BYTES;
}

/* A queue that is full of injected frames would look like a connection that is gone. */
static bool must_mark_queue(const struct weft_fabric *fabric, const struct weft_outgoing *frames) {
    enum { SPACING = 16 };
    return frames->committed - frames->acknowledged >= SPACING &&
           frames->committed % SPACING == 0 && fabric->provider->medium == WEFT_MEDIUM_VERBS;
}

/* An injected frame has no completion, which is cheaper but hides when it leaves. Without a
 * progress thread, dispatch needs to know that. */
static bool may_inject(const struct weft_fabric *fabric, const struct weft_fabric_peer *peer,
                       size_t size) {
    return sizeof(struct weft_fabric_header) + size <= fabric->inject_bytes && !peer->linger &&
           !must_mark_queue(fabric, &peer->frames) &&
           (weft_settings.helper || !may_be_queued(fabric, peer));
}

static struct weft_sent_frame *new_frame(struct weft_sends *sends) {
    struct weft_sent_frame *frame = sends->spare_frames;
    if (!frame) return weft_allocate_or_die(sizeof *frame, "a network frame");
    sends->spare_frames = frame->next;
    sends->spare_count--;
    return frame;
}

static void put_in_buffer(struct weft_sent_frame *frame, struct weft_pool_buffer *buffer) {
    frame->buffer = buffer;
    frame->bytes = buffer->bytes;
    buffer->frame = frame;
}

void *weft_fabric_reserve(struct weft_transport *transport, int number, size_t size) {
    struct weft_fabric *fabric = weft_fabric_of(transport);
    struct weft_fabric_peer *peer = weft_fabric_peer(fabric, number);
    struct weft_outgoing *frames = &peer->frames;
    assert(size <= transport->can.max_frame);
    if (frames->next_to_post || peer->state != WEFT_PEER_USABLE ||
        frames->committed - frames->acknowledged >= WEFT_SEND_WINDOW)
        return NULL;
    struct weft_pool_buffer *buffer = NULL;
    if (!may_inject(fabric, peer, size) && !(buffer = weft_sends_take(fabric, peer))) return NULL;
    struct weft_sent_frame *frame = frames->reserved = new_frame(&fabric->sends);
    frame->buffer = NULL;
    frame->bytes = frame->small;
    if (buffer) put_in_buffer(frame, buffer);
    return (struct weft_fabric_header *)frame->bytes + 1;
}

static bool may_post(const struct weft_fabric_peer *peer) {
    return peer->state == WEFT_PEER_USABLE && peer->paths[peer->frames.rail].state == WEFT_PATH_UP;
}

/* A frame that has to wait for its connection takes a copy, so that its sender need not wait. */
bool weft_fabric_lend(struct weft_transport *transport, int number, struct weft_loan *loan) {
    struct weft_fabric *fabric = weft_fabric_of(transport);
    struct weft_fabric_peer *peer = fabric->peers[number];
    struct weft_pool_buffer *buffer = peer->frames.reserved->buffer;
    if (!peer->connected || peer->closed || !may_post(peer) || !buffer) return false;
    buffer->loan = loan;
    peer->frames.loans++;
    fabric->unfinished++;
    return true;
}

static ssize_t post_with_loan(struct fid_ep *ep, struct weft_pool_buffer *buffer, size_t size,
                              fi_addr_t address) {
    const struct weft_loan *loan = buffer->loan;
    char *frame = buffer->bytes;
    size_t head = (size_t)((char *)loan->place - frame), tail = size - head - loan->bytes;
    struct iovec parts[WEFT_LENT_FRAME_PARTS] = {
        {frame, head}, {(void *)loan->data, loan->bytes}, {frame + size - tail, tail}};
    void *descriptors[WEFT_LENT_FRAME_PARTS] = {NULL};
    return fi_sendv(ep, parts, descriptors, WEFT_LENT_FRAME_PARTS - (tail == 0), address,
                    &buffer->post.context);
}

int weft_fabric_post_buffer(struct weft_fabric *fabric, struct weft_pool_buffer *buffer,
                            unsigned rail, size_t size) {
    struct weft_fabric_peer *peer = buffer->post.peer;
    struct fid_ep *ep = fabric->network.rails[rail].ep;
    ssize_t error = buffer->loan ? post_with_loan(ep, buffer, size, peer->addresses[rail])
                                 : fi_send(ep, buffer->bytes, size, buffer->descriptors[rail],
                                           peer->addresses[rail], &buffer->post.context);
    if (error) return (int)error;
    buffer->post.rail = rail;
    peer->paths[rail].sends++;
    peer->frames.sends++;
    if (peer->state != WEFT_PEER_LOST) fabric->unfinished++;
    return 0;
}

static int post_frame(struct weft_fabric *fabric, struct weft_fabric_peer *peer,
                      struct weft_sent_frame *frame) {
    unsigned rail = peer->frames.rail;
    struct fid_ep *ep = fabric->network.rails[rail].ep;
    if (!ep) return -FI_ENETDOWN;
    ((struct weft_fabric_header *)frame->bytes)->ack = (uint16_t)peer->order.expected;
    if (!frame->buffer) return (int)fi_inject(ep, frame->bytes, frame->size, peer->addresses[rail]);

    /* The peer must count this connection before a frame that is half sent can hold its buffer. */
    int error = 0;
    if (!peer->paths[rail].is_connected && fabric->provider->receives_in_place)
        error = weft_fabric_send_control(fabric, peer, rail, WEFT_PACKET_ACK, 0);
    return error ? error : weft_fabric_post_buffer(fabric, frame->buffer, rail, frame->size);
}

static bool post_next(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    struct weft_outgoing *frames = &peer->frames;
    struct weft_sent_frame *frame = frames->next_to_post;
    if (!weft_fabric_took(fabric, peer, frames->rail, post_frame(fabric, peer, frame))) {
        weft_fabric_retry_later(fabric, peer);
        return false;
    }
    frames->recent_bytes += frame->size;
    frames->next_to_post = frame->next;
    frames->posted++;
    return true;
}

/* Readies a frame that has been posted before. The provider may still have it, and its completion
 * then brings the caller back. */
static bool fetch_back(struct weft_fabric *fabric, struct weft_fabric_peer *peer,
                       struct weft_sent_frame *frame) {
    if (frame->buffer) {
        weft_sends_unlist(&fabric->sends, frame->buffer);
        return frame->buffer->post.rail == WEFT_NO_RAIL;
    }
    if (frame->bytes == frame->small) return true;
    struct weft_pool_buffer *buffer = weft_sends_take(fabric, peer);
    if (!buffer) {
        weft_fabric_retry_later(fabric, peer);
        return false;
    }
    weft_copy(buffer->bytes, frame->bytes, frame->size);
    free(frame->bytes);
    fabric->sends.heap_bytes -= frame->size;
    put_in_buffer(frame, buffer);
    return true;
}

bool weft_fabric_post_frames(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    struct weft_outgoing *frames = &peer->frames;
    uint32_t before = frames->posted;
    while (frames->next_to_post && may_post(peer))
        if (!fetch_back(fabric, peer, frames->next_to_post) || !post_next(fabric, peer)) break;
    return frames->posted != before;
}

static void append(struct weft_fabric_peer *peer, size_t size) {
    struct weft_outgoing *frames = &peer->frames;
    struct weft_sent_frame *frame = frames->reserved;
    *(struct weft_fabric_header *)frame->bytes =
        (struct weft_fabric_header){.key = peer->send_key,
                                    .source = peer->our_number & WEFT_LAST_PEER,
                                    .kind = WEFT_PACKET_FRAME,
                                    .number = (uint16_t)frames->committed++};
    frame->size = sizeof(struct weft_fabric_header) + size;
    frame->next = NULL;
    *(frames->first ? &frames->last->next : &frames->first) = frame;
    frames->last = frames->next_to_post = frame;
}

/* A rank of the job acknowledges as it closes, and is sent nothing that could reach it during its
 * close. */
static void begin_lingering(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    if (peer->linger != WEFT_LINGER_NEXT_FRAME) return;
    peer->linger = WEFT_LINGER_UNTIL_ACK;
    fabric->unfinished++;
    if (weft_fabric_is_tcp(fabric) && !weft_fabric_is_in_job(fabric, peer))
        weft_fabric_request_ack(fabric, peer);
}

/* Elsewhere than over TCP, a send that has not failed has arrived. */
static void end_lingering_if_sent(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    if (weft_fabric_is_tcp(fabric) || !may_post(peer) || peer->frames.next_to_post ||
        peer->paths[peer->frames.rail].sends > 0)
        return;
    weft_fabric_stop_lingering(fabric, peer);
    peer->linger = WEFT_LINGER_NEXT_FRAME; /* there may be one more after all */
}

void weft_fabric_commit(struct weft_transport *transport, int number, size_t size, bool urgent) {
    (void)urgent;
    struct weft_fabric *fabric = weft_fabric_of(transport);
    struct weft_fabric_peer *peer = fabric->peers[number];
    struct weft_outgoing *frames = &peer->frames;
    assert(peer->state == WEFT_PEER_USABLE && !frames->next_to_post);
    append(peer, size);
    weft_count(WEFT_COUNT_FABRIC_FRAMES_SENT, 1);
    weft_count(WEFT_COUNT_FABRIC_BYTES_SENT, size);
    if (weft_fabric_has_finished(fabric, peer)) {
        weft_fabric_acknowledge(fabric, peer, frames->committed);
        return;
    }
    if (may_post(peer)) post_next(fabric, peer);
    weft_fabric_watch(fabric, peer);
    if (peer->linger) begin_lingering(fabric, peer);
    /* Credits normally bring acknowledgements back long before this. */
    if (frames->committed - frames->acknowledged == WEFT_SEND_WINDOW / 2)
        weft_fabric_request_ack(fabric, peer);
}

void weft_fabric_linger(struct weft_transport *transport, int number) {
    struct weft_fabric_peer *peer = weft_fabric_peer(weft_fabric_of(transport), number);
    if (!peer->linger) peer->linger = WEFT_LINGER_NEXT_FRAME;
}

bool weft_fabric_has_unsent(struct weft_transport *transport, int number) {
    const struct weft_fabric_peer *peer = weft_fabric_of(transport)->peers[number];
    return peer && peer->state != WEFT_PEER_LOST &&
           (peer->frames.next_to_post || peer->frames.sends > 0);
}

void weft_fabric_sent(struct weft_fabric *fabric, struct weft_pool_buffer *buffer) {
    struct weft_fabric_peer *peer = buffer->post.peer;
    assert(peer->paths[buffer->post.rail].sends > 0);
    peer->paths[buffer->post.rail].sends--;
    buffer->post.rail = WEFT_NO_RAIL;
    peer->frames.sends--;
    if (peer->state != WEFT_PEER_LOST) fabric->unfinished--;
    weft_fabric_settle_buffer(fabric, buffer);
    if (peer->frames.next_to_post) weft_fabric_post_frames(fabric, peer);
    if (peer->linger == WEFT_LINGER_UNTIL_ACK) end_lingering_if_sent(fabric, peer);
}

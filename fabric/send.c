/* Sending frames. The provider may refuse one, as it does while it connects; that frame then waits
 * here, and there is no room for another to the same peer. */
#include "base/counters.h"
#include "base/settings.h"
#include "fabric/state.h"

#include <assert.h>

/* A socket takes this much whether or not its peer reads. */
enum { SURELY_BUFFERED_BYTES = 8 * 1024 };

/* Whether the provider might keep another frame instead of passing it on at once. A peer's get of
 * exposed memory fills the connection without our knowledge. */
static bool may_be_queued(const struct weft_fabric *fabric, const struct weft_fabric_peer *peer) {
    return peer->sends > 0 || peer->transfers.first || fabric->exposed > 0 ||
           peer->recent_bytes > SURELY_BUFFERED_BYTES;
}

/* An injected frame has no completion, which is cheaper but hides when it leaves. Without a
 * progress thread, dispatch needs to know that. */
static bool may_inject(const struct weft_fabric *fabric, const struct weft_fabric_peer *peer,
                       size_t size) {
    return sizeof(struct weft_fabric_header) + size <= fabric->inject_bytes &&
           (weft_settings.helper || !may_be_queued(fabric, peer));
}

static struct weft_fabric_header *header_of(struct weft_fabric_peer *peer) {
    return peer->filling ? peer->filling->buffer : (void *)peer->small;
}

void *weft_fabric_reserve(struct weft_transport *transport, int number, size_t size) {
    struct weft_fabric *fabric = weft_fabric_of(transport);
    struct weft_fabric_peer *peer = weft_fabric_peer(fabric, number);
    assert(size <= transport->can.max_frame);
    uint32_t unacknowledged = weft_backlog_size(&peer->frames);
    if (peer->unsent || peer->state != WEFT_PEER_USABLE || unacknowledged >= WEFT_SEND_WINDOW)
        return NULL;
    if (unacknowledged == 0) peer->recent_bytes = 0;
    peer->filling = NULL;
    if (!may_inject(fabric, peer, size)) {
        peer->filling = weft_buffers_take_send(fabric, peer);
        if (!peer->filling) return NULL;
    }
    return header_of(peer) + 1;
}

/* A frame that has to wait for its connection takes a copy, so that its sender need not wait. */
bool weft_fabric_lend(struct weft_transport *transport, int number, struct weft_loan *loan) {
    struct weft_fabric *fabric = weft_fabric_of(transport);
    struct weft_fabric_peer *peer = fabric->peers[number];
    if (!peer->connected || !peer->filling) return false;
    peer->filling->loan = loan;
    weft_list_append(&peer->borrowers, &peer->filling->link);
    fabric->unfinished++;
    return true;
}

static void return_loan(struct weft_fabric *fabric, struct weft_post *post) {
    struct weft_loan *loan = post->loan;
    post->loan = NULL;
    weft_list_remove(&post->peer->borrowers, &post->link);
    fabric->unfinished--;
    loan->returned(loan);
}

static struct weft_fabric_header make_header(const struct weft_fabric_peer *peer,
                                             enum weft_packet_kind kind, uint32_t number) {
    return (struct weft_fabric_header){.key = peer->send_key,
                                       .source = peer->our_number & WEFT_LAST_PEER,
                                       .kind = kind,
                                       .number = (uint16_t)number,
                                       .ack = (uint16_t)peer->order.expected};
}

int weft_fabric_send_control(struct weft_fabric *fabric, struct weft_fabric_peer *peer,
                             enum weft_packet_kind kind) {
    const struct weft_watch *watch = &peer->watch;
    struct weft_fabric_header header = make_header(
        peer, kind, kind == WEFT_PACKET_ACK_REQUEST ? watch->requests_sent : watch->request_seen);
    return (int)fi_inject(fabric->network.rails[0].ep, &header, sizeof header, peer->address);
}

static ssize_t post_send(struct weft_fabric *fabric, struct weft_post *post, size_t size) {
    const struct weft_loan *loan = post->loan;
    if (!loan)
        return fi_send(fabric->network.rails[0].ep, post->buffer, size, post->descriptor,
                       post->peer->address, &post->context);
    char *frame = post->buffer;
    size_t head = (size_t)((char *)loan->place - frame), tail = size - head - loan->bytes;
    struct iovec parts[WEFT_LENT_FRAME_PARTS] = {
        {frame, head}, {(void *)loan->data, loan->bytes}, {frame + size - tail, tail}};
    void *descriptors[WEFT_LENT_FRAME_PARTS] = {NULL};
    return fi_sendv(fabric->network.rails[0].ep, parts, descriptors,
                    WEFT_LENT_FRAME_PARTS - (tail == 0), post->peer->address, &post->context);
}

static ssize_t post_frame(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    struct weft_post *post = peer->filling;
    if (!post)
        return fi_inject(fabric->network.rails[0].ep, peer->small, peer->unsent, peer->address);

    /* The peer must count this connection before a frame that is half sent can hold its buffer. */
    ssize_t error = 0;
    if (!peer->connected && fabric->network.rails[0].provider->receives_in_place)
        error = weft_fabric_send_control(fabric, peer, WEFT_PACKET_ACK);
    if (!error) error = post_send(fabric, post, peer->unsent);
    if (!error) {
        peer->sends++;
        fabric->unfinished++;
    }
    return error;
}

bool weft_fabric_send_unsent(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    ssize_t error = post_frame(fabric, peer);
    if (error) {
        weft_fabric_refused(fabric, peer, (int)error);
        return false;
    }
    peer->recent_bytes += peer->unsent;
    peer->unsent = 0;
    peer->frames.posted++;
    weft_fabric_note_connection(fabric, peer);
    weft_fabric_watch(fabric, peer);
    /* Credits normally bring acknowledgements back long before this. */
    if (weft_backlog_size(&peer->frames) == WEFT_SEND_WINDOW / 2)
        weft_fabric_request_ack(fabric, peer);
    return true;
}

void weft_fabric_commit(struct weft_transport *transport, int number, size_t size, bool urgent) {
    (void)urgent;
    struct weft_fabric *fabric = weft_fabric_of(transport);
    struct weft_fabric_peer *peer = fabric->peers[number];
    assert(peer->state == WEFT_PEER_USABLE && !peer->unsent);
    *header_of(peer) = make_header(peer, WEFT_PACKET_FRAME, peer->frames.posted);
    peer->unsent = sizeof(struct weft_fabric_header) + size;
    weft_fabric_send_unsent(fabric, peer);
    weft_count(WEFT_COUNT_FABRIC_FRAMES_SENT, 1);
    weft_count(WEFT_COUNT_FABRIC_BYTES_SENT, size);
}

bool weft_fabric_has_unsent(struct weft_transport *transport, int number) {
    const struct weft_fabric_peer *peer = weft_fabric_of(transport)->peers[number];
    return peer && peer->state != WEFT_PEER_LOST && (peer->unsent || peer->sends > 0);
}

static void retire(struct weft_fabric *fabric, struct weft_post *post) {
    if (post->loan) return_loan(fabric, post);
    weft_buffers_give_back(&fabric->sends, post);
}

void weft_fabric_sent(struct weft_fabric *fabric, struct weft_post *post) {
    assert(post->peer->sends > 0);
    post->peer->sends--;
    if (post->peer->state != WEFT_PEER_LOST) fabric->unfinished--;
    retire(fabric, post);
}

void weft_fabric_drop_frames(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    if (!peer->unsent) peer->filling = NULL;
    peer->unsent = 0;
    peer->frames.finished = peer->frames.posted;
    fabric->unfinished -= peer->sends;
}

void weft_fabric_release_frames(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    assert(peer->state == WEFT_PEER_LOST);
    struct weft_post *never_posted = peer->filling;
    peer->filling = NULL;
    if (never_posted) retire(fabric, never_posted);
    while (peer->posts_are_void && peer->borrowers.first)
        return_loan(fabric, WEFT_CONTAINER(peer->borrowers.first, struct weft_post, link));
}

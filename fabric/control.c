/* The control messages. A provider does not report an injected frame that a broken connection has
 * swallowed, so every packet acknowledges the frames that its sender has received, and a rank that
 * has waited in vain asks for an acknowledgement. */
#include "fabric/state.h"

struct weft_control weft_fabric_make_control(const struct weft_fabric_peer *peer,
                                             enum weft_packet_kind kind, uint32_t request) {
    struct weft_control control = {.header = {.key = peer->send_key,
                                              .source = peer->our_number & WEFT_LAST_PEER,
                                              .kind = kind},
                                   .ack = peer->order.expected,
                                   .request = request};
    for (unsigned rail = 0; rail < peer->rails; rail++) {
        const struct weft_path *path = &peer->paths[rail];
        control.fences[rail] =
            kind == WEFT_PACKET_ACK_REQUEST ? path->fences_asked : path->fences_made;
    }
    return control;
}

static int send_from_buffer(struct weft_fabric *fabric, struct weft_fabric_peer *peer,
                            unsigned rail, const struct weft_control *control) {
    struct weft_pool_buffer *buffer = weft_sends_take(fabric, peer);
    if (!buffer) return -FI_EAGAIN;
    memcpy(buffer->bytes, control, sizeof *control);
    int error = weft_fabric_post_buffer(fabric, buffer, rail, sizeof *control);
    if (error) weft_sends_give_back(fabric, buffer);
    return error;
}

int weft_fabric_send_control(struct weft_fabric *fabric, struct weft_fabric_peer *peer,
                             unsigned rail, enum weft_packet_kind kind, uint32_t request) {
    struct fid_ep *ep = fabric->network.rails[rail].ep;
    if (!ep) return -FI_ENETDOWN;
    struct weft_control control = weft_fabric_make_control(peer, kind, request);
    /* An adapter tells of a broken connection only by failing a send that has a completion. */
    bool needs_completion = kind == WEFT_PACKET_ACK_REQUEST && request != 0 &&
                            !weft_fabric_is_tcp(fabric) && peer->paths[rail].sends == 0;
    if (needs_completion || sizeof control > fabric->inject_bytes)
        return send_from_buffer(fabric, peer, rail, &control);
    return (int)fi_inject(ep, &control, sizeof control, peer->addresses[rail]);
}

/* If this is refused or lost, the timer asks. */
void weft_fabric_request_ack(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    weft_fabric_send_control(fabric, peer, peer->frames.rail, WEFT_PACKET_ACK_REQUEST, 0);
}

/* Only a suspect path holds traffic up, so the others wait for the next tick if they are refused.
 */
void weft_fabric_post_requests(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    for (unsigned rail = 0; rail < peer->rails; rail++) {
        struct weft_path *path = &peer->paths[rail];
        if (!path->must_post_request) continue;
        int error =
            weft_fabric_send_control(fabric, peer, rail, WEFT_PACKET_ACK_REQUEST, path->request);
        bool took = weft_fabric_took(fabric, peer, rail, error);
        path->must_post_request = !took && path->state == WEFT_PATH_SUSPECT;
        if (path->must_post_request) weft_fabric_retry_later(fabric, peer);
    }
}

/* If the answer is refused or lost, the peer asks again. */
static void answer(struct weft_fabric *fabric, struct weft_fabric_peer *peer, unsigned rail,
                   const struct weft_control *request) {
    for (unsigned fenced = 0; fenced < peer->rails; fenced++) {
        if (!weft_path_owe_fence(&peer->paths[fenced], request->fences[fenced])) continue;
        /* The next tick serves all the peers that have asked by then. */
        fabric->rails[fenced].wants_restart = true;
        weft_fabric_start_timer(fabric);
    }
    weft_fabric_send_control(fabric, peer, rail,
                             peer->state == WEFT_PEER_LOST ? WEFT_PACKET_ABORT : WEFT_PACKET_ACK,
                             request->request);
}

void weft_fabric_handle_close(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    /* Jobs come and go, and the buffers are sized by the connections. */
    if (!peer->closed && !weft_fabric_is_in_job(fabric, peer) && peer->paths[0].is_connected)
        fabric->rails[0].connections--;
    peer->closed = true;
    if (peer->state != WEFT_PEER_USABLE) return;
    if (weft_fabric_is_in_job(fabric, peer)) {
        weft_fabric_acknowledge(fabric, peer, peer->frames.committed);
    } else if (peer->frames.first) {
        weft_fabric_fail_connection(fabric, peer, "it closed before a message reached it");
    }
}

/* The frames beyond the gap may be ones that are being sent again, so this only asks. */
static void handle_gap(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    struct weft_path *path = &peer->paths[peer->frames.rail];
    if (!peer->frames.first || path->state != WEFT_PATH_UP) return;
    weft_path_ask(path, peer->frames.posted);
    weft_fabric_post_requests(fabric, peer);
}

static void handle_answer(struct weft_fabric *fabric, struct weft_fabric_peer *peer, unsigned rail,
                          const struct weft_control *control) {
    for (unsigned fenced = 0; fenced < peer->rails; fenced++)
        if (weft_path_fenced(&peer->paths[fenced], control->fences[fenced]))
            weft_fabric_fail_over(fabric, peer, fenced);
    weft_fabric_answered(fabric, peer, rail, control->request);
}

void weft_fabric_handle_control(struct weft_fabric *fabric, struct weft_fabric_peer *peer,
                                unsigned rail, const struct weft_control *control) {
    enum weft_packet_kind kind = control->header.kind;
    if (peer->state == WEFT_PEER_USABLE) weft_fabric_acknowledge(fabric, peer, control->ack);
    if (kind == WEFT_PACKET_ACK_REQUEST) answer(fabric, peer, rail, control);
    if (kind == WEFT_PACKET_CLOSE) weft_fabric_handle_close(fabric, peer);
    if (peer->state != WEFT_PEER_USABLE) return;
    if (kind == WEFT_PACKET_ACK) handle_answer(fabric, peer, rail, control);
    if (kind == WEFT_PACKET_GAP) handle_gap(fabric, peer);
    if (kind == WEFT_PACKET_ABORT)
        weft_fabric_fail_connection(fabric, peer, "it has given the connection up");
}

/* Trying again what the provider has refused, as it does while it connects or its queue is full. */
#include "base/bytes.h"
#include "base/clock.h"
#include "fabric/state.h"

enum { LONGEST_PAUSE_NS = 10 * 1000 * 1000 };

/* A post that has to connect fails with that attempt's error, which may only say that there is no
 * route yet. */
void weft_fabric_note_refusal(struct weft_fabric_peer *peer, unsigned rail, int error) {
    peer->paths[rail].was_refused = true;
    peer->paths[rail].is_jammed = false;
    peer->watch.error = error == -FI_EAGAIN ? 0 : -error;
}

void weft_fabric_retry_later(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    peer->retry.is_needed = true;
    if (weft_list_holds(&fabric->retries, &peer->retry.link)) return;
    peer->retry.since = peer->retry.last_try = weft_clock_ns();
    weft_list_append(&fabric->retries, &peer->retry.link);
    weft_fabric_watch(fabric, peer);
    /* The sleeper has to shorten its sleep. */
    weft_fabric_wake(&fabric->transport, WEFT_SLEEPER_PROGRESS);
}

bool weft_fabric_push(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    peer->retry.is_needed = false;
    if (peer->state != WEFT_PEER_USABLE) return false;
    if (weft_fabric_has_finished(fabric, peer) && !peer->transfers.list.first) return false;
    if (peer->paths[peer->frames.rail].state == WEFT_PATH_DOWN) weft_fabric_move_frames(peer);
    if (peer->frames.wants_ack && peer->frames.first) weft_fabric_request_ack(fabric, peer);
    peer->frames.wants_ack = false;
    weft_fabric_post_requests(fabric, peer);
    if (peer->watch.needs_messenger) weft_fabric_send_by_messenger(fabric, peer);
    bool moved = weft_fabric_post_frames(fabric, peer);
    moved |= weft_fabric_post_pieces(fabric, peer);
    weft_fabric_finish_transfers(fabric, peer);
    return moved;
}

static bool try_again(struct weft_fabric *fabric, struct weft_fabric_peer *peer, uint64_t now) {
    struct weft_retry *retry = &peer->retry;
    /* Each try may start a new connection, so they grow rarer. */
    uint64_t pause = weft_min((retry->last_try - retry->since) / 8, LONGEST_PAUSE_NS);
    if (!retry->is_needed || now < retry->last_try + pause) return false;
    retry->last_try = now;
    bool moved = weft_fabric_push(fabric, peer);
    if (moved) retry->since = now;
    return moved;
}

unsigned weft_fabric_retry(struct weft_fabric *fabric) {
    uint64_t now = weft_clock_ns();
    unsigned moved = 0;
    /* A push may append peers, but only this loop removes them. */
    for (struct weft_link *link = fabric->retries.first, *next; link; link = next) {
        struct weft_fabric_peer *peer = WEFT_CONTAINER(link, struct weft_fabric_peer, retry.link);
        size_t unfinished = fabric->unfinished;
        moved += try_again(fabric, peer, now) || fabric->unfinished < unfinished;
        next = link->next;
        if (!peer->retry.is_needed) weft_list_remove(&fabric->retries, link);
    }
    return moved;
}

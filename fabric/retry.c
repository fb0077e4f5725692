/* Trying again what the provider has refused, as it does while it connects or its queue is full.
 * No completion tells when it would accept, so `poll` comes back to it. */
#include "base/bytes.h"
#include "base/clock.h"
#include "fabric/state.h"

enum { LONGEST_PAUSE_NS = 10 * 1000 * 1000 };

void weft_fabric_refused(struct weft_fabric *fabric, struct weft_fabric_peer *peer, int error) {
    peer->watch.error = error == -FI_EAGAIN ? 0 : -error;
    /* Before the first connection, an error may only say that there is no route yet. */
    if (peer->watch.error && peer->connected)
        weft_fabric_fail_connection(fabric, peer, weft_libfabric.strerror(-error));
    if (weft_list_holds(&fabric->retries, &peer->retry.link)) return;
    peer->retry.since = peer->retry.last_try = weft_clock_ns();
    weft_list_append(&fabric->retries, &peer->retry.link);
    weft_fabric_watch(fabric, peer);
    /* The sleeper has to shorten its sleep. */
    weft_fabric_wake(&fabric->transport, WEFT_SLEEPER_PROGRESS);
}

static bool try_again(struct weft_fabric *fabric, struct weft_fabric_peer *peer, uint64_t now) {
    struct weft_retry *retry = &peer->retry;
    /* Each try may start a new connection, so they grow rarer. */
    uint64_t pause = weft_min((retry->last_try - retry->since) / 8, LONGEST_PAUSE_NS);
    if (now - retry->last_try < pause) return false;
    retry->last_try = now;
    bool moved = peer->unsent && weft_fabric_send_unsent(fabric, peer);
    moved |= peer->piece_refused && weft_fabric_post_pieces(fabric, peer);
    if (moved) retry->since = now;
    return moved;
}

unsigned weft_fabric_retry(struct weft_fabric *fabric) {
    uint64_t now = weft_clock_ns();
    unsigned moved = 0;
    for (struct weft_link *link = fabric->retries.first, *next; link; link = next) {
        next = link->next;
        struct weft_fabric_peer *peer = WEFT_CONTAINER(link, struct weft_fabric_peer, retry.link);
        if (peer->state == WEFT_PEER_USABLE) moved += try_again(fabric, peer, now);
        if (peer->state != WEFT_PEER_USABLE || (!peer->unsent && !peer->piece_refused))
            weft_list_remove(&fabric->retries, link);
    }
    return moved;
}

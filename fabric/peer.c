/* Peers: making their state, retrying what the provider refuses, and giving them up. */
#include "base/bytes.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/settings.h"
#include "fabric/sockets.h"
#include "fabric/state.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

enum {
    MILLISECOND = 1000 * 1000,
    LAUNCHERS_HEAD_START = 2000 * MILLISECOND,
    LONGEST_RETRY_PAUSE = 10 * MILLISECOND,
    /* A longer gap between tries means that this rank was away, which is not the peer's fault. */
    LONGEST_COUNTED_GAP = 250 * MILLISECOND
};

struct weft_fabric_peer *weft_fabric_add_peer(struct weft_fabric *fabric, int rank) {
    struct weft_fabric_peer *peer = calloc(1, sizeof *peer);
    if (!peer) weft_fatal("out of memory for the connection to rank %d", rank);
    peer->rank = rank;
    fabric->peers[rank] = peer;
    return peer;
}

void weft_fabric_connected(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    peer->connected = true;
    if (fabric->unpaces)
        weft_socket_unpace(weft_socket_connected_to(&fabric->cards[peer->rank].address.socket));
}

static void cancel_probe(struct weft_stall *stall) {
    if (stall->probe.started) weft_probe_finish(&stall->probe, 0);
}

void weft_fabric_free_peers(struct weft_fabric *fabric) {
    for (int rank = 0; fabric->peers && rank < fabric->size; rank++) {
        struct weft_fabric_peer *peer = fabric->peers[rank];
        if (!peer) continue;
        cancel_probe(&peer->stall);
        weft_order_clear(&peer->order);
        free(peer);
    }
    free(fabric->peers);
}

void weft_fabric_lose_peer(struct weft_fabric *fabric, const struct weft_fabric_peer *peer,
                           const char *reason) {
    if (fabric->fail_at) return;
    char address[WEFT_ADDRESS_TEXT];
    char hint[160];
    char who[160] = "another rank";
    if (peer)
        snprintf(who, sizeof who, "rank %d on %s at %s", peer->rank, fabric->cards[peer->rank].host,
                 weft_fabric_address_text(fabric, peer->rank, address));
    snprintf(fabric->failure, sizeof fabric->failure, "lost the connection to %s: %s%s", who,
             reason, weft_rail_limit_hint(&fabric->rail, hint, sizeof hint));
    fabric->fail_at = weft_clock_ns() + LAUNCHERS_HEAD_START;
    weft_fabric_wake(&fabric->transport, WEFT_SLEEPER_PROGRESS);
}

void weft_fabric_stall(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    if (weft_list_holds(&fabric->stalled, &peer->stall.link)) return;
    peer->stall = (struct weft_stall){.last_try = weft_clock_ns()};
    weft_list_append(&fabric->stalled, &peer->stall.link);
    /* The sleeper has to shorten its sleep. */
    weft_fabric_wake(&fabric->transport, WEFT_SLEEPER_PROGRESS);
}

void weft_fabric_refused(struct weft_fabric *fabric, struct weft_fabric_peer *peer, int error) {
    weft_fabric_stall(fabric, peer);
    if (error == -FI_EAGAIN) return;
    /* Some providers report at once that there is no route; one may yet appear. */
    peer->stall.error = -error;
    if (peer->connected) weft_fabric_lose_peer(fabric, peer, weft_libfabric.strerror(-error));
}

static void end_for_want_of_descriptors(int error) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    weft_fatal("no descriptor is left for a connection to another rank: %s; each peer needs one, "
               "so raise `ulimit -n` from %llu",
               strerror(error), (unsigned long long)limit.rlim_cur);
}

void weft_fabric_check_listener(struct weft_fabric *fabric) {
    int error = fabric->listener < 0 ? 0 : weft_socket_accept_error(fabric->listener);
    if (!error) {
        fabric->unable_to_accept_since = 0;
    } else if (!fabric->unable_to_accept_since) {
        fabric->unable_to_accept_since = weft_clock_ns();
    } else if (weft_clock_ns() - fabric->unable_to_accept_since >= weft_settings.connect_timeout) {
        end_for_want_of_descriptors(error);
    }
}

static void end_as_unreachable(struct weft_fabric *fabric, const struct weft_fabric_peer *peer,
                               int error) {
    const struct weft_device *device = &fabric->rail.device;
    char theirs[WEFT_ADDRESS_TEXT];
    char ours[WEFT_ADDRESS_TEXT];
    char hint[160];
    if (error == EMFILE || error == ENFILE) end_for_want_of_descriptors(error);
    weft_fatal("cannot reach rank %d on %s at %s from %s (%s) within %g s (WEFT_CONNECT_TIMEOUT): "
               "%s; choose another network with WEFT_INTERFACE, or ports that the firewall allows "
               "with WEFT_PORT_RANGE%s",
               peer->rank, fabric->cards[peer->rank].host,
               weft_fabric_address_text(fabric, peer->rank, theirs), device->name,
               weft_ip_format(&device->interface.ip, ours),
               1e-9 * (double)weft_settings.connect_timeout, weft_libfabric.strerror(error),
               weft_rail_limit_hint(&fabric->rail, hint, sizeof hint));
}

static void warn_of_silence(struct weft_fabric *fabric, const struct weft_fabric_peer *peer) {
    if (fabric->warned_of_silence) return;
    fabric->warned_of_silence = true;
    weft_log(WEFT_LOG_WARNING,
             "rank %d on %s can be reached but does not answer: it may be stopped; still "
             "waiting",
             peer->rank, fabric->cards[peer->rank].host);
}

/* The provider connects only if the peer's process takes part, and never says why it has not.
 * A probe tells a peer that is stopped from one that cannot be reached. */
static void judge(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    struct weft_stall *stall = &peer->stall;
    bool can_probe = fabric->rail.provider->medium == WEFT_MEDIUM_TCP;
    if (stall->waited < weft_settings.connect_timeout / 2) return;
    if (can_probe && !stall->probe.started) {
        weft_probe_start(&stall->probe, &fabric->rail.device.interface.ip,
                         &fabric->cards[peer->rank].address.socket);
        return;
    }
    if (stall->waited < weft_settings.connect_timeout) return;

    stall->waited = 0;
    int error = can_probe ? weft_probe_finish(&stall->probe, 0) : ETIMEDOUT;
    if (peer->order.early.first) {
        weft_fabric_lose_peer(fabric, peer, "a message from it was lost");
    } else if (peer->connected) {
        if (error == ECONNREFUSED) weft_fabric_lose_peer(fabric, peer, "it no longer listens");
    } else if (stall->error || error) {
        end_as_unreachable(fabric, peer, stall->error ? stall->error : error);
    } else {
        warn_of_silence(fabric, peer);
    }
}

static bool retry(struct weft_fabric *fabric, struct weft_fabric_peer *peer, uint64_t now) {
    struct weft_stall *stall = &peer->stall;
    /* Each try may start a new connection, so they grow rarer. */
    uint64_t gap = now - stall->last_try;
    if (gap < weft_min(stall->waited / 8, LONGEST_RETRY_PAUSE)) return false;
    stall->last_try = now;
    stall->waited += weft_min(gap, LONGEST_COUNTED_GAP);
    stall->error = 0;

    bool moved = peer->unsent && weft_fabric_send_unsent(fabric, peer);
    moved |= peer->piece_refused && weft_fabric_post_pieces(fabric, peer);
    if (!peer->unsent && !peer->piece_refused && !peer->order.early.first) {
        cancel_probe(stall);
        weft_list_remove(&fabric->stalled, &stall->link);
    } else if (moved) {
        stall->waited = 0;
    } else {
        judge(fabric, peer);
    }
    return moved;
}

unsigned weft_fabric_retry_stalled(struct weft_fabric *fabric) {
    uint64_t now = weft_clock_ns();
    unsigned moved = 0;
    for (struct weft_link *link = fabric->stalled.first, *next; link; link = next) {
        next = link->next;
        moved += retry(fabric, WEFT_CONTAINER(link, struct weft_fabric_peer, stall.link), now);
    }
    return moved;
}

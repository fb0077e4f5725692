/* Telling a peer that cannot be reached from one that is stopped. A provider connects only if the
 * peer's process takes part, and never says why it has not. So over TCP the peer's ports are
 * probed, on all rails. */
#include "base/log.h"
#include "base/settings.h"
#include "fabric/state.h"

#include <errno.h>
#include <stdio.h>

static void start_probe(const struct weft_fabric *fabric, const struct weft_fabric_peer *peer,
                        unsigned rail, struct weft_probe *probe) {
    weft_probe_start(probe, &fabric->network.rails[rail].device.interface.ip,
                     &peer->contact.addresses[rail].socket);
}

static void warn_of_silence(struct weft_fabric *fabric, const struct weft_fabric_peer *peer) {
    if (fabric->warned_of_silence) return;
    fabric->warned_of_silence = true;
    weft_log(WEFT_LOG_WARNING,
             "rank %d on %s can be reached but does not answer: it may be stopped; still waiting",
             peer->rank, peer->contact.host);
}

static void fail_broken(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    const struct weft_watch *watch = &peer->watch;
    const char *cause = watch->error ? weft_libfabric.strerror(watch->error) : watch->reason;
    char reason[WEFT_DETAIL_SIZE];
    snprintf(reason, sizeof reason,
             "the connection broke, and could not be made again within %g s "
             "(WEFT_CONNECT_TIMEOUT)%s%s",
             1e-9 * (double)weft_settings.connect_timeout, cause ? ": " : "", cause ? cause : "");
    weft_fabric_fail_connection(fabric, peer, reason);
}

/* An adapter keeps a connection whose peer is stopped, and refuses posts only once its queue is
 * full, which then has sends of ours in it. A connection that fails with only injected frames under
 * way goes without an error. */
static bool may_have_a_connection(const struct weft_fabric_peer *peer) {
    for (unsigned rail = 0; rail < peer->rails; rail++) {
        const struct weft_path *path = &peer->paths[rail];
        if (path->is_connected && !path->has_failed && path->state != WEFT_PATH_DOWN &&
            (!path->was_refused || weft_path_has_posts(path)))
            return true;
    }
    return false;
}

static void judge_without_probes(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    int error = peer->watch.error;
    if (!peer->connected) {
        weft_fabric_fail_unreachable(fabric, peer, error ? error : ETIMEDOUT);
    } else if (fabric->provider->has_connections ? !may_have_a_connection(peer) : error != 0) {
        fail_broken(fabric, peer);
    }
}

void weft_fabric_end_probes(struct weft_fabric_peer *peer) {
    peer->watch.running_ticks = 0;
    for (struct weft_probe *probe = peer->watch.probes; probe < peer->watch.probes + peer->rails;
         probe++)
        if (probe->started) weft_probe_finish(probe, 0);
}

static void advance_probes(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    bool peer_runs = false;
    for (struct weft_probe *probe = peer->watch.probes; probe < peer->watch.probes + peer->rails;
         probe++) {
        weft_probe_advance(probe);
        peer_runs |= probe->started && probe->peer_runs;
    }
    if (peer_runs && peer->watch.running_ticks++ == 0) weft_fabric_renew_messengers_soon(fabric);
}

/* Returns 0 if any of them has got through, or else the error on the frames' rail. */
static int finish_probes(struct weft_fabric_peer *peer) {
    int errors[WEFT_MAX_RAILS] = {0};
    bool got_through = false;
    for (unsigned rail = 0; rail < peer->rails; rail++) {
        struct weft_probe *probe = &peer->watch.probes[rail];
        errors[rail] = probe->started ? weft_probe_finish(probe, 0) : ETIMEDOUT;
        got_through |= errors[rail] == 0;
    }
    return got_through ? 0 : errors[peer->frames.rail];
}

/* A peer that has only just woken has had no time to connect. With one rail, an error that the
 * provider gives for a first post will not go away when the peer wakes. */
static void judge_probes(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    const struct weft_watch *watch = &peer->watch;
    int error = finish_probes(peer);
    if (!peer->connected && (error || (watch->error && peer->rails == 1))) {
        weft_fabric_fail_unreachable(fabric, peer, watch->error ? watch->error : error);
    } else if (!error && watch->running_ticks <= weft_fabric_timeout_ticks(fabric) / 4) {
        warn_of_silence(fabric, peer);
    } else if (error == ECONNREFUSED) {
        weft_fabric_fail_connection(fabric, peer, "it no longer listens");
    } else {
        fail_broken(fabric, peer);
    }
}

/* The provider has taken nothing for the peer during WEFT_CONNECT_TIMEOUT. */
static void judge_refusals(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    if (weft_fabric_is_tcp(fabric)) {
        judge_probes(fabric, peer);
    } else if (peer->connected && peer->linger && weft_fabric_is_in_job(fabric, peer)) {
        /* It was free to close. If it has missed its last frame instead, it will say so itself. */
        weft_fabric_handle_close(fabric, peer);
    } else {
        judge_without_probes(fabric, peer);
    }
    weft_fabric_end_probes(peer);
}

static bool is_port_closed(const struct weft_fabric *fabric, const struct weft_fabric_peer *peer) {
    enum { PATIENCE_MS = 2 };
    struct weft_probe probe;
    start_probe(fabric, peer, peer->frames.rail, &probe);
    return weft_probe_finish(&probe, PATIENCE_MS) == ECONNREFUSED;
}

/* No launcher tells this job of a death in another, so such a peer's port is tried early. So is
 * that of a rank which was free to close. It takes two ticks, since a restart closes a port
 * briefly. */
static void look_for_closed_port(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    bool is_in_job = weft_fabric_is_in_job(fabric, peer);
    if (!weft_fabric_is_tcp(fabric) || (is_in_job && peer->linger != WEFT_LINGER_UNTIL_ACK)) return;
    bool was_closed = peer->watch.refused_ticks > 1 && peer->watch.port_was_closed;
    peer->watch.port_was_closed = is_port_closed(fabric, peer);
    if (!was_closed || !peer->watch.port_was_closed) return;
    if (is_in_job) {
        weft_fabric_handle_close(fabric, peer);
    } else {
        weft_fabric_fail_connection(fabric, peer, "it no longer listens");
    }
}

void weft_fabric_count_refusals(struct weft_fabric *fabric, struct weft_fabric_peer *peer,
                                bool refused) {
    enum { EARLY_TICKS = 3 };
    struct weft_watch *watch = &peer->watch;
    unsigned timeout = weft_fabric_timeout_ticks(fabric);
    watch->refused_ticks = refused ? watch->refused_ticks + 1 : 0;
    if (refused && watch->refused_ticks <= EARLY_TICKS) look_for_closed_port(fabric, peer);
    if (!refused) {
        weft_fabric_end_probes(peer);
    } else if (watch->refused_ticks > timeout) {
        watch->refused_ticks = 0;
        judge_refusals(fabric, peer);
    } else if (watch->refused_ticks == timeout / 2 && weft_fabric_is_tcp(fabric)) {
        for (unsigned rail = 0; rail < peer->rails; rail++)
            start_probe(fabric, peer, rail, &watch->probes[rail]);
    } else if (peer->connected) {
        advance_probes(fabric, peer);
    }
}

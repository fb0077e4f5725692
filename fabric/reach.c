/* Telling a peer that cannot be reached from one that is stopped. A provider connects only if the
 * peer's process takes part, and never says why it has not. So over TCP the peer's port is probed.
 */
#include "base/log.h"
#include "base/settings.h"
#include "fabric/state.h"

#include <errno.h>
#include <stdio.h>

static void start_probe(const struct weft_fabric *fabric, const struct weft_fabric_peer *peer,
                        struct weft_probe *probe) {
    unsigned rail = peer->frames.rail;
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

static bool has_seen_an_error(const struct weft_fabric_peer *peer) {
    for (unsigned rail = 0; rail < peer->rails; rail++)
        if (peer->paths[rail].has_failed) return true;
    return peer->watch.error;
}

/* The provider has taken nothing for the peer during WEFT_CONNECT_TIMEOUT. */
static void judge_refusals(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    struct weft_watch *watch = &peer->watch;
    int error = watch->probe.started ? weft_probe_finish(&watch->probe, 0) : ETIMEDOUT;
    if (!peer->connected && (watch->error || error)) {
        weft_fabric_fail_unreachable(fabric, peer, watch->error ? watch->error : error);
    } else if (!peer->connected || (!error && !watch->probe.peer_runs)) {
        warn_of_silence(fabric, peer);
    } else if (error == ECONNREFUSED) {
        weft_fabric_fail_connection(fabric, peer, "it no longer listens");
    } else if (weft_fabric_is_tcp(fabric) || has_seen_an_error(peer)) {
        /* Elsewhere a refusal alone may only mean that a stopped peer's queue is full. */
        fail_broken(fabric, peer);
    }
}

static bool is_port_closed(const struct weft_fabric *fabric, const struct weft_fabric_peer *peer) {
    enum { PATIENCE_MS = 2 };
    struct weft_probe probe;
    start_probe(fabric, peer, &probe);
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
        if (watch->probe.started) weft_probe_finish(&watch->probe, 0);
    } else if (watch->refused_ticks > timeout) {
        watch->refused_ticks = 0;
        judge_refusals(fabric, peer);
    } else if (watch->refused_ticks == timeout / 2 && weft_fabric_is_tcp(fabric)) {
        start_probe(fabric, peer, &watch->probe);
    } else if (peer->connected) {
        /* Not in the tick that judges, so that a peer which has just woken has time to connect. */
        weft_probe_advance(&watch->probe);
    }
}

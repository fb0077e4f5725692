/* Noticing losses. A provider does not report an injected frame that a broken connection has
 * swallowed, so every header acknowledges the frames that its sender has received.
 *
 * A timer ticks while any peer has something outstanding. If that has not moved for a whole tick,
 * the peer is sent an ACK request, and more of them until it moves. Time is counted in ticks, so
 * that a peer is not blamed for the time in which this rank did not poll. */
#include "base/bytes.h"
#include "base/log.h"
#include "base/settings.h"
#include "fabric/descriptors.h"
#include "fabric/state.h"

#include <errno.h>
#include <time.h>

enum {
    MILLISECOND = 1000 * 1000,
    FEWEST_MISSES = 3, /* more than one, since the end of a broken connection may be read late */
    TICKS_BETWEEN_REQUESTS = 16
};

/* Read in every poll while the timer runs. The coarse clock never costs a system call. */
static uint64_t coarse_clock_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (uint64_t)now.tv_sec * 1000 * MILLISECOND + (uint64_t)now.tv_nsec;
}

void weft_fabric_start_timer(struct weft_fabric *fabric) {
    if (fabric->next_tick) return;
    fabric->next_tick = coarse_clock_ns() + fabric->tick_ns;
    /* A progress thread that is already asleep has no timeout. */
    weft_fabric_wake(&fabric->transport, WEFT_SLEEPER_PROGRESS);
}

uint32_t weft_fabric_timer_ms(const struct weft_fabric *fabric) {
    if (!fabric->next_tick) return 0;
    uint64_t left = fabric->next_tick - weft_min(coarse_clock_ns(), fabric->next_tick);
    return (uint32_t)(left / MILLISECOND) + 1;
}

static unsigned timeout_ticks(const struct weft_fabric *fabric) {
    return (unsigned)weft_max(2, weft_settings.connect_timeout / fabric->tick_ns);
}

/* Other networks than TCP seldom lose a connection, and may let a request pass what was posted
 * before it. So half of the timeout goes by before the first request, and half in answers. That
 * also keeps requests away from peers that are closing after the job's last frames. */
static unsigned ticks_of_grace(const struct weft_fabric *fabric) {
    return weft_fabric_is_tcp(fabric) ? 0 : timeout_ticks(fabric) / 2;
}

/* Over TCP, an answered request has flushed the connection, and a refused one means that there is
 * no connection. Either way, the provider is done with what was posted before it. */
static void note_flushed(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    if (peer->watch.request_follows_failure && weft_fabric_is_tcp(fabric))
        peer->posts_are_void = true;
}

void weft_fabric_request_ack(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    struct weft_watch *watch = &peer->watch;
    watch->requests_sent++;
    watch->request_follows_failure = peer->state != WEFT_PEER_USABLE;
    int error = weft_fabric_send_control(fabric, peer, WEFT_PACKET_ACK_REQUEST);
    watch->request_refused = error != 0;
    if (error) {
        note_flushed(fabric, peer);
    } else {
        weft_backlog_note_request(&peer->frames);
        weft_backlog_note_request(&peer->pieces);
    }
}

/* A rank of the job closes only after the last barrier, when no frame matters any more. */
static void handle_close(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    /* Jobs come and go, and the buffers are sized by the connections. */
    if (!peer->closed && peer->number >= fabric->network.size) fabric->connections--;
    peer->closed = true;
    if (peer->number < fabric->network.size) peer->frames.finished = peer->frames.posted;
    if (weft_backlog_size(&peer->frames) > 0)
        weft_fabric_fail_connection(fabric, peer, "it closed before a message reached it");
}

void weft_fabric_handle_control(struct weft_fabric *fabric, struct weft_fabric_peer *peer,
                                const struct weft_fabric_header *header) {
    if (header->kind == WEFT_PACKET_ACK_REQUEST) {
        peer->watch.request_seen = header->number;
        /* If this is refused or lost, the peer asks again. */
        weft_fabric_send_control(
            fabric, peer, peer->state == WEFT_PEER_LOST ? WEFT_PACKET_ABORT : WEFT_PACKET_ACK);
        return;
    }
    if (header->number == peer->watch.requests_sent) {
        weft_backlog_note_answer(&peer->frames);
        weft_backlog_note_answer(&peer->pieces);
        note_flushed(fabric, peer);
    }
    if (header->kind == WEFT_PACKET_CLOSE) handle_close(fabric, peer);
    if (header->kind == WEFT_PACKET_ABORT)
        weft_fabric_fail_connection(fabric, peer, "it has given the connection up");
}

/* Requests to a silent peer grow rarer. They never end, since they are what makes a connection that
 * only the other side has dropped fail here too. Behind a send that is stuck they would pile up. */
static bool request_is_due(const struct weft_fabric_peer *peer, unsigned waited) {
    if (waited == 0) return false;
    if (peer->watch.request_refused || weft_is_power_of_two(waited)) return true;
    bool was_answered = !peer->frames.requested && !peer->pieces.requested;
    return was_answered || (peer->sends == 0 && waited % TICKS_BETWEEN_REQUESTS == 0);
}

static void warn_of_silence(struct weft_fabric *fabric, const struct weft_fabric_peer *peer) {
    if (fabric->warned_of_silence) return;
    fabric->warned_of_silence = true;
    weft_log(WEFT_LOG_WARNING,
             "rank %d on %s can be reached but does not answer: it may be stopped; still waiting",
             peer->rank, peer->contact.host);
}

/* The provider has taken nothing for the peer during WEFT_CONNECT_TIMEOUT. It connects only if the
 * peer's process takes part, and never says why it has not, so a probe of the port has been made.
 */
static void judge_refusals(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    struct weft_watch *watch = &peer->watch;
    int error = watch->probe.started ? weft_probe_finish(&watch->probe, 0) : ETIMEDOUT;
    if (!peer->connected && (watch->error || error)) {
        weft_fabric_fail_unreachable(fabric, peer, watch->error ? watch->error : error);
    } else if (!peer->connected || (!error && !watch->probe.peer_runs)) {
        warn_of_silence(fabric, peer);
    } else if (weft_fabric_is_tcp(fabric)) {
        /* Elsewhere a refusal may only mean that a stopped peer's queue is full. */
        weft_fabric_fail_connection(fabric, peer,
                                    error == ECONNREFUSED
                                        ? "it no longer listens"
                                        : "the connection broke, and could not be made again");
    }
}

/* No launcher tells this job of a death in another, so its port is tried at the first refusal. */
static bool has_stopped_listening(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    enum { PATIENCE_MS = 2 };
    if (peer->number < fabric->network.size || !weft_fabric_is_tcp(fabric)) return false;
    struct weft_probe probe;
    weft_probe_start(&probe, &fabric->network.rails[0].device.interface.ip,
                     &peer->contact.addresses[0].socket);
    return weft_probe_finish(&probe, PATIENCE_MS) == ECONNREFUSED;
}

static void count_refusals(struct weft_fabric *fabric, struct weft_fabric_peer *peer,
                           bool refused) {
    struct weft_watch *watch = &peer->watch;
    watch->refused_ticks = refused ? watch->refused_ticks + 1 : 0;
    if (!refused) {
        if (watch->probe.started) weft_probe_finish(&watch->probe, 0);
    } else if (watch->refused_ticks == 1 && has_stopped_listening(fabric, peer)) {
        weft_fabric_fail_connection(fabric, peer, "it no longer listens");
    } else if (watch->refused_ticks > timeout_ticks(fabric)) {
        watch->refused_ticks = 0;
        judge_refusals(fabric, peer);
    } else if (watch->refused_ticks == timeout_ticks(fabric) / 2 && weft_fabric_is_tcp(fabric)) {
        weft_probe_start(&watch->probe, &fabric->network.rails[0].device.interface.ip,
                         &peer->contact.addresses[0].socket);
    } else if (peer->connected) {
        /* Not in the tick that judges, so that a peer which has just woken has time to connect. */
        weft_probe_advance(&watch->probe);
    }
}

static void look_for_losses(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    size_t most = weft_max(FEWEST_MISSES, ticks_of_grace(fabric));
    peer->watch.gap_ticks = peer->order.early.first ? peer->watch.gap_ticks + 1 : 0;
    if (peer->frames.misses >= most) {
        weft_fabric_fail_connection(fabric, peer, "a message to it was lost");
    } else if (peer->pieces.misses >= most) {
        weft_fabric_fail_connection(fabric, peer, "a direct transfer was lost");
    } else if (peer->watch.gap_ticks > timeout_ticks(fabric)) {
        weft_fabric_fail_connection(fabric, peer, "a message from it was lost");
    }
}

/* Returns whether the peer still has something outstanding. */
static bool tick_usable(struct weft_fabric *fabric, struct weft_fabric_peer *peer,
                        unsigned waited) {
    look_for_losses(fabric, peer);
    bool retrying = peer->unsent || peer->piece_refused;
    /* Over TCP, a request shows whether refusals come from a full queue or a broken connection. */
    bool tests_connection = retrying && waited == 0 && weft_fabric_is_tcp(fabric);
    if (peer->connected && (tests_connection || request_is_due(peer, waited))) {
        weft_fabric_request_ack(fabric, peer);
    } else {
        peer->watch.request_refused = false;
    }
    count_refusals(fabric, peer, peer->connected ? peer->watch.request_refused : retrying);
    return retrying || weft_backlog_size(&peer->frames) > 0 || peer->transfers.first ||
           peer->order.early.first;
}

/* What remains of a failed peer is to learn when the memory of its transfers and loans is safe to
 * give back. */
static bool tick_failed(struct weft_fabric *fabric, struct weft_fabric_peer *peer,
                        unsigned waited) {
    count_refusals(fabric, peer, false);
    struct weft_watch *watch = &peer->watch;
    bool asks_for_pieces = weft_backlog_size(&peer->pieces) > 0 &&
                           (!watch->request_follows_failure || request_is_due(peer, waited));
    /* A lost peer's frames are forgotten, so their backlog cannot tell when to ask again. */
    bool asks_for_loans = peer->borrowers.first && weft_is_power_of_two(++watch->loan_ticks);
    if (weft_fabric_is_tcp(fabric) && !peer->posts_are_void && (asks_for_pieces || asks_for_loans))
        weft_fabric_request_ack(fabric, peer);
    if (peer->state == WEFT_PEER_LOST) weft_fabric_release_memory(fabric, peer);
    return peer->transfers.first || peer->borrowers.first;
}

static void tick(struct weft_fabric *fabric) {
    /* A completion handler may append peers, but only this loop removes them. */
    for (struct weft_link *link = fabric->watched.first, *next; link; link = next) {
        struct weft_fabric_peer *peer = WEFT_CONTAINER(link, struct weft_fabric_peer, watch.link);
        unsigned waited =
            (unsigned)weft_max(weft_backlog_tick(&peer->frames), weft_backlog_tick(&peer->pieces));
        waited -= (unsigned)weft_min(waited, ticks_of_grace(fabric));
        bool stays = peer->state == WEFT_PEER_USABLE ? tick_usable(fabric, peer, waited)
                                                     : tick_failed(fabric, peer, waited);
        next = link->next;
        if (!stays) weft_list_remove(&fabric->watched, link);
    }
    if (fabric->has_new_sockets) weft_descriptors_close_on_exec(fabric->network.rails[0].wait_fd);
    fabric->has_new_sockets = false;
}

unsigned weft_fabric_run_timer(struct weft_fabric *fabric) {
    uint64_t now = coarse_clock_ns();
    if (now < fabric->next_tick) return 0;
    size_t unfinished = fabric->unfinished;
    tick(fabric);
    fabric->next_tick = fabric->watched.first ? now + fabric->tick_ns : 0;
    return fabric->unfinished != unfinished;
}

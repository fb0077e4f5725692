/* Giving up a peer, or the whole network. A failure is recorded wherever it shows, and reported
 * through `lose` by a later poll. */
#include "base/allocate.h"
#include "base/clock.h"
#include "base/settings.h"
#include "fabric/sockets.h"
#include "fabric/state.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

/* If a rank of this job has died, the launcher should be the first to say so. */
static const uint64_t head_start_ns = 2000000000;

/* Time for the acknowledgements to show which peer an error belongs to. */
enum { TICKS_TO_FIND_PEER = 10 };

__attribute__((format(printf, 4, 5))) static void record(struct weft_fabric *fabric,
                                                         struct weft_failure *failure,
                                                         uint64_t delay, const char *format, ...) {
    if (!failure->message)
        failure->message = weft_allocate_or_die(WEFT_DETAIL_SIZE, "a network error");
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(failure->message, WEFT_DETAIL_SIZE, format, arguments);
    va_end(arguments);
    failure->due = weft_clock_ns() + delay;
    weft_fabric_wake(&fabric->transport, WEFT_SLEEPER_PROGRESS);
}

static void forget(struct weft_failure *failure) {
    free(failure->message);
    failure->message = NULL;
}

/* Returns false if the peer had already failed. */
static bool mark_failed(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    if (peer->state != WEFT_PEER_USABLE) return false;
    peer->state = WEFT_PEER_FAILED;
    weft_list_append(&fabric->failures, &peer->failure.link);
    if (fabric->failure_lacks_peer) forget(&fabric->whole_failure);
    fabric->failure_lacks_peer = false;
    return true;
}

static void record_lost_connection(struct weft_fabric *fabric, struct weft_failure *failure,
                                   uint64_t delay, const char *who, const char *reason) {
    char hint[160];
    record(fabric, failure, delay, "lost the connection to %s: %s%s", who, reason,
           weft_rail_limit_hint(&fabric->network.rails[0], hint, sizeof hint));
}

static void record_lack_of_descriptors(struct weft_fabric *fabric, struct weft_failure *failure,
                                       int error) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    record(fabric, failure, 0,
           "no descriptor is left for a connection to another rank: %s; each peer needs one, so "
           "raise `ulimit -n` from %llu",
           strerror(error), (unsigned long long)limit.rlim_cur);
}

void weft_fabric_fail_connection(struct weft_fabric *fabric, struct weft_fabric_peer *peer,
                                 const char *reason) {
    if (!mark_failed(fabric, peer)) return;
    char who[WEFT_PEER_TEXT];
    record_lost_connection(fabric, &peer->failure,
                           weft_fabric_is_in_job(fabric, peer) ? head_start_ns : 0,
                           weft_fabric_peer_text(fabric, peer, peer->frames.rail, who), reason);
}

void weft_fabric_fail_unreachable(struct weft_fabric *fabric, struct weft_fabric_peer *peer,
                                  int error) {
    if (!mark_failed(fabric, peer)) return;
    if (error == EMFILE || error == ENFILE) {
        record_lack_of_descriptors(fabric, &peer->failure, error);
        return;
    }
    const struct weft_device *device = &fabric->network.rails[peer->frames.rail].device;
    char who[WEFT_PEER_TEXT];
    char ours[WEFT_ADDRESS_TEXT];
    char hint[160];
    record(fabric, &peer->failure, 0,
           "cannot reach %s from %s (%s) within %g s (WEFT_CONNECT_TIMEOUT): %s; choose another "
           "network with WEFT_INTERFACE, or ports that the firewall allows with WEFT_PORT_RANGE%s",
           weft_fabric_peer_text(fabric, peer, peer->frames.rail, who), device->name,
           weft_ip_format(&device->interface.ip, ours),
           1e-9 * (double)weft_settings.connect_timeout, weft_libfabric.strerror(error),
           weft_rail_limit_hint(&fabric->network.rails[0], hint, sizeof hint));
}

void weft_fabric_fail_unknown_peer(struct weft_fabric *fabric, const char *reason) {
    if (fabric->is_lost || fabric->whole_failure.message || fabric->failures.first) return;
    fabric->failure_lacks_peer = true;
    record_lost_connection(fabric, &fabric->whole_failure,
                           head_start_ns + TICKS_TO_FIND_PEER * fabric->tick_ns, "another rank",
                           reason);
}

void weft_fabric_fail_whole(struct weft_fabric *fabric, const char *action, int error) {
    if (fabric->is_lost) return;
    fabric->failure_lacks_peer = false;
    record(fabric, &fabric->whole_failure, 0, "cannot %s the network: %s", action,
           weft_libfabric.strerror(-error));
}

void weft_fabric_check_listener(struct weft_fabric *fabric, unsigned rail) {
    struct weft_rail_state *state = &fabric->rails[rail];
    int error = state->listener < 0 ? 0 : weft_socket_accept_error(state->listener);
    if (!error || fabric->is_lost) {
        state->unable_to_accept_since = 0;
    } else if (!state->unable_to_accept_since) {
        state->unable_to_accept_since = weft_clock_ns();
    } else if (weft_clock_ns() - state->unable_to_accept_since >= weft_settings.connect_timeout) {
        fabric->failure_lacks_peer = false;
        record_lack_of_descriptors(fabric, &fabric->whole_failure, error);
    }
}

static void mark_lost(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    if (peer->state == WEFT_PEER_FAILED) weft_list_remove(&fabric->failures, &peer->failure.link);
    peer->state = WEFT_PEER_LOST;
    fabric->has_lost_peers = true;
    fabric->unfinished -= peer->frames.sends;
    weft_order_clear(&peer->order);
    /* It may be waiting for this rank with nothing outstanding of its own. */
    if (peer->connected && !peer->closed)
        weft_fabric_send_control(fabric, peer, peer->frames.rail, WEFT_PACKET_ABORT, 0);
}

static void call_lose(struct weft_fabric *fabric, int number, struct weft_failure *failure) {
    char message[WEFT_DETAIL_SIZE];
    snprintf(message, sizeof message, "%s", failure->message);
    forget(failure);
    fabric->transport.lose(fabric->transport.owner, number, message);
}

/* Ends the transfers and loans whose memory the provider does not have. The timer sees to the rest.
 */
static void release_memory(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    weft_fabric_finish_transfers(fabric, peer);
    weft_fabric_acknowledge(fabric, peer, peer->frames.committed);
    for (unsigned rail = 0; rail < peer->rails; rail++) peer->paths[rail].stalled_ticks = 0;
    if (peer->transfers.list.first || peer->frames.loans > 0) weft_fabric_watch(fabric, peer);
}

static void report_whole_failure(struct weft_fabric *fabric) {
    fabric->is_lost = true;
    fabric->failure_lacks_peer = false;
    for (size_t number = 0; number < fabric->peer_slots; number++) {
        struct weft_fabric_peer *peer = fabric->peers[number];
        if (peer && peer->state != WEFT_PEER_LOST) mark_lost(fabric, peer);
    }
    call_lose(fabric, WEFT_EVERY_PEER, &fabric->whole_failure);
    for (size_t number = 0; number < fabric->peer_slots; number++)
        if (fabric->peers[number]) release_memory(fabric, fabric->peers[number]);
}

unsigned weft_fabric_report_failures(struct weft_fabric *fabric) {
    uint64_t now = weft_clock_ns();
    unsigned reported = 0;
    /* The handlers may append failures, but never remove one. */
    for (struct weft_link *link = fabric->failures.first, *next; link; link = next) {
        next = link->next;
        struct weft_fabric_peer *peer = WEFT_CONTAINER(link, struct weft_fabric_peer, failure.link);
        if (now < peer->failure.due) continue;
        mark_lost(fabric, peer);
        call_lose(fabric, peer->number, &peer->failure);
        release_memory(fabric, peer);
        reported++;
    }
    if (!fabric->whole_failure.message || now < fabric->whole_failure.due) return reported;
    report_whole_failure(fabric);
    return reported + 1;
}

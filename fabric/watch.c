/* The timer, which ticks while any peer has something outstanding, and what it does for each. */
#include "base/bytes.h"
#include "base/clock.h"
#include "base/settings.h"
#include "fabric/descriptors.h"
#include "fabric/state.h"

#include <stdio.h>

enum { MILLISECOND = 1000 * 1000, LINGER_TICKS = 4 };

void weft_fabric_start_timer(struct weft_fabric *fabric) {
    if (fabric->next_tick) return;
    fabric->next_tick = weft_coarse_clock_ns() + fabric->tick_ns;
    /* A progress thread that is already asleep has no timeout. */
    weft_fabric_wake(&fabric->transport, WEFT_SLEEPER_PROGRESS);
}

uint32_t weft_fabric_timer_ms(const struct weft_fabric *fabric) {
    if (!fabric->next_tick) return 0;
    uint64_t left = fabric->next_tick - weft_min(weft_coarse_clock_ns(), fabric->next_tick);
    return (uint32_t)(left / MILLISECOND) + 1;
}

unsigned weft_fabric_timeout_ticks(const struct weft_fabric *fabric) {
    return (unsigned)weft_max(2, weft_settings.connect_timeout / fabric->tick_ns);
}

/* Other networks than TCP seldom lose a connection, and may let a request pass what was posted
 * before it. The grace also keeps requests away from peers that are closing after the job's last
 * frames. */
static unsigned ticks_of_grace(const struct weft_fabric *fabric) {
    return weft_fabric_is_tcp(fabric) ? 0 : weft_fabric_timeout_ticks(fabric) / 8;
}

static void follow_verdict(struct weft_fabric *fabric, struct weft_fabric_peer *peer, unsigned rail,
                           enum weft_path_verdict verdict) {
    if (verdict == WEFT_PATH_MESSENGER) {
        weft_fabric_open_messenger(fabric, rail);
        peer->watch.needs_messenger |= (uint8_t)(1U << rail);
    } else if (verdict == WEFT_PATH_RESTART && fabric->provider->has_connections) {
        fabric->rails[rail].wants_restart = true;
    } else if (verdict == WEFT_PATH_RESTART && peer->paths[rail].misses > ticks_of_grace(fabric)) {
        weft_fabric_fail_connection(fabric, peer, "the provider has not completed a transfer");
    }
}

/* A rail whose traffic has gone to another is expected to refuse. */
static bool is_refused(const struct weft_fabric_peer *peer) {
    for (unsigned rail = 0; rail < peer->rails; rail++)
        if (peer->paths[rail].was_refused &&
            (peer->paths[rail].state != WEFT_PATH_DOWN || rail == peer->frames.rail))
            return true;
    return false;
}

static void tick_paths(struct weft_fabric *fabric, struct weft_fabric_peer *peer,
                       bool frames_stand_still) {
    unsigned silent = 0, answered = 0;
    bool none_works = true;
    for (unsigned rail = 0; rail < peer->rails; rail++) {
        silent |= (unsigned)weft_path_is_silent(&peer->paths[rail]) << rail;
        answered |= (unsigned)peer->paths[rail].was_answered << rail;
        none_works &= !weft_path_works(&peer->paths[rail]);
        peer->paths[rail].was_answered = false;
    }
    peer->watch.needs_messenger = 0;
    for (unsigned rail = 0; rail < peer->rails; rail++) {
        struct weft_path *path = &peer->paths[rail];
        struct weft_path_view view = {.frames_stand_still =
                                          frames_stand_still && rail == peer->frames.rail,
                                      .another_is_silent = silent & ~(1U << rail),
                                      .another_was_answered = answered & ~(1U << rail),
                                      .none_works = none_works,
                                      .is_refused = is_refused(peer),
                                      .can_fence = fabric->provider->has_connections,
                                      .grace = ticks_of_grace(fabric),
                                      .timeout = weft_fabric_timeout_ticks(fabric),
                                      .frames_posted = peer->frames.posted};
        follow_verdict(fabric, peer, rail, weft_path_tick(path, &view));
        if (weft_path_fenced(path, path->fences_got)) weft_fabric_fail_over(fabric, peer, rail);
    }
}

/* A transfer with a wrong address breaks its connection each time. A long pause between two tries
 * is the fault of the network or of a stopped peer, and does not count. */
static void count_fruitless_ticks(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    enum { FEWEST_REDOS = 4, TICKS_PER_REDO = 16 };
    struct weft_transfers *transfers = &peer->transfers;
    if (transfers->redos == 0 || transfers->ticks_since_redo > TICKS_PER_REDO ||
        ++transfers->fruitless_ticks <= weft_fabric_timeout_ticks(fabric) ||
        transfers->redos < FEWEST_REDOS || !transfers->failed_rails)
        return;
    char reason[WEFT_DETAIL_SIZE];
    snprintf(reason, sizeof reason, "a direct transfer has failed %u times in a row: %s",
             transfers->redos + 1, peer->watch.reason ? peer->watch.reason : "it never completes");
    weft_fabric_fail_connection(fabric, peer, reason);
}

static bool has_work(const struct weft_fabric *fabric, const struct weft_fabric_peer *peer) {
    if (peer->frames.first || peer->transfers.list.first || peer->frames.sends > 0) return true;
    for (unsigned rail = 0; rail < peer->rails && !weft_fabric_has_finished(fabric, peer); rail++)
        if (peer->paths[rail].state == WEFT_PATH_FENCING) return true;
    return false;
}

/* Nothing says that the frames' path is at fault for its silence. If the link has died, it may take
 * over half the timeout to make a first connection on another rail. */
static bool peer_stands_still(const struct weft_fabric *fabric,
                              const struct weft_fabric_peer *peer) {
    const struct weft_path *path = &peer->paths[peer->frames.rail];
    size_t patience =
        weft_max(LINGER_TICKS, peer->rails > 1 ? weft_fabric_timeout_ticks(fabric) * 3 / 4 : 0);
    return path->state == WEFT_PATH_UP && !path->was_refused && path->awaits_answer &&
           path->silent_ticks > patience && path->outrun_ticks == 0;
}

/* Returns whether the peer still has something outstanding. */
static bool tick_usable(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    struct weft_outgoing *frames = &peer->frames;
    if (!has_work(fabric, peer)) {
        for (unsigned rail = 0; rail < peer->rails; rail++) weft_path_rest(&peer->paths[rail]);
        weft_fabric_count_refusals(fabric, peer, false);
        return false;
    }
    bool frames_moved = frames->acknowledged != frames->acknowledged_at_tick;
    bool has_moved = frames_moved;
    for (unsigned rail = 0; rail < peer->rails; rail++)
        has_moved |= peer->paths[rail].has_moved || peer->paths[rail].was_answered;
    frames->acknowledged_at_tick = frames->acknowledged;
    tick_paths(fabric, peer, frames->first && !frames_moved);
    peer->transfers.ticks_since_redo++;
    count_fruitless_ticks(fabric, peer);
    weft_fabric_push(fabric, peer);
    weft_fabric_count_refusals(fabric, peer, is_refused(peer) && !has_moved);
    /* A peer that is stopped or computes must not keep this rank from ending. */
    if (peer->linger == WEFT_LINGER_UNTIL_ACK && peer_stands_still(fabric, peer))
        weft_fabric_stop_lingering(fabric, peer);
    return true;
}

/* What remains of a lost peer is the program's memory in its transfers and loans. If the provider
 * does not give that back by itself, a restart takes it away. */
static bool tick_failed(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    weft_fabric_count_refusals(fabric, peer, false);
    if (peer->state != WEFT_PEER_LOST) return true;
    weft_fabric_finish_transfers(fabric, peer);
    for (unsigned rail = 0; rail < peer->rails && fabric->provider->has_connections; rail++) {
        struct weft_path *path = &peer->paths[rail];
        bool holds_memory = path->pieces > 0 || (path->sends > 0 && peer->frames.loans > 0);
        if (holds_memory && path->stalled_ticks++ > 0) fabric->rails[rail].wants_restart = true;
    }
    return peer->transfers.list.first || peer->frames.loans > 0;
}

/* Returns whether another is needed. */
static bool tick(struct weft_fabric *fabric) {
    /* A completion handler may append peers, but only this loop removes them. */
    for (struct weft_link *link = fabric->watched.first, *next; link; link = next) {
        struct weft_fabric_peer *peer = WEFT_CONTAINER(link, struct weft_fabric_peer, watch.link);
        bool stays =
            peer->state == WEFT_PEER_USABLE ? tick_usable(fabric, peer) : tick_failed(fabric, peer);
        next = link->next;
        if (!stays) weft_list_remove(&fabric->watched, link);
    }
    bool goes_on = false;
    for (unsigned rail = 0; rail < fabric->network.rail_count; rail++) {
        goes_on |= weft_fabric_tend_rail(fabric, rail);
        if (fabric->has_new_sockets)
            weft_descriptors_close_on_exec(fabric->network.rails[rail].wait_fd);
    }
    fabric->has_new_sockets = false;
    return goes_on || fabric->watched.first;
}

unsigned weft_fabric_run_timer(struct weft_fabric *fabric) {
    if (weft_coarse_clock_ns() < fabric->next_tick) return 0;
    size_t unfinished = fabric->unfinished;
    /* From the tick's end, since a restart may take longer than a tick. */
    fabric->next_tick = tick(fabric) ? weft_coarse_clock_ns() + fabric->tick_ns : 0;
    return fabric->unfinished != unfinished;
}

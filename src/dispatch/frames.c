/* Frames and their credits. Any frame can carry back the credits that its receiver is owed. */
#include "base/clock.h"
#include "base/counters.h"
#include "base/settings.h"
#include "dispatch/dispatch.h"
#include "dispatch/engine.h"
#include "dispatch/internal.h"

enum { UNPARK_INTERVAL_NS = 50000 };

static bool refused;
static enum weft_lane reserved_lane;

static unsigned return_threshold(void) { return (unsigned)(weft_settings.network_depth + 1) / 2; }

/* A queue can fill with frames that woke nobody, while its owner computes. */
static void note_no_room(struct weft_peer *peer) {
    refused = true;
    const struct weft_node_ops *node = peer->transport->node_ops;
    if (!node || node->activity_of(peer->transport, peer->rank) != WEFT_COMPUTING) return;
    uint64_t now = weft_clock_ns();
    if (now - peer->last_unpark < UNPARK_INTERVAL_NS) return;
    peer->last_unpark = now;
    node->unpark(peer->transport, peer->rank);
}

bool weft_frames_were_refused(void) {
    bool was = refused;
    refused = false;
    return was;
}

bool weft_frame_has_credit(const struct weft_peer *peer, enum weft_lane lane) {
    return lane == WEFT_LANE_CONTROL || peer->credits[lane] > 0;
}

void *weft_frame_reserve(struct weft_peer *peer, enum weft_lane lane, size_t size) {
    if (!weft_frame_has_credit(peer, lane)) return NULL;
    struct weft_frame_header *header =
        peer->transport->ops->reserve(peer->transport, peer->rank, sizeof *header + size);
    if (!header) {
        note_no_room(peer);
        return NULL;
    }
    *header = (struct weft_frame_header){0};
    header->lane = (uint8_t)lane;
    /* Not on every frame: moving them is a good part of the cost of a small one. */
    if (peer->all_owed > weft_settings.network_depth / 4) {
        memcpy(header->credits, peer->owed, sizeof header->credits);
        memset(peer->owed, 0, sizeof peer->owed);
        peer->all_owed = 0;
    }
    reserved_lane = lane;
    return header + 1;
}

void weft_frame_commit(struct weft_peer *peer, size_t size, bool urgent) {
    struct weft_transport *transport = peer->transport;
    if (reserved_lane != WEFT_LANE_CONTROL) {
        unsigned left = --peer->credits[reserved_lane];
        /* A target that computes must be woken before its credits run out. */
        urgent |= left < return_threshold();
        if (left == 0) weft_count(WEFT_COUNT_CREDIT_STALLS, 1);
    }
    transport->ops->commit(transport, peer->rank, sizeof(struct weft_frame_header) + size, urgent);
    if (transport != weft_job.far) return;
    weft_expect_fabric();
    if (!weft_thread.is_helper) weft_helper_watch();
}

bool weft_credits_return(struct weft_peer *peer) {
    unsigned most = 0;
    for (int lane = 0; lane < WEFT_CREDITED_LANES; lane++)
        if (peer->owed[lane] > most) most = peer->owed[lane];
    if (most < return_threshold()) return true;
    if (!weft_frame_reserve(peer, WEFT_LANE_CONTROL, 0)) return false;
    weft_frame_commit(peer, 0, true);
    weft_count(WEFT_COUNT_CREDIT_FRAMES, 1);
    return true;
}

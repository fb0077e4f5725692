/* Frames and their credits. Any frame can carry back the credits that its receiver is owed. */
#include "base/clock.h"
#include "base/counters.h"
#include "base/settings.h"
#include "dispatch/internal.h"
#include "dispatch/unpaid.h"

enum { UNPARK_INTERVAL_NS = 50000 };

static unsigned return_threshold(void) { return (unsigned)(weft_settings.network_depth + 1) / 2; }

void weft_endpoint_rouse(struct weft_endpoint *endpoint) {
    struct weft_transport *transport = endpoint->transport;
    if (!transport->can.maps_memory ||
        !weft_is_computing(weft_activity_of(endpoint->worker, endpoint->peer)))
        return;
    uint64_t now = weft_clock_ns();
    if (now - endpoint->last_unpark < UNPARK_INTERVAL_NS) return;
    endpoint->last_unpark = now;
    transport->node_ops->unpark(transport, endpoint->peer);
}

/* A peer's queue can fill with frames that woke nobody, while its program computes. */
__attribute__((noinline)) static void note_no_room(struct weft_endpoint *endpoint) {
    endpoint->worker->outbox.was_refused = true;
    weft_endpoint_rouse(endpoint);
}

void *weft_frame_reserve(struct weft_endpoint *endpoint, enum weft_lane lane, size_t size) {
    struct weft_transport *transport = endpoint->transport;
    assert(sizeof(struct weft_frame_header) + size <= transport->can.max_frame);
    if (endpoint->credits[lane] == 0) return NULL;
    struct weft_frame_header *header =
        transport->ops->reserve(transport, endpoint->peer, sizeof *header + size);
    if (!header) {
        note_no_room(endpoint);
        return NULL;
    }
    *header = (struct weft_frame_header){0};
    header->lane = (uint8_t)lane;
    /* Not on every frame: moving them is a good part of the cost of a small one. */
    if (endpoint->all_owed > weft_settings.network_depth / 4) {
        memcpy(header->credits, endpoint->owed, sizeof header->credits);
        memset(endpoint->owed, 0, sizeof endpoint->owed);
        endpoint->all_owed = 0;
    }
    return header + 1;
}

void weft_frame_commit(struct weft_endpoint *endpoint, enum weft_lane lane, size_t size,
                       bool urgent) {
    struct weft_transport *transport = endpoint->transport;
    struct weft_worker *worker = endpoint->worker;
    assert(endpoint->credits[lane] > 0);
    if (lane != WEFT_LANE_CONTROL) {
        unsigned left = --endpoint->credits[lane];
        /* A target that computes must be woken before its credits run out. */
        urgent |= left < return_threshold();
        if (left == 0) weft_count(WEFT_COUNT_CREDIT_STALLS, 1);
    }
    if (lane == WEFT_LANE_MESSAGE && transport->can.shares_credits)
        endpoint->unpaid_room = WEFT_UNPAID_BYTES;
    transport->ops->commit(transport, endpoint->peer, sizeof(struct weft_frame_header) + size,
                           urgent);
    if (transport != worker->network) return;
    weft_expect_network(worker);
    if (!worker->lock.in_background) weft_ensure_progress(worker);
}

bool weft_credits_return(struct weft_endpoint *endpoint) {
    unsigned most = 0;
    for (int lane = 0; lane < WEFT_CREDITED_LANES; lane++)
        if (endpoint->owed[lane] > most) most = endpoint->owed[lane];
    if (most < return_threshold() || endpoint->loss) return true;
    if (!weft_frame_reserve(endpoint, WEFT_LANE_CONTROL, 0)) return false;
    weft_frame_commit(endpoint, WEFT_LANE_CONTROL, 0, true);
    weft_count(WEFT_COUNT_CREDIT_FRAMES, 1);
    return true;
}

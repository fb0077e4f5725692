/* What dispatch keeps for each rank that it has exchanged a frame with. */
#ifndef WEFT_DISPATCH_PEER_H
#define WEFT_DISPATCH_PEER_H

#include "base/allocate.h"
#include "dispatch/frame.h"
#include "transport/transport.h"

struct weft_batch;
struct weft_assembly;

struct weft_peer {
    int rank;
    struct weft_transport *transport;
    uint8_t credits[WEFT_CREDITED_LANES]; /* frames that this rank may still send */
    uint8_t owed[WEFT_CREDITED_LANES];    /* frames handled whose credit has not gone back */
    unsigned all_owed;
    uint8_t used_lanes;     /* one bit each, since the last drain */
    uint8_t resuming_lanes; /* one bit each, while its first sender runs */
    struct weft_list senders[WEFT_LANES];
    struct weft_list held[WEFT_LANES]; /* frames put off with WEFT_NOT_NOW */
    struct weft_link stalled_link;
    struct weft_link holding_link;
    uint64_t last_unpark;

    /* Batching between nodes */
    struct weft_batch *batch;
    uint64_t last_send;
    uint64_t last_send_poll;
    unsigned streak;

    struct weft_assembly *assemblies[2]; /* a long request and a long reply, while they arrive */
};

extern struct weft_peer **weft_peers __attribute__((visibility("hidden")));

struct weft_peer *weft_peer_create(int rank);

static inline struct weft_peer *weft_peer(int rank) {
    return weft_peers[rank] ? weft_peers[rank] : weft_peer_create(rank);
}

#endif

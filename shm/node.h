/* The state of the shared-memory transport, and the queues of the node's ranks. */
#ifndef WEFT_SHM_NODE_H
#define WEFT_SHM_NODE_H

#include "shm/doorbell.h"
#include "shm/ring.h"
#include "shm/segments.h"

/* Processors fetch lines in pairs, so words with different writers lie this far apart. */
enum { WEFT_SHM_APART = 2 * WEFT_CACHE_LINE };

/* A rank's first segment. */
struct weft_shm_queue {
    _Atomic uint64_t tail;
    struct weft_doorbell
        doorbell; /* in the line that a sender has just taken for its reservation */
    _Alignas(WEFT_SHM_APART) _Atomic uint64_t freed;
    _Alignas(WEFT_SHM_APART) _Atomic uint32_t activity;
    _Alignas(WEFT_SHM_APART) unsigned char lines[];
};

/* What a weft_shm_address holds. */
struct weft_shm_contact {
    struct weft_handover_address handover;
    uint64_t secret_address; /* of the hand-over secret, in that rank's memory */
    int64_t pid;             /* in that rank's own pid namespace */
};

enum weft_shm_access { WEFT_SHM_UNPROBED, WEFT_SHM_ALLOWED, WEFT_SHM_DENIED };

struct weft_shm_peer {
    struct weft_shm_queue *_Atomic queue; /* null until first use */
    struct weft_ring ring;
    int rank;
    pid_t pid;
    bool has_ended; /* before its queue was first used */
    enum weft_shm_access access;
    struct weft_shm_contact contact;
};

struct weft_shm {
    struct weft_transport transport; /* first, so that either pointer converts to the other */
    struct weft_shm_queue *queue;
    struct weft_ring ring; /* as its reader */

    /* Between reserve and commit. No doorbell means that the peer has ended. */
    struct weft_ring_slot slot;
    struct weft_doorbell *doorbell;
    uint32_t armed;

    int rank;
    int size;
    int numa_node;
    unsigned place; /* of this rank among the peers */
    unsigned peer_count;
    struct weft_shm_peer *peers;
    uint16_t *place_of; /* by rank; 0 for ranks elsewhere */

    pthread_mutex_t mapping_lock;
    struct weft_segments segments;
    _Alignas(uint64_t) unsigned char sink[WEFT_RING_MAX_SLOT]; /* frames for ranks that ended */
};

extern const struct weft_transport_ops weft_shm_ops;
extern const struct weft_node_ops weft_shm_node_ops;

static inline struct weft_shm *weft_shm_of(struct weft_transport *transport) {
    return (struct weft_shm *)transport;
}

static inline struct weft_shm_peer *weft_shm_peer(struct weft_shm *shm, int rank) {
    return &shm->peers[shm->place_of[rank]];
}

/* Null if the peer has ended. Any other failure ends the job. */
struct weft_shm_queue *weft_shm_map_queue(struct weft_shm *shm, struct weft_shm_peer *peer);

static inline struct weft_shm_queue *weft_shm_queue_of(struct weft_shm *shm,
                                                       struct weft_shm_peer *peer) {
    /* Pairs with the release in weft_shm_map_queue. */
    struct weft_shm_queue *queue = atomic_load_explicit(&peer->queue, memory_order_acquire);
    return queue ? queue : weft_shm_map_queue(shm, peer);
}

void weft_shm_close(struct weft_transport *transport);

#endif

/* The state of the shared-memory transport, and the queues of the node's ranks. */
#ifndef WEFT_SHM_NODE_H
#define WEFT_SHM_NODE_H

#include "shm/doorbell.h"
#include "shm/ring.h"
#include "shm/segments.h"

/* Processors fetch lines in pairs, so words with different writers lie this far apart. */
enum { WEFT_SHM_APART = 2 * WEFT_CACHE_LINE };

/* Where a rank receives. All queues of a node lie in one segment, which every rank maps at
 * start-up, so a first send or wake-up needs nothing from its target. */
struct weft_shm_queue {
    _Atomic uint64_t tail;
    /* Beside the tail, whose cache line a sender has just taken for its reservation. */
    struct weft_doorbell doorbell;
    _Alignas(WEFT_SHM_APART) _Atomic uint64_t freed;
    _Alignas(WEFT_SHM_APART) _Atomic uint32_t activity;
    _Alignas(WEFT_SHM_APART) unsigned char lines[];
};

/* What a weft_shm_address holds. */
struct weft_shm_contact {
    struct weft_handover_address handover;
    uint64_t secret_address; /* of the hand-over secret, in that rank's memory */
    int32_t pid;             /* in that rank's own pid namespace */
    int32_t numa_node;
};

/* Whether cross-memory attach to a peer works. */
enum weft_shm_access { WEFT_SHM_UNPROBED, WEFT_SHM_ALLOWED, WEFT_SHM_DENIED };

struct weft_shm_peer {
    struct weft_shm_queue *queue;
    struct weft_ring ring;
    int rank;
    pid_t pid; /* in this rank's pid namespace, once access is allowed */
    enum weft_shm_access access;
    struct weft_shm_contact contact;
};

struct weft_shm {
    struct weft_transport transport; /* first, so that either pointer converts to the other */
    struct weft_shm_queue *queue;
    struct weft_ring ring; /* as its reader */

    /* Kept from reserve to commit. */
    struct weft_ring_slot slot;
    struct weft_doorbell *doorbell;
    uint32_t armed;

    /* See is_time_to_look_ahead in transport.c. */
    unsigned frames_until_look;
    const struct weft_shm_peer *burst_peer;

    int rank;
    int size;
    int numa_node;
    unsigned peer_count;
    unsigned index;           /* of this rank in `peers` */
    unsigned trusted_writers; /* `peer_count`, or 0 once the queue is corrupt */
    struct weft_shm_peer *peers;
    uint16_t *index_of; /* by rank; 0 for ranks on other nodes */

    struct weft_segments segments;
    struct weft_link among_watched; /* see shm/fork.h */
};

extern const struct weft_transport_ops weft_shm_ops;
extern const struct weft_node_ops weft_shm_node_ops;

static inline struct weft_shm *weft_shm_of(struct weft_transport *transport) {
    return (struct weft_shm *)transport;
}

static inline struct weft_shm_peer *weft_shm_peer(struct weft_shm *shm, int rank) {
    return &shm->peers[shm->index_of[rank]];
}

void weft_shm_close(struct weft_transport *transport);

#endif

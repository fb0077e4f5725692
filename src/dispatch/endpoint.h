/* An endpoint is a worker's connection to one peer, made on first use. With the lock held, unless
 * noted. */
#ifndef WEFT_DISPATCH_ENDPOINT_H
#define WEFT_DISPATCH_ENDPOINT_H

#include "base/bulk_stores.h"
#include "dispatch/worker.h"

/* The record between weft_record_reserve and weft_record_commit. */
struct weft_reservation {
    size_t space; /* 0 if the record went into a batch */
    uint8_t lane;
    bool urgent;
};

/* Flow control of tagged messages; see src/message/unexpected.c. */
struct weft_message_flow {
    bool is_throttled;       /* the peer wants no data from this rank until it asks */
    bool throttles;          /* this rank has told the peer the same */
    size_t unexpected_bytes; /* of the peer's messages that wait here for a receive */
    struct weft_link throttled_link;
};

struct weft_endpoint {
    struct weft_worker *worker;
    struct weft_transport *transport;
    int peer;
    char *loss; /* null, or why the peer was lost */

    /* Sending */
    uint8_t credits[WEFT_LANES]; /* frames that this rank may still send; none once lost */
    uint8_t used_lanes;          /* one bit each, since the last drain */
    uint8_t resuming_lanes;      /* one bit each, while its first sender runs */
    bool batches;                /* small records may share frames; see batch.c */
    bool holds_sends;            /* see weft_endpoint_has_unsent */
    unsigned max_frame;
    unsigned unanswered_markers; /* see drain.c */
    unsigned unpaid_room;        /* in bytes; see unpaid.h */
    struct weft_reservation reserved;
    struct weft_list senders[WEFT_LANES];
    struct weft_list departing; /* see weft_sender_await_departure */
    struct weft_link stalled_link;
    uint64_t last_unpark;
    struct weft_bulk_stores fills; /* see fill.h */

    struct weft_batch *batch;
    uint64_t last_send;
    uint64_t last_send_poll;
    unsigned streak;

    /* Receiving */
    uint8_t owed[WEFT_CREDITED_LANES]; /* frames handled whose credit has not gone back */
    unsigned all_owed;
    struct weft_list held[WEFT_LANES]; /* frames put off with WEFT_NOT_NOW */
    struct weft_link holding_link;

    /* What the layers above keep for a peer is here, so that none needs a table of all peers. */
    struct weft_message_flow flow;
    struct weft_contest routes[3]; /* of large messages, by size; see src/message/route.c */
    struct weft_am_assembly *assemblies[2]; /* a long request and a long reply, as they arrive */
};

/* These three need neither the lock nor an endpoint, so they can be asked about a whole team. */
static inline struct weft_transport *weft_transport_to(const struct weft_worker *worker, int peer) {
    const struct weft_job *job = &worker->job;
    bool on_node = peer < job->size && job->node_of[peer] == job->node_of[job->rank];
    return on_node ? worker->node : worker->network;
}

static inline const struct weft_capabilities *weft_capabilities_to(const struct weft_worker *worker,
                                                                   int peer) {
    return &weft_transport_to(worker, peer)->can;
}

/* Peers with the same number, which is below WEFT_TRANSPORTS, can share a registration. */
enum { WEFT_TRANSPORTS = 2 };
static inline unsigned weft_transport_number(const struct weft_worker *worker, int peer) {
    return weft_transport_to(worker, peer) != worker->node;
}

struct weft_endpoint *weft_endpoint_create(struct weft_worker *worker, int peer);

static inline struct weft_endpoint *weft_endpoint_to(struct weft_worker *worker, int peer) {
    struct weft_endpoint *endpoint = worker->endpoints[peer];
    return endpoint ? endpoint : weft_endpoint_create(worker, peer);
}

static inline const struct weft_capabilities *
weft_endpoint_can(const struct weft_endpoint *endpoint) {
    return &endpoint->transport->can;
}

/* Connecting to another job takes these steps on each side. The first gives its ranks the next
 * `size` peer numbers, in order. The second makes an address, to be passed to any of them by any
 * means. The third takes the address that one of them has made in turn. */
weft_status weft_endpoints_add_job(struct weft_worker *worker, uint64_t id, int size,
                                   int *first_peer);
void weft_endpoint_invite(struct weft_worker *worker, int first_peer, struct weft_address *address);
weft_status weft_endpoint_connect(struct weft_worker *worker, int peer, int node,
                                  const struct weft_address *address);

static inline struct weft_outsider *weft_outsider(const struct weft_worker *worker, int peer) {
    return &worker->job.outsiders[peer - worker->job.size];
}

static inline enum weft_need weft_need_for(const struct weft_worker *worker, int peer) {
    return peer < worker->job.size ? WEFT_NEED_FULL : weft_outsider(worker, peer)->need;
}

static inline bool weft_peer_is_needed(const struct weft_worker *worker, int peer) {
    return weft_need_for(worker, peer) == WEFT_NEED_FULL;
}

/* Has `handler` called for each endpoint that is lost, after its senders have failed, so that a
 * layer can fail its other operations that depended on the peer. */
void weft_on_endpoint_loss(struct weft_worker *worker,
                           void (*handler)(struct weft_endpoint *endpoint));

/* For a lost endpoint: returns WEFT_ERR_NETWORK, with the cause as this thread's detail. */
__attribute__((cold)) weft_status weft_endpoint_failure(const struct weft_endpoint *endpoint);

/* Whether something committed to the peer would stay here if the program went to compute now. That
 * can happen only without progress threads, and a send must not complete while it holds. */
static inline bool weft_endpoint_has_unsent(const struct weft_endpoint *endpoint) {
    return endpoint->holds_sends && !endpoint->loss && !endpoint->worker->peers_may_leave &&
           endpoint->transport->ops->has_unsent(endpoint->transport, endpoint->peer);
}

/* Before a record that the peer needs although this rank is about to close its transports. */
static inline void weft_endpoint_linger(const struct weft_endpoint *endpoint) {
    struct weft_transport *transport = endpoint->transport;
    if (transport->ops->linger) transport->ops->linger(transport, endpoint->peer);
}

/* Waits until weft_endpoint_has_unsent no longer holds. */
weft_status weft_endpoint_await_departure(struct weft_endpoint *endpoint);

/* Without progress threads, a first send waits for its target to accept the connection, and so for
 * a call there. In a job small enough to afford it, this connects to all ranks beforehand. All
 * ranks call it, before their first poll. */
weft_status weft_endpoints_connect_early(struct weft_worker *worker);

/* Starts a direct transfer, as described for `struct weft_direct`, and sets its peer. Returns false
 * if the caller must use records instead. To a lost peer, it completes at once with an error. */
bool weft_endpoint_transfer(struct weft_endpoint *endpoint, struct weft_direct *direct);

/* A direct transfer that ends within the call, for a transport that copies directly. Returns
 * whether it succeeded. */
bool weft_endpoint_copy(struct weft_endpoint *endpoint, struct weft_direct direct);

/* For work that waits on the peer: if it is on this node and computes, unparks its progress thread.
 * It may be called often. */
void weft_endpoint_rouse(struct weft_endpoint *endpoint);

/* The rest is for peers whose transport maps memory, and needs no lock. */

static inline enum weft_activity weft_activity_of(const struct weft_worker *worker, int peer) {
    return worker->node->node_ops->activity_of(worker->node, peer);
}

/* Wakes the peer's waiting threads after a change in shared memory. The caller has made a full
 * fence since the change. */
static inline void weft_wake_peer(const struct weft_worker *worker, int peer) {
    worker->node->node_ops->wake_peer(worker->node, peer, WEFT_SLEEPER_PROGRAM);
}

#endif

/* Memory that peers can reach: segments, which they map, and ranges registered for direct
 * transfers. */
#ifndef WEFT_DISPATCH_MEMORY_H
#define WEFT_DISPATCH_MEMORY_H

#include "dispatch/endpoint.h"

/* Memory that is open to the direct transfers of one transport's peers. All zero is none. */
struct weft_registered {
    struct weft_transport *transport;
    struct weft_registration *registration;
    struct weft_remote_memory remote;
};

/* With the lock held. False if the peer cannot reach this memory directly. */
static inline bool weft_register(struct weft_worker *worker, int peer, struct weft_memory memory,
                                 struct weft_registered *registered) {
    struct weft_transport *transport = weft_transport_to(worker, peer);
    bool done = transport->ops->register_memory(transport, memory, &registered->remote,
                                                &registered->registration);
    registered->transport = done ? transport : NULL;
    return done;
}

static inline void weft_deregister(struct weft_registered *registered) {
    struct weft_transport *transport = registered->transport;
    if (transport) transport->ops->deregister_memory(transport, registered->registration);
    registered->transport = NULL;
}

/* Segments, for peers whose transport maps memory. `struct weft_node_ops` describes each. */

static inline weft_status weft_segment_create(struct weft_worker *worker, size_t size,
                                              struct weft_segment **segment) {
    return worker->node->node_ops->create(worker->node, size, segment);
}

static inline weft_status weft_segment_attach(struct weft_worker *worker, int owner, uint64_t name,
                                              struct weft_segment **segment) {
    return worker->node->node_ops->attach(worker->node, owner, name, segment);
}

static inline void weft_segment_seal(struct weft_worker *worker, struct weft_segment *segment) {
    worker->node->node_ops->seal(worker->node, segment);
}

static inline void weft_segment_release(struct weft_worker *worker, struct weft_segment *segment) {
    worker->node->node_ops->release(worker->node, segment);
}

static inline void weft_segment_place(struct weft_worker *worker, void *memory, size_t bytes) {
    worker->node->node_ops->place(worker->node, memory, bytes);
}

static inline void weft_segment_discard(struct weft_worker *worker, void *memory, size_t bytes) {
    worker->node->node_ops->discard(worker->node, memory, bytes);
}

#endif

/* The operations that only a transport inside a node has. */
#include "base/error.h"
#include "shm/node.h"
#include "shm/pages.h"

static struct weft_shm_queue *queue_of(struct weft_transport *transport, int rank) {
    return weft_shm_peer(weft_shm_of(transport), rank)->queue;
}

static void wake_peer(struct weft_transport *transport, int rank, enum weft_sleeper who) {
    struct weft_shm_queue *queue = queue_of(transport, rank);
    if (weft_doorbell_armed(&queue->doorbell) & 1U << who)
        weft_doorbell_ring(&queue->doorbell, 1U << who);
}

static void unpark(struct weft_transport *transport, int rank) {
    weft_doorbell_unpark(&queue_of(transport, rank)->doorbell);
}

static bool park(struct weft_transport *transport, uint64_t timeout_ns) {
    return weft_doorbell_park(&weft_shm_of(transport)->queue->doorbell, timeout_ns);
}

static enum weft_activity activity_of(struct weft_transport *transport, int rank) {
    /* Relaxed: it is only a hint. */
    return atomic_load_explicit(&queue_of(transport, rank)->activity, memory_order_relaxed);
}

static weft_status create(struct weft_transport *transport, size_t size,
                          struct weft_segment **segment) {
    return weft_segments_create(&weft_shm_of(transport)->segments, size, segment);
}

static weft_status attach(struct weft_transport *transport, int rank, uint64_t name,
                          struct weft_segment **segment) {
    struct weft_shm *shm = weft_shm_of(transport);
    if (rank < 0 || rank >= shm->size || weft_shm_peer(shm, rank)->rank != rank)
        return weft_fail(WEFT_ERR_RANK, "cannot map memory of rank %d, which is not on this node",
                         rank);
    struct weft_segment_owner owner = {rank, weft_shm_peer(shm, rank)->contact.handover};
    return weft_segments_attach(&shm->segments, &owner, name, segment);
}

static void seal(struct weft_transport *transport, struct weft_segment *segment) {
    weft_segments_seal(&weft_shm_of(transport)->segments, segment);
}

static void release(struct weft_transport *transport, struct weft_segment *segment) {
    if (segment) weft_segments_release(&weft_shm_of(transport)->segments, segment);
}

static void place(struct weft_transport *transport, void *memory, size_t bytes) {
    struct weft_shm *shm = weft_shm_of(transport);
    weft_pages_place(memory, bytes, shm->numa_node);
    weft_segments_mark_own(&shm->segments, memory, bytes);
}

static void discard(struct weft_transport *transport, void *memory, size_t bytes) {
    (void)transport;
    weft_pages_discard(memory, bytes);
}

const struct weft_node_ops weft_shm_node_ops = {
    .wake_peer = wake_peer,
    .unpark = unpark,
    .park = park,
    .activity_of = activity_of,
    .create = create,
    .attach = attach,
    .seal = seal,
    .release = release,
    .place = place,
    .discard = discard,
};

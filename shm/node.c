/* Opening and closing the transport, and finding the node's queues. */
#include "shm/node.h"

#include "base/error.h"
#include "base/log.h"
#include "base/settings.h"
#include "shm/pages.h"
#include "shm/shm.h"
#include "shm/single_copy.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* Up to this many ranks, a queue's pages are all mapped at once, which spares its first lap the
 * faults. Beyond it, page tables would grow with the square of the ranks. */
enum { FEW_RANKS = 8 };

_Static_assert(sizeof(struct weft_shm_contact) == sizeof(struct weft_shm_address),
               "a contact fills an address");

static size_t queue_bytes(size_t capacity) {
    return sizeof(struct weft_shm_queue) + weft_ring_bytes(capacity);
}

static void view_ring(struct weft_ring *ring, struct weft_shm_queue *queue, size_t capacity) {
    ring->tail = &queue->tail;
    ring->freed = &queue->freed;
    ring->lines = queue->lines;
    ring->capacity = capacity;
}

static weft_status make_queue(struct weft_shm *shm) {
    size_t capacity = 4 * WEFT_CACHE_LINE;
    while (capacity < weft_settings.shm_queue_size) capacity *= 2;
    struct weft_segment *segment;
    weft_status status = weft_segments_create(&shm->segments, queue_bytes(capacity), &segment);
    if (status != WEFT_OK) return status;
    weft_pages_place(segment->base, segment->size, shm->numa_node);
    shm->queue = segment->base;
    view_ring(&shm->ring, shm->queue, capacity);
    weft_ring_start(&shm->ring, 0);
    shm->transport = (struct weft_transport){
        .ops = &weft_shm_ops,
        .node_ops = &weft_shm_node_ops,
        .name = "shm",
        .can = {.maps_memory = true,
                .copies_directly = weft_settings.single_copy,
                .puts_complete_remotely = true,
                .orders_transfers = true,
                .rails = 1,
                .max_frame = weft_ring_max_frame(capacity),
                .direct_threshold = weft_settings.single_copy_threshold},
        .activity = &shm->queue->activity,
    };
    return WEFT_OK;
}

weft_status weft_shm_open(int rank, int size, int numa_node, struct weft_transport **transport,
                          struct weft_shm_address *address) {
    struct weft_shm *shm = calloc(1, sizeof *shm);
    if (!shm) return weft_fail_errno(ENOMEM, "cannot open shared memory");
    shm->rank = rank;
    shm->size = size;
    shm->numa_node = numa_node;
    pthread_mutex_init(&shm->mapping_lock, NULL);
    weft_status status = weft_segments_start(&shm->segments);
    if (status != WEFT_OK) {
        free(shm);
        return status;
    }
    status = make_queue(shm);
    if (status != WEFT_OK) {
        weft_shm_close(&shm->transport);
        return status;
    }
    const struct weft_handover_address *handover = &shm->segments.server.address;
    struct weft_shm_contact contact = {*handover, (uintptr_t)&handover->secret, getpid()};
    memcpy(address, &contact, sizeof contact);
    *transport = &shm->transport;
    return WEFT_OK;
}

void weft_shm_close(struct weft_transport *transport) {
    struct weft_shm *shm = weft_shm_of(transport);
    weft_segments_stop(&shm->segments);
    free(shm->peers);
    free(shm->place_of);
    free(shm);
}

bool weft_shm_reaches(struct weft_transport *transport, const struct weft_shm_address *address) {
    (void)transport;
    struct weft_shm_contact contact;
    memcpy(&contact, address, sizeof contact);
    int descriptor;
    pid_t pid;
    int error = weft_handover_fetch(&contact.handover, WEFT_FIRST_SEGMENT, &descriptor, &pid);
    if (error) {
        weft_fail_errno(error, "cannot get shared memory from process %d", (int)contact.pid);
        errno = error;
        return false;
    }
    close(descriptor);
    return true;
}

weft_status weft_shm_connect(struct weft_transport *transport, const int *ranks,
                             const struct weft_shm_address *addresses, int count) {
    struct weft_shm *shm = weft_shm_of(transport);
    if (count > WEFT_RING_MAX_WRITERS)
        return weft_fail(WEFT_ERR_LIMIT, "%d ranks share this node, but at most %d can", count,
                         WEFT_RING_MAX_WRITERS);
    shm->peers = calloc((size_t)count, sizeof *shm->peers);
    shm->place_of = calloc((size_t)shm->size, sizeof *shm->place_of);
    if (!shm->peers || !shm->place_of)
        return weft_fail_errno(ENOMEM, "cannot list the node's ranks");
    for (int i = 0; i < count; i++) {
        shm->peers[i].rank = ranks[i];
        memcpy(&shm->peers[i].contact, &addresses[i], sizeof addresses[i]);
        shm->place_of[ranks[i]] = (uint16_t)i;
    }
    shm->peer_count = (unsigned)count;
    shm->place = shm->place_of[shm->rank];
    /* Now, so that an unpark on oneself is safe in a signal handler. */
    weft_shm_map_queue(shm, &shm->peers[shm->place]);
    if (count > 1 && weft_settings.single_copy)
        weft_single_copy_admit((pid_t)shm->peers[shm->place == 0].contact.pid);
    return WEFT_OK;
}

static void attach_queue(struct weft_shm *shm, struct weft_shm_peer *peer) {
    struct weft_segment_owner owner = {peer->rank, peer->contact.handover};
    struct weft_segment *segment;
    weft_status status = weft_segments_attach(&shm->segments, &owner, WEFT_FIRST_SEGMENT, &segment);
    if (status == WEFT_ERR_NETWORK) {
        /* As if its queue had been mapped earlier. Whoever ended it is ending the job, and a
         * failure here would race with that for the job's status. */
        weft_log(WEFT_LOG_INFO, "rank %d has ended; frames to it are discarded", peer->rank);
        peer->has_ended = true;
        return;
    }
    if (status != WEFT_OK)
        weft_fatal("cannot send to rank %d: %s", peer->rank, weft_error_detail());
    if (segment->size < queue_bytes(shm->ring.capacity))
        weft_fatal("rank %d has another WEFT_SHM_QUEUE_SIZE", peer->rank);
    if (shm->peer_count > 1 && shm->peer_count <= FEW_RANKS)
        weft_pages_populate(segment->base, segment->size);
    view_ring(&peer->ring, segment->base, shm->ring.capacity);
    peer->pid = weft_segment_pid(segment);
    /* Pairs with the acquire in weft_shm_queue_of. */
    atomic_store_explicit(&peer->queue, segment->base, memory_order_release);
}

struct weft_shm_queue *weft_shm_map_queue(struct weft_shm *shm, struct weft_shm_peer *peer) {
    pthread_mutex_lock(&shm->mapping_lock);
    if (!peer->queue && !peer->has_ended) attach_queue(shm, peer);
    pthread_mutex_unlock(&shm->mapping_lock);
    return peer->queue;
}

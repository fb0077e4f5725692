/* Opening and closing the transport, and laying out the node's queues. */
#include "shm/node.h"

#include "base/error.h"
#include "base/settings.h"
#include "shm/fork.h"
#include "shm/pages.h"
#include "shm/shm.h"
#include "shm/single_copy.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* Up to this many ranks, the queues' pages are all mapped at start-up, which spares the first
 * frames their page faults. Beyond it, page tables would grow with the square of the ranks. */
enum { FEW_RANKS = 8 };

/* A handshake on a node is cheap, and lets the two copies of a larger message overlap. */
enum { LARGEST_EAGER = 32 << 10 };

_Static_assert(sizeof(struct weft_shm_contact) == sizeof(struct weft_shm_address),
               "a contact fills an address");

static size_t ring_capacity(void) {
    size_t capacity = 4 * WEFT_CACHE_LINE;
    while (capacity < weft_settings.shm_queue_size) capacity *= 2;
    return capacity;
}

/* Whole pages, so that each queue can lie on its reader's NUMA node. */
static size_t queue_bytes(void) {
    return weft_round_up(sizeof(struct weft_shm_queue) + weft_ring_bytes(ring_capacity()),
                         weft_page_size());
}

/* A depth from the user or the program counts every frame. */
static bool is_depth_chosen(void) {
    return weft_setting_given(&weft_settings.network_depth) ||
           weft_settings.network_depth != WEFT_DEFAULT_NETWORK_DEPTH;
}

static struct weft_transport describe_transport(void) {
    return (struct weft_transport){
        .ops = &weft_shm_ops,
        .node_ops = &weft_shm_node_ops,
        .name = "shm",
        .can = {.maps_memory = true,
                .copies_directly = weft_settings.single_copy,
                .puts_complete_remotely = true,
                .orders_transfers = true,
                .shares_credits = !is_depth_chosen(),
                .frames_are_shared = true,
                .direct_is_contested = !weft_setting_given(&weft_settings.single_copy_threshold),
                .rails = 1,
                .max_frame = weft_ring_max_frame(ring_capacity()),
                .largest_eager =
                    weft_setting_given(&weft_settings.eager_threshold) ? 0 : LARGEST_EAGER,
                .direct_threshold = weft_settings.single_copy_threshold},
    };
}

weft_status weft_shm_open(int rank, int size, int numa_node, struct weft_transport **transport,
                          struct weft_shm_address *address) {
    weft_status status = weft_pages_check(queue_bytes());
    if (status != WEFT_OK) return status;
    struct weft_shm *shm = calloc(1, sizeof *shm);
    if (!shm) return weft_fail_errno(ENOMEM, "cannot open shared memory");
    shm->transport = describe_transport();
    shm->rank = rank;
    shm->size = size;
    shm->numa_node = numa_node;
    status = weft_segments_start(&shm->segments);
    if (status != WEFT_OK) {
        free(shm);
        return status;
    }
    status = weft_fork_watch(shm);
    if (status != WEFT_OK) {
        weft_shm_close(&shm->transport);
        return status;
    }
    const struct weft_handover_address *handover = &shm->segments.server.address;
    struct weft_shm_contact contact = {*handover, (uintptr_t)&handover->secret, getpid(),
                                       numa_node};
    memcpy(address, &contact, sizeof contact);
    *transport = &shm->transport;
    return WEFT_OK;
}

void weft_shm_close(struct weft_transport *transport) {
    struct weft_shm *shm = weft_shm_of(transport);
    weft_fork_unwatch(shm);
    weft_segments_stop(&shm->segments);
    free(shm->peers);
    free(shm->index_of);
    free(shm);
}

/* All zero is an empty queue, so none has to be prepared, and no page is touched here. */
static void view_queue(struct weft_shm_peer *peer, struct weft_shm_queue *queue, size_t capacity) {
    peer->queue = queue;
    peer->ring.tail = &queue->tail;
    peer->ring.freed = &queue->freed;
    peer->ring.lines = queue->lines;
    peer->ring.capacity = capacity;
}

static weft_status map_queues(struct weft_shm *shm, size_t count) {
    size_t bytes = queue_bytes();
    size_t capacity = ring_capacity();
    struct weft_segment_owner first = {shm->peers[0].rank, shm->peers[0].contact.handover};
    struct weft_segment *segment;
    weft_status status =
        weft_segments_attach_queues(&shm->segments, &first, count * bytes, &segment);
    if (status != WEFT_OK) return status;
    if (segment->size != count * bytes)
        return weft_fail(WEFT_ERR_MISMATCH, "the node's ranks differ in WEFT_SHM_QUEUE_SIZE");
    for (size_t i = 0; i < count; i++) {
        struct weft_shm_peer *peer = &shm->peers[i];
        view_queue(peer, (void *)((char *)segment->base + i * bytes), capacity);
        if (count == 1 || count > FEW_RANKS) continue;
        /* Its reader may not have placed it yet. */
        weft_pages_place(peer->queue, bytes, peer->contact.numa_node);
        weft_pages_populate(peer->queue, bytes);
    }
    shm->queue = shm->peers[shm->index].queue;
    shm->ring = shm->peers[shm->index].ring;
    shm->transport.activity = &shm->queue->activity;
    weft_pages_place(shm->queue, bytes, shm->numa_node);
    weft_segments_mark_own(&shm->segments, shm->queue, bytes);
    /* Writing a core file would otherwise allocate every page of every queue. */
    weft_pages_set_dumped(segment->base, segment->size, false);
    weft_pages_set_dumped(shm->queue, bytes, true);
    return WEFT_OK;
}

weft_status weft_shm_connect(struct weft_transport *transport, const int *ranks,
                             const struct weft_shm_address *addresses, int count) {
    struct weft_shm *shm = weft_shm_of(transport);
    if (count > WEFT_RING_MAX_WRITERS)
        return weft_fail(WEFT_ERR_LIMIT, "%d ranks share this node, but at most %d can", count,
                         WEFT_RING_MAX_WRITERS);
    shm->peers = calloc((size_t)count, sizeof *shm->peers);
    shm->index_of = calloc((size_t)shm->size, sizeof *shm->index_of);
    if (!shm->peers || !shm->index_of)
        return weft_fail_errno(ENOMEM, "cannot list the node's ranks");
    for (int i = 0; i < count; i++) {
        shm->peers[i].rank = ranks[i];
        memcpy(&shm->peers[i].contact, &addresses[i], sizeof addresses[i]);
        shm->index_of[ranks[i]] = (uint16_t)i;
    }
    shm->peer_count = shm->trusted_writers = (unsigned)count;
    shm->index = shm->index_of[shm->rank];
    if (count > 1 && weft_settings.single_copy)
        weft_single_copy_admit(shm->peers[shm->index == 0 ? 1 : 0].contact.pid);
    return map_queues(shm, (size_t)count);
}

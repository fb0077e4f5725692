/* The transport's operations: frames, sleeping and direct transfers. */
#include "base/counters.h"
#include "base/log.h"
#include "base/settings.h"
#include "shm/node.h"
#include "shm/single_copy.h"

#include <errno.h>

enum { FRAMES_PER_POLL = 32, PREFETCHED_BYTES = 4096, LONG_FRAME = 2048 };

/* A burst is small frames to one peer with no poll between them. From its third frame on, it takes
 * the lines for a few frames at once. */
enum { LARGEST_IN_BURST = 4 * WEFT_CACHE_LINE - WEFT_RING_MARK, BURST_START = 2, FRAMES_AHEAD = 6 };

static inline bool is_time_to_look_ahead(struct weft_shm *shm, const struct weft_shm_peer *peer,
                                         size_t size) {
    if (peer != shm->burst_peer || size > LARGEST_IN_BURST) {
        shm->burst_peer = peer;
        shm->frames_until_look = BURST_START;
        return false;
    }
    if (--shm->frames_until_look > 0) return false;
    shm->frames_until_look = FRAMES_AHEAD;
    return true;
}

static void *reserve_frame(struct weft_transport *transport, int rank, size_t size) {
    struct weft_shm *shm = weft_shm_of(transport);
    struct weft_shm_peer *peer = weft_shm_peer(shm, rank);
    struct weft_shm_queue *queue = peer->queue;
    size_t ahead = FRAMES_AHEAD * weft_round_up(WEFT_RING_MARK + size, WEFT_CACHE_LINE);
    void *frame = is_time_to_look_ahead(shm, peer, size)
                      ? weft_ring_reserve_ahead(&peer->ring, size, ahead, &shm->slot)
                      : weft_ring_reserve(&peer->ring, size, &shm->slot);
    shm->doorbell = &queue->doorbell;
    shm->armed = weft_doorbell_armed(&queue->doorbell);
    /* A full ring keeps urgent frames out, so it wakes the progress thread too. */
    if (!frame && shm->armed) weft_doorbell_ring(&queue->doorbell, WEFT_DOORBELL_BOTH);
    return frame;
}

static void commit_frame(struct weft_transport *transport, int rank, size_t size, bool urgent) {
    (void)rank;
    struct weft_shm *shm = weft_shm_of(transport);
    weft_ring_commit(&shm->slot, shm->index, size);
    weft_count(WEFT_COUNT_SHM_FRAMES_SENT, 1);
    weft_count(WEFT_COUNT_SHM_BYTES_SENT, size);
    /* A thread that armed after the reservation has seen it, and does not sleep. */
    uint32_t sleepers = shm->armed & (urgent ? WEFT_DOORBELL_BOTH : WEFT_DOORBELL_PROGRAM);
    if (sleepers) weft_doorbell_ring(shm->doorbell, sleepers);
}

/* The frames behind a bad mark cannot be found, and it may hide one from any peer. */
__attribute__((cold, noinline)) static void report_corruption(struct weft_shm *shm) {
    if (shm->trusted_writers == 0) return;
    shm->trusted_writers = 0;
    shm->transport.lose(shm->transport.owner, WEFT_EVERY_PEER,
                        "the shared-memory queue is corrupt: a rank on this node wrote through a "
                        "stray pointer");
}

/* The lines then travel while the frame's headers are checked and its receive is found. */
static void prefetch(const struct weft_ring_frame *frame) {
    size_t end = weft_min(frame->span, PREFETCHED_BYTES);
    for (size_t at = WEFT_CACHE_LINE; at < end; at += WEFT_CACHE_LINE)
        __builtin_prefetch((const char *)frame->bytes + at);
}

/* A long frame may end the program's wait, and what arrives while it is handled is then for a
 * receive that the program is about to post. Taking that at once would cost a copy. It would also
 * make two ranks that exchange data take turns, since each would unpack before it sends. */
static bool ends_poll(const struct weft_ring *ring, const struct weft_ring_frame *frame) {
    return frame->span > LONG_FRAME && !weft_ring_has_next(ring, frame);
}

/* Out of line, so that an empty poll saves no registers. */
__attribute__((noinline)) static unsigned deliver_frames(struct weft_shm *shm) {
    unsigned count = 0;
    struct weft_ring_frame frame;
    for (; count < FRAMES_PER_POLL && weft_ring_peek(&shm->ring, &frame); count++) {
        if (!weft_ring_is_sound(&shm->ring, &frame) || frame.writer >= shm->trusted_writers) {
            report_corruption(shm);
            break;
        }
        prefetch(&frame);
        bool is_last = ends_poll(&shm->ring, &frame);
        weft_count(WEFT_COUNT_SHM_FRAMES_RECEIVED, 1);
        weft_count(WEFT_COUNT_SHM_BYTES_RECEIVED, frame.size);
        shm->transport.deliver(shm->transport.owner, shm->peers[frame.writer].rank, frame.bytes,
                               frame.size);
        weft_ring_consume(&shm->ring, &frame);
        if (is_last) return count + 1;
    }
    return count;
}

static unsigned poll_frames(struct weft_transport *transport) {
    struct weft_shm *shm = weft_shm_of(transport);
    struct weft_ring_frame frame;
    shm->burst_peer = NULL;
    return weft_ring_peek(&shm->ring, &frame) ? deliver_frames(shm) : 0;
}

static bool is_busy(struct weft_transport *transport) {
    (void)transport;
    return false;
}

static bool arm(struct weft_transport *transport, enum weft_sleeper who, uint32_t *ticket) {
    struct weft_shm *shm = weft_shm_of(transport);
    *ticket = weft_doorbell_arm(&shm->queue->doorbell, who);
    return weft_ring_is_idle(&shm->ring);
}

static void sleep_on_doorbell(struct weft_transport *transport, enum weft_sleeper who,
                              uint32_t ticket, uint64_t timeout_ns) {
    weft_doorbell_sleep(&weft_shm_of(transport)->queue->doorbell, who, ticket, timeout_ns);
}

static void wake(struct weft_transport *transport, enum weft_sleeper who) {
    struct weft_doorbell *doorbell = &weft_shm_of(transport)->queue->doorbell;
    /* Pairs with the fence in weft_doorbell_arm. */
    atomic_thread_fence(memory_order_seq_cst);
    if (weft_doorbell_armed(doorbell) & 1U << who) weft_doorbell_ring(doorbell, 1U << who);
}

static bool register_memory(struct weft_transport *transport, struct weft_memory memory,
                            struct weft_remote_memory *remote,
                            struct weft_registration **registration) {
    (void)transport;
    *remote = (struct weft_remote_memory){.address = (uintptr_t)memory.base};
    *registration = NULL;
    return weft_settings.single_copy && memory.kind == WEFT_MEMORY_HOST;
}

static void deregister_memory(struct weft_transport *transport,
                              struct weft_registration *registration) {
    (void)transport;
    (void)registration;
}

static void deny(struct weft_shm_peer *peer) {
    peer->access = WEFT_SHM_DENIED;
    weft_log(WEFT_LOG_INFO, "cross-memory attach to rank %d is not allowed; using its queue",
             peer->rank);
}

/* Finding the peer's secret in the process proves that the process id is the right one. If the id
 * cannot be had just now, the next transfer asks again. */
static void probe(struct weft_shm_peer *peer) {
    const struct weft_shm_contact *contact = &peer->contact;
    if (weft_handover_identify(&contact->handover, &peer->pid) != 0) return;
    peer->access = WEFT_SHM_ALLOWED;
    if (!weft_single_copy_probe(peer->pid, contact->secret_address, contact->handover.secret))
        deny(peer);
}

static bool copy_across(struct weft_shm *shm, const struct weft_direct *direct) {
    struct weft_shm_peer *peer = weft_shm_peer(shm, direct->peer);
    if (peer->access == WEFT_SHM_UNPROBED) probe(peer);
    if (peer->access != WEFT_SHM_ALLOWED) return false;
    /* After a failure the caller copies the same bytes again, so a partial copy does no harm. */
    int error = weft_single_copy(peer->pid, direct);
    if (error && error != EFAULT && error != ENOMEM) deny(peer);
    return !error;
}

static void copy_within(const struct weft_direct *direct) {
    void *remote = (void *)(uintptr_t)direct->remote.address;
    weft_copy(direct->kind == WEFT_DIRECT_PUT ? remote : direct->local.base,
              direct->kind == WEFT_DIRECT_PUT ? direct->local.base : remote, direct->local.bytes);
}

static bool transfer(struct weft_transport *transport, struct weft_direct *direct) {
    struct weft_shm *shm = weft_shm_of(transport);
    if (direct->kind == WEFT_DIRECT_FLUSH) {
        /* Every earlier transfer was complete and visible when it returned. */
        direct->done(direct, WEFT_OK);
        return true;
    }
    if (!weft_settings.single_copy || direct->local.kind != WEFT_MEMORY_HOST) return false;
    if (direct->peer == shm->rank) {
        copy_within(direct);
    } else if (!copy_across(shm, direct)) {
        return false;
    }
    /* Makes a put visible before anything that this rank does next. */
    atomic_thread_fence(memory_order_seq_cst);
    weft_count(WEFT_COUNT_SHM_DIRECT_TRANSFERS, 1);
    weft_count(WEFT_COUNT_SHM_DIRECT_BYTES, direct->local.bytes);
    direct->done(direct, WEFT_OK);
    return true;
}

const struct weft_transport_ops weft_shm_ops = {
    .reserve = reserve_frame,
    .commit = commit_frame,
    .poll = poll_frames,
    .busy = is_busy,
    .arm = arm,
    .sleep = sleep_on_doorbell,
    .wake = wake,
    .register_memory = register_memory,
    .deregister_memory = deregister_memory,
    .direct = transfer,
    .close = weft_shm_close,
};

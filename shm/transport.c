/* The transport's operations: frames, sleeping and direct transfers. */
#include "base/counters.h"
#include "base/error.h"
#include "base/log.h"
#include "base/settings.h"
#include "shm/node.h"
#include "shm/single_copy.h"

#include <errno.h>

enum { FRAMES_PER_POLL = 32 };

static void *reserve_frame(struct weft_transport *transport, int rank, size_t size) {
    struct weft_shm *shm = weft_shm_of(transport);
    struct weft_shm_peer *peer = weft_shm_peer(shm, rank);
    struct weft_shm_queue *queue = weft_shm_queue_of(shm, peer);
    if (!queue) {
        shm->bell = NULL;
        return shm->sink;
    }
    void *frame = weft_ring_reserve(&peer->ring, size, &shm->slot);
    shm->bell = &queue->bell;
    shm->armed = weft_bell_armed(&queue->bell);
    /* A full ring is urgent whatever it holds, as it keeps urgent frames out. */
    if (!frame && shm->armed) weft_bell_ring(&queue->bell, WEFT_BELL_BOTH);
    return frame;
}

static void commit_frame(struct weft_transport *transport, int rank, size_t size, bool urgent) {
    (void)rank;
    struct weft_shm *shm = weft_shm_of(transport);
    if (!shm->bell) return;
    weft_ring_commit(&shm->slot, shm->place, size);
    weft_count(WEFT_COUNT_SHM_FRAMES_SENT, 1);
    weft_count(WEFT_COUNT_SHM_BYTES_SENT, size);
    /* Whoever armed after the reservation has seen it, and does not sleep. */
    uint32_t sleepers = shm->armed & (urgent ? WEFT_BELL_BOTH : WEFT_BELL_PROGRAM);
    if (sleepers) weft_bell_ring(shm->bell, sleepers);
}

/* Out of line, so that an empty poll saves no registers. */
__attribute__((noinline)) static unsigned deliver_frames(struct weft_shm *shm) {
    unsigned count = 0;
    struct weft_ring_frame frame;
    for (; count < FRAMES_PER_POLL && weft_ring_peek(&shm->ring, &frame); count++) {
        if (!weft_ring_is_sound(&shm->ring, &frame) || frame.writer >= shm->peer_count)
            weft_fatal("the shared-memory queue is corrupt: a rank on this node wrote through a "
                       "stray pointer");
        weft_count(WEFT_COUNT_SHM_FRAMES_RECEIVED, 1);
        weft_count(WEFT_COUNT_SHM_BYTES_RECEIVED, frame.size);
        shm->transport.deliver(shm->peers[frame.writer].rank, frame.bytes, frame.size);
        weft_ring_consume(&shm->ring, &frame);
    }
    return count;
}

static unsigned poll_frames(struct weft_transport *transport) {
    struct weft_shm *shm = weft_shm_of(transport);
    struct weft_ring_frame frame;
    return weft_ring_peek(&shm->ring, &frame) ? deliver_frames(shm) : 0;
}

static bool is_busy(struct weft_transport *transport) {
    (void)transport;
    return false;
}

static bool arm(struct weft_transport *transport, enum weft_sleeper who, uint32_t *ticket) {
    struct weft_shm *shm = weft_shm_of(transport);
    *ticket = weft_bell_arm(&shm->queue->bell, who);
    return weft_ring_is_idle(&shm->ring);
}

static void sleep_on_bell(struct weft_transport *transport, enum weft_sleeper who, uint32_t ticket,
                          uint64_t timeout_ns) {
    weft_bell_sleep(&weft_shm_of(transport)->queue->bell, who, ticket, timeout_ns);
}

static void wake(struct weft_transport *transport, enum weft_sleeper who) {
    struct weft_bell *bell = &weft_shm_of(transport)->queue->bell;
    /* Pairs with the fence in weft_bell_arm. */
    atomic_thread_fence(memory_order_seq_cst);
    if (weft_bell_armed(bell) & 1U << who) weft_bell_ring(bell, 1U << who);
}

static bool expose(struct weft_transport *transport, void *memory, size_t bytes,
                   struct weft_remote_memory *remote, struct weft_registration **registration) {
    (void)transport;
    (void)bytes;
    *remote = (struct weft_remote_memory){.address = (uintptr_t)memory};
    *registration = NULL;
    return weft_settings.single_copy;
}

static void conceal(struct weft_transport *transport, struct weft_registration *registration) {
    (void)transport;
    (void)registration;
}

static void deny(struct weft_shm_peer *peer) {
    peer->access = WEFT_SHM_DENIED;
    weft_log(WEFT_LOG_INFO, "cross-memory attach to rank %d is not allowed; using its queue",
             peer->rank);
}

static bool copy_across(struct weft_shm *shm, const struct weft_direct *direct) {
    struct weft_shm_peer *peer = weft_shm_peer(shm, direct->peer);
    if (peer->access == WEFT_SHM_UNPROBED && weft_shm_queue_of(shm, peer)) {
        const struct weft_shm_contact *contact = &peer->contact;
        peer->access = WEFT_SHM_ALLOWED;
        if (!weft_single_copy_probe(peer->pid, contact->secret_address, contact->handover.secret))
            deny(peer);
    }
    if (peer->access != WEFT_SHM_ALLOWED) return false;
    /* After a failure the caller copies the same bytes again, so a partial copy does no harm. */
    int error = weft_single_copy(peer->pid, direct);
    if (error && error != EFAULT && error != ENOMEM) deny(peer);
    return !error;
}

static void copy_within(const struct weft_direct *direct) {
    void *remote = (void *)(uintptr_t)direct->remote.address;
    weft_copy(direct->is_put ? remote : direct->local, direct->is_put ? direct->local : remote,
              direct->bytes);
}

static bool transfer(struct weft_transport *transport, struct weft_direct *direct) {
    struct weft_shm *shm = weft_shm_of(transport);
    if (!weft_settings.single_copy) return false;
    if (direct->peer == shm->rank) {
        copy_within(direct);
    } else if (!copy_across(shm, direct)) {
        return false;
    }
    /* Makes a put visible before anything that this rank does next. */
    atomic_thread_fence(memory_order_seq_cst);
    weft_count(WEFT_COUNT_SHM_DIRECT_TRANSFERS, 1);
    weft_count(WEFT_COUNT_SHM_DIRECT_BYTES, direct->bytes);
    direct->done(direct);
    return true;
}

const struct weft_transport_ops weft_shm_ops = {
    .reserve = reserve_frame,
    .commit = commit_frame,
    .poll = poll_frames,
    .busy = is_busy,
    .arm = arm,
    .sleep = sleep_on_bell,
    .wake = wake,
    .expose = expose,
    .conceal = conceal,
    .direct = transfer,
    .close = weft_shm_close,
};

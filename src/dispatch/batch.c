/* Between nodes a frame costs a system call, so a stream of small records shares frames. The first
 * few of a stream leave at once: a program that sends and then computes loses no time. */
#include "base/clock.h"
#include "dispatch/internal.h"
#include "dispatch/progress.h"

#include <stdlib.h>

enum { CAPACITY = 8000, LARGEST_RECORD = 1024, STREAK = 4, STREAK_GAP_NS = 5000 };

struct weft_batch {
    struct weft_task departure;
    struct weft_peer *peer;
    enum weft_lane lane;
    bool urgent;
    size_t used;
    uint64_t records[CAPACITY / 8];
};

static uint64_t polls(void) { return atomic_load_explicit(&weft_polls, memory_order_relaxed); }

static bool is_streaming(struct weft_peer *peer) {
    bool follows =
        peer->last_send_poll == polls() && weft_clock_ns() - peer->last_send < STREAK_GAP_NS;
    peer->streak = follows ? peer->streak + 1 : 0;
    return peer->streak >= STREAK;
}

void weft_batch_note_send(struct weft_peer *peer) {
    peer->last_send = weft_clock_ns();
    peer->last_send_poll = polls();
}

bool weft_batch_wanted(struct weft_peer *peer, enum weft_lane lane, size_t space) {
    /* Windows pack their own fragments, and control records must not wait. */
    if (lane > WEFT_LANE_MESSAGE || space > LARGEST_RECORD) return false;
    return peer->batch ? peer->batch->lane == lane : is_streaming(peer);
}

void weft_batch_discard(struct weft_peer *peer) {
    if (!peer->batch) return;
    weft_task_cancel(&peer->batch->departure);
    free(peer->batch);
    peer->batch = NULL;
}

bool weft_batch_send(struct weft_peer *peer) {
    struct weft_batch *batch = peer->batch;
    if (!batch) return true;
    void *frame = weft_frame_reserve(peer, batch->lane, batch->used);
    if (!frame) {
        weft_outbox_stall(peer);
        return false;
    }
    memcpy(frame, batch->records, batch->used);
    weft_frame_commit(peer, batch->used, batch->urgent);
    weft_batch_discard(peer);
    return true;
}

bool weft_batch_clear_lane(struct weft_peer *peer, enum weft_lane lane) {
    return !peer->batch || peer->batch->lane != lane || weft_batch_send(peer);
}

static bool depart(struct weft_task *task) {
    return weft_batch_send(WEFT_CONTAINER(task, struct weft_batch, departure)->peer);
}

static bool open_batch(struct weft_peer *peer, enum weft_lane lane) {
    /* Nothing else of this lane leaves before the batch, so the credit stays its own. */
    if (!weft_frame_has_credit(peer, lane)) return false;
    peer->batch = weft_allocate_or_die(sizeof *peer->batch, "a batch of messages");
    peer->batch->departure.run = depart;
    peer->batch->peer = peer;
    peer->batch->lane = lane;
    weft_task_defer(&peer->batch->departure);
    return true;
}

void *weft_batch_reserve(struct weft_peer *peer, enum weft_lane lane, size_t space, bool urgent) {
    if (peer->batch && peer->batch->used + space > CAPACITY && !weft_batch_send(peer)) return NULL;
    if (!peer->batch && !open_batch(peer, lane)) return NULL;
    char *record = (char *)peer->batch->records + peer->batch->used;
    peer->batch->used += space;
    peer->batch->urgent |= urgent;
    return record;
}

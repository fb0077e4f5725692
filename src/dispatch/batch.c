/* Where a frame costs a system call, a stream of small records shares frames. The first
 * few of a stream leave at once: a program that sends and then computes loses no time. */
#include "base/allocate.h"
#include "base/clock.h"
#include "dispatch/internal.h"

#include <stdlib.h>

enum {
    STREAK = 4,
    STREAK_GAP_NS = 5000,
    /* A batch has room for this many records like its first, within the next two limits. */
    RECORDS = 16,
    SMALLEST_BATCH = 8000,
    LARGEST_BATCH = 64000, /* one TCP segment, before the device cuts it up */
    /* Records up to this size share frames on any network, and larger ones if frames are large. */
    SMALL_RECORD = 1024,
    LARGEST_RECORD = 8 * 1024 + 256
};

struct weft_batch {
    struct weft_task departure;
    struct weft_endpoint *endpoint;
    enum weft_lane lane;
    bool urgent;
    size_t used;
    size_t capacity;
    uint64_t records[];
};

static bool is_streaming(struct weft_endpoint *endpoint) {
    bool follows = endpoint->last_send_poll == weft_poll_count(endpoint->worker) &&
                   weft_clock_ns() - endpoint->last_send < STREAK_GAP_NS;
    endpoint->streak = follows ? endpoint->streak + 1 : 0;
    return endpoint->streak >= STREAK;
}

void weft_batch_note_send(struct weft_endpoint *endpoint) {
    endpoint->last_send = weft_clock_ns();
    endpoint->last_send_poll = weft_poll_count(endpoint->worker);
}

static bool is_worth_batching(const struct weft_endpoint *endpoint, size_t space) {
    return space <= SMALL_RECORD ||
           (space <= LARGEST_RECORD && weft_record_limit(endpoint) >= LARGEST_BATCH);
}

bool weft_batch_wanted(struct weft_endpoint *endpoint, enum weft_lane lane, size_t space) {
    /* Windows pack their own fragments, and control records must not wait. */
    if (lane > WEFT_LANE_MESSAGE || !is_worth_batching(endpoint, space)) return false;
    return endpoint->batch ? endpoint->batch->lane == lane : is_streaming(endpoint);
}

void weft_batch_discard(struct weft_endpoint *endpoint) {
    if (!endpoint->batch) return;
    weft_task_cancel(endpoint->worker, &endpoint->batch->departure);
    free(endpoint->batch);
    endpoint->batch = NULL;
}

bool weft_batch_send(struct weft_endpoint *endpoint) {
    struct weft_batch *batch = endpoint->batch;
    if (!batch) return true;
    void *frame = weft_frame_reserve(endpoint, batch->lane, batch->used);
    if (!frame) {
        weft_outbox_stall(endpoint);
        return false;
    }
    memcpy(frame, batch->records, batch->used);
    weft_frame_commit(endpoint, batch->lane, batch->used, batch->urgent);
    weft_batch_discard(endpoint);
    return true;
}

bool weft_batch_clear_lane(struct weft_endpoint *endpoint, enum weft_lane lane) {
    return endpoint->batch->lane != lane || weft_batch_send(endpoint);
}

static bool depart(struct weft_task *task) {
    return weft_batch_send(WEFT_CONTAINER(task, struct weft_batch, departure)->endpoint);
}

static size_t capacity_for(const struct weft_endpoint *endpoint, size_t space) {
    size_t most = weft_min(weft_record_limit(endpoint), LARGEST_BATCH);
    return weft_min(weft_max(RECORDS * space, SMALLEST_BATCH), most);
}

static bool open_batch(struct weft_endpoint *endpoint, enum weft_lane lane, size_t space) {
    /* Nothing else of this lane leaves before the batch, so the credit stays its own. */
    if (endpoint->credits[lane] == 0) return false;
    size_t capacity = capacity_for(endpoint, space);
    endpoint->batch =
        weft_allocate_or_die(sizeof *endpoint->batch + capacity, "a batch of messages");
    endpoint->batch->capacity = capacity;
    endpoint->batch->departure.run = depart;
    endpoint->batch->endpoint = endpoint;
    endpoint->batch->lane = lane;
    weft_task_defer(endpoint->worker, &endpoint->batch->departure);
    return true;
}

void *weft_batch_reserve(struct weft_endpoint *endpoint, enum weft_lane lane, size_t space,
                         bool urgent) {
    if (endpoint->batch && endpoint->batch->used + space > endpoint->batch->capacity &&
        !weft_batch_send(endpoint))
        return NULL;
    if (!endpoint->batch && !open_batch(endpoint, lane, space)) return NULL;
    char *record = (char *)endpoint->batch->records + endpoint->batch->used;
    endpoint->batch->used += space;
    endpoint->batch->urgent |= urgent;
    return record;
}

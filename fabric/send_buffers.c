/* Who gets a send buffer.
 *
 * A peer that stands still keeps the buffers that the provider has for it. So that no number of
 * such peers can hold up the others, the pool grows, by at most about one buffer for each peer. A
 * frame that only waits for its acknowledgement moves to the heap when its buffer is needed, so
 * those take no more registered memory. */
#include "base/allocate.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "fabric/state.h"

#include <stdlib.h>

enum {
    FIRST_BYTES = 2 * 1024 * 1024,
    FEWEST_BUFFERS = 32,
    PERIOD_NS = 1000 * 1000,
    /* With more on the heap, each frame that goes there has its peer asked to acknowledge. */
    HEAP_BYTES = 4 * 1024 * 1024
};

struct weft_pool weft_frame_pool(const struct weft_fabric *fabric, enum weft_post_kind kind) {
    /* A peer outside the job may send larger frames than this job does. */
    return (struct weft_pool){
        .kind = kind, .capacity = sizeof(struct weft_fabric_header) + fabric->provider->max_frame};
}

size_t weft_frame_pool_size(const struct weft_fabric *fabric) {
    return weft_max(FEWEST_BUFFERS, FIRST_BYTES / fabric->provider->max_frame);
}

weft_status weft_sends_open(struct weft_fabric *fabric) {
    struct weft_sends *sends = &fabric->sends;
    const struct weft_rail *rail = fabric->network.rails;
    sends->pool = weft_frame_pool(fabric, WEFT_POST_SEND);
    sends->pool.access = FI_SEND;
    sends->pool.rails = fabric->network.rail_count;
    sends->first_count = weft_frame_pool_size(fabric);
    int error = weft_pool_grow(&sends->pool, &fabric->network,
                               weft_min(sends->first_count, rail->info->tx_attr->size));
    return error ? weft_rail_fail(rail, error, "register network buffers") : WEFT_OK;
}

void weft_sends_close(struct weft_fabric *fabric) {
    weft_pool_free(&fabric->sends.pool);
    for (struct weft_sent_frame *frame; (frame = fabric->sends.spare_frames); free(frame))
        fabric->sends.spare_frames = frame->next;
}

void weft_sends_unlist(struct weft_sends *sends, struct weft_pool_buffer *buffer) {
    if (!buffer->list) return;
    sends->kept_count -= buffer->list == &sends->kept;
    weft_list_remove(buffer->list, &buffer->link);
    buffer->list = NULL;
}

void weft_sends_give_back(struct weft_fabric *fabric, struct weft_pool_buffer *buffer) {
    struct weft_sends *sends = &fabric->sends;
    sends->returned += buffer->period != sends->period;
    buffer->period = sends->period;
    sends->extras -= buffer->is_extra;
    buffer->is_extra = false;
    if (!buffer->frame) {
        weft_pool_give_back(&sends->pool, buffer);
        return;
    }
    buffer->list = &sends->kept;
    weft_list_append(&sends->kept, &buffer->link);
    sends->kept_count++;
}

static void move_oldest_to_heap(struct weft_fabric *fabric) {
    struct weft_sends *sends = &fabric->sends;
    struct weft_pool_buffer *buffer = weft_buffer_at(sends->kept.first);
    struct weft_sent_frame *frame = buffer->frame;
    weft_sends_unlist(sends, buffer);
    frame->bytes = malloc(frame->size);
    if (!frame->bytes) weft_fatal("out of memory for a frame that is not yet acknowledged");
    weft_copy(frame->bytes, buffer->bytes, frame->size);
    frame->buffer = NULL;
    buffer->frame = NULL;
    weft_pool_give_back(&sends->pool, buffer);
    sends->heap_bytes += frame->size;
    if (sends->heap_bytes <= HEAP_BYTES) return;
    buffer->post.peer->frames.wants_ack = true;
    weft_fabric_retry_later(fabric, buffer->post.peer);
}

/* An empty pool is usual in a burst. It grows only if its buffers then fail to come back. If there
 * is no memory for that, the peer waits. */
static void grow_if_held_up(struct weft_fabric *fabric) {
    struct weft_sends *sends = &fabric->sends;
    uint64_t now = weft_clock_ns();
    if (sends->period_start) {
        if (now - sends->period_start < PERIOD_NS || fabric->polls == sends->polls_at_start) return;
        sends->period_start = 0;
        if (sends->returned < WEFT_SPARE_BUFFERS &&
            weft_pool_grow(&sends->pool, &fabric->network, WEFT_SPARE_BUFFERS) == 0)
            return;
    }
    sends->period++;
    sends->period_start = now;
    sends->polls_at_start = fabric->polls;
    sends->returned = 0;
}

/* Buffers beyond each peer's first come out of the pool's first size, and leave some for the peers
 * that have none. */
static bool may_have_another(const struct weft_sends *sends, const struct weft_fabric_peer *peer) {
    return peer->frames.sends <= sends->first_count / 4 &&
           sends->extras + WEFT_SPARE_BUFFERS < sends->first_count &&
           sends->pool.idle_count + sends->kept_count > WEFT_SPARE_BUFFERS;
}

struct weft_pool_buffer *weft_sends_take(struct weft_fabric *fabric,
                                         struct weft_fabric_peer *peer) {
    struct weft_sends *sends = &fabric->sends;
    if (peer->frames.sends > 0 && !may_have_another(sends, peer)) return NULL;
    if (!sends->pool.idle.first && sends->kept.first) move_oldest_to_heap(fabric);
    if (!sends->pool.idle.first) grow_if_held_up(fabric);
    struct weft_pool_buffer *buffer = weft_pool_take(&sends->pool);
    if (!buffer) return NULL;
    buffer->period = sends->period;
    buffer->post.peer = peer;
    buffer->is_extra = peer->frames.sends > 0;
    sends->extras += buffer->is_extra;
    return buffer;
}

/* Keeping frames until they are acknowledged, so that they can be sent again.
 *
 * A loan cannot wait that long, since its sender would then wait for the peer's program. Its data
 * are copied once the provider has sent them, unless the acknowledgement comes first. */
#include "base/bytes.h"
#include "base/counters.h"
#include "fabric/state.h"

#include <stdlib.h>

enum { MOST_SPARE_FRAMES = 1024 };

static void return_loan(struct weft_fabric *fabric, struct weft_pool_buffer *buffer) {
    struct weft_loan *loan = buffer->loan;
    buffer->loan = NULL;
    buffer->post.peer->frames.loans--;
    fabric->unfinished--;
    weft_sends_give_back(fabric, buffer);
    loan->returned(loan);
}

void weft_fabric_settle_buffer(struct weft_fabric *fabric, struct weft_pool_buffer *buffer) {
    if (!buffer->loan) {
        weft_sends_give_back(fabric, buffer);
    } else if (!buffer->frame) {
        return_loan(fabric, buffer);
    } else {
        buffer->list = &fabric->sends.lent;
        weft_list_append(buffer->list, &buffer->link);
    }
}

void weft_fabric_copy_oldest_loan(struct weft_fabric *fabric) {
    struct weft_pool_buffer *buffer = weft_buffer_at(fabric->sends.lent.first);
    weft_sends_unlist(&fabric->sends, buffer);
    weft_copy(buffer->loan->place, buffer->loan->data, buffer->loan->bytes);
    return_loan(fabric, buffer);
}

static bool is_on_heap(const struct weft_sent_frame *frame) {
    return !frame->buffer && frame->bytes != frame->small;
}

static void recycle(struct weft_sends *sends, struct weft_sent_frame *frame) {
    if (is_on_heap(frame)) {
        sends->heap_bytes -= frame->size;
        free(frame->bytes);
    }
    if (sends->spare_count == MOST_SPARE_FRAMES) {
        free(frame);
        return;
    }
    frame->next = sends->spare_frames;
    sends->spare_frames = frame;
    sends->spare_count++;
}

static void release_oldest(struct weft_fabric *fabric, struct weft_outgoing *frames) {
    struct weft_sent_frame *frame = frames->first;
    struct weft_pool_buffer *buffer = frame->buffer;
    if (frames->next_to_post == frame) {
        frames->next_to_post = frame->next;
        frames->posted++;
    }
    frames->first = frame->next;
    frames->acknowledged++;
    recycle(&fabric->sends, frame);
    if (!buffer) return;
    buffer->frame = NULL;
    if (buffer->post.rail != WEFT_NO_RAIL) return;
    weft_sends_unlist(&fabric->sends, buffer);
    weft_fabric_settle_buffer(fabric, buffer);
}

void weft_fabric_stop_lingering(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    fabric->unfinished -= peer->linger == WEFT_LINGER_UNTIL_ACK;
    peer->linger = WEFT_LINGER_NO;
}

void weft_fabric_acknowledge(struct weft_fabric *fabric, struct weft_fabric_peer *peer,
                             uint32_t ack) {
    struct weft_outgoing *frames = &peer->frames;
    if (ack - frames->acknowledged > frames->committed - frames->acknowledged) return;
    /* The return of a loan may commit another frame. */
    while (weft_is_before(frames->acknowledged, ack)) release_oldest(fabric, frames);
    if (frames->first) {
        /* A frame that was waiting for the provider to give it back may have gone. */
        if (frames->next_to_post && !peer->retry.is_needed) weft_fabric_post_frames(fabric, peer);
        return;
    }
    frames->recent_bytes = 0;
    if (peer->linger == WEFT_LINGER_UNTIL_ACK) weft_fabric_stop_lingering(fabric, peer);
}

void weft_fabric_rewind_frames(struct weft_fabric_peer *peer) {
    struct weft_outgoing *frames = &peer->frames;
    weft_count(WEFT_COUNT_FABRIC_RESENDS, frames->posted - frames->acknowledged);
    frames->next_to_post = frames->first;
    frames->posted = frames->acknowledged;
    /* The requests that are open were made before these frames will have been posted. */
    for (unsigned rail = 0; rail < peer->rails; rail++)
        peer->paths[rail].frames_before = frames->acknowledged;
}

void weft_fabric_free_frames(struct weft_fabric_peer *peer) {
    for (struct weft_sent_frame *frame; (frame = peer->frames.first); free(frame)) {
        peer->frames.first = frame->next;
        if (is_on_heap(frame)) free(frame->bytes);
    }
}

/* Putting one peer's frames back in order, after a loss or where a provider lets one pass another.
 */
#ifndef WEFT_FABRIC_ORDER_H
#define WEFT_FABRIC_ORDER_H

#include "base/list.h"
#include "weft/common.h"

/* How far ahead of a missing frame others are kept. */
enum { WEFT_ORDER_WINDOW = 1024 };

struct weft_early_frame {
    struct weft_link link;
    uint32_t number;
    size_t size;
    uint64_t bytes[];
};

struct weft_frame_order {
    uint32_t expected;
    struct weft_list early;
};

enum weft_sequence_check {
    WEFT_SEQUENCE_NEXT,     /* deliver it, and then what weft_order_take_next gives */
    WEFT_SEQUENCE_KEPT,     /* early; a copy is kept */
    WEFT_SEQUENCE_REPEATED, /* seen before */
    WEFT_SEQUENCE_TOO_EARLY /* to be kept; its sender will send it again */
};

enum weft_sequence_check weft_order_keep(struct weft_frame_order *order, uint32_t number,
                                         const void *frame, size_t size);

static inline enum weft_sequence_check
weft_order_admit(struct weft_frame_order *order, uint32_t number, const void *frame, size_t size) {
    if (number != order->expected) return weft_order_keep(order, number, frame, size);
    order->expected++;
    return WEFT_SEQUENCE_NEXT;
}

/* The kept frame whose turn has come, or null. The caller frees it. */
struct weft_early_frame *weft_order_take_next(struct weft_frame_order *order);

void weft_order_clear(struct weft_frame_order *order);

#endif

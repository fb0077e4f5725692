#include "fabric/order.h"

#include "base/bytes.h"

#include <stdlib.h>

static struct weft_early_frame *frame_of(struct weft_link *link) {
    return WEFT_CONTAINER(link, struct weft_early_frame, link);
}

/* The kept frames are few, so they are searched rather than indexed. */
static struct weft_early_frame *find(const struct weft_frame_order *order, uint32_t number) {
    for (struct weft_link *link = order->early.first; link; link = link->next)
        if (frame_of(link)->number == number) return frame_of(link);
    return NULL;
}

enum weft_sequence_check weft_order_keep(struct weft_frame_order *order, uint32_t number,
                                         const void *frame, size_t size) {
    uint32_t ahead = number - order->expected;
    if (ahead > UINT32_MAX / 2 || find(order, number)) return WEFT_SEQUENCE_REPEATED;
    struct weft_early_frame *copy = ahead <= WEFT_ORDER_WINDOW ? malloc(sizeof *copy + size) : NULL;
    if (!copy) return WEFT_SEQUENCE_TOO_EARLY;
    copy->number = number;
    copy->size = size;
    weft_copy(copy->bytes, frame, size);
    weft_list_append(&order->early, &copy->link);
    return WEFT_SEQUENCE_KEPT;
}

struct weft_early_frame *weft_order_take_next(struct weft_frame_order *order) {
    struct weft_early_frame *next = find(order, order->expected);
    if (!next) return NULL;
    weft_list_remove(&order->early, &next->link);
    order->expected++;
    return next;
}

void weft_order_clear(struct weft_frame_order *order) {
    while (order->early.first) free(frame_of(weft_list_pop(&order->early)));
}

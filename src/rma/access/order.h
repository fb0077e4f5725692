/* Keeping direct transfers in program order with fragments. With the worker's lock held.
 *
 * Two accesses conflict if they share a byte and one of them writes. Nothing is noted when an
 * operation joins a fragment, so that small operations pay nothing; a fragment's operations are
 * read back only when a transfer is about to start, or is under way. */
#ifndef WEFT_RMA_ACCESS_ORDER_H
#define WEFT_RMA_ACCESS_ORDER_H

#include "rma/access/channel.h"

enum { WEFT_FOOTPRINT_RANGES = 8 };

/* Covers at least the bytes that were added. When it is full, the nearest range grows. */
struct weft_range_set {
    unsigned count;
    struct weft_region ranges[WEFT_FOOTPRINT_RANGES];
};

/* The bytes of a part that some operations may read and write. All zero is none. */
struct weft_footprint {
    struct weft_range_set read;
    struct weft_range_set written;
};

static inline bool weft_regions_overlap(struct weft_region first, struct weft_region second) {
    return first.start < second.end && second.start < first.end;
}

void weft_footprint_add(struct weft_footprint *footprint, const struct weft_fragment *fragment);
bool weft_footprint_conflicts(const struct weft_footprint *footprint, struct weft_region range,
                              bool writes);

/* The channel of a method with direct transfers begins with this. */
struct weft_ordered_channel {
    struct weft_channel channel;
    /* Of the fragments that left without asking for an answer, up to this number. */
    struct weft_footprint unanswered;
    uint64_t unanswered_through;
    bool has_had_transfers;
};

/* For a fragment that leaves without asking for an answer. The second is for the latest one, if it
 * had no buffer and only writes this range. */
void weft_order_note_unanswered(struct weft_channel *channel, const struct weft_fragment *fragment);
void weft_order_note_written(struct weft_channel *channel, struct weft_region range);

/* Waits until the epoch has begun at the target, and the fragments that conflict with a transfer
 * have been applied. That holds until the caller next waits. */
weft_status weft_order_await_fragments(struct weft_channel *channel, struct weft_region range,
                                       bool writes);

#endif

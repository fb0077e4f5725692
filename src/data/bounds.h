/* Working out the size, type and bounds of a new layout from its blocks. */
#ifndef WEFT_DATA_BOUNDS_H
#define WEFT_DATA_BOUNDS_H

#include "data/layout.h"

struct weft_span {
    bool is_set;
    int64_t low;
    int64_t high;
};

/* Starts zeroed. */
struct weft_bounds {
    size_t size;
    size_t element_count;
    weft_type type;
    uint8_t alignment;
    struct weft_span data;
    struct weft_span plain;   /* of the items that were never resized */
    struct weft_span resized; /* of the others */
    bool overflowed;
};

/* Adds `count` copies of `item`, `stride` apart from `offset`. */
void weft_bounds_add(struct weft_bounds *bounds, int64_t offset, size_t count, int64_t stride,
                     const weft_layout *item);

/* Fills all of `layout` but its patterns and `contiguous`. False if a figure does not fit. */
bool weft_bounds_finish(const struct weft_bounds *bounds, bool padded, weft_layout *layout);

#endif

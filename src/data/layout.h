/* The inside of a layout. */
#ifndef WEFT_DATA_LAYOUT_H
#define WEFT_DATA_LAYOUT_H

#include "data/pattern.h"
#include "weft/layout.h"

/* The unit in which a walk through a layout sees its data. */
enum weft_grain {
    WEFT_BY_BYTE,   /* the data bytes alone */
    WEFT_BY_ELEMENT /* whole elements of a layout of one type, each `width` bytes */
};

struct weft_layout {
    weft_layout_info info;
    /* By grain; null if there is no data. They differ only where elements have a hole inside. */
    const struct weft_pattern *patterns[2];
    atomic_size_t references;
    uint8_t alignment; /* the strictest of its elements */
    bool resized;      /* it or a member was resized; a layout around it takes only such bounds */
};

#endif

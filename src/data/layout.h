/* The inside of a layout. */
#ifndef WEFT_DATA_LAYOUT_H
#define WEFT_DATA_LAYOUT_H

#include "data/pattern.h"
#include "weft/layout.h"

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
    bool resized;      /* it has bounds that were set, which prevail over those of plain data */
};

#endif

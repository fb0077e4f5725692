/* What dispatch puts in a transport's frame: a header, then records of one lane. */
#ifndef WEFT_DISPATCH_FRAME_H
#define WEFT_DISPATCH_FRAME_H

#include "base/bytes.h"
#include "dispatch/record.h"

struct weft_frame_header {
    uint8_t lane;
    uint8_t credits[WEFT_CREDITED_LANES]; /* handed back to the frame's receiver */
    uint8_t is_unpaid;                    /* it has spent no credit; see unpaid.h */
    uint8_t unused;
};

struct weft_record_header {
    uint32_t kind;
    uint32_t size; /* of the data that follows, without its padding to 8 bytes */
};

/* The kinds that dispatch itself uses. */
enum {
    WEFT_KIND_MARKER =
        WEFT_KINDS_DISPATCH, /* valid in every lane; answered once it has been reached */
    WEFT_KIND_MARKER_REACHED
};

static inline size_t weft_record_space(size_t size) {
    return sizeof(struct weft_record_header) + weft_round_up(size, 8);
}

#endif

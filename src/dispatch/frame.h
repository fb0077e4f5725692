/* What dispatch puts in a transport's frame: a header, then records of one lane. */
#ifndef WEFT_DISPATCH_FRAME_H
#define WEFT_DISPATCH_FRAME_H

#include "base/bytes.h"
#include "dispatch/record.h"

enum { WEFT_CREDITED_LANES = WEFT_LANE_CONTROL };

struct weft_frame_header {
    uint8_t lane;
    uint8_t credits[WEFT_CREDITED_LANES]; /* handed back to the frame's receiver */
    uint8_t unused[2];
};

struct weft_record_header {
    uint32_t kind;
    uint32_t size; /* of the data that follows, without its padding to 8 bytes */
};

/* The kinds that dispatch itself uses. */
enum {
    WEFT_KIND_REQUEST = WEFT_KINDS_DISPATCH,
    WEFT_KIND_URGENT_REQUEST,
    WEFT_KIND_REPLY,
    WEFT_KIND_URGENT_REPLY,
    WEFT_KIND_MARKER, /* valid in every lane; answered once it has been reached */
    WEFT_KIND_MARKER_REACHED
};

extern struct weft_record_kind weft_record_kinds[WEFT_KINDS] __attribute__((visibility("hidden")));

static inline size_t weft_record_space(size_t size) {
    return sizeof(struct weft_record_header) + weft_round_up(size, 8);
}

#endif

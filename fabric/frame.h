/* What precedes every frame on the network. */
#ifndef WEFT_FABRIC_FRAME_H
#define WEFT_FABRIC_FRAME_H

#include "weft/common.h"

#include <string.h>

struct weft_fabric_header {
    uint64_t job_key;
    uint32_t source;
    uint32_t number; /* counts the frames from `source` to this rank, and wraps around */
};

/* Returns whether these bytes are a frame from a rank of this job. */
static inline bool weft_fabric_decode(const void *bytes, size_t size, uint64_t job_key, int ranks,
                                      struct weft_fabric_header *header) {
    if (size < sizeof *header) return false;
    memcpy(header, bytes, sizeof *header);
    return header->job_key == job_key && header->source < (uint32_t)ranks;
}

#endif

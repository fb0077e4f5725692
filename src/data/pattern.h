/* Patterns: where a layout's data lies, reduced to as few and as regular parts as possible. */
#ifndef WEFT_DATA_PATTERN_H
#define WEFT_DATA_PATTERN_H

#include "weft/common.h"

#include <stdatomic.h>

/* A nested pattern holds at most half of the bytes of the one around it, and sizes have 64 bits.
 * That bounds the depth of every pattern, however deeply its layouts nest. */
enum { WEFT_PATTERN_DEPTH = 64 };

/* The limit that weft/layout.h gives for nesting. Only an item of more than 4 GiB can reach it. */
enum { WEFT_PATTERN_LEVELS = 32 };

/* `count` copies, `stride` apart from `offset`, of a nested pattern or else of `block` bytes. */
struct weft_part {
    int64_t offset;
    size_t count;
    int64_t stride;
    size_t block;
    const struct weft_pattern *nested;
};

/* Immutable and never empty. */
struct weft_pattern {
    atomic_size_t references; /* 0 for those of the element types, which are never freed */
    size_t bytes;
    unsigned levels; /* its depth, without the nesting that only divides a long list of parts */
    size_t part_count;
    struct weft_part *parts;
};

/* offset + count * stride. It wraps, since a partial sum may overflow though the address fits. */
static inline int64_t weft_offset_after(int64_t offset, size_t count, int64_t stride) {
    return (int64_t)((uint64_t)offset + count * (uint64_t)stride);
}

/* `count` copies of a pattern as one part, which is not nested if the copies
 * continue the stride of the pattern's only part. */
static inline struct weft_part weft_pattern_repeat(const struct weft_pattern *pattern, size_t count,
                                                   int64_t stride) {
    struct weft_part part = pattern->parts[0];
    bool continues =
        count == 1 || part.count == 1 || stride == weft_offset_after(0, part.count, part.stride);
    if (pattern->part_count > 1 || !continues)
        return (struct weft_part){.count = count, .stride = stride, .nested = pattern};
    if (part.count == 1) part.stride = stride;
    part.count *= count;
    if (!part.nested && part.stride == (int64_t)part.block) {
        part.block *= part.count;
        part.count = 1;
    }
    return part;
}

/* Starts zeroed but for `bytes`, the sum of all that will be added. */
struct weft_pattern_builder {
    size_t bytes;
    struct weft_part *parts;
    size_t part_count;
    size_t capacity;
    bool out_of_memory;
};

void weft_pattern_add(struct weft_pattern_builder *builder, int64_t offset, size_t count,
                      int64_t stride, const struct weft_pattern *item);
weft_status weft_pattern_finish(struct weft_pattern_builder *builder, const char *call,
                                const struct weft_pattern **pattern);

/* Null is allowed. */
void weft_pattern_retain(const struct weft_pattern *pattern);
void weft_pattern_release(const struct weft_pattern *pattern);

#endif

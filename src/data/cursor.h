/* Walking through the data of a layout in bounded pieces. */
#ifndef WEFT_DATA_CURSOR_H
#define WEFT_DATA_CURSOR_H

#include "data/layout.h"

/* A walk through the copies of one pattern. */
struct weft_cursor_level {
    const struct weft_pattern *pattern;
    size_t next_part;
    size_t copies_left; /* the current one included */
    int64_t offset;     /* of the current copy */
    int64_t stride;
};

/* Lives on the stack or inside an operation, may be copied, and needs no clean-up. It is large but
 * touches only the levels that it uses, so do not zero it. */
struct weft_cursor {
    struct weft_run run; /* the blocks left of the current part */
    size_t taken;        /* bytes already taken from the first of them */
    unsigned depth;
    bool spans_holes; /* its blocks include the padding between an element's fields */
    struct weft_cursor_level levels[WEFT_PATTERN_DEPTH];
};

static inline const weft_layout_info *weft_layout_facts(const weft_layout *layout) {
    return &layout->info;
}

/* Keeps a layout alive for an operation that outlasts its call. Null is allowed. */
void weft_layout_retain(const weft_layout *layout);
void weft_layout_release(const weft_layout *layout);

/* Starts on `count` items, or on `count` bytes if the layout is null. */
void weft_cursor_start(struct weft_cursor *cursor, const weft_layout *layout, size_t count,
                       enum weft_grain grain);

/* The next run of at most `limit` bytes, as long and as regular as the layout allows: whole
 * blocks, or else part of one. By element, `limit` is a multiple of the width. False at the end. */
bool weft_cursor_take(struct weft_cursor *cursor, size_t limit, struct weft_run *run);

/* Passes over the next `bytes`, in a time that depends only on the depth of the pattern. */
void weft_cursor_skip(struct weft_cursor *cursor, size_t bytes);

/* Copy the next `bytes` between the layout at `base` and consecutive memory. By element,
 * unpacking leaves the holes inside elements as they are. */
void weft_cursor_pack(struct weft_cursor *cursor, const void *base, void *packed, size_t bytes);
void weft_cursor_unpack(struct weft_cursor *cursor, void *base, const void *packed, size_t bytes);

/* Copies the next `bytes` from one layout straight to another. */
void weft_cursor_copy(struct weft_cursor *to, void *to_base, struct weft_cursor *from,
                      const void *from_base, size_t bytes);

/* Copies `count` blocks, with loops made for the common small sizes. */
void weft_copy_blocks(void *to, int64_t to_stride, const void *from, int64_t from_stride,
                      size_t block, size_t count);

/* `base` may be null, with addresses as offsets. */
static inline char *weft_at(const void *base, int64_t offset) {
    return (char *)((uintptr_t)base + (uintptr_t)offset);
}

#endif

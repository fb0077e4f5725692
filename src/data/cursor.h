/* Walking through the data of a layout in bounded pieces. */
#ifndef WEFT_DATA_CURSOR_H
#define WEFT_DATA_CURSOR_H

#include "weft/layout.h"

/* `count` blocks of `block` bytes, `stride` apart, from `offset`. */
struct weft_run {
    int64_t offset;
    size_t block;
    size_t count;
    int64_t stride;
};

enum weft_grain {
    WEFT_BY_BYTE,   /* the data bytes alone */
    WEFT_BY_ELEMENT /* whole elements of a layout of one type, each `width` bytes */
};

/* Lives on the stack or inside an operation, and needs no clean-up. */
struct weft_cursor {
    const weft_layout *layout;
};

const weft_layout_info *weft_layout_facts(const weft_layout *layout);

/* Keeps a layout alive for an operation that outlasts its call. Null is allowed. */
void weft_layout_retain(const weft_layout *layout);
void weft_layout_release(const weft_layout *layout);

/* Starts on `count` items, or on `count` bytes if the layout is null. */
void weft_cursor_start(struct weft_cursor *cursor, const weft_layout *layout, size_t count,
                       enum weft_grain grain);

/* The next run of at most `limit` bytes, as long and as regular as the layout allows: whole
 * blocks, or else part of one. By element, `limit` is a multiple of the width. False at the end. */
bool weft_cursor_take(struct weft_cursor *cursor, size_t limit, struct weft_run *run);

/* Copy the next `bytes` between the layout at `base` and consecutive memory. */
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

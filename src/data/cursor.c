#include "data/cursor.h"

#include "data/kernels.h"

/* Makes the part the current run, or begins a walk through its nested pattern. */
static inline void enter_part(struct weft_cursor *cursor, int64_t base,
                              const struct weft_part *part) {
    int64_t offset = weft_offset_after(base, 1, part->offset);
    if (part->nested)
        cursor->levels[cursor->depth++] = (struct weft_cursor_level){.pattern = part->nested,
                                                                     .copies_left = part->count,
                                                                     .offset = offset,
                                                                     .stride = part->stride};
    else
        cursor->run = (struct weft_run){
            .offset = offset, .block = part->block, .count = part->count, .stride = part->stride};
}

void weft_cursor_start(struct weft_cursor *cursor, const weft_layout *layout, size_t count,
                       enum weft_grain grain) {
    cursor->spans_holes = layout && layout->patterns[grain] != layout->patterns[WEFT_BY_BYTE];
    cursor->run = (struct weft_run){.block = count, .count = !layout && count > 0};
    cursor->taken = 0;
    cursor->depth = 0;
    if (!layout || count == 0 || !layout->patterns[grain]) return;
    struct weft_part all = weft_pattern_repeat(layout->patterns[grain], count, layout->info.extent);
    enter_part(cursor, 0, &all);
}

/* Makes sure that the current run has a block. False at the end. */
static inline bool refill(struct weft_cursor *cursor) {
    while (cursor->run.count == 0) {
        if (cursor->depth == 0) return false;
        struct weft_cursor_level *level = &cursor->levels[cursor->depth - 1];
        if (level->next_part == level->pattern->part_count) {
            if (--level->copies_left == 0) {
                cursor->depth--;
                continue;
            }
            level->next_part = 0;
            level->offset = weft_offset_after(level->offset, 1, level->stride);
        }
        enter_part(cursor, level->offset, &level->pattern->parts[level->next_part++]);
    }
    return true;
}

static inline void pass_blocks(struct weft_cursor *cursor, size_t count) {
    cursor->run.offset = weft_offset_after(cursor->run.offset, count, cursor->run.stride);
    cursor->run.count -= count;
    cursor->taken = 0;
}

static inline bool take(struct weft_cursor *cursor, size_t limit, struct weft_run *run) {
    if (limit == 0 || !refill(cursor)) return false;
    *run = cursor->run;
    if (cursor->taken == 0 && run->block <= limit) {
        if (run->count * run->block > limit) run->count = limit / run->block;
        if (run->count == 1) run->stride = (int64_t)run->block;
        pass_blocks(cursor, run->count);
        return true;
    }
    size_t left = run->block - cursor->taken;
    size_t bytes = left < limit ? left : limit;
    *run = (struct weft_run){.offset = weft_offset_after(run->offset, cursor->taken, 1),
                             .block = bytes,
                             .count = 1,
                             .stride = (int64_t)bytes};
    cursor->taken += bytes;
    if (bytes == left) pass_blocks(cursor, 1);
    return true;
}

bool weft_cursor_take(struct weft_cursor *cursor, size_t limit, struct weft_run *run) {
    return take(cursor, limit, run);
}

static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

/* These two pass over at most `bytes`, and return how many that was. */
static size_t skip_in_run(struct weft_cursor *cursor, size_t bytes) {
    size_t skipped = smaller(bytes, cursor->run.count * cursor->run.block - cursor->taken);
    size_t end = cursor->taken + skipped;
    pass_blocks(cursor, end / cursor->run.block);
    cursor->taken = end % cursor->run.block;
    return skipped;
}

static size_t skip_in_level(struct weft_cursor *cursor, size_t bytes) {
    struct weft_cursor_level *level = &cursor->levels[cursor->depth - 1];
    const struct weft_pattern *pattern = level->pattern;
    bool is_finished = level->next_part == pattern->part_count;
    size_t whole = 0;
    if (is_finished || level->next_part == 0) {
        whole = smaller(bytes / pattern->bytes, level->copies_left - is_finished);
        level->copies_left -= is_finished + whole;
        level->offset = weft_offset_after(level->offset, is_finished + whole, level->stride);
        level->next_part = 0;
    }
    if (level->copies_left == 0)
        cursor->depth--;
    else
        enter_part(cursor, level->offset, &pattern->parts[level->next_part++]);
    return whole * pattern->bytes;
}

void weft_cursor_skip(struct weft_cursor *cursor, size_t bytes) {
    while (bytes > 0 && (cursor->run.count > 0 || cursor->depth > 0))
        bytes -= cursor->run.count > 0 ? skip_in_run(cursor, bytes) : skip_in_level(cursor, bytes);
}

void weft_cursor_pack(struct weft_cursor *cursor, const void *base, void *packed, size_t bytes) {
    struct weft_run run;
    for (size_t done = 0; take(cursor, bytes - done, &run); done += run.count * run.block)
        weft_copy_blocks((char *)packed + done, (int64_t)run.block, weft_at(base, run.offset),
                         run.stride, run.block, run.count);
}

/* Unpacks whole elements but leaves the padding between their fields, which may be other data. Only
 * WEFT_SHORT_INT has such padding. */
static void unpack_fields(struct weft_cursor *cursor, void *base, const char *packed,
                          size_t bytes) {
    size_t width = weft_types[WEFT_SHORT_INT].width;
    struct weft_run run;
    for (size_t done = 0; done < bytes && weft_cursor_take(cursor, width, &run); done += width)
        weft_kernels[WEFT_SHORT_INT][WEFT_REPLACE](weft_at(base, run.offset), packed + done,
                                                   packed + done, 1);
}

void weft_cursor_unpack(struct weft_cursor *cursor, void *base, const void *packed, size_t bytes) {
    if (cursor->spans_holes) {
        unpack_fields(cursor, base, packed, bytes);
        return;
    }
    struct weft_run run;
    for (size_t done = 0; take(cursor, bytes - done, &run); done += run.count * run.block)
        weft_copy_blocks(weft_at(base, run.offset), run.stride, (const char *)packed + done,
                         (int64_t)run.block, run.block, run.count);
}

/* Copies what the two current runs have in common, and returns how many bytes that was. */
static size_t copy_step(struct weft_cursor *to, void *to_base, struct weft_cursor *from,
                        const void *from_base, size_t limit) {
    size_t to_left = to->run.block - to->taken;
    size_t from_left = from->run.block - from->taken;
    struct weft_run run;
    if (to_left == from_left && to->taken == 0 && from->taken == 0 && to_left <= limit) {
        if (!take(to, smaller(limit, from->run.count * from_left), &run)) return 0;
        weft_copy_blocks(weft_at(to_base, run.offset), run.stride,
                         weft_at(from_base, from->run.offset), from->run.stride, run.block,
                         run.count);
        pass_blocks(from, run.count);
        return run.count * run.block;
    }
    /* The longer block is consecutive memory, so the other side can pack into it or unpack from it.
     */
    size_t bytes = smaller(limit, to_left > from_left ? to_left : from_left);
    if (!take(to_left > from_left ? to : from, bytes, &run)) return 0;
    if (to_left > from_left)
        weft_cursor_pack(from, from_base, weft_at(to_base, run.offset), bytes);
    else
        weft_cursor_unpack(to, to_base, weft_at(from_base, run.offset), bytes);
    return bytes;
}

void weft_cursor_copy(struct weft_cursor *to, void *to_base, struct weft_cursor *from,
                      const void *from_base, size_t bytes) {
    while (bytes > 0 && refill(to) && refill(from))
        bytes -= copy_step(to, to_base, from, from_base, bytes);
}

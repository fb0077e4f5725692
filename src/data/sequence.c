/* In which order a layout's blocks lie. It looks at one copy of each repeated pattern. */
#include "base/error.h"
#include "data/layout.h"

/* Where some blocks begin and end, in packing order. */
struct ends {
    int64_t first;
    int64_t last;
    size_t last_block;
    weft_sequence sequence;
};

/* Accounts for a block at `next` that follows the last one. */
static void follow(struct ends *ends, int64_t next) {
    if (next < ends->last)
        ends->sequence = WEFT_UNSORTED;
    else if ((uint64_t)next - (uint64_t)ends->last < ends->last_block &&
             ends->sequence == WEFT_ASCENDING)
        ends->sequence = WEFT_OVERLAPPING;
}

static struct ends ends_of_pattern(const struct weft_pattern *pattern, int64_t base);

static struct ends ends_of_part(const struct weft_part *part, int64_t base) {
    int64_t offset = weft_offset_after(base, 1, part->offset);
    struct ends ends = part->nested ? ends_of_pattern(part->nested, offset)
                                    : (struct ends){offset, offset, part->block, WEFT_ASCENDING};
    if (part->count > 1) follow(&ends, weft_offset_after(ends.first, 1, part->stride));
    ends.last = weft_offset_after(ends.last, part->count - 1, part->stride);
    return ends;
}

/* WEFT_PATTERN_DEPTH bounds the recursion. */
static struct ends ends_of_pattern(const struct weft_pattern *pattern, int64_t base) {
    struct ends ends = ends_of_part(&pattern->parts[0], base);
    for (size_t i = 1; i < pattern->part_count && ends.sequence != WEFT_UNSORTED; i++) {
        struct ends next = ends_of_part(&pattern->parts[i], base);
        follow(&ends, next.first);
        if (next.sequence > ends.sequence) ends.sequence = next.sequence;
        ends.last = next.last;
        ends.last_block = next.last_block;
    }
    return ends;
}

weft_status weft_layout_sequence(const weft_layout *layout, weft_sequence *sequence) {
    if (!layout || !sequence)
        return weft_fail(WEFT_ERR_ARGUMENT, "%s: %s is null", __func__,
                         layout ? "the place for the sequence" : "the layout");
    const struct weft_pattern *pattern = layout->patterns[WEFT_BY_BYTE];
    *sequence = pattern ? ends_of_pattern(pattern, 0).sequence : WEFT_ASCENDING;
    return WEFT_OK;
}

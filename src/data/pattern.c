#include "data/pattern.h"

#include "base/error.h"
#include "data/references.h"

#include <stdlib.h>

/* A nested pattern of up to this many parts is copied in, so that its ends can join their
 * neighbours. */
enum { FEW_PARTS = 4 };

static bool join_adjacent(struct weft_part *last, const struct weft_part *next) {
    if (last->nested || next->nested || last->count > 1 || next->count > 1) return false;
    if (next->offset != weft_offset_after(last->offset, last->block, 1)) return false;
    last->block += next->block;
    return true;
}

static bool join_regular(struct weft_part *last, const struct weft_part *next) {
    if (last->nested != next->nested || last->block != next->block) return false;
    int64_t gap = (int64_t)((uint64_t)next->offset - (uint64_t)last->offset);
    int64_t stride = last->count > 1 ? last->stride : gap;
    if (next->offset != weft_offset_after(last->offset, last->count, stride)) return false;
    if (next->count > 1 && next->stride != stride) return false;
    last->count += next->count;
    last->stride = stride;
    return true;
}

/* The last part is left open to adjacent blocks until another one follows it. */
static void close_last_part(struct weft_pattern_builder *builder) {
    if (builder->part_count < 2) return;
    struct weft_part *last = &builder->parts[builder->part_count - 1];
    if (join_regular(last - 1, last)) builder->part_count--;
}

static void append(struct weft_pattern_builder *builder, int64_t offset, struct weft_part part) {
    part.offset = weft_offset_after(offset, 1, part.offset);
    if (builder->out_of_memory) return;
    if (builder->part_count && join_adjacent(&builder->parts[builder->part_count - 1], &part))
        return;
    close_last_part(builder);
    if (builder->part_count == builder->capacity) {
        size_t capacity = 2 * builder->capacity + 1;
        struct weft_part *parts = reallocarray(builder->parts, capacity, sizeof *parts);
        builder->out_of_memory = !parts;
        if (!parts) return;
        builder->parts = parts;
        builder->capacity = capacity;
    }
    builder->parts[builder->part_count++] = part;
}

void weft_pattern_add(struct weft_pattern_builder *builder, int64_t offset, size_t count,
                      int64_t stride, const struct weft_pattern *item) {
    if (!item || count == 0) return;
    if (count == 1 && (item->part_count <= FEW_PARTS || item->bytes > builder->bytes / 2)) {
        for (size_t i = 0; i < item->part_count; i++) append(builder, offset, item->parts[i]);
        return;
    }
    append(builder, offset, weft_pattern_repeat(item, count, stride));
}

static unsigned count_levels(const struct weft_pattern_builder *builder) {
    unsigned deepest = 0;
    for (size_t i = 0; i < builder->part_count; i++) {
        const struct weft_pattern *nested = builder->parts[i].nested;
        if (nested && nested->levels > deepest) deepest = nested->levels;
    }
    return deepest + 1;
}

weft_status weft_pattern_finish(struct weft_pattern_builder *builder, const char *call,
                                const struct weft_pattern **pattern) {
    *pattern = NULL;
    if (builder->bytes == 0) return WEFT_OK;
    close_last_part(builder);
    unsigned levels = count_levels(builder);
    if (levels > WEFT_PATTERN_LEVELS) {
        free(builder->parts);
        return weft_fail(WEFT_ERR_LIMIT, "%s: more than %d nested levels that do not merge", call,
                         WEFT_PATTERN_LEVELS);
    }
    struct weft_pattern *made = builder->out_of_memory ? NULL : malloc(sizeof *made);
    if (!made) {
        free(builder->parts);
        return weft_fail(WEFT_ERR_NO_MEMORY, "%s: no memory for the layout's blocks", call);
    }
    *made = (struct weft_pattern){.references = 1,
                                  .bytes = builder->bytes,
                                  .levels = levels,
                                  .part_count = builder->part_count,
                                  .parts = builder->parts};
    for (size_t i = 0; i < made->part_count; i++) weft_pattern_retain(made->parts[i].nested);
    *pattern = made;
    return WEFT_OK;
}

void weft_pattern_retain(const struct weft_pattern *pattern) {
    if (pattern) weft_reference_add(&pattern->references);
}

void weft_pattern_release(const struct weft_pattern *pattern) {
    if (!pattern || !weft_reference_drop(&pattern->references)) return;
    for (size_t i = 0; i < pattern->part_count; i++) weft_pattern_release(pattern->parts[i].nested);
    free(pattern->parts);
    free((void *)pattern);
}

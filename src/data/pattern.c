#include "data/pattern.h"

#include "base/error.h"
#include "data/references.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

/* A nested pattern of up to this many parts is copied in, so that its ends can join their
 * neighbours. */
enum { FEW_PARTS = 4 };

/* No pattern has more parts than this, so building on one copies a bounded number and shares the
 * rest. A longer list becomes a tree, whose inner patterns are called branches. */
enum { MAX_PARTS = 32 };

/* Extends the block `last` by the block `next`, if that begins where it ends. */
static bool join_adjacent(struct weft_part *last, const struct weft_part *next) {
    if (last->nested || next->nested || last->count > 1 || next->count > 1) return false;
    if (next->offset != weft_offset_after(last->offset, last->block, 1)) return false;
    last->block += next->block;
    return true;
}

/* Adds the copies of `next` to `last`, if they are alike and continue its stride. */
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

/* Tries to join the last part to the one before. This waits until another part follows, since until
 * then an adjacent block may still extend it. */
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

/* Whether nesting one copy of `item` in a pattern of `bytes` would give it over half of them. */
static bool is_most_of(const struct weft_pattern *item, size_t bytes) {
    return item->bytes > bytes / 2;
}

void weft_pattern_add(struct weft_pattern_builder *builder, int64_t offset, size_t count,
                      int64_t stride, const struct weft_pattern *item) {
    if (!item || count == 0) return;
    if (count == 1 && (item->part_count <= FEW_PARTS || is_most_of(item, builder->bytes))) {
        for (size_t i = 0; i < item->part_count; i++) append(builder, offset, item->parts[i]);
        return;
    }
    append(builder, offset, weft_pattern_repeat(item, count, stride));
}

/* Consecutive parts that are to become a pattern. */
struct part_list {
    const struct weft_part *parts;
    size_t count;
    size_t bytes;
    bool is_branch;
};

static size_t bytes_of(const struct weft_part *part) {
    return part->count * (part->nested ? part->nested->bytes : part->block);
}

/* This function and those that lead to it return null, or false, for lack of memory. */
static const struct weft_pattern *allocate(struct part_list list) {
    assert(list.count > 0 && list.count <= MAX_PARTS);
    struct weft_pattern *made = malloc(sizeof *made + list.count * sizeof *list.parts);
    if (!made) return NULL;
    unsigned deepest = 0;
    for (size_t i = 0; i < list.count; i++) {
        const struct weft_pattern *nested = list.parts[i].nested;
        assert(!nested || !is_most_of(nested, list.bytes));
        weft_pattern_retain(nested);
        if (nested && nested->levels > deepest) deepest = nested->levels;
    }
    *made = (struct weft_pattern){
        .references = 1,
        .bytes = list.bytes,
        .levels = list.is_branch ? deepest : deepest + 1,
        .part_count = list.count,
        .parts = memcpy(made + 1, list.parts, list.count * sizeof *list.parts)};
    return made;
}

static const struct weft_pattern *make(struct part_list list);

/* Appends one part that stands for the whole list, with a reference of its own, unless the list is
 * empty. */
static bool append_branch(struct part_list list, struct weft_part *parts, size_t *count) {
    if (list.count == 0) return true;
    struct weft_part *part = &parts[(*count)++];
    if (list.count == 1) {
        *part = list.parts[0];
        weft_pattern_retain(part->nested);
        return true;
    }
    *part = (struct weft_part){.count = 1, .nested = make(list)};
    return part->nested != NULL;
}

/* Makes a pattern of the part `middle` between two branches. `before` counts the first's bytes. */
static const struct weft_pattern *make_split(struct part_list list, size_t middle, size_t before) {
    const struct weft_part *pivot = &list.parts[middle];
    const struct part_list thirds[] = {
        {list.parts, middle, before, true},
        {pivot, 1, bytes_of(pivot), true},
        {pivot + 1, list.count - middle - 1, list.bytes - before - bytes_of(pivot), true}};
    struct weft_part parts[3];
    size_t count = 0;
    bool has_memory = true;
    for (size_t i = 0; i < 3 && has_memory; i++)
        has_memory = append_branch(thirds[i], parts, &count);
    const struct weft_pattern *made =
        has_memory ? make((struct part_list){parts, count, list.bytes, list.is_branch}) : NULL;
    for (size_t i = 0; i < count; i++) weft_pattern_release(parts[i].nested);
    return made;
}

/* Makes a pattern in which the parts nested at `index` take the place of that part. */
static const struct weft_pattern *make_unnested(struct part_list list, size_t index) {
    const struct weft_part *outer = &list.parts[index];
    const struct weft_pattern *inner = outer->nested;
    struct weft_part *parts = malloc((list.count + inner->part_count) * sizeof *parts);
    if (!parts) return NULL;
    size_t count = 0;
    for (size_t i = 0; i < index; i++) parts[count++] = list.parts[i];
    for (size_t i = 0; i < inner->part_count; i++) {
        parts[count] = inner->parts[i];
        parts[count++].offset = weft_offset_after(outer->offset, 1, inner->parts[i].offset);
    }
    for (size_t i = index + 1; i < list.count; i++) parts[count++] = list.parts[i];
    const struct weft_pattern *made =
        make((struct part_list){parts, count, list.bytes, list.is_branch});
    free(parts);
    return made;
}

/* The parts on either side of the one with the middle byte hold at most half of the bytes. So they
 * may become branches, the recursion stays shallow, and only the middle part can be too large to
 * stay nested. */
static const struct weft_pattern *make(struct part_list list) {
    size_t middle = 0;
    size_t before = 0;
    while (before + bytes_of(&list.parts[middle]) <= list.bytes / 2)
        before += bytes_of(&list.parts[middle++]);
    if (list.count > MAX_PARTS) return make_split(list, middle, before);
    const struct weft_pattern *nested = list.parts[middle].nested;
    return nested && is_most_of(nested, list.bytes) ? make_unnested(list, middle) : allocate(list);
}

weft_status weft_pattern_finish(struct weft_pattern_builder *builder, const char *call,
                                const struct weft_pattern **pattern) {
    *pattern = NULL;
    if (builder->bytes == 0) return WEFT_OK;
    close_last_part(builder);
    struct part_list list = {builder->parts, builder->part_count, builder->bytes, false};
    const struct weft_pattern *made = builder->out_of_memory ? NULL : make(list);
    free(builder->parts);
    if (!made) return weft_fail(WEFT_ERR_NO_MEMORY, "%s: no memory for the layout's blocks", call);
    if (made->levels > WEFT_PATTERN_LEVELS) {
        weft_pattern_release(made);
        return weft_fail(WEFT_ERR_LIMIT, "%s: more than %d nested levels that do not merge", call,
                         WEFT_PATTERN_LEVELS);
    }
    *pattern = made;
    return WEFT_OK;
}

void weft_pattern_retain(const struct weft_pattern *pattern) {
    if (pattern) weft_reference_add(&pattern->references);
}

void weft_pattern_release(const struct weft_pattern *pattern) {
    if (!pattern || !weft_reference_drop(&pattern->references)) return;
    for (size_t i = 0; i < pattern->part_count; i++) weft_pattern_release(pattern->parts[i].nested);
    free((void *)pattern);
}

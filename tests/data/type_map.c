#include "data/type_map.h"

#include "data/random.h"
#include "data/reference.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_BLOCKS = 6 };

static void require(bool holds) {
    if (holds) return;
    fprintf(stderr, "cannot make a layout: %s\n", weft_error_detail());
    abort();
}

static void add_entry(struct type_map *map, struct entry entry) {
    if ((map->count & (map->count - 1)) == 0) {
        struct entry *grown = reallocarray(map->entries, 2 * map->count + 1, sizeof entry);
        require(grown != NULL);
        map->entries = grown;
    }
    map->entries[map->count++] = entry;
}

void type_map_bounds(const struct type_map *map, int64_t *lower_bound, int64_t *extent) {
    int64_t low = INT64_MAX;
    int64_t high = INT64_MIN;
    for (size_t i = 0; i < map->count; i++) {
        const struct entry *entry = &map->entries[i];
        if (entry->kind == LOWER_MARK && entry->offset < low) low = entry->offset;
        if (entry->kind == UPPER_MARK && entry->offset > high) high = entry->offset;
    }
    *lower_bound = low == INT64_MAX ? map->plain_low : low;
    *extent = (low == INT64_MAX ? map->plain_high : high) - *lower_bound;
}

static int64_t extent_of(const struct type_map *map) {
    int64_t lower_bound;
    int64_t extent;
    type_map_bounds(map, &lower_bound, &extent);
    return extent;
}

static void add_block(struct type_map *map, const struct type_map *item, int64_t offset,
                      size_t length) {
    for (int64_t extent = extent_of(item); length > 0; length--, offset += extent) {
        for (size_t i = 0; i < item->count; i++) {
            struct entry entry = item->entries[i];
            entry.offset += offset;
            add_entry(map, entry);
        }
        if (!item->has_plain_bounds) continue;
        if (!map->has_plain_bounds || offset + item->plain_low < map->plain_low)
            map->plain_low = offset + item->plain_low;
        if (!map->has_plain_bounds || offset + item->plain_high > map->plain_high)
            map->plain_high = offset + item->plain_high;
        map->has_plain_bounds = true;
    }
}

static void set_bounds(struct type_map *map, int64_t lower_bound, int64_t extent) {
    struct type_map marked = {.layout = map->layout};
    for (size_t i = 0; i < map->count; i++)
        if (map->entries[i].kind == ELEMENT) add_entry(&marked, map->entries[i]);
    add_entry(&marked, (struct entry){.kind = LOWER_MARK, .offset = lower_bound});
    add_entry(&marked, (struct entry){.kind = UPPER_MARK, .offset = lower_bound + extent});
    free(map->entries);
    *map = marked;
}

static size_t random_length(uint64_t *seed, size_t most) {
    return random_below(seed, 16) == 0 ? 0 : 1 + random_below(seed, most);
}

/* Often a small multiple of the extent, so that blocks touch and strides continue each other. */
static int64_t random_step(uint64_t *seed, const struct type_map *item) {
    if (random_below(seed, 4) == 0) return random_between(seed, -40, 90);
    return extent_of(item) * random_between(seed, -1, 3);
}

static void make_contiguous(uint64_t *seed, struct type_map *map, const struct type_map *item) {
    size_t length = random_length(seed, 4);
    require(weft_layout_contiguous(length, item->layout, &map->layout) == WEFT_OK);
    add_block(map, item, 0, length);
}

static void make_strided(uint64_t *seed, struct type_map *map, const struct type_map *item) {
    size_t count = random_length(seed, 4);
    size_t length = random_length(seed, 2);
    int64_t stride = random_step(seed, item);
    require(weft_layout_strided(count, length, stride, item->layout, &map->layout) == WEFT_OK);
    for (size_t i = 0; i < count; i++) add_block(map, item, (int64_t)i * stride, length);
}

static void make_indexed(uint64_t *seed, struct type_map *map, const struct type_map *item) {
    size_t count = random_length(seed, MOST_BLOCKS);
    size_t lengths[MOST_BLOCKS] = {0};
    int64_t offsets[MOST_BLOCKS] = {0};
    for (size_t i = 0; i < count; i++) {
        lengths[i] = random_length(seed, 2);
        offsets[i] = (i > 0 ? offsets[i - 1] : 0) + random_step(seed, item);
        add_block(map, item, offsets[i], lengths[i]);
    }
    require(weft_layout_indexed(count, lengths, offsets, item->layout, &map->layout) == WEFT_OK);
}

static void make_resized(uint64_t *seed, struct type_map *map, const struct type_map *item) {
    int64_t lower_bound = random_between(seed, -8, 8);
    int64_t extent = random_step(seed, item);
    require(weft_layout_resized(item->layout, lower_bound, extent, &map->layout) == WEFT_OK);
    add_block(map, item, 0, 1);
    set_bounds(map, lower_bound, extent);
}

static void make_subarray(uint64_t *seed, struct type_map *map, const struct type_map *item) {
    size_t sizes[3];
    size_t subsizes[3];
    size_t starts[3];
    for (size_t d = 0; d < 3; d++) {
        subsizes[d] = random_length(seed, 2);
        starts[d] = random_below(seed, 2);
        sizes[d] = starts[d] + subsizes[d] + random_below(seed, 2);
    }
    weft_order order = random_below(seed, 2) ? WEFT_ROW_MAJOR : WEFT_COLUMN_MAJOR;
    require(weft_layout_subarray(3, sizes, subsizes, starts, order, item->layout, &map->layout) ==
            WEFT_OK);
    size_t total = sizes[0] * sizes[1] * sizes[2];
    for (size_t at = 0; at < total; at++) {
        bool is_chosen = true;
        for (size_t i = 0, rest = at; i < 3; i++) {
            size_t d = order == WEFT_ROW_MAJOR ? 2 - i : i;
            is_chosen = is_chosen && rest % sizes[d] - starts[d] < subsizes[d];
            rest /= sizes[d];
        }
        if (is_chosen) add_block(map, item, (int64_t)at * extent_of(item), 1);
    }
    set_bounds(map, 0, (int64_t)total * extent_of(item));
}

static struct type_map random_struct(uint64_t *seed, weft_type type, int depth) {
    struct type_map map = {0};
    struct type_map items[3];
    const weft_layout *layouts[3] = {NULL};
    size_t lengths[3] = {0};
    int64_t offsets[3] = {0};
    size_t count = random_length(seed, 3);
    for (size_t i = 0; i < count; i++) {
        items[i] = type_map_random(seed, type, (int)random_below(seed, (size_t)depth));
        layouts[i] = items[i].layout;
        lengths[i] = random_length(seed, 2);
        offsets[i] = i > 0 ? offsets[i - 1] + random_step(seed, &items[i - 1]) : 0;
        add_block(&map, &items[i], offsets[i], lengths[i]);
    }
    require(weft_layout_struct(count, lengths, offsets, layouts, &map.layout) == WEFT_OK);
    for (size_t i = 0; i < count; i++) type_map_free(&items[i]);
    for (size_t i = 0; i < map.count; i++) {
        if (map.entries[i].kind != ELEMENT) continue;
        int64_t alignment = (int64_t)elements[map.entries[i].type].alignment;
        while ((map.plain_high - map.plain_low) % alignment != 0) map.plain_high++;
    }
    return map;
}

struct type_map type_map_random(uint64_t *seed, weft_type type, int depth) {
    static void (*const makers[])(uint64_t *, struct type_map *, const struct type_map *) = {
        make_contiguous, make_strided, make_indexed, make_resized, make_subarray};
    struct type_map map = {0};
    if (depth == 0) {
        if (type == WEFT_MIXED) type = (weft_type)random_below(seed, TYPES);
        map.layout = (weft_layout *)weft_layout_of(type);
        map.has_plain_bounds = true;
        map.plain_high = (int64_t)elements[type].extent;
        add_entry(&map, (struct entry){.kind = ELEMENT, .type = type});
        return map;
    }
    size_t kind = random_below(seed, 6);
    if (kind == 5) return random_struct(seed, type, depth);
    struct type_map item = type_map_random(seed, type, depth - 1);
    makers[kind](seed, &map, &item);
    type_map_free(&item);
    return map;
}

void type_map_free(struct type_map *map) {
    require(weft_layout_free(&map->layout) == WEFT_OK);
    free(map->entries);
}

static size_t list_element(const struct entry *entry, int64_t base, bool whole, int64_t *offsets) {
    const struct element *element = &elements[entry->type];
    size_t listed = 0;
    for (size_t i = 0; i < element->field_count; i++) {
        size_t end = element->field_offsets[i] + elements[element->field_types[i]].extent;
        for (size_t at = whole ? listed : element->field_offsets[i]; at < end; at++)
            offsets[listed++] = base + entry->offset + (int64_t)at;
    }
    return listed;
}

size_t type_map_bytes(const struct type_map *map, size_t count, bool whole, int64_t **offsets) {
    *offsets = calloc(count * map->count * WIDEST + 1, sizeof **offsets);
    require(*offsets != NULL);
    int64_t extent = extent_of(map);
    size_t listed = 0;
    for (size_t item = 0; item < count; item++)
        for (size_t i = 0; i < map->count; i++)
            if (map->entries[i].kind == ELEMENT)
                listed += list_element(&map->entries[i], (int64_t)item * extent, whole,
                                       *offsets + listed);
    return listed;
}

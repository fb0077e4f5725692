/* Random layouts whose elements lie on the window's grid and do not overlap. */
#include "data/type_map.h"
#include "model/model.h"

#include <stdlib.h>

enum { ATTEMPTS = 6, LARGEST_ITEM = 400 };

struct item {
    struct type_map map;
    int64_t low;
    size_t span;
    size_t count;
    size_t places[LARGEST_ITEM];
};

static bool list_places(const struct program *program, struct item *item) {
    weft_layout_info info;
    OK(weft_layout_describe(item->map.layout, &info));
    item->low = info.data_offset;
    item->span = ((size_t)info.data_extent + program->extent - 1) / program->extent;
    item->count = 0;
    if (item->span == 0 || item->span > LARGEST_ITEM || item->span > program->length) return false;
    bool taken[LARGEST_ITEM] = {false};
    for (size_t i = 0; i < item->map.count; i++) {
        if (item->map.entries[i].kind != ELEMENT) continue;
        size_t offset = (size_t)(item->map.entries[i].offset - item->low);
        size_t place = offset / program->extent;
        if (offset % program->extent != 0 || taken[place]) return false;
        taken[place] = true;
        item->places[item->count++] = place;
    }
    return true;
}

/* With an element count that divides `total`. */
static bool draw_item(struct program *program, size_t total, struct item *item) {
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        int depth = (int)random_below(&program->seed, 4);
        item->map = type_map_random(&program->seed, program->type, depth);
        if (list_places(program, item) && total % item->count == 0) return true;
        type_map_free(&item->map);
    }
    return false;
}

static struct placement repeat_item(const struct program *program, struct item *item, size_t items,
                                    size_t step) {
    weft_layout *spaced;
    OK(weft_layout_resized(item->map.layout, 0, (int64_t)(step * program->extent), &spaced));
    type_map_free(&item->map);
    struct placement placement = {.shape = {items, spaced},
                                  .count = items * item->count,
                                  .span = (items - 1) * step + item->span,
                                  .base = (size_t)-item->low,
                                  .places = calloc(items * item->count, sizeof(size_t))};
    for (size_t i = 0; i < placement.count; i++)
        placement.places[i] = i / item->count * step + item->places[i % item->count];
    return placement;
}

struct placement plain_placement(const struct program *program, size_t count) {
    struct placement placement = {.shape = {count, weft_layout_of(program->type)},
                                  .is_plain = true,
                                  .count = count,
                                  .span = count,
                                  .places = calloc(count, sizeof(size_t))};
    for (size_t i = 0; i < count; i++) placement.places[i] = i;
    return placement;
}

struct placement draw_placement(struct program *program, size_t most) {
    struct item item;
    size_t span = 1 + random_below(&program->seed, most);
    if (random_below(&program->seed, 2) || !draw_item(program, 0, &item))
        return plain_placement(program, span);
    size_t step = item.span + random_below(&program->seed, 2);
    return repeat_item(program, &item, span < step ? 1 : span / step, step);
}

struct placement draw_matching_placement(struct program *program, size_t count) {
    struct item item;
    if (random_below(&program->seed, 2) || !draw_item(program, count, &item))
        return plain_placement(program, count);
    return repeat_item(program, &item, count / item.count,
                       item.span + random_below(&program->seed, 2));
}

void free_placement(struct placement *placement) {
    if (placement->shape.layout) OK(weft_layout_free((weft_layout **)&placement->shape.layout));
    free(placement->places);
    placement->places = NULL;
}

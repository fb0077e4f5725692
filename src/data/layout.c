/* Making and freeing layouts. */
#include "base/error.h"
#include "data/bounds.h"
#include "data/cursor.h"
#include "data/references.h"

#include <stdlib.h>

/* Block i is lengths[i] items from offsets[i]. The items are items[i] in a struct, and else all
 * items[0]. They lie their extent apart, unless a stride is given. */
struct recipe {
    const char *call;
    size_t count;
    const size_t *lengths;
    const int64_t *offsets;
    const weft_layout *const *items;
    bool is_struct;
    const int64_t *stride;
};

static const weft_layout *item_of(const struct recipe *recipe, size_t block) {
    return recipe->items[recipe->is_struct ? block : 0];
}

static int64_t stride_of(const struct recipe *recipe, size_t block) {
    return recipe->stride ? *recipe->stride : item_of(recipe, block)->info.extent;
}

static weft_status fail_null(const char *call, const char *what) {
    return weft_fail(WEFT_ERR_ARGUMENT, "%s: %s is null", call, what);
}

static weft_status fail_overflow(const char *call) {
    return weft_fail(WEFT_ERR_LIMIT, "%s: the layout's size or bounds do not fit in 63 bits", call);
}

/* Every constructor starts here, so that a failed one leaves a null handle. */
static weft_status check_handles(const char *call, const weft_layout *item, weft_layout **layout) {
    if (!layout) return fail_null(call, "the place for the new layout");
    *layout = NULL;
    return item ? WEFT_OK : fail_null(call, "the item's layout");
}

static weft_status make_pattern(const struct recipe *recipe, enum weft_grain grain, size_t bytes,
                                weft_layout *draft) {
    struct weft_pattern_builder builder = {.bytes = bytes};
    for (size_t i = 0; i < recipe->count; i++)
        weft_pattern_add(&builder, recipe->offsets[i], recipe->lengths[i], stride_of(recipe, i),
                         item_of(recipe, i)->patterns[grain]);
    return weft_pattern_finish(&builder, recipe->call, &draft->patterns[grain]);
}

static weft_status make_patterns(const struct recipe *recipe, weft_layout *draft) {
    const weft_layout_info *info = &draft->info;
    weft_status status = make_pattern(recipe, WEFT_BY_BYTE, info->size, draft);
    if (status != WEFT_OK) return status;
    const weft_layout *element = weft_layout_of(info->type);
    if (element && element->patterns[WEFT_BY_ELEMENT] != element->patterns[WEFT_BY_BYTE])
        return make_pattern(recipe, WEFT_BY_ELEMENT,
                            info->element_count * element->patterns[WEFT_BY_ELEMENT]->bytes, draft);
    draft->patterns[WEFT_BY_ELEMENT] = draft->patterns[WEFT_BY_BYTE];
    weft_pattern_retain(draft->patterns[WEFT_BY_ELEMENT]);
    return WEFT_OK;
}

static bool is_contiguous(const weft_layout *layout) {
    const struct weft_pattern *pattern = layout->patterns[WEFT_BY_BYTE];
    return !pattern || (pattern->part_count == 1 && pattern->parts[0].block == pattern->bytes &&
                        layout->info.extent == (int64_t)pattern->bytes);
}

static weft_status new_layout(const char *call, weft_layout **layout) {
    *layout = calloc(1, sizeof **layout);
    if (!*layout) return weft_fail(WEFT_ERR_NO_MEMORY, "%s: no memory for a layout", call);
    atomic_init(&(*layout)->references, 1);
    return WEFT_OK;
}

static weft_status build(const struct recipe *recipe, weft_layout **layout) {
    struct weft_bounds bounds = {.type =
                                     recipe->is_struct ? WEFT_BYTE : recipe->items[0]->info.type};
    for (size_t i = 0; i < recipe->count; i++)
        weft_bounds_add(&bounds, recipe->offsets[i], recipe->lengths[i], stride_of(recipe, i),
                        item_of(recipe, i));
    weft_layout *draft;
    weft_status status = new_layout(recipe->call, &draft);
    if (status != WEFT_OK) return status;
    status = weft_bounds_finish(&bounds, recipe->is_struct, draft) ? make_patterns(recipe, draft)
                                                                   : fail_overflow(recipe->call);
    if (status != WEFT_OK) {
        weft_layout_release(draft);
        return status;
    }
    draft->info.contiguous = is_contiguous(draft);
    *layout = draft;
    return WEFT_OK;
}

static weft_status repeat(const char *call, int64_t offset, size_t count, int64_t stride,
                          const weft_layout *item, weft_layout **layout) {
    struct recipe recipe = {.call = call,
                            .count = 1,
                            .lengths = &count,
                            .offsets = &offset,
                            .items = &item,
                            .stride = &stride};
    return build(&recipe, layout);
}

static weft_status resize(const char *call, const weft_layout *item, int64_t lower_bound,
                          int64_t extent, weft_layout **layout) {
    int64_t upper_bound;
    if (__builtin_add_overflow(lower_bound, extent, &upper_bound)) return fail_overflow(call);
    weft_status status = new_layout(call, layout);
    if (status != WEFT_OK) return status;
    weft_layout *made = *layout;
    for (int grain = WEFT_BY_BYTE; grain <= WEFT_BY_ELEMENT; grain++) {
        made->patterns[grain] = item->patterns[grain];
        weft_pattern_retain(made->patterns[grain]);
    }
    made->alignment = item->alignment;
    made->resized = true;
    made->info = item->info;
    made->info.lower_bound = lower_bound;
    made->info.extent = extent;
    made->info.contiguous = is_contiguous(made);
    return WEFT_OK;
}

weft_status weft_layout_contiguous(size_t count, const weft_layout *item, weft_layout **layout) {
    weft_status status = check_handles(__func__, item, layout);
    return status == WEFT_OK ? repeat(__func__, 0, count, item->info.extent, item, layout) : status;
}

weft_status weft_layout_strided(size_t count, size_t length, int64_t stride,
                                const weft_layout *item, weft_layout **layout) {
    weft_layout *block = NULL;
    weft_status status = check_handles(__func__, item, layout);
    if (status == WEFT_OK) status = repeat(__func__, 0, length, item->info.extent, item, &block);
    if (status == WEFT_OK) status = repeat(__func__, 0, count, stride, block, layout);
    weft_layout_release(block);
    return status;
}

weft_status weft_layout_indexed(size_t count, const size_t *lengths, const int64_t *offsets,
                                const weft_layout *item, weft_layout **layout) {
    weft_status status = check_handles(__func__, item, layout);
    if (status != WEFT_OK) return status;
    if (count > 0 && (!lengths || !offsets))
        return fail_null(__func__, "the array of lengths or offsets");
    struct recipe recipe = {
        .call = __func__, .count = count, .lengths = lengths, .offsets = offsets, .items = &item};
    return build(&recipe, layout);
}

weft_status weft_layout_struct(size_t count, const size_t *lengths, const int64_t *offsets,
                               const weft_layout *const *items, weft_layout **layout) {
    if (!layout) return fail_null(__func__, "the place for the new layout");
    *layout = NULL;
    if (count > 0 && (!lengths || !offsets || !items))
        return fail_null(__func__, "the array of lengths, offsets or items");
    for (size_t i = 0; i < count; i++)
        if (!items[i]) return weft_fail(WEFT_ERR_ARGUMENT, "%s: item %zu is null", __func__, i);
    struct recipe recipe = {.call = __func__,
                            .count = count,
                            .lengths = lengths,
                            .offsets = offsets,
                            .items = items,
                            .is_struct = true};
    return build(&recipe, layout);
}

/* Replaces `*slice`, which spans one step of a dimension, by one that spans all its steps. */
static weft_status add_dimension(const char *call, size_t size, size_t subsize, size_t start,
                                 weft_layout **slice) {
    int64_t step = (*slice)->info.extent;
    int64_t extent;
    if (__builtin_mul_overflow(size, step, &extent)) return fail_overflow(call);
    weft_layout *chosen = NULL;
    weft_status status =
        repeat(call, weft_offset_after(0, start, step), subsize, step, *slice, &chosen);
    weft_layout_release(*slice);
    *slice = NULL;
    if (status == WEFT_OK) status = resize(call, chosen, 0, extent, slice);
    weft_layout_release(chosen);
    return status;
}

weft_status weft_layout_subarray(size_t dimensions, const size_t *sizes, const size_t *subsizes,
                                 const size_t *starts, weft_order order, const weft_layout *item,
                                 weft_layout **layout) {
    weft_status status = check_handles(__func__, item, layout);
    if (status != WEFT_OK) return status;
    if (dimensions == 0) return weft_fail(WEFT_ERR_ARGUMENT, "%s: no dimensions", __func__);
    if (!sizes || !subsizes || !starts)
        return fail_null(__func__, "the array of sizes, subsizes or starts");
    if (order != WEFT_ROW_MAJOR && order != WEFT_COLUMN_MAJOR)
        return weft_fail(WEFT_ERR_ARGUMENT, "%s: %d is not an order", __func__, (int)order);
    for (size_t d = 0; d < dimensions; d++)
        if (subsizes[d] > sizes[d] || starts[d] > sizes[d] - subsizes[d])
            return weft_fail(WEFT_ERR_ARGUMENT,
                             "%s: in dimension %zu, %zu items from %zu exceed the size %zu",
                             __func__, d, subsizes[d], starts[d], sizes[d]);
    status = resize(__func__, item, 0, item->info.extent, layout);
    for (size_t i = 0; i < dimensions && status == WEFT_OK; i++) {
        size_t d = order == WEFT_ROW_MAJOR ? dimensions - 1 - i : i;
        status = add_dimension(__func__, sizes[d], subsizes[d], starts[d], layout);
    }
    if (status != WEFT_OK) {
        weft_layout_release(*layout);
        *layout = NULL;
    }
    return status;
}

weft_status weft_layout_resized(const weft_layout *item, int64_t lower_bound, int64_t extent,
                                weft_layout **layout) {
    weft_status status = check_handles(__func__, item, layout);
    return status == WEFT_OK ? resize(__func__, item, lower_bound, extent, layout) : status;
}

weft_status weft_layout_free(weft_layout **layout) {
    if (!layout || !*layout) return fail_null(__func__, "the layout");
    weft_layout_release(*layout);
    *layout = NULL;
    return WEFT_OK;
}

weft_status weft_layout_describe(const weft_layout *layout, weft_layout_info *info) {
    if (!layout || !info) return fail_null(__func__, layout ? "info" : "the layout");
    *info = layout->info;
    return WEFT_OK;
}

void weft_layout_retain(const weft_layout *layout) {
    if (layout) weft_reference_add(&layout->references);
}

void weft_layout_release(const weft_layout *layout) {
    if (!layout || !weft_reference_drop(&layout->references)) return;
    weft_pattern_release(layout->patterns[WEFT_BY_BYTE]);
    weft_pattern_release(layout->patterns[WEFT_BY_ELEMENT]);
    free((void *)layout);
}

#include "data/bounds.h"

/* Widens `span` to cover an item's `length` bytes from `start`, for every position of the item in
 * `places`. False on overflow. */
static bool widen(struct weft_span *span, struct weft_span places, int64_t start, int64_t length) {
    int64_t low;
    int64_t high;
    if (__builtin_add_overflow(places.low, start, &low) ||
        __builtin_add_overflow(places.high, start + length, &high))
        return false;
    if (!span->is_set || low < span->low) span->low = low;
    if (!span->is_set || high > span->high) span->high = high;
    span->is_set = true;
    return true;
}

static bool add_data(struct weft_bounds *bounds, struct weft_span places, size_t count,
                     const weft_layout *item) {
    const weft_layout_info *info = &item->info;
    bounds->type = bounds->size == 0 || bounds->type == info->type ? info->type : WEFT_MIXED;
    if (item->alignment > bounds->alignment) bounds->alignment = item->alignment;
    bounds->element_count += count * info->element_count;
    size_t size;
    return !__builtin_mul_overflow(count, info->size, &size) &&
           !__builtin_add_overflow(bounds->size, size, &bounds->size) &&
           widen(&bounds->data, places, info->data_offset, info->data_extent);
}

void weft_bounds_add(struct weft_bounds *bounds, int64_t offset, size_t count, int64_t stride,
                     const weft_layout *item) {
    const weft_layout_info *info = &item->info;
    if (bounds->size == 0) bounds->type = info->type;
    if (count == 0 || (info->size == 0 && !item->resized)) return;
    int64_t last = 0;
    bool fits = !__builtin_mul_overflow(count - 1, stride, &last) &&
                !__builtin_add_overflow(last, offset, &last);
    struct weft_span places = {.low = stride < 0 ? last : offset,
                               .high = stride < 0 ? offset : last};
    struct weft_span *span = item->resized ? &bounds->resized : &bounds->plain;
    fits = fits && widen(span, places, info->lower_bound, info->extent);
    if (fits && info->size > 0) fits = add_data(bounds, places, count, item);
    if (!fits) bounds->overflowed = true;
}

bool weft_bounds_finish(const struct weft_bounds *bounds, bool padded, weft_layout *layout) {
    weft_layout_info *info = &layout->info;
    layout->resized = bounds->resized.is_set;
    layout->alignment = bounds->alignment;
    const struct weft_span *span = layout->resized ? &bounds->resized : &bounds->plain;
    *info = (weft_layout_info){.size = bounds->size,
                               .lower_bound = span->low,
                               .data_offset = bounds->data.low,
                               .element_count = bounds->element_count,
                               .type = bounds->type};
    if (bounds->overflowed || bounds->size > INT64_MAX ||
        __builtin_sub_overflow(bounds->data.high, bounds->data.low, &info->data_extent) ||
        __builtin_sub_overflow(span->high, span->low, &info->extent))
        return false;
    if (!padded || layout->resized || info->size == 0) return true;
    int64_t padding = (bounds->alignment - info->extent % bounds->alignment) % bounds->alignment;
    int64_t high;
    return !__builtin_add_overflow(span->high, padding, &high) &&
           !__builtin_add_overflow(info->extent, padding, &info->extent);
}

#include "rma/window/regions.h"

#include <stdlib.h>
#include <string.h>

/* How many regions start at or below the address. */
static size_t count_up_to(const struct weft_regions *regions, uint64_t address) {
    size_t low = 0;
    for (size_t high = regions->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (regions->sorted[middle].start <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static bool make_room(struct weft_regions *regions) {
    if (regions->count < regions->capacity) return true;
    size_t capacity = regions->capacity ? 2 * regions->capacity : 8;
    struct weft_region *sorted = realloc(regions->sorted, capacity * sizeof *sorted);
    if (!sorted) return false;
    regions->sorted = sorted;
    regions->capacity = capacity;
    return true;
}

static bool clash(struct weft_region lower, struct weft_region upper) {
    return upper.start < lower.end || upper.start == lower.start;
}

weft_status weft_regions_add(struct weft_regions *regions, struct weft_region region,
                             struct weft_region *conflict) {
    size_t at = count_up_to(regions, region.start);
    bool below = at > 0 && clash(regions->sorted[at - 1], region);
    if (below || (at < regions->count && clash(region, regions->sorted[at]))) {
        *conflict = regions->sorted[below ? at - 1 : at];
        return WEFT_ERR_ATTACH;
    }
    if (!make_room(regions)) return WEFT_ERR_NO_MEMORY;
    memmove(regions->sorted + at + 1, regions->sorted + at, (regions->count - at) * sizeof region);
    regions->sorted[at] = region;
    regions->count++;
    return WEFT_OK;
}

bool weft_regions_remove(struct weft_regions *regions, uint64_t start) {
    size_t after = count_up_to(regions, start);
    if (after == 0 || regions->sorted[after - 1].start != start) return false;
    memmove(regions->sorted + after - 1, regions->sorted + after,
            (regions->count - after) * sizeof *regions->sorted);
    regions->count--;
    return true;
}

bool weft_regions_cover(const struct weft_regions *regions, uint64_t start, uint64_t bytes) {
    size_t next = count_up_to(regions, start);
    if (next == 0 || bytes > UINT64_MAX - start) return false;
    uint64_t covered = regions->sorted[next - 1].end;
    for (; covered < start + bytes; next++) {
        if (next == regions->count || regions->sorted[next].start != covered) return false;
        covered = regions->sorted[next].end;
    }
    return true;
}

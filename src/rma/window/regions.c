#include "rma/window/regions.h"

#include <search.h>
#include <stdlib.h>

/* Regions that overlap compare as equal, and an empty one counts as its first byte. The tree holds
 * no two that are equal, so a search finds one that overlaps the key, if any does. */
static int compare(const void *a, const void *b) {
    const struct weft_region *first = a;
    const struct weft_region *second = b;
    if (first->start < second->start) return first->end <= second->start ? -1 : 0;
    return first->start > second->start && first->start >= second->end;
}

/* The region that holds this byte, or the empty one at its address, or null. */
static struct weft_region *find(const struct weft_regions *regions, uint64_t address) {
    struct weft_region **node =
        tfind(&(struct weft_region){address, address}, &regions->tree, compare);
    return node ? *node : NULL;
}

weft_status weft_regions_add(struct weft_regions *regions, struct weft_region region,
                             struct weft_region *conflict) {
    struct weft_region *added = malloc(sizeof *added);
    if (!added) return WEFT_ERR_NO_MEMORY;
    *added = region;
    struct weft_region **node = tsearch(added, &regions->tree, compare);
    if (node && *node == added) {
        regions->newest = region;
        return WEFT_OK;
    }
    if (node) *conflict = **node;
    free(added);
    return node ? WEFT_ERR_ATTACH : WEFT_ERR_NO_MEMORY;
}

bool weft_regions_remove(struct weft_regions *regions, uint64_t start) {
    struct weft_region *region = find(regions, start);
    if (!region || region->start != start) return false;
    tdelete(region, &regions->tree, compare);
    free(region);
    regions->newest = (struct weft_region){0};
    return true;
}

void weft_regions_clear(struct weft_regions *regions) {
    tdestroy(regions->tree, free);
    *regions = (struct weft_regions){0};
}

/* A range of no bytes may lie in a region or at its end. */
static bool touches(const struct weft_regions *regions, uint64_t address) {
    if (find(regions, address)) return true;
    const struct weft_region *before = address > 0 ? find(regions, address - 1) : NULL;
    return before && before->end == address;
}

/* Out of line, so that a hit in the newest region saves no registers. */
__attribute__((noinline)) static bool tree_covers(const struct weft_regions *regions,
                                                  uint64_t start, uint64_t bytes) {
    if (bytes == 0) return touches(regions, start);
    for (;;) {
        const struct weft_region *region = find(regions, start);
        if (!region || region->end == start) return false;
        if (bytes <= region->end - start) return true;
        bytes -= region->end - start;
        start = region->end;
    }
}

bool weft_regions_cover(const struct weft_regions *regions, uint64_t start, uint64_t bytes) {
    struct weft_region newest = regions->newest;
    return (start >= newest.start && start < newest.end && bytes <= newest.end - start) ||
           tree_covers(regions, start, bytes);
}

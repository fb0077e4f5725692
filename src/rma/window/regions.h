/* The memory attached to a dynamic window. All zero is none. Adding, removing and finding a region
 * take logarithmic time. */
#ifndef WEFT_RMA_WINDOW_REGIONS_H
#define WEFT_RMA_WINDOW_REGIONS_H

#include "weft/common.h"

struct weft_region {
    uint64_t start;
    uint64_t end;
};

struct weft_regions {
    void *tree;                /* of tsearch, by address */
    struct weft_region newest; /* tried before the tree; empty once any region is removed */
};

/* WEFT_ERR_ATTACH, with the region in the way, or WEFT_ERR_NO_MEMORY. Neither sets a detail. */
weft_status weft_regions_add(struct weft_regions *regions, struct weft_region region,
                             struct weft_region *conflict);
bool weft_regions_remove(struct weft_regions *regions, uint64_t start);
void weft_regions_clear(struct weft_regions *regions);

/* Whether every byte is attached, in one region or in adjacent ones. */
bool weft_regions_cover(const struct weft_regions *regions, uint64_t start, uint64_t bytes);

#endif

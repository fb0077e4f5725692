/* Regions: memory as the provider registers it, with no cache. */
#ifndef WEFT_FABRIC_REGION_H
#define WEFT_FABRIC_REGION_H

#include "fabric/rail.h"

/* Returns 0 or libfabric's negative error. The caller closes the region with fi_close. */
int weft_region_open(struct weft_rail *rail, void *memory, size_t bytes, uint64_t access,
                     struct fid_mr **region);

/* Whether peers give an offset into a region, and not a virtual address. */
bool weft_region_uses_offsets(const struct weft_rail *rail);

#endif

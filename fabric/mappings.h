/* The process's mappings, as the kernel lists them. */
#ifndef WEFT_FABRIC_MAPPINGS_H
#define WEFT_FABRIC_MAPPINGS_H

#include <stdbool.h>
#include <stdint.h>

enum { WEFT_MOST_MAPPINGS = 4 };

/* Adjoining mappings. The nth reaches from bounds[n] to bounds[n + 1]. */
struct weft_mappings {
    unsigned count;
    uintptr_t bounds[WEFT_MOST_MAPPINGS + 1];
};

/* Finds those that hold this range. Returns false if they are too many, or if one has a file behind
 * it, through which another process could replace its pages. That includes shared memory, unless
 * base/own_pages.h vouches for it. */
bool weft_mappings_find_private(uintptr_t start, uintptr_t end, struct weft_mappings *found);

#endif

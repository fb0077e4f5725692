/* Shared mappings whose pages only this process ever discards. Like private memory, they cannot
 * change behind its back, so their registrations with a network device may be cached. */
#ifndef WEFT_BASE_OWN_PAGES_H
#define WEFT_BASE_OWN_PAGES_H

#include "base/list.h"

#include <stdint.h>

struct weft_own_pages {
    struct weft_link link;
    uintptr_t start, end;
};

void weft_own_pages_add(struct weft_own_pages *pages, const void *memory, size_t bytes);

/* Before they are unmapped. */
void weft_own_pages_remove(struct weft_own_pages *pages);

bool weft_own_pages_hold(uintptr_t start, uintptr_t end);

#endif

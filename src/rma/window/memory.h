/* The allocator behind weft_memory_allocate. With the engine held. */
#ifndef WEFT_RMA_WINDOW_MEMORY_H
#define WEFT_RMA_WINDOW_MEMORY_H

#include "transport/transport.h"

/* The segment of the allocator that holds all of this range, or null. */
const struct weft_segment *weft_memory_segment_of(const void *memory, size_t bytes);

void weft_memory_stop(void);

#endif

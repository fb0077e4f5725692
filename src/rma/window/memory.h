/* weft_memory_allocate and weft_memory_free, over the worker's heap. With the worker's lock held.
 */
#ifndef WEFT_RMA_WINDOW_MEMORY_H
#define WEFT_RMA_WINDOW_MEMORY_H

#include "dispatch/worker.h"

/* The segment of the allocator that holds all of this range, or null. */
const struct weft_segment *weft_memory_segment_of(const struct weft_worker *worker,
                                                  const void *memory, size_t bytes);

void weft_memory_start(struct weft_worker *worker);
void weft_memory_stop(struct weft_worker *worker);

#endif

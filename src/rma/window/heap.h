/* The allocator behind weft_memory_allocate. It carves blocks from a few large segments, its
 * arenas, since each segment costs a descriptor. The bookkeeping is in private memory, where no
 * peer's stray put can reach it. Allocating and freeing take constant time. */
#ifndef WEFT_RMA_WINDOW_HEAP_H
#define WEFT_RMA_WINDOW_HEAP_H

#include "base/list.h"
#include "base/queues.h"
#include "dispatch/worker.h"

enum {
    /* So much freed memory keeps its pages, for reuse without a system call. Beyond that, the
     * memory that has been free for longest goes back to the system. */
    WEFT_HEAP_CACHE_BYTES = 64 << 20,
    WEFT_HEAP_CLASSES = 448
};

/* All zero but for `worker` is an empty heap. */
struct weft_heap {
    struct weft_worker *worker;
    struct weft_list arenas; /* few, since each new one doubles the heap */
    size_t arena_bytes;
    struct weft_queues used; /* allocated blocks, by address */
    /* Stays whole and in `used` until the next call, which often wants the same size again. */
    struct weft_heap_block *last_freed;
    struct weft_list cached; /* free blocks that may hold pages, oldest first */
    size_t cached_bytes;
    struct weft_heap_block *spare;               /* saves the next split a malloc */
    uint64_t occupied[WEFT_HEAP_CLASSES / 64];   /* a bit for each class that has a block */
    struct weft_list classes[WEFT_HEAP_CLASSES]; /* free blocks by size, newest first */
};

/* `bytes` is at most PTRDIFF_MAX. The memory is aligned to a cache line. */
weft_status weft_heap_allocate(struct weft_heap *heap, size_t bytes, void **memory);

/* False if no allocated block starts there. */
bool weft_heap_free(struct weft_heap *heap, void *memory);

/* The arena that holds all of this range, or null. */
const struct weft_segment *weft_heap_segment_of(const struct weft_heap *heap, const void *memory,
                                                size_t bytes);

/* Frees everything. */
void weft_heap_clear(struct weft_heap *heap);

#endif

#include "rma/window/memory.h"

#include "base/allocate.h"
#include "base/error.h"
#include "dispatch/call.h"
#include "rma/state.h"
#include "rma/window/heap.h"
#include "weft/window.h"

#include <stdlib.h>
#include <string.h>

static weft_status allocate(struct weft_heap *heap, size_t bytes, void *base) {
    if (!base) return weft_fail(WEFT_ERR_ARGUMENT, "weft_memory_allocate: base is null");
    if (bytes > PTRDIFF_MAX)
        return weft_fail(WEFT_ERR_NO_MEMORY,
                         "weft_memory_allocate: %zu bytes are more than any machine's memory",
                         bytes);
    void *memory;
    weft_status status = weft_heap_allocate(heap, bytes, &memory);
    if (status == WEFT_OK) memcpy(base, &memory, sizeof memory);
    return status;
}

static weft_status release(struct weft_heap *heap, void *memory) {
    if (!memory || weft_heap_free(heap, memory)) return WEFT_OK;
    return weft_fail(WEFT_ERR_ARGUMENT,
                     "weft_memory_free: %p is not from weft_memory_allocate, or is already free",
                     memory);
}

weft_status weft_memory_allocate(size_t bytes, void *base) {
    weft_status status = weft_call_begin(__func__);
    return status == WEFT_OK ? weft_call_end(allocate(weft_call_worker()->rma->heap, bytes, base))
                             : status;
}

weft_status weft_memory_free(void *memory) {
    weft_status status = weft_call_begin(__func__);
    return status == WEFT_OK ? weft_call_end(release(weft_call_worker()->rma->heap, memory))
                             : status;
}

const struct weft_segment *weft_memory_segment_of(const struct weft_worker *worker,
                                                  const void *memory, size_t bytes) {
    return weft_heap_segment_of(worker->rma->heap, memory, bytes);
}

void weft_memory_start(struct weft_worker *worker) {
    worker->rma->heap = weft_allocate_or_die(sizeof *worker->rma->heap, "the allocator");
    worker->rma->heap->worker = worker;
}

void weft_memory_stop(struct weft_worker *worker) {
    weft_heap_clear(worker->rma->heap);
    free(worker->rma->heap);
}

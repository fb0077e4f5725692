#include "shm/ring.h"

void weft_ring_start(struct weft_ring *ring, uint64_t position) {
    atomic_init(ring->tail, position);
    atomic_init(ring->freed, position);
    atomic_init(&ring->head, position);
    ring->known_freed = position;
}

/* Reading lines that the handler has just read is cheap; writing them all would take each one
 * from its writer's cache. Relaxed: the release in weft_ring_consume publishes the stores. */
void weft_ring_scrub(struct weft_ring *ring, uint64_t position, size_t span) {
    const struct weft_ring shape = {.lines = ring->lines, .capacity = ring->capacity};
    for (size_t offset = WEFT_CACHE_LINE; offset < span; offset += WEFT_CACHE_LINE) {
        _Atomic uint64_t *word = weft_ring_mark_at(&shape, position + offset);
        uint64_t next_lap = weft_ring_lap(&shape, position + offset + shape.capacity);
        if (atomic_load_explicit(word, memory_order_relaxed) >> WEFT_RING_LAP_SHIFT == next_lap)
            atomic_store_explicit(word, 0, memory_order_relaxed);
    }
}

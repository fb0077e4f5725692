#include "shm/ring.h"

void weft_ring_start(struct weft_ring *ring, uint64_t position) {
    atomic_init(ring->tail, position);
    atomic_init(ring->freed, position);
    atomic_init(&ring->head, position);
    ring->known_freed = ring->known_tail = position;
}

/* For lines that lie in one lap. Relaxed: the release in weft_ring_consume publishes the stores. */
static void scrub_lines(const struct weft_ring *ring, uint64_t position, size_t bytes) {
    uint64_t next_lap = weft_ring_lap(ring, position + ring->capacity);
    _Atomic uint64_t *word = weft_ring_mark_at(ring, position);
#pragma GCC unroll 8
    for (size_t lines = bytes / WEFT_CACHE_LINE; lines > 0; lines--) {
        uint64_t lap = atomic_load_explicit(word, memory_order_relaxed) >> WEFT_RING_LAP_SHIFT;
        if (__builtin_expect(lap == next_lap, 0))
            atomic_store_explicit(word, 0, memory_order_relaxed);
        word += WEFT_CACHE_LINE / sizeof *word;
    }
}

/* Reading lines that the handler has just read is cheap; writing them all would take each one
 * from its writer's cache. */
void weft_ring_scrub(struct weft_ring *ring, uint64_t position, size_t span) {
    size_t in_this_lap = weft_min(span, ring->capacity - (position & (ring->capacity - 1)));
    scrub_lines(ring, position + WEFT_CACHE_LINE, in_this_lap - WEFT_CACHE_LINE);
    if (span > in_this_lap) scrub_lines(ring, position + in_this_lap, span - in_this_lap);
}

/* Small frames in a row would each wait for their own line to leave the reader's cache. Stores to
 * several lines wait together, and prefetches do not take a line that is shared. Only reserved
 * lines may be stored to, so they are reserved and given back. If another writer has come
 * meanwhile, they stay in this frame. */
void *weft_ring_reserve_ahead(struct weft_ring *ring, size_t size, size_t ahead,
                              struct weft_ring_slot *slot) {
    uint64_t span = weft_round_up(WEFT_RING_MARK + size, WEFT_CACHE_LINE);
    uint64_t start = ring->known_tail, end = start + span + ahead;
    if (!weft_ring_has_room(ring, end) || !weft_ring_advance(ring, start, end))
        return weft_ring_reserve(ring, size, slot);
    /* Relaxed: the exchange below publishes them, or else the commit does. */
    for (uint64_t position = start + span; position != end; position += WEFT_CACHE_LINE)
        atomic_store_explicit(weft_ring_mark_at(ring, position), 0, memory_order_relaxed);
    bool given_back = weft_ring_advance(ring, end, start + span);
    return weft_ring_open_slot(ring, start, given_back ? span : span + ahead, slot);
}

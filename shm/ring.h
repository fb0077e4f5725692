/* A ring of frames with many writers and one reader, in memory that the caller provides.
 *
 * A frame takes whole cache lines and starts with an 8-byte mark, which its writer stores last.
 * The reader polls only the line where the next frame will start. A frame that starts near the end
 * runs on into spare room behind the ring, so it is never split. tests/spin/ring.pml is a model.
 *
 * Frames are read in the order of their reservations, and only the mark tells a frame's length. So
 * a writer that is stopped between reserve and commit holds up the frames behind its own. */
#ifndef WEFT_SHM_RING_H
#define WEFT_SHM_RING_H

#include "base/bytes.h"

#include <stdatomic.h>
#include <stdbool.h>

enum {
    WEFT_RING_MARK = 8,
    WEFT_RING_MAX_SLOT = 65536,
    WEFT_RING_MAX_WRITERS = 65536,
    WEFT_RING_BATCHES = 8 /* times per lap that the reader returns room */
};

/* A mark is, from the top: 21 bits for the lap, 11 for the lines, 16 for the writer and 16 for
 * the size. */
enum { WEFT_RING_LAP_SHIFT = 43, WEFT_RING_LINES_SHIFT = 32, WEFT_RING_WRITER_SHIFT = 16 };

/* One process's view of a ring. Positions count bytes and never return to 0. */
struct weft_ring {
    _Atomic uint64_t *tail;  /* shared: the end of what writers have reserved */
    _Atomic uint64_t *freed; /* shared: the end of what the reader has given back */
    unsigned char *lines;    /* shared: weft_ring_bytes(capacity), zero at first */
    uint64_t capacity;       /* a power of two, of at least four lines */
    uint64_t known_freed;    /* `freed` as last read or written here */
    uint64_t known_tail;     /* a writer's guess at `tail` */
    _Atomic uint64_t head;   /* the reader's next frame */
};

struct weft_ring_slot {
    _Atomic uint64_t *mark;
    uint64_t stamp; /* the lap and the lines, as they will stand in the mark */
};

struct weft_ring_frame {
    const void *bytes;
    size_t size;
    unsigned writer;
    size_t span; /* of the slot, in bytes */
};

static inline size_t weft_ring_max_frame(size_t capacity) {
    return weft_min(capacity / 4, WEFT_RING_MAX_SLOT) - WEFT_RING_MARK;
}

static inline size_t weft_ring_bytes(size_t capacity) {
    return capacity + weft_ring_max_frame(capacity) + WEFT_RING_MARK;
}

/* Makes a ring start at a multiple of the line size other than 0. By the reader, before anyone
 * writes. */
void weft_ring_start(struct weft_ring *ring, uint64_t position);

/* Wipes whatever, behind a slot's first line, would pass for a mark on the next lap. */
void weft_ring_scrub(struct weft_ring *ring, uint64_t position, size_t span);

static inline _Atomic uint64_t *weft_ring_mark_at(const struct weft_ring *ring, uint64_t position) {
    return (_Atomic uint64_t *)(void *)(ring->lines + (position & (ring->capacity - 1)));
}

/* The top bits are 10, so that neither zero nor a small integer of either sign looks ready. */
static inline uint64_t weft_ring_lap(const struct weft_ring *ring, uint64_t position) {
    return 1U << 20 | ((position >> __builtin_ctzll(ring->capacity)) & ((1U << 19) - 1));
}

static inline bool weft_ring_has_room(struct weft_ring *ring, uint64_t end) {
    /* Signed, as `end` may come from a tail that is older than `freed`. */
    if ((int64_t)(end - ring->known_freed) <= (int64_t)ring->capacity) return true;
    /* Pairs with the release in weft_ring_consume. */
    ring->known_freed = atomic_load_explicit(ring->freed, memory_order_acquire);
    return (int64_t)(end - ring->known_freed) <= (int64_t)ring->capacity;
}

/* Moves the tail if it is at `from`, and learns where it then is. Guessing `from`, instead of
 * reading it, fetches the tail's line once rather than twice after another writer has had it. */
static inline bool weft_ring_advance(struct weft_ring *ring, uint64_t from, uint64_t to) {
    /* Sequentially consistent, to pair with weft_ring_is_idle: either a reader on its way to sleep
     * sees this reservation, or the writer's next such load sees the reader armed. It also orders
     * the stores of weft_ring_reserve_ahead before those of the lines' next writer. */
    bool moved = atomic_compare_exchange_strong_explicit(
        ring->tail, &from, to, memory_order_seq_cst, memory_order_relaxed);
    ring->known_tail = moved ? to : from;
    return moved;
}

static inline void *weft_ring_open_slot(const struct weft_ring *ring, uint64_t position,
                                        uint64_t span, struct weft_ring_slot *slot) {
    _Atomic uint64_t *mark = weft_ring_mark_at(ring, position);
    uint64_t lines = span / WEFT_CACHE_LINE;
    slot->stamp =
        weft_ring_lap(ring, position) << WEFT_RING_LAP_SHIFT | lines << WEFT_RING_LINES_SHIFT;
    slot->mark = mark;
    return (unsigned char *)mark + WEFT_RING_MARK;
}

/* Gives `size` bytes to fill, up to weft_ring_max_frame, or null if there is no room. */
static inline void *weft_ring_reserve(struct weft_ring *ring, size_t size,
                                      struct weft_ring_slot *slot) {
    uint64_t span = weft_round_up(WEFT_RING_MARK + size, WEFT_CACHE_LINE), tail;
    do {
        tail = ring->known_tail;
        if (!weft_ring_has_room(ring, tail + span)) return NULL;
    } while (!weft_ring_advance(ring, tail, tail + span));
    return weft_ring_open_slot(ring, tail, span, slot);
}

/* The same, for a writer that has more frames to come. It also brings the `ahead` bytes that follow
 * into its cache; with them, the frame must still be within weft_ring_max_frame. */
void *weft_ring_reserve_ahead(struct weft_ring *ring, size_t size, size_t ahead,
                              struct weft_ring_slot *slot);

/* `size` may be less than was reserved. */
static inline void weft_ring_commit(const struct weft_ring_slot *slot, unsigned writer,
                                    size_t size) {
    uint64_t mark = slot->stamp | (uint64_t)writer << WEFT_RING_WRITER_SHIFT | size;
    /* Pairs with the acquire in weft_ring_peek. */
    atomic_store_explicit(slot->mark, mark, memory_order_release);
}

/* Finds the next frame, if it is ready. Check it with weft_ring_is_sound before use. */
static inline bool weft_ring_peek(const struct weft_ring *ring, struct weft_ring_frame *frame) {
    uint64_t head = atomic_load_explicit(&ring->head, memory_order_relaxed);
    _Atomic uint64_t *place = weft_ring_mark_at(ring, head);
    /* Pairs with the release in weft_ring_commit. */
    uint64_t mark = atomic_load_explicit(place, memory_order_acquire);
    if (mark >> WEFT_RING_LAP_SHIFT != weft_ring_lap(ring, head)) return false;
    frame->bytes = (unsigned char *)place + WEFT_RING_MARK;
    frame->size = (uint16_t)mark;
    frame->writer = (uint16_t)(mark >> WEFT_RING_WRITER_SHIFT);
    frame->span = (mark >> WEFT_RING_LINES_SHIFT & 0x7ff) * WEFT_CACHE_LINE;
    return true;
}

/* A hint: whether the frame after the one that weft_ring_peek found is ready too. */
static inline bool weft_ring_has_next(const struct weft_ring *ring,
                                      const struct weft_ring_frame *frame) {
    /* Relaxed: weft_ring_peek looks again. */
    uint64_t next = atomic_load_explicit(&ring->head, memory_order_relaxed) + frame->span;
    uint64_t mark = atomic_load_explicit(weft_ring_mark_at(ring, next), memory_order_relaxed);
    return mark >> WEFT_RING_LAP_SHIFT == weft_ring_lap(ring, next);
}

static inline bool weft_ring_is_sound(const struct weft_ring *ring,
                                      const struct weft_ring_frame *frame) {
    return WEFT_RING_MARK + frame->size <= frame->span &&
           frame->span <= WEFT_RING_MARK + weft_ring_max_frame(ring->capacity);
}

/* Moves past the frame that weft_ring_peek found. */
static inline void weft_ring_consume(struct weft_ring *ring, const struct weft_ring_frame *frame) {
    uint64_t head = atomic_load_explicit(&ring->head, memory_order_relaxed);
    if (frame->span > WEFT_CACHE_LINE) weft_ring_scrub(ring, head, frame->span);
    head += frame->span;
    atomic_store_explicit(&ring->head, head, memory_order_relaxed);
    if (head - ring->known_freed < ring->capacity / WEFT_RING_BATCHES) return;
    ring->known_freed = head;
    /* Pairs with the acquire in weft_ring_has_room: writers reuse only what was read. */
    atomic_store_explicit(ring->freed, head, memory_order_release);
}

/* Whether every reserved frame has been consumed. Any thread of the reader may ask: an old head
 * errs towards false. */
static inline bool weft_ring_is_idle(const struct weft_ring *ring) {
    /* Pairs with the reservation in weft_ring_reserve. */
    return atomic_load_explicit(ring->tail, memory_order_seq_cst) ==
           atomic_load_explicit(&ring->head, memory_order_relaxed);
}

#endif

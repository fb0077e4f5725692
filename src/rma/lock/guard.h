/* What guards one rank's part of a window. It lives in the node's shared memory. */
#ifndef WEFT_RMA_LOCK_GUARD_H
#define WEFT_RMA_LOCK_GUARD_H

#include "base/bytes.h"
#include "rma/lock/word.h"

#include <stdalign.h>

enum { WEFT_STRIPES = 16, WEFT_STRIPE_BYTES = 16384 };

/* A neighbour's slot holds one of these; with WAITING, also its ticket. */
enum { WEFT_SLOT_READING = 1 << 29, WEFT_SLOT_WAITING = 1 << 30 };

struct weft_stripe {
    alignas(WEFT_CACHE_LINE) atomic_bool locked;
};

struct weft_guard {
    /* Accumulates hold the stripes of the offsets that they touch. */
    struct weft_stripe stripes[WEFT_STRIPES];
    weft_lock_word lock;
    atomic_int writer;        /* for reports: the job rank that last held the lock exclusively */
    _Atomic uint32_t slots[]; /* one for each rank of the window on this node */
};

static inline size_t weft_guard_size(size_t neighbours) {
    return weft_round_up(offsetof(struct weft_guard, slots) + neighbours * sizeof(uint32_t),
                         WEFT_CACHE_LINE);
}

#endif

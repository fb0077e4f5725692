/* A guard is the block of shared memory that protects one rank's part of a window: its lock, and
 * the spin locks that make accumulates atomic. The rank's neighbours, which are the window's ranks
 * on its node, map it and take these locks themselves. */
#ifndef WEFT_RMA_LOCK_GUARD_H
#define WEFT_RMA_LOCK_GUARD_H

#include "base/bytes.h"
#include "rma/lock/word.h"

#include <stdalign.h>

enum { WEFT_STRIPES = 16, WEFT_STRIPE_BYTES = 16384 };

/* Each neighbour says in a slot what it does with the lock, so that it can be woken, and named in
 * reports. A slot holds 0 or one of these. */
enum {
    WEFT_SLOT_RESERVED = 1 << 28, /* has reserved a share, and waits for the writer to leave */
    WEFT_SLOT_READING = 1 << 29,
    WEFT_SLOT_QUEUED = 1 << 30 /* with its ticket in the low bits */
};

struct weft_stripe {
    alignas(WEFT_CACHE_LINE) atomic_bool locked;
};

/* What the guard's own rank does as an origin, for the gate; see gate_switch.c. */
struct weft_gate_flags {
    /* Exclusive locks that it holds or has asked for, on any target. Only it writes this. */
    alignas(WEFT_CACHE_LINE) _Atomic uint32_t exclusive_locks;
    /* 0, or 1 + the rank of the neighbour that has told it to use the gate. */
    _Atomic uint32_t switched_by;
    bool is_awaited; /* by that neighbour, which alone uses this */
};

struct weft_guard {
    /* Accumulates hold the stripes of the offsets that they touch. */
    struct weft_stripe stripes[WEFT_STRIPES];
    struct weft_gate_flags gate_flags;
    weft_lock_word lock;
    atomic_int writer; /* for reports: the job rank that last held the lock exclusively */
    /* Remote origins that have reserved a share, and that the guard's rank has yet to call back. */
    _Atomic uint32_t remote_reservations;
    _Atomic uint32_t slots[]; /* one for each neighbour */
};

static inline size_t weft_guard_size(size_t neighbours) {
    return weft_round_up(offsetof(struct weft_guard, slots) + neighbours * sizeof(uint32_t),
                         WEFT_CACHE_LINE);
}

#endif

/* Accumulates on memory that this process can reach, atomic per element. */
#ifndef WEFT_RMA_ACCESS_ATOMICS_H
#define WEFT_RMA_ACCESS_ATOMICS_H

#include "data/cursor.h"
#include "data/kernels.h"
#include "rma/lock/guard.h"

/* A part is divided into stripes of WEFT_STRIPE_BYTES, which share WEFT_STRIPES spin locks. Whoever
 * updates an element holds the locks of all its bytes. That one rule covers words and arrays, and
 * local and remote origins. None of this needs the worker's lock. */

void weft_stripe_wait(struct weft_stripe *stripe);

static inline bool weft_stripe_try_lock(struct weft_stripe *stripe) {
    /* Pairs with the release in weft_stripe_unlock. */
    return !atomic_exchange_explicit(&stripe->locked, true, memory_order_acquire);
}

static inline void weft_stripe_lock(struct weft_stripe *stripe) {
    while (!weft_stripe_try_lock(stripe)) weft_stripe_wait(stripe);
}

static inline void weft_stripe_unlock(struct weft_stripe *stripe) {
    /* Pairs with the acquire in weft_stripe_try_lock. */
    atomic_store_explicit(&stripe->locked, false, memory_order_release);
}

static inline unsigned weft_stripe_index(uint64_t offset) {
    return offset / WEFT_STRIPE_BYTES % WEFT_STRIPES;
}

static inline size_t weft_stripe_room(uint64_t offset) {
    return WEFT_STRIPE_BYTES - offset % WEFT_STRIPE_BYTES;
}

/* A series of updates, which keeps its stripes for as long as they are the right ones. */
struct weft_updater {
    struct weft_guard *guard;
    char *base;
    unsigned held; /* one bit per stripe */
};

/* Cheaper than one stripe at a time for many scattered elements. */
void weft_updater_hold_all(struct weft_updater *updater);
void weft_updater_release(struct weft_updater *updater);

/* `source` is null for WEFT_NO_OP and `result` for a plain accumulate. */
void weft_update(struct weft_updater *updater, uint64_t offset, size_t bytes, weft_type type,
                 weft_op op, const char *source, char *result);
void weft_update_swap(struct weft_updater *updater, uint64_t offset, size_t width,
                      const void *expected, const void *desired, void *result);
void weft_update_signal(struct weft_updater *updater, uint64_t offset, uint64_t value, weft_op op);

#endif

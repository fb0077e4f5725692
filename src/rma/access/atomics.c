#include "rma/access/atomics.h"

#include "base/clock.h"

enum { SPINS_BEFORE_YIELD = 64 };

void weft_stripe_wait(struct weft_stripe *stripe) {
    /* Relaxed: the exchange that follows is what acquires. */
    for (int spins = 0; atomic_load_explicit(&stripe->locked, memory_order_relaxed);) {
        if (spins < SPINS_BEFORE_YIELD) {
            spins++;
            weft_pause();
        } else {
            weft_yield();
        }
    }
}

void weft_updater_release(struct weft_updater *updater) {
    for (; updater->held; updater->held &= updater->held - 1)
        weft_stripe_unlock(&updater->guard->stripes[__builtin_ctz(updater->held)]);
}

/* Stripes are taken in rising order and from none held, so updaters cannot deadlock. */
static void hold(struct weft_updater *updater, unsigned stripes) {
    if ((updater->held & stripes) == stripes) return;
    weft_updater_release(updater);
    for (unsigned left = stripes; left; left &= left - 1)
        weft_stripe_lock(&updater->guard->stripes[__builtin_ctz(left)]);
    updater->held = stripes;
}

/* For at most a stripe's worth of bytes. */
static char *hold_range(struct weft_updater *updater, uint64_t offset, size_t bytes) {
    hold(updater, 1U << weft_stripe_index(offset) | 1U << weft_stripe_index(offset + bytes - 1));
    return weft_at(updater->base, (int64_t)offset);
}

void weft_updater_hold_all(struct weft_updater *updater) {
    hold(updater, (1U << WEFT_STRIPES) - 1);
}

void weft_update(struct weft_updater *updater, uint64_t offset, size_t bytes, weft_type type,
                 weft_op op, const char *source, char *result) {
    size_t width = weft_types[type].width;
    for (size_t done = 0, piece; done < bytes; done += piece) {
        /* Up to the stripe's end, or else the one element that straddles it. */
        size_t count = weft_max(weft_min(bytes - done, weft_stripe_room(offset + done)) / width, 1);
        piece = count * width;
        char *memory = hold_range(updater, offset + done, piece);
        if (result) weft_copy(result + done, memory, piece);
        if (op != WEFT_NO_OP) weft_kernels[type][op](memory, memory, source + done, count);
    }
}

void weft_update_swap(struct weft_updater *updater, uint64_t offset, size_t width,
                      const void *expected, const void *desired, void *result) {
    char before[WEFT_WIDEST_ELEMENT]; /* `result` may be one of the other two */
    char *memory = hold_range(updater, offset, width);
    memcpy(before, memory, width);
    if (memcmp(before, expected, width) == 0) weft_copy(memory, desired, width);
    memcpy(result, before, width);
}

void weft_update_signal(struct weft_updater *updater, uint64_t offset, uint64_t value, weft_op op) {
    _Atomic uint64_t *signal = (_Atomic uint64_t *)hold_range(updater, offset, sizeof value);
    /* Relaxed: the stripe orders it. */
    if (op == WEFT_SUM) value += atomic_load_explicit(signal, memory_order_relaxed);
    /* Publishes the data to the load in weft_signal_wait, and is the fence before the wake-up. */
    atomic_store(signal, value);
}

/* How a rank's threads sleep and are woken: a futex event count for each kind of sleeper, in shared
 * memory. All zero is a quiet bell. Any thread may call anything; ringing and knocking are safe in
 * a signal handler. tests/spin/sleep.pml is a model. */
#ifndef WEFT_SHM_BELL_H
#define WEFT_SHM_BELL_H

#include "base/transport.h"

#include <stdatomic.h>

struct weft_bell {
    _Atomic uint32_t armed;    /* a set of sleepers */
    _Atomic uint32_t rings[2]; /* the futex word of each sleeper */
    _Atomic uint32_t knocks;
};

/* Sets of sleepers. */
enum {
    WEFT_BELL_PROGRAM = 1 << WEFT_SLEEPER_PROGRAM,
    WEFT_BELL_HELPER = 1 << WEFT_SLEEPER_HELPER,
    WEFT_BELL_BOTH = WEFT_BELL_PROGRAM | WEFT_BELL_HELPER
};

/* Ends with a full fence, after which the caller checks once more what it waits for. Returns the
 * ticket for weft_bell_sleep. */
uint32_t weft_bell_arm(struct weft_bell *bell, enum weft_sleeper who);
void weft_bell_sleep(struct weft_bell *bell, enum weft_sleeper who, uint32_t ticket,
                     uint64_t timeout_ns);

/* The set to ring after a change that was sequentially consistent or followed by a full fence. */
static inline uint32_t weft_bell_armed(struct weft_bell *bell) {
    /* Pairs with the fence in weft_bell_arm. */
    return atomic_load_explicit(&bell->armed, memory_order_seq_cst);
}

/* Wakes and disarms those of the set that are armed. */
void weft_bell_ring(struct weft_bell *bell, uint32_t sleepers);

/* Ends the helper's present or next sleep or doze, armed or not. */
void weft_bell_knock(struct weft_bell *bell);

/* Returns whether there was a knock since the last doze returned. */
bool weft_bell_doze(struct weft_bell *bell, uint64_t timeout_ns);

#endif

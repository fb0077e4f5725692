/* How a rank's threads sleep and are woken: a futex event count for each kind of sleeper, in shared
 * memory. All zero is a quiet doorbell. Any thread may call anything; ringing and unparking are
 * safe in a signal handler. tests/spin/sleep.pml and unpark.pml are models. */
#ifndef WEFT_SHM_DOORBELL_H
#define WEFT_SHM_DOORBELL_H

#include "transport/transport.h"

#include <stdatomic.h>

struct weft_doorbell {
    _Atomic uint32_t armed;    /* a set of sleepers */
    _Atomic uint32_t rings[2]; /* the futex word of each sleeper */
    _Atomic uint32_t unparks;
};

/* Sets of sleepers. */
enum {
    WEFT_DOORBELL_PROGRAM = 1 << WEFT_SLEEPER_PROGRAM,
    WEFT_DOORBELL_PROGRESS = 1 << WEFT_SLEEPER_PROGRESS,
    WEFT_DOORBELL_BOTH = WEFT_DOORBELL_PROGRAM | WEFT_DOORBELL_PROGRESS
};

/* Ends with a full fence, after which the caller checks once more what it waits for. Returns the
 * ticket for weft_doorbell_sleep. */
uint32_t weft_doorbell_arm(struct weft_doorbell *doorbell, enum weft_sleeper who);
void weft_doorbell_sleep(struct weft_doorbell *doorbell, enum weft_sleeper who, uint32_t ticket,
                         uint64_t timeout_ns);

/* The sleepers that are armed. Ask after making the change that they may be waiting for, which must
 * be sequentially consistent or be followed by a full fence. */
static inline uint32_t weft_doorbell_armed(struct weft_doorbell *doorbell) {
    /* Pairs with the fence in weft_doorbell_arm. */
    return atomic_load_explicit(&doorbell->armed, memory_order_seq_cst);
}

/* Wakes and disarms those of the set that are armed. */
void weft_doorbell_ring(struct weft_doorbell *doorbell, uint32_t sleepers);

/* Ends the progress thread's present or next sleep or park, armed or not. */
void weft_doorbell_unpark(struct weft_doorbell *doorbell);

/* Returns whether there was an unpark since the last park returned. */
bool weft_doorbell_park(struct weft_doorbell *doorbell, uint64_t timeout_ns);

#endif

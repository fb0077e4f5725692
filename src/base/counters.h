/* The counters behind weft/counters.h. */
#ifndef WEFT_BASE_COUNTERS_H
#define WEFT_BASE_COUNTERS_H

#include <stdatomic.h>
#include <stdint.h>

enum weft_counter {
    WEFT_COUNT_SHM_FRAMES_SENT,
    WEFT_COUNT_SHM_BYTES_SENT,
    WEFT_COUNT_SHM_FRAMES_RECEIVED,
    WEFT_COUNT_SHM_BYTES_RECEIVED,
    WEFT_COUNT_SHM_DIRECT_TRANSFERS,
    WEFT_COUNT_SHM_DIRECT_BYTES,
    WEFT_COUNT_FABRIC_FRAMES_SENT,
    WEFT_COUNT_FABRIC_BYTES_SENT,
    WEFT_COUNT_FABRIC_FRAMES_RECEIVED,
    WEFT_COUNT_FABRIC_BYTES_RECEIVED,
    WEFT_COUNT_FABRIC_DIRECT_TRANSFERS,
    WEFT_COUNT_FABRIC_DIRECT_BYTES,
    WEFT_COUNT_FRAMES_DROPPED,
    WEFT_COUNT_CREDIT_FRAMES,
    WEFT_COUNT_CREDIT_STALLS,
    WEFT_COUNT_FRAGMENTS,
    WEFT_COUNT_FRAGMENT_OPERATIONS,
    WEFT_COUNT_FRAGMENT_MEMORY_PEAK,
    WEFT_COUNT_LOCK_WAITS,
    WEFT_COUNT_LOCK_WAIT_NS,
    WEFT_COUNT_LOCKS_GRANTED,
    WEFT_COUNT_LOCKS_QUEUED,
    WEFT_COUNT_LOCKS_QUEUED_WITHOUT_DATA,
    WEFT_COUNT_LOCKS_DROPPED,
    WEFT_COUNT_UNMATCHED_MEMORY_PEAK,
    WEFT_COUNT_SLEEPS,
    WEFT_COUNT_SLEEP_NS,
    WEFT_COUNT_HELPER_TURNS,
    WEFT_COUNT_FABRIC_REGISTRATIONS,
    WEFT_COUNT_FABRIC_RESENDS,
    WEFT_COUNT_FABRIC_RESETS,
    WEFT_COUNT_FABRIC_FAILOVERS,
    WEFT_COUNTERS
};

extern _Atomic uint64_t weft_counters[WEFT_COUNTERS] __attribute__((visibility("hidden")));

/* Writers hold the worker's lock, so a load and a store suffice. Relaxed: they order nothing. */
static inline void weft_count(enum weft_counter counter, uint64_t amount) {
    uint64_t value = atomic_load_explicit(&weft_counters[counter], memory_order_relaxed);
    atomic_store_explicit(&weft_counters[counter], value + amount, memory_order_relaxed);
}

static inline void weft_count_peak(enum weft_counter counter, uint64_t value) {
    if (value > atomic_load_explicit(&weft_counters[counter], memory_order_relaxed))
        atomic_store_explicit(&weft_counters[counter], value, memory_order_relaxed);
}

#endif

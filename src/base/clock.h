/* Time, and giving way to other threads. */
#ifndef WEFT_BASE_CLOCK_H
#define WEFT_BASE_CLOCK_H

#include <stdint.h>

#define WEFT_FOREVER UINT64_MAX

/* Monotonic nanoseconds. */
uint64_t weft_clock_ns(void);

/* Up to a scheduler tick behind, but never at the cost of a system call. */
uint64_t weft_coarse_clock_ns(void);

/* Offers the core to another thread. */
void weft_yield(void);

/* Sleeps about this long. Only for start-up and endings, where no transport can wake a thread. */
void weft_sleep_ns(uint64_t nanoseconds);

/* One turn of a spin loop. */
static inline void weft_pause(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

#endif

#include "base/clock.h"

#include "weft/common.h"

#include <sched.h>
#include <time.h>

static uint64_t read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

uint64_t weft_clock_ns(void) { return read_clock(CLOCK_MONOTONIC); }

uint64_t weft_coarse_clock_ns(void) { return read_clock(CLOCK_MONOTONIC_COARSE); }

double weft_time(void) { return 1e-9 * (double)weft_clock_ns(); }

void weft_yield(void) { sched_yield(); }

void weft_sleep_ns(uint64_t nanoseconds) {
    struct timespec time = {(time_t)(nanoseconds / 1000000000U), (long)(nanoseconds % 1000000000U)};
    nanosleep(&time, NULL);
}

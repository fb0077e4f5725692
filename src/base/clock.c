#include "base/clock.h"

#include "weft/common.h"

#include <sched.h>
#include <time.h>

uint64_t weft_clock_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

double weft_time(void) { return 1e-9 * (double)weft_clock_ns(); }

void weft_yield(void) { sched_yield(); }

void weft_sleep_ns(uint64_t nanoseconds) {
    struct timespec time = {(time_t)(nanoseconds / 1000000000U), (long)(nanoseconds % 1000000000U)};
    nanosleep(&time, NULL);
}

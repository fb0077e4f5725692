/* What the library gets from the system, as the simulation provides it. */
#include "program.h"

#include "base/clock.h"
#include "data/kernels.h"
#include "dispatch/dispatch.h"
#include "dispatch/engine.h"
#include "dispatch/internal.h"
#include "dispatch/progress.h"

#include <stdlib.h>

/* What malloc and calloc are renamed to in the files that make windows and teams. */
void *failing_malloc(size_t bytes);
void *failing_calloc(size_t count, size_t size);

void *failing_malloc(size_t bytes) { return sim_allocation_fails() ? NULL : malloc(bytes); }

void *failing_calloc(size_t count, size_t size) {
    return sim_allocation_fails() ? NULL : calloc(count, size);
}

uint64_t weft_clock_ns(void) { return sim_now(); }
void weft_yield(void) { sim_pass(200); }

/* There are no helper threads: a computing rank takes the helper's turns itself, and the simulated
 * transport wakes a sleeper for the fabric too. */
void weft_helper_watch(void) {}
bool weft_helper_cover_fabric(void) { return true; }

/* Loses its core between the load and the store, which only the stripes make harmless. */
static void interrupted_sum(void *target, const void *source, size_t count) {
    for (size_t i = 0; i < count; i++) {
        int64_t sum = ((int64_t *)target)[i] + ((const int64_t *)source)[i];
        if (sim_random(16) == 0) sim_pass(1000);
        ((int64_t *)target)[i] = sum;
    }
}

void interrupt_sums(void) { weft_kernels[WEFT_INT64][WEFT_SUM] = interrupted_sum; }

void compute(uint64_t nanoseconds) {
    struct weft_transport *near = weft_job.near;
    weft_thread.is_helper = true;
    for (uint64_t end = sim_now() + nanoseconds, now; (now = sim_now()) < end;) {
        REQUIRE(weft_engine_try_claim());
        uint32_t ticket;
        bool armed = !weft_poll_as_helper() && near->ops->arm(near, WEFT_SLEEPER_PROGRESS, &ticket);
        uint64_t timeout = end - now;
        if (weft_has_timed_work()) timeout = weft_min(timeout, weft_settings.helper_delay);
        weft_engine_unclaim();
        if (armed) near->ops->sleep(near, WEFT_SLEEPER_PROGRESS, ticket, timeout);
    }
    weft_thread.is_helper = false;
}

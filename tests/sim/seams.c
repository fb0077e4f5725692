/* What the library gets from the system, as the simulation provides it. */
#include "program.h"

#include "base/clock.h"
#include "data/kernels.h"
#include "dispatch/dispatch.h"
#include "dispatch/internal.h"

#include <stdlib.h>

/* What malloc and calloc are renamed to in the files that make windows and teams. */
void *failing_malloc(size_t bytes);
void *failing_calloc(size_t count, size_t size);

void *failing_malloc(size_t bytes) { return sim_allocation_fails() ? NULL : malloc(bytes); }

void *failing_calloc(size_t count, size_t size) {
    return sim_allocation_fails() ? NULL : calloc(count, size);
}

uint64_t weft_clock_ns(void) { return sim_now(); }
uint64_t weft_coarse_clock_ns(void) { return sim_now(); }
void weft_yield(void) { sim_pass(200); }

/* There are no progress threads: a computing rank takes their turns itself, and the simulated
 * transport wakes a sleeper for the network too. */
void weft_ensure_progress(struct weft_worker *worker) { (void)worker; }
weft_status weft_progress_threads_add_network(struct weft_worker *worker) {
    (void)worker;
    return WEFT_OK;
}
bool weft_hand_over_network(struct weft_worker *worker) { return worker->network != NULL; }

/* Loses its core between the load and the store, which only the stripes make harmless. */
static void interrupted_sum(void *result, const void *left, const void *right, size_t count) {
    for (size_t i = 0; i < count; i++) {
        int64_t sum = ((const int64_t *)left)[i] + ((const int64_t *)right)[i];
        if (sim_random(16) == 0) sim_pass(1000);
        ((int64_t *)result)[i] = sum;
    }
}

void interrupt_sums(void) { weft_kernels[WEFT_INT64][WEFT_SUM] = interrupted_sum; }

void compute(uint64_t nanoseconds) {
    struct weft_worker *worker = weft_call_worker();
    struct weft_transport *node = worker->node;
    for (uint64_t end = sim_now() + nanoseconds, now; (now = sim_now()) < end;) {
        REQUIRE(weft_worker_try_claim(worker));
        uint32_t ticket;
        bool armed = !weft_poll_in_background(worker) &&
                     node->ops->arm(node, WEFT_SLEEPER_PROGRESS, &ticket);
        uint64_t timeout = weft_min(end - now, weft_time_to_next_timer(worker));
        if (weft_needs_polling(worker)) timeout = weft_min(timeout, weft_settings.helper_delay);
        weft_worker_unclaim(worker);
        if (armed) node->ops->sleep(node, WEFT_SLEEPER_PROGRESS, ticket, timeout);
    }
}

/* Start-up counts only this job's ranks. Other threads, other jobs and a CPU quota show as time in
 * which a polling thread did not run. Each such loss is a debt of several times its length, which
 * passing time pays off. Waits sleep while the debt is more than a daemon's brief visit leaves. */
#include "dispatch/core.h"

#include "base/bytes.h"
#include "base/clock.h"
#include "dispatch/lock.h"

#include <time.h>

enum {
    SAMPLE_INTERVAL_NS = 1000000,
    DEBT_PER_LOSS = 8,
    TOLERATED_DEBT_NS = DEBT_PER_LOSS * 4000000,
    LARGEST_DEBT_NS = 500000000 /* a process that was stopped has lost any amount */
};

static struct weft_core_sample take_sample(void) {
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (struct weft_core_sample){weft_clock_ns(),
                                     (uint64_t)used.tv_sec * 1000000000U + (uint64_t)used.tv_nsec};
}

bool weft_core_may_poll(const struct weft_worker *worker, uint64_t now) {
    const struct weft_waits *waits = &worker->waits;
    /* Several threads that polled would only take the lock from each other. */
    return waits->keep_polling && waits->waiters == 1 &&
           waits->debt_ends <= now + TOLERATED_DEBT_NS;
}

void weft_core_offer(struct weft_worker *worker, struct weft_core_sample *sample) {
    if (sample->time == 0) *sample = take_sample();
    /* The lock too, since the thread that ends the job cannot ask for it. */
    weft_worker_yield(worker);
    if (weft_clock_ns() - sample->time < SAMPLE_INTERVAL_NS) return;
    struct weft_core_sample before = *sample;
    *sample = take_sample();
    uint64_t passed = sample->time - before.time;
    uint64_t lost = passed - weft_min(passed, sample->cpu_time - before.cpu_time);
    uint64_t ends = weft_max(worker->waits.debt_ends, sample->time) + DEBT_PER_LOSS * lost;
    worker->waits.debt_ends = weft_min(ends, sample->time + LARGEST_DEBT_NS);
}

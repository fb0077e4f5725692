/* Tasks and timers: how work goes on from progress, where nothing may wait. With the worker's lock
 * held. */
#ifndef WEFT_DISPATCH_TASK_H
#define WEFT_DISPATCH_TASK_H

#include "dispatch/worker.h"

struct weft_task {
    struct weft_link link;
    /* Returns whether it got anything done. */
    bool (*run)(struct weft_task *task);
    /* Runs only on the program's threads, outside any handler, and may let go of the lock to call
     * the program. Such a task must not be freed while the worker runs. */
    bool calls_program;
};

/* An added task runs at every poll until it is removed, and keeps sleeps short meanwhile. Each does
 * nothing if it has been done already. A task may remove itself while it runs. */
void weft_task_add(struct weft_worker *worker, struct weft_task *task);
void weft_task_remove(struct weft_worker *worker, struct weft_task *task);

/* A deferred task runs once: at the program's next poll or wait, or else after WEFT_HELPER_DELAY or
 * a few times that. It sends a buffer that was left open in case more would join it. */
void weft_task_defer(struct weft_worker *worker, struct weft_task *task);
void weft_task_cancel(struct weft_worker *worker, struct weft_task *task);

/* A timer fires once, from the first poll after its time. A waiting thread wakes in time for
 * it; while the program computes, it may be late by a few times WEFT_HELPER_DELAY. */
struct weft_timer {
    struct weft_link link;
    uint64_t deadline;
    /* May start the timer again, or free it. Returns whether more work is likely to follow soon,
     * which makes waiting threads spin for a while instead of going back to sleep. */
    bool (*fire)(struct weft_timer *timer);
};

/* Starting a timer that runs moves its deadline. Stopping one that does not run does nothing. */
void weft_timer_start(struct weft_worker *worker, struct weft_timer *timer, uint64_t delay_ns);
void weft_timer_stop(struct weft_worker *worker, struct weft_timer *timer);

#endif

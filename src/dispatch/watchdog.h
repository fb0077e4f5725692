/* The watchdog saves a rank that owns its core the looks of the node's progress thread, each of
 * which takes the core from the program. It is a timer that unparks that thread, and that the
 * program's waits push back. So it rings only once the program has stopped waiting.
 *
 * Nothing stops the timer but its ring. While it runs, a look is therefore sure to come unless the
 * program polls for itself, and no thread needs a timeout or an unpark for that. A futex's timeout
 * cannot be pushed back, so a thread of its own waits for the timer. tests/spin/watchdog.pml is a
 * model. With the worker's lock held, unless noted. */
#ifndef WEFT_DISPATCH_WATCHDOG_H
#define WEFT_DISPATCH_WATCHDOG_H

#include "base/settings.h"
#include "dispatch/worker.h"

enum { WEFT_LONGEST_PARK_IN_DELAYS = 4 };

/* The longest that a program stays away before the node's thread looks, with or without it. */
static inline uint64_t weft_longest_park(void) {
    return WEFT_LONGEST_PARK_IN_DELAYS * weft_settings.helper_delay;
}

/* With the lock, or while no progress thread runs. */
weft_status weft_watchdog_start(struct weft_worker *worker);

/* Without the lock, once the progress threads have stopped. There need not be a watchdog. */
void weft_watchdog_stop(struct weft_worker *worker);

/* For a wait, which has just polled. */
void weft_watchdog_postpone(struct weft_worker *worker, uint64_t now);

/* Makes sure that it runs, without postponing it. */
void weft_watchdog_ensure(struct weft_worker *worker);

/* Without the lock: whether a ring is still to come. */
bool weft_watchdog_is_running(const struct weft_watchdog *watchdog);

/* Without the lock. If it has rung since the last call, `polls` becomes the program's count of
 * polls when a wait last postponed it. */
void weft_watchdog_take_ring(struct weft_watchdog *watchdog, uint64_t *polls);

#endif

/* The alarm wakes the network's progress thread soon after the program has left the library. A rank
 * on another node cannot unpark that thread, and would otherwise wait for one of its rare looks.
 *
 * The program postpones the alarm while it communicates, which costs a system call now and then.
 * So it does that only a limited number of times after a progress thread was last needed, and a
 * program that polls for itself soon pays nothing. The alarm only ever makes service earlier: no
 * progress depends on it. With the worker's lock held, unless noted. */
#ifndef WEFT_DISPATCH_ALARM_H
#define WEFT_DISPATCH_ALARM_H

#include "dispatch/worker.h"

/* Without the lock, while no progress thread runs. Opening returns 0 or an errno. */
int weft_alarm_open(struct weft_alarm *alarm);
void weft_alarm_close(struct weft_alarm *alarm);

/* For a progress thread that has found the program outside the library, and wants to know whether
 * it stays there. */
void weft_alarm_set(struct weft_worker *worker);

/* A progress thread has been needed while the program stayed away. */
void weft_alarm_renew(struct weft_alarm *alarm);

/* For a wait that goes on: the program polls for itself. */
void weft_alarm_cancel(struct weft_alarm *alarm, uint64_t now);

void weft_alarm_postpone_slowly(struct weft_worker *worker);

/* The program is in the library now, and may be about to leave it for long. */
static inline void weft_alarm_postpone(struct weft_worker *worker) {
    if (worker->progress_threads.alarm.budget > 0) weft_alarm_postpone_slowly(worker);
}

/* Without the lock: takes a ring from the alarm's descriptor, and returns whether there was one.
 * `polls` becomes the program's count of polls when the alarm was last set or postponed. */
bool weft_alarm_take_ring(struct weft_alarm *alarm, uint64_t *polls);

#endif

#include "dispatch/alarm.h"

#include "base/clock.h"
#include "base/settings.h"
#include "dispatch/internal.h"

#include <errno.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum {
    LONGEST_DELAY_NS = 100000,
    FULL_BUDGET = 128, /* in settings of the timer */
    COST_OF_RING = 16, /* it takes the core from the program twice */
    SECOND = 1000 * 1000 * 1000
};

int weft_alarm_open(struct weft_alarm *alarm) {
    *alarm = (struct weft_alarm){.fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)};
    if (alarm->fd < 0) return errno;
    weft_alarm_renew(alarm);
    return 0;
}

void weft_alarm_close(struct weft_alarm *alarm) {
    if (alarm->fd >= 0) close(alarm->fd);
    *alarm = (struct weft_alarm){.fd = -1};
}

/* The alarm rings once the program has stayed away for between half of this and all of it. */
static uint64_t alarm_delay(void) { return weft_min(weft_settings.helper_delay, LONGEST_DELAY_NS); }

/* A delay of 0 stops it. */
static void set_timer(struct weft_alarm *alarm, uint64_t now, uint64_t delay) {
    struct itimerspec timer = {.it_value = {(time_t)(delay / SECOND), (long)(delay % SECOND)}};
    timerfd_settime(alarm->fd, 0, &timer, NULL);
    alarm->deadline = delay ? now + delay : 0;
}

static void note_polls(struct weft_worker *worker) {
    /* Relaxed: an old value only makes the program seem active. */
    atomic_store_explicit(&worker->progress_threads.alarm.polls, weft_poll_count(worker),
                          memory_order_relaxed);
}

void weft_alarm_set(struct weft_worker *worker) {
    note_polls(worker);
    set_timer(&worker->progress_threads.alarm, weft_clock_ns(), alarm_delay());
}

void weft_alarm_renew(struct weft_alarm *alarm) { alarm->budget = FULL_BUDGET; }

static void spend(struct weft_alarm *alarm, uint64_t now) {
    bool has_rung = alarm->deadline != 0 && alarm->deadline <= now;
    alarm->budget -= (unsigned)weft_min(alarm->budget, has_rung ? COST_OF_RING : 1);
}

void weft_alarm_cancel(struct weft_alarm *alarm, uint64_t now) {
    if (alarm->deadline == 0 || alarm->deadline > now + alarm_delay() / 2) return;
    spend(alarm, now);
    set_timer(alarm, now, 0);
}

void weft_alarm_postpone_slowly(struct weft_worker *worker) {
    struct weft_alarm *alarm = &worker->progress_threads.alarm;
    uint64_t now = weft_clock_ns(), delay = alarm_delay();
    note_polls(worker);
    if (alarm->deadline > now + delay / 2) return;
    spend(alarm, now);
    set_timer(alarm, now, alarm->budget > 0 ? delay : 0);
}

bool weft_alarm_take_ring(struct weft_alarm *alarm, uint64_t *polls) {
    uint64_t rings;
    if (read(alarm->fd, &rings, sizeof rings) != sizeof rings) return false;
    /* Relaxed: see note_polls. */
    *polls = atomic_load_explicit(&alarm->polls, memory_order_relaxed);
    return true;
}

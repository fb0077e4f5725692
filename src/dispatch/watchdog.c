#include "dispatch/watchdog.h"

#include "base/clock.h"
#include "base/error.h"
#include "dispatch/internal.h"

#include <errno.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum { SECOND = 1000 * 1000 * 1000 };

static void set_timer(struct weft_watchdog *watchdog, uint64_t deadline) {
    struct itimerspec timer = {
        .it_value = {(time_t)(deadline / SECOND), (long)(deadline % SECOND)}};
    timerfd_settime(watchdog->fd, TFD_TIMER_ABSTIME, &timer, NULL);
    /* Afterwards, so that whoever reads a deadline finds the timer set. */
    atomic_store(&watchdog->deadline, deadline);
}

static void *run(void *argument) {
    struct weft_worker *worker = argument;
    struct weft_progress_threads *threads = &worker->progress_threads;
    weft_ask_for_short_slices();
    while (!atomic_load(&threads->stopping)) {
        uint64_t rings;
        if (read(threads->watchdog.fd, &rings, sizeof rings) != sizeof rings) continue;
        atomic_store(&threads->watchdog.has_rung, true);
        worker->node->node_ops->unpark(worker->node, worker->job.rank);
    }
    return NULL;
}

weft_status weft_watchdog_start(struct weft_worker *worker) {
    struct weft_watchdog *watchdog = &worker->progress_threads.watchdog;
    watchdog->fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    if (watchdog->fd < 0) return weft_fail_errno(errno, "cannot make a timer descriptor");
    weft_status status =
        weft_start_progress_thread(worker, &watchdog->thread, run, "weft-watchdog");
    if (status != WEFT_OK) close(watchdog->fd);
    watchdog->is_on = status == WEFT_OK;
    return status;
}

void weft_watchdog_stop(struct weft_worker *worker) {
    struct weft_watchdog *watchdog = &worker->progress_threads.watchdog;
    if (!watchdog->is_on) return;
    watchdog->is_on = false;
    set_timer(watchdog, weft_clock_ns());
    pthread_join(watchdog->thread, NULL);
    close(watchdog->fd);
}

void weft_watchdog_postpone(struct weft_worker *worker, uint64_t now) {
    struct weft_watchdog *watchdog = &worker->progress_threads.watchdog;
    /* A thread that sleeps needs the network watched, however often another one waits. */
    if (worker->waits.sleepers > 0) return;
    /* Relaxed: an old value only makes the program seem active. */
    atomic_store_explicit(&watchdog->polls, weft_poll_count(worker), memory_order_relaxed);
    if (atomic_load(&watchdog->deadline) > now + weft_longest_park() / 2) return;
    set_timer(watchdog, now + weft_longest_park());
    /* The look that this puts off would have read the network, which few polls do if it is cold. */
    weft_include_network(worker);
}

void weft_watchdog_ensure(struct weft_worker *worker) {
    struct weft_watchdog *watchdog = &worker->progress_threads.watchdog;
    if (!weft_watchdog_is_running(watchdog))
        set_timer(watchdog, weft_clock_ns() + weft_longest_park());
}

bool weft_watchdog_is_running(const struct weft_watchdog *watchdog) {
    uint64_t deadline = atomic_load(&watchdog->deadline);
    return deadline != 0 && deadline > weft_clock_ns();
}

void weft_watchdog_take_ring(struct weft_watchdog *watchdog, uint64_t *polls) {
    /* Relaxed: see weft_watchdog_postpone. */
    if (atomic_exchange(&watchdog->has_rung, false))
        *polls = atomic_load_explicit(&watchdog->polls, memory_order_relaxed);
}

/* The threads that serve other ranks while the program computes. No thread can sleep on both a
 * futex and the network's descriptor, so there is one for each transport.
 *
 * The node's thread sleeps on the node's queue, and is the one that wakes for timed work. While the
 * program polls for itself, that thread parks, so that the program's traffic does not wake it, and
 * looks now and then whether the program still polls. The network's thread sleeps on the network
 * when the node's thread, a sleeping program or the alarm asks it to. When it finds the program
 * active it parks too, and tells the node's thread. tests/spin/cover.pml and unpark.pml are models.
 *
 * While a watchdog runs, its ring replaces those looks. */
#include "base/clock.h"
#include "base/counters.h"
#include "base/error.h"
#include "base/settings.h"
#include "dispatch/internal.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { POLLS_PER_TURN = 64, LONGEST_STAY_NS = 200000 };

/* After it was last needed, the node's thread keeps waking by itself for this many sleeps. A
 * program that communicates now and then does not have to wake it each time. */
enum { LINGERING_SLEEPS = 64 };

/* A turn that takes this long has moved bulk data, perhaps inside the provider and unseen. Where
 * there is a watchdog the adapter does that, and a long turn has only had cold caches. */
enum { LONG_TURN_NS = 40000 };

static void unpark_node_thread(const struct weft_worker *worker) {
    worker->node->node_ops->unpark(worker->node, worker->job.rank);
}

/* Ends a sleep of the node's thread that has no limit. */
__attribute__((noinline)) static void recall_node_thread(struct weft_worker *worker) {
    struct weft_progress_threads *threads = &worker->progress_threads;
    bool by_program = !worker->lock.in_background;
    threads->node_sleeps_long = false;
    if (by_program && threads->watchdog.is_on) {
        weft_watchdog_ensure(worker);
        return;
    }
    if (by_program) weft_count_poll(worker);
    unpark_node_thread(worker);
}

void weft_ensure_progress(struct weft_worker *worker) {
    struct weft_progress_threads *threads = &worker->progress_threads;
    bool by_program = !worker->lock.in_background;
    if (by_program) threads->sleeps_to_linger = LINGERING_SLEEPS;
    if (threads->node_sleeps_long) recall_node_thread(worker);
    if (by_program) weft_alarm_postpone(worker);
}

bool weft_hand_over_network(struct weft_worker *worker) {
    struct weft_progress_threads *threads = &worker->progress_threads;
    if (!threads->network.started) return false;
    if (!atomic_exchange(&threads->network_is_asked, true))
        eventfd_write(threads->network_request, 1);
    return true;
}

static bool is_stopping(const struct weft_worker *worker) {
    return atomic_load(&worker->progress_threads.stopping);
}

/* Whether the program has polled since the last call with this `seen`. */
static bool program_polled(const struct weft_worker *worker, uint64_t *seen) {
    uint64_t before = *seen;
    *seen = weft_poll_count(worker);
    return *seen != before;
}

/* Polls for the next step of a transfer or task, and returns whether that came. A thread that
 * has just given its core back to a computing program may not get it again until the scheduler's
 * next tick. */
static bool stay_for_next_step(struct weft_worker *worker) {
    bool is_under_way = worker->tasks.library.tasks.first || weft_transports_are_busy(worker);
    if (!is_under_way || worker->oversubscribed || worker->waits.waiters > 0) return false;
    uint64_t end = weft_clock_ns() + weft_min(weft_settings.spin_time, LONGEST_STAY_NS);
    while (!weft_worker_is_wanted(worker) && weft_clock_ns() < end)
        if (weft_poll_in_background(worker)) return true;
    return false;
}

static bool poll_until_idle(struct weft_worker *worker) {
    for (int round = 0; round < POLLS_PER_TURN; round++) {
        if (!weft_poll_in_background(worker) && (round == 0 || !stay_for_next_step(worker)))
            return true;
        if (weft_worker_is_wanted(worker)) break;
    }
    return false;
}

/* Returns whether it ran out of things to do. A turn that only takes in small messages was not
 * needed, since nobody waited for it. */
static bool serve(struct weft_worker *worker) {
    weft_count(WEFT_COUNT_HELPER_TURNS, 1);
    uint64_t sent = worker->outbox.records_sent, began = weft_clock_ns();
    bool finished = poll_until_idle(worker);
    bool moved_bulk =
        !worker->progress_threads.watchdog.is_on && weft_clock_ns() - began >= LONG_TURN_NS;
    if (worker->waits.waiters == 0 && (worker->outbox.records_sent != sent || moved_bulk))
        worker->progress_threads.was_needed = true;
    return finished;
}

/* The program is outside the library, but has polled lately: it may have just begun to compute. */
static void look_again_soon(struct weft_worker *worker) {
    struct weft_progress_threads *threads = &worker->progress_threads;
    if (threads->network.started && (threads->was_needed || threads->alarm.budget > 0))
        weft_alarm_set(worker);
}

/* How long the node's thread may sleep, timers aside. */
static uint64_t node_timeout(struct weft_worker *worker) {
    struct weft_progress_threads *threads = &worker->progress_threads;
    if (weft_needs_polling(worker)) return weft_settings.helper_delay;
    if (threads->sleeps_to_linger == 0 || threads->watchdog.is_on) return WEFT_FOREVER;
    threads->sleeps_to_linger--;
    return weft_longest_park();
}

/* Serves, and then sleeps on the node's queue. False if the thread should park instead. */
static bool watch_node(struct weft_worker *worker, bool program_active) {
    if (!weft_worker_try_claim(worker)) return false;
    worker->progress_threads.node_sleeps_long = false;
    if (program_active) worker->progress_threads.was_needed = false;
    bool finished = serve(worker);
    if (program_active && worker->waits.sleepers == 0) {
        look_again_soon(worker);
        weft_worker_unclaim(worker);
        return false;
    }
    struct weft_transport *node = worker->node;
    uint32_t ticket;
    bool armed = finished && node->ops->arm(node, WEFT_SLEEPER_PROGRESS, &ticket);
    uint64_t timeout = node_timeout(worker);
    worker->progress_threads.node_sleeps_long = armed && timeout == WEFT_FOREVER;
    timeout = weft_min(timeout, weft_time_to_next_timer(worker));
    weft_worker_unclaim(worker);
    weft_hand_over_network(worker);
    /* An unpark since the arm ends the sleep; this catches one from before it. */
    if (node->node_ops->park(node, 0)) return true;
    if (armed) {
        node->ops->sleep(node, WEFT_SLEEPER_PROGRESS, ticket, timeout);
        node->node_ops->park(node, 0); /* the turn that follows answers any unpark so far */
    } else {
        weft_yield();
    }
    return true;
}

static void *run_node_thread(void *argument) {
    struct weft_worker *worker = argument;
    struct weft_transport *node = worker->node;
    weft_ask_for_short_slices();
    uint64_t seen = 0;
    struct weft_watchdog *watchdog = &worker->progress_threads.watchdog;
    uint64_t park = weft_settings.helper_delay;
    bool was_waiting = false;
    while (!is_stopping(worker)) {
        /* Relaxed: a hint. */
        bool waiting =
            !weft_is_computing(atomic_load_explicit(node->activity, memory_order_relaxed));
        /* A program that has just left a wait may be about to compute for long. */
        if (was_waiting && !waiting) park = weft_settings.helper_delay;
        was_waiting = waiting;
        weft_watchdog_take_ring(watchdog, &seen);
        if (watch_node(worker, program_polled(worker, &seen))) {
            park = weft_settings.helper_delay;
        } else if (weft_watchdog_is_running(watchdog)) {
            node->node_ops->park(node, WEFT_FOREVER);
        } else if (!node->node_ops->park(node, park)) {
            /* Each look takes the core from the program, so they grow rarer. */
            park = weft_min(2 * park, weft_longest_park());
        }
    }
    return NULL;
}

/* Serves, and then sleeps on the network. False if the thread should park instead. */
static bool watch_network(struct weft_worker *worker, bool program_active) {
    if (!weft_worker_try_claim(worker)) return false;
    struct weft_progress_threads *threads = &worker->progress_threads;
    bool finished = serve(worker);
    if (threads->was_needed && !program_active) weft_alarm_renew(&threads->alarm);
    threads->was_needed = false;
    if (weft_needs_polling(worker)) weft_ensure_progress(worker);
    bool park = program_active && worker->waits.sleepers == 0;
    if (park) weft_alarm_postpone(worker);
    struct weft_transport *network = worker->network;
    uint32_t ticket;
    bool armed = !park && finished && network->ops->arm(network, WEFT_SLEEPER_PROGRESS, &ticket);
    threads->network_is_watched = armed && worker->waits.waiters == 0;
    weft_worker_unclaim(worker);
    /* Read after the arm, so that a stop either is seen here or wakes the sleep. */
    if (armed && !is_stopping(worker))
        network->ops->sleep(network, WEFT_SLEEPER_PROGRESS, ticket, WEFT_FOREVER);
    return !park;
}

/* Parks the network's thread. Returns whether it is now to watch the network, and sets `seen` to
 * the count from which further polls show that the program is active. */
static bool await_request(struct weft_worker *worker, uint64_t *seen) {
    struct weft_progress_threads *threads = &worker->progress_threads;
    struct pollfd waits[] = {{.fd = threads->network_request, .events = POLLIN},
                             {.fd = threads->alarm.fd, .events = POLLIN}};
    if (poll(waits, 2, -1) <= 0) return false;
    bool has_rung = waits[1].revents && weft_alarm_take_ring(&threads->alarm, seen);
    eventfd_t requests;
    if (!waits[0].revents || eventfd_read(threads->network_request, &requests) != 0)
        return has_rung;
    /* Cleared before the claim, so that a request made after a failed claim is not lost. */
    atomic_store(&threads->network_is_asked, false);
    program_polled(worker, seen);
    return true;
}

static void *run_network_thread(void *argument) {
    struct weft_worker *worker = argument;
    weft_ask_for_short_slices();
    uint64_t seen = 0;
    while (!is_stopping(worker)) {
        if (!await_request(worker, &seen)) continue;
        while (!is_stopping(worker) && watch_network(worker, program_polled(worker, &seen)))
            continue;
        /* With several threads, one may be asleep and rely on the request that has just failed. */
        if (worker->threads || !weft_watchdog_is_running(&worker->progress_threads.watchdog))
            unpark_node_thread(worker);
    }
    return NULL;
}

static weft_status start_thread(struct weft_worker *worker, struct weft_progress_thread *thread,
                                void *(*run)(void *), const char *name) {
    weft_status status = weft_start_progress_thread(worker, &thread->id, run, name);
    thread->started = status == WEFT_OK;
    return status;
}

static void close_descriptors(struct weft_progress_threads *threads) {
    weft_alarm_close(&threads->alarm);
    close(threads->network_request);
}

/* A setting that the program has given means the same on every network. */
static bool adapts(const struct weft_worker *worker, const void *setting) {
    return weft_core_is_dedicated(worker) && !weft_setting_given(setting);
}

static weft_status start_network_thread(struct weft_worker *worker) {
    struct weft_progress_threads *threads = &worker->progress_threads;
    if (adapts(worker, &weft_settings.helper_delay) && !threads->watchdog.is_on) {
        weft_status status = weft_watchdog_start(worker);
        if (status != WEFT_OK) return status;
    }
    threads->network_request = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (threads->network_request < 0)
        return weft_fail_errno(errno, "cannot make an event descriptor");
    int error = weft_alarm_open(&threads->alarm);
    weft_status status =
        error ? weft_fail_errno(error, "cannot make a timer descriptor")
              : start_thread(worker, &threads->network, run_network_thread, "weft-network");
    if (status != WEFT_OK) close_descriptors(threads);
    return status;
}

weft_status weft_progress_threads_start(struct weft_worker *worker) {
    worker->waits.keep_polling = adapts(worker, &weft_settings.spin_time);
    if (!weft_settings.helper) return WEFT_OK;
    struct weft_progress_threads *threads = &worker->progress_threads;
    weft_status status = worker->network ? start_network_thread(worker) : WEFT_OK;
    if (status == WEFT_OK)
        status = start_thread(worker, &threads->node, run_node_thread, "weft-node");
    if (status != WEFT_OK) weft_progress_threads_stop(worker);
    return status;
}

weft_status weft_progress_threads_add_network(struct weft_worker *worker) {
    worker->waits.keep_polling = adapts(worker, &weft_settings.spin_time);
    if (!worker->progress_threads.node.started) return WEFT_OK;
    weft_status status = start_network_thread(worker);
    unpark_node_thread(worker); /* which hands the network over */
    return status;
}

void weft_progress_threads_stop(struct weft_worker *worker) {
    struct weft_progress_threads *threads = &worker->progress_threads;
    atomic_store(&threads->stopping, true);
    if (threads->node.started) {
        unpark_node_thread(worker);
        pthread_join(threads->node.id, NULL);
    }
    if (threads->network.started) {
        eventfd_write(threads->network_request, 1);
        worker->network->ops->wake(worker->network, WEFT_SLEEPER_PROGRESS);
        pthread_join(threads->network.id, NULL);
        close_descriptors(threads);
    }
    weft_watchdog_stop(worker);
    threads->node.started = threads->network.started = threads->node_sleeps_long = false;
}

/* The threads that serve other ranks while the program computes. No thread can sleep on both a
 * futex and the network's descriptor, so there is one for each transport.
 *
 * The node's thread sleeps on the node's queue, and is the one that wakes for timed work. While the
 * program polls for itself, that thread parks, so that the program's traffic does not wake it, and
 * looks now and then whether the program still polls. The network's thread sleeps on the network
 * when the node's thread or a sleeping program asks it to. When it finds the program active it
 * parks too, and tells the node's thread. tests/spin/cover.pml and unpark.pml are models. */
#include "base/clock.h"
#include "base/counters.h"
#include "base/error.h"
#include "base/settings.h"
#include "dispatch/internal.h"

#include <sys/syscall.h>
#include <unistd.h>

enum { POLLS_PER_TURN = 64, LONGEST_PARK_IN_DELAYS = 4, SLICE_NS = 100000 };

/* After it was last needed, the node's thread keeps waking by itself for this many sleeps. A
 * program that communicates now and then does not have to wake it each time. */
enum { LINGERING_SLEEPS = 64 };

static uint64_t longest_park(void) { return LONGEST_PARK_IN_DELAYS * weft_settings.helper_delay; }

static void unpark_node_thread(const struct weft_worker *worker) {
    worker->node->node_ops->unpark(worker->node, worker->job.rank);
}

void weft_ensure_progress(struct weft_worker *worker) {
    struct weft_progress_threads *threads = &worker->progress_threads;
    bool by_program = !worker->lock.in_background;
    if (by_program) threads->sleeps_to_linger = LINGERING_SLEEPS;
    if (!threads->node_sleeps_long) return;
    threads->node_sleeps_long = false;
    if (by_program) weft_count_poll(worker);
    unpark_node_thread(worker);
}

bool weft_hand_over_network(struct weft_worker *worker) {
    struct weft_progress_threads *threads = &worker->progress_threads;
    if (!threads->network.started) return false;
    if (!atomic_exchange(&threads->network_is_asked, true)) sem_post(&threads->network_request);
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

/* Returns whether it ran out of things to do. */
static bool serve(struct weft_worker *worker) {
    weft_count(WEFT_COUNT_HELPER_TURNS, 1);
    for (int round = 0; round < POLLS_PER_TURN; round++) {
        if (!weft_poll_in_background(worker)) return true;
        if (weft_worker_is_wanted(worker)) break;
    }
    return false;
}

/* How long the node's thread may sleep, timers aside. */
static uint64_t node_timeout(struct weft_worker *worker) {
    struct weft_progress_threads *threads = &worker->progress_threads;
    if (weft_needs_polling(worker)) return weft_settings.helper_delay;
    if (threads->sleeps_to_linger == 0) return WEFT_FOREVER;
    threads->sleeps_to_linger--;
    return longest_park();
}

/* Serves, and then sleeps on the node's queue. False if the thread should park instead. */
static bool watch_node(struct weft_worker *worker, bool program_active) {
    if (!weft_worker_try_claim(worker)) return false;
    worker->progress_threads.node_sleeps_long = false;
    bool finished = serve(worker);
    if (program_active && worker->waits.sleepers == 0) {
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

/* Since Linux 6.12, a thread that asks for short time slices takes the core from a computing one
 * as soon as it wakes. Earlier kernels ignore the request. */
static void ask_for_short_slices(void) {
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attributes;
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0 ||
        attributes.policy != SCHED_OTHER)
        return;
    attributes.runtime = SLICE_NS;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

static void *run_node_thread(void *argument) {
    struct weft_worker *worker = argument;
    struct weft_transport *node = worker->node;
    ask_for_short_slices();
    uint64_t seen = 0;
    uint64_t park = weft_settings.helper_delay;
    bool was_waiting = false;
    while (!is_stopping(worker)) {
        /* Relaxed: a hint. */
        bool waiting = atomic_load_explicit(node->activity, memory_order_relaxed) != WEFT_COMPUTING;
        /* A program that has just left a wait may be about to compute for long. */
        if (was_waiting && !waiting) park = weft_settings.helper_delay;
        was_waiting = waiting;
        if (watch_node(worker, program_polled(worker, &seen))) {
            park = weft_settings.helper_delay;
        } else if (!node->node_ops->park(node, park)) {
            /* Each look takes the core from the program, so they grow rarer. */
            park = weft_min(2 * park, longest_park());
        }
    }
    return NULL;
}

/* Serves, and then sleeps on the network. False if the thread should park instead. */
static bool watch_network(struct weft_worker *worker, bool program_active) {
    if (!weft_worker_try_claim(worker)) return false;
    bool finished = serve(worker);
    if (weft_needs_polling(worker)) weft_ensure_progress(worker);
    bool park = program_active && worker->waits.sleepers == 0;
    struct weft_transport *network = worker->network;
    uint32_t ticket;
    bool armed = !park && finished && network->ops->arm(network, WEFT_SLEEPER_PROGRESS, &ticket);
    weft_worker_unclaim(worker);
    /* Read after the arm, so that a stop either is seen here or wakes the sleep. */
    if (armed && !is_stopping(worker))
        network->ops->sleep(network, WEFT_SLEEPER_PROGRESS, ticket, WEFT_FOREVER);
    return !park;
}

static void *run_network_thread(void *argument) {
    struct weft_worker *worker = argument;
    struct weft_progress_threads *threads = &worker->progress_threads;
    ask_for_short_slices();
    uint64_t seen = 0;
    while (!is_stopping(worker)) {
        if (sem_wait(&threads->network_request) != 0) continue;
        /* Cleared before the claim, so that a request made after a failed claim is not lost. */
        atomic_store(&threads->network_is_asked, false);
        program_polled(worker, &seen);
        while (!is_stopping(worker) && watch_network(worker, program_polled(worker, &seen)))
            continue;
        unpark_node_thread(worker);
    }
    return NULL;
}

static weft_status start_thread(struct weft_worker *worker, struct weft_progress_thread *thread,
                                void *(*run)(void *), const char *name) {
    int error = weft_thread_create(&thread->id, run, worker);
    if (error) return weft_fail_errno(error, "cannot start a progress thread (see ulimit -u)");
    pthread_setname_np(thread->id, name);
    thread->started = true;
    return WEFT_OK;
}

weft_status weft_progress_threads_start(struct weft_worker *worker) {
    if (!weft_settings.helper) return WEFT_OK;
    struct weft_progress_threads *threads = &worker->progress_threads;
    sem_init(&threads->network_request, 0, 0);
    weft_status status = WEFT_OK;
    if (worker->network)
        status = start_thread(worker, &threads->network, run_network_thread, "weft-network");
    if (status == WEFT_OK)
        status = start_thread(worker, &threads->node, run_node_thread, "weft-node");
    if (status != WEFT_OK) weft_progress_threads_stop(worker);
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
        sem_post(&threads->network_request);
        worker->network->ops->wake(worker->network, WEFT_SLEEPER_PROGRESS);
        pthread_join(threads->network.id, NULL);
    }
    threads->node.started = threads->network.started = threads->node_sleeps_long = false;
}

/* A wait spins, then sleeps unless it owns its core, and says what it is for if it takes long. */
#include "base/clock.h"
#include "base/counters.h"
#include "base/error.h"
#include "base/log.h"
#include "base/settings.h"
#include "dispatch/internal.h"

enum {
    EAGER_ROUNDS = 64,    /* without a pause or a look at the clock */
    ROUNDS_PER_LOOK = 16, /* between looks at the clock after those */
    UNPARK_AFTER_NS = 10000,
    STALLED_AFTER_NS = 50000, /* before further unparks, which may be for nothing */
    YIELD_AFTER_NS = 50000,   /* in case a thread that we wait for shares this core after all */
    SHORTEST_NAP_NS = 50000,
    LONGEST_NAP_NS = 1000000,
    LONGEST_WINDOW_NAP_NS = 10000000
};

/* Where waking a core takes longer than a spin, two ranks that have slept once would sleep before
 * every message from then on. A core that has slept also starts with cold caches, which cost the
 * next large message up to 100 microseconds. So after a short sleep, waits spin this many times
 * longer. */
enum { LONGER_SPIN = 20 };

enum unparking { NOT_YET, WHILE_SPINNING, BEFORE_SLEEP };

struct wait {
    struct weft_worker *worker;
    const struct weft_waiter *waiter;
    unsigned idle_rounds;
    unsigned reports_given;
    enum unparking unparked; /* since the last work */
    bool unparked_before;
    bool reported;
    uint64_t began;      /* 0 until the first look at the clock */
    uint64_t idle_since; /* 0 after any work */
    uint64_t nap;
    struct weft_core_sample sample;
};

void weft_report_waits(struct weft_worker *worker) {
    /* Relaxed, as are the loads: the wake-up that follows orders it. */
    atomic_fetch_add_explicit(&worker->waits.reports_asked, 1, memory_order_relaxed);
    if (weft_worker_is_running(worker)) weft_notify(worker);
}

static unsigned reports_asked(const struct weft_worker *worker) {
    return atomic_load_explicit(&worker->waits.reports_asked, memory_order_relaxed);
}

static void report_if_due(struct wait *wait, uint64_t now) {
    unsigned asked = reports_asked(wait->worker);
    bool overdue = !wait->reported && weft_settings.report_wait > 0 &&
                   now - wait->began >= weft_settings.report_wait;
    if (!overdue && asked == wait->reports_given) return;
    wait->reported |= overdue;
    wait->reports_given = asked;
    char text[WEFT_DETAIL_SIZE] = "another rank";
    if (wait->waiter->describe) wait->waiter->describe(wait->waiter->context, text, sizeof text);
    weft_report("has been waiting %.1f s for %s", 1e-9 * (double)(now - wait->began), text);
}

static int needed_peer(const struct wait *wait) {
    return wait->waiter->peer ? *wait->waiter->peer : -1;
}

/* The lost endpoint that ends this wait, or null. */
static const struct weft_endpoint *fatal_loss(const struct wait *wait) {
    const struct weft_worker *worker = wait->worker;
    if (!worker->first_lost || wait->waiter->fails_by_itself) return NULL;
    if (needed_peer(wait) < 0) return worker->first_lost;
    const struct weft_endpoint *endpoint = worker->endpoints[needed_peer(wait)];
    return endpoint && endpoint->loss ? endpoint : NULL;
}

static bool is_neighbour(const struct weft_worker *worker, int peer) {
    return peer >= 0 && peer != worker->job.rank && weft_capabilities_to(worker, peer)->maps_memory;
}

bool weft_unpark_if_computing(const struct weft_worker *worker, int peer) {
    if (!is_neighbour(worker, peer) || !weft_is_computing(weft_activity_of(worker, peer)))
        return false;
    worker->node->node_ops->unpark(worker->node, peer);
    return true;
}

bool weft_unpark_if_overlapping(const struct weft_worker *worker, int peer) {
    if (!is_neighbour(worker, peer) || weft_activity_of(worker, peer) != WEFT_COMPUTING_IN_OVERLAP)
        return false;
    worker->node->node_ops->unpark(worker->node, peer);
    return true;
}

static void unpark_needed_peers(struct wait *wait, uint64_t idle_time, bool will_sleep) {
    const struct weft_waiter *waiter = wait->waiter;
    enum unparking round = will_sleep ? BEFORE_SLEEP : WHILE_SPINNING;
    bool is_stalled = idle_time >= STALLED_AFTER_NS || will_sleep;
    bool is_due = is_stalled || (!wait->unparked_before && idle_time >= UNPARK_AFTER_NS);
    if (wait->unparked >= round || !is_due) return;
    bool any =
        wait->unparked == NOT_YET && weft_unpark_if_computing(wait->worker, needed_peer(wait));
    if (is_stalled && waiter->unpark_peers)
        any |= waiter->unpark_peers(waiter->context, will_sleep);
    if (any) wait->unparked = round;
    wait->unparked_before |= any;
}

static uint64_t next_nap(struct wait *wait) {
    wait->nap = weft_min(weft_max(2 * wait->nap, SHORTEST_NAP_NS), LONGEST_NAP_NS);
    return wait->nap;
}

/* How long the wait may sleep if nothing needs polling. */
static uint64_t longest_sleep(const struct wait *wait, uint64_t now) {
    uint64_t waited = now - wait->began, report = weft_settings.report_wait;
    uint64_t timeout = weft_time_to_next_timer(wait->worker);
    if (!wait->reported && report > 0)
        timeout = weft_min(timeout, report - weft_min(waited, report));
    if (wait->waiter->watches_windows && wait->worker->open_windows > 0)
        timeout = weft_min(timeout,
                           weft_min(weft_max(waited / 8, SHORTEST_NAP_NS), LONGEST_WINDOW_NAP_NS));
    return timeout;
}

static void sleep_armed(struct wait *wait, uint32_t ticket, uint64_t now) {
    struct weft_worker *worker = wait->worker;
    struct weft_waits *waits = &worker->waits;
    uint64_t timeout = longest_sleep(wait, now);
    bool must_poll = weft_needs_polling(worker);
    if (++waits->sleepers == waits->waiters) weft_publish_activity(worker, WEFT_ASLEEP);
    bool has_network = worker->network;
    weft_worker_leave(worker);
    if (has_network && !weft_hand_over_network(worker)) must_poll = true;
    if (must_poll) timeout = weft_min(timeout, next_nap(wait));
    worker->node->ops->sleep(worker->node, WEFT_SLEEPER_PROGRAM, ticket, timeout);
    weft_worker_enter(worker);
    waits->sleepers--;
    weft_publish_activity(worker, WEFT_POLLING);
    uint64_t slept = weft_clock_ns() - now;
    weft_count(WEFT_COUNT_SLEEPS, 1);
    weft_count(WEFT_COUNT_SLEEP_NS, slept);
    bool was_woken = !must_poll && slept < timeout;
    waits->slept_briefly =
        was_woken && !worker->oversubscribed && slept < LONGER_SPIN * weft_settings.spin_time;
    /* Whoever woke us has more to say soon, or it is worth a spin to find out. */
    if (!was_woken) return;
    wait->idle_since = 0;
    wait->unparked = NOT_YET; /* as in note_work, since a progress thread may have done some */
}

/* Arm, then look once more, then sleep: whatever changes after the look finds us armed. Returns
 * whether that look found the wait over. */
static bool try_to_sleep(struct wait *wait, uint64_t now) {
    struct weft_worker *worker = wait->worker;
    uint32_t ticket;
    if (!worker->node->ops->arm(worker->node, WEFT_SLEEPER_PROGRAM, &ticket)) {
        weft_yield(); /* a sender is in the middle of a frame, and may need this core */
        return false;
    }
    weft_include_network(worker);
    bool worked = weft_poll(worker);
    if (wait->waiter->done(wait->waiter->context)) return true;
    report_if_due(wait, now);
    if (worked) {
        wait->idle_since = 0;
    } else {
        sleep_armed(wait, ticket, now);
    }
    return false;
}

/* The wait has spun for long enough. Returns whether it turned out to be over. */
static bool poll_on_or_sleep(struct wait *wait, uint64_t now) {
    if (weft_core_may_poll(wait->worker, now)) {
        report_if_due(wait, now);
        weft_core_offer(wait->worker, &wait->sample);
        return false;
    }
    wait->sample.time = 0;
    wait->idle_rounds--; /* so that the next idle round comes straight back here */
    return try_to_sleep(wait, now);
}

/* Has the network's progress thread park now, and not just when the awaited frame wakes it. */
static void take_back_network(struct weft_worker *worker) {
    if (worker->waits.waiters > 1 || worker->polling.network_heat == 0) return;
    worker->progress_threads.network_is_watched = false;
    worker->network->ops->wake(worker->network, WEFT_SLEEPER_PROGRESS);
}

/* One round in which nothing happened. Returns whether the wait turned out to be over. */
static bool idle(struct wait *wait) {
    struct weft_worker *worker = wait->worker;
    wait->idle_rounds++;
    if (worker->progress_threads.network_is_watched) take_back_network(worker);
    if (worker->oversubscribed) {
        weft_yield();
    } else if (wait->idle_rounds < EAGER_ROUNDS) {
        return false;
    } else if (wait->idle_rounds % ROUNDS_PER_LOOK != 0) {
        weft_pause();
        return false;
    }
    uint64_t now = weft_clock_ns();
    if (wait->began == 0) wait->began = now;
    if (wait->idle_since == 0) wait->idle_since = now;
    if (worker->waits.blocked_since == 0) worker->waits.blocked_since = now;
    weft_alarm_cancel(&worker->progress_threads.alarm, now);
    if (worker->progress_threads.watchdog.is_on) weft_watchdog_postpone(worker, now);
    uint64_t idle_time = now - wait->idle_since;
    bool will_sleep =
        idle_time >= weft_settings.spin_time * (worker->waits.slept_briefly ? LONGER_SPIN : 1);
    unpark_needed_peers(wait, idle_time, will_sleep);
    if (will_sleep) return poll_on_or_sleep(wait, now);
    if (idle_time >= YIELD_AFTER_NS && !worker->oversubscribed) weft_yield();
    return false;
}

/* A rank that is kept busy serving others must still report its own wait. */
static void note_work(struct wait *wait) {
    wait->idle_rounds = 0;
    wait->idle_since = 0;
    wait->nap = 0;
    wait->unparked = NOT_YET; /* the peer's thread may have parked again before the next step */
    if (wait->began != 0 && (weft_settings.report_wait || weft_settings.report_signal))
        report_if_due(wait, weft_clock_ns());
}

static weft_status keep_polling(struct wait *wait) {
    struct weft_worker *worker = wait->worker;
    for (;;) {
        bool worked = weft_poll(worker);
        if (wait->waiter->done(wait->waiter->context)) return WEFT_OK;
        const struct weft_endpoint *lost = fatal_loss(wait);
        if (lost) return weft_endpoint_failure(lost);
        if (worked) {
            note_work(wait);
        } else if (idle(wait)) {
            return WEFT_OK;
        }
        if (worker->threads && weft_worker_is_wanted(worker)) weft_worker_yield(worker);
    }
}

static enum weft_activity activity_after_wait(const struct weft_waits *waits) {
    if (waits->waiters > 0) return WEFT_ASLEEP;
    return waits->overlaps > 0 ? WEFT_COMPUTING_IN_OVERLAP : WEFT_COMPUTING;
}

/* The program may be about to leave the library for long. */
__attribute__((noinline)) static void postpone_timers(struct weft_worker *worker) {
    weft_alarm_postpone(worker);
    if (worker->progress_threads.watchdog.is_on) weft_watchdog_postpone(worker, weft_clock_ns());
}

weft_status weft_await(struct weft_worker *worker, const struct weft_waiter *waiter) {
    assert(weft_worker_is_held(worker) && !worker->lock.in_background);
    assert(!worker->polling.in_progress);
    if (worker->tasks.deferred.first) weft_poll_deferred(worker);
    if (waiter->done(waiter->context)) return WEFT_OK;
    struct wait wait = {worker, waiter, .reports_given = reports_asked(worker)};
    struct weft_waits *waits = &worker->waits;
    waits->waiters++;
    weft_publish_activity(worker, WEFT_POLLING);
    weft_status status = keep_polling(&wait);
    waits->blocked_since = 0;
    if (worker->progress_threads.alarm.budget | worker->progress_threads.watchdog.is_on)
        postpone_timers(worker);
    if (--waits->waiters == waits->sleepers)
        weft_publish_activity(worker, activity_after_wait(waits));
    return status;
}

/* Waiting: spin, then sleep, and say what for if it takes long. */
#include "base/clock.h"
#include "base/counters.h"
#include "base/error.h"
#include "base/log.h"
#include "base/settings.h"
#include "dispatch/dispatch.h"
#include "dispatch/engine.h"
#include "dispatch/internal.h"
#include "dispatch/progress.h"
#include "weft/job.h"

#include <stdio.h>

enum {
    EAGER_ROUNDS = 64,    /* without a pause or a look at the clock */
    ROUNDS_PER_LOOK = 16, /* between looks at the clock after those */
    UNPARK_AFTER_NS = 10000,
    YIELD_AFTER_NS = 50000, /* in case a thread that we wait for shares this core after all */
    SHORTEST_NAP_NS = 50000,
    LONGEST_NAP_NS = 1000000
};

/* Where waking a core takes longer than a spin, two ranks that have slept once would sleep before
 * every message from then on. So after a short sleep, waits spin this many times longer. */
enum { LONGER_SPIN = 5 };
static bool slept_briefly;

unsigned weft_sleepers;
static unsigned waiters;

/* Relaxed: the wake-up that follows each change orders it. */
static atomic_uint reports_asked;

struct wait {
    const struct weft_waiter *waiter;
    unsigned idle_rounds;
    unsigned reports_given;
    bool unparked;
    bool reported;
    uint64_t began;      /* 0 until the first look at the clock */
    uint64_t idle_since; /* 0 after any work */
    uint64_t nap;
};

void weft_notify(void) { weft_job.near->ops->wake(weft_job.near, WEFT_SLEEPER_PROGRAM); }

void weft_wake_peer(int peer) {
    weft_job.near->node_ops->wake_peer(weft_job.near, peer, WEFT_SLEEPER_PROGRAM);
}

void weft_request_wait_report(void) {
    atomic_fetch_add_explicit(&reports_asked, 1, memory_order_relaxed);
    if (weft_engine_running()) weft_notify();
}

static void publish(enum weft_activity activity) {
    /* Relaxed: peers take it as a hint. */
    atomic_store_explicit(weft_job.near->activity, activity, memory_order_relaxed);
}

static void report_if_due(struct wait *wait, uint64_t now) {
    unsigned asked = atomic_load_explicit(&reports_asked, memory_order_relaxed);
    bool overdue = !wait->reported && weft_settings.report_wait > 0 &&
                   now - wait->began >= weft_settings.report_wait;
    if (!overdue && asked == wait->reports_given) return;
    wait->reported |= overdue;
    wait->reports_given = asked;
    char text[WEFT_DETAIL_SIZE] = "another rank";
    if (wait->waiter->describe) wait->waiter->describe(wait->waiter->context, text, sizeof text);
    weft_report("has been waiting %.1f s for %s", 1e-9 * (double)(now - wait->began), text);
}

/* A peer's helper parks while its program is active, and stays so for a while afterwards. */
static void unpark_if_away(struct wait *wait) {
    const int *peer = wait->waiter->peer;
    if (wait->unparked || !peer || *peer < 0 || *peer == weft_job.rank || !weft_is_near(*peer))
        return;
    const struct weft_node_ops *node = weft_job.near->node_ops;
    if (node->activity_of(weft_job.near, *peer) != WEFT_COMPUTING) return;
    node->unpark(weft_job.near, *peer);
    wait->unparked = true;
}

static uint64_t next_nap(struct wait *wait) {
    wait->nap = weft_min(weft_max(2 * wait->nap, SHORTEST_NAP_NS), LONGEST_NAP_NS);
    return wait->nap;
}

static uint64_t time_to_report(const struct wait *wait, uint64_t now) {
    if (wait->reported || weft_settings.report_wait == 0) return WEFT_FOREVER;
    return weft_settings.report_wait - weft_min(now - wait->began, weft_settings.report_wait);
}

static void sleep_armed(struct wait *wait, uint32_t ticket, uint64_t now) {
    uint64_t timeout = time_to_report(wait, now);
    bool must_poll = weft_has_timed_work();
    if (++weft_sleepers == waiters) publish(WEFT_ASLEEP);
    weft_engine_leave();
    if (weft_job.far && !weft_helper_cover_fabric()) must_poll = true;
    if (must_poll) timeout = weft_min(timeout, next_nap(wait));
    weft_job.near->ops->sleep(weft_job.near, WEFT_SLEEPER_PROGRAM, ticket, timeout);
    weft_engine_enter();
    weft_sleepers--;
    publish(WEFT_POLLING);
    weft_count(WEFT_COUNT_SLEEPS, 1);
    uint64_t slept = weft_clock_ns() - now;
    weft_count(WEFT_COUNT_SLEEP_NS, slept);
    slept_briefly =
        !weft_job.oversubscribed && !must_poll && slept < LONGER_SPIN * weft_settings.spin_time;
    /* Whoever woke us has more to say soon, or it is worth a spin to find out. */
    if (!must_poll) wait->idle_since = 0;
}

/* Arm, then look once more, then sleep: whatever changes after the look finds us armed. Returns
 * whether that look found the wait over. */
static bool try_to_sleep(struct wait *wait, uint64_t now) {
    uint32_t ticket;
    if (!weft_job.near->ops->arm(weft_job.near, WEFT_SLEEPER_PROGRAM, &ticket)) {
        weft_yield(); /* a sender is in the middle of a frame, and may need this core */
        return false;
    }
    weft_expect_fabric();
    bool worked = weft_poll();
    if (wait->waiter->done(wait->waiter->context)) return true;
    report_if_due(wait, now);
    if (worked) {
        wait->idle_since = 0;
    } else {
        sleep_armed(wait, ticket, now);
    }
    return false;
}

/* One round in which nothing happened. Returns whether the wait turned out to be over. */
static bool idle(struct wait *wait) {
    wait->idle_rounds++;
    if (weft_job.oversubscribed) {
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
    uint64_t idle_time = now - wait->idle_since;
    if (idle_time >= weft_min(UNPARK_AFTER_NS, weft_settings.spin_time)) unpark_if_away(wait);
    if (idle_time >= weft_settings.spin_time * (slept_briefly ? LONGER_SPIN : 1)) {
        wait->idle_rounds--; /* so that the next idle round comes straight back here */
        return try_to_sleep(wait, now);
    }
    if (idle_time >= YIELD_AFTER_NS && !weft_job.oversubscribed) weft_yield();
    return false;
}

/* A rank that is kept busy serving others must still report its own wait. */
static void note_work(struct wait *wait) {
    wait->idle_rounds = 0;
    wait->idle_since = 0;
    wait->nap = 0;
    if (wait->began != 0 && (weft_settings.report_wait || weft_settings.report_signal))
        report_if_due(wait, weft_clock_ns());
}

void weft_await(const struct weft_waiter *waiter) {
    if (weft_run_deferred() && weft_sleepers > 0) weft_notify();
    if (waiter->done(waiter->context)) return;
    struct wait wait = {
        .waiter = waiter,
        .reports_given = atomic_load_explicit(&reports_asked, memory_order_relaxed),
    };
    waiters++;
    publish(WEFT_POLLING);
    for (;;) {
        bool worked = weft_poll();
        if (waiter->done(waiter->context)) break;
        if (worked) {
            note_work(&wait);
        } else if (idle(&wait)) {
            break;
        }
        if (weft_job.threads) weft_engine_share();
    }
    if (--waiters == weft_sleepers) publish(waiters > 0 ? WEFT_ASLEEP : WEFT_COMPUTING);
}

weft_status weft_progress(void) {
    weft_status status = weft_call_begin("weft_progress");
    if (status != WEFT_OK) return status;
    bool worked = weft_poll();
    weft_engine_leave();
    if (!worked && weft_job.oversubscribed) weft_yield();
    return WEFT_OK;
}

static void describe_condition(void *context, char *text, size_t size) {
    (void)context;
    snprintf(text, size, "the condition of weft_progress_until");
}

weft_status weft_progress_until(bool (*done)(void *context), void *context) {
    weft_status status = weft_call_begin("weft_progress_until");
    if (status != WEFT_OK) return status;
    if (!done)
        return weft_call_end(weft_fail(WEFT_ERR_ARGUMENT, "weft_progress_until: done is null"));
    weft_await(&(struct weft_waiter){done, describe_condition, context, NULL});
    return weft_call_end(WEFT_OK);
}

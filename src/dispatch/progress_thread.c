/* The threads that serve other ranks while the program computes.
 *
 * The watchman sleeps on the node's queue and owns the only timer. While the program polls for
 * itself the watchman is parked: it parks, unarmed, and looks now and then whether that is still
 * so. The fabric's helper sleeps on the fabric when the watchman or a sleeping program asks it to,
 * and parks, telling the watchman, when it finds the program active. */
#include "base/clock.h"
#include "base/counters.h"
#include "base/error.h"
#include "base/settings.h"
#include "base/thread.h"
#include "dispatch/dispatch.h"
#include "dispatch/engine.h"
#include "dispatch/internal.h"
#include "dispatch/progress.h"

#include <pthread.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { POLLS_PER_TURN = 64, LONGEST_PARK_IN_DELAYS = 4, SLICE_NS = 100000 };

/* After it was last needed, the watchman keeps its timer for this many sleeps. A program that
 * communicates now and then does not have to wake it each time. */
enum { LINGERING_SLEEPS = 64 };

struct helper {
    pthread_t thread;
    bool started;
};

static struct helper watchman;
static struct helper fabric_helper;
static atomic_bool stopping;

/* The watchman sleeps with no timer. Guarded by the engine. */
static bool watchman_is_idle;
static unsigned sleeps_to_linger;

/* A request to the fabric's helper: the flag keeps the semaphore from counting past one. */
static atomic_bool cover_asked;
static sem_t cover_request;

static void rouse_watchman(void) { weft_job.near->node_ops->unpark(weft_job.near, weft_job.rank); }

void weft_helper_watch(void) {
    if (!weft_thread.is_helper) sleeps_to_linger = LINGERING_SLEEPS;
    if (!watchman_is_idle) return;
    watchman_is_idle = false;
    if (!weft_thread.is_helper) weft_note_activity();
    rouse_watchman();
}

bool weft_helper_cover_fabric(void) {
    if (!fabric_helper.started) return false;
    if (!atomic_exchange(&cover_asked, true)) sem_post(&cover_request);
    return true;
}

/* Whether the program has polled since the last call with this `seen`. */
static bool program_polled(uint64_t *seen) {
    uint64_t before = *seen;
    *seen = atomic_load_explicit(&weft_polls, memory_order_relaxed); /* a hint */
    return *seen != before;
}

/* Returns whether it ran out of things to do. */
static bool serve(void) {
    weft_count(WEFT_COUNT_HELPER_TURNS, 1);
    for (int round = 0; round < POLLS_PER_TURN; round++) {
        if (!weft_poll_as_helper()) return true;
        if (weft_engine_wanted()) break;
    }
    return false;
}

static uint64_t watchman_timeout(void) {
    if (weft_has_timed_work()) return weft_settings.helper_delay;
    if (sleeps_to_linger == 0) return WEFT_FOREVER;
    sleeps_to_linger--;
    return LONGEST_PARK_IN_DELAYS * weft_settings.helper_delay;
}

/* Takes a turn with the engine and sleeps on the queue. False if it should park instead. */
static bool watch_queue(bool program_active) {
    if (!weft_engine_try_claim()) return false;
    watchman_is_idle = false;
    bool finished = serve();
    if (program_active && weft_sleepers == 0) {
        weft_engine_unclaim();
        return false;
    }
    struct weft_transport *near = weft_job.near;
    uint32_t ticket;
    bool armed = finished && near->ops->arm(near, WEFT_SLEEPER_PROGRESS, &ticket);
    uint64_t timeout = watchman_timeout();
    watchman_is_idle = armed && timeout == WEFT_FOREVER;
    weft_engine_unclaim();
    weft_helper_cover_fabric();
    /* An unpark since the arm ends the sleep; this catches one from before it. */
    if (near->node_ops->park(near, 0)) return true;
    if (armed) {
        near->ops->sleep(near, WEFT_SLEEPER_PROGRESS, ticket, timeout);
        near->node_ops->park(near, 0); /* the turn that follows answers any unpark so far */
    } else {
        weft_yield();
    }
    return true;
}

/* Since Linux 6.12, a thread that asks for short time slices takes the core from a computing one
 * as soon as it wakes. Earlier kernels ignore the request. */
static void become_helper(void) {
    weft_thread.is_helper = true;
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

static void *run_watchman(void *unused) {
    become_helper();
    uint64_t seen = 0;
    uint64_t park = weft_settings.helper_delay;
    bool was_inside = false;
    while (!atomic_load(&stopping)) {
        bool inside = atomic_load_explicit(weft_job.near->activity, memory_order_relaxed) !=
                      WEFT_COMPUTING; /* a hint */
        /* A program that has just left a wait may be about to compute for long. */
        if (was_inside && !inside) park = weft_settings.helper_delay;
        was_inside = inside;
        if (watch_queue(program_polled(&seen))) {
            park = weft_settings.helper_delay;
        } else if (!weft_job.near->node_ops->park(weft_job.near, park)) {
            /* Each look takes the core from the program, so they grow rarer. */
            park = weft_min(2 * park, LONGEST_PARK_IN_DELAYS * weft_settings.helper_delay);
        }
    }
    return unused;
}

/* Takes a turn with the engine and sleeps on the fabric. False if it should park instead. */
static bool watch_fabric(bool program_active) {
    if (!weft_engine_try_claim()) return false;
    bool finished = serve();
    if (weft_has_timed_work()) weft_helper_watch();
    bool park = program_active && weft_sleepers == 0;
    struct weft_transport *far = weft_job.far;
    uint32_t ticket;
    bool armed = !park && finished && far->ops->arm(far, WEFT_SLEEPER_PROGRESS, &ticket);
    weft_engine_unclaim();
    /* Read after the arm, so that weft_helpers_stop either is seen here or wakes the sleep. */
    if (armed && !atomic_load(&stopping))
        far->ops->sleep(far, WEFT_SLEEPER_PROGRESS, ticket, WEFT_FOREVER);
    return !park;
}

static void *run_fabric_helper(void *unused) {
    become_helper();
    uint64_t seen = 0;
    while (!atomic_load(&stopping)) {
        if (sem_wait(&cover_request) != 0) continue;
        /* Cleared before the claim, so that a request made after a failed claim is not lost. */
        atomic_store(&cover_asked, false);
        program_polled(&seen);
        while (!atomic_load(&stopping) && watch_fabric(program_polled(&seen))) continue;
        rouse_watchman();
    }
    return unused;
}

static weft_status start_helper(struct helper *helper, void *(*run)(void *), const char *name) {
    int error = weft_thread_create(&helper->thread, run, NULL);
    if (error) return weft_fail_errno(error, "cannot start a helper thread (see ulimit -u)");
    pthread_setname_np(helper->thread, name);
    helper->started = true;
    return WEFT_OK;
}

weft_status weft_helpers_start(void) {
    if (!weft_settings.helper) return WEFT_OK;
    sem_init(&cover_request, 0, 0);
    weft_status status = WEFT_OK;
    if (weft_job.far) status = start_helper(&fabric_helper, run_fabric_helper, "weft-fabric");
    if (status == WEFT_OK) status = start_helper(&watchman, run_watchman, "weft-watchman");
    if (status != WEFT_OK) weft_helpers_stop();
    return status;
}

void weft_helpers_stop(void) {
    atomic_store(&stopping, true);
    if (watchman.started) {
        rouse_watchman();
        pthread_join(watchman.thread, NULL);
    }
    if (fabric_helper.started) {
        sem_post(&cover_request);
        weft_job.far->ops->wake(weft_job.far, WEFT_SLEEPER_PROGRESS);
        pthread_join(fabric_helper.thread, NULL);
    }
    watchman.started = fabric_helper.started = watchman_is_idle = false;
}

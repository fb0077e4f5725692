/* Finding out that all active messages have run, by Mattern's method of four counters.
 *
 * The ranks sum, in waves, how many messages they have sent and run. They count at different
 * moments, so equal sums in one wave prove nothing. But if as many had run in one wave as have been
 * sent in the next, then none was under way between the two, and so none can cause another. */
#include "am/am.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/log.h"
#include "base/settings.h"
#include "collective/collective.h"
#include "dispatch/dispatch.h"
#include "weft/active.h"

#include <inttypes.h>
#include <stdio.h>

enum { MOST_POLLS_PER_WAVE = 256, SHORTEST_PAUSE_NS = 10000, LONGEST_PAUSE_NS = 10000000 };

/* What a wave sums. */
enum { SENT, RUN, BLOCKED_RANKS, HOPELESS_RANKS, SUMS };

struct quiescence {
    struct weft_worker *worker;
    struct weft_am_tally mine; /* in the latest wave */
    uint64_t job[SUMS];
    uint64_t began;
    uint64_t last_change;
    unsigned reports_given;
    bool reported;
};

static weft_status run_wave(struct quiescence *state) {
    struct weft_worker *worker = state->worker;
    /* What has arrived would only cost another wave. */
    for (int polls = 0; polls < MOST_POLLS_PER_WAVE && weft_poll(worker); polls++) continue;
    state->mine = weft_am_take_tally(worker);
    state->job[SENT] = state->mine.sent;
    state->job[RUN] = state->mine.run;
    state->job[BLOCKED_RANKS] = state->mine.blocked_source >= 0;
    state->job[HOPELESS_RANKS] = state->mine.blocked_source >= 0 && !worker->threads;
    return weft_team_sum(worker->teams->world, state->job, SUMS);
}

static weft_status fail_for_handler(const struct quiescence *state) {
    weft_status status = WEFT_OK;
    if (state->mine.blocked_source >= 0)
        status = weft_fail(WEFT_ERR_HANDLER,
                           "weft_am_quiesce: a message from rank %d waits for handler %u, which "
                           "rank %d has not registered",
                           state->mine.blocked_source, state->mine.blocked_handler,
                           state->worker->job.rank);
    return weft_team_agree(state->worker->teams->world, status);
}

static void describe(void *context, char *text, size_t size) {
    const struct quiescence *state = context;
    const uint64_t *job = state->job;
    char cause[128] = "";
    if (state->mine.blocked_source >= 0) {
        snprintf(cause, sizeof cause, "; one from rank %d needs handler %u registered here",
                 state->mine.blocked_source, state->mine.blocked_handler);
    } else if (job[BLOCKED_RANKS] > 0) {
        snprintf(cause, sizeof cause, "; a handler is not registered on %" PRIu64 " of the ranks",
                 job[BLOCKED_RANKS]);
    } else if (state->mine.backlog > 0) {
        snprintf(cause, sizeof cause, "; %zu bytes wait here to be forwarded", state->mine.backlog);
    }
    snprintf(text, size,
             "active messages to run: about %" PRIu64
             " are under way, and the last ran %.1f s ago%s",
             job[SENT] - weft_min(job[SENT], job[RUN]),
             1e-9 * (double)(weft_clock_ns() - state->last_change), cause);
}

static unsigned reports_asked(const struct weft_worker *worker) {
    /* Relaxed, as in weft_report_waits. */
    return atomic_load_explicit(&worker->waits.reports_asked, memory_order_relaxed);
}

/* Each wave and pause is short, so none of their waits would say that the call takes long. */
static void report_if_due(struct quiescence *state, uint64_t now) {
    unsigned asked = reports_asked(state->worker);
    bool overdue = !state->reported && weft_settings.report_wait > 0 &&
                   now - state->began >= weft_settings.report_wait;
    if (!overdue && asked == state->reports_given) return;
    state->reported |= overdue;
    state->reports_given = asked;
    char text[WEFT_DETAIL_SIZE];
    describe(state, text, sizeof text);
    weft_report("has been waiting %.1f s for %s", 1e-9 * (double)(now - state->began), text);
}

struct pause {
    struct quiescence *state;
    struct weft_timer timer;
    bool is_over;
};

static bool end_pause(struct weft_timer *timer) {
    return WEFT_CONTAINER(timer, struct pause, timer)->is_over = true;
}

static bool pause_is_over(void *context) { return ((const struct pause *)context)->is_over; }

static void describe_pause(void *context, char *text, size_t size) {
    describe(((struct pause *)context)->state, text, size);
}

/* While nothing runs anywhere, waves grow rarer, and add at most an eighth to that time. */
static void pause_if_stalled(struct quiescence *state, uint64_t now) {
    uint64_t length = weft_min((now - state->last_change) / 8, LONGEST_PAUSE_NS);
    if (length < SHORTEST_PAUSE_NS) return;
    struct pause pause = {state, .timer.fire = end_pause};
    weft_timer_start(state->worker, &pause.timer, length);
    weft_await(state->worker, &(struct weft_waiter){pause_is_over, describe_pause, &pause,
                                                    .fails_by_itself = true});
}

/* All ranks see the same sums, so they stop after the same wave. `run_before` may stem from an
 * earlier call, and then one wave is enough if nothing has been sent since. */
static weft_status run_waves(struct weft_worker *worker, uint64_t *run_before) {
    struct quiescence state = {worker, .began = weft_clock_ns(),
                               .reports_given = reports_asked(worker)};
    for (;;) {
        weft_status status = run_wave(&state);
        if (status != WEFT_OK || state.job[SENT] == *run_before) return status;
        if (state.job[HOPELESS_RANKS] > 0) return fail_for_handler(&state);
        uint64_t now = weft_clock_ns();
        if (state.job[RUN] != *run_before || state.last_change == 0) state.last_change = now;
        *run_before = state.job[RUN];
        report_if_due(&state, now);
        pause_if_stalled(&state, now);
    }
}

weft_status weft_am_quiesce(void) {
    weft_status status = weft_call_begin(__func__);
    if (status != WEFT_OK) return status;
    struct weft_worker *worker = weft_call_worker();
    uint64_t *run_before;
    if (!weft_am_begin_quiescing(worker, &run_before))
        return weft_call_end(
            weft_fail(WEFT_ERR_STATE, "weft_am_quiesce: this rank is in that call already"));
    status = run_waves(worker, run_before);
    weft_am_end_quiescing(worker, status == WEFT_OK);
    return weft_call_end(status);
}

/* Carrying requests to a window's gate, and its news to the ranks. */
#include "base/clock.h"
#include "base/error.h"
#include "base/log.h"
#include "base/settings.h"
#include "rma/lock/gate_io.h"
#include "rma/report.h"
#include "rma/window/parts.h"

enum { SPINS_BEFORE_YIELD = 100, NEWS_AT_ONCE = 16 };

static struct weft_gate *lock_gate(const weft_window *window) {
    struct weft_shared_gate *shared = window->locks.gate.shared;
    /* Pairs with the release in unlock_gate. */
    for (int spins = 0; atomic_exchange_explicit(&shared->locked, true, memory_order_acquire);) {
        if (spins < SPINS_BEFORE_YIELD) {
            spins++;
            weft_pause();
        } else {
            weft_yield();
        }
    }
    return (struct weft_gate *)(void *)shared->gate;
}

static void unlock_gate(const weft_window *window) {
    atomic_store_explicit(&window->locks.gate.shared->locked, false, memory_order_release);
}

/* Not its peer number, which differs from job to job. */
static uint32_t name_of_home(const weft_window *window) {
    struct weft_process home =
        weft_process_of(&window->worker->job, weft_window_peer(window, WEFT_GATE_HOME));
    return (uint32_t)home.job + (uint32_t)home.rank;
}

static void send_record(weft_window *window, int rank, unsigned kind, unsigned what) {
    const struct weft_target *target = weft_known_target(window, rank);
    struct weft_gate_record record = {window->locks.gate.serial, name_of_home(window),
                                      target->window, (uint32_t)window->rank, what};
    weft_record_send(weft_endpoint_to(window->worker, target->peer), kind, &record, sizeof record);
}

static void follow_notice(weft_window *window, int sender, unsigned notice) {
    if (notice == WEFT_GATE_SWITCH_NODE) {
        weft_gate_switch_node(window, sender);
    } else if (notice == WEFT_GATE_SWITCH_RANK) {
        weft_gate_switch_rank(window, weft_exclusive_locks(window) > 0);
    } else if (notice == WEFT_GATE_SWITCHED) {
        weft_gate_note_switched(window, sender);
    } else {
        weft_gate_follow_news(window, notice);
    }
}

void weft_gate_notify(weft_window *window, int rank, unsigned notice) {
    if (rank == window->rank) {
        follow_notice(window, rank, notice);
    } else {
        send_record(window, rank, WEFT_KIND_GATE_NOTICE, notice);
    }
}

void weft_gate_describe(const weft_window *window, char *text, size_t size) {
    weft_describe_gate(window, lock_gate(window), text, size);
    unlock_gate(window);
}

static void warn_of_opening(const weft_window *window) {
    char state[WEFT_DETAIL_SIZE];
    weft_gate_describe(window, state, sizeof state);
    weft_log(WEFT_LOG_WARNING,
             "lock-all epochs and exclusive locks on window %s no longer take turns, since one "
             "side seems to wait for the other. If the program now hangs, set "
             "WEFT_LOCK_GATE_TIMEOUT=0. The turns were: %s",
             window->name, state);
}

/* What is to be done once the spin lock has been let go. */
struct outcome {
    bool starts_switch;
    bool has_opened;
    bool tells_home;
    uint64_t deadline;
    unsigned count;
    struct {
        uint32_t rank;
        unsigned news;
    } items[NEWS_AT_ONCE];
};

static void take_outcome(const weft_window *window, struct weft_gate *gate,
                         struct outcome *outcome) {
    bool is_home = window->rank == WEFT_GATE_HOME;
    for (outcome->count = 0; outcome->count < NEWS_AT_ONCE; outcome->count++) {
        uint32_t *rank = &outcome->items[outcome->count].rank;
        unsigned news = weft_gate_take_news(gate, false, rank);
        if (!news && is_home) news = weft_gate_take_news(gate, true, rank);
        if (!news) break;
        outcome->items[outcome->count].news = news;
    }
    struct weft_shared_gate *shared = window->locks.gate.shared;
    outcome->tells_home = !is_home && gate->with_news[true] && !shared->home_is_told;
    shared->home_is_told = !is_home && gate->with_news[true];
    outcome->deadline = weft_gate_deadline(gate, weft_settings.lock_gate_timeout);
}

static bool tick(struct weft_timer *timer) {
    weft_gate_request(WEFT_CONTAINER(timer, weft_window, locks.gate.tick), WEFT_GATE_TICK);
    return false;
}

/* A waiter that maps the gate keeps the time for itself, and the home keeps it for the others. */
static void keep_time(weft_window *window, uint64_t deadline) {
    struct weft_window_gate *state = &window->locks.gate;
    if (deadline == WEFT_FOREVER ||
        (window->rank != WEFT_GATE_HOME && state->place != WEFT_GATE_WAITING)) {
        weft_timer_stop(window->worker, &state->tick);
        return;
    }
    uint64_t now = weft_clock_ns();
    state->tick.fire = tick;
    weft_timer_start(window->worker, &state->tick, deadline > now ? deadline - now : 0);
}

/* The timer comes first, since this rank's own news may lead to another request. */
static void carry_out(weft_window *window, struct outcome *outcome) {
    if (outcome->has_opened) warn_of_opening(window);
    for (;;) {
        keep_time(window, outcome->deadline);
        if (outcome->tells_home)
            send_record(window, WEFT_GATE_HOME, WEFT_KIND_GATE_REQUEST, WEFT_GATE_FORWARD);
        for (unsigned i = 0; i < outcome->count; i++)
            weft_gate_notify(window, (int)outcome->items[i].rank, outcome->items[i].news);
        if (outcome->count < NEWS_AT_ONCE) break;
        take_outcome(window, lock_gate(window), outcome);
        unlock_gate(window);
    }
    if (outcome->starts_switch) weft_gate_switch_node(window, -1);
}

/* Only a request to come in can be out of place: the rank must be outside, and the first to come
 * must be a lock-all. */
static bool fits_state(const struct weft_gate *gate, int rank, enum weft_gate_request request) {
    if (request > WEFT_GATE_COUNT_IN || gate->mode == WEFT_GATE_OPEN) return true;
    return gate->members[rank].place == WEFT_GATE_OUTSIDE &&
           (gate->mode != WEFT_GATE_UNUSED || request == WEFT_GATE_ENTER_LOCK_ALL);
}

static void decide(const weft_window *window, struct weft_gate *gate, uint32_t rank,
                   enum weft_gate_request request, struct outcome *outcome) {
    bool is_remote = !window->targets[rank].guard;
    if (request == WEFT_GATE_ENTER_EXCLUSIVE || request == WEFT_GATE_ENTER_LOCK_ALL) {
        enum weft_gate_side side =
            request == WEFT_GATE_ENTER_EXCLUSIVE ? WEFT_GATE_EXCLUSIVE : WEFT_GATE_LOCK_ALL;
        uint64_t now = weft_gate_admits(gate, side) ? 0 : weft_clock_ns();
        outcome->starts_switch = weft_gate_enter(gate, rank, is_remote, side, now);
        return;
    }
    uint64_t now = weft_gate_has_waiters(gate) ? weft_clock_ns() : 0;
    if (request == WEFT_GATE_LEAVE) weft_gate_leave(gate, rank, now);
    if (request == WEFT_GATE_COUNT_IN) weft_gate_count_in(gate, rank, is_remote);
    if (request == WEFT_GATE_IDLE) weft_gate_note_idle(gate, rank);
    if (request == WEFT_GATE_WATCH) weft_gate_watch(gate, rank);
    if (request == WEFT_GATE_GIVE_UP) weft_gate_open(gate);
    if (request == WEFT_GATE_END_SWITCH) weft_gate_end_switch(gate, now);
    if (request == WEFT_GATE_TICK)
        outcome->has_opened =
            weft_gate_tick(gate, (uint32_t)window->size, weft_settings.lock_gate_timeout, now);
}

/* Returns false, and changes nothing, if the rank cannot ask for that now. */
static bool work_gate(weft_window *window, int rank, enum weft_gate_request request) {
    struct weft_gate *gate = lock_gate(window);
    if (!fits_state(gate, rank, request)) {
        unlock_gate(window);
        return false;
    }
    struct outcome outcome;
    outcome.starts_switch = outcome.has_opened = false;
    decide(window, gate, (uint32_t)rank, request, &outcome);
    take_outcome(window, gate, &outcome);
    unlock_gate(window);
    carry_out(window, &outcome);
    return true;
}

void weft_gate_request(weft_window *window, enum weft_gate_request request) {
    if (window->locks.gate.shared) {
        work_gate(window, window->rank, request);
    } else {
        assert(request < WEFT_GATE_FORWARD);
        send_record(window, WEFT_GATE_HOME, WEFT_KIND_GATE_REQUEST, request);
    }
}

/* False if the record's window has been freed. */
static bool is_for(const weft_window *window, const struct weft_gate_record *record) {
    return window && window->locks.gate.serial == record->serial &&
           name_of_home(window) == record->home;
}

static bool is_from(const weft_window *window, uint32_t rank, const struct weft_endpoint *source) {
    return weft_window_rank_is(window, rank, source) && (int)rank != window->rank;
}

enum weft_verdict weft_gate_request_received(struct weft_endpoint *source, const void *data,
                                             size_t size) {
    const struct weft_gate_record *record = data;
    if (size != sizeof *record || record->what > WEFT_GATE_FORWARD) return WEFT_MALFORMED;
    weft_window *window = weft_window_find(source->worker, record->window);
    if (window && !window->has_parts)
        return weft_postpone(window, source, data, size, weft_gate_request_received);
    if (!is_for(window, record)) return WEFT_HANDLED;
    if (window->rank != WEFT_GATE_HOME || !window->locks.gate.shared ||
        !is_from(window, record->sender, source))
        return WEFT_MALFORMED;
    if (record->what == WEFT_GATE_PING) {
        weft_gate_notify(window, (int)record->sender, 0);
    } else if (record->what == WEFT_GATE_DESCRIBE) {
        char state[WEFT_DETAIL_SIZE];
        weft_gate_describe(window, state, sizeof state);
        weft_report("rank %d waits for its turn on window %s: %s", source->peer, window->name,
                    state);
    } else if (!work_gate(window, (int)record->sender, (enum weft_gate_request)record->what)) {
        return WEFT_MALFORMED;
    }
    return WEFT_HANDLED;
}

enum weft_verdict weft_gate_notice_received(struct weft_endpoint *source, const void *data,
                                            size_t size) {
    const struct weft_gate_record *record = data;
    if (size != sizeof *record) return WEFT_MALFORMED;
    unsigned notice = record->what;
    if (notice > WEFT_GATE_SWITCH_NODE && notice != WEFT_GATE_SWITCH_RANK &&
        notice != WEFT_GATE_SWITCHED)
        return WEFT_MALFORMED;
    weft_window *window = weft_window_find(source->worker, record->window);
    if (window && !window->has_parts)
        return weft_postpone(window, source, data, size, weft_gate_notice_received);
    if (!is_for(window, record)) return WEFT_HANDLED;
    if (!is_from(window, record->sender, source) ||
        (notice == WEFT_GATE_SWITCH_NODE && weft_is_gated(window)) ||
        (notice == WEFT_GATE_SWITCH_RANK && !weft_is_gated(window)))
        return WEFT_MALFORMED;
    follow_notice(window, (int)record->sender, notice);
    return WEFT_HANDLED;
}

/* A rank's way through a window's gate. The rank is one member, however many of its threads lock:
 * it enters for its first exclusive lock and leaves after its last. */
#include "base/clock.h"
#include "base/counters.h"
#include "base/log.h"
#include "base/settings.h"
#include "rma/lock/gate_io.h"

#include <stdio.h>

static bool needs_gate(const weft_window *window) {
    const struct weft_window_gate *state = &window->locks.gate;
    return state->locks_all || weft_exclusive_locks(window) > state->threads.delayed;
}

static void ask_to_enter(weft_window *window);

static void stop_waiting(weft_window *window, enum weft_gate_place place) {
    window->locks.gate.place = place;
    weft_timer_stop(window->worker, &window->locks.gate.ping);
    if (window->rank != WEFT_GATE_HOME) weft_timer_stop(window->worker, &window->locks.gate.tick);
    /* A timer may have brought this about, and those do not count as work that wakes anybody. */
    weft_notify_sleepers(window->worker);
}

static void leave_if_done(weft_window *window) {
    struct weft_window_gate *state = &window->locks.gate;
    if (state->place != WEFT_GATE_INSIDE || needs_gate(window)) return;
    state->place = WEFT_GATE_OUTSIDE;
    weft_gate_end_threads_turn(window);
    if (!state->is_open) weft_gate_request(window, WEFT_GATE_LEAVE);
    weft_gate_confirm_switch(window);
    if (needs_gate(window)) ask_to_enter(window); /* for the threads that were delayed */
}

static void note_open(weft_window *window) {
    window->locks.gate.is_open = true;
    weft_gate_end_threads_turn(window);
    stop_waiting(window, WEFT_GATE_OUTSIDE);
    weft_gate_confirm_switch(window);
}

/* Only a rank that has been in one wait for half of the time between two probes answers. One that
 * polls or goes from wait to wait may well be at work, as in a loop of puts and flushes. */
static void answer_probe(weft_window *window) {
    uint64_t since = window->worker->waits.blocked_since;
    uint64_t least = weft_settings.lock_gate_timeout / WEFT_GATE_CHECKS_PER_TIMEOUT / 2;
    if (since != 0 && weft_clock_ns() - since >= least) weft_gate_request(window, WEFT_GATE_IDLE);
}

void weft_gate_follow_news(weft_window *window, unsigned news) {
    struct weft_window_gate *state = &window->locks.gate;
    state->home_has_answered = true;
    if (news & WEFT_GATE_OPENED) note_open(window);
    if (news & WEFT_GATE_COUNTED) weft_gate_confirm_switch(window);
    if (news & WEFT_GATE_ADMITTED && state->place == WEFT_GATE_WAITING) {
        stop_waiting(window, WEFT_GATE_INSIDE);
        leave_if_done(window); /* the wait may have failed */
    }
    if (news & WEFT_GATE_WANTED) weft_gate_note_wanted(window);
    if (news & WEFT_GATE_PROBE && state->place == WEFT_GATE_INSIDE) answer_probe(window);
}

static void start_ping_timer(weft_window *window) {
    weft_timer_start(window->worker, &window->locks.gate.ping,
                     weft_settings.lock_gate_timeout * WEFT_GATE_TIMEOUTS_WHILE_COMPUTING / 2);
}

/* The gate sees to its own stalls, but only while its home makes progress. Without progress
 * threads, the home may be computing until this rank has done its work. */
static bool ping_home(struct weft_timer *timer) {
    weft_window *window = WEFT_CONTAINER(timer, weft_window, locks.gate.ping);
    if (window->locks.gate.home_has_answered) {
        window->locks.gate.home_has_answered = false;
        weft_gate_request(window, WEFT_GATE_PING);
        start_ping_timer(window);
        return false;
    }
    weft_log(WEFT_LOG_WARNING,
             "lock-all epochs and exclusive locks on window %s no longer take turns, since rank "
             "%d, which gives the turns, does not answer (see WEFT_LOCK_GATE_TIMEOUT)",
             window->name, weft_window_peer(window, WEFT_GATE_HOME));
    weft_gate_request(window, WEFT_GATE_GIVE_UP);
    note_open(window);
    return true;
}

/* One call's wait at the gate. */
struct passage {
    weft_window *window;
    uint64_t releases; /* that must have happened; see weft_gate_delay_thread */
};

static bool is_delayed(const struct passage *passage) {
    return passage->window->locks.gate.threads.releases < passage->releases;
}

static bool has_passed(void *context) {
    const struct passage *passage = context;
    return passage->window->locks.gate.place != WEFT_GATE_WAITING && !is_delayed(passage);
}

static void describe(void *context, char *text, size_t size) {
    weft_window *window = ((const struct passage *)context)->window;
    int length =
        snprintf(text, size, "its turn to take %s on window %s: ",
                 window->locks.gate.locks_all ? "a lock-all" : "an exclusive lock", window->name);
    if (length < 0 || (size_t)length >= size) return;
    if (window->locks.gate.shared) {
        weft_gate_describe(window, text + length, size - (size_t)length);
    } else {
        snprintf(text + length, size - (size_t)length, "rank %d has been asked to say why",
                 weft_window_peer(window, WEFT_GATE_HOME));
        weft_gate_request(window, WEFT_GATE_DESCRIBE);
    }
}

static void ask_to_enter(weft_window *window) {
    struct weft_window_gate *state = &window->locks.gate;
    if (state->is_open || state->place != WEFT_GATE_OUTSIDE) return;
    state->place = WEFT_GATE_WAITING;
    weft_gate_request(window,
                      state->locks_all ? WEFT_GATE_ENTER_LOCK_ALL : WEFT_GATE_ENTER_EXCLUSIVE);
    if (state->shared || weft_settings.lock_gate_timeout == 0) return;
    state->home_has_answered = true;
    state->ping.fire = ping_home;
    start_ping_timer(window);
}

weft_status weft_gate_await(weft_window *window) {
    struct weft_window_gate *state = &window->locks.gate;
    /* In a rank that is inside, only a thread that has just been delayed comes here to wait. */
    struct passage passage = {window, state->threads.releases + (state->threads.delayed > 0)};
    if (has_passed(&passage)) return WEFT_OK;
    assert(needs_gate(window));
    /* A remote rank always waits for a round trip, so it cannot tell that from contention. */
    bool is_mapped = state->shared;
    const int *home = is_mapped ? NULL : &weft_known_target(window, WEFT_GATE_HOME)->peer;
    uint64_t began = weft_clock_ns();
    weft_status status = weft_await(
        window->worker, &(struct weft_waiter){has_passed, describe, &passage, .peer = home});
    if (is_delayed(&passage)) state->threads.delayed--; /* the wait has failed */
    if (is_mapped) weft_count(WEFT_COUNT_LOCK_WAITS, 1);
    weft_count(WEFT_COUNT_LOCK_WAIT_NS, weft_clock_ns() - began);
    return status;
}

bool weft_gate_ask_exclusive(weft_window *window, const struct weft_target *target) {
    assert(weft_is_gated(window) && !window->locks.gate.locks_all);
    weft_gate_switch_rank(window, weft_exclusive_locks(window) > 1);
    if (window->worker->threads && weft_gate_delay_thread(window, target)) return false;
    ask_to_enter(window);
    return window->locks.gate.place != WEFT_GATE_WAITING;
}

void weft_gate_leave_exclusive(weft_window *window) {
    weft_gate_switch_rank(window, weft_exclusive_locks(window) > 0);
    leave_if_done(window);
}

void weft_exclusive_lock_ended(weft_window *window) {
    weft_count_exclusive_locks(window->locks.flags, -1);
    atomic_thread_fence(memory_order_seq_cst); /* see weft_count_exclusive_locks */
    if (weft_is_gated(window)) weft_gate_leave_exclusive(window);
}

weft_status weft_gate_enter_lock_all(weft_window *window) {
    if (!weft_settings.lock_gate) return WEFT_OK;
    assert(!needs_gate(window));
    window->locks.gate.locks_all = true;
    ask_to_enter(window);
    return weft_gate_await(window);
}

void weft_gate_leave_lock_all(weft_window *window) {
    if (!window->locks.gate.locks_all) return;
    window->locks.gate.locks_all = false;
    leave_if_done(window);
}

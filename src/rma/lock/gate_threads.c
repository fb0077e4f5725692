/* Fairness at the gate for a rank with several threads. The rank is one member, so threads whose
 * exclusive locks keep overlapping would keep it inside for ever.
 *
 * Once two threads have shared a turn, the rank asks to be told when a lock-all waits. It then does
 * for its threads what gate.h describes for ranks: those that hold no exclusive lock on the window
 * are delayed, so that the others run out and the rank leaves. */
#include "dispatch/dispatch.h"
#include "rma/lock/gate_io.h"
#include "rma/window/sparse.h"

/* Of the index-th target of the epoch; null unless its lock is exclusive. */
static const struct weft_lock_origin *origin_at(const weft_window *window, int index) {
    int rank = window->touched[index];
    bool is_exclusive = window->targets[rank].hold == WEFT_HOLD_EXCLUSIVE;
    return is_exclusive ? &window->locks.gate.threads.origins[rank] : NULL;
}

static bool has_other_lock(const weft_window *window, const struct weft_lock_origin *asked) {
    for (int i = 0; i < window->touched_count; i++) {
        const struct weft_lock_origin *origin = origin_at(window, i);
        if (origin && origin != asked && origin->thread == asked->thread) return true;
    }
    return false;
}

static bool has_old_lock(const weft_window *window) {
    for (int i = 0; i < window->touched_count; i++) {
        const struct weft_lock_origin *origin = origin_at(window, i);
        if (origin && origin->generation != window->locks.gate.threads.generation) return true;
    }
    return false;
}

static void watch(weft_window *window) {
    window->locks.gate.threads.is_watching = true;
    weft_gate_request(window, WEFT_GATE_WATCH);
}

static void release_delayed(weft_window *window) {
    struct weft_gate_threads *threads = &window->locks.gate.threads;
    threads->is_wanted = false;
    if (threads->delayed == 0) return;
    threads->delayed = 0;
    threads->releases++;
    weft_notify_sleepers(window->worker);
}

static bool end_delay(struct weft_timer *timer) {
    weft_window *window = WEFT_CONTAINER(timer, weft_window, locks.gate.threads.delay);
    struct weft_gate_threads *threads = &window->locks.gate.threads;
    if (!has_old_lock(window)) {
        threads->generation++;
        threads->patience *= 2;
    }
    release_delayed(window);
    /* The gate may have opened, and tells only those who ask. */
    watch(window);
    return false;
}

void weft_gate_note_wanted(weft_window *window) {
    struct weft_gate_threads *threads = &window->locks.gate.threads;
    if (!threads->is_watching) return;
    threads->is_wanted = true;
    if (threads->patience > 0) return;
    threads->generation++;
    threads->patience = WEFT_GATE_FIRST_PATIENCE_NS;
}

static const struct weft_lock_origin *note_origin(weft_window *window, size_t rank) {
    struct weft_gate_threads *threads = &window->locks.gate.threads;
    if (!threads->origins)
        threads->origins = weft_sparse_new_or_die(window->size, sizeof *threads->origins, "a lock");
    threads->last = weft_thread_id();
    threads->origins[rank] = (struct weft_lock_origin){threads->last, threads->generation};
    return &threads->origins[rank];
}

bool weft_gate_delay_thread(weft_window *window, const struct weft_target *target) {
    struct weft_gate_threads *threads = &window->locks.gate.threads;
    bool is_other_thread = threads->last != weft_thread_id();
    const struct weft_lock_origin *origin = note_origin(window, (size_t)(target - window->targets));
    if (window->locks.gate.place != WEFT_GATE_INSIDE) return false;
    if (is_other_thread && !threads->is_watching) watch(window);
    if (!threads->is_wanted || has_other_lock(window, origin)) return false;
    if (threads->delayed++ > 0) return true;
    threads->delay.fire = end_delay;
    weft_timer_start(window->worker, &threads->delay, threads->patience);
    return true;
}

void weft_gate_end_threads_turn(weft_window *window) {
    struct weft_gate_threads *threads = &window->locks.gate.threads;
    if (!threads->is_watching) return;
    threads->is_watching = false;
    threads->patience = 0;
    weft_timer_stop(window->worker, &threads->delay);
    release_delayed(window);
}

/* Waiting for a lock in the node's shared memory, and waking those who do. */
#include "base/clock.h"
#include "base/counters.h"
#include "dispatch/dispatch.h"
#include "rma/lock/lock.h"
#include "rma/report.h"

enum { POLITE_TRIES = 6, PAUSES_PER_TRY = 8 };

struct attempt {
    weft_window *window;
    struct weft_target *target;
    bool exclusive;
    bool taken;
    bool reserved;
    uint32_t ticket;
    uint64_t began;
};

static void describe(void *context, char *text, size_t size) {
    const struct attempt *attempt = context;
    weft_describe_lock(attempt->window, attempt->target, attempt->exclusive, text, size);
}

/* A queue hands the lock from cache to cache, and when ranks share cores, to a rank that is not
 * running. Most holders are gone in a moment, so a newcomer tries a few times before it queues. It
 * cannot pass anyone who has. */
static bool try_politely(const struct attempt *attempt) {
    for (int try = 0; try < POLITE_TRIES; try++) {
        if (attempt->window->worker->oversubscribed) {
            weft_poll_incoming(attempt->window->worker);
            weft_worker_yield(attempt->window->worker);
        } else {
            for (int pause = 0; pause < PAUSES_PER_TRY; pause++) weft_pause();
        }
        if (weft_lock_try(&attempt->target->guard->lock, attempt->exclusive)) return true;
    }
    return false;
}

static bool take_turn(void *context) {
    struct attempt *attempt = context;
    attempt->taken = attempt->taken || weft_lock_take_turn(&attempt->target->guard->lock,
                                                           attempt->ticket, attempt->exclusive);
    return attempt->taken;
}

static void wait_in_queue(struct attempt *attempt) {
    struct weft_guard *guard = attempt->target->guard;
    _Atomic uint32_t *slot = &guard->slots[attempt->window->slot];
    attempt->ticket = weft_lock_join_queue(&guard->lock);
    /* Sequentially consistent, against the release and the load in weft_lock_wake_head: either the
     * releaser finds this slot, or take_turn finds the lock released. */
    atomic_store(slot, WEFT_SLOT_WAITING | attempt->ticket);
    weft_await(attempt->window->worker,
               &(struct weft_waiter){take_turn, describe, attempt, .peer = NULL});
    atomic_store(slot, 0);
    if (!attempt->exclusive) weft_lock_wake_head(attempt->window, attempt->target);
}

static bool try_to_pass(void *context) {
    struct attempt *attempt = context;
    weft_lock_word *lock = &attempt->target->guard->lock;
    if (attempt->taken) return true;
    if (!attempt->reserved && weft_clock_ns() - attempt->began >= WEFT_LOCK_ALL_PATIENCE_NS) {
        weft_lock_reserve_share(lock);
        attempt->reserved = true;
    }
    attempt->taken = attempt->reserved ? !weft_lock_has_writer(lock) : weft_lock_try(lock, false);
    return attempt->taken;
}

static bool do_nothing(struct weft_task *task) {
    (void)task;
    return false;
}

static void wait_outside_queue(weft_window *window, struct weft_target *target) {
    struct attempt attempt = {window, target, false, .began = weft_clock_ns()};
    weft_count(WEFT_COUNT_LOCK_WAITS, 1);
    /* Nobody wakes a waiter that has no ticket; a task keeps its sleeps short. */
    struct weft_task timer = {.run = do_nothing};
    weft_task_add(window->worker, &timer);
    weft_await(window->worker,
               &(struct weft_waiter){try_to_pass, describe, &attempt, .peer = NULL});
    weft_task_remove(window->worker, &timer);
    weft_count(WEFT_COUNT_LOCK_WAIT_NS, weft_clock_ns() - attempt.began);
}

void weft_mapped_lock_unqueued(weft_window *window, struct weft_target *target) {
    struct weft_guard *guard = target->guard;
    if (!weft_lock_try(&guard->lock, false)) wait_outside_queue(window, target);
    /* Relaxed: only for reports. */
    atomic_store_explicit(&guard->slots[window->slot], WEFT_SLOT_READING, memory_order_relaxed);
}

void weft_mapped_lock_wait(weft_window *window, struct weft_target *target, bool exclusive) {
    struct attempt attempt = {window, target, exclusive, .began = weft_clock_ns()};
    weft_count(WEFT_COUNT_LOCK_WAITS, 1);
    target->is_changing = true;
    if (!try_politely(&attempt)) wait_in_queue(&attempt);
    target->is_changing = false;
    weft_count(WEFT_COUNT_LOCK_WAIT_NS, weft_clock_ns() - attempt.began);
}

void weft_lock_wake_head(weft_window *window, struct weft_target *target) {
    uint64_t word = atomic_load(&target->guard->lock);
    if (weft_lock_queue_length(word) == 0) return;
    for (int slot = 0; slot < window->neighbour_count; slot++) {
        if (atomic_load(&target->guard->slots[slot]) != (WEFT_SLOT_WAITING | weft_lock_turn(word)))
            continue;
        weft_wake_peer(window->worker, window->targets[window->neighbours[slot]].peer);
        return;
    }
    /* The head is remote; or it has yet to fill its slot, and will look for itself after that. */
    if (target == weft_own_part(window)) {
        weft_lock_queue_advance(window);
    } else if (window->neighbour_count < window->size) {
        struct weft_notice notice = {target->window, (uint32_t)window->rank};
        weft_record_send(weft_endpoint_to(window->worker, target->peer), WEFT_KIND_LOCK_FREED,
                         &notice, sizeof notice);
    }
}

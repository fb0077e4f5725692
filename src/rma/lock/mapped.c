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
    uint32_t ticket;

    /* Of a first touch */
    struct weft_timer pause;
    unsigned pauses;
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

static weft_status await(struct attempt *attempt, bool (*done)(void *attempt)) {
    return weft_await(attempt->window->worker,
                      &(struct weft_waiter){done, describe, attempt, .peer = NULL});
}

static void count_wait(uint64_t began) {
    weft_count(WEFT_COUNT_LOCK_WAITS, 1);
    weft_count(WEFT_COUNT_LOCK_WAIT_NS, weft_clock_ns() - began);
}

static bool try_ticket(void *context) {
    struct attempt *attempt = context;
    attempt->taken = attempt->taken || weft_lock_try_ticket(&attempt->target->guard->lock,
                                                            attempt->ticket, attempt->exclusive);
    return attempt->taken;
}

/* A ticket cannot be given back. After a failure the queue stands still at this one, but the waits
 * of those behind it fail for the same lost peer. */
static weft_status wait_in_queue(struct attempt *attempt) {
    struct weft_guard *guard = attempt->target->guard;
    _Atomic uint32_t *slot = &guard->slots[attempt->window->slot];
    attempt->ticket = weft_lock_join_queue(&guard->lock);
    /* Sequentially consistent, against the release and the loads in weft_lock_wake_waiters: either
     * the releaser finds this slot, or try_ticket finds the lock released. */
    atomic_store(slot, WEFT_SLOT_QUEUED | attempt->ticket);
    weft_status status = await(attempt, try_ticket);
    atomic_store(slot, 0);
    /* The next in the queue may be a reader too. */
    if (attempt->taken && !attempt->exclusive)
        weft_lock_wake_waiters(attempt->window, attempt->target);
    return status;
}

static weft_status take(weft_window *window, struct weft_target *target, bool exclusive) {
    if (weft_lock_try(&target->guard->lock, exclusive)) return WEFT_OK;
    struct attempt attempt = {window, target, .exclusive = exclusive};
    uint64_t began = weft_clock_ns();
    weft_status status = try_politely(&attempt) ? WEFT_OK : wait_in_queue(&attempt);
    count_wait(began);
    return status;
}

weft_status weft_mapped_lock_slowly(weft_window *window, struct weft_target *target, bool exclusive,
                                    bool taken) {
    weft_status status = WEFT_OK;
    target->is_changing = true;
    if (!taken) atomic_thread_fence(memory_order_seq_cst); /* see weft_count_exclusive_locks */
    if (exclusive && weft_is_gated(window) && !weft_gate_ask_exclusive(window, target)) {
        if (taken && weft_lock_release(&target->guard->lock, true))
            weft_lock_wake_waiters(window, target);
        taken = false;
        status = weft_gate_await(window);
    }
    if (status == WEFT_OK && !taken) status = take(window, target, exclusive);
    if (status == WEFT_OK) weft_lock_note_holder(window, target->guard, exclusive);
    if (status != WEFT_OK && exclusive) weft_exclusive_lock_ended(window);
    target->is_changing = false;
    return status;
}

/* Nobody wakes a first touch before it has reserved its share, so it looks after each pause. */
static bool end_pause(struct weft_timer *timer) {
    struct attempt *attempt = WEFT_CONTAINER(timer, struct attempt, pause);
    struct weft_worker *worker = attempt->window->worker;
    if (++attempt->pauses < WEFT_FIRST_TOUCH_PAUSES)
        weft_timer_start(worker, timer, weft_first_touch_pause_ns(attempt->pauses));
    weft_notify_sleepers(worker);
    return false;
}

static bool try_until_out_of_patience(void *context) {
    struct attempt *attempt = context;
    attempt->taken = attempt->taken || weft_lock_try(&attempt->target->guard->lock, false);
    return attempt->taken || attempt->pauses == WEFT_FIRST_TOUCH_PAUSES;
}

static bool has_no_writer(void *context) {
    const struct attempt *attempt = context;
    return !weft_lock_has_writer(&attempt->target->guard->lock);
}

static weft_status pass_queue(struct attempt *attempt) {
    struct weft_guard *guard = attempt->target->guard;
    /* Before the share, so that the writer, which finds that when it releases, finds this too. */
    atomic_store(&guard->slots[attempt->window->slot], WEFT_SLOT_RESERVED);
    weft_lock_reserve_share(&guard->lock);
    weft_status status = await(attempt, has_no_writer);
    if (status != WEFT_OK) weft_mapped_unlock(attempt->window, attempt->target, false);
    return status;
}

static weft_status wait_outside_queue(weft_window *window, struct weft_target *target) {
    struct attempt attempt = {window, target, .pause.fire = end_pause};
    uint64_t began = weft_clock_ns();
    weft_timer_start(window->worker, &attempt.pause, weft_first_touch_pause_ns(0));
    weft_status status = await(&attempt, try_until_out_of_patience);
    weft_timer_stop(window->worker, &attempt.pause);
    if (status == WEFT_OK && !attempt.taken) status = pass_queue(&attempt);
    count_wait(began);
    return status;
}

weft_status weft_mapped_lock_unqueued(weft_window *window, struct weft_target *target) {
    weft_status status = WEFT_OK;
    if (!weft_lock_try(&target->guard->lock, false)) status = wait_outside_queue(window, target);
    if (status == WEFT_OK) weft_lock_note_holder(window, target->guard, false);
    /* Another thread may have reserved a share, and the writer may no longer find that slot. */
    weft_notify_sleepers(window->worker);
    return status;
}

void weft_lock_wake_waiters(weft_window *window, struct weft_target *target) {
    struct weft_guard *guard = target->guard;
    uint64_t word = atomic_load(&guard->lock);
    /* The head is remote, unless a slot has its ticket. It may also be a neighbour that has yet to
     * fill its slot, and will look for itself after that. */
    bool tells_target = weft_lock_queue_length(word) > 0;
    for (int slot = 0; slot < window->neighbour_count; slot++) {
        uint32_t value = atomic_load(&guard->slots[slot]);
        bool is_head = value == (WEFT_SLOT_QUEUED | weft_lock_ticket_at(word, 0));
        if (is_head) tells_target = false;
        if (is_head || value == WEFT_SLOT_RESERVED)
            weft_wake_peer(window->worker, window->targets[window->neighbours[slot]].peer);
    }
    if (!tells_target && atomic_load(&guard->remote_reservations) == 0) return;
    if (target == weft_own_part(window)) {
        weft_lock_queue_advance(window);
    } else if (window->neighbour_count < window->size) {
        struct weft_notice notice = {target->window, (uint32_t)window->rank};
        weft_record_send(weft_endpoint_to(window->worker, target->peer), WEFT_KIND_LOCK_FREED,
                         &notice, sizeof notice);
    }
}

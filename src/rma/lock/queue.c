/* The target's handling of fragments' flags: it takes, queues for and releases its own lock on
 * behalf of remote origins, in one order with the ranks of its node. */
#include "base/allocate.h"
#include "base/settings.h"
#include "dispatch/dispatch.h"
#include "rma/access/serve.h"
#include "rma/epoch/early.h"
#include "rma/epoch/epoch.h"
#include "rma/lock/lock.h"
#include "rma/window/parts.h"

#include <stdlib.h>

static bool is_exclusive(const struct weft_fragment_header *header) {
    return header->flags & WEFT_FLAG_EXCLUSIVE;
}

/* An origin whose request was dropped sleeps until it is called back. Each has one request at most,
 * so there are fewer of these than ranks. */
struct callback {
    struct weft_link link;
    struct weft_endpoint *origin;
    uint32_t window; /* the origin's number for it */
};

static void add_callback(weft_window *window, struct weft_list *list,
                         const struct weft_arrival *arrival) {
    struct callback *callback = weft_allocate_or_die(sizeof *callback, "a dropped lock request");
    callback->origin = arrival->source;
    callback->window = arrival->header.origin_window;
    weft_list_append(list, &callback->link);
    window->locks.callbacks++;
}

static void call_first(weft_window *window, struct weft_list *list) {
    struct callback *callback = WEFT_CONTAINER(weft_list_pop(list), struct callback, link);
    struct weft_notice notice = {callback->window, (uint32_t)window->rank};
    weft_record_send(callback->origin, WEFT_KIND_ASK_AGAIN, &notice, sizeof notice);
    window->locks.callbacks--;
    free(callback);
}

/* Origins with a turn are called one by one, so that each finds room and is next. */
static void call_back(weft_window *window) {
    struct weft_window_locks *locks = &window->locks;
    struct weft_guard *guard = weft_own_part(window)->guard;
    while (locks->reserved.first && !weft_lock_has_writer(&guard->lock)) {
        atomic_fetch_sub(&guard->remote_reservations, 1);
        call_first(window, &locks->reserved);
    }
    if (!locks->dropped.first || locks->has_called_back ||
        locks->admission.entries >= weft_settings.lock_queue_entries)
        return;
    locks->has_called_back = true;
    call_first(window, &locks->dropped);
}

static void note_holder(weft_window *window, const struct weft_arrival *arrival) {
    assert(!window->locks.has_remote_writer);
    if (!is_exclusive(&arrival->header)) {
        window->locks.remote_readers++;
        return;
    }
    assert(window->locks.remote_readers == 0);
    window->locks.has_remote_writer = true;
    /* Relaxed: only for reports. */
    atomic_store_explicit(&weft_own_part(window)->guard->writer, arrival->source->peer,
                          memory_order_relaxed);
}

/* Applies a fragment. Returns whether it released the lock, and waiters must be told. */
static bool run(weft_window *window, const struct weft_arrival *arrival) {
    weft_serve(window, arrival);
    const struct weft_fragment_header *header = &arrival->header;
    if (window->is_posted && weft_window_rank_is(window, header->origin, arrival->source))
        weft_exposure_served(window, (int)header->origin, header->flags);
    if (header->flags & WEFT_FLAG_FENCE) window->fences.flags_heard++;
    if (!(header->flags & WEFT_FLAG_UNLOCK)) return false;
    if (is_exclusive(header)) {
        window->locks.has_remote_writer = false;
    } else {
        window->locks.remote_readers--;
    }
    return weft_lock_release(&weft_own_part(window)->guard->lock, is_exclusive(header));
}

static void grant(weft_window *window, struct weft_lock_entry *entry) {
    struct weft_arrival arrival = {entry->source, entry->header, entry->operations, entry->size,
                                   entry->fetched_bytes};
    weft_list_remove(&window->locks.queue, &entry->link);
    assert(window->locks.admission.entries > 0 && window->locks.admission.bytes >= entry->size);
    window->locks.admission.entries--;
    window->locks.admission.bytes -= entry->size;
    note_holder(window, &arrival);
    if (entry->has_data) {
        run(window, &arrival);
    } else {
        weft_serve_answer(window, &arrival, WEFT_ANSWER_RESEND, 0);
    }
    free(entry);
}

/* Returns whether it granted any. */
static bool grant_from_head(weft_window *window) {
    weft_lock_word *lock = &weft_own_part(window)->guard->lock;
    bool granted = false;
    while (window->locks.queue.first) {
        struct weft_lock_entry *entry =
            WEFT_CONTAINER(window->locks.queue.first, struct weft_lock_entry, link);
        if (!weft_lock_try_ticket(lock, entry->ticket, is_exclusive(&entry->header))) break;
        grant(window, entry);
        granted = true;
    }
    return granted;
}

void weft_lock_queue_advance(weft_window *window) {
    bool granted = grant_from_head(window);
    call_back(window);
    if (!granted) return;
    /* An unlock comes here outside any poll, and a queued fragment may have held a signal. */
    if (window->worker->threads) weft_notify(window->worker);
    /* The new head may be on this node. If it is not, this comes back here, and ends there unless
     * the lock has been released meanwhile. */
    weft_lock_wake_waiters(window, weft_own_part(window));
}

static void enqueue(weft_window *window, const struct weft_arrival *arrival, uint32_t ticket,
                    bool has_data) {
    size_t size = has_data ? arrival->size : 0;
    struct weft_lock_entry *entry = weft_allocate_or_die(sizeof *entry + size, "a queued lock");
    entry->source = arrival->source;
    entry->ticket = ticket;
    entry->has_data = has_data;
    entry->size = size;
    entry->fetched_bytes = arrival->fetched_bytes;
    entry->header = arrival->header;
    memcpy(entry->operations, arrival->operations, size);
    weft_list_append(&window->locks.queue, &entry->link);
}

static void note_drop(weft_window *window, const struct weft_arrival *arrival) {
    uint32_t flags = arrival->header.flags;
    if (!(flags & WEFT_FLAG_NO_QUEUE)) {
        add_callback(window, &window->locks.dropped, arrival);
    } else if (flags & WEFT_FLAG_PASS) {
        /* Sequentially consistent, against the load in weft_lock_wake_waiters: either the writer
         * finds this, or call_back finds the writer gone. */
        atomic_fetch_add(&weft_own_part(window)->guard->remote_reservations, 1);
        add_callback(window, &window->locks.reserved, arrival);
    }
}

/* Returns whether the lock is now held for the origin. */
static bool admit(weft_window *window, const struct weft_arrival *arrival) {
    struct weft_decision decision = weft_admit(
        &window->locks.admission, &weft_own_part(window)->guard->lock, &arrival->header,
        arrival->size, weft_settings.lock_queue_entries, weft_settings.lock_queue_memory);
    if (arrival->header.flags & WEFT_FLAG_HAS_TURN) {
        window->locks.has_called_back = false;
        call_back(window);
    }
    if (decision.answer == WEFT_ANSWER_DONE) {
        note_holder(window, arrival);
        return true;
    }
    weft_serve_answer(window, arrival, decision.answer, decision.number);
    if (decision.answer == WEFT_ANSWER_DROPPED) {
        note_drop(window, arrival);
    } else {
        enqueue(window, arrival, decision.number, decision.answer == WEFT_ANSWER_QUEUED);
    }
    /* The holder may have left just before this origin was noted, and told nobody. */
    weft_lock_queue_advance(window);
    return false;
}

static bool flags_valid(const weft_window *window, const struct weft_arrival *arrival) {
    const struct weft_fragment_header *header = &arrival->header;
    uint32_t flags = header->flags;
    if (flags > WEFT_ALL_FLAGS) return false;
    if (!(flags & WEFT_FLAG_ANSWER) && (arrival->fetched_bytes > 0 || flags & WEFT_FLAG_LOCK))
        return false;
    if (flags & WEFT_FLAG_LOCK && window->locks.callbacks >= (uint32_t)window->size) return false;
    if (flags & WEFT_FLAG_FENCE && window->fences.way == WEFT_FENCE_FLUSHED) return false;
    if (flags & (WEFT_FLAG_COMPLETE | WEFT_FLAG_FENCE))
        return !(flags & (WEFT_FLAG_LOCK | WEFT_FLAG_UNLOCK)) &&
               weft_window_rank_is(window, header->origin, arrival->source);
    if (flags & WEFT_FLAG_UNLOCK && !(flags & WEFT_FLAG_LOCK))
        return is_exclusive(header) ? window->locks.has_remote_writer
                                    : window->locks.remote_readers > 0;
    return true;
}

enum weft_verdict weft_fragment_received(struct weft_endpoint *source, const void *data,
                                         size_t size) {
    struct weft_arrival arrival = {.source = source};
    if (size < sizeof arrival.header) return WEFT_MALFORMED;
    memcpy(&arrival.header, data, sizeof arrival.header);
    arrival.operations = (const char *)data + sizeof arrival.header;
    arrival.size = size - sizeof arrival.header;
    weft_window *window = weft_window_find(source->worker, arrival.header.window);
    if (!window ||
        !weft_operations_valid(arrival.operations, arrival.size, weft_own_part(window)->size,
                               &arrival.fetched_bytes) ||
        arrival.fetched_bytes > weft_record_limit(source) - sizeof(struct weft_answer_header) ||
        !flags_valid(window, &arrival))
        return WEFT_MALFORMED;
    if (window->fences.is_counting &&
        (arrival.header.flags & WEFT_FLAG_ODD) != window->fences.parity)
        return WEFT_NOT_NOW;
    if (arrival.header.flags & (WEFT_FLAG_EARLY | WEFT_FLAG_POST)) {
        if (!window->has_parts)
            return weft_postpone(window, source, data, size, weft_fragment_received);
        enum weft_early_verdict verdict = weft_early_admit(window, &arrival);
        if (verdict != WEFT_EARLY_APPLY)
            return verdict == WEFT_EARLY_KEPT ? WEFT_HANDLED : WEFT_MALFORMED;
    }
    if (arrival.header.flags & WEFT_FLAG_LOCK && !admit(window, &arrival)) return WEFT_HANDLED;
    if (run(window, &arrival)) weft_lock_wake_waiters(window, weft_own_part(window));
    return WEFT_HANDLED;
}

enum weft_verdict weft_lock_freed_received(struct weft_endpoint *source, const void *data,
                                           size_t size) {
    const struct weft_notice *notice = data;
    if (size != sizeof *notice) return WEFT_MALFORMED;
    /* Nobody waits for this notice, so it can outlive its window. */
    weft_window *window = weft_window_find(source->worker, notice->window);
    if (window) weft_lock_queue_advance(window);
    return WEFT_HANDLED;
}

void weft_lock_queue_discard(weft_window *window) {
    for (struct weft_link *link; (link = weft_list_pop(&window->locks.queue));)
        free(WEFT_CONTAINER(link, struct weft_lock_entry, link));
    for (struct weft_link *link; (link = weft_list_pop(&window->locks.dropped)) ||
                                 (link = weft_list_pop(&window->locks.reserved));)
        free(WEFT_CONTAINER(link, struct callback, link));
}

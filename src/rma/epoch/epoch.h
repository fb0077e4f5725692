/* What the kinds of epoch share. With the worker's lock held. */
#ifndef WEFT_RMA_EPOCH_EPOCH_H
#define WEFT_RMA_EPOCH_EPOCH_H

#include "base/error.h"
#include "rma/window/window.h"

/* epoch.c */

/* Fails unless a new access epoch may begin. It may after a fence with no operation since. */
weft_status weft_epoch_check_idle(const char *call, const weft_window *window);
weft_status weft_epoch_check_unposted(const char *call, const weft_window *window);
weft_status weft_epoch_check_flags(const char *call, const weft_window *window, unsigned flags,
                                   unsigned allowed);

/* Makes a target part of the current epoch. */
static inline void weft_epoch_add(weft_window *window, int rank) {
    assert(!window->targets[rank].place && weft_access_of(window) != WEFT_ACCESS_NONE);
    window->touched[window->touched_count++] = rank;
    window->targets[rank].place = window->touched_count;
}

/* Lets operations on a mapped target skip the worker's lock. The release passes on what this thread
 * has seen, such as the lock's last holder's data, to the acquire in weft_open_memory. */
static inline void weft_epoch_open_memory(struct weft_target *target) {
    atomic_store_explicit(&target->open, target->memory, memory_order_release);
}

static inline char *weft_open_memory(struct weft_target *target) {
    return atomic_load_explicit(&target->open, memory_order_acquire);
}

/* The last target in `touched` takes its place. */
static inline void weft_epoch_remove(weft_window *window, struct weft_target *target) {
    assert(target->place > 0 && &window->targets[window->touched[target->place - 1]] == target);
    int last = window->touched[--window->touched_count];
    window->touched[target->place - 1] = last;
    window->targets[last].place = target->place;
    target->place = 0;
    target->hold = WEFT_HOLD_NOTHING;
    target->is_changing = false;
    /* Relaxed: the program orders its operations before the end of their epoch. */
    atomic_store_explicit(&target->open, NULL, memory_order_relaxed);
}

/* Callbacks and other threads run while a call waits. From this until the next weft_set_access,
 * their operations on the window are refused, since they would belong to no epoch. */
void weft_epoch_begin_change(weft_window *window);

/* Removes all targets. */
void weft_epoch_clear(weft_window *window);

/* Fails unless the epoch allows operations on this target. */
weft_status weft_epoch_check_access(const char *call, const weft_window *window, int rank);

/* Readies such a target for an operation. The first time, that may mean waiting for its lock. */
weft_status weft_epoch_first_touch(weft_window *window, int rank);

static inline weft_status weft_epoch_touch(weft_window *window, int rank) {
    return window->targets[rank].place ? WEFT_OK : weft_epoch_first_touch(window, rank);
}

/* Waits until the posts, grants and other notices that were sent to that rank have departed, or it
 * is lost. Without progress threads, nobody would send them after the call has returned. */
void weft_epoch_await_notices(const weft_window *window, int rank);

/* Whether that wait would be over; it also covers the answers to the rank's fragments. */
bool weft_epoch_notices_have_departed(const weft_window *window, int rank);

/* Whether any such notice, to any rank, has found no room yet. */
bool weft_epoch_has_queued_notices(const struct weft_worker *worker);

/* The outcome of a call that completes operations on several targets. It has the status of the
 * first failure, and the details of as many as fit. */
struct weft_outcome {
    weft_status status; /* start it as WEFT_OK, and leave the rest unset */
    unsigned unnamed;
    char detail[WEFT_DETAIL_SIZE];
};

__attribute__((cold)) void weft_outcome_add_failure(struct weft_outcome *outcome,
                                                    weft_status status);
__attribute__((cold)) weft_status weft_outcome_failure(struct weft_outcome *outcome);

/* Adds a step's status, with this thread's detail. */
static inline void weft_outcome_add(struct weft_outcome *outcome, weft_status status) {
    if (status != WEFT_OK) weft_outcome_add_failure(outcome, status);
}

static inline weft_status weft_outcome_status(struct weft_outcome *outcome) {
    return outcome->status == WEFT_OK ? WEFT_OK : weft_outcome_failure(outcome);
}

/* flush.c */

/* Completes the operations on all of the epoch's targets, at the targets or only locally. */
weft_status weft_flush_epoch(const char *call, weft_window *window, bool local);

/* Starts draining all of them, so that the waits for each overlap; see weft_access_drain. */
void weft_epoch_start_drains(weft_window *window);

/* passive.c */

/* Adds a target to a lock-all epoch and takes its lock, or arranges for fragments to. */
weft_status weft_passive_touch(weft_window *window, int rank);

/* Ends a passive epoch on all of its targets. */
weft_status weft_passive_release_all(const char *call, weft_window *window);

/* fence.c */

/* For a new window. All ranks choose the same. */
void weft_fence_choose_way(weft_window *window);

/* active.c */

void weft_post_send(weft_window *window, int origin);
void weft_post_arrived(struct weft_channel *channel);
enum weft_verdict weft_post_received(struct weft_endpoint *source, const void *data, size_t size);

/* For a posted window, after a fragment with these flags has been applied. */
void weft_exposure_served(weft_window *window, int origin, uint32_t flags);

/* If the window is posted to that peer, makes the wait for it fail. */
void weft_exposure_lose(weft_window *window, const struct weft_endpoint *endpoint);

#endif

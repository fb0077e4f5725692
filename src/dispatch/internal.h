/* How the parts of dispatch call each other. With the worker's lock held, unless noted. */
#ifndef WEFT_DISPATCH_INTERNAL_H
#define WEFT_DISPATCH_INTERNAL_H

#include "dispatch/alarm.h"
#include "dispatch/core.h"
#include "dispatch/dispatch.h"
#include "dispatch/frame.h"
#include "dispatch/watchdog.h"

/* lock.c, endpoint.c and loss.c */

void weft_worker_lock_start(struct weft_worker *worker);
void weft_endpoint_destroy(struct weft_endpoint *endpoint);
void weft_lose_node_peer(void *owner, int peer, const char *message);
void weft_lose_network_peer(void *owner, int peer, const char *message);

/* frames.c: frames and their credits */

/* Room for `size` bytes of records, or null. A commit spends one of the lane's credits. */
void *weft_frame_reserve(struct weft_endpoint *endpoint, enum weft_lane lane, size_t size);
void weft_frame_commit(struct weft_endpoint *endpoint, enum weft_lane lane, size_t size,
                       bool urgent);

/* Sends a frame of credits alone if enough are owed. False if that found no room. */
bool weft_credits_return(struct weft_endpoint *endpoint);

/* batch.c: small records that share a frame */

bool weft_batch_wanted(struct weft_endpoint *endpoint, enum weft_lane lane, size_t space);
void *weft_batch_reserve(struct weft_endpoint *endpoint, enum weft_lane lane, size_t space,
                         bool urgent);
void weft_batch_note_send(struct weft_endpoint *endpoint);

/* Each is false if the batch is still there. */
bool weft_batch_send(struct weft_endpoint *endpoint);
bool weft_batch_clear_lane(struct weft_endpoint *endpoint, enum weft_lane lane);
void weft_batch_discard(struct weft_endpoint *endpoint);

/* record.c */

void *weft_record_reserve_in(struct weft_endpoint *endpoint, enum weft_lane lane, unsigned kind,
                             size_t size);

/* outbox.c: senders that wait for room */

void weft_outbox_stall(struct weft_endpoint *endpoint);
bool weft_outbox_resume(struct weft_worker *worker);
void weft_outbox_fail(struct weft_endpoint *endpoint);

/* inbox.c: received frames */

void weft_inbox_deliver(void *owner, int source, const void *frame, size_t size);
bool weft_inbox_retry(struct weft_worker *worker);
void weft_inbox_discard(struct weft_endpoint *endpoint);

/* drain.c */

void weft_drain_start(struct weft_worker *worker);
void weft_drain_forget(struct weft_endpoint *endpoint);
enum weft_verdict weft_marker_reached(struct weft_endpoint *source);

/* task.c; those that run something return whether it got anything done. */

bool weft_tasks_run(struct weft_task_list *list);
bool weft_deferred_run(struct weft_worker *worker);
bool weft_deferred_are_overdue(struct weft_worker *worker);
bool weft_timers_run(struct weft_worker *worker);
uint64_t weft_time_to_next_timer(const struct weft_worker *worker);

/* progress.c */

void weft_polling_start(struct weft_worker *worker);

/* Has the next polls read the network every time. */
void weft_expect_network(struct weft_worker *worker);

/* Has the next poll read it. */
void weft_include_network(struct weft_worker *worker);

/* Without the lock too. Relaxed: readers only compare it with what they saw before. */
static inline uint64_t weft_poll_count(const struct weft_worker *worker) {
    return atomic_load_explicit(&worker->polling.count, memory_order_relaxed);
}

/* Tells the progress threads that the program is active, so that they can park. */
static inline void weft_count_poll(struct weft_worker *worker) {
    atomic_store_explicit(&worker->polling.count, weft_poll_count(worker) + 1,
                          memory_order_relaxed);
}

/* thread.c, without the lock too */

weft_status weft_start_progress_thread(struct weft_worker *worker, pthread_t *id,
                                       void *(*run)(void *), const char *name);

/* For the calling thread. */
void weft_ask_for_short_slices(void);

/* progress_thread.c */

/* Makes sure that a progress thread polls soon, should the program now go and compute. */
void weft_ensure_progress(struct weft_worker *worker);

/* Starts the network's thread, for a network that has come after start-up. */
weft_status weft_progress_threads_add_network(struct weft_worker *worker);

/* Without the lock: has the network's progress thread sleep on it. False if there is none. */
bool weft_hand_over_network(struct weft_worker *worker);

#endif

/* The origin's side of a lock that the target takes on its behalf. Each channel has one. */
#ifndef WEFT_RMA_LOCK_REMOTE_H
#define WEFT_RMA_LOCK_REMOTE_H

#include "dispatch/task.h"
#include "rma/lock/protocol.h"

struct weft_channel;

struct weft_remote_lock {
    struct weft_lock_request request;
    struct weft_timer retry;  /* runs during a first touch's pauses */
    uint64_t contended_since; /* 0 unless the target has put the request off */

    /* While the lock is deferred; see deferred.c. */
    struct weft_link unconfirmed_link;
    const void *thread;
};

/* Whether fragments may flow: the lock is held, or the epoch needs none. */
static inline bool weft_remote_lock_is_open(const struct weft_remote_lock *lock) {
    return weft_lock_request_is_open(&lock->request);
}

/* Whether the next fragment is to ask for the lock. */
static inline bool weft_remote_lock_is_unasked(const struct weft_remote_lock *lock) {
    return lock->request.state == WEFT_LOCK_REQUEST_UNASKED;
}

/* Whether the target has answered that the origin must wait. */
static inline bool weft_remote_lock_is_put_off(const struct weft_remote_lock *lock) {
    return lock->request.state > WEFT_LOCK_REQUEST_ASKED && !weft_remote_lock_is_open(lock);
}

/* Has the channel's next fragment ask for the lock. May wait at the window's gate. */
weft_status weft_remote_lock_begin(struct weft_channel *channel, bool exclusive);

/* Follows an answer that comes while the lock is not open. Returns what the caller is to do with
 * the fragment that asked. */
enum weft_lock_request_step weft_remote_lock_answered(struct weft_channel *channel,
                                                      const struct weft_answer_header *header);

enum weft_verdict weft_ask_again_received(struct weft_endpoint *source, const void *data,
                                          size_t size);

/* For a channel that is being destroyed. */
void weft_remote_lock_discard(struct weft_channel *channel);

#endif

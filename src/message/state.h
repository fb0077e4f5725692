/* A worker's tables for tagged messages, and how this folder's files call each other. */
#ifndef WEFT_MESSAGE_STATE_H
#define WEFT_MESSAGE_STATE_H

#include "message/handles.h"
#include "message/message.h"
#include "message/unexpected.h"

/* See matching.c. */
struct weft_posted {
    struct weft_list recent; /* all posted after those in the queues */
    struct weft_queues queues;
    size_t with_pattern[WEFT_PATTERNS];
    uint64_t count; /* ever enqueued, which gives each its order */
};

/* The memory of the program's operations that have a request. It is kept until finalize. */
struct weft_pending_op_pool {
    struct weft_pending_op_slab *slabs;
    struct weft_pending_op *unused;
};

struct weft_messages {
    struct weft_posted posted;
    struct weft_unexpected unexpected;
    struct weft_handles handles;
    struct weft_list moving; /* receives that have matched and still lack data, the oldest first */
    uint64_t ever_moving;    /* which gives each its order */
    size_t sends_announced;
    int last_announced_to;
    bool obeys_direct_threshold; /* the user has set it, so it holds on RDMA hardware too */
    struct weft_pending_op_pool pending;
};

/* The transfer that a record from `source` names by its handle; see weft_handle_find. */
static inline struct weft_transfer *weft_transfer_named(const struct weft_endpoint *source,
                                                        uint64_t handle, enum weft_stage stage) {
    return weft_handle_find(&source->worker->messages->handles, handle, source->peer, stage);
}

/* send.c */

void weft_sends_start(struct weft_worker *worker);

/* Ends a send that has a handle: it has been announced, and awaits the receiver's word. */
void weft_send_end_announced(struct weft_transfer *send, enum weft_stage stage);

/* matching.c */

void weft_matching_start(struct weft_worker *worker);
void weft_receives_fail_posted(struct weft_endpoint *lost);

/* receive.c */

void weft_receives_start(struct weft_worker *worker);

static inline size_t weft_wanted_bytes(const struct weft_transfer *receive) {
    return weft_min(receive->bytes, receive->message_bytes);
}

/* These two are for a receive that has a handle. */
void weft_receive_ask_for_chunks(struct weft_transfer *receive);
void weft_receive_end_handled(struct weft_transfer *receive, enum weft_stage end);

/* Ends a rendezvous. Does nothing for an eager message, whose `send` is 0. */
void weft_send_fin(struct weft_endpoint *sender, uint64_t send, enum weft_fin_outcome outcome);

/* split.c */

void weft_splits_start(struct weft_worker *worker);

/* Has the sender put the first half while this rank gets the second. Returns false if it has done
 * nothing. */
bool weft_receive_split(struct weft_transfer *receive, struct weft_remote_memory data,
                        struct weft_route_trial trial);

/* pending.c */

void weft_pending_op_stop(struct weft_pending_op_pool *pool);

#endif

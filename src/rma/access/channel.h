/* A channel: this rank's traffic to one target of one window. With the worker's lock held. */
#ifndef WEFT_RMA_ACCESS_CHANNEL_H
#define WEFT_RMA_ACCESS_CHANNEL_H

#include "dispatch/dispatch.h"
#include "rma/access/fragment.h"
#include "rma/lock/remote.h"
#include "rma/window/window.h"
#include "weft/request.h"

/* A point in a channel's history: so many fragments, and so many direct transfers. */
struct weft_milestone {
    uint64_t fragments;
    uint64_t transfers;
};

/* A fragment is open, then waits, then is in flight if it wants an answer. */
struct weft_channel {
    struct weft_fragment *open; /* only ever inside an epoch */
    struct weft_list waiting;   /* for the epoch to open, or for room */
    struct weft_list in_flight;
    unsigned in_flight_count;
    unsigned streams; /* operations whose threads wait to add their next piece */
    weft_window *window;
    struct weft_target *target;
    struct weft_endpoint *endpoint;
    int rank; /* the target's */
    size_t largest_fragment;

    /* Sequence numbers of fragments: the latest that was */
    uint64_t opened;
    uint64_t asked;    /* closed with a wish for an answer */
    uint64_t fetching; /* closed with results to come */
    uint64_t answered; /* known to be in the target's memory, with all before it */

    struct weft_sender sender;
    bool is_sending;
    struct weft_task departure; /* closes the open fragment when it has waited long enough */

    struct weft_remote_lock lock;

    unsigned unused_posts;
    bool needs_post;

    uint64_t transfers_started;
    struct weft_list transfers; /* direct ones under way, oldest first */
    uint64_t last_single_copy;  /* when it ended */

    struct weft_list requests;
    struct weft_region unattached; /* the first refusal that has not been reported */
};

/* channel.c: sending */

struct weft_channel *weft_channel_create(weft_window *window, int rank);
void weft_channel_destroy(struct weft_channel *channel);

static inline struct weft_channel *weft_channel(weft_window *window, int rank) {
    struct weft_channel *channel = window->targets[rank].channel;
    return channel ? channel : weft_channel_create(window, rank);
}

static inline struct weft_fragment_pool *weft_channel_pool(const struct weft_channel *channel) {
    return &channel->window->worker->rma->fragments;
}

static inline bool weft_channel_is_open(const struct weft_channel *channel) {
    return !channel->needs_post && weft_remote_lock_is_open(&channel->lock);
}

/* The open fragment, with room for an operation on one element at least, and for `wanted` bytes of
 * payload if the limits allow. May wait. */
struct weft_fragment *weft_channel_fragment(struct weft_channel *channel, size_t wanted);

/* Closes the open fragment, if any, so that it leaves as soon as it may. */
void weft_channel_close(struct weft_channel *channel);

/* The same with marks added, making an empty fragment if none is open. Never waits. */
void weft_channel_mark(struct weft_channel *channel, uint32_t marks);

/* Sends what the epoch and the credits allow. */
void weft_channel_pump(struct weft_channel *channel);

/* answer.c: what comes back */

enum weft_verdict weft_answer_received(struct weft_endpoint *source, const void *data, size_t size);

/* completion.c: waiting for it */

/* Close what must leave, and return the milestone at which all operations so far are complete at
 * the target, or as far as this rank's buffers are concerned. */
struct weft_milestone weft_channel_start_flush(struct weft_channel *channel);
struct weft_milestone weft_channel_start_local_flush(struct weft_channel *channel);

bool weft_channel_has_reached(const struct weft_channel *channel, struct weft_milestone milestone);
void weft_channel_await(struct weft_channel *channel, struct weft_milestone milestone);
void weft_channel_await_transfers(struct weft_channel *channel);

/* Sends the request for a deferred lock, unless that is under way. */
void weft_channel_ask_for_lock(struct weft_channel *channel);

/* Waits until the lock is held or the post has come. */
void weft_channel_await_open(struct weft_channel *channel);

/* Waits until `done`, which is given the channel. */
void weft_channel_await_state(struct weft_channel *channel, bool (*done)(void *channel));

/* Reports, once, an operation that the target refused. */
weft_status weft_channel_take_error(const char *call, struct weft_channel *channel);

/* Has the request finished when the latest operation's buffers are free. */
void weft_channel_track(struct weft_channel *channel, weft_request *request, bool fetches);
void weft_channel_finish_requests(struct weft_channel *channel);
void weft_channel_discard_requests(struct weft_channel *channel);

/* direct.c: transfers that need no fragment */

/* Starts a contiguous put or get, if it is worth it and possible. May wait. */
bool weft_channel_transfer(struct weft_channel *channel, bool is_put, void *local, uint64_t offset,
                           size_t bytes);

/* How many direct transfers have finished, with all before them. */
uint64_t weft_channel_transfers_done(const struct weft_channel *channel);

/* Does a lone put or get in the open fragment by a single copy, if the target is not polling. */
bool weft_channel_copy_lone(struct weft_channel *channel);

#endif

/* A channel is this rank's traffic to one target of one window: a stream of fragments, which the
 * target applies in order, and whatever the access method adds. With the worker's lock held. */
#ifndef WEFT_RMA_ACCESS_CHANNEL_H
#define WEFT_RMA_ACCESS_CHANNEL_H

#include "dispatch/dispatch.h"
#include "rma/access/fragment.h"
#include "rma/lock/remote.h"
#include "rma/window/window.h"
#include "weft/request.h"

/* Operations that a dynamic window's target has refused, and that nobody has been told of. */
struct weft_refusals {
    uint64_t count;
    struct weft_region first; /* the memory that was not attached */
};

/* See pull.h. */
struct weft_pull {
    size_t bytes; /* asked for, and then applied */
    bool is_answered;
};

/* Of a start epoch; see epoch/handshake.h. */
enum weft_handshake { WEFT_HANDSHAKE_NONE, WEFT_HANDSHAKE_UNDECIDED, WEFT_HANDSHAKE_TAKEN };

/* A fragment is open while operations join it. Once closed it waits for its turn to be sent, and
 * then is in flight until its answer comes, or is freed at once if it wants none. */
struct weft_channel {
    struct weft_fragment *open; /* only ever inside an epoch */
    struct weft_list waiting;   /* for the epoch to open, for room, or for a transfer */
    struct weft_list in_flight;
    unsigned in_flight_count;
    unsigned streams;      /* operations whose threads wait to add their next piece */
    unsigned transfers;    /* direct ones, which the method has under way */
    uint32_t common_flags; /* that every fragment gets */
    const struct weft_method *method;
    weft_window *window;
    struct weft_target *target;
    struct weft_endpoint *endpoint;
    const struct weft_remote_memory *remote; /* if the method needs a registration */
    int rank;                                /* the target's */
    int places[WEFT_CHANNEL_SETS];           /* 1 + its index in each of the window's sets, or 0 */
    size_t largest_fragment;

    /* Fragments are numbered from 1. Each of these is the number of the latest one that */
    uint64_t opened;   /* was opened */
    uint64_t asked;    /* was closed with a wish for an answer */
    uint64_t fetching; /* was closed with results to come */
    uint64_t answered; /* is known to be applied, as are all before it */

    struct weft_sender sender;
    bool is_sending;
    struct weft_task closer; /* closes the open fragment when it has waited long enough */

    struct weft_remote_lock lock;
    struct weft_pull *pull; /* that a thread waits for, or null */

    unsigned unused_posts;
    bool needs_post;
    enum weft_handshake handshake;

    /* For that rank as an origin; see epoch/early.h. */
    struct weft_kept_fragment *kept;
    struct weft_task poster;
    bool defers_post;
    bool owes_post;

    /* Requests that finish with an answer, and those that finish when their fragment has left. */
    struct weft_list answer_requests;
    struct weft_list departure_requests;
    struct weft_task departure_watcher;

    /* Of a dynamic window; see method_dynamic.c. */
    uint64_t groups;          /* how many there have been */
    struct weft_list issuing; /* groups with a request, whose last piece is still to be added */
    bool has_refusals;
    struct weft_refusals refused_fetches;
    struct weft_refusals refused_updates;
};

/* channel.c: filling and sending fragments */

struct weft_channel *weft_channel_create(weft_window *window, int rank);
void weft_channel_destroy(struct weft_channel *channel);

/* For a lost target: drops the fragments, fails the requests, and makes every flush fail. */
void weft_channel_fail(struct weft_channel *channel);

static inline struct weft_channel *weft_channel(weft_window *window, int rank) {
    struct weft_channel *channel = window->targets[rank].channel;
    return channel ? channel : weft_channel_create(window, rank);
}

static inline struct weft_fragment_pool *weft_channel_pool(const struct weft_channel *channel) {
    return &channel->window->worker->rma->fragments;
}

/* Whether the epoch has begun at the target: its lock is held, or its post has come. */
static inline bool weft_channel_is_open(const struct weft_channel *channel) {
    return !channel->needs_post && weft_remote_lock_is_open(&channel->lock);
}

/* The open fragment, with room for an operation on one element at least, and for `wanted` bytes of
 * payload if the limits allow. May wait. Null if the target is lost. */
struct weft_fragment *weft_channel_fragment(struct weft_channel *channel, size_t wanted);

/* Closes the open fragment, if any, so that it leaves as soon as it may. */
void weft_channel_close(struct weft_channel *channel);

/* The same with flags added, making an empty fragment if none is open. Never waits. */
void weft_channel_close_with(struct weft_channel *channel, uint32_t flags);

/* With no fragment open: sends a put or an accumulate of adjoining blocks as a fragment, straight
 * from its source. False if that cannot leave at once. */
bool weft_channel_send_blocks(struct weft_channel *channel, struct weft_op_header kind,
                              uint64_t offset, const void *source);

/* Sends the closed fragments that may leave now. */
void weft_channel_send_waiting(struct weft_channel *channel);

/* For when the epoch has just begun at the target. */
void weft_channel_resume(struct weft_channel *channel);

/* channel_set.c: which channels a flush of all targets must visit */

void weft_channel_join(struct weft_channel *channel, enum weft_channel_set_kind kind);

static inline void weft_channel_note_work(struct weft_channel *channel) {
    if (channel->places[WEFT_CHANNELS_BUSY]) return;
    weft_channel_join(channel, WEFT_CHANNELS_UNFLUSHED);
    weft_channel_join(channel, WEFT_CHANNELS_BUSY);
}

/* Takes it out of the sets in which it no longer belongs. A set's last member takes its place. */
void weft_channel_leave_if_idle(struct weft_channel *channel);

/* answer.c: what comes back */

enum weft_verdict weft_answer_received(struct weft_endpoint *source, const void *data, size_t size);

/* The channel of that window and target, if it leads to `source` and awaits an answer; or null. */
struct weft_channel *weft_channel_awaiting(const struct weft_endpoint *source, uint32_t number,
                                           uint32_t target);

/* completion.c: waiting. A wait fails only if the target is lost. */

/* Waits until `done`, which is given the channel. */
weft_status weft_channel_await_state(struct weft_channel *channel, bool (*done)(void *channel));

/* Waits until the fragment with that number, which must have asked for an answer, is applied. */
weft_status weft_channel_await(struct weft_channel *channel, uint64_t sequence);

/* Sends the request for a deferred lock, unless that is under way. */
void weft_channel_ask_for_lock(struct weft_channel *channel);

/* Waits until the lock is held or the post has come. */
weft_status weft_channel_await_open(struct weft_channel *channel);

/* Whether the fragments up to that number would reach the target even if this rank never polled
 * again. */
bool weft_channel_has_departed(const struct weft_channel *channel, uint64_t sequence);

/* Closes the open fragment. Without progress threads, also waits until it has departed. */
weft_status weft_channel_send_now(struct weft_channel *channel);

/* The first sends the last fragment of a start epoch, with these flags added. The second waits
 * until it has left, the post has come and the epoch's buffers are free, and reports what was
 * refused. */
void weft_channel_start_complete(struct weft_channel *channel, uint32_t flags);
weft_status weft_channel_complete(const char *call, struct weft_channel *channel);

/* Before that second step, in a fence. The first sends what gets and transfers need. The second
 * waits for those, and flags the last fragment if any is unanswered, which it returns; or `always`.
 */
void weft_channel_start_fence(struct weft_channel *channel);
bool weft_channel_flag_fence(struct weft_channel *channel, bool always);

/* requests.c: the outcome of each operation that went into fragments */

/* What its target may say about one operation, in a dynamic window. */
struct weft_group {
    struct weft_link link;
    uint64_t number;            /* odd if the operation fetches */
    uint64_t begun_in;          /* the latest fragment that has a piece of it */
    struct weft_region refused; /* empty unless it was */
};

/* Each takes the request of the operation that was issued last. The first finishes it with the
 * answer to its last fragment; `group` may be null. The second finishes it as soon as nothing more
 * is needed of the program. */
void weft_channel_finish_on_answer(struct weft_channel *channel, weft_request *request,
                                   const struct weft_group *group);
void weft_channel_finish_on_departure(struct weft_channel *channel, weft_request *request);

/* Finishes the requests that have been answered. */
void weft_channel_finish_requests(struct weft_channel *channel);
void weft_channel_fail_requests(struct weft_channel *channel);
void weft_channel_discard_requests(struct weft_channel *channel);

/* Finishes a request; after a failure, with this thread's detail. */
void weft_finish_operation(weft_request *request, weft_status status);

/* Keeps a refusal for the request of that group, or else for the next flush. */
void weft_channel_note_refusal(struct weft_channel *channel, uint64_t group, bool fetches,
                               struct weft_region refused);

__attribute__((cold)) weft_status
weft_channel_report_refusals(const char *call, struct weft_channel *channel, bool local);

/* Reports, once, the refused operations that had no request. A local flush reports only those that
 * fetch, since it completes no others. */
static inline weft_status weft_channel_take_refusals(const char *call, struct weft_channel *channel,
                                                     bool local) {
    return channel->has_refusals ? weft_channel_report_refusals(call, channel, local) : WEFT_OK;
}

#endif

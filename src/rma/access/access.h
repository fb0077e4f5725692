/* What access/ offers: moving the bytes of one-sided operations. With the worker's lock held.
 *
 * A window picks one access method for each target when it is made. Epochs and locks go through the
 * method's table, and so know nothing of how bytes move. They may also put flags on a channel's
 * fragments (channel.h), and have received fragments applied (serve.h).
 *
 * Every method keeps one origin's operations on the same bytes in program order, unless the window
 * is WEFT_WINDOW_UNORDERED. Fragments are applied in order anyway; order.h has the rest. */
#ifndef WEFT_RMA_ACCESS_ACCESS_H
#define WEFT_RMA_ACCESS_ACCESS_H

#include "rma/access/channel.h"
#include "rma/access/serve.h"

struct weft_operation;

enum weft_method_number {
    WEFT_METHOD_FRAGMENTS,    /* the target applies operations that travel in frames */
    WEFT_METHOD_DYNAMIC,      /* the same, and it may refuse them */
    WEFT_METHOD_MAPPED,       /* the origin loads and stores */
    WEFT_METHOD_SINGLE_COPY,  /* the origin's kernel copies large blocks */
    WEFT_METHOD_RDMA,         /* the network moves large blocks */
    WEFT_METHOD_HARDWARE,     /* adapters move blocks of every size */
    WEFT_METHOD_DYNAMIC_RDMA, /* the same, with the keys of attached regions */
    WEFT_METHODS
};

/* A method hands what it cannot do to the fragments method. */
struct weft_method {
    /* Its channels are structs of this size, which begin with a weft_channel. */
    size_t channel_size;
    /* The target must register its part, or its directory, for direct transfers. */
    bool needs_registration;
    /* Small operations always go into fragments, so the fast path may start one. */
    bool packs_small_operations;
    /* Flags that each of its fragments gets. */
    uint32_t common_flags;

    /* Each takes a checked operation of at least one byte inside an epoch, and may wait. It fails
     * only if the target is lost; otherwise it sees to it that the operation's request finishes. */
    weft_status (*put)(const struct weft_operation *operation);
    weft_status (*get)(const struct weft_operation *operation);
    weft_status (*accumulate)(const struct weft_operation *operation); /* also fetch and swap */
    /* This put may have no bytes. */
    weft_status (*put_signal)(const struct weft_operation *put,
                              const struct weft_operation *signal);

    /* `flush` waits until the operations so far are complete at the target, or with `local` until
     * their buffers are free. `start_flush` only sends what that needs, so that flushes of several
     * targets overlap. */
    void (*start_flush)(struct weft_channel *channel, bool local);
    weft_status (*flush)(struct weft_channel *channel, bool local);

    /* These three are called only while the channel has transfers under way. The first two are a
     * flush of the transfers alone. The third says whether a fragment may leave without passing
     * one; after a no, the method calls weft_channel_send_waiting when that may have changed. */
    void (*start_drain)(struct weft_channel *channel);
    weft_status (*drain)(struct weft_channel *channel);
    bool (*may_send)(struct weft_channel *channel, const struct weft_fragment *fragment);

    /* Its channels begin with a weft_ordered_channel, which hears of unanswered fragments. */
    bool is_ordered;

    /* May be null. Frees what it has added to a channel. */
    void (*close)(struct weft_channel *channel);
};

/* access.c */

extern const struct weft_method *const weft_methods[WEFT_METHODS]
    __attribute__((visibility("hidden")));

static inline const struct weft_method *weft_method_of(const struct weft_target *target) {
    return weft_methods[target->method];
}

/* What the choice of a method needs to know about a target's part. */
struct weft_part_facts {
    bool is_own;
    bool is_in_segment; /* which the ranks of its node can map */
    bool is_registered; /* with the transport that leads there */
};

enum weft_method_number weft_choose_method(const struct weft_capabilities *can,
                                           weft_window_kind kind, struct weft_part_facts part);

/* Whether ranks that are joined by such a transport map each other's guards. */
bool weft_shares_memory(const struct weft_capabilities *can, weft_window_kind kind);

/* Registers the records that answer fragments. */
void weft_access_start(struct weft_worker *worker);

/* transfers.c: frees what is kept for reuse. */
void weft_transfers_stop(struct weft_rma *rma);

/* Fails what the window's channel to that peer has under way. */
void weft_access_lose(weft_window *window, const struct weft_endpoint *endpoint);

/* Frees the window's channels, and what it remembers as a target. */
void weft_access_close(weft_window *window);

/* A flag that ends an epoch speaks for all of its operations, but only fragments are sure to arrive
 * before it. So the rest is drained first. */
static inline void weft_access_start_drain(struct weft_channel *channel) {
    if (channel->transfers > 0) channel->method->start_drain(channel);
}

static inline weft_status weft_access_drain(struct weft_channel *channel) {
    return channel->transfers > 0 ? channel->method->drain(channel) : WEFT_OK;
}

/* The method's flush, which also reports the operations that it completes and that were refused. */
static inline weft_status weft_access_flush(const char *call, struct weft_channel *channel,
                                            bool local) {
    weft_status status = channel->method->flush(channel, local);
    return status == WEFT_OK ? weft_channel_take_refusals(call, channel, local) : status;
}

#endif

/* A channel's RDMA transfers. With the worker's lock held.
 *
 * A transfer stays on its channel's list until it has taken effect at the target. For a put that
 * can be later than its completion, and then takes a flush transfer to find out. A later transfer
 * that conflicts with it waits before it starts, and a later fragment before it is sent. So it does
 * no harm if the transport repeats a transfer that has not completed. */
#ifndef WEFT_RMA_ACCESS_TRANSFERS_H
#define WEFT_RMA_ACCESS_TRANSFERS_H

#include "rma/access/methods.h"
#include "rma/access/order.h"

/* A put of up to so many bytes is copied, so that a local flush need not wait for it. */
enum { WEFT_SMALL_TRANSFER = 512 };

/* The channel of a method with RDMA begins with this. */
struct weft_rdma_channel {
    struct weft_ordered_channel ordered;
    struct weft_list transfers; /* the oldest first */
    bool is_starting;           /* a transfer, whose completion may come before the start returns */
    unsigned burst;             /* small operations since any last found the list empty */

    /* Transfers are numbered from 1. Each of these is the number of the latest one that */
    uint64_t started;       /* was started */
    uint64_t last_put;      /* is a put that needs a flush transfer */
    uint64_t last_flush;    /* is a flush transfer */
    uint64_t last_visible;  /* is a flush transfer and has completed */
    uint64_t last_released; /* a local flush has covered, so that its source may have changed */

    /* The first waiting fragment, and the latest transfer that it must follow. */
    uint64_t checked_fragment;
    uint64_t fragment_follows;
};

static inline struct weft_rdma_channel *weft_rdma_of(struct weft_channel *channel) {
    return WEFT_CONTAINER(channel, struct weft_rdma_channel, ordered.channel);
}

/* Waits until the block may start. That holds until the caller next waits. */
weft_status weft_transfers_await_turn(struct weft_channel *channel, const struct weft_block *block);

/* `range` is what it touches of the window, and `request` may be null. Returns false if the
 * transport wants frames instead. */
bool weft_transfers_start(struct weft_channel *channel, struct weft_direct direct,
                          struct weft_region range, weft_request *request);

/* Whether the transfers up to that number have taken effect. weft_transfers_start_drain sees to it
 * that they will. */
bool weft_transfers_have_taken_effect(const struct weft_rdma_channel *rdma, uint64_t number);

/* For the tables of the methods; see struct weft_method. */
void weft_transfers_start_flush(struct weft_channel *channel, bool local);
weft_status weft_transfers_flush(struct weft_channel *channel, bool local);
void weft_transfers_start_drain(struct weft_channel *channel);
weft_status weft_transfers_drain(struct weft_channel *channel);
bool weft_transfers_may_send(struct weft_channel *channel, const struct weft_fragment *fragment);

/* method_rdma.c: whether a put or get is to go by RDMA on hardware. If so, describes it. */
bool weft_suits_hardware(struct weft_channel *channel, const struct weft_operation *operation,
                         struct weft_block *block);

#endif

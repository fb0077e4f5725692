/* The RDMA method: the network moves large blocks straight between the program's memory and the
 * window, while everything else goes in fragments.
 *
 * A transfer stays on its channel's list until it has taken effect at the target. For a put that
 * can be later than its completion, and then takes a flush transfer to find out. A later transfer
 * that conflicts with it waits before it starts, and a later fragment before it is sent. */
#include "base/allocate.h"
#include "rma/access/methods.h"
#include "rma/access/order.h"
#include "rma/report.h"

#include <stdlib.h>

enum { MOST_TRANSFERS = 64 };

struct rdma_channel {
    struct weft_ordered_channel ordered;
    struct weft_list transfers; /* the oldest first */
    bool is_starting;           /* a transfer, whose completion may come before the start returns */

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

struct transfer {
    struct weft_direct direct;
    struct weft_link link;
    struct rdma_channel *owner;
    uint64_t number;
    struct weft_region range; /* of the target's part; empty for a flush */
    weft_request *request;    /* or null; stale once it has completed */
    bool has_completed;
};

static struct rdma_channel *rdma_of(struct weft_channel *channel) {
    return WEFT_CONTAINER(channel, struct rdma_channel, ordered.channel);
}

static struct transfer *transfer_of(struct weft_link *link) {
    return WEFT_CONTAINER(link, struct transfer, link);
}

static bool is_put(const struct transfer *transfer) {
    return transfer->direct.kind == WEFT_DIRECT_PUT;
}

/* Whether its completion leaves open that it has taken effect at the target. */
static bool needs_flush(const struct transfer *transfer) {
    const struct weft_endpoint *endpoint = transfer->owner->ordered.channel.endpoint;
    return is_put(transfer) && !weft_endpoint_can(endpoint)->puts_complete_remotely;
}

static void forget(struct transfer *transfer) {
    weft_list_remove(&transfer->owner->transfers, &transfer->link);
    transfer->owner->ordered.channel.transfers--;
    free(transfer);
}

static void forget_visible_puts(struct rdma_channel *rdma, uint64_t flush) {
    rdma->last_visible = weft_max(rdma->last_visible, flush);
    for (struct weft_link *link = rdma->transfers.first, *next; link; link = next) {
        next = link->next;
        if (transfer_of(link)->number < flush && transfer_of(link)->has_completed)
            forget(transfer_of(link));
    }
}

/* A failure means that the target is lost, so the channel's flushes fail already. */
static void complete(struct weft_direct *direct, weft_status status) {
    struct transfer *transfer = WEFT_CONTAINER(direct, struct transfer, direct);
    struct rdma_channel *rdma = transfer->owner;
    struct weft_channel *channel = &rdma->ordered.channel;
    assert(!transfer->has_completed && (status == WEFT_OK || channel->endpoint->loss));
    transfer->has_completed = true;
    if (transfer->request)
        weft_finish_operation(transfer->request, status == WEFT_OK
                                                     ? status
                                                     : weft_endpoint_failure(channel->endpoint));
    uint64_t number = transfer->number;
    bool is_flush = direct->kind == WEFT_DIRECT_FLUSH;
    if (!needs_flush(transfer) || number < rdma->last_visible) forget(transfer);
    if (is_flush) forget_visible_puts(rdma, number);
    if (channel->waiting.first && !rdma->is_starting) weft_channel_send_waiting(channel);
}

/* Returns false if the transport wants frames instead. */
static bool start(struct rdma_channel *rdma, struct weft_direct direct, struct weft_region range,
                  weft_request *request) {
    struct weft_channel *channel = &rdma->ordered.channel;
    struct transfer *transfer = weft_allocate_or_die(sizeof *transfer, "a direct transfer");
    *transfer = (struct transfer){.direct = direct,
                                  .owner = rdma,
                                  .number = ++rdma->started,
                                  .range = range,
                                  .request = request};
    transfer->direct.done = complete;
    weft_list_append(&rdma->transfers, &transfer->link);
    channel->transfers++;
    weft_channel_note_work(channel);
    bool is_unconfirmed = needs_flush(transfer);
    rdma->is_starting = true;
    bool started = weft_endpoint_transfer(channel->endpoint, &transfer->direct);
    rdma->is_starting = false;
    if (!started) forget(transfer);
    if (started && is_unconfirmed) rdma->last_put = rdma->started;
    return started;
}

/* Sees to it that the transfers up to that number will leave the list. */
static void confirm(struct rdma_channel *rdma, uint64_t number) {
    if (rdma->last_put <= rdma->last_flush || number <= rdma->last_flush) return;
    struct weft_direct flush = weft_direct_for(&rdma->ordered.channel, &(struct weft_block){0});
    flush.kind = WEFT_DIRECT_FLUSH;
    rdma->last_flush = rdma->started + 1;
    start(rdma, flush, (struct weft_region){0}, NULL);
}

static bool have_taken_effect(const struct rdma_channel *rdma, uint64_t number) {
    return !rdma->transfers.first || transfer_of(rdma->transfers.first)->number > number;
}

struct transfer_wait {
    struct rdma_channel *rdma;
    uint64_t number;
    bool local;
};

static bool is_over(void *context) {
    const struct transfer_wait *wait = context;
    if (!wait->local) return have_taken_effect(wait->rdma, wait->number);
    for (struct weft_link *link = wait->rdma->transfers.first; link; link = link->next) {
        const struct transfer *transfer = transfer_of(link);
        if (!transfer->has_completed && transfer->direct.kind != WEFT_DIRECT_FLUSH)
            return transfer->number > wait->number;
    }
    return true;
}

static void describe(void *context, char *text, size_t size) {
    weft_describe_channel(&((struct transfer_wait *)context)->rdma->ordered.channel, text, size);
}

/* Even after a loss this waits for the transport, which may use the buffers until then. */
static weft_status await_transfers(struct rdma_channel *rdma, uint64_t number, bool local) {
    const struct weft_endpoint *endpoint = rdma->ordered.channel.endpoint;
    if (!local) confirm(rdma, number);
    struct transfer_wait wait = {rdma, number, local};
    struct weft_waiter waiter = {is_over, describe, &wait, &endpoint->peer,
                                 .fails_by_itself = true};
    weft_status status = is_over(&wait) ? WEFT_OK : weft_await(endpoint->worker, &waiter);
    return endpoint->loss ? weft_endpoint_failure(endpoint) : status;
}

/* Whether a put writes just what an earlier one does where they overlap: it takes those bytes from
 * the same memory, which the program has not been free to change. Their order then cannot show, so
 * a program that puts one buffer again and again never waits. */
static bool repeats(const struct transfer *earlier, const struct weft_block *block) {
    bool may_have_changed = earlier->has_completed &&
                            (earlier->request || earlier->number <= earlier->owner->last_released);
    return block->is_put && is_put(earlier) && !may_have_changed &&
           (uintptr_t)block->local - block->offset ==
               (uintptr_t)earlier->direct.local.base - earlier->range.start;
}

/* The latest transfer that must take effect before this block's may start, or 0. */
static uint64_t transfer_to_await(const struct rdma_channel *rdma, const struct weft_block *block) {
    const struct weft_channel *channel = &rdma->ordered.channel;
    bool keeps_order =
        !channel->window->is_unordered && !weft_endpoint_can(channel->endpoint)->orders_transfers;
    for (struct weft_link *link = rdma->transfers.last; keeps_order && link;
         link = link->previous) {
        const struct transfer *earlier = transfer_of(link);
        if (weft_regions_overlap(earlier->range, weft_block_range(block)) &&
            (block->is_put || is_put(earlier)) && !repeats(earlier, block))
            return earlier->number;
    }
    return channel->transfers >= MOST_TRANSFERS ? transfer_of(rdma->transfers.first)->number : 0;
}

/* A loop, since other threads and callbacks may use the channel during each wait. */
static weft_status await_turn(struct rdma_channel *rdma, const struct weft_block *block) {
    for (;;) {
        weft_status status = weft_order_await_fragments(&rdma->ordered.channel,
                                                        weft_block_range(block), block->is_put);
        uint64_t earlier = status == WEFT_OK ? transfer_to_await(rdma, block) : 0;
        if (earlier == 0) return status;
        status = await_transfers(rdma, earlier, false);
        if (status != WEFT_OK) return status;
    }
}

static weft_status put_or_get(const struct weft_operation *operation) {
    struct weft_channel *channel = weft_channel_of(operation);
    struct rdma_channel *rdma = rdma_of(channel);
    struct weft_block block;
    if (!weft_is_large_block(channel, operation, &block)) return weft_fragments_issue(operation);
    weft_status status = await_turn(rdma, &block);
    if (status != WEFT_OK) return status;
    if (!start(rdma, weft_direct_for(channel, &block), weft_block_range(&block),
               operation->request))
        return weft_fragments_issue(operation);
    /* Early enough that a stream of puts finds room on the list without a pause. */
    if (rdma->started - rdma->last_flush >= MOST_TRANSFERS / 2) confirm(rdma, rdma->started);
    return WEFT_OK;
}

static bool may_send(struct weft_channel *channel, const struct weft_fragment *fragment) {
    struct rdma_channel *rdma = rdma_of(channel);
    if (channel->window->is_unordered) return true;
    /* Once is enough, and a conflict means that the transfer came first: no transfer starts while
     * a fragment that conflicts with it is unapplied. */
    if (rdma->checked_fragment != fragment->sequence) {
        struct weft_footprint footprint = {0};
        weft_footprint_add(&footprint, fragment);
        rdma->checked_fragment = fragment->sequence;
        rdma->fragment_follows = 0;
        for (struct weft_link *link = rdma->transfers.first; link; link = link->next) {
            const struct transfer *transfer = transfer_of(link);
            if (weft_footprint_conflicts(&footprint, transfer->range, is_put(transfer)))
                rdma->fragment_follows = transfer->number;
        }
        confirm(rdma, rdma->fragment_follows);
    }
    return have_taken_effect(rdma, rdma->fragment_follows);
}

static void start_drain(struct weft_channel *channel) {
    confirm(rdma_of(channel), rdma_of(channel)->started);
}

static weft_status drain(struct weft_channel *channel) {
    start_drain(channel);
    return await_transfers(rdma_of(channel), rdma_of(channel)->started, false);
}

static weft_status put_signal(const struct weft_operation *put,
                              const struct weft_operation *signal) {
    weft_status status = put->bytes > 0 ? put_or_get(put) : WEFT_OK;
    if (status == WEFT_OK) status = weft_access_drain(weft_channel_of(put));
    return status == WEFT_OK ? weft_fragments_signal(signal) : status;
}

static void start_flush(struct weft_channel *channel, bool local) {
    if (!local) weft_access_start_drain(channel);
    weft_fragments_start_flush(channel, local);
}

__attribute__((noinline)) static weft_status flush_both(struct weft_channel *channel, bool local) {
    struct rdma_channel *rdma = rdma_of(channel);
    start_flush(channel, local);
    uint64_t fragment = local ? channel->fetching : channel->opened;
    rdma->last_released = rdma->started;
    weft_status status = await_transfers(rdma, rdma->started, local);
    return status == WEFT_OK ? weft_channel_await(channel, fragment) : status;
}

static weft_status flush(struct weft_channel *channel, bool local) {
    return channel->transfers > 0 ? flush_both(channel, local)
                                  : weft_fragments_flush(channel, local);
}

const struct weft_method weft_rdma_method = {
    .channel_size = sizeof(struct rdma_channel),
    .needs_registration = true,
    .packs_small_operations = true,
    .put = put_or_get,
    .get = put_or_get,
    .accumulate = weft_fragments_issue,
    .put_signal = put_signal,
    .start_flush = start_flush,
    .flush = flush,
    .start_drain = start_drain,
    .drain = drain,
    .may_send = may_send,
    .is_ordered = true,
};

#include "rma/access/transfers.h"

#include "base/allocate.h"
#include "rma/report.h"

#include <stdlib.h>

enum { MOST_TRANSFERS = 64 };

struct transfer {
    struct weft_direct direct;
    struct weft_link link;
    struct weft_rdma_channel *owner;
    uint64_t number;
    struct weft_region range; /* of the target's part; empty for a flush */
    weft_request *request;    /* or null; stale once it has completed */
    bool has_completed;
    bool is_copied;
    _Alignas(8) char copy[WEFT_SMALL_TRANSFER];
};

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

static struct transfer *take_spare(struct weft_rma *rma) {
    if (rma->spare_transfer_count == 0)
        return weft_allocate_or_die(sizeof(struct transfer), "a direct transfer");
    rma->spare_transfer_count--;
    return transfer_of(weft_list_pop(&rma->spare_transfers));
}

void weft_transfers_stop(struct weft_rma *rma) {
    while (rma->spare_transfer_count > 0) free(take_spare(rma));
}

static void forget(struct transfer *transfer) {
    struct weft_channel *channel = &transfer->owner->ordered.channel;
    struct weft_rma *rma = channel->window->worker->rma;
    weft_list_remove(&transfer->owner->transfers, &transfer->link);
    channel->transfers--;
    if (rma->spare_transfer_count == MOST_TRANSFERS) {
        free(transfer);
        return;
    }
    weft_list_prepend(&rma->spare_transfers, &transfer->link);
    rma->spare_transfer_count++;
}

static void forget_visible_puts(struct weft_rdma_channel *rdma, uint64_t flush) {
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
    struct weft_rdma_channel *rdma = transfer->owner;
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

static bool start(struct weft_rdma_channel *rdma, struct weft_direct direct,
                  struct weft_region range, weft_request *request) {
    struct weft_channel *channel = &rdma->ordered.channel;
    struct transfer *transfer = take_spare(channel->window->worker->rma);
    transfer->direct = direct;
    transfer->owner = rdma;
    transfer->number = ++rdma->started;
    transfer->range = range;
    transfer->request = request;
    transfer->has_completed = false;
    transfer->is_copied = is_put(transfer) && direct.local.bytes <= WEFT_SMALL_TRANSFER;
    if (transfer->is_copied)
        transfer->direct.local.base = memcpy(transfer->copy, direct.local.base, direct.local.bytes);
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
static void confirm(struct weft_rdma_channel *rdma, uint64_t number) {
    if (rdma->last_put <= rdma->last_flush || number <= rdma->last_flush) return;
    struct weft_direct flush = weft_direct_for(&rdma->ordered.channel, &(struct weft_block){0});
    flush.kind = WEFT_DIRECT_FLUSH;
    rdma->last_flush = rdma->started + 1;
    start(rdma, flush, (struct weft_region){0}, NULL);
}

bool weft_transfers_start(struct weft_channel *channel, struct weft_direct direct,
                          struct weft_region range, weft_request *request) {
    struct weft_rdma_channel *rdma = weft_rdma_of(channel);
    if (!start(rdma, direct, range, request)) return false;
    /* Early enough that a stream of puts finds room on the list without a pause. */
    if (rdma->started - rdma->last_flush >= MOST_TRANSFERS / 2) confirm(rdma, rdma->started);
    return true;
}

bool weft_transfers_have_taken_effect(const struct weft_rdma_channel *rdma, uint64_t number) {
    return !rdma->transfers.first || transfer_of(rdma->transfers.first)->number > number;
}

struct transfer_wait {
    struct weft_rdma_channel *rdma;
    uint64_t number;
    bool local;
};

static bool is_over(void *context) {
    const struct transfer_wait *wait = context;
    if (!wait->local) return weft_transfers_have_taken_effect(wait->rdma, wait->number);
    for (struct weft_link *link = wait->rdma->transfers.first; link; link = link->next) {
        const struct transfer *transfer = transfer_of(link);
        if (!transfer->has_completed && !transfer->is_copied &&
            transfer->direct.kind != WEFT_DIRECT_FLUSH)
            return transfer->number > wait->number;
    }
    return true;
}

static void describe(void *context, char *text, size_t size) {
    weft_describe_channel(&((struct transfer_wait *)context)->rdma->ordered.channel, text, size);
}

/* Even after a loss this waits for the transport, which may use the buffers until then. */
static weft_status await_transfers(struct weft_rdma_channel *rdma, uint64_t number, bool local) {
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
static uint64_t transfer_to_await(const struct weft_rdma_channel *rdma,
                                  const struct weft_block *block) {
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
weft_status weft_transfers_await_turn(struct weft_channel *channel,
                                      const struct weft_block *block) {
    struct weft_rdma_channel *rdma = weft_rdma_of(channel);
    for (;;) {
        weft_status status =
            weft_order_await_fragments(channel, weft_block_range(block), block->is_put);
        uint64_t earlier = status == WEFT_OK ? transfer_to_await(rdma, block) : 0;
        if (earlier == 0) return status;
        status = await_transfers(rdma, earlier, false);
        if (status != WEFT_OK) return status;
    }
}

bool weft_transfers_may_send(struct weft_channel *channel, const struct weft_fragment *fragment) {
    struct weft_rdma_channel *rdma = weft_rdma_of(channel);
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
    return weft_transfers_have_taken_effect(rdma, rdma->fragment_follows);
}

void weft_transfers_start_drain(struct weft_channel *channel) {
    confirm(weft_rdma_of(channel), weft_rdma_of(channel)->started);
}

weft_status weft_transfers_drain(struct weft_channel *channel) {
    weft_transfers_start_drain(channel);
    return await_transfers(weft_rdma_of(channel), weft_rdma_of(channel)->started, false);
}

void weft_transfers_start_flush(struct weft_channel *channel, bool local) {
    if (!local) weft_access_start_drain(channel);
    weft_fragments_start_flush(channel, local);
}

__attribute__((noinline)) static weft_status flush_both(struct weft_channel *channel, bool local) {
    struct weft_rdma_channel *rdma = weft_rdma_of(channel);
    weft_transfers_start_flush(channel, local);
    uint64_t fragment = local ? channel->fetching : channel->opened;
    rdma->last_released = rdma->started;
    weft_status status = await_transfers(rdma, rdma->started, local);
    return status == WEFT_OK ? weft_channel_await(channel, fragment) : status;
}

weft_status weft_transfers_flush(struct weft_channel *channel, bool local) {
    return channel->transfers > 0 ? flush_both(channel, local)
                                  : weft_fragments_flush(channel, local);
}

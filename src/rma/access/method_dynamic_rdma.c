/* The method of dynamic windows on RDMA hardware. A block that lies in a region of the target's
 * directory goes by RDMA; window/directory.h says why its key is good. All else goes as in
 * method_dynamic.c, so the target refuses what is not attached, and no adapter ever has to. */
#include "base/allocate.h"
#include "base/settings.h"
#include "rma/access/transfers.h"
#include "rma/window/directory.h"

#include <stdlib.h>

struct keyed_channel {
    struct weft_rdma_channel rdma;
    struct weft_listing *listing; /* as last read; null before the first reading */
    bool is_marked;               /* as a reader, in the directory */
    uint64_t revocations;

    /* Revocations are answered once the transfers up to `last_keyed` have taken effect. */
    unsigned unanswered;
    uint64_t last_keyed;
    struct weft_task answerer;
};

static struct keyed_channel *keyed_of(struct weft_channel *channel) {
    return WEFT_CONTAINER(channel, struct keyed_channel, rdma.ordered.channel);
}

/* Moves part of the directory, and waits until that has taken effect. */
static bool reach_directory(struct weft_channel *channel, struct weft_block block) {
    return weft_transfers_start(channel, weft_direct_for(channel, &block), (struct weft_region){0},
                                NULL) &&
           weft_transfers_drain(channel) == WEFT_OK;
}

/* False if the transport wants frames or the target is lost. Learns nothing if a revocation comes
 * meanwhile, since the target has then taken the mark away. */
static bool read_listing(struct weft_channel *channel) {
    struct keyed_channel *keyed = keyed_of(channel);
    uint64_t revocations = keyed->revocations;
    uint8_t mark = 1;
    struct weft_block marking = {true, &mark, weft_mark_offset(channel->window->rank), sizeof mark};
    if (!keyed->is_marked && !reach_directory(channel, marking)) return false;
    /* Not into the channel's copy, which other threads and callbacks use during the wait. */
    struct weft_listing listing;
    struct weft_block reading = {false, &listing, offsetof(struct weft_directory, listing),
                                 sizeof listing};
    if (!reach_directory(channel, reading)) return false;
    if (keyed->revocations != revocations) return true;
    keyed->is_marked = true;
    if (!keyed->listing) keyed->listing = weft_allocate_or_die(sizeof listing, "a window's keys");
    *keyed->listing = listing;
    return true;
}

static const struct weft_listed_region *region_of(const struct keyed_channel *keyed,
                                                  const struct weft_block *block) {
    return keyed->is_marked ? weft_listing_find(keyed->listing, weft_block_range(block)) : NULL;
}

static bool start(struct weft_channel *channel, const struct weft_operation *operation,
                  const struct weft_block *block, const struct weft_listed_region *region) {
    struct weft_direct direct = weft_direct_for(channel, block);
    direct.remote = region->remote;
    direct.remote.address += block->offset - region->range.start;
    return weft_transfers_start(channel, direct, weft_block_range(block), operation->request);
}

/* False if fragments must do, which also report a loss. A revocation may come during any wait, so
 * none lies between finding the key and starting. */
static bool transfer(struct weft_channel *channel, const struct weft_operation *operation,
                     const struct weft_block *block) {
    const struct keyed_channel *keyed = keyed_of(channel);
    /* Only a reading that no revocation has spoilt shows that the block is not listed. */
    for (uint64_t read_after = UINT64_MAX;;) {
        if (weft_transfers_await_turn(channel, block) != WEFT_OK) return false;
        const struct weft_listed_region *region = region_of(keyed, block);
        if (region) return start(channel, operation, block, region);
        if (read_after == keyed->revocations) return false;
        read_after = keyed->revocations;
        if (!read_listing(channel)) return false;
    }
}

/* A rank without a progress thread takes no keys, since a detach would wait for its next call. */
static weft_status put_or_get(const struct weft_operation *operation) {
    struct weft_channel *channel = weft_channel_of(operation);
    struct weft_block block;
    if (weft_settings.helper && weft_suits_hardware(channel, operation, &block) &&
        transfer(channel, operation, &block))
        return WEFT_OK;
    return weft_dynamic_issue(operation);
}

static weft_status put_signal(const struct weft_operation *put,
                              const struct weft_operation *signal) {
    weft_status status = weft_access_drain(weft_channel_of(put));
    return status == WEFT_OK ? weft_dynamic_put_signal(put, signal) : status;
}

static void answer(struct weft_endpoint *target, struct weft_revocation_answer record) {
    weft_record_send(target, WEFT_KIND_REVOKED, &record, sizeof record);
}

static bool answer_when_drained(struct weft_task *task) {
    struct keyed_channel *keyed = WEFT_CONTAINER(task, struct keyed_channel, answerer);
    struct weft_channel *channel = &keyed->rdma.ordered.channel;
    if (!weft_transfers_have_taken_effect(&keyed->rdma, keyed->last_keyed)) return false;
    struct weft_revocation_answer record = {channel->target->window,
                                            (uint32_t)channel->window->rank};
    for (; keyed->unanswered > 0; keyed->unanswered--) answer(channel->endpoint, record);
    weft_task_remove(channel->window->worker, task);
    return true;
}

static void forget_keys(struct weft_channel *channel) {
    struct keyed_channel *keyed = keyed_of(channel);
    keyed->is_marked = false;
    keyed->revocations++;
    keyed->unanswered++;
    keyed->last_keyed = keyed->rdma.started;
    weft_access_start_drain(channel);
    keyed->answerer.run = answer_when_drained;
    weft_task_add(channel->window->worker, &keyed->answerer);
}

enum weft_verdict weft_revocation_received(struct weft_endpoint *source, const void *data,
                                           size_t size) {
    const struct weft_revocation *revocation = data;
    if (size != sizeof *revocation) return WEFT_MALFORMED;
    weft_window *window = weft_window_find(source->worker, revocation->window);
    struct weft_channel *channel = weft_window_has(window, (int)revocation->target)
                                       ? window->targets[revocation->target].channel
                                       : NULL;
    if (channel && (channel->endpoint != source || channel->method != &weft_dynamic_rdma_method))
        return WEFT_MALFORMED;
    if (channel) {
        forget_keys(channel);
    } else {
        answer(source, revocation->answer); /* it only shares its mark with a reader */
    }
    return WEFT_HANDLED;
}

static void close_channel(struct weft_channel *channel) {
    weft_task_remove(channel->window->worker, &keyed_of(channel)->answerer);
    free(keyed_of(channel)->listing);
}

const struct weft_method weft_dynamic_rdma_method = {
    .channel_size = sizeof(struct keyed_channel),
    .needs_registration = true,
    .common_flags = WEFT_FLAG_ANSWER, /* as in method_dynamic.c */
    .put = put_or_get,
    .get = put_or_get,
    .accumulate = weft_dynamic_issue,
    .put_signal = put_signal,
    .start_flush = weft_transfers_start_flush,
    .flush = weft_transfers_flush,
    .start_drain = weft_transfers_start_drain,
    .drain = weft_transfers_drain,
    .may_send = weft_transfers_may_send,
    .is_ordered = true,
    .close = close_channel,
};

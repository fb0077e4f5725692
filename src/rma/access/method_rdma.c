/* The RDMA methods: the network moves blocks straight between the program's memory and the window,
 * while everything else goes in fragments.
 *
 * Where the target's CPU has to serve RDMA, only large blocks are worth it. Where its adapter does,
 * blocks of every size are, and a flush then needs nothing of the target. */
#include "rma/access/transfers.h"

/* So many small operations in a row go by RDMA. For more, fragments are faster: hundreds of
 * operations share a packet. */
enum { LONGEST_BURST = 16 };

static bool small_block_suits_hardware(struct weft_channel *channel) {
    struct weft_rdma_channel *rdma = weft_rdma_of(channel);
    /* The next flush needs the target in any case, and fragments keep their order for free. */
    if (channel->answered != channel->opened) return false;
    if (rdma->burst == LONGEST_BURST) return false;
    /* Puts leave the list only when confirmed. Without this, slow ones would pass for a burst. */
    if (++rdma->burst == LONGEST_BURST / 2) weft_access_start_drain(channel);
    return true;
}

bool weft_suits_hardware(struct weft_channel *channel, const struct weft_operation *operation,
                         struct weft_block *block) {
    if (channel->transfers == 0) weft_rdma_of(channel)->burst = 0;
    if (!weft_is_block(operation, block)) return false;
    if (block->bytes >= weft_endpoint_can(channel->endpoint)->direct_threshold) return true;
    /* Rather than wait for the epoch to open, it rides on the fragment that opens it. */
    if (channel->window->worker->rma->obeys_direct_threshold || !weft_channel_is_open(channel))
        return false;
    return block->bytes > WEFT_SMALL_TRANSFER || small_block_suits_hardware(channel);
}

static weft_status transfer(struct weft_channel *channel, const struct weft_operation *operation,
                            const struct weft_block *block) {
    weft_status status = weft_transfers_await_turn(channel, block);
    if (status != WEFT_OK || weft_transfers_start(channel, weft_direct_for(channel, block),
                                                  weft_block_range(block), operation->request))
        return status;
    return weft_fragments_issue(operation);
}

static weft_status transfer_if_large(const struct weft_operation *operation) {
    struct weft_channel *channel = weft_channel_of(operation);
    struct weft_block block;
    return weft_is_large_block(channel, operation, &block) ? transfer(channel, operation, &block)
                                                           : weft_fragments_issue(operation);
}

static weft_status transfer_if_suited(const struct weft_operation *operation) {
    struct weft_channel *channel = weft_channel_of(operation);
    struct weft_block block;
    return weft_suits_hardware(channel, operation, &block) ? transfer(channel, operation, &block)
                                                           : weft_fragments_issue(operation);
}

/* The signal takes a fragment, which a small put may as well share. */
static weft_status put_signal(const struct weft_operation *put,
                              const struct weft_operation *signal) {
    weft_status status = put->bytes > 0 ? transfer_if_large(put) : WEFT_OK;
    if (status == WEFT_OK) status = weft_access_drain(weft_channel_of(put));
    return status == WEFT_OK ? weft_fragments_signal(signal) : status;
}

const struct weft_method weft_rdma_method = {
    .channel_size = sizeof(struct weft_rdma_channel),
    .needs_registration = true,
    .packs_small_operations = true,
    .put = transfer_if_large,
    .get = transfer_if_large,
    .accumulate = weft_fragments_issue,
    .put_signal = put_signal,
    .start_flush = weft_transfers_start_flush,
    .flush = weft_transfers_flush,
    .start_drain = weft_transfers_start_drain,
    .drain = weft_transfers_drain,
    .may_send = weft_transfers_may_send,
    .is_ordered = true,
};

const struct weft_method weft_hardware_method = {
    .channel_size = sizeof(struct weft_rdma_channel),
    .needs_registration = true,
    .put = transfer_if_suited,
    .get = transfer_if_suited,
    .accumulate = weft_fragments_issue,
    .put_signal = put_signal,
    .start_flush = weft_transfers_start_flush,
    .flush = weft_transfers_flush,
    .start_drain = weft_transfers_start_drain,
    .drain = weft_transfers_drain,
    .may_send = weft_transfers_may_send,
    .is_ordered = true,
};

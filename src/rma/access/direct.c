/* Puts and gets that the transport does straight between the program's memory and the window. */
#include "base/allocate.h"
#include "base/clock.h"
#include "base/settings.h"
#include "dispatch/dispatch.h"
#include "rma/access/channel.h"

#include <stdlib.h>

enum { MOST_TRANSFERS = 64 };

struct transfer {
    struct weft_direct direct;
    struct weft_link link;
    struct weft_channel *channel;
    uint64_t number;
};

uint64_t weft_channel_transfers_done(const struct weft_channel *channel) {
    if (!channel->transfers.first) return channel->transfers_started;
    return WEFT_CONTAINER(channel->transfers.first, struct transfer, link)->number - 1;
}

static void forget(struct transfer *transfer) {
    weft_list_remove(&transfer->channel->transfers, &transfer->link);
    free(transfer);
}

static void transfer_done(struct weft_direct *direct, weft_status status) {
    (void)status;
    struct transfer *transfer = WEFT_CONTAINER(direct, struct transfer, direct);
    struct weft_channel *channel = transfer->channel;
    forget(transfer);
    weft_channel_finish_requests(channel);
}

static bool start(struct weft_channel *channel, bool is_put, void *local, uint64_t offset,
                  size_t bytes) {
    const struct weft_target *target = channel->target;
    struct transfer *transfer = weft_allocate_or_die(sizeof *transfer, "a direct transfer");
    transfer->direct = (struct weft_direct){
        .kind = is_put ? WEFT_DIRECT_PUT : WEFT_DIRECT_GET,
        .local = {.base = local, .bytes = bytes},
        .remote = target->remote,
        .done = transfer_done,
    };
    transfer->direct.remote.address += offset;
    transfer->channel = channel;
    transfer->number = ++channel->transfers_started;
    weft_list_append(&channel->transfers, &transfer->link);
    if (weft_endpoint_transfer(channel->endpoint, &transfer->direct)) return true;
    forget(transfer);
    return false;
}

/* A polling target answers sooner than the kernel copies, and with a core at each end of the queue,
 * faster too. One that has gone to sleep is woken if more copies seem to be coming. */
static bool target_is_polling(const struct weft_channel *channel) {
    int peer = channel->target->peer;
    enum weft_activity activity = weft_activity_of(channel->window->worker, peer);
    if (activity == WEFT_ASLEEP && !channel->window->worker->oversubscribed &&
        weft_clock_ns() - channel->last_single_copy < weft_settings.spin_time / 4)
        weft_wake_peer(channel->window->worker, peer);
    return activity == WEFT_POLLING;
}

static bool copy_once(struct weft_channel *channel, bool is_put, void *local, uint64_t offset,
                      size_t bytes) {
    /* Inside a node, a transfer has finished when it has started. */
    bool copied = start(channel, is_put, local, offset, bytes);
    channel->last_single_copy = weft_clock_ns();
    return copied;
}

static bool has_room(void *context) {
    const struct weft_channel *channel = context;
    return channel->transfers_started - weft_channel_transfers_done(channel) < MOST_TRANSFERS;
}

bool weft_channel_transfer(struct weft_channel *channel, bool is_put, void *local, uint64_t offset,
                           size_t bytes) {
    bool near = weft_capabilities_to(channel->window->worker, channel->target->peer)->maps_memory;
    uint64_t threshold = weft_endpoint_can(channel->endpoint)->direct_threshold;
    if (!channel->target->is_exposed || bytes < threshold) return false;
    weft_channel_await_open(channel);
    if (near)
        return (channel->window->worker->oversubscribed || !target_is_polling(channel)) &&
               copy_once(channel, is_put, local, offset, bytes);
    weft_channel_await_state(channel, has_room);
    return start(channel, is_put, local, offset, bytes);
}

bool weft_channel_copy_lone(struct weft_channel *channel) {
    struct weft_fragment *fragment = channel->open;
    if (!channel->target->guard || !channel->target->is_exposed || !fragment ||
        fragment->operations != 1 || channel->answered + 1 != fragment->sequence ||
        channel->needs_post)
        return false;
    struct weft_op_header header;
    memcpy(&header, fragment->buffer, sizeof header);
    bool is_put = header.code == WEFT_CODE_PUT;
    if (header.strided ||
        (!is_put && (header.code != WEFT_CODE_GET || fragment->landings->is_scatter)))
        return false;
    void *local = is_put ? (void *)&fragment->buffer[2] : fragment->landings->to;
    if (target_is_polling(channel) ||
        !copy_once(channel, is_put, local, fragment->buffer[1], header.block))
        return false;
    channel->open = NULL;
    channel->asked = channel->answered = fragment->sequence;
    weft_task_cancel(channel->window->worker, &channel->departure);
    weft_fragment_free(weft_channel_pool(channel), fragment);
    if (channel->requests.first) {
        weft_channel_finish_requests(channel);
        weft_notify(channel->window->worker);
    }
    return true;
}

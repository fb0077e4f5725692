/* The fragments method: operations travel in frames, and the target applies them. */
#include "rma/access/methods.h"

weft_status weft_fragments_issue(const struct weft_operation *operation) {
    struct weft_channel *channel = weft_channel_of(operation);
    weft_status status = weft_stream(channel, operation, operation->code, NULL);
    if (status != WEFT_OK || !operation->request) return status;
    if (weft_code_fetches(operation->code)) {
        weft_channel_finish_on_answer(channel, operation->request, NULL);
    } else {
        weft_channel_finish_on_departure(channel, operation->request);
    }
    return WEFT_OK;
}

weft_status weft_fragments_signal(const struct weft_operation *signal) {
    weft_status status = weft_fragments_issue(signal);
    return status == WEFT_OK ? weft_channel_send_now(weft_channel_of(signal)) : status;
}

weft_status weft_fragments_put_signal(const struct weft_operation *put,
                                      const struct weft_operation *signal) {
    weft_status status = put->bytes > 0 ? weft_fragments_issue(put) : WEFT_OK;
    return status == WEFT_OK ? weft_fragments_signal(signal) : status;
}

/* Returns the number of the fragment whose answer ends the flush. */
static inline uint64_t start_flush(struct weft_channel *channel, bool local) {
    if (local) {
        if (channel->open && channel->open->fetched_bytes > 0) weft_channel_close(channel);
        return channel->fetching;
    }
    /* A flush also takes a lock that nobody has asked for yet. */
    if (channel->asked != channel->opened ||
        (weft_remote_lock_is_unasked(&channel->lock) && !channel->waiting.first))
        weft_channel_close_with(channel, WEFT_FLAG_ANSWER);
    return channel->opened;
}

void weft_fragments_start_flush(struct weft_channel *channel, bool local) {
    start_flush(channel, local);
}

weft_status weft_fragments_flush(struct weft_channel *channel, bool local) {
    return weft_channel_await(channel, start_flush(channel, local));
}

const struct weft_method weft_fragments_method = {
    .channel_size = sizeof(struct weft_channel),
    .packs_small_operations = true,
    .put = weft_fragments_issue,
    .get = weft_fragments_issue,
    .accumulate = weft_fragments_issue,
    .put_signal = weft_fragments_put_signal,
    .start_flush = weft_fragments_start_flush,
    .flush = weft_fragments_flush,
};

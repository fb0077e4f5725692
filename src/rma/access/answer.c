/* The origin's handling of a target's answers. Each belongs to the oldest fragment in flight. */
#include "rma/access/channel.h"

static struct weft_fragment *take_oldest(struct weft_channel *channel) {
    channel->in_flight_count--;
    return weft_fragment_of(weft_list_pop(&channel->in_flight));
}

static void retire(struct weft_channel *channel, const struct weft_answer_header *header) {
    struct weft_fragment *fragment = take_oldest(channel);
    weft_fragment_store_results(fragment, (const char *)(header + 1));
    assert(fragment->sequence > channel->answered);
    channel->answered = fragment->sequence;
    if (fragment->flags & WEFT_FLAG_UNLOCK) channel->lock.request.state = WEFT_LOCK_REQUEST_NONE;
    weft_fragment_free(weft_channel_pool(channel), fragment);
    if (channel->answer_requests.first) weft_channel_finish_requests(channel);
}

static bool follow_lock_answer(struct weft_channel *channel,
                               const struct weft_answer_header *header) {
    enum weft_lock_request_step step = weft_remote_lock_answered(channel, header);
    if (step == WEFT_LOCK_STEP_INVALID) return false;
    if (channel->open && weft_remote_lock_is_open(&channel->lock))
        weft_task_defer(channel->window->worker, &channel->closer);
    if (step == WEFT_LOCK_STEP_RETIRE) retire(channel, header);
    if (step == WEFT_LOCK_STEP_RESEND || step == WEFT_LOCK_STEP_RETRY)
        weft_list_prepend(&channel->waiting, &take_oldest(channel)->link);
    return true;
}

/* Apart from weft_channel_awaiting, so that every answer has it inlined. */
static inline struct weft_channel *channel_awaiting(const struct weft_endpoint *source,
                                                    uint32_t number, uint32_t target) {
    weft_window *window = weft_window_find(source->worker, number);
    if (!window || target >= (uint32_t)window->size) return NULL;
    struct weft_channel *channel = window->targets[target].channel;
    return channel && channel->endpoint == source && channel->in_flight.first ? channel : NULL;
}

struct weft_channel *weft_channel_awaiting(const struct weft_endpoint *source, uint32_t number,
                                           uint32_t target) {
    return channel_awaiting(source, number, target);
}

/* The channel that awaits this answer, with this many bytes; or null. */
static struct weft_channel *channel_for(struct weft_endpoint *source,
                                        const struct weft_answer_header *header, size_t bytes) {
    struct weft_channel *channel = channel_awaiting(source, header->window, header->target);
    if (!channel || header->answer >= WEFT_ANSWERS) return NULL;
    size_t expected = weft_fragment_of(channel->in_flight.first)->fetched_bytes;
    return bytes == (header->answer == WEFT_ANSWER_DONE ? expected : 0) ? channel : NULL;
}

enum weft_verdict weft_answer_received(struct weft_endpoint *source, const void *data,
                                       size_t size) {
    struct weft_answer_header const *header = data;
    if (size < sizeof *header) return WEFT_MALFORMED;
    struct weft_channel *channel = channel_for(source, header, size - sizeof *header);
    if (!channel) return WEFT_MALFORMED;
    if (!weft_remote_lock_is_open(&channel->lock)) {
        if (!follow_lock_answer(channel, header)) return WEFT_MALFORMED;
    } else if (header->answer == WEFT_ANSWER_DONE) {
        retire(channel, header);
    } else {
        return WEFT_MALFORMED;
    }
    if (channel->waiting.first) weft_channel_send_waiting(channel);
    return WEFT_HANDLED;
}

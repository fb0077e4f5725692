/* The origin's handling of a target's answers. Each belongs to the oldest fragment in flight. */
#include "base/clock.h"
#include "base/counters.h"
#include "rma/access/channel.h"
#include "rma/lock/lock.h"

static struct weft_fragment *take_oldest(struct weft_channel *channel) {
    channel->in_flight_count--;
    return WEFT_CONTAINER(weft_list_pop(&channel->in_flight), struct weft_fragment, link);
}

static void retire(struct weft_channel *channel, const struct weft_answer_header *header) {
    struct weft_fragment *fragment = take_oldest(channel);
    weft_fragment_land(fragment, (const char *)(header + 1));
    channel->answered = fragment->sequence;
    if (fragment->marks & WEFT_MARK_UNLOCK) channel->claim.state = WEFT_LOCK_REQUEST_NONE;
    if (header->unattached_bytes > 0 && channel->unattached.start == channel->unattached.end)
        channel->unattached = (struct weft_region){
            header->unattached_address, header->unattached_address + header->unattached_bytes};
    weft_fragment_free(weft_channel_pool(channel), fragment);
    if (channel->requests.first) weft_channel_finish_requests(channel);
}

static bool retry_when_due(struct weft_task *task) {
    struct weft_channel *channel = WEFT_CONTAINER(task, struct weft_channel, retry);
    if (weft_clock_ns() < channel->retry_time) return false;
    weft_task_remove(channel->window->worker, task);
    weft_lock_request_retry(&channel->claim);
    weft_channel_pump(channel);
    return true;
}

static void count_lock_answer(struct weft_channel *channel, enum weft_answer answer) {
    if (answer == WEFT_ANSWER_QUEUED) weft_count(WEFT_COUNT_LOCKS_QUEUED, 1);
    if (answer == WEFT_ANSWER_STRIPPED) weft_count(WEFT_COUNT_LOCKS_QUEUED_WITHOUT_DATA, 1);
    if (answer == WEFT_ANSWER_DROPPED) weft_count(WEFT_COUNT_LOCKS_DROPPED, 1);
    bool held = channel->claim.state == WEFT_LOCK_REQUEST_HELD;
    if (held && channel->contended_since == 0) {
        weft_count(WEFT_COUNT_LOCKS_GRANTED, 1);
    } else if (held) {
        weft_count(WEFT_COUNT_LOCK_WAIT_NS, weft_clock_ns() - channel->contended_since);
        channel->contended_since = 0;
    } else if (channel->contended_since == 0) {
        weft_count(WEFT_COUNT_LOCK_WAITS, 1);
        channel->contended_since = weft_clock_ns();
    }
}

static bool follow_lock_answer(struct weft_channel *channel,
                               const struct weft_answer_header *header) {
    enum weft_answer answer = (enum weft_answer)header->answer;
    enum weft_lock_request_step step =
        weft_lock_request_answered(&channel->claim, answer, header->turn);
    if (step == WEFT_STEP_INVALID) return false;
    count_lock_answer(channel, answer);
    if (channel->claim.state == WEFT_LOCK_REQUEST_HELD) {
        weft_lock_confirmed(channel);
        if (channel->open) weft_task_defer(channel->window->worker, &channel->departure);
    }
    if (step == WEFT_STEP_RETIRE) retire(channel, header);
    if (step == WEFT_STEP_RESEND || step == WEFT_STEP_RETRY)
        weft_list_prepend(&channel->waiting, &take_oldest(channel)->link);
    if (step == WEFT_STEP_RETRY) {
        channel->retry.run = retry_when_due;
        channel->retry_time = weft_clock_ns() + weft_lock_request_pause_ns(&channel->claim);
        weft_task_add(channel->window->worker, &channel->retry);
    }
    return true;
}

/* The channel that awaits this answer, with this many bytes; or null. */
static struct weft_channel *channel_for(struct weft_endpoint *source,
                                        const struct weft_answer_header *header, size_t bytes) {
    weft_window *window = weft_window_find(source->worker, header->window);
    if (!window || header->target >= (uint32_t)window->size || header->answer >= WEFT_ANSWERS)
        return NULL;
    struct weft_channel *channel = window->targets[header->target].channel;
    if (!channel || channel->target->peer != source->peer || !channel->in_flight.first) return NULL;
    size_t expected =
        WEFT_CONTAINER(channel->in_flight.first, struct weft_fragment, link)->fetched_bytes;
    return bytes == (header->answer == WEFT_ANSWER_DONE ? expected : 0) ? channel : NULL;
}

enum weft_verdict weft_answer_received(struct weft_endpoint *source, const void *data,
                                       size_t size) {
    struct weft_answer_header const *header = data;
    if (size < sizeof *header) return WEFT_MALFORMED;
    struct weft_channel *channel = channel_for(source, header, size - sizeof *header);
    if (!channel) return WEFT_MALFORMED;
    if (!weft_lock_request_is_open(&channel->claim)) {
        if (!follow_lock_answer(channel, header)) return WEFT_MALFORMED;
    } else if (header->answer == WEFT_ANSWER_DONE) {
        retire(channel, header);
    } else {
        return WEFT_MALFORMED;
    }
    if (channel->waiting.first) weft_channel_pump(channel);
    return WEFT_HANDLED;
}

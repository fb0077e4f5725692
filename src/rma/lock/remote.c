#include "rma/lock/remote.h"

#include "base/clock.h"
#include "base/counters.h"
#include "rma/access/channel.h"
#include "rma/lock/lock.h"

/* Not inlined, so that a lock on a window without lock-alls needs no stack frame. */
__attribute__((noinline)) static weft_status begin_at_gate(struct weft_channel *channel) {
    weft_window *window = channel->window;
    channel->target->is_changing = true;
    weft_status status =
        weft_gate_ask_exclusive(window, channel->target) ? WEFT_OK : weft_gate_await(window);
    if (status == WEFT_OK) {
        channel->lock.request = weft_lock_request_begin(true, true);
    } else {
        weft_exclusive_lock_ended(window);
    }
    channel->target->is_changing = false;
    return status;
}

weft_status weft_remote_lock_begin(struct weft_channel *channel, bool exclusive) {
    if (exclusive) {
        weft_count_exclusive_locks(channel->window->locks.flags, 1);
        atomic_thread_fence(memory_order_seq_cst); /* see weft_count_exclusive_locks */
        if (weft_is_gated(channel->window)) return begin_at_gate(channel);
    }
    channel->lock.request = weft_lock_request_begin(exclusive, true);
    return WEFT_OK;
}

static void ask_again(struct weft_channel *channel) {
    weft_lock_request_retry(&channel->lock.request);
    weft_channel_send_waiting(channel);
}

static bool end_pause(struct weft_timer *timer) {
    ask_again(WEFT_CONTAINER(timer, struct weft_channel, lock.retry));
    return false;
}

enum weft_verdict weft_ask_again_received(struct weft_endpoint *source, const void *data,
                                          size_t size) {
    const struct weft_notice *notice = data;
    if (size != sizeof *notice) return WEFT_MALFORMED;
    weft_window *window = weft_window_find(source->worker, notice->window);
    if (!window || !weft_window_rank_is(window, notice->sender, source)) return WEFT_MALFORMED;
    struct weft_channel *channel = window->targets[notice->sender].channel;
    if (!channel || channel->lock.request.state != WEFT_LOCK_REQUEST_DROPPED ||
        weft_lock_request_pause_ns(&channel->lock.request) > 0)
        return WEFT_MALFORMED;
    ask_again(channel);
    return WEFT_HANDLED;
}

static void count_answer(struct weft_remote_lock *lock, enum weft_answer answer) {
    if (answer == WEFT_ANSWER_QUEUED) weft_count(WEFT_COUNT_LOCKS_QUEUED, 1);
    if (answer == WEFT_ANSWER_STRIPPED) weft_count(WEFT_COUNT_LOCKS_QUEUED_WITHOUT_DATA, 1);
    if (answer == WEFT_ANSWER_DROPPED) weft_count(WEFT_COUNT_LOCKS_DROPPED, 1);
    bool held = lock->request.state == WEFT_LOCK_REQUEST_HELD;
    if (held && lock->contended_since == 0) {
        weft_count(WEFT_COUNT_LOCKS_GRANTED, 1);
    } else if (held) {
        weft_count(WEFT_COUNT_LOCK_WAIT_NS, weft_clock_ns() - lock->contended_since);
        lock->contended_since = 0;
    } else if (lock->contended_since == 0) {
        weft_count(WEFT_COUNT_LOCK_WAITS, 1);
        lock->contended_since = weft_clock_ns();
    }
}

enum weft_lock_request_step weft_remote_lock_answered(struct weft_channel *channel,
                                                      const struct weft_answer_header *header) {
    struct weft_remote_lock *lock = &channel->lock;
    enum weft_answer answer = (enum weft_answer)header->answer;
    enum weft_lock_request_step step =
        weft_lock_request_answered(&lock->request, answer, header->turn);
    if (step == WEFT_LOCK_STEP_INVALID) return step;
    count_answer(lock, answer);
    if (lock->request.state == WEFT_LOCK_REQUEST_HELD) weft_lock_confirmed(channel);
    uint64_t pause = step == WEFT_LOCK_STEP_RETRY ? weft_lock_request_pause_ns(&lock->request) : 0;
    if (pause > 0) {
        lock->retry.fire = end_pause;
        weft_timer_start(channel->window->worker, &lock->retry, pause);
    }
    return step;
}

void weft_remote_lock_discard(struct weft_channel *channel) {
    weft_timer_stop(channel->window->worker, &channel->lock.retry);
    weft_lock_confirmed(channel);
}

#include "rma/lock/remote.h"

#include "base/clock.h"
#include "base/counters.h"
#include "rma/access/channel.h"
#include "rma/lock/lock.h"

static bool ask_again(struct weft_timer *timer) {
    struct weft_channel *channel = WEFT_CONTAINER(timer, struct weft_channel, lock.retry);
    weft_lock_request_retry(&channel->lock.request);
    weft_channel_pump(channel);
    return false;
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
    if (step == WEFT_STEP_INVALID) return step;
    count_answer(lock, answer);
    if (lock->request.state == WEFT_LOCK_REQUEST_HELD) weft_lock_confirmed(channel);
    if (step == WEFT_STEP_RETRY) {
        lock->retry.fire = ask_again;
        weft_timer_start(channel->window->worker, &lock->retry,
                         weft_lock_request_pause_ns(&lock->request));
    }
    return step;
}

void weft_remote_lock_discard(struct weft_channel *channel) {
    weft_timer_stop(channel->window->worker, &channel->lock.retry);
    weft_lock_confirmed(channel);
}

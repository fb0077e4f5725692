/* The process's worker, and the public calls that only make progress on it. */
#include "base/clock.h"
#include "base/error.h"
#include "dispatch/dispatch.h"
#include "weft/job.h"

#include <stdio.h>

enum { CALLS_PER_POLL = 128 };

struct weft_worker weft_process_worker;

weft_status weft_call_refuse(const char *call) {
    struct weft_worker *worker = weft_call_worker();
    if (weft_worker_is_running(worker))
        return weft_fail(WEFT_ERR_STATE, "%s: may wait, so it is not allowed inside a handler",
                         call);
    return weft_fail(WEFT_ERR_STATE, "%s: called %s", call,
                     worker->state == WEFT_WORKER_STOPPED ? "after weft_finalize"
                                                          : "before start-up (weft_init)");
}

static bool may_call(const struct weft_worker *worker) {
    return weft_worker_is_running(worker) && !weft_worker_is_held(worker) &&
           worker->exit_thread != weft_thread_id();
}

weft_status weft_call_begin_slowly(const char *call) {
    if (!may_call(weft_call_worker())) return weft_call_refuse(call);
    weft_worker_enter(weft_call_worker());
    return WEFT_OK;
}

void weft_calls_refuse_this_thread(void) {
    struct weft_worker *worker = weft_call_worker();
    enum weft_worker_state running = WEFT_WORKER_RUNNING;
    worker->exit_thread = weft_thread_id();
    atomic_compare_exchange_strong(&worker->state, &running, WEFT_WORKER_EXITING);
}

void weft_poll_now(void) {
    /* Threads that shared the worker's count would fight over its cache line. So with several it
     * stays at 0, and each counts here, at the price of a call. */
    static _Thread_local unsigned own_calls;
    struct weft_worker *worker = weft_call_worker();
    if (!worker->threads) {
        atomic_store_explicit(&worker->calls_until_poll, CALLS_PER_POLL - 1, memory_order_relaxed);
    } else if (++own_calls % CALLS_PER_POLL != 0) {
        return;
    }
    if (may_call(worker)) weft_progress();
}

weft_status weft_progress(void) {
    weft_status status = weft_call_begin(__func__);
    if (status != WEFT_OK) return status;
    struct weft_worker *worker = weft_call_worker();
    bool worked = weft_poll(worker);
    weft_worker_leave(worker);
    if (!worked && worker->oversubscribed) weft_yield();
    return WEFT_OK;
}

struct condition {
    struct weft_worker *worker;
    bool (*done)(void *context);
    void *context;
};

static bool ask_condition(void *context) {
    const struct condition *condition = context;
    condition->worker->waits.in_condition = true;
    bool done = condition->done(condition->context);
    condition->worker->waits.in_condition = false;
    return done;
}

static void describe_condition(void *context, char *text, size_t size) {
    (void)context;
    snprintf(text, size, "the condition of weft_progress_until");
}

weft_status weft_progress_until(bool (*done)(void *context), void *context) {
    weft_status status = weft_call_begin(__func__);
    if (status != WEFT_OK) return status;
    if (!done)
        return weft_call_end(weft_fail(WEFT_ERR_ARGUMENT, "weft_progress_until: done is null"));
    struct condition condition = {weft_call_worker(), done, context};
    struct weft_waiter waiter = {ask_condition, describe_condition, &condition,
                                 .watches_windows = true};
    return weft_call_end(weft_await(condition.worker, &waiter));
}

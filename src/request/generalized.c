/* Generalized requests. Any thread may complete one, whatever the thread level, so completion only
 * pushes it on a stack, and a thread that has the worker's lock collects it from there. */
#include "base/clock.h"
#include "base/error.h"
#include "dispatch/dispatch.h"
#include "request/state.h"

enum {
    COMPLETED = 1,
    FREE_ON_COMPLETION = 2, /* the handle is gone, and no other callback can be running */
    FREE_CALLED = 4
};

/* Returns the marks as they were. Sequentially consistent, so that whoever sets the second of
 * two marks sees all that the other side did before it set the first. */
static unsigned mark(weft_request *request, unsigned marks) {
    return atomic_fetch_or(&request->generalized.marks, marks);
}

static weft_status fail_callback(const char *name, int error) {
    return weft_fail(WEFT_ERR_CALLBACK, "the %s callback of a generalized request returned %d",
                     name, error);
}

static void record_error(weft_request_info *info, int error) {
    info->status = WEFT_ERR_CALLBACK;
    info->callback_error = error;
}

/* Waits for running poll and cancel callbacks, since the free callback may follow at once. */
static void finish(weft_request *request) {
    struct weft_generalized *own = &request->generalized;
    own->finish_when_idle = own->busy > 0;
    if (own->finish_when_idle) return;
    if (own->watched) {
        struct weft_requests *requests = request->owner;
        requests->watched_count--;
        if (own->callbacks.poll) {
            weft_list_remove(&requests->polled, &request->link);
            requests->polled_count--;
        }
        own->watched = false;
    }
    weft_request_finish(request, NULL, NULL);
}

bool weft_generalized_collect(struct weft_requests *requests) {
    /* Relaxed: a miss is followed by weft_notify. The exchange pairs with the push's release. */
    if (!atomic_load_explicit(&requests->completed, memory_order_relaxed)) return false;
    weft_request *newest =
        atomic_exchange_explicit(&requests->completed, NULL, memory_order_acquire);
    weft_request *oldest = NULL;
    while (newest) {
        weft_request *request = newest;
        newest = request->generalized.next_completed;
        request->generalized.next_completed = oldest;
        oldest = request;
    }
    while (oldest) {
        weft_request *request = oldest;
        oldest = request->generalized.next_completed;
        finish(request);
    }
    return true;
}

void weft_generalized_watch(weft_request *request) {
    if (request->generalized.watched || request->stage != WEFT_REQUEST_PENDING) return;
    request->generalized.watched = true;
    struct weft_requests *requests = request->owner;
    requests->watched_count++;
    if (request->generalized.callbacks.poll) {
        weft_list_append(&requests->polled, &request->link);
        requests->polled_count++;
    }
    weft_task_add(requests->worker, &requests->callback_task);
}

static void begin_callback(weft_request *request) {
    request->generalized.busy++;
    request->holds++;
    weft_worker_leave(request->owner->worker);
}

static void end_callback(weft_request *request) {
    if (--request->generalized.busy == 0 && request->generalized.finish_when_idle) finish(request);
    weft_request_release(request);
}

static bool poll_one(weft_request *request) {
    struct weft_generalized *own = &request->generalized;
    if (own->busy > 0 || (atomic_load(&own->marks) & COMPLETED)) return false;
    begin_callback(request);
    int error = own->callbacks.poll(own->context, request);
    weft_worker_enter(request->owner->worker);
    if (error) {
        record_error(&request->info, error);
        if (!(mark(request, COMPLETED) & COMPLETED)) own->finish_when_idle = true;
    }
    bool finished = own->finish_when_idle;
    end_callback(request);
    return finished;
}

bool weft_generalized_poll(struct weft_requests *requests) {
    bool worked = false;
    /* The list may change during each callback, so it is rotated instead of walked. */
    for (size_t turns = requests->polled_count; turns > 0 && requests->polled.first; turns--) {
        struct weft_link *link = weft_list_pop(&requests->polled);
        weft_list_append(&requests->polled, link);
        worked |= poll_one(WEFT_CONTAINER(link, weft_request, link));
    }
    return weft_generalized_collect(requests) || worked;
}

void weft_generalized_query(weft_request *request, weft_request_info *info) {
    const struct weft_generalized *own = &request->generalized;
    if (info->status != WEFT_OK) {
        fail_callback("poll", info->callback_error);
        return;
    }
    if (!own->callbacks.query) return;
    weft_worker_leave(request->owner->worker);
    int error = own->callbacks.query(own->context, info);
    weft_worker_enter(request->owner->worker);
    if (error) {
        record_error(info, error);
        fail_callback("query", error);
    } else if (info->status != WEFT_OK) {
        weft_fail(info->status, "the query callback of a generalized request reported %s",
                  weft_status_name(info->status));
    }
}

/* Without the lock. */
static int call_free_once(weft_request *request) {
    const struct weft_generalized *own = &request->generalized;
    if (!own->callbacks.free || (mark(request, FREE_CALLED) & FREE_CALLED)) return 0;
    return own->callbacks.free(own->context);
}

void weft_generalized_free(weft_request *request, weft_request_info *info) {
    weft_worker_leave(request->owner->worker);
    int error = call_free_once(request);
    weft_worker_enter(request->owner->worker);
    if (!error || info->status != WEFT_OK) return;
    record_error(info, error);
    fail_callback("free", error);
}

/* As in MPI, the free callback runs in whichever comes last of freeing and completing, unless
 * another callback must go first; then progress runs it. */
weft_status weft_generalized_abandon(weft_request *request) {
    const struct weft_generalized *own = &request->generalized;
    bool is_quiet = !request->has_callback && !own->callbacks.poll && own->busy == 0;
    weft_request_info info = WEFT_EMPTY_INFO;
    weft_generalized_watch(request);
    if (request->stage == WEFT_REQUEST_DONE ||
        (is_quiet && (mark(request, FREE_ON_COMPLETION) & COMPLETED)))
        weft_generalized_free(request, &info);
    return info.status;
}

weft_status weft_generalized_cancel(weft_request *request) {
    struct weft_generalized *own = &request->generalized;
    begin_callback(request);
    int error = own->callbacks.cancel(own->context, atomic_load(&own->marks) & COMPLETED);
    weft_worker_enter(request->owner->worker);
    end_callback(request);
    return error ? fail_callback("cancel", error) : WEFT_OK;
}

void weft_generalized_stop(struct weft_requests *requests) {
    struct weft_worker *worker = requests->worker;
    /* Sequentially consistent, against weft_request_complete: it sees the flag, or is counted. */
    atomic_store(&worker->takes_completions, false);
    while (atomic_load(&worker->completing) > 0) weft_yield();
}

weft_status weft_request_start(const weft_request_callbacks *callbacks, void *context,
                               weft_request **request) {
    if (!request)
        return weft_fail(WEFT_ERR_ARGUMENT, "%s: the place for the request is null", __func__);
    weft_request_callbacks copy;
    weft_status status = weft_copy_options(&copy, sizeof copy, callbacks, "weft_request_callbacks");
    if (status == WEFT_OK) status = weft_call_begin(__func__);
    if (status != WEFT_OK) return status;
    status = weft_request_new(weft_call_worker(), NULL, NULL, request);
    if (status != WEFT_OK) return weft_call_end(status);
    (*request)->is_generalized = true;
    (*request)->generalized = (struct weft_generalized){.callbacks = copy, .context = context};
    if (copy.poll) weft_generalized_watch(*request);
    return weft_call_end(WEFT_OK);
}

static void push_completed(weft_request *request) {
    struct weft_requests *requests = request->owner;
    weft_request *top = atomic_load_explicit(&requests->completed, memory_order_relaxed);
    /* The release pairs with the exchange in weft_generalized_collect. */
    do request->generalized.next_completed = top;
    while (!atomic_compare_exchange_weak_explicit(&requests->completed, &top, request,
                                                  memory_order_release, memory_order_relaxed));
}

static weft_status complete(struct weft_worker *worker, weft_request *request) {
    const char *call = "weft_request_complete";
    if (!request || !request->is_generalized)
        return weft_fail(WEFT_ERR_ARGUMENT, "%s: the request is %s", call,
                         request ? "not a generalized one" : "null");
    unsigned marks = mark(request, COMPLETED);
    if (marks & COMPLETED)
        return weft_fail(WEFT_ERR_ARGUMENT, "%s: the request is complete already", call);
    bool in_handler = weft_worker_is_held(worker);
    int error = (marks & FREE_ON_COMPLETION) && !in_handler ? call_free_once(request) : 0;
    push_completed(request);
    weft_notify(worker);
    return error ? fail_callback("free", error) : WEFT_OK;
}

weft_status weft_request_complete(weft_request *request) {
    struct weft_worker *worker = weft_call_worker();
    if (!weft_worker_is_running(worker)) return weft_call_refuse(__func__);
    /* All three pair with the store and the load in weft_generalized_stop. */
    atomic_fetch_add(&worker->completing, 1);
    weft_status status =
        atomic_load(&worker->takes_completions)
            ? complete(worker, request)
            : weft_fail(WEFT_ERR_STATE, "%s: called during weft_finalize", __func__);
    atomic_fetch_sub(&worker->completing, 1);
    return status;
}

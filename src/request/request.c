/* The life of a request: finishing, callbacks, cancelling and freeing. */
#include "base/allocate.h"
#include "base/error.h"
#include "dispatch/dispatch.h"
#include "request/state.h"

#include <stdlib.h>
#include <string.h>

static bool serve(struct weft_task *task) {
    struct weft_requests *requests = WEFT_CONTAINER(task, struct weft_requests, callback_task);
    bool worked = weft_generalized_collect(requests);
    worked |= weft_generalized_poll(requests);
    worked |= weft_request_run_callbacks(requests);
    if (!requests->due.first && requests->watched_count == 0)
        weft_task_remove(requests->worker, task);
    return worked;
}

static void make_due(weft_request *request) {
    struct weft_requests *requests = request->owner;
    request->stage = WEFT_REQUEST_DUE;
    weft_list_append(&requests->due, &request->link);
    requests->due_count++;
    weft_task_add(requests->worker, &requests->callback_task);
    weft_notify(requests->worker);
}

void weft_request_finish(weft_request *request, const weft_request_info *info, const char *detail) {
    assert(request->stage == WEFT_REQUEST_PENDING && weft_worker_is_held(request->owner->worker));
    if (info) request->info = *info;
    if (info && info->status != WEFT_OK && detail) request->detail = strdup(detail);
    if (request->has_callback || (request->is_generalized && !request->has_handle))
        make_due(request);
    else
        weft_request_settle(request);
}

bool weft_request_is_heard(const weft_request *request) {
    return request->has_handle || request->has_callback;
}

void weft_request_require_reading(weft_request *request) { request->must_be_read = true; }

static weft_status read_failure(weft_request *request) {
    request->must_be_read = false;
    return weft_fail_as(request->info.status,
                        request->detail ? request->detail : "the operation failed");
}

weft_status weft_request_outcome(weft_request *request, weft_request_info *info) {
    *info = request->info;
    if (request->is_generalized)
        weft_generalized_query(request, info);
    else if (info->status != WEFT_OK)
        read_failure(request);
    return info->status;
}

weft_status weft_request_retire(weft_request *request, weft_request_info *info) {
    request->has_handle = false;
    weft_request_outcome(request, info);
    if (request->is_generalized) weft_generalized_free(request, info);
    weft_request_release(request);
    return info->status;
}

bool weft_request_collect(weft_request **request, weft_status *status) {
    if ((*request)->stage != WEFT_REQUEST_DONE) return false;
    *status = weft_request_retire(*request, &WEFT_EMPTY_INFO);
    *request = NULL;
    return true;
}

static void call_back(weft_request *request) {
    weft_request_info info = WEFT_EMPTY_INFO;
    request->stage = WEFT_REQUEST_CALLING;
    request->caller = weft_thread_id();
    if (request->has_callback) {
        weft_request_outcome(request, &info);
        weft_worker_leave(request->owner->worker);
        request->callback(&info, request->callback_context);
        weft_worker_enter(request->owner->worker);
    }
    if (request->is_generalized && !request->has_handle) weft_generalized_free(request, &info);
    /* Another thread may be asleep in weft_progress_until, for what the callback has done. */
    weft_notify_sleepers(request->owner->worker);
    weft_request_settle(request);
}

bool weft_request_run_callbacks(struct weft_requests *requests) {
    bool worked = requests->due.first != NULL;
    /* Only those due now, or a chain of callbacks could keep the caller here for ever. */
    for (size_t turns = requests->due_count; turns > 0 && requests->due.first; turns--) {
        requests->due_count--;
        call_back(WEFT_CONTAINER(weft_list_pop(&requests->due), weft_request, link));
    }
    return worked;
}

void weft_requests_start(struct weft_worker *worker) {
    struct weft_requests *requests = weft_allocate_or_die(sizeof *requests, "requests");
    requests->worker = worker;
    requests->callback_task = (struct weft_task){.run = serve, .calls_program = true};
    worker->requests = requests;
    atomic_store(&worker->takes_completions, true);
}

void weft_requests_run_last_callbacks(struct weft_worker *worker) {
    struct weft_requests *requests = worker->requests;
    while (weft_generalized_collect(requests) || requests->due.first)
        weft_request_run_callbacks(requests);
}

void weft_requests_stop(struct weft_worker *worker) {
    struct weft_requests *requests = worker->requests;
    weft_generalized_stop(requests);
    weft_task_remove(worker, &requests->callback_task);
    weft_request_pool_stop(requests);
    worker->requests = NULL;
    free(requests);
}

weft_status weft_request_check(const char *call, const weft_request *request) {
    if (!request) return weft_fail(WEFT_ERR_ARGUMENT, "%s: the request is null", call);
    if (!request->has_handle)
        return weft_fail(WEFT_ERR_ARGUMENT, "%s: the request has been freed", call);
    return WEFT_OK;
}

static weft_status check_unclaimed(const char *call, const weft_request *request) {
    weft_status status = weft_request_check(call, request);
    if (status != WEFT_OK || !request->claim) return status;
    return weft_fail(WEFT_ERR_ARGUMENT, "%s: another call is waiting for the request", call);
}

weft_status weft_request_free(weft_request **request) {
    weft_status status = weft_call_begin(__func__);
    if (status != WEFT_OK) return status;
    weft_request *freed = request ? *request : NULL;
    status = check_unclaimed(__func__, freed);
    if (status != WEFT_OK) return weft_call_end(status);
    *request = NULL;
    freed->has_handle = false;
    if (freed->is_generalized) status = weft_generalized_abandon(freed);
    if (freed->must_be_read && !freed->has_callback) status = read_failure(freed);
    weft_request_release(freed);
    return weft_call_end(status);
}

static weft_status cancel(weft_request *request) {
    if (request->is_generalized && request->generalized.callbacks.cancel)
        return weft_generalized_cancel(request);
    weft_generalized_collect(request->owner);
    if (request->stage != WEFT_REQUEST_PENDING) return WEFT_OK;
    if (!request->ops || !request->ops->cancel)
        return weft_fail(
            WEFT_ERR_PENDING, "weft_request_cancel: the request %s and is still pending",
            request->is_generalized ? "has no cancel callback" : "cannot be cancelled");
    request->ops->cancel(request->operation);
    return WEFT_OK;
}

weft_status weft_request_cancel(weft_request *request) {
    weft_status status = weft_call_begin(__func__);
    if (status != WEFT_OK) return status;
    status = weft_request_check(__func__, request);
    return weft_call_end(status == WEFT_OK ? cancel(request) : status);
}

weft_status weft_request_on_completion(weft_request *request,
                                       void (*callback)(const weft_request_info *info,
                                                        void *context),
                                       void *context) {
    weft_status status = weft_call_begin(__func__);
    if (status != WEFT_OK) return status;
    status = check_unclaimed(__func__, request);
    if (status == WEFT_OK && (!callback || request->has_callback))
        status =
            weft_fail(WEFT_ERR_ARGUMENT, "%s: %s", __func__,
                      callback ? "the request has a callback already" : "the callback is null");
    if (status != WEFT_OK) return weft_call_end(status);
    request->has_callback = true;
    request->callback = callback;
    request->callback_context = context;
    if (request->stage == WEFT_REQUEST_DONE) {
        /* Not at once: a callback that starts the next operation would recurse without bound. */
        request->holds++;
        make_due(request);
    } else if (request->is_generalized) {
        weft_generalized_watch(request);
    }
    return weft_call_end(WEFT_OK);
}

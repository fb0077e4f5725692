/* The life of a request: finishing, callbacks, cancelling and freeing. */
#include "base/error.h"
#include "dispatch/progress.h"
#include "request/state.h"

#include <string.h>

static struct weft_list due;
static size_t due_count;

static bool serve(struct weft_task *task) {
    bool worked = weft_generalized_collect();
    worked |= weft_generalized_poll();
    worked |= weft_request_run_callbacks();
    if (!due.first && !weft_generalized_any_watched()) weft_task_remove(task);
    return worked;
}

static struct weft_task callback_task = {.run = serve, .calls_program = true};

void weft_request_task_add(void) { weft_task_add(&callback_task); }

/* Makes the request one that a wait reports, and drops the maker's hold. */
static void settle(weft_request *request) {
    request->stage = WEFT_REQUEST_DONE;
    if (request->claim) {
        request->claim->done++;
        if (request->claim->thread != &weft_thread) weft_notify();
    }
    weft_request_release(request);
}

static void make_due(weft_request *request) {
    request->stage = WEFT_REQUEST_DUE;
    weft_list_append(&due, &request->link);
    due_count++;
    weft_request_task_add();
    weft_notify();
}

void weft_request_finish(weft_request *request, const weft_request_info *info, const char *detail) {
    if (info) request->info = *info;
    if (info && info->status != WEFT_OK && detail) request->detail = strdup(detail);
    if (request->has_callback || (request->is_generalized && !request->has_handle))
        make_due(request);
    else
        settle(request);
}

weft_status weft_request_outcome(weft_request *request, weft_request_info *info) {
    *info = request->info;
    if (request->is_generalized)
        weft_generalized_query(request, info);
    else if (info->status != WEFT_OK)
        weft_fail_as(info->status, request->detail ? request->detail : "the operation failed");
    return info->status;
}

weft_status weft_request_retire(weft_request *request, weft_request_info *info) {
    request->has_handle = false;
    weft_request_outcome(request, info);
    if (request->is_generalized) weft_generalized_free(request, info);
    weft_request_release(request);
    return info->status;
}

static void call_back(weft_request *request) {
    weft_request_info info = WEFT_EMPTY_INFO;
    request->stage = WEFT_REQUEST_CALLING;
    request->caller = &weft_thread;
    if (request->has_callback) {
        weft_request_outcome(request, &info);
        weft_engine_leave();
        request->callback(&info, request->callback_context);
        weft_engine_enter();
    }
    if (request->is_generalized && !request->has_handle) weft_generalized_free(request, &info);
    settle(request);
}

bool weft_request_callbacks_due(void) { return due.first != NULL; }

bool weft_request_run_callbacks(void) {
    bool worked = due.first != NULL;
    /* Only those due now, or a chain of callbacks could keep the caller here for ever. */
    for (size_t turns = due_count; turns > 0 && due.first; turns--) {
        due_count--;
        call_back(WEFT_CONTAINER(weft_list_pop(&due), weft_request, link));
    }
    return worked;
}

void weft_requests_stop(void) {
    while (weft_generalized_collect() || due.first) weft_request_run_callbacks();
    weft_generalized_stop();
    weft_task_remove(&callback_task);
    weft_request_pool_stop();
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
    weft_request_release(freed);
    return weft_call_end(status);
}

static weft_status cancel(weft_request *request) {
    if (request->is_generalized && request->generalized.callbacks.cancel)
        return weft_generalized_cancel(request);
    weft_generalized_collect();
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

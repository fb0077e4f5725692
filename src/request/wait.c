/* Waiting for requests and testing them. A call claims its requests, and each one counts itself
 * in the claim as it finishes, so nothing is scanned while the call waits. */
#include "base/clock.h"
#include "base/error.h"
#include "dispatch/dispatch.h"
#include "request/state.h"

#include <stdio.h>

/* A stalled wait looks after this many pending requests. The rest get their turn as these end. */
enum { MOST_UNPARKS = 64 };

enum goal { ALL, ANY, SOME };

struct call {
    const char *name;
    enum goal goal;
    bool blocks;
    size_t count;
    weft_request **requests;
    size_t active; /* those that are not null */
    struct weft_request_claim claim;
    struct weft_requests *owner;
};

/* A completion callback may wait for its own request. */
static bool is_done(const weft_request *request) {
    return request->stage == WEFT_REQUEST_DONE ||
           (request->stage == WEFT_REQUEST_CALLING && request->caller == weft_thread_id());
}

static void unclaim(struct call *call, size_t first, size_t end) {
    for (size_t i = first; i < end; i++)
        if (call->requests[i]) call->requests[i]->claim = NULL;
}

__attribute__((cold)) static weft_status refuse_claim(struct call *call, size_t index) {
    const weft_request *request = call->requests[index];
    const char *why = !request->has_handle             ? "has been freed"
                      : request->claim == &call->claim ? "is listed twice"
                                                       : "is waited for by another call";
    unclaim(call, 0, index);
    return weft_fail(WEFT_ERR_ARGUMENT, "%s: request %zu %s", call->name, index, why);
}

static weft_status claim(struct call *call) {
    weft_request *const *requests = call->requests;
    size_t count = call->count, active = 0, done = 0;
    for (size_t i = 0; i < count; i++) {
        weft_request *request = requests[i];
        if (!request) continue;
        if (!request->has_handle || request->claim) return refuse_claim(call, i);
        request->claim = &call->claim;
        active++;
        done += request->stage != WEFT_REQUEST_PENDING && is_done(request);
    }
    call->active = active;
    call->claim = (struct weft_request_claim){done, weft_thread_id()};
    return WEFT_OK;
}

static bool is_satisfied(const struct call *call) {
    return call->claim.done == call->active || (call->goal != ALL && call->claim.done > 0);
}

static bool can_go_on(void *context) {
    const struct call *call = context;
    weft_generalized_collect(call->owner);
    return is_satisfied(call) || call->owner->due.first;
}

static void describe(void *context, char *text, size_t size) {
    const struct call *call = context;
    const weft_request *first = NULL;
    for (size_t i = 0; i < call->count && !first; i++)
        if (call->requests[i] && !is_done(call->requests[i])) first = call->requests[i];
    char what[256] = "an operation";
    if (first && first->stage != WEFT_REQUEST_PENDING)
        snprintf(what, sizeof what, "a completion callback");
    else if (first && first->is_generalized)
        snprintf(what, sizeof what, "a generalized request");
    else if (first && first->ops && first->ops->describe)
        first->ops->describe(first->operation, what, sizeof what);
    size_t pending = call->active - call->claim.done;
    if (pending > 1)
        snprintf(text, size, "%s (the first of %zu requests in %s)", what, pending, call->name);
    else
        snprintf(text, size, "%s", what);
}

static bool unpark_peers(void *context, bool will_sleep) {
    const struct call *call = context;
    bool any = false;
    for (size_t i = 0, asked = 0; i < call->count && asked < MOST_UNPARKS; i++) {
        const weft_request *request = call->requests[i];
        if (!request || request->stage != WEFT_REQUEST_PENDING || request->is_generalized ||
            !request->ops || !request->ops->unpark_peer)
            continue;
        asked++;
        any |= request->ops->unpark_peer(request->operation, will_sleep);
    }
    return any;
}

static bool poll_once(struct weft_requests *requests) {
    bool worked = weft_poll(requests->worker);
    worked |= weft_generalized_collect(requests);
    return weft_request_run_callbacks(requests) || worked;
}

/* Programs test in loops, and the rank that they wait for may need this core. */
static void give_way(struct weft_worker *worker) {
    if (worker->oversubscribed) weft_worker_yield(worker);
}

static void make_progress(struct call *call) {
    struct weft_requests *requests = call->owner;
    if (!call->blocks) {
        if (!poll_once(requests) && !is_satisfied(call)) give_way(requests->worker);
        return;
    }
    struct weft_waiter waiter = {can_go_on, describe, call, .fails_by_itself = true,
                                 .unpark_peers = unpark_peers};
    do {
        weft_await(requests->worker, &waiter);
        weft_request_run_callbacks(requests);
    } while (!is_satisfied(call));
}

/* Keeps the first failure's detail while later requests and callbacks set theirs. */
struct first_failure {
    weft_status status;
    char detail[WEFT_DETAIL_SIZE];
};

static void retire(weft_request **handle, weft_request_info *info, struct first_failure *failure) {
    weft_request *request = *handle;
    weft_request_info outcome = WEFT_EMPTY_INFO;
    *handle = NULL;
    if (request && weft_request_retire(request, &outcome) != WEFT_OK &&
        failure->status == WEFT_OK) {
        failure->status = outcome.status;
        snprintf(failure->detail, sizeof failure->detail, "%s", weft_error_detail());
    }
    if (info) *info = outcome;
}

/* With all requests done: retires them up to the first that is more than a plain success, and
 * returns how many that was. */
static size_t retire_plain(weft_request **handles, size_t count, weft_request_info *infos) {
    for (size_t i = 0; i < count; i++) {
        weft_request *request = handles[i];
        if (!request) {
            if (infos) infos[i] = WEFT_EMPTY_INFO;
            continue;
        }
        if (request->is_generalized || request->info.status != WEFT_OK || request->holds > 1)
            return i;
        if (infos) infos[i] = request->info;
        handles[i] = NULL;
        request->holds = 0;
        request->has_handle = false;
        weft_request_put_back(request);
    }
    return count;
}

/* Goes on after those `reported` so far. With the goal ALL, `infos` runs parallel to the requests,
 * and else to `indices`. */
static weft_status report(const struct call *call, size_t *reported, size_t *indices,
                          weft_request_info *infos) {
    struct first_failure failure;
    failure.status = WEFT_OK;
    size_t wanted = call->goal == ANY ? 1 : call->count;
    for (size_t i = *reported; i < call->count && *reported < wanted; i++) {
        if (call->goal != ALL && !(call->requests[i] && is_done(call->requests[i]))) continue;
        if (indices) indices[*reported] = i;
        retire(&call->requests[i], infos ? &infos[*reported] : NULL, &failure);
        ++*reported;
    }
    return failure.status == WEFT_OK ? WEFT_OK : weft_fail_as(failure.status, failure.detail);
}

static weft_status fail_null(const char *call, const char *what) {
    return weft_fail(WEFT_ERR_ARGUMENT, "%s: the pointer to %s is null", call, what);
}

static weft_status run(struct call *call, size_t *reported, size_t *indices,
                       weft_request_info *infos) {
    *reported = 0;
    if (call->count > 0 && !call->requests) return fail_null(call->name, "the requests");
    weft_status status = weft_call_begin(call->name);
    if (status != WEFT_OK) return status;
    call->owner = weft_call_worker()->requests;
    status = claim(call);
    if (status != WEFT_OK) return weft_call_end(status);
    make_progress(call);
    if (call->goal == ALL && is_satisfied(call))
        *reported = retire_plain(call->requests, call->count, infos);
    unclaim(call, *reported, call->count);
    if (*reported < call->count && is_satisfied(call))
        status = report(call, reported, indices, infos);
    return weft_call_end(status);
}

/* Waits if `done` is null. */
static weft_status for_all(const char *name, size_t count, weft_request **requests, bool *done,
                           weft_request_info *infos) {
    struct call call = {
        .name = name, .goal = ALL, .blocks = !done, .count = count, .requests = requests};
    size_t reported;
    weft_status status = run(&call, &reported, NULL, infos);
    if (done) *done = reported == count;
    return status;
}

static weft_status for_any(const char *name, bool blocks, size_t count, weft_request **requests,
                           size_t *index, weft_request_info *info) {
    if (!index) return fail_null(name, "the index");
    struct call call = {
        .name = name, .goal = ANY, .blocks = blocks, .count = count, .requests = requests};
    size_t reported;
    *index = WEFT_NO_INDEX;
    if (info) *info = WEFT_EMPTY_INFO;
    return run(&call, &reported, index, info);
}

static weft_status for_some(const char *name, bool blocks, size_t count, weft_request **requests,
                            size_t *done_count, size_t *indices, weft_request_info *infos) {
    if (!done_count || (count > 0 && !indices)) return fail_null(name, "the count or the indices");
    struct call call = {
        .name = name, .goal = SOME, .blocks = blocks, .count = count, .requests = requests};
    return run(&call, done_count, indices, infos);
}

weft_status weft_wait(weft_request **request, weft_request_info *info) {
    return for_all(__func__, 1, request, NULL, info);
}

weft_status weft_test(weft_request **request, bool *done, weft_request_info *info) {
    return done ? for_all(__func__, 1, request, done, info) : fail_null(__func__, "done");
}

weft_status weft_wait_all(size_t count, weft_request **requests, weft_request_info *infos) {
    return for_all(__func__, count, requests, NULL, infos);
}

weft_status weft_test_all(size_t count, weft_request **requests, bool *done,
                          weft_request_info *infos) {
    return done ? for_all(__func__, count, requests, done, infos) : fail_null(__func__, "done");
}

weft_status weft_wait_any(size_t count, weft_request **requests, size_t *index,
                          weft_request_info *info) {
    return for_any(__func__, true, count, requests, index, info);
}

weft_status weft_test_any(size_t count, weft_request **requests, size_t *index,
                          weft_request_info *info) {
    return for_any(__func__, false, count, requests, index, info);
}

weft_status weft_wait_some(size_t count, weft_request **requests, size_t *done_count,
                           size_t *indices, weft_request_info *infos) {
    return for_some(__func__, true, count, requests, done_count, indices, infos);
}

weft_status weft_test_some(size_t count, weft_request **requests, size_t *done_count,
                           size_t *indices, weft_request_info *infos) {
    return for_some(__func__, false, count, requests, done_count, indices, infos);
}

static weft_status peek(weft_request *request, bool *done, weft_request_info *info) {
    weft_status status = weft_request_check("weft_request_peek", request);
    if (status != WEFT_OK) return status;
    request->holds++;
    if (!is_done(request) && !poll_once(request->owner)) give_way(request->owner->worker);
    *done = is_done(request);
    if (*done) status = weft_request_outcome(request, info);
    weft_request_release(request);
    return status;
}

weft_status weft_request_peek(weft_request *request, bool *done, weft_request_info *info) {
    if (!done) return fail_null(__func__, "done");
    weft_status status = weft_call_begin(__func__);
    if (status != WEFT_OK) return status;
    weft_request_info outcome = WEFT_EMPTY_INFO;
    *done = !request;
    if (request) status = peek(request, done, &outcome);
    if (info && *done) *info = outcome;
    return weft_call_end(status);
}

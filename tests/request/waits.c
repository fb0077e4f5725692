/* Waits, tests and completion callbacks. */
#include "request/cases.h"
#include "support/ranks.h"

#include <stdlib.h>

static int peer(void) { return 1 - weft_rank(); }

static weft_request *plain_request(void) {
    weft_request *request;
    OK(weft_request_start(NULL, NULL, &request));
    return request;
}

static weft_request *start_receive(int tag, void *data, size_t bytes) {
    weft_request *request;
    OK(weft_receive_start(weft_world(), peer(), tag, data, bytes, NULL, &request));
    return request;
}

void null_requests_are_finished(void) {
    weft_request *none[2] = {NULL, NULL};
    weft_request_info info = {.bytes = 9};
    bool done = false;
    size_t index = 0;
    size_t count = 9;
    OK(weft_wait(none, &info));
    CHECK(info.bytes == 0 && info.source == WEFT_ANY_SOURCE && info.tag == WEFT_ANY_TAG);
    OK(weft_test_all(2, none, &done, NULL));
    CHECK(done);
    OK(weft_wait_all(0, NULL, NULL));
    OK(weft_wait_any(2, none, &index, NULL));
    CHECK(index == WEFT_NO_INDEX);
    OK(weft_wait_some(2, none, &count, (size_t[2]){0}, NULL));
    CHECK_EQUAL(count, 0);
}

void any_and_some_report_what_finished(void) {
    int received = 0;
    weft_request *requests[5] = {plain_request(), NULL,
                                 start_receive(5, &received, sizeof received), plain_request(),
                                 plain_request()};
    weft_request_info infos[5];
    size_t indices[5];
    size_t count;
    bool done;
    OK(weft_test_any(5, requests, indices, NULL));
    CHECK(indices[0] == WEFT_NO_INDEX);
    OK(weft_test_some(5, requests, &count, indices, NULL));
    CHECK_EQUAL(count, 0);
    OK(weft_barrier(weft_world()));

    OK(weft_send(weft_world(), peer(), 5, &(int){77}, sizeof(int)));
    OK(weft_wait_any(5, requests, indices, infos));
    CHECK(indices[0] == 2 && !requests[2] && received == 77);
    CHECK(infos[0].source == peer() && infos[0].tag == 5 && infos[0].bytes == sizeof(int));

    OK(weft_request_complete(requests[4]));
    OK(weft_request_complete(requests[0]));
    OK(weft_test_all(5, requests, &done, infos));
    CHECK(!done && requests[0] && requests[4]);
    OK(weft_wait_some(5, requests, &count, indices, infos));
    CHECK(count == 2 && indices[0] == 0 && indices[1] == 4 && !requests[0] && requests[3]);

    OK(weft_request_complete(requests[3]));
    OK(weft_request_peek(requests[3], &done, NULL));
    CHECK(done);
    OK(weft_test(&requests[3], &done, NULL));
    CHECK(done && !requests[3]);
}

void a_failure_comes_back_with_its_detail(void) {
    char small[2];
    char large[8];
    weft_request *requests[2] = {start_receive(1, large, sizeof large),
                                 start_receive(2, small, sizeof small)};
    weft_request_info infos[2];
    OK(weft_send(weft_world(), peer(), 1, "1234567", 8));
    OK(weft_send(weft_world(), peer(), 2, "1234567", 8));
    FAILS(weft_wait_all(2, requests, infos), WEFT_ERR_TRUNCATED, "8");
    CHECK(infos[0].status == WEFT_OK && infos[1].status == WEFT_ERR_TRUNCATED);
    CHECK(!requests[0] && !requests[1]);
}

static bool is_set(void *flag) { return *(int *)flag != 0; }

static void count_call(const weft_request_info *info, void *calls) {
    CHECK_EQUAL(info->status, WEFT_OK);
    ++*(int *)calls;
}

void a_freed_request_still_finishes(void) {
    int received = 0;
    int calls = 0;
    weft_request *request = start_receive(3, &received, sizeof received);
    OK(weft_request_on_completion(request, count_call, &calls));
    OK(weft_request_free(&request));
    CHECK(!request);
    OK(weft_send(weft_world(), peer(), 3, &(int){5}, sizeof(int)));
    OK(weft_progress_until(is_set, &calls));
    CHECK(calls == 1 && received == 5);
}

static void barrier_and_wait_for_self(const weft_request_info *info, void *own) {
    CHECK_EQUAL(info->tag, 4);
    OK(weft_barrier(weft_world()));
    OK(weft_wait(own, NULL));
}

void callbacks_run_once_and_may_call_weft(void) {
    int calls = 0;
    bool done;
    weft_request *request = plain_request();
    OK(weft_request_complete(request));
    OK(weft_request_peek(request, &done, NULL));
    OK(weft_request_on_completion(request, count_call, &calls));
    OK(weft_wait(&request, NULL));
    CHECK_EQUAL(calls, 1);
    OK(weft_progress());
    CHECK_EQUAL(calls, 1);

    request = start_receive(4, NULL, 0);
    OK(weft_request_on_completion(request, barrier_and_wait_for_self, &request));
    OK(weft_send(weft_world(), peer(), 4, NULL, 0));
    while (request) OK(weft_progress());
}

static void start_next(const weft_request_info *info, void *left) {
    (void)info;
    if (--*(int *)left == 0) return;
    weft_request *request = plain_request();
    OK(weft_request_complete(request));
    OK(weft_request_on_completion(request, start_next, left));
    OK(weft_request_free(&request));
}

void a_callback_may_start_the_next_request(void) {
    int left = 20000;
    start_next(NULL, &left);
    OK(weft_progress());
    CHECK(left > 0);
    while (left > 0) OK(weft_progress());
}

struct relay {
    weft_request **requests;
    size_t next;
    size_t count;
};

static int complete_next(void *context, weft_request *own) {
    struct relay *relay = context;
    OK(weft_request_complete(relay->next < relay->count ? relay->requests[relay->next++] : own));
    return 0;
}

/* One finishes per turn of progress, so a wait that scanned them all each turn would take hours. */
void very_many_may_be_pending(void) {
    struct relay relay = {.count = 200000};
    relay.requests = calloc(relay.count + 1, sizeof *relay.requests);
    for (size_t i = 0; i < relay.count; i++) relay.requests[i] = plain_request();
    weft_request_callbacks callbacks = {.struct_size = sizeof callbacks, .poll = complete_next};
    OK(weft_request_start(&callbacks, &relay, &relay.requests[relay.count]));
    OK(weft_wait_all(relay.count + 1, relay.requests, NULL));
    for (size_t i = 0; i <= relay.count; i++) CHECK(!relay.requests[i]);
    free(relay.requests);
}

void misuse_is_named(void) {
    weft_request *request = plain_request();
    weft_request *twice[2] = {request, request};
    int calls = 0;
    FAILS(weft_wait_all(2, twice, NULL), WEFT_ERR_ARGUMENT, "request 1 is listed twice");
    FAILS(weft_wait(NULL, NULL), WEFT_ERR_ARGUMENT, "null");
    FAILS(weft_test(&request, NULL, NULL), WEFT_ERR_ARGUMENT, "done");
    FAILS(weft_wait_any(1, &request, NULL, NULL), WEFT_ERR_ARGUMENT, "index");
    FAILS(weft_request_on_completion(request, NULL, NULL), WEFT_ERR_ARGUMENT, "callback is null");
    OK(weft_request_on_completion(request, count_call, &calls));
    FAILS(weft_request_on_completion(request, count_call, &calls), WEFT_ERR_ARGUMENT, "already");
    OK(weft_request_complete(request));
    FAILS(weft_request_complete(request), WEFT_ERR_ARGUMENT, "complete already");
    OK(weft_wait(&request, NULL));
    FAILS(weft_wait(twice, NULL), WEFT_ERR_ARGUMENT, "has been freed");
    FAILS(weft_request_free(twice), WEFT_ERR_ARGUMENT, "has been freed");
    FAILS(weft_request_cancel(NULL), WEFT_ERR_ARGUMENT, "null");

    OK(weft_barrier_start(weft_world(), &request));
    FAILS(weft_request_complete(request), WEFT_ERR_ARGUMENT, "not a generalized");
    OK(weft_wait(&request, NULL));
}

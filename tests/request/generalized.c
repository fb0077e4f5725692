/* Generalized requests and their callbacks. */
#include "request/cases.h"
#include "support/ranks.h"

struct record {
    int queries, frees, cancels, polls;
    int query_error, free_error, cancel_error, poll_error;
    int polls_needed;
    bool was_completed;
};

static int on_query(void *context, weft_request_info *info) {
    struct record *record = context;
    CHECK_EQUAL(record->frees, 0);
    record->queries++;
    info->source = 11;
    info->tag = 12;
    info->bytes = 13;
    info->cancelled = record->cancels > 0;
    return record->query_error;
}

static int on_free(void *context) {
    struct record *record = context;
    record->frees++;
    return record->free_error;
}

static int on_cancel(void *context, bool completed) {
    struct record *record = context;
    record->cancels++;
    record->was_completed = completed;
    return record->cancel_error;
}

static int on_poll(void *context, weft_request *request) {
    struct record *record = context;
    if (++record->polls == record->polls_needed) OK(weft_request_complete(request));
    OK(weft_progress());
    CHECK_EQUAL(record->frees, 0);
    return record->poll_error;
}

static weft_request *start(struct record *record) {
    weft_request_callbacks callbacks = {.struct_size = sizeof callbacks,
                                        .query = on_query,
                                        .free = on_free,
                                        .cancel = on_cancel,
                                        .poll = record->polls_needed ? on_poll : NULL};
    weft_request *request;
    OK(weft_request_start(&callbacks, record, &request));
    return request;
}

static weft_request *start_completed(struct record *record) {
    weft_request *request = start(record);
    OK(weft_request_complete(request));
    return request;
}

void query_fills_the_status(void) {
    struct record record = {0};
    weft_request *requests[2] = {start(&record)};
    weft_request_info infos[2];
    bool done;
    OK(weft_test(requests, &done, infos));
    CHECK(!done && record.queries == 0);
    OK(weft_request_complete(requests[0]));
    OK(weft_request_peek(requests[0], &done, infos));
    CHECK(done && infos[0].tag == 12 && record.frees == 0);
    OK(weft_barrier_start(weft_world(), &requests[1]));
    OK(weft_wait_all(2, requests, infos));
    CHECK(infos[0].source == 11 && infos[0].tag == 12 && infos[0].bytes == 13 &&
          !infos[0].cancelled);
    CHECK(record.queries == 2 && record.frees == 1);
}

static bool is_freed(void *record) { return ((struct record *)record)->frees > 0; }

static void expect_unfreed(const weft_request_info *info, void *record) {
    CHECK(info->tag == 12 && !is_freed(record));
}

void free_runs_once_in_every_order(void) {
    struct record records[4] = {[3] = {.polls_needed = 3}};
    weft_request *request = start_completed(&records[0]);
    OK(weft_request_free(&request));
    CHECK_EQUAL(records[0].frees, 1);

    weft_request *copy = request = start(&records[1]);
    OK(weft_request_free(&request));
    OK(weft_progress());
    CHECK_EQUAL(records[1].frees, 0);
    OK(weft_request_complete(copy));
    CHECK(records[1].frees == 1 && records[1].queries == 0);

    copy = request = start(&records[2]);
    OK(weft_request_on_completion(request, expect_unfreed, &records[2]));
    OK(weft_request_free(&request));
    OK(weft_request_complete(copy));
    OK(weft_progress_until(is_freed, &records[2]));

    request = start(&records[3]);
    OK(weft_request_free(&request));
    OK(weft_progress_until(is_freed, &records[3]));
    OK(weft_progress());
    for (size_t i = 0; i < 4; i++) CHECK_EQUAL(records[i].frees, 1);
}

void cancel_learns_whether_it_completed(void) {
    struct record record = {.was_completed = true};
    weft_request_info info;
    weft_request *request = start(&record);
    OK(weft_request_cancel(request));
    CHECK(record.cancels == 1 && !record.was_completed);
    OK(weft_request_complete(request));
    OK(weft_request_cancel(request));
    CHECK(record.cancels == 2 && record.was_completed);
    OK(weft_wait(&request, &info));
    CHECK(info.cancelled);

    OK(weft_request_start(NULL, NULL, &request));
    FAILS(weft_request_cancel(request), WEFT_ERR_PENDING, "still pending");
    OK(weft_request_complete(request));
    OK(weft_request_cancel(request));
    OK(weft_wait(&request, &info));
    CHECK(!info.cancelled);
}

void callback_errors_come_back(void) {
    struct record records[3] = {{.query_error = 7, .free_error = 6},
                                {.free_error = 8, .cancel_error = 9},
                                {.polls_needed = 5, .poll_error = 10}};
    weft_request *requests[3] = {start_completed(&records[0]), start_completed(&records[1]),
                                 start(&records[2])};
    weft_request_info infos[3];
    FAILS(weft_request_cancel(requests[1]), WEFT_ERR_CALLBACK, "cancel callback");
    FAILS(weft_wait_all(3, requests, infos), WEFT_ERR_CALLBACK, "query callback");
    const int expected[3] = {7, 8, 10};
    for (size_t i = 0; i < 3; i++) {
        CHECK_EQUAL(infos[i].status, WEFT_ERR_CALLBACK);
        CHECK_EQUAL(infos[i].callback_error, expected[i]);
        CHECK_EQUAL(records[i].frees, 1);
    }
}

static void wait_for_a_polled_request(const weft_request_info *info, void *record) {
    (void)info;
    weft_request *request = start(record);
    OK(weft_wait(&request, NULL));
}

void progress_drives_poll(void) {
    struct record outer = {.polls_needed = 50};
    struct record inner = {.polls_needed = 5};
    weft_request *request = start(&outer);
    OK(weft_request_on_completion(request, wait_for_a_polled_request, &inner));
    OK(weft_wait(&request, NULL));
    OK(weft_progress());
    CHECK(outer.polls == 50 && inner.polls == 5 && inner.frees == 1);
}

static struct record left_behind = {.polls_needed = -1};
static weft_request *left_request;

void leave_requests_to_finalize(void) { left_request = start(&left_behind); }

void check_nothing_runs_after_finalize(void) {
    int polls = left_behind.polls;
    FAILS(weft_request_complete(left_request), WEFT_ERR_STATE, "weft_request_complete");
    FAILS(weft_request_cancel(left_request), WEFT_ERR_STATE, "weft_request_cancel");
    FAILS(weft_wait(&left_request, NULL), WEFT_ERR_STATE, "weft_wait");
    FAILS(weft_request_free(&left_request), WEFT_ERR_STATE, "weft_request_free");
    CHECK_EQUAL(left_behind.polls, polls);
    CHECK_EQUAL(left_behind.queries + left_behind.frees + left_behind.cancels, 0);
}

/* Completion callbacks that use a window while another call on it waits. */
#include "rma/cases.h"
#include "rma/fixture.h"

typedef void callback(const weft_request_info *info, void *fixture);

/* A request whose callback runs in the next call that makes progress. */
static weft_request *make_due(callback *run, struct fixture *f) {
    weft_request *request;
    OK(weft_request_start(NULL, NULL, &request));
    OK(weft_request_on_completion(request, run, f));
    OK(weft_request_complete(request));
    return request;
}

static void operate_too_late(const weft_request_info *info, void *fixture) {
    const struct fixture *f = fixture;
    int64_t value = 1;
    OK(info->status);
    FAILS(weft_put(f->window, f->next, 0, &value, WORD), WEFT_ERR_EPOCH, "no epoch is open");
}

static void end_with_a_callback_due(struct fixture *f) {
    for (int kind = 0; kind < 4; kind++) {
        if (kind == 0) OK(weft_lock(f->window, f->next, WEFT_LOCK_SHARED, 0));
        if (kind == 1) OK(weft_lock_all(f->window, 0));
        if (kind == 2) OK(weft_fence(f->window, 0));
        if (kind == 3) OK(weft_post(f->window, &f->previous, 1, 0));
        if (kind == 3) OK(weft_start(f->window, &f->next, 1, 0));
        increment(f, f->next, 1);
        weft_request *request = make_due(operate_too_late, f);
        if (kind == 0) OK(weft_unlock(f->window, f->next));
        if (kind == 1) OK(weft_unlock_all(f->window));
        if (kind == 2) OK(weft_fence(f->window, WEFT_NO_SUCCEED));
        if (kind == 3) OK(weft_complete(f->window));
        if (kind == 3) OK(weft_post_wait(f->window));
        OK(weft_wait(&request, NULL));
        sync_ranks(f);
    }
    CHECK_EQUAL(f->words[0], 0);
    CHECK_EQUAL(f->words[1], 4);
}

static void an_epoch_that_is_ending_takes_no_operation(void) {
    for_two_kinds(2 * WORD, end_with_a_callback_due);
}

static void release_and_touch(const weft_request_info *info, void *fixture) {
    OK(info->status);
    nudge(fixture, 1);
    increment(fixture, 1, 0);
}

static void touch_a_locked_rank_twice(struct fixture *f) {
    if (f->rank == 1) OK(weft_lock(f->window, 1, WEFT_LOCK_EXCLUSIVE, 0));
    sync_ranks(f);
    if (f->rank == 0) {
        OK(weft_lock_all(f->window, 0));
        weft_request *request = make_due(release_and_touch, f);
        increment(f, 1, 0);
        OK(weft_wait(&request, NULL));
        OK(weft_unlock_all(f->window));
    } else if (f->rank == 1) {
        await_nudge(f, 0);
        OK(weft_unlock(f->window, 1));
    }
    sync_ranks(f);
    /* Exclusive, which shows that no share was left behind. */
    OK(weft_lock(f->window, 1, WEFT_LOCK_EXCLUSIVE, 0));
    CHECK_EQUAL(get_word(f, 1, 0), 2);
    OK(weft_unlock(f->window, 1));
}

static void a_callback_may_touch_a_rank_that_lock_all_waits_for(void) {
    for_two_kinds(WORD, touch_a_locked_rank_twice);
}

static void lock_again(const weft_request_info *info, void *fixture) {
    const struct fixture *f = fixture;
    OK(info->status);
    OK(weft_unlock(f->window, f->next));
    OK(weft_lock(f->window, f->next, WEFT_LOCK_SHARED, 0));
}

static void lock_twice_with_a_callback_between(struct fixture *f) {
    OK(weft_lock(f->window, f->next, WEFT_LOCK_SHARED, 0));
    weft_request *request = make_due(lock_again, f);
    OK(weft_lock(f->window, f->rank, WEFT_LOCK_SHARED, 0));
    OK(weft_wait(&request, NULL));
    increment(f, f->next, 0);
    OK(weft_unlock(f->window, f->next));
    OK(weft_unlock(f->window, f->rank));
    sync_ranks(f);
    CHECK_EQUAL(f->words[0], 1);
}

static void a_callback_may_renew_a_deferred_lock(void) {
    for_two_kinds(WORD, lock_twice_with_a_callback_between);
}

const struct rank_case callback_cases[] = {
    CASE(an_epoch_that_is_ending_takes_no_operation),
    CASE(a_callback_may_touch_a_rank_that_lock_all_waits_for),
    CASE(a_callback_may_renew_a_deferred_lock),
    {NULL, NULL},
};

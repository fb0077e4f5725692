/* Failures that only another rank can see: unattached addresses and failed creations. */
#include "rma/cases.h"
#include "rma/fixture.h"

#include <stdlib.h>
#include <string.h>

enum { LARGE = 200000, STRAY_WAYS = 10 };
enum epoch { UNLOCK, FLUSH, FENCE, COMPLETE, EPOCHS };

static void overlapping_attachments(void) {
    struct fixture f = fixture_open(DYNAMIC, 8 * WORD);
    OK(weft_window_detach(f.window, f.memory));
    FAILS(weft_window_detach(f.window, f.memory), WEFT_ERR_ATTACH, "weft_window_detach");
    OK(weft_window_attach(f.window, &f.words[2], 3 * WORD));
    const size_t ranges[][2] = {{2, 3}, {0, 3}, {4, 2}, {3, 1}, {0, 8}};
    for (size_t i = 0; i < 5; i++)
        FAILS(weft_window_attach(f.window, &f.words[ranges[i][0]], ranges[i][1] * WORD),
              WEFT_ERR_ATTACH, "overlap");
    FAILS(weft_window_detach(f.window, &f.words[3]), WEFT_ERR_ATTACH, "weft_window_detach");
    OK(weft_window_attach(f.window, &f.words[0], 2 * WORD));
    OK(weft_window_attach(f.window, &f.words[5], 3 * WORD));
    sync_ranks(&f);
    OK(weft_lock_all(f.window, 0));
    for (size_t i = 0; i < 8; i++) increment(&f, f.next, i);
    OK(weft_unlock_all(f.window));
    sync_ranks(&f);
    for (size_t i = 0; i < 8; i++) CHECK_EQUAL(f.words[i], 1);
    fixture_close(&f);
}

static void begin(struct fixture *f, enum epoch epoch) {
    if (epoch <= FLUSH) OK(weft_lock(f->window, f->next, WEFT_LOCK_EXCLUSIVE, 0));
    if (epoch == FENCE) OK(weft_fence(f->window, 0));
    if (epoch == COMPLETE) OK(weft_post(f->window, &f->previous, 1, 0));
    if (epoch == COMPLETE) OK(weft_start(f->window, &f->next, 1, 0));
}

static weft_status end(struct fixture *f, enum epoch epoch) {
    if (epoch == UNLOCK) return weft_unlock(f->window, f->next);
    if (epoch == FENCE) return weft_fence(f->window, WEFT_NO_SUCCEED);
    weft_status status = epoch == FLUSH ? weft_flush(f->window, f->next) : weft_complete(f->window);
    OK(epoch == FLUSH ? weft_unlock(f->window, f->next) : weft_post_wait(f->window));
    return status;
}

/* Only the first LARGE bytes are attached. */
static weft_status stray(struct fixture *f, int way, const char *data) {
    static char result[LARGE];
    uint64_t outside = byte_at(f, f->next, LARGE + 64);
    uint64_t edge = byte_at(f, f->next, LARGE - WORD);
    if (way == 0) return weft_put(f->window, f->next, outside, data, WORD);
    if (way == 1) return weft_get(f->window, f->next, 8, result, WORD);
    if (way == 2) return weft_put(f->window, f->next, edge, data, 2 * WORD);
    if (way == 3) return weft_accumulate(f->window, f->next, edge, data, 2, WEFT_INT64, WEFT_SUM);
    if (way == 4)
        return weft_fetch_and_op(f->window, f->next, outside, data, result, WEFT_INT64, WEFT_SUM);
    if (way == 5) return weft_get(f->window, f->next, outside, result, LARGE);
    if (way == 6) return weft_put(f->window, f->next, outside, data, LARGE);
    /* In many fragments, of which only the last is outside. */
    if (way == 7) return weft_put(f->window, f->next, word_at(f, f->next, 1), data, LARGE);
    if (way == 8)
        return weft_put_signal(f->window, f->next, word_at(f, f->next, 1), data, LARGE / 2, outside,
                               1, WEFT_SUM);
    return weft_put_signal(f->window, f->next, edge, data, 2 * WORD, word_at(f, f->next, 1), 1,
                           WEFT_SUM);
}

static void unattached_addresses(void) {
    struct fixture f = fixture_open(DYNAMIC, 3 * LARGE);
    char *data = new_pattern(LARGE, 0);
    OK(weft_window_detach(f.window, f.memory));
    OK(weft_window_attach(f.window, f.memory, LARGE));
    for (int trial = 0; trial < STRAY_WAYS * EPOCHS; trial++) {
        enum epoch epoch = (enum epoch)(trial % EPOCHS);
        sync_ranks(&f);
        begin(&f, epoch);
        OK(stray(&f, trial / EPOCHS, data));
        increment(&f, f.next, 0);
        FAILS(end(&f, epoch), WEFT_ERR_RANGE, "attached");
    }
    sync_ranks(&f);
    CHECK_EQUAL(f.words[0], STRAY_WAYS * EPOCHS);
    CHECK(is_zero(f.memory + WORD, f.bytes - WORD));
    free(data);
    fixture_close(&f);
}

static void a_request_reports_an_unattached_address(void) {
    struct fixture f = fixture_open(DYNAMIC, WORD);
    weft_shape word = {WORD, NULL};
    weft_request *request;
    int64_t result;
    OK(weft_lock_all(f.window, 0));
    OK(weft_get_shaped(f.window, f.next, word_at(&f, f.next, 1), word, &result, word, &request));
    FAILS(weft_wait(&request, NULL), WEFT_ERR_RANGE, "not attached");
    CHECK_EQUAL(get_word(&f, f.next, 0), 0);
    OK(weft_unlock_all(f.window));
    fixture_close(&f);
}

static void put_outside(const struct fixture *f, int rank) {
    static const int64_t one = 1;
    OK(weft_put(f->window, rank, byte_at(f, rank, f->bytes), &one, WORD));
}

static weft_request *start_put(const struct fixture *f, size_t offset, const void *data,
                               size_t bytes) {
    weft_shape shape = {bytes, NULL};
    weft_request *request;
    OK(weft_put_shaped(f->window, f->next, byte_at(f, f->next, offset), shape, data, shape,
                       &request));
    return request;
}

static weft_request *start_get(const struct fixture *f, size_t offset, void *data, size_t bytes) {
    weft_shape shape = {bytes, NULL};
    weft_request *request;
    OK(weft_get_shaped(f->window, f->next, byte_at(f, f->next, offset), shape, data, shape,
                       &request));
    return request;
}

static void an_error_stays_with_its_operation(void) {
    struct fixture f = fixture_open(DYNAMIC, LARGE);
    char *data = new_pattern(LARGE, 1), *seen = new_pattern(LARGE, 2);
    OK(weft_lock_all(f.window, 0));
    for (size_t bytes = WORD; bytes <= LARGE; bytes *= 150) {
        size_t across_the_end = LARGE - bytes + 1;
        put_outside(&f, f.next);
        weft_request *good_put = start_put(&f, 0, data, bytes);
        weft_request *bad_put = start_put(&f, across_the_end, data, bytes);
        weft_request *good_get = start_get(&f, 0, seen, bytes);
        OK(weft_wait(&good_get, NULL));
        CHECK(has_pattern(seen, bytes, 1));
        OK(weft_wait(&good_put, NULL));
        OK(weft_flush_local(f.window, f.next));
        FAILS(weft_flush(f.window, f.next), WEFT_ERR_RANGE, "8 bytes at address");
        OK(weft_flush(f.window, f.next));
        FAILS(weft_wait(&bad_put, NULL), WEFT_ERR_RANGE, "not attached");
        OK(weft_flush(f.window, f.next));
    }
    OK(weft_unlock_all(f.window));
    sync_ranks(&f);
    CHECK(is_zero(f.memory + 150 * 150 * WORD, LARGE - 150 * 150 * WORD));
    free(data);
    free(seen);
    fixture_close(&f);
}

static void no_error_is_lost(void) {
    struct fixture f = fixture_open(DYNAMIC, WORD);
    OK(weft_lock_all(f.window, 0));
    for (int i = 0; i < 3; i++) put_outside(&f, f.next);
    CHECK_EQUAL(get_word(&f, f.next, 0), 0);
    OK(weft_flush_local_all(f.window));
    FAILS(weft_flush_all(f.window), WEFT_ERR_RANGE, "refused 3 operations");
    put_outside(&f, f.next);
    put_outside(&f, f.previous);
    FAILS(weft_unlock_all(f.window), WEFT_ERR_RANGE, "not attached");
    const char *first = strstr(weft_error_detail(), "not attached");
    CHECK(f.size == 2 || strstr(first + 1, "not attached"));
    fixture_close(&f);
}

/* Nothing is answered before the post, so the request is sure to be pending. */
static void the_epoch_reports_for_a_request_freed_while_pending(void) {
    struct fixture f = fixture_open(DYNAMIC, WORD);
    int64_t word = 0;
    OK(weft_start(f.window, &f.next, 1, 0));
    weft_request *request = start_put(&f, WORD, &word, WORD);
    OK(weft_request_free(&request));
    OK(weft_barrier(f.team));
    OK(weft_post(f.window, &f.previous, 1, 0));
    FAILS(end(&f, COMPLETE), WEFT_ERR_RANGE, "not attached");
    fixture_close(&f);
}

static void freeing_a_finished_request_reports_an_unread_error(void) {
    struct fixture f = fixture_open(DYNAMIC, WORD);
    int64_t word = 0;
    bool done;
    OK(weft_lock_all(f.window, 0));
    weft_request *unread = start_put(&f, WORD, &word, WORD);
    weft_request *seen = start_put(&f, WORD, &word, WORD);
    OK(weft_flush(f.window, f.next));
    FAILS(weft_request_free(&unread), WEFT_ERR_RANGE, "not attached");
    CHECK(!unread);
    FAILS(weft_request_peek(seen, &done, NULL), WEFT_ERR_RANGE, "not attached");
    OK(weft_request_free(&seen));
    OK(weft_unlock_all(f.window));
    fixture_close(&f);
}

static void a_refused_fetch_leaves_its_result(void) {
    struct fixture f = fixture_open(DYNAMIC, LARGE);
    char *result = new_pattern(2 * LARGE, 3);
    weft_layout *spaced;
    OK(weft_layout_resized(weft_layout_of(WEFT_INT64), 0, 2 * WORD, &spaced));
    OK(weft_lock_all(f.window, 0));
    for (size_t bytes = WORD; bytes <= LARGE; bytes *= 150) {
        uint64_t across_the_end = byte_at(&f, f.next, LARGE - bytes + WORD);
        int64_t before = 1, after = 1;
        OK(weft_get(f.window, f.next, word_at(&f, f.next, 0), &before, WORD));
        OK(weft_get(f.window, f.next, across_the_end, result, bytes));
        OK(weft_get_shaped(f.window, f.next, across_the_end, (weft_shape){bytes, NULL}, result,
                           (weft_shape){bytes / WORD, spaced}, NULL));
        OK(weft_get_accumulate(f.window, f.next, across_the_end, result + LARGE, result,
                               bytes / WORD, WEFT_INT64, WEFT_SUM));
        OK(weft_get(f.window, f.next, word_at(&f, f.next, 0), &after, WORD));
        FAILS(weft_flush_local(f.window, f.next), WEFT_ERR_RANGE, "refused 3 operations");
        CHECK(before == 0 && after == 0 && has_pattern(result, 2 * LARGE, 3));
    }
    OK(weft_unlock_all(f.window));
    sync_ranks(&f);
    CHECK(is_zero(f.memory, LARGE));
    OK(weft_layout_free(&spaced));
    free(result);
    fixture_close(&f);
}

/* Every other word is attached by itself, and at first all but the last of those. */
static void a_layout_is_applied_whole_or_not_at_all(void) {
    enum { BLOCKS = 10000 };
    struct fixture f = fixture_open(DYNAMIC, 2 * BLOCKS * WORD);
    int64_t *data = new_pattern(BLOCKS * WORD, 4);
    weft_layout *spaced;
    OK(weft_layout_resized(weft_layout_of(WEFT_INT64), 0, 2 * WORD, &spaced));
    OK(weft_window_detach(f.window, f.memory));
    for (size_t i = 0; i < BLOCKS - 1; i++) OK(weft_window_attach(f.window, &f.words[2 * i], WORD));
    for (int is_whole = 0; is_whole < 2; is_whole++) {
        if (is_whole) OK(weft_window_attach(f.window, &f.words[2 * BLOCKS - 2], WORD));
        OK(weft_fence(f.window, 0));
        OK(weft_put_shaped(f.window, f.next, word_at(&f, f.next, 0), (weft_shape){BLOCKS, spaced},
                           data, (weft_shape){BLOCKS * WORD, NULL}, NULL));
        CHECK_EQUAL(weft_fence(f.window, WEFT_NO_SUCCEED), is_whole ? WEFT_OK : WEFT_ERR_RANGE);
        for (size_t i = 0; i < BLOCKS; i++) CHECK_EQUAL(f.words[2 * i], is_whole ? data[i] : 0);
    }
    OK(weft_layout_free(&spaced));
    free(data);
    fixture_close(&f);
}

static void a_failed_creation_fails_everywhere(void) {
    bool is_odd_one = weft_rank() == 1;
    weft_window_options options = {.struct_size = sizeof options, .flags = is_odd_one ? 64 : 0};
    weft_window *window = NULL;
    int64_t word;
    void *memory;
    FAILS(weft_window_allocate(weft_world(), is_odd_one ? (size_t)1 << 60 : WORD, NULL, &memory,
                               &window),
          WEFT_ERR_NO_MEMORY, "115292150460");
    FAILS(weft_window_create(weft_world(), is_odd_one ? NULL : &word, WORD, NULL, &window),
          WEFT_ERR_ARGUMENT, "rank 1");
    FAILS(weft_window_create_dynamic(weft_world(), &options, &window), WEFT_ERR_ARGUMENT, "rank 1");
    FAILS(weft_window_allocate(weft_world(), WORD, NULL, is_odd_one ? NULL : &memory, &window),
          WEFT_ERR_ARGUMENT, "rank 1");
    FAILS(is_odd_one ? weft_window_create_dynamic(weft_world(), NULL, &window)
                     : weft_window_create(weft_world(), &word, WORD, NULL, &window),
          WEFT_ERR_MISMATCH, "");
    FAILS(is_odd_one ? weft_window_create_dynamic(weft_world(), NULL, &window)
                     : weft_window_allocate(weft_world(), WORD, NULL, &memory, &window),
          WEFT_ERR_MISMATCH, "different kinds");
    if (weft_node_count() > 1)
        FAILS(weft_window_allocate_shared(weft_world(), WORD, NULL, &memory, &window),
              WEFT_ERR_ARGUMENT, "node");
    CHECK(!window);
    OK(weft_window_create(weft_world(), &word, WORD, NULL, &window));
    OK(weft_window_free(&window));
}

const struct rank_case refusal_cases[] = {
    CASE(overlapping_attachments),
    CASE(unattached_addresses),
    CASE(a_request_reports_an_unattached_address),
    CASE(an_error_stays_with_its_operation),
    CASE(no_error_is_lost),
    CASE(the_epoch_reports_for_a_request_freed_while_pending),
    CASE(freeing_a_finished_request_reports_an_unread_error),
    CASE(a_refused_fetch_leaves_its_result),
    CASE(a_layout_is_applied_whole_or_not_at_all),
    CASE(a_failed_creation_fails_everywhere),
    {NULL, NULL},
};

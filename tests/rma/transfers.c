/* Put and get, their completion, their request forms, and signals. */
#include "rma/cases.h"
#include "rma/fixture.h"

#include <stdlib.h>
#include <string.h>

enum { LARGE = (1 << 20) + 13 };

/* Around the sizes at which a transfer changes its path. */
static const size_t sizes[] = {1, 8, 9, 255, 4097, 32767, 32768, 65537, 131072, LARGE};
enum { SIZES = sizeof sizes / sizeof *sizes };

static void put_then_get(struct fixture *f) {
    for (size_t i = 0; i < SIZES; i++) {
        size_t bytes = sizes[i];
        char *data = new_pattern(bytes, f->rank + (int)i);
        OK(weft_lock(f->window, f->next, WEFT_LOCK_EXCLUSIVE, 0));
        OK(weft_put(f->window, f->next, byte_at(f, f->next, 3), data, bytes));
        OK(weft_unlock(f->window, f->next));
        sync_ranks(f);
        CHECK(has_pattern(f->memory + 3, bytes, f->previous + (int)i));
        CHECK(f->memory[2] == 0 && f->memory[3 + bytes] == 0);
        memset(data, 0, bytes + 1);
        OK(weft_lock(f->window, f->next, WEFT_LOCK_SHARED, 0));
        OK(weft_get(f->window, f->next, byte_at(f, f->next, 3), data, bytes));
        OK(weft_unlock(f->window, f->next));
        CHECK(has_pattern(data, bytes, f->rank + (int)i) && data[bytes] == 0);
        free(data);
        sync_ranks(f);
    }
}

static void put_and_get_every_size(void) { for_each_kind(LARGE + 4, put_then_get); }

/* Each rank writes to its next, and the one after that reads there as soon as it is told. */
static void flush_then_tell(struct fixture *f) {
    int third = (f->rank + 2) % f->size;
    int writer = (f->rank + 2 * f->size - 2) % f->size;
    OK(weft_lock_all(f->window, 0));
    for (size_t i = 0; i < SIZES; i++) {
        char *data = new_pattern(sizes[i], f->rank + (int)i);
        OK(weft_put(f->window, f->next, byte_at(f, f->next, 0), data, sizes[i]));
        OK(i % 2 ? weft_flush_all(f->window) : weft_flush(f->window, f->next));
        nudge(f, third);
        await_nudge(f, writer);
        /* The end first, as it arrives last. */
        size_t end = sizes[i] - 1;
        OK(weft_get(f->window, f->previous, byte_at(f, f->previous, end), data + end, 1));
        OK(weft_get(f->window, f->previous, byte_at(f, f->previous, 0), data, end));
        OK(weft_flush_local(f->window, f->previous));
        CHECK(has_pattern(data, sizes[i], writer + (int)i));
        free(data);
        sync_ranks(f);
    }
    OK(weft_unlock_all(f->window));
}

static void a_third_rank_sees_what_was_flushed(void) { for_two_kinds(LARGE, flush_then_tell); }

static void reuse_sources(struct fixture *f) {
    for (size_t i = 0; i < SIZES; i++) {
        char *data = new_pattern(sizes[i], (int)i);
        OK(weft_lock_all(f->window, 0));
        OK(weft_put(f->window, f->next, byte_at(f, f->next, 0), data, sizes[i]));
        OK(i % 2 ? weft_flush_local_all(f->window) : weft_flush_local(f->window, f->next));
        memset(data, 0, sizes[i]);
        OK(weft_unlock_all(f->window));
        free(data);
        sync_ranks(f);
        CHECK(has_pattern(f->memory, sizes[i], (int)i));
        sync_ranks(f);
    }
}

static void a_local_flush_frees_the_source(void) { for_two_kinds(LARGE, reuse_sources); }

static void scatter_words(struct fixture *f) {
    enum { EACH = 5000 };
    static int64_t values[EACH];
    static int64_t fetched[EACH];
    OK(weft_lock_all(f->window, 0));
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < EACH; i++) {
            int target = (int)i % f->size;
            uint64_t place = word_at(f, target, i * 7 % EACH * MOST_RANKS + (size_t)f->rank);
            if (pass == 0) values[i] = (int64_t)i * 10 + f->rank + 1;
            OK(pass == 0 ? weft_put(f->window, target, place, &values[i], WORD)
                         : weft_get(f->window, target, place, &fetched[i], WORD));
        }
        OK(weft_flush_all(f->window));
    }
    CHECK(memcmp(values, fetched, sizeof values) == 0);
    OK(weft_unlock_all(f->window));
    sync_ranks(f);
    for (size_t i = (size_t)f->rank; i < EACH; i += (size_t)f->size)
        CHECK_EQUAL(f->words[i * 7 % EACH * MOST_RANKS + (size_t)f->next],
                    (int)i * 10 + f->next + 1);
}

static void scattered_words_all_arrive(void) {
    for_each_kind(5000 * MOST_RANKS * WORD, scatter_words);
}

static void use_requests(struct fixture *f) {
    uint64_t place = byte_at(f, f->next, 0);
    weft_request *request;
    for (size_t i = 0; i < SIZES; i++) {
        weft_shape shape = {sizes[i], weft_layout_of(WEFT_UINT8)};
        char *data = new_pattern(sizes[i], (int)i);
        OK(weft_lock(f->window, f->next, WEFT_LOCK_SHARED, 0));
        OK(i % 2 ? weft_put_shaped(f->window, f->next, place, shape, data, shape, &request)
                 : weft_accumulate_shaped(f->window, f->next, place, shape, data, shape,
                                          WEFT_REPLACE, &request));
        OK(weft_wait(&request, NULL));
        memset(data, 0, sizes[i]);
        OK(weft_unlock(f->window, f->next));
        OK(weft_lock(f->window, f->next, WEFT_LOCK_SHARED, 0));
        OK(i % 4 < 2
               ? weft_get_shaped(f->window, f->next, place, shape, data, shape, &request)
               : weft_get_accumulate_shaped(f->window, f->next, place, shape, NULL, (weft_shape){0},
                                            data, shape, WEFT_NO_OP, &request));
        for (bool done = false; !done;) OK(weft_test(&request, &done, NULL));
        CHECK(has_pattern(data, sizes[i], (int)i));
        OK(weft_unlock(f->window, f->next));
        free(data);
    }
}

static void requests_finish_without_a_flush(void) { for_each_kind(LARGE, use_requests); }

static void count_call(const weft_request_info *info, void *calls) {
    CHECK_EQUAL(info->status, WEFT_OK);
    ++*(int *)calls;
}

static void keep_many_requests(struct fixture *f) {
    enum { MANY = 20000 };
    static weft_request *requests[MANY];
    static int64_t fetched[MANY];
    const int64_t one = 1;
    weft_shape word = {1, weft_layout_of(WEFT_INT64)};
    int calls = 0;
    OK(weft_lock_all(f->window, 0));
    for (size_t i = 0; i < MANY; i++) {
        OK(weft_get_accumulate_shaped(f->window, f->next, word_at(f, f->next, 0), word, &one, word,
                                      &fetched[i], word, WEFT_SUM, &requests[i]));
        if (i % 4 == 1) OK(weft_request_on_completion(requests[i], count_call, &calls));
        if (i % 4 == 2) OK(weft_request_free(&requests[i]));
    }
    OK(weft_unlock_all(f->window));
    OK(weft_wait_all(MANY, requests, NULL));
    CHECK_EQUAL(calls, MANY / 4);
    for (size_t i = 0; i < MANY; i++) CHECK_EQUAL(fetched[i], i);
}

static void requests_have_no_cap_and_may_be_freed(void) { for_two_kinds(WORD, keep_many_requests); }

/* Nobody flushes before the data has been seen. */
static void signal_round_the_ring(struct fixture *f) {
    OK(weft_lock_all(f->window, 0));
    for (size_t i = 0; i < SIZES; i++) {
        char *data = new_pattern(sizes[i], f->rank + (int)i);
        uint64_t seen = 0;
        OK(weft_put_signal(f->window, f->next, word_at(f, f->next, 1), data, sizes[i],
                           word_at(f, f->next, 0), i % 2 ? i + 1 : 1,
                           i % 2 ? WEFT_REPLACE : WEFT_SUM));
        const weft_comparison comparisons[] = {WEFT_EQUAL, WEFT_AT_LEAST, WEFT_NOT_EQUAL};
        OK(weft_signal_wait(f->window, word_at(f, f->rank, 0), comparisons[i % 3], i + (i % 3 != 2),
                            &seen));
        CHECK_EQUAL(seen, i + 1);
        CHECK(has_pattern(f->memory + WORD, sizes[i], f->previous + (int)i));
        OK(weft_flush_local_all(f->window));
        free(data);
        sync_ranks(f);
    }
    OK(weft_put_signal(f->window, 0, word_at(f, 0, 1), NULL, 0, word_at(f, 0, 0), UINT64_MAX,
                       WEFT_SUM));
    if (f->rank == 0)
        OK(weft_signal_wait(f->window, word_at(f, 0, 0), WEFT_AT_MOST, SIZES - (uint64_t)f->size,
                            NULL));
    OK(weft_unlock_all(f->window));
}

static void a_signal_follows_its_data(void) { for_each_kind(2 << 20, signal_round_the_ring); }

const struct rank_case transfer_cases[] = {
    CASE(put_and_get_every_size),          CASE(a_third_rank_sees_what_was_flushed),
    CASE(a_local_flush_frees_the_source),  CASE(scattered_words_all_arrive),
    CASE(requests_finish_without_a_flush), CASE(requests_have_no_cap_and_may_be_freed),
    CASE(a_signal_follows_its_data),       {NULL, NULL},
};

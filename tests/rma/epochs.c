/* Fences, and post, start, complete and wait. */
#include "rma/cases.h"
#include "rma/fixture.h"

#include <stdlib.h>

enum { LARGE = 300000 };

/* Each epoch reads what the one before wrote to another rank, so a fast rank's operations must
 * neither overtake a slow one's nor arrive before its stores. */
static void fence_in_rounds(struct fixture *f) {
    enum { ROUNDS = 40 };
    OK(weft_fence(f->window, WEFT_NO_PRECEDE));
    for (int64_t round = 1; round <= ROUNDS; round++) {
        size_t half = (size_t)round % 2;
        int64_t seen[2] = {-1, -1};
        OK(weft_put(f->window, f->next, word_at(f, f->next, half), &round, WORD));
        OK(weft_get(f->window, f->previous, word_at(f, f->previous, 1 - half), &seen[0], WORD));
        OK(weft_get(f->window, f->next, word_at(f, f->next, 3 - half), &seen[1], WORD));
        increment(f, (int)round % f->size, 4);
        f->words[2 + half] = round;
        OK(weft_fence(f->window, round == ROUNDS ? WEFT_NO_SUCCEED : 0));
        CHECK(f->words[half] == round && seen[0] == round - 1 && seen[1] == round - 1);
    }
    CHECK_EQUAL(f->words[4], ROUNDS);
}

static void fences_separate_epochs(void) { for_each_kind(5 * WORD, fence_in_rounds); }

static void fence_with_assertions(struct fixture *f) {
    for (int round = 0; round < 6; round++) {
        size_t bytes = round % 2 ? LARGE : 16;
        char *data = new_pattern(bytes, round);
        char *result = calloc(1, bytes);
        OK(weft_fence(f->window, WEFT_NO_PRECEDE | WEFT_NO_STORE));
        OK(weft_put(f->window, f->next, byte_at(f, f->next, 0), data, bytes));
        OK(weft_fence(f->window, WEFT_NO_STORE | WEFT_NO_PUT));
        OK(weft_get(f->window, f->previous, byte_at(f, f->previous, 0), result, bytes));
        CHECK(has_pattern(f->memory, bytes, round));
        OK(weft_fence(f->window, WEFT_NO_SUCCEED));
        CHECK(has_pattern(result, bytes, round));
        free(data);
        free(result);
    }
}

static void fences_take_assertions(void) { for_each_kind(LARGE, fence_with_assertions); }

static void exchange_in_a_ring(struct fixture *f) {
    for (int round = 0; round < 12; round++) {
        size_t bytes = round % 4 == 3 ? LARGE : 24;
        unsigned flags = round % 3 == 2 ? WEFT_NO_CHECK : 0;
        char *data = new_pattern(bytes, f->rank + round);
        OK(weft_post(f->window, &f->previous, 1, flags | WEFT_NO_STORE));
        if (flags) OK(weft_barrier(f->team));
        OK(weft_start(f->window, &f->next, 1, flags));
        OK(weft_put(f->window, f->next, byte_at(f, f->next, 0), data, bytes));
        OK(weft_complete(f->window));
        free(data);
        if (round % 2) OK(weft_post_wait(f->window));
        for (bool done = round % 2; !done;) OK(weft_post_test(f->window, &done));
        CHECK(has_pattern(f->memory, bytes, f->previous + round));
    }
}

static void post_and_start_in_a_ring(void) { for_each_kind(LARGE, exchange_in_a_ring); }

static void expose_to_everyone(struct fixture *f) {
    int everyone[MOST_RANKS];
    for (int i = 0; i < f->size; i++) everyone[i] = f->last - i;
    OK(weft_post(f->window, NULL, 0, 0));
    OK(weft_start(f->window, NULL, 0, 0));
    OK(weft_complete(f->window));
    OK(weft_post_wait(f->window));
    for (int round = 0; round < 10; round++) {
        f->words[0] = 100;
        OK(weft_post(f->window, everyone, (size_t)f->size, 0));
        OK(weft_start(f->window, everyone, (size_t)f->size, 0));
        /* The others are in the group but get nothing. */
        increment(f, round % f->size, 0);
        OK(weft_complete(f->window));
        OK(weft_post_wait(f->window));
        CHECK_EQUAL(f->words[0], 100 + (round % f->size == f->rank ? f->size : 0));
    }
}

static void groups_may_be_empty_whole_or_untouched(void) {
    for_each_kind(WORD, expose_to_everyone);
}

static void post_late(struct fixture *f) {
    enum { STEPS = 300 };
    static int64_t values[STEPS];
    static int64_t seen[STEPS];
    if (f->rank == 0) {
        nudge(f, f->last);
        OK(weft_start(f->window, &f->last, 1, 0));
        for (size_t i = 0; i < STEPS; i++) {
            values[i] = (int64_t)i + 1;
            OK(weft_fetch_and_op(f->window, f->last, 0, &values[i], &seen[i], WEFT_INT64,
                                 WEFT_REPLACE));
        }
        OK(weft_complete(f->window));
        for (size_t i = 0; i < STEPS; i++) CHECK_EQUAL(seen[i], i == 0 ? -5 : (int64_t)i);
    } else if (f->rank == f->last) {
        await_nudge(f, 0);
        for (int i = 0; i < 500; i++) OK(weft_progress());
        CHECK_EQUAL(f->words[0], 0);
        f->words[0] = -5;
        OK(weft_post(f->window, &(int){0}, 1, 0));
        OK(weft_post_wait(f->window));
        CHECK_EQUAL(f->words[0], STEPS);
    }
}

static void operations_wait_for_the_post_in_order(void) { for_two_kinds(WORD, post_late); }

static void post_after_the_operations(struct fixture *f) {
    enum { STEPS = 12000 }; /* several fragments of the largest size */
    if (f->rank == 0) {
        OK(weft_start(f->window, &f->last, 1, 0));
        for (int i = 0; i < STEPS; i++) increment(f, f->last, 0);
        nudge(f, f->last);
        OK(weft_complete(f->window));
    } else if (f->rank == f->last) {
        await_nudge(f, 0);
        OK(weft_post(f->window, &(int){0}, 1, 0));
        OK(weft_post_wait(f->window));
        CHECK_EQUAL(f->words[0], STEPS);
    }
}

static void the_origin_goes_on_before_the_post(void) {
    for_two_kinds(WORD, post_after_the_operations);
}

static void test_before_the_origin_completes(struct fixture *f) {
    bool done = true;
    OK(weft_post(f->window, &f->previous, 1, 0));
    OK(weft_post_test(f->window, &done));
    CHECK(!done);
    OK(weft_barrier(f->team));
    OK(weft_start(f->window, &f->next, 1, 0));
    OK(weft_complete(f->window));
    OK(weft_post_wait(f->window));
}

static void a_test_does_not_end_the_epoch_early(void) {
    for_two_kinds(WORD, test_before_the_origin_completes);
}

static void alternate(struct fixture *f) {
    for (int round = 1; round <= 5; round++) {
        OK(weft_fence(f->window, 0));
        increment(f, f->next, 0);
        OK(weft_fence(f->window, 0));
        OK(weft_lock(f->window, f->next, WEFT_LOCK_EXCLUSIVE, 0));
        increment(f, f->next, 0);
        OK(weft_unlock(f->window, f->next));
        sync_ranks(f);
        OK(weft_post(f->window, &f->previous, 1, 0));
        OK(weft_start(f->window, &f->next, 1, 0));
        increment(f, f->next, 0);
        OK(weft_complete(f->window));
        OK(weft_post_wait(f->window));
        CHECK_EQUAL(f->words[0], 4 * round - 1);
        sync_ranks(f);
        OK(weft_lock_all(f->window, WEFT_NO_CHECK));
        increment(f, f->next, 0);
        OK(weft_unlock_all(f->window));
        sync_ranks(f);
    }
    CHECK_EQUAL(f->words[0], 20);
}

static void kinds_of_epoch_follow_each_other(void) { for_each_kind(WORD, alternate); }

const struct rank_case epoch_cases[] = {
    CASE(fences_separate_epochs),
    CASE(fences_take_assertions),
    CASE(post_and_start_in_a_ring),
    CASE(groups_may_be_empty_whole_or_untouched),
    CASE(operations_wait_for_the_post_in_order),
    CASE(the_origin_goes_on_before_the_post),
    CASE(a_test_does_not_end_the_epoch_early),
    CASE(kinds_of_epoch_follow_each_other),
    {NULL, NULL},
};

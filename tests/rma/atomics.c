/* Accumulates: every type and operation, atomicity and order. */
#include "data/reference.h"
#include "rma/cases.h"
#include "rma/fixture.h"

#include <stdlib.h>
#include <string.h>

enum { COUNT = 37, SLOT = (COUNT + 2) * WIDEST + 1 };

struct trial {
    char before[SLOT];
    char source[SLOT];
    char results[2][SLOT];
    char after[SLOT];
};

static void draw(struct trial *trial, weft_type type, uint64_t seed) {
    memset(trial, 0, sizeof *trial);
    memset(trial->before, 0x5a, SLOT);
    for (size_t i = 0; i < COUNT; i++) {
        reference_random(type, &seed, trial->before + i * elements[type].extent);
        reference_random(type, &seed, trial->source + i * elements[type].extent);
    }
}

/* The operation is applied three times: to an array, fetching an array, and fetching one element.
 */
static void issue(struct fixture *f, uint64_t place, weft_type type, weft_op op,
                  struct trial *trial) {
    OK(weft_put(f->window, f->next, place, trial->before, SLOT));
    OK(weft_flush(f->window, f->next));
    OK(weft_accumulate(f->window, f->next, place, trial->source, COUNT, type, op));
    OK(weft_get_accumulate(f->window, f->next, place, trial->source, trial->results[0], COUNT, type,
                           op));
    OK(weft_fetch_and_op(f->window, f->next, place, trial->source, trial->results[1], type, op));
    OK(weft_flush(f->window, f->next));
    OK(weft_get(f->window, f->next, place, trial->after, SLOT));
    OK(weft_flush(f->window, f->next));
}

static void verify(weft_type type, weft_op op, struct trial *trial) {
    size_t extent = elements[type].extent;
    for (size_t at = 0; at < COUNT * extent; at += extent) {
        char *model = trial->before + at;
        reference_apply(type, op, model, trial->source + at);
        CHECK(reference_equal(type, trial->results[0] + at, model));
        reference_apply(type, op, model, trial->source + at);
        if (at == 0) CHECK(reference_equal(type, trial->results[1], model));
        if (at == 0) reference_apply(type, op, model, trial->source);
        CHECK(reference_equal(type, trial->after + at, model));
        if (type == WEFT_SHORT_INT) CHECK_EQUAL(trial->after[at + 2], 0x5a);
        if (type == WEFT_SHORT_INT) CHECK_EQUAL(trial->results[0][at + 2], 0);
        if (type == WEFT_DOUBLE_INT) CHECK_EQUAL(trial->after[at + 12], 0x5a);
    }
    CHECK_EQUAL(trial->after[COUNT * extent], 0x5a);
}

static void try_all_pairs(struct fixture *f) {
    struct trial trial;
    OK(weft_lock(f->window, f->next, WEFT_LOCK_SHARED, 0));
    for (int pair = 0; pair < TYPES * OPS; pair++) {
        weft_type type = (weft_type)(pair / OPS);
        weft_op op = (weft_op)(pair % OPS);
        uint64_t place = byte_at(f, f->next, STRIPE - 64 + (size_t)(pair + f->rank) % 2 * 3);
        draw(&trial, type, (uint64_t)pair);
        if (!reference_fits(type, op)) {
            FAILS(weft_accumulate(f->window, f->next, place, trial.source, 1, type, op),
                  WEFT_ERR_OPERATION, "does not apply");
        } else if (pair / 2 % 2 == (f->rank + (int)f->kind) % 2) {
            issue(f, place, type, op, &trial);
            verify(type, op, &trial);
        }
    }
    OK(weft_unlock(f->window, f->next));
}

static void every_type_and_operation(void) { for_two_kinds(2 * STRIPE, try_all_pairs); }

static void swap_each_type(struct fixture *f) {
    const char zero[16] = {0};
    const char first[16] = "\1first value...";
    OK(weft_lock(f->window, f->next, WEFT_LOCK_SHARED, 0));
    for (weft_type type = WEFT_BYTE; type <= WEFT_INT128; type++) {
        size_t width = elements[type].extent;
        uint64_t place = byte_at(f, f->next, 32 * (size_t)type);
        char almost[16];
        char results[3][16] = {"?", "?", "?"};
        memcpy(almost, first, width);
        almost[width - 1] ^= 1;
        OK(weft_compare_and_swap(f->window, f->next, place, zero, first, results[0], type));
        OK(weft_compare_and_swap(f->window, f->next, place, almost, zero, results[1], type));
        OK(weft_compare_and_swap(f->window, f->next, place, first, first, results[2], type));
        OK(weft_flush(f->window, f->next));
        CHECK(is_zero(results[0], 16));
        CHECK(memcmp(results[1], first, width) == 0 && memcmp(results[2], first, width) == 0);
    }
    OK(weft_unlock(f->window, f->next));
    sync_ranks(f);
    for (size_t type = WEFT_BYTE; type <= WEFT_INT128; type++)
        CHECK(is_zero(f->memory + 32 * type + elements[type].extent, 16));
}

static void compare_and_swap_each_type(void) { for_each_kind(1024, swap_each_type); }

static void increment_by_swapping(struct fixture *f, uint64_t place) {
    for (int64_t seen = 0, expected = -1; seen != expected;) {
        expected = seen;
        int64_t desired = expected + 1;
        OK(weft_compare_and_swap(f->window, 0, place, &expected, &desired, &seen, WEFT_INT64));
        OK(weft_flush(f->window, 0));
    }
}

/* All ranks add to one array with every kind of call. Shifted by 4 bytes, the element that they
 * fight over lies in two stripes, and its carries cross from one into the other. */
static void contend(struct fixture *f, size_t shift) {
    enum { ROUNDS = 60, LENGTH = 3 * STRIPE / WORD, HOT = STRIPE / WORD - 1 };
    static int64_t steps[LENGTH];
    const int64_t step = 0xc0000001;
    for (size_t i = 0; i < LENGTH; i++) steps[i] = step;
    uint64_t start = byte_at(f, 0, shift);
    int64_t seen;
    OK(weft_lock_all(f->window, 0));
    for (int round = 0; round < ROUNDS; round++) {
        OK(weft_accumulate(f->window, 0, start, steps, LENGTH, WEFT_INT64, WEFT_SUM));
        for (int i = 0; i < 20; i++)
            OK(weft_accumulate(f->window, 0, start + HOT * WORD, &step, 1, WEFT_INT64, WEFT_SUM));
        OK(weft_fetch_and_op(f->window, 0, start + HOT * WORD, &step, &seen, WEFT_INT64, WEFT_SUM));
        OK(weft_flush(f->window, 0));
        CHECK(seen % step <= ROUNDS * f->size);
        if (round % 6 == 0) increment_by_swapping(f, start + HOT * WORD);
    }
    OK(weft_unlock_all(f->window));
    sync_ranks(f);
    for (size_t i = 0; f->rank == 0 && i < LENGTH; i++) {
        memcpy(&seen, f->memory + shift + i * WORD, WORD);
        CHECK_EQUAL(seen, f->size * (i == HOT ? ROUNDS * 22 * step + ROUNDS / 6 : ROUNDS * step));
    }
    memset(f->memory, 0, f->bytes);
    sync_ranks(f);
}

static void contend_aligned_and_not(struct fixture *f) {
    contend(f, 0);
    contend(f, 4);
}

static void words_and_arrays_are_atomic_together(void) {
    for_each_kind(4 * STRIPE, contend_aligned_and_not);
}

/* Every value written has equal fields, so a torn element shows. */
static void replace_wide_elements(struct fixture *f) {
    enum { LENGTH = 9 };
    uint64_t place = byte_at(f, 0, STRIPE - 4 * 16 - 8);
    double values[2 * LENGTH];
    double seen[2 * LENGTH];
    OK(weft_lock_all(f->window, 0));
    for (int round = 0; round < 300; round++) {
        size_t first = round % 3 == 0 ? 4 : 0;
        size_t count = round % 3 == 0 ? 1 : LENGTH;
        for (size_t i = 0; i < 2 * LENGTH; i++) values[i] = round * f->size + f->rank;
        OK(weft_get_accumulate(f->window, 0, place + 16 * first, values, seen, count,
                               WEFT_DOUBLE_COMPLEX, round % 2 ? WEFT_NO_OP : WEFT_REPLACE));
        OK(weft_flush_local(f->window, 0));
        for (size_t i = 0; i < count; i++) CHECK(seen[2 * i] == seen[2 * i + 1]);
    }
    OK(weft_unlock_all(f->window));
}

static void replace_and_no_op_never_tear(void) { for_two_kinds(2 * STRIPE, replace_wide_elements); }

static void mix_large_and_small(struct fixture *f) {
    size_t length = f->bytes / WORD;
    int64_t *large = calloc(length, WORD);
    int64_t *fetched = calloc(length, WORD);
    const int64_t small[2] = {1000, 3};
    for (size_t i = 0; i < length; i++) large[i] = (int64_t)i;
    uint64_t start = word_at(f, f->next, 0);
    uint64_t end = word_at(f, f->next, length - 1);
    OK(weft_lock(f->window, f->next, WEFT_LOCK_SHARED, 0));
    OK(weft_accumulate(f->window, f->next, end, &small[0], 1, WEFT_INT64, WEFT_REPLACE));
    OK(weft_accumulate(f->window, f->next, start, large, length, WEFT_INT64, WEFT_SUM));
    OK(weft_accumulate(f->window, f->next, end, &small[1], 1, WEFT_INT64, WEFT_PRODUCT));
    OK(weft_get_accumulate(f->window, f->next, start, NULL, fetched, length, WEFT_INT64,
                           WEFT_NO_OP));
    OK(weft_accumulate(f->window, f->next, end, &small[1], 1, WEFT_INT64, WEFT_REPLACE));
    OK(weft_unlock(f->window, f->next));
    CHECK(memcmp(fetched, large, (length - 1) * WORD) == 0);
    CHECK_EQUAL(fetched[length - 1], (1000 + length - 1) * 3);
    sync_ranks(f);
    CHECK_EQUAL(f->words[length - 1], 3);
    free(large);
    free(fetched);
}

static void accumulates_keep_their_order(void) { for_each_kind(3 << 20, mix_large_and_small); }

const struct rank_case atomic_cases[] = {
    CASE(every_type_and_operation),
    CASE(compare_and_swap_each_type),
    CASE(words_and_arrays_are_atomic_together),
    CASE(replace_and_no_op_never_tear),
    CASE(accumulates_keep_their_order),
    {NULL, NULL},
};

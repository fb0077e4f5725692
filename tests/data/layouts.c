/* The shapes that layouts reduce to, their limits, and bad input. */
#include "data/cursor.h"
#include "data/unit.h"

#include <pthread.h>
#include <stdlib.h>

#define WORD weft_layout_of(WEFT_INT64)
#define BYTE weft_layout_of(WEFT_BYTE)

enum { MILLION = 1000000 };

static weft_layout_info info_of(const weft_layout *layout) {
    weft_layout_info info;
    assert_ok(weft_layout_describe(layout, &info));
    return info;
}

/* Frees the layout too. */
static void assert_one_run(weft_layout *layout, size_t count, struct weft_run expected) {
    struct weft_cursor cursor;
    struct weft_run run;
    weft_cursor_start(&cursor, layout, count, WEFT_BY_BYTE);
    assert_true(weft_cursor_take(&cursor, SIZE_MAX, &run));
    assert_memory_equal(&run, &expected, sizeof run);
    assert_false(weft_cursor_take(&cursor, SIZE_MAX, &run));
    if (layout) assert_ok(weft_layout_free(&layout));
}

static weft_layout *pair_of(const weft_layout *first, const weft_layout *second, int64_t offset) {
    weft_layout *both;
    assert_ok(weft_layout_struct(2, (size_t[]){1, 1}, (int64_t[]){0, offset},
                                 (const weft_layout *[]){first, second}, &both));
    return both;
}

static void regular_layouts_are_one_run(void **state) {
    (void)state;
    weft_layout *layout;
    assert_one_run(NULL, 77, (struct weft_run){0, 77, 1, 77});
    assert_ok(weft_layout_strided(1024, 1, 16, WORD, &layout));
    assert_one_run(layout, 1, (struct weft_run){0, 8, 1024, 16});
    assert_ok(weft_layout_strided(10, 3, 24, WORD, &layout));
    assert_one_run(layout, 5, (struct weft_run){0, 1200, 1, 1200});
    assert_ok(weft_layout_strided(10, 2, -32, WORD, &layout));
    assert_one_run(layout, 1, (struct weft_run){0, 16, 10, -32});
    assert_ok(weft_layout_resized(WORD, 0, 24, &layout));
    assert_one_run(layout, 100, (struct weft_run){0, 8, 100, 24});
    assert_ok(weft_layout_indexed(3, (size_t[]){2, 2, 2}, (int64_t[]){8, 48, 88}, WORD, &layout));
    assert_one_run(layout, 1, (struct weft_run){8, 16, 3, 40});
    assert_ok(weft_layout_subarray(3, (size_t[]){4, 5, 6}, (size_t[]){4, 5, 1}, (size_t[]){0, 0, 2},
                                   WEFT_ROW_MAJOR, WORD, &layout));
    assert_one_run(layout, 3, (struct weft_run){16, 8, 60, 48});
    assert_one_run(pair_of(WORD, weft_layout_of(WEFT_DOUBLE), 8), 4,
                   (struct weft_run){0, 64, 1, 64});
}

static void structs_are_padded_unless_a_member_was_resized(void **state) {
    (void)state;
    weft_layout *padded = pair_of(WORD, BYTE, 8);
    weft_layout *outer = pair_of(padded, BYTE, 100);
    assert_int_equal(info_of(padded).extent, 16);
    assert_int_equal(info_of(outer).extent, 104);
    weft_layout *resized;
    assert_ok(weft_layout_resized(WORD, -3, 9, &resized));
    weft_layout *sticky = pair_of(resized, WORD, 100);
    assert_int_equal(info_of(sticky).lower_bound, -3);
    assert_int_equal(info_of(sticky).extent, 9);
    assert_int_equal(info_of(sticky).data_extent, 108);
    weft_layout *all[] = {padded, outer, resized, sticky};
    for (size_t i = 0; i < 4; i++) assert_ok(weft_layout_free(&all[i]));
}

static void a_million_irregular_blocks(void **state) {
    (void)state;
    size_t *lengths = calloc(MILLION, sizeof *lengths);
    int64_t *offsets = calloc(MILLION, sizeof *offsets);
    unsigned char *data = calloc(MILLION, 5);
    unsigned char *packed = calloc(MILLION, 2);
    for (size_t i = 0; i < MILLION; i++) {
        lengths[i] = 1 + i % 2;
        offsets[i] = (int64_t)(5 * i + i % 3);
        data[offsets[i]] = (unsigned char)i;
    }
    weft_layout *layout;
    assert_ok(weft_layout_indexed(MILLION, lengths, offsets, BYTE, &layout));
    assert_int_equal(info_of(layout).size, MILLION / 2 * 3);
    assert_ok(weft_pack(data, 1, layout, packed));
    for (size_t i = 0, at = 0; i < MILLION; at += lengths[i++])
        assert_int_equal(packed[at], (unsigned char)i);
    assert_ok(weft_layout_free(&layout));
    free(lengths);
    free(offsets);
    free(data);
    free(packed);
}

static void sizes_and_offsets_pass_four_gibibytes(void **state) {
    (void)state;
    const int64_t large = (int64_t)5 << 30;
    weft_layout *layout;
    assert_ok(weft_layout_strided(3, (size_t)large, 2 * large, BYTE, &layout));
    assert_int_equal(info_of(layout).size, 3 * large);
    assert_int_equal(info_of(layout).extent, 5 * large);
    assert_one_run(layout, 1, (struct weft_run){0, (size_t)large, 3, 2 * large});
}

static void deep_nesting_stays_shallow(void **state) {
    (void)state;
    enum { DEPTH = 1500 };
    static unsigned char data[4 * DEPTH + 4];
    static unsigned char packed[DEPTH + 1];
    weft_layout *chain = (weft_layout *)BYTE;
    for (size_t i = 1; i <= DEPTH; i++) {
        weft_layout *wrapped;
        assert_ok(weft_layout_strided(1, 1, 7, chain, &wrapped));
        assert_ok(weft_layout_free(&chain));
        chain = pair_of(wrapped, BYTE, (int64_t)(4 * i + i * i % 3));
        assert_ok(weft_layout_free(&wrapped));
        data[4 * i + i * i % 3] = (unsigned char)i;
    }
    assert_ok(weft_pack(data, 1, chain, packed));
    for (size_t i = 0; i <= DEPTH; i++) assert_int_equal(packed[i], (unsigned char)i);
    assert_ok(weft_layout_free(&chain));
}

static void levels_that_do_not_merge_have_a_limit(void **state) {
    (void)state;
    weft_layout *layout = (weft_layout *)BYTE;
    weft_layout *outer;
    for (int level = 0; level < WEFT_PATTERN_LEVELS; level++) {
        assert_ok(weft_layout_strided(2, 1, 3 + level, layout, &outer));
        assert_ok(weft_layout_free(&layout));
        layout = outer;
    }
    assert_int_equal(info_of(layout).size, (size_t)1 << 32);
    assert_fails(weft_layout_strided(2, 1, 1, layout, &outer), WEFT_ERR_LIMIT, "32 nested levels");
    struct weft_cursor cursor;
    struct weft_run run;
    weft_cursor_start(&cursor, layout, 2, WEFT_BY_BYTE);
    assert_true(weft_cursor_take(&cursor, 100, &run));
    assert_int_equal(run.stride, 3);
    assert_ok(weft_layout_free(&layout));
}

static void overflow_is_refused(void **state) {
    (void)state;
    weft_layout *layout;
    const size_t huge[] = {(size_t)1 << 32, (size_t)1 << 32};
    assert_fails(weft_layout_contiguous(SIZE_MAX / 8, WORD, &layout), WEFT_ERR_LIMIT, "63 bits");
    assert_fails(weft_layout_strided(SIZE_MAX / 4, 1, 0, WORD, &layout), WEFT_ERR_LIMIT, "63 bits");
    assert_fails(weft_layout_strided(3, 1, INT64_MIN / 2, WORD, &layout), WEFT_ERR_LIMIT,
                 "63 bits");
    assert_fails(weft_layout_indexed(1, (size_t[]){1}, (int64_t[]){INT64_MAX - 3}, WORD, &layout),
                 WEFT_ERR_LIMIT, "63 bits");
    assert_fails(weft_layout_resized(WORD, INT64_MAX, 1, &layout), WEFT_ERR_LIMIT, "63 bits");
    assert_fails(weft_layout_subarray(2, huge, (size_t[]){1, 1}, (size_t[]){0, 0}, WEFT_ROW_MAJOR,
                                      WORD, &layout),
                 WEFT_ERR_LIMIT, "63 bits");
    assert_null(layout);
    assert_fails(weft_pack("", SIZE_MAX / 2, WORD, &layout), WEFT_ERR_LIMIT, "63 bits");
}

static void bad_arguments_are_named(void **state) {
    (void)state;
    weft_layout *layout;
    const size_t four[] = {4};
    assert_null(weft_layout_of(WEFT_MIXED));
    assert_fails(weft_layout_contiguous(1, NULL, &layout), WEFT_ERR_ARGUMENT, "item");
    assert_fails(weft_layout_strided(1, 1, 1, WORD, NULL), WEFT_ERR_ARGUMENT, "new layout");
    assert_fails(weft_layout_indexed(1, four, NULL, WORD, &layout), WEFT_ERR_ARGUMENT, "offsets");
    assert_fails(
        weft_layout_struct(1, four, (int64_t[]){0}, (const weft_layout *[]){NULL}, &layout),
        WEFT_ERR_ARGUMENT, "item 0");
    assert_fails(weft_layout_subarray(1, four, four, (size_t[]){1}, WEFT_ROW_MAJOR, WORD, &layout),
                 WEFT_ERR_ARGUMENT, "dimension 0");
    assert_fails(weft_layout_subarray(0, four, four, four, WEFT_ROW_MAJOR, WORD, &layout),
                 WEFT_ERR_ARGUMENT, "no dimensions");
    assert_fails(weft_layout_subarray(1, four, four, four, (weft_order)9, WORD, &layout),
                 WEFT_ERR_ARGUMENT, "order");
    assert_fails(weft_layout_free(&layout), WEFT_ERR_ARGUMENT, "null");
    assert_fails(weft_layout_describe(WORD, NULL), WEFT_ERR_ARGUMENT, "info");
    assert_fails(weft_pack(four, 1, WORD, NULL), WEFT_ERR_ARGUMENT, "packed");
    assert_fails(weft_unpack(four, NULL, 1, WORD), WEFT_ERR_ARGUMENT, "data");
}

static void offsets_may_be_addresses(void **state) {
    (void)state;
    int64_t value = 42;
    int64_t packed = 0;
    weft_layout *layout;
    assert_ok(weft_layout_indexed(1, (size_t[]){1}, (int64_t[]){(intptr_t)&value}, WORD, &layout));
    assert_ok(weft_pack(NULL, 1, layout, &packed));
    assert_int_equal(packed, 42);
    assert_ok(weft_layout_free(&layout));
}

static void *build_on(void *item) {
    for (int i = 0; i < 20000; i++) {
        weft_layout *layout;
        if (weft_layout_contiguous(2, item, &layout) != WEFT_OK) abort();
        weft_layout_retain(item);
        weft_layout_free(&layout);
        weft_layout_release(item);
    }
    return NULL;
}

static void threads_share_a_layout(void **state) {
    (void)state;
    weft_layout *item = pair_of(WORD, BYTE, 20);
    pthread_t threads[3];
    for (size_t i = 0; i < 3; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, build_on, item), 0);
    for (size_t i = 0; i < 3; i++) pthread_join(threads[i], NULL);
    assert_int_equal(item->references, 1);
    assert_int_equal(item->patterns[WEFT_BY_BYTE]->references, 2);
    assert_ok(weft_layout_free(&item));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(regular_layouts_are_one_run),
        cmocka_unit_test(structs_are_padded_unless_a_member_was_resized),
        cmocka_unit_test(a_million_irregular_blocks),
        cmocka_unit_test(sizes_and_offsets_pass_four_gibibytes),
        cmocka_unit_test(deep_nesting_stays_shallow),
        cmocka_unit_test(levels_that_do_not_merge_have_a_limit),
        cmocka_unit_test(overflow_is_refused),
        cmocka_unit_test(bad_arguments_are_named),
        cmocka_unit_test(offsets_may_be_addresses),
        cmocka_unit_test(threads_share_a_layout),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

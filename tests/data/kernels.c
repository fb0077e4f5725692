#include "data/kernels.h"
#include "base/settings.h"
#include "data/cursor.h"
#include "data/reference.h"
#include "data/unit.h"

enum { LONGEST = 131, GUARD = 0x5a };

static bool is_field_byte(weft_type type, size_t offset) {
    const struct element *element = &elements[type];
    for (size_t i = 0; i < element->field_count; i++)
        if (offset - element->field_offsets[i] < elements[element->field_types[i]].extent)
            return true;
    return false;
}

static void compare_array(weft_type type, weft_op op, size_t count, size_t shift) {
    static uint64_t seed;
    char source[LONGEST * WIDEST + 8] = {0};
    char target[sizeof source];
    char expected[sizeof source];
    size_t extent = elements[type].extent;
    memset(target, GUARD, sizeof target);
    for (size_t i = 0; i < count; i++) {
        reference_random(type, &seed, source + 2 * shift + i * extent);
        reference_random(type, &seed, target + shift + i * extent);
    }
    memcpy(expected, target, sizeof target);
    assert_ok(weft_reduce_local(source + 2 * shift, target + shift, count, type, op));
    for (size_t i = 0; i < count; i++) {
        reference_apply(type, op, expected + shift + i * extent, source + 2 * shift + i * extent);
        if (!reference_equal(type, target + shift + i * extent, expected + shift + i * extent))
            fail_msg("%s, operation %d: element %zu of %zu", weft_types[type].name, op, i, count);
    }
    for (size_t at = 0; at < count * extent + 4; at++)
        if (at >= count * extent || !is_field_byte(type, at % extent))
            assert_int_equal(target[shift + at], GUARD);
}

/* A result apart from both operands, or over the right one, is the same as over the left. */
static void compare_places(weft_type type, weft_op op) {
    enum { COUNT = 37, BYTES = COUNT * WEFT_WIDEST_ELEMENT };
    char left[BYTES + WEFT_WIDEST_ELEMENT], right[sizeof left], apart[sizeof left];
    size_t width = weft_types[type].width;
    uint64_t seed = 5;
    for (size_t i = 0; i < COUNT; i++) {
        reference_random(type, &seed, left + i * width);
        reference_random(type, &seed, right + i * width);
    }
    char over_right[sizeof left];
    memcpy(over_right, right, sizeof right);
    weft_kernels[type][op](apart, left, right, COUNT);
    weft_kernels[type][op](over_right, left, over_right, COUNT);
    weft_kernels[type][op](left, left, right, COUNT);
    for (size_t at = 0; at < COUNT * width; at += width)
        assert_true(reference_equal(type, apart + at, left + at) &&
                    reference_equal(type, over_right + at, left + at));
}

static void compare_kernel(weft_type type, weft_op op) {
    static const size_t counts[] = {0, 1, 2, 7, 64, LONGEST};
    if (!reference_fits(type, op)) {
        assert_fails(weft_reduce_local("", &(char){0}, 1, type, op), WEFT_ERR_OPERATION,
                     weft_types[type].name);
        return;
    }
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++)
        for (size_t shift = 0; shift < 2; shift++) compare_array(type, op, counts[i], shift);
    if (op != WEFT_NO_OP) compare_places(type, op);
}

static void every_kernel_matches_the_reference(void **state) {
    (void)state;
    for (int level = WEFT_VECTORS_BASELINE; level <= WEFT_VECTORS_AVX512; level++) {
        weft_settings.vector_instructions = level;
        weft_kernels_select();
        for (int type = 0; type < TYPES; type++)
            for (int op = 0; op < OPS; op++) compare_kernel((weft_type)type, (weft_op)op);
    }
}

static void overlapping_arrays_are_reduced_in_order(void **state) {
    (void)state;
    int32_t sums[100];
    for (int i = 0; i < 100; i++) sums[i] = 1;
    assert_ok(weft_reduce_local(sums, sums + 1, 99, WEFT_INT32, WEFT_SUM));
    for (int i = 0; i < 100; i++) assert_int_equal(sums[i], i + 1);
}

static weft_kernel sum_with(int level) {
    weft_settings.vector_instructions = level;
    weft_kernels_select();
    return weft_kernel_for(WEFT_DOUBLE, WEFT_SUM);
}

static void the_setting_limits_the_instruction_set(void **state) {
    (void)state;
    bool has_avx2 = false;
#ifdef __x86_64__
    has_avx2 = __builtin_cpu_supports("avx2");
#endif
    assert_int_equal(sum_with(WEFT_VECTORS_AVX2) != sum_with(WEFT_VECTORS_BASELINE), has_avx2);
    assert_true(sum_with(WEFT_VECTORS_AUTO) == sum_with(WEFT_VECTORS_AVX512));
}

static void integers_wrap_and_an_array_may_be_its_own_source(void **state) {
    (void)state;
    int32_t values[100];
    for (size_t i = 0; i < 100; i++) values[i] = INT32_MAX;
    assert_ok(weft_reduce_local(values, values, 100, WEFT_INT32, WEFT_SUM));
    for (size_t i = 0; i < 100; i++) assert_int_equal(values[i], -2);
    uint16_t most = UINT16_MAX;
    assert_ok(weft_reduce_local(&most, &most, 1, WEFT_UINT16, WEFT_PRODUCT));
    assert_int_equal(most, 1);
}

static void bad_arguments_are_named(void **state) {
    (void)state;
    int value = 0;
    assert_fails(weft_reduce_local(&value, &value, 1, (weft_type)77, WEFT_SUM), WEFT_ERR_TYPE,
                 "77");
    assert_fails(weft_reduce_local(&value, &value, 1, WEFT_MIXED, WEFT_SUM), WEFT_ERR_TYPE,
                 "one type");
    assert_fails(weft_reduce_local(&value, &value, 1, WEFT_INT32, (weft_op)55), WEFT_ERR_OPERATION,
                 "55");
    assert_fails(weft_reduce_local(NULL, &value, 1, WEFT_INT32, WEFT_SUM), WEFT_ERR_ARGUMENT,
                 "source");
    assert_fails(weft_reduce_local(&value, NULL, 1, WEFT_INT32, WEFT_SUM), WEFT_ERR_ARGUMENT,
                 "target");
}

static void blocks_of_every_size_are_copied(void **state) {
    (void)state;
    unsigned char from[1024];
    for (size_t i = 0; i < sizeof from; i++) from[i] = (unsigned char)(i % 251 + 1);
    for (size_t block = 0; block <= 70; block++) {
        unsigned char to[1024] = {0};
        unsigned char expected[1024] = {0};
        for (size_t i = 0; i < 9; i++) memcpy(expected + 1 + i * 75, from + 900 - i * 71, block);
        weft_copy_blocks(to + 1, 75, from + 900, -71, block, 9);
        assert_memory_equal(to, expected, sizeof to);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kernel_matches_the_reference),
        cmocka_unit_test(overlapping_arrays_are_reduced_in_order),
        cmocka_unit_test(the_setting_limits_the_instruction_set),
        cmocka_unit_test(integers_wrap_and_an_array_may_be_its_own_source),
        cmocka_unit_test(bad_arguments_are_named),
        cmocka_unit_test(blocks_of_every_size_are_copied),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

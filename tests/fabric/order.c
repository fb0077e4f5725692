#include "fabric/order.h"
#include "suites.h"

#include <stdlib.h>

static enum weft_sequence_check arrive(struct weft_frame_order *order, uint32_t number) {
    return weft_order_admit(order, number, &number, sizeof number);
}

static void assert_next(struct weft_frame_order *order, uint32_t number) {
    struct weft_early_frame *frame = weft_order_take_next(order);
    assert_non_null(frame);
    assert_int_equal(frame->size, sizeof number);
    assert_memory_equal(frame->bytes, &number, sizeof number);
    free(frame);
}

static void early_frames_wait_across_the_wrap(void **state) {
    (void)state;
    struct weft_frame_order order = {.expected = UINT32_MAX - 1};
    assert_int_equal(arrive(&order, 1), WEFT_SEQUENCE_KEPT);
    assert_int_equal(arrive(&order, UINT32_MAX), WEFT_SEQUENCE_KEPT);
    assert_null(weft_order_take_next(&order));
    assert_int_equal(arrive(&order, UINT32_MAX - 1), WEFT_SEQUENCE_NEXT);
    assert_next(&order, UINT32_MAX);
    assert_null(weft_order_take_next(&order));
    assert_int_equal(arrive(&order, 0), WEFT_SEQUENCE_NEXT);
    assert_next(&order, 1);
    assert_null(order.early.first);
}

static void repeats_and_wide_gaps_are_told_apart(void **state) {
    (void)state;
    struct weft_frame_order order = {0};
    assert_int_equal(arrive(&order, UINT32_MAX), WEFT_SEQUENCE_REPEATED);
    assert_int_equal(arrive(&order, WEFT_ORDER_WINDOW), WEFT_SEQUENCE_KEPT);
    assert_int_equal(arrive(&order, WEFT_ORDER_WINDOW), WEFT_SEQUENCE_REPEATED);
    assert_int_equal(arrive(&order, WEFT_ORDER_WINDOW + 1), WEFT_SEQUENCE_TOO_EARLY);
    assert_int_equal(arrive(&order, 0), WEFT_SEQUENCE_NEXT);
    assert_int_equal(arrive(&order, 0), WEFT_SEQUENCE_REPEATED);
    weft_order_clear(&order);
}

int test_order(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(early_frames_wait_across_the_wrap),
        cmocka_unit_test(repeats_and_wide_gaps_are_told_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "fabric/backlog.h"
#include "fabric/frame.h"
#include "suites.h"

static void acknowledgements_count_only_what_is_outstanding(void **state) {
    (void)state;
    struct weft_backlog backlog = {.finished = UINT32_MAX - 1, .posted = 3};
    weft_backlog_acknowledge(&backlog, 4);
    assert_int_equal(weft_backlog_size(&backlog), 5);
    weft_backlog_acknowledge(&backlog, 1);
    assert_int_equal(weft_backlog_size(&backlog), 2);
    weft_backlog_acknowledge(&backlog, UINT16_MAX);
    assert_int_equal(weft_backlog_size(&backlog), 2);
    weft_backlog_acknowledge(&backlog, 3);
    assert_int_equal(weft_backlog_size(&backlog), 0);
}

static void only_answers_that_pass_the_oldest_operation_are_misses(void **state) {
    (void)state;
    struct weft_backlog backlog = {0};
    assert_int_equal(weft_backlog_tick(&backlog), 0);
    weft_backlog_note_request(&backlog);
    backlog.posted = 2;
    assert_int_equal(weft_backlog_tick(&backlog), 0);
    weft_backlog_note_answer(&backlog);
    for (unsigned ticks = 1; ticks < 100; ticks++) {
        assert_int_equal(weft_backlog_tick(&backlog), ticks);
        weft_backlog_note_request(&backlog);
    }
    assert_int_equal(backlog.misses, 0);

    weft_backlog_note_answer(&backlog);
    weft_backlog_note_answer(&backlog);
    assert_int_equal(backlog.misses, 1);

    weft_backlog_note_request(&backlog);
    backlog.finished++;
    weft_backlog_note_answer(&backlog);
    assert_int_equal(backlog.misses, 1);
    assert_int_equal(weft_backlog_tick(&backlog), 0);
    assert_int_equal(backlog.misses, 0);
}

static void numbers_are_widened_across_both_wraps(void **state) {
    (void)state;
    assert_int_equal(weft_widen_number(2, 0x1fffe), 0x20002);
    assert_int_equal(weft_widen_number(0xfffe, 0x20002), 0x1fffe);
    assert_int_equal(weft_widen_number(0xffff, 0), UINT32_MAX);
    assert_int_equal(weft_widen_number(WEFT_SEND_WINDOW - 1, UINT32_MAX), WEFT_SEND_WINDOW - 1);
}

int test_backlog(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(acknowledgements_count_only_what_is_outstanding),
        cmocka_unit_test(only_answers_that_pass_the_oldest_operation_are_misses),
        cmocka_unit_test(numbers_are_widened_across_both_wraps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

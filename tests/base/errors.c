/* Error details, the log, option structs and counters. */
#include "base/capture.h"
#include "base/counters.h"
#include "base/error.h"
#include "base/log.h"
#include "base/unit.h"
#include "weft/counters.h"

#include <errno.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static void *fail_elsewhere(void *unused) {
    weft_fail(WEFT_ERR_RANGE, "elsewhere");
    return unused;
}

static void a_detail_belongs_to_its_thread(void **state) {
    (void)state;
    weft_log_set_rank(3);
    assert_int_equal(weft_fail(WEFT_ERR_RANK, "no rank %d", 9), WEFT_ERR_RANK);
    pthread_t thread;
    pthread_create(&thread, NULL, fail_elsewhere, NULL);
    pthread_join(thread, NULL);
    assert_string_equal(weft_error_detail(), "rank 3: no rank 9");
}

static void a_detail_can_quote_itself_and_is_cut_to_fit(void **state) {
    (void)state;
    weft_log_set_rank(-1);
    weft_fail(WEFT_ERR_SYSTEM, "inner");
    weft_fail(WEFT_ERR_SYSTEM, "outer: %s", weft_error_detail());
    weft_fail_as(WEFT_ERR_SYSTEM, weft_error_detail());
    assert_string_equal(weft_error_detail(), "outer: inner");
    weft_fail_errno(EMFILE, "%2000d", 1);
    assert_int_equal(strlen(weft_error_detail()), WEFT_DETAIL_SIZE - 1);
}

static void system_errors_name_the_limit(void **state) {
    (void)state;
    assert_int_equal(weft_fail_errno(EMFILE, "open"), WEFT_ERR_LIMIT);
    assert_contains(weft_error_detail(), "ulimit -n");
    assert_int_equal(weft_fail_errno(ENOMEM, "map"), WEFT_ERR_NO_MEMORY);
    assert_contains(weft_error_detail(), "vm.max_map_count");
    assert_int_equal(weft_fail_errno(ENOENT, "open"), WEFT_ERR_SYSTEM);
    assert_contains(weft_error_detail(), "open: No such file");
}

static void every_status_has_a_name(void **state) {
    (void)state;
    for (int status = WEFT_ERR_ARGUMENT; status <= WEFT_ERR_SPAWN; status++)
        assert_contains(weft_status_name((weft_status)status), "WEFT_ERR_");
    assert_string_equal(weft_status_name(WEFT_ERR_RANK), "WEFT_ERR_RANK");
    assert_string_equal(weft_status_name((weft_status)-1), "unknown status");
}

static void the_log_obeys_its_level_and_ends_every_line(void **state) {
    (void)state;
    weft_log_set_rank(2);
    capture_start();
    weft_log(WEFT_LOG_INFO, "hidden");
    weft_log(WEFT_LOG_WARNING, "shown");
    weft_report("asked for");
    assert_string_equal(capture_end(), "weft: rank 2: warning: shown\nweft: rank 2: asked for\n");
    capture_start();
    weft_report("%5000d", 1);
    const char *line = capture_end();
    assert_ptr_equal(strchr(line, '\n'), line + strlen(line) - 1);
}

static void leave_with_42(void) { _exit(42); }

static void a_fatal_error_prints_and_calls_the_hook(void **state) {
    (void)state;
    capture_start();
    pid_t child = fork();
    if (child == 0) {
        weft_set_fatal_hook(leave_with_42);
        weft_fatal("lost rank %d", 7);
    }
    int status;
    waitpid(child, &status, 0);
    assert_contains(capture_end(), "fatal: lost rank 7\n");
    assert_int_equal(WEXITSTATUS(status), 42);
}

static void options_may_be_older_or_newer(void **state) {
    (void)state;
    size_t options[3];
    size_t given[4] = {2 * sizeof(size_t), 11, 22, 0};
    assert_int_equal(weft_copy_options(options, sizeof options, given, "x"), WEFT_OK);
    assert_true(options[1] == 11 && options[2] == 0);
    given[0] = sizeof given;
    assert_int_equal(weft_copy_options(options, sizeof options, given, "x"), WEFT_OK);
    assert_int_equal(options[2], 22);
    assert_int_equal(weft_copy_options(options, sizeof options, NULL, "x"), WEFT_OK);
    assert_int_equal(options[1], 0);
    given[3] = 1;
    assert_int_equal(weft_copy_options(options, sizeof options, given, "x"), WEFT_ERR_UNSUPPORTED);
    given[0] = 0;
    assert_int_equal(weft_copy_options(options, sizeof options, given, "x"), WEFT_ERR_ARGUMENT);
    assert_contains(weft_error_detail(), "struct_size");
}

static void each_counter_is_read_by_its_name(void **state) {
    (void)state;
    uint64_t value;
    for (size_t i = 0; i < weft_counter_count(); i++) {
        weft_count((enum weft_counter)i, 100 + i);
        assert_non_null(weft_counter_description(i));
        assert_int_equal(weft_counter_read(weft_counter_name(i), &value), WEFT_OK);
        assert_int_equal(value, 100 + i);
    }
    assert_null(weft_counter_name(weft_counter_count()));
    assert_int_equal(weft_counter_read("naps", &value), WEFT_ERR_ARGUMENT);
    assert_int_equal(weft_counter_read(NULL, &value), WEFT_ERR_ARGUMENT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_detail_belongs_to_its_thread),
        cmocka_unit_test(a_detail_can_quote_itself_and_is_cut_to_fit),
        cmocka_unit_test(system_errors_name_the_limit),
        cmocka_unit_test(every_status_has_a_name),
        cmocka_unit_test(the_log_obeys_its_level_and_ends_every_line),
        cmocka_unit_test(a_fatal_error_prints_and_calls_the_hook),
        cmocka_unit_test(options_may_be_older_or_newer),
        cmocka_unit_test(each_counter_is_read_by_its_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "base/capture.h"
#include "base/settings_table.h"
#include "base/unit.h"
#include "weft/job.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

static weft_status load(const char *entry) {
    char *const environment[] = {"PATH=/bin", (char *)entry, NULL};
    return weft_settings_load_from(environment);
}

static void defaults_hold_before_loading(void **state) {
    (void)state;
    assert_int_equal(weft_settings.network_depth, 32);
    assert_int_equal(weft_settings.spin_time, 200000);
    assert_int_equal(weft_settings.thread_level, -1);
    assert_int_equal(weft_settings.debug_rank, -1);
    assert_string_equal(weft_settings.provider, "");
}

static void every_row_is_well_formed(void **state) {
    (void)state;
    size_t agreed = 0;
    for (size_t i = 0; i < weft_setting_count; i++) {
        const struct weft_setting *setting = &weft_setting_table[i];
        char text[WEFT_SETTING_TEXT_SIZE];
        if (!weft_setting_parse(setting, setting->preset)) fail_msg("%s", setting->name);
        weft_setting_format(setting, setting->field, text, sizeof text);
        assert_string_equal(text, setting->preset);
        assert_ptr_equal(weft_setting_nearest(setting->name), setting);
        for (size_t j = 0; j < i; j++)
            assert_ptr_not_equal(weft_setting_table[j].field, setting->field);
        agreed += setting->must_agree;
        if (setting->must_agree)
            assert_true(setting->kind <= WEFT_SETTING_CHOICE || setting->kind == WEFT_SETTING_TEXT);
    }
    struct weft_settings_digest digest;
    assert_true(agreed <= COUNT_OF(digest.values));
}

static void each_kind_is_read(void **state) {
    (void)state;
    char interface[] = "WEFT_INTERFACE= eth1 ";
    char *const environment[] = {"WEFT_HELPER= Off",
                                 "WEFT_NETWORK_DEPTH=255",
                                 "WEFT_FRAGMENT_SIZE=1 KiB",
                                 "WEFT_SPIN_TIME=1.5ms",
                                 "WEFT_THREAD_LEVEL=Multiple",
                                 "WEFT_DEBUG_RANK=3",
                                 "WEFT_REPORT_SIGNAL=sigusr2",
                                 "WEFT_PORT_RANGE=5000-5010",
                                 interface,
                                 NULL};
    assert_int_equal(weft_settings_load_from(environment), WEFT_OK);
    memset(interface, 0, sizeof interface);
    assert_false(weft_settings.helper);
    assert_int_equal(weft_settings.network_depth, 255);
    assert_int_equal(weft_settings.fragment_size, 1024);
    assert_int_equal(weft_settings.spin_time, 1500000);
    assert_int_equal(weft_settings.thread_level, WEFT_THREAD_MULTIPLE);
    assert_int_equal(weft_settings.debug_rank, 3);
    assert_int_equal(weft_settings.report_signal, SIGUSR2);
    assert_int_equal(weft_settings.port_range.low, 5000);
    assert_int_equal(weft_settings.port_range.high, 5010);
    assert_string_equal(weft_settings.interface, "eth1");
}

static void a_given_default_is_given_and_an_empty_value_is_not(void **state) {
    (void)state;
    assert_int_equal(load("WEFT_NETWORK_DEPTH=32"), WEFT_OK);
    assert_true(weft_setting_given(&weft_settings.network_depth));
    assert_false(weft_setting_given(&weft_settings.helper));
    assert_int_equal(load("WEFT_NETWORK_DEPTH= "), WEFT_OK);
    assert_false(weft_setting_given(&weft_settings.network_depth));
    assert_int_equal(weft_settings.network_depth, 32);
}

static void a_bad_value_says_what_is_allowed(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"WEFT_NETWORK_DEPTH=0",
         "WEFT_NETWORK_DEPTH is \"0\", but must be a whole number from 1 to 255"},
        {"WEFT_NETWORK_DEPTH=256", "from 1 to 255"},
        {"WEFT_SHM_QUEUE_SIZE=64K", "a size from 128K"},
        {"WEFT_SPIN_TIME=100", "a time with its unit"},
        {"WEFT_HELPER=%s%n", "\"%s%n\", but must be yes or no"},
        {"WEFT_LOG_LEVEL=loud", "error, warning, info or debug"},
        {"WEFT_DEBUG_RANK=-2", "a rank or none"},
        {"WEFT_PORT_RANGE=9-8", "a range such as"},
        {"WEFT_PORT_RANGE=1-65536", "a range such as"},
        {"WEFT_PORT_RANGE=5000-", "a range such as"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(load(cases[i][0]), WEFT_ERR_SETTING);
        assert_contains(weft_error_detail(), cases[i][1]);
    }
    char long_text[2 * WEFT_SETTING_TEXT_SIZE];
    snprintf(long_text, sizeof long_text, "WEFT_PROVIDER=%0*d", WEFT_SETTING_TEXT_SIZE, 0);
    assert_int_equal(load(long_text), WEFT_ERR_SETTING);
    assert_contains(weft_error_detail(), "...\", but must be text of up to");
}

static void an_unknown_name_gets_the_nearest(void **state) {
    (void)state;
    assert_int_equal(load(NULL), WEFT_OK);
    clearenv();
    setenv("WEFT_NETWORK_DEPT", "4", 1);
    setenv("WEFT_HELPER", "no", 1);
    setenv("WEFTRUN_OTHER", "1", 1);
    capture_start();
    weft_settings_warn_unknown();
    assert_string_equal(capture_end(), "weft: warning: WEFT_NETWORK_DEPT is not a setting and is "
                                       "ignored; did you mean WEFT_NETWORK_DEPTH?\n");
}

static weft_status compare_with_defaults(const char *entry) {
    struct weft_settings_digest defaults;
    struct weft_settings_digest changed;
    assert_int_equal(load(NULL), WEFT_OK);
    weft_settings_digest(&defaults);
    assert_int_equal(load(entry), WEFT_OK);
    weft_settings_digest(&changed);
    return weft_settings_compare(0, &defaults, 5, &changed);
}

static void only_some_settings_must_agree(void **state) {
    (void)state;
    assert_int_equal(compare_with_defaults("WEFT_SPIN_TIME=1s"), WEFT_OK);
    assert_int_equal(compare_with_defaults("WEFT_SHM_QUEUE_SIZE=0.5M"), WEFT_OK);
    assert_int_equal(compare_with_defaults("WEFT_NETWORK_DEPTH=4"), WEFT_ERR_MISMATCH);
    assert_contains(weft_error_detail(), "WEFT_NETWORK_DEPTH");
    assert_contains(weft_error_detail(), "32 on rank 0 and 4 on rank 5");
    assert_int_equal(compare_with_defaults("WEFT_SHM_DIRECT=0"), WEFT_ERR_MISMATCH);
    assert_contains(weft_error_detail(), "yes on rank 0 and no on rank 5");
    assert_int_equal(compare_with_defaults("WEFT_COLLECTIVE_ALGORITHMS=scan_chain"),
                     WEFT_ERR_MISMATCH);
    assert_contains(weft_error_detail(), "differs on ranks 0 and 5");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defaults_hold_before_loading),
        cmocka_unit_test(every_row_is_well_formed),
        cmocka_unit_test(each_kind_is_read),
        cmocka_unit_test(a_given_default_is_given_and_an_empty_value_is_not),
        cmocka_unit_test(a_bad_value_says_what_is_allowed),
        cmocka_unit_test(an_unknown_name_gets_the_nearest),
        cmocka_unit_test(only_some_settings_must_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

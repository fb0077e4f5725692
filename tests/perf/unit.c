/* The arithmetic of weft-perf. */
#include "options.h"
#include "tune.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void quantiles_are_samples_by_rank(void **state) {
    (void)state;
    double values[200], one = 7;
    for (int i = 0; i < 200; i++) values[i] = (i * 77) % 200 + 1;
    assert_true(quantile(values, 200, 0.5) == 100);
    assert_true(quantile(values, 200, 0.99) == 198);
    assert_true(quantile(values, 200, 0) == 1);
    assert_true(quantile(&one, 1, 0.99) == 7);
}

static void lists_are_sorted_and_ranges_double(void **state) {
    (void)state;
    struct numbers numbers;
    const uint64_t expected[] = {3, 6, 8, 12, 1024, 2048, 4096};
    assert_true(parse_numbers("1K:4k, 8,3:20,2K", 1, 4096, &numbers));
    assert_int_equal(numbers.count, COUNT_OF(expected));
    assert_memory_equal(numbers.values, expected, sizeof expected);

    const char *bad[] = {"", ",", "8,", "0", "0:8", "8:4", "8:", "1:2:4", "-1", "4097", "x", "8 8"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        if (parse_numbers(bad[i], 1, 4096, &numbers)) fail_msg("'%s' was accepted", bad[i]);
}

static bool wins(double *default_times, double *times) {
    struct verdict verdict = judge(default_times, times, 3);
    return verdict.gain > verdict.noise;
}

static void only_a_gain_above_the_noise_wins(void **state) {
    (void)state;
    struct verdict verdict = judge((double[]){10.5, 10, 9.5}, (double[]){8, 8.1, 7.9}, 3);
    assert_float_equal(verdict.gain, 0.25, 1e-6);
    assert_float_equal(verdict.noise, 0.10, 1e-6);
    assert_false(wins((double[]){7, 10, 13}, (double[]){8, 8, 8}));
    assert_false(wins((double[]){10, 10, 10}, (double[]){5, 8, 11}));
    assert_false(wins((double[]){10, 10, 10}, (double[]){9.8, 9.8, 9.8}));
    assert_false(wins((double[]){10, 10, 10}, (double[]){20, 20, 20}));
}

static void a_burst_visits_each_place_once(void **state) {
    (void)state;
    struct stream s = {.bytes = 3, .burst = 4096};
    static bool visited[4096];
    for (size_t i = 0; i < s.burst; i++) {
        assert_false(visited[scattered(&s, i) / 3]);
        visited[scattered(&s, i) / 3] = true;
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quantiles_are_samples_by_rank),
        cmocka_unit_test(lists_are_sorted_and_ranges_double),
        cmocka_unit_test(only_a_gain_above_the_noise_wins),
        cmocka_unit_test(a_burst_visits_each_place_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

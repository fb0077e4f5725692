#include "base/parse.h"

#include "base/unit.h"

struct example {
    const char *text;
    uint64_t value;
};

static void check_examples(bool (*parse)(const char *, uint64_t *), const struct example *good,
                           const char *const *bad) {
    for (; good->text; good++) {
        uint64_t value = 7;
        if (!parse(good->text, &value)) fail_msg("\"%s\" was refused", good->text);
        assert_int_equal(value, good->value);
    }
    for (; *bad; bad++) {
        uint64_t value = 7;
        if (parse(*bad, &value)) fail_msg("\"%s\" was accepted", *bad);
        assert_int_equal(value, 7);
    }
}

static void sizes_take_units(void **state) {
    (void)state;
    static const struct example good[] = {{"0", 0},
                                          {"4096", 4096},
                                          {"12 b", 12},
                                          {"64K", 65536},
                                          {" 64 kib\n", 65536},
                                          {"1.5M", 3 << 19},
                                          {"2GB", 2ULL << 30},
                                          {"1t", 1ULL << 40},
                                          {"010", 10},
                                          {"18446744073709551615", UINT64_MAX},
                                          {0}};
    static const char *const bad[] = {"",          "K",
                                      "-1",        "64Q",
                                      "64KK",      "1 2",
                                      "1.5",       "0.5",
                                      "1.K",       ".5K",
                                      "0x10",      "1e3",
                                      "1,5K",      "18446744073709551616",
                                      "16777216T", "1.0000000000000000000001K",
                                      NULL};
    check_examples(weft_parse_size, good, bad);
}

static void times_need_units(void **state) {
    (void)state;
    static const struct example good[] = {{"0", 0},
                                          {"5ns", 5},
                                          {"200us", 200000},
                                          {"200\u00b5s", 200000},
                                          {"1 MS", 1000000},
                                          {"0.1s", 100000000},
                                          {"2min", 120000000000},
                                          {"1h", 3600000000000},
                                          {0}};
    static const char *const bad[] = {"", "30", "0.5", "s", "-1s", "1d", "1s1", "9999999h", NULL};
    check_examples(weft_parse_time, good, bad);
}

static void booleans_agree_however_spelt(void **state) {
    (void)state;
    static const char *const pairs[][2] = {
        {"no", "yes"}, {"N", "Y"}, {"0", "1"}, {" Off ", "\tON\n"}, {"FALSE", "True"}};
    static const char *const bad[] = {"", "2", "ye", "yess", "o", "y e s"};
    bool value = true;
    for (size_t i = 0; i < 2 * COUNT_OF(pairs); i++) {
        assert_true(weft_parse_bool(pairs[i / 2][i % 2], &value));
        assert_int_equal(value, i % 2);
    }
    for (size_t i = 0; i < COUNT_OF(bad); i++) assert_false(weft_parse_bool(bad[i], &value));
}

static void integers_keep_to_their_range(void **state) {
    (void)state;
    static const char *const bad[] = {"", "-", "--1", "- 1", "1x", "1.0", "9223372036854775808"};
    int64_t value;
    assert_true(weft_parse_integer(" +255 ", 1, 255, &value));
    assert_int_equal(value, 255);
    assert_false(weft_parse_integer("256", 1, 255, &value));
    assert_false(weft_parse_integer("0", 1, 255, &value));
    assert_true(weft_parse_integer("-9223372036854775808", INT64_MIN, 0, &value));
    assert_true(value == INT64_MIN);
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(weft_parse_integer(bad[i], INT64_MIN, INT64_MAX, &value));
}

static void formats_read_back(void **state) {
    (void)state;
    static const uint64_t values[] = {0, 1, 1000, 1024, 1536, 90000000000, 1ULL << 63, UINT64_MAX};
    char text[WEFT_NUMBER_SIZE];
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        uint64_t value;
        assert_true(weft_parse_size(weft_format_size(values[i], text), &value));
        assert_int_equal(value, values[i]);
        assert_true(weft_parse_time(weft_format_time(values[i], text), &value));
        assert_int_equal(value, values[i]);
    }
    assert_string_equal(weft_format_size(512 << 10, text), "512K");
    assert_string_equal(weft_format_time(200000, text), "200us");
}

static void edit_distance_counts_edits(void **state) {
    (void)state;
    assert_int_equal(weft_edit_distance("kitten", "sitting"), 3);
    assert_int_equal(weft_edit_distance("", "abc"), 3);
    assert_int_equal(weft_edit_distance("Depth", "dEPTH"), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_take_units),
        cmocka_unit_test(times_need_units),
        cmocka_unit_test(booleans_agree_however_spelt),
        cmocka_unit_test(integers_keep_to_their_range),
        cmocka_unit_test(formats_read_back),
        cmocka_unit_test(edit_distance_counts_edits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

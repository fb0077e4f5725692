/* The regions of a dynamic window, against a plain list and at two sizes. */
#include "rma/window/regions.h"
#include "base/unit.h"

#include <stdlib.h>
#include <time.h>

enum { SPACE = 48, NONE = -1 };

static int end_at[SPACE]; /* of the region that starts at each address */

static bool clashes(int start, int end) {
    for (int at = 0; at < SPACE; at++)
        if (end_at[at] != NONE && (at == start || (at < start ? start < end_at[at] : at < end)))
            return true;
    return false;
}

static bool covers(int start, int bytes) {
    int covered = 0;
    for (int at = 0; at < SPACE; at++) {
        if (bytes == 0 && at <= start && start <= end_at[at]) return true;
        for (int byte = at; byte < end_at[at]; byte++)
            covered += byte >= start && byte < start + bytes;
    }
    return bytes > 0 && covered == bytes;
}

static void random_changes_agree_with_a_list(void **state) {
    (void)state;
    struct weft_regions regions = {0};
    unsigned seed = 1;
    for (int at = 0; at < SPACE; at++) end_at[at] = NONE;
    for (int round = 0; round < 100000; round++) {
        int start = rand_r(&seed) % SPACE;
        int bytes = rand_r(&seed) % 6;
        struct weft_region region = {(uint64_t)start, (uint64_t)start + (uint64_t)bytes};
        struct weft_region conflict;
        assert_int_equal(weft_regions_cover(&regions, region.start, (uint64_t)bytes),
                         covers(start, bytes));
        if (rand_r(&seed) % 3 == 0) {
            assert_int_equal(weft_regions_remove(&regions, region.start), end_at[start] != NONE);
            end_at[start] = NONE;
        } else if (clashes(start, start + bytes)) {
            assert_int_equal(weft_regions_add(&regions, region, &conflict), WEFT_ERR_ATTACH);
            assert_int_equal(end_at[conflict.start], conflict.end);
        } else {
            assert_int_equal(weft_regions_add(&regions, region, &conflict), WEFT_OK);
            end_at[start] = start + bytes;
        }
        assert_false(weft_regions_cover(&regions, region.start, UINT64_MAX));
    }
    weft_regions_clear(&regions);
    for (uint64_t at = 0; at < SPACE; at++) assert_false(weft_regions_cover(&regions, at, 0));
}

/* Adds from the top down and removes from the bottom up, the worst orders for an array. */
static clock_t cost_of(uint64_t count) {
    struct weft_regions regions = {0};
    struct weft_region conflict;
    clock_t start = clock();
    for (uint64_t i = count; i > 0; i--)
        assert_int_equal(
            weft_regions_add(&regions, (struct weft_region){16 * i, 16 * i + 8}, &conflict),
            WEFT_OK);
    for (uint64_t i = 1; i <= count; i++)
        assert_true(weft_regions_cover(&regions, 16 * i, 8) &&
                    weft_regions_remove(&regions, 16 * i));
    return clock() - start;
}

static void ten_times_the_regions_cost_about_ten_times_as_much(void **state) {
    (void)state;
    clock_t few = cost_of(20000);
    assert_in_range(cost_of(200000), 0, 40 * few + CLOCKS_PER_SEC / 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_changes_agree_with_a_list),
        cmocka_unit_test(ten_times_the_regions_cost_about_ten_times_as_much),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

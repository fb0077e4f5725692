/* Choosing between two ways to copy, and the copies into shared memory. */
#include "support/unit.h"

#include "base/bytes.h"
#include "base/contest.h"

/* Returns how many of the turns took way 1. */
static unsigned play(struct weft_contest *contest, unsigned turns, uint32_t first,
                     uint32_t second) {
    unsigned seconds = 0;
    for (; turns > 0; turns--) {
        unsigned way = weft_contest_next(contest);
        weft_contest_note(contest, way, way ? second : first);
        seconds += way;
    }
    return seconds;
}

static void the_faster_way_gets_nearly_all_turns(void **state) {
    (void)state;
    assert_in_range(play(&(struct weft_contest){0}, 10000, 100, 200), 1, 100);
    assert_in_range(play(&(struct weft_contest){0}, 10000, 200, 100), 9900, 9999);
}

static void a_change_in_either_way_is_noticed(void **state) {
    (void)state;
    struct weft_contest contest = {0};
    play(&contest, 10000, 100, 200);
    assert_true(play(&contest, 20, 1000, 200) > 10);
    play(&contest, 10000, 1000, 200);
    play(&contest, WEFT_LONGEST_ROUND, 100, 200);
    assert_int_equal(contest.winner, 0);
}

static void one_slow_copy_or_a_small_lead_changes_nothing(void **state) {
    (void)state;
    struct weft_contest contest = {0};
    play(&contest, 100, 100, 150);
    weft_contest_note(&contest, 0, UINT32_MAX);
    assert_int_equal(contest.winner, 0);
    play(&contest, 10000, 100, 95);
    assert_int_equal(contest.winner, 0);
}

static void a_copy_past_the_caches_writes_only_its_bytes(void **state) {
    (void)state;
    enum { ROOM = 6 * WEFT_CACHE_LINE };
    _Alignas(WEFT_CACHE_LINE) unsigned char from[ROOM], to[ROOM], expected[ROOM];
    for (size_t i = 0; i < ROOM; i++) from[i] = (unsigned char)(i % 255 + 1);
    for (size_t start = 0; start <= WEFT_CACHE_LINE; start++) {
        for (size_t bytes = 0; bytes <= 4 * (size_t)WEFT_CACHE_LINE; bytes++) {
            memset(to, 0, ROOM);
            memset(expected, 0, ROOM);
            memcpy(expected + start, from + 3, bytes);
            weft_copy_past_caches(to + start, from + 3, bytes);
            assert_memory_equal(to, expected, ROOM);
        }
    }
}

static void a_copy_to_shared_memory_writes_only_its_bytes(void **state) {
    (void)state;
    enum { ROOM = 40000 };
    static unsigned char from[ROOM], to[ROOM], expected[ROOM];
    for (size_t i = 0; i < ROOM; i++) from[i] = (unsigned char)(i % 251 + 1);
    for (size_t bytes = 0; bytes < ROOM - 8; bytes += bytes % 1024 < 2 ? 1 : 511) {
        memset(to, 0, ROOM);
        memset(expected, 0, ROOM);
        memcpy(expected + 5, from + 3, bytes);
        weft_copy_to_shared(to + 5, from + 3, bytes);
        assert_memory_equal(to, expected, ROOM);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_faster_way_gets_nearly_all_turns),
        cmocka_unit_test(a_change_in_either_way_is_noticed),
        cmocka_unit_test(one_slow_copy_or_a_small_lead_changes_nothing),
        cmocka_unit_test(a_copy_past_the_caches_writes_only_its_bytes),
        cmocka_unit_test(a_copy_to_shared_memory_writes_only_its_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

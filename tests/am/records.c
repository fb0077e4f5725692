/* What forwarding adds to the wire is checked. */
#include "am/internal.h"
#include "fuzz/rank.h"
#include "support/unit.h"

static void an_origin_is_a_rank_of_the_job(void **state) {
    (void)state;
    struct {
        struct weft_am_header header;
        uint64_t origin;
    } message = {{.has_origin = 1}, RANKS - 1};
    assert_int_equal(rank_deliver(REMOTE_RANK, WEFT_KIND_REQUEST, &message, sizeof message),
                     WEFT_HANDLED);
    assert_int_equal(rank_deliver(REMOTE_RANK, WEFT_KIND_REQUEST, &message, sizeof message.header),
                     WEFT_MALFORMED);
    message.origin = RANKS;
    assert_int_equal(rank_deliver(REMOTE_RANK, WEFT_KIND_REQUEST, &message, sizeof message),
                     WEFT_MALFORMED);
}

static void a_release_needs_a_throttle(void **state) {
    (void)state;
    const uint8_t throttle = 1, release = 0;
    assert_int_equal(rank_deliver(REMOTE_RANK, WEFT_KIND_AM_THROTTLE, &throttle, 0),
                     WEFT_MALFORMED);
    assert_int_equal(rank_deliver(REMOTE_RANK, WEFT_KIND_AM_THROTTLE, &throttle, 1), WEFT_HANDLED);
    assert_int_equal(rank_deliver(REMOTE_RANK, WEFT_KIND_AM_THROTTLE, &release, 1), WEFT_HANDLED);
    assert_int_equal(rank_deliver(REMOTE_RANK, WEFT_KIND_AM_THROTTLE, &release, 1), WEFT_MALFORMED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_origin_is_a_rank_of_the_job),
        cmocka_unit_test(a_release_needs_a_throttle),
    };
    rank_start_idle();
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    rank_stop();
    return failures;
}

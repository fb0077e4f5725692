/* Records on either side of each limit: the last good one is served, and the first bad one is
 * dropped and counted. The fuzzer sees only a check that is missing, not a drop that is. */
#include "am/internal.h"
#include "base/counters.h"
#include "dispatch/dispatch.h"
#include "dispatch/frame.h"
#include "rank.h"
#include "rma/access/wire.h"
#include "rma/window/window.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

struct fragment {
    struct weft_fragment_header header;
    struct weft_op_header operation;
    uint64_t words[3];
};

static bool is_frame_dropped(const void *frame, size_t size) {
    uint64_t before = weft_counters[WEFT_COUNT_FRAMES_DROPPED];
    weft_worker_enter(weft_call_worker());
    weft_call_worker()->network->deliver(weft_call_worker(), REMOTE_RANK, frame, size);
    weft_worker_leave(weft_call_worker());
    return weft_counters[WEFT_COUNT_FRAMES_DROPPED] == before + 1;
}

static bool is_dropped(unsigned kind, const void *data, size_t size) {
    struct {
        struct weft_frame_header header;
        struct weft_record_header record;
        uint64_t data[32];
    } frame = {
        {.lane = (uint8_t)weft_call_worker()->kinds[kind].lane}, {kind, (uint32_t)size}, {0}};
    memcpy(frame.data, data, size);
    return is_frame_dropped(&frame, sizeof frame.header + weft_record_space(size));
}

static bool is_fragment_dropped(struct fragment fragment) {
    return is_dropped(WEFT_KIND_FRAGMENT, &fragment,
                      offsetof(struct fragment, words) + weft_op_size(fragment.operation));
}

static struct fragment put(uint32_t window, uint32_t flags, uint64_t offset) {
    return (struct fragment){
        {.window = window, .flags = flags}, {WEFT_CODE_PUT, .block = 8, .count = 1}, {offset, 7}};
}

static struct fragment get(uint64_t offset, int64_t stride, uint16_t count) {
    return (struct fragment){{.window = CREATED, .flags = WEFT_FLAG_ANSWER},
                             {WEFT_CODE_GET, .strided = true, .block = 8, .count = count},
                             {offset, (uint64_t)stride}};
}

static void frames_keep_to_their_size_lane_and_credits(void **state) {
    (void)state;
    struct frame {
        struct weft_frame_header header;
        struct weft_record_header record;
    };
    const size_t size = sizeof(struct frame);
    assert_false(is_frame_dropped(&(struct frame){.record = {WEFT_KIND_MARKER, 0}}, size));
    assert_true(is_frame_dropped(&(struct frame){.record = {WEFT_KIND_MARKER, 0}}, size - 1));
    assert_true(is_frame_dropped(&(struct frame){.record = {WEFT_KIND_MARKER, 1}}, size));
    assert_true(is_frame_dropped(&(struct frame){.record = {WEFT_KINDS, 0}}, size));
    assert_true(
        is_frame_dropped(&(struct frame){{.lane = WEFT_LANES}, {WEFT_KIND_MARKER, 0}}, size));
    assert_true(is_frame_dropped(&(struct frame){{.credits = {1}}, {WEFT_KIND_MARKER, 0}}, size));
}

static void operations_stay_inside_their_window(void **state) {
    (void)state;
    assert_false(is_fragment_dropped(put(CREATED, 0, PART - 8)));
    assert_true(is_fragment_dropped(put(CREATED, 0, PART - 7)));
    assert_true(is_fragment_dropped(put(CREATED, 0, UINT64_MAX - 3)));
    assert_true(is_fragment_dropped(put(WINDOWS, 0, 0)));
    assert_false(is_fragment_dropped(get(0, PART - 8, 2)));
    assert_true(is_fragment_dropped(get(0, PART - 7, 2)));
    assert_false(is_fragment_dropped(get(8, -8, 2)));
    assert_true(is_fragment_dropped(get(8, -9, 2)));
    assert_true(is_fragment_dropped(get(0, INT64_MIN, 3)));
}

static void a_get_asks_for_no_more_than_one_answer_holds(void **state) {
    (void)state;
    size_t most = (weft_record_limit(weft_call_worker()->endpoints[REMOTE_RANK]) -
                   sizeof(struct weft_answer_header)) /
                  8;
    assert_false(is_fragment_dropped(get(0, 0, (uint16_t)most)));
    assert_true(is_fragment_dropped(get(0, 0, (uint16_t)(most + 1))));
}

static void a_fragment_with_a_bad_operation_changes_nothing(void **state) {
    (void)state;
    struct fragment fragment = put(CREATED, 0, 0);
    fragment.words[2] = UINT64_MAX; /* the header of a second operation */
    const uint64_t *memory =
        (uint64_t *)weft_own_part(weft_window_find(weft_call_worker(), CREATED))->memory;
    assert_true(is_dropped(WEFT_KIND_FRAGMENT, &fragment, sizeof fragment));
    assert_int_equal(memory[0], 0);
    assert_false(is_fragment_dropped(fragment));
    assert_int_equal(memory[0], 7);
}

static void only_a_lock_that_is_held_is_released(void **state) {
    (void)state;
    assert_false(is_fragment_dropped(put(CREATED, WEFT_FLAG_LOCK | WEFT_FLAG_ANSWER, 0)));
    assert_true(is_fragment_dropped(put(CREATED, WEFT_FLAG_UNLOCK | WEFT_FLAG_EXCLUSIVE, 0)));
    assert_false(is_fragment_dropped(put(CREATED, WEFT_FLAG_UNLOCK, 0)));
    assert_true(is_fragment_dropped(put(CREATED, WEFT_FLAG_UNLOCK, 0)));
}

static void a_record_speaks_only_for_its_sender(void **state) {
    (void)state;
    for (uint32_t rank = 0; rank <= RANKS; rank++) {
        struct weft_notice post = {POSTED, rank};
        struct fragment complete = put(POSTED, WEFT_FLAG_COMPLETE, 0);
        complete.header.origin = rank;
        assert_int_equal(is_dropped(WEFT_KIND_POST, &post, sizeof post), rank != REMOTE_RANK);
        assert_int_equal(is_fragment_dropped(complete), rank != REMOTE_RANK);
    }
}

static void an_answer_brings_exactly_what_was_asked_for(void **state) {
    (void)state;
    struct {
        struct weft_answer_header header;
        uint64_t data[2];
    } answer = {{.window = CREATED, .target = REMOTE_RANK}, {0}};
    size_t right = sizeof answer.header + 8;
    assert_true(is_dropped(WEFT_KIND_ANSWER, &answer, right - 1));
    assert_true(is_dropped(WEFT_KIND_ANSWER, &answer, right + 1));
    assert_false(is_dropped(WEFT_KIND_ANSWER, &answer, right));
    answer.header.target = RANKS;
    assert_true(is_dropped(WEFT_KIND_ANSWER, &answer, right));
}

static void a_refusal_names_only_results_that_are_awaited(void **state) {
    (void)state;
    struct weft_refusal refusal = {.window = DYNAMIC, .target = REMOTE_RANK, .result_bytes = 8};
    assert_false(is_dropped(WEFT_KIND_REFUSAL, &refusal, sizeof refusal));
    assert_true(is_dropped(WEFT_KIND_REFUSAL, &refusal, sizeof refusal - 8));
    refusal.result_start = 1;
    assert_true(is_dropped(WEFT_KIND_REFUSAL, &refusal, sizeof refusal));
    refusal = (struct weft_refusal){.window = CREATED, .target = REMOTE_RANK};
    assert_true(is_dropped(WEFT_KIND_REFUSAL, &refusal, sizeof refusal));
}

static void an_active_message_keeps_to_its_header(void **state) {
    (void)state;
    struct {
        struct weft_am_header header;
        uint64_t arguments[WEFT_AM_MAX_ARGUMENTS + 1];
    } message = {{.argument_count = WEFT_AM_MAX_ARGUMENTS}, {0}};
    assert_false(is_dropped(WEFT_KIND_REQUEST, &message, sizeof message - 8));
    assert_true(is_dropped(WEFT_KIND_REQUEST, &message, sizeof message));
    message.header.argument_count++;
    assert_true(is_dropped(WEFT_KIND_REQUEST, &message, sizeof message));
}

static int start(void **state) {
    (void)state;
    rank_start(0);
    return 0;
}

static int stop(void **state) {
    (void)state;
    rank_stop();
    return 0;
}

#define RANK_TEST(test) cmocka_unit_test_setup_teardown(test, start, stop)

int main(void) {
    const struct CMUnitTest tests[] = {
        RANK_TEST(frames_keep_to_their_size_lane_and_credits),
        RANK_TEST(operations_stay_inside_their_window),
        RANK_TEST(a_get_asks_for_no_more_than_one_answer_holds),
        RANK_TEST(a_fragment_with_a_bad_operation_changes_nothing),
        RANK_TEST(only_a_lock_that_is_held_is_released),
        RANK_TEST(a_record_speaks_only_for_its_sender),
        RANK_TEST(an_answer_brings_exactly_what_was_asked_for),
        RANK_TEST(a_refusal_names_only_results_that_are_awaited),
        RANK_TEST(an_active_message_keeps_to_its_header),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

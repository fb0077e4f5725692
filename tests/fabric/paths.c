/* The decisions about a path, tick by tick. */
#include "fabric/frame.h"
#include "fabric/path.h"
#include "suites.h"

static const struct weft_path_view alone = {
    .frames_stand_still = true, .can_fence = true, .timeout = 2000};
static const struct weft_path_view outrun = {
    .frames_stand_still = true, .another_was_answered = true, .can_fence = true, .timeout = 2000};

/* Returns how many requests were posted. */
static unsigned tick(struct weft_path *path, const struct weft_path_view *view, unsigned ticks) {
    unsigned requests = 0;
    while (ticks-- > 0) {
        assert_int_equal(weft_path_tick(path, view), WEFT_PATH_WAIT);
        requests += path->must_post_request;
        path->must_post_request = false;
    }
    return requests;
}

static unsigned ticks_until_fencing(struct weft_path *path) {
    unsigned ticks = 0;
    for (; path->state != WEFT_PATH_FENCING; ticks++) tick(path, &outrun, 1);
    return ticks;
}

static void silence_alone_leads_only_to_rarer_requests(void **state) {
    (void)state;
    struct weft_path path = {.is_connected = true, .pieces = 1};
    assert_int_equal(tick(&path, &alone, 1), 0);
    assert_int_equal(tick(&path, &alone, 1), 1);
    assert_in_range(tick(&path, &alone, 1600), 100, 110);
    assert_int_equal(path.state, WEFT_PATH_UP);
    assert_int_equal(path.request, 1);
}

static void a_path_that_moves_is_asked_nothing(void **state) {
    (void)state;
    struct weft_path path = {.is_connected = true, .pieces = 1};
    for (int i = 0; i < 100; i++) {
        path.has_moved = true;
        assert_int_equal(tick(&path, &(struct weft_path_view){.another_was_answered = true}, 1), 0);
    }
}

static void only_a_request_made_after_the_break_clears_suspicion(void **state) {
    (void)state;
    struct weft_path path = {.is_connected = true};
    weft_path_ask(&path, 5);
    uint32_t earlier = path.request;
    weft_path_suspect(&path, 7);
    assert_false(weft_path_answered(&path, earlier) || weft_path_answered(&path, 0));
    assert_false(weft_path_is_settled(&path));
    assert_true(weft_path_answered(&path, path.request));
    assert_int_equal(path.state, WEFT_PATH_UP);
    assert_int_equal(path.frames_before, 7);
    assert_false(weft_path_answered(&path, path.request));
}

static void an_outrun_path_is_down_once_fenced_and_its_posts_are_back(void **state) {
    (void)state;
    struct weft_path path = {.is_connected = true};
    unsigned first_patience = ticks_until_fencing(&path);
    path.sends = 1;
    assert_int_equal(weft_path_tick(&path, &outrun), WEFT_PATH_RESTART);
    assert_true(weft_path_answered(&path, path.request));
    assert_false(weft_path_fenced(&path, 1));
    path.sends = 0;
    assert_true(weft_path_fenced(&path, 0)); /* an older answer takes nothing back */

    assert_int_equal(tick(&path, &alone, 1), 1);
    assert_true(weft_path_answered(&path, path.request));
    assert_int_equal(path.state, WEFT_PATH_UP);
    assert_true(ticks_until_fencing(&path) > first_patience);
    assert_false(weft_path_fenced(&path, 1));
    assert_true(weft_path_fenced(&path, 2));
}

static void a_path_needs_a_fence_only_if_it_was_used(void **state) {
    (void)state;
    struct weft_path path = {.was_refused = true};
    ticks_until_fencing(&path);
    assert_true(weft_path_fenced(&path, 0));

    path = (struct weft_path){.is_connected = true};
    struct weft_path_view without_fences = outrun;
    without_fences.can_fence = false;
    tick(&path, &without_fences, 100);
    assert_int_equal(path.state, WEFT_PATH_UP);
}

static void each_fence_is_owed_once(void **state) {
    (void)state;
    struct weft_path path = {.fences_owed = UINT16_MAX, .fences_made = UINT16_MAX};
    assert_false(weft_path_owe_fence(&path, UINT16_MAX));
    assert_true(weft_path_owe_fence(&path, 0));
    path.fences_made = path.fences_owed;
    assert_false(weft_path_owe_fence(&path, 0) || weft_path_owe_fence(&path, UINT16_MAX));
}

static void answers_that_keep_passing_a_post_lead_to_a_restart(void **state) {
    (void)state;
    struct weft_path path = {.is_connected = true, .pieces = 1};
    tick(&path, &alone, 1);
    for (int answers = 0; answers < 3; answers++) {
        tick(&path, &alone, 1);
        assert_true(weft_path_answered(&path, path.request));
    }
    assert_int_equal(weft_path_tick(&path, &alone), WEFT_PATH_RESTART);
}

static void refusals_after_a_break_call_for_a_messenger(void **state) {
    (void)state;
    struct weft_path path = {.is_connected = true, .was_refused = true};
    weft_path_suspect(&path, 0);
    tick(&path, &alone, 1);
    assert_int_equal(weft_path_tick(&path, &alone), WEFT_PATH_MESSENGER);
    for (int messages = 1; messages <= 4; messages++) {
        assert_int_equal(path.fences_asked, 0);
        assert_int_equal(weft_path_messenger_arrived(&path), messages == 2);
    }
    assert_int_equal(path.fences_asked, 1);
}

static void a_slow_first_connection_is_left_alone_for_half_the_timeout(void **state) {
    (void)state;
    struct weft_path path = {.was_refused = true};
    struct weft_path_view view = alone;
    view.none_works = view.is_refused = true;
    tick(&path, &view, view.timeout / 2);
    assert_int_equal(weft_path_tick(&path, &view), WEFT_PATH_MESSENGER);
}

static void long_silence_ends_in_a_restart_only_if_a_messenger_arrives(void **state) {
    (void)state;
    struct weft_path path = {.is_connected = true};
    tick(&path, &alone, 2 + alone.timeout);
    for (int i = 0; i < 100; i++)
        assert_int_equal(weft_path_tick(&path, &alone), WEFT_PATH_MESSENGER);
    assert_false(weft_path_messenger_arrived(&path));
    assert_true(weft_path_messenger_arrived(&path));
    tick(&path, &alone, 2 * alone.timeout);
}

static void a_request_that_fails_late_leads_to_another_restart(void **state) {
    (void)state;
    struct weft_path path = {.is_connected = true};
    weft_path_suspect(&path, 0);
    tick(&path, &alone, 100);
    path.has_failed = path.is_jammed = true;
    assert_int_equal(weft_path_tick(&path, &alone), WEFT_PATH_RESTART);
}

static void a_path_that_is_down_gets_a_messenger_only_when_it_is_needed(void **state) {
    (void)state;
    struct weft_path path = {.state = WEFT_PATH_DOWN, .is_connected = true};
    struct weft_path_view view = {.can_fence = true, .timeout = 60};
    tick(&path, &view, 200);
    view.none_works = true;
    assert_int_equal(weft_path_tick(&path, &view), WEFT_PATH_MESSENGER);
}

static void an_idle_path_gets_a_messenger_before_the_peer_is_given_up(void **state) {
    (void)state;
    struct weft_path path = {.is_connected = true};
    struct weft_path_view view = {.another_is_silent = true,
                                  .none_works = true,
                                  .is_refused = true,
                                  .can_fence = true,
                                  .timeout = 60};
    tick(&path, &view, 1 + view.timeout / 4);
    assert_int_equal(weft_path_tick(&path, &view), WEFT_PATH_MESSENGER);
}

static void numbers_are_widened_across_both_wraps(void **state) {
    (void)state;
    assert_int_equal(weft_widen_number(2, 0x1fffe), 0x20002);
    assert_int_equal(weft_widen_number(0xfffe, 0x20002), 0x1fffe);
    assert_int_equal(weft_widen_number(0xffff, 0), UINT32_MAX);
    assert_int_equal(weft_widen_number(WEFT_SEND_WINDOW - 1, UINT32_MAX), WEFT_SEND_WINDOW - 1);
}

int test_paths(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(silence_alone_leads_only_to_rarer_requests),
        cmocka_unit_test(a_path_that_moves_is_asked_nothing),
        cmocka_unit_test(only_a_request_made_after_the_break_clears_suspicion),
        cmocka_unit_test(an_outrun_path_is_down_once_fenced_and_its_posts_are_back),
        cmocka_unit_test(a_path_needs_a_fence_only_if_it_was_used),
        cmocka_unit_test(each_fence_is_owed_once),
        cmocka_unit_test(answers_that_keep_passing_a_post_lead_to_a_restart),
        cmocka_unit_test(refusals_after_a_break_call_for_a_messenger),
        cmocka_unit_test(a_slow_first_connection_is_left_alone_for_half_the_timeout),
        cmocka_unit_test(long_silence_ends_in_a_restart_only_if_a_messenger_arrives),
        cmocka_unit_test(a_request_that_fails_late_leads_to_another_restart),
        cmocka_unit_test(a_path_that_is_down_gets_a_messenger_only_when_it_is_needed),
        cmocka_unit_test(an_idle_path_gets_a_messenger_before_the_peer_is_given_up),
        cmocka_unit_test(numbers_are_widened_across_both_wraps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

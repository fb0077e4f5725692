/* Who looks at the network, and when. */
#include "stage.h"

#include "base/settings.h"
#include "support/unit.h"

static void start_with_parked_threads(void) {
    start(false);
    start_threads();
}

/* An alarm that rings before the program is out is spent, as it may be on a loaded machine. */
static void leave_until_watched(void) {
    for (;;) {
        weft_alarm_renew(&worker.progress_threads.alarm);
        wait_for_rounds(1);
        weft_worker_leave(&worker);
        for (int naps = 0; naps < 1000 && !stage.is_watched; naps++) nap();
        if (stage.is_watched) return;
        weft_worker_enter(&worker);
    }
}

static void the_network_is_watched_once_the_program_has_left(void **state) {
    (void)state;
    start_with_parked_threads();
    leave_until_watched();
}

static void a_program_that_polls_stops_paying_for_the_alarm(void **state) {
    (void)state;
    start_with_parked_threads();
    const struct weft_alarm *alarm = &worker.progress_threads.alarm;
    while (alarm->budget > 0) wait_for_rounds(1);
    wait_for_rounds(1);
    assert_int_equal(alarm->deadline, 0);
}

static void serve_an_event(void) {
    stage.events = 1;
    stage.is_woken = true;
    while (stage.events > 0 || !stage.is_watched) nap();
}

static void a_thread_that_stays_for_a_transfer_renews_the_alarm(void **state) {
    (void)state;
    start_with_parked_threads();
    leave_until_watched();
    weft_worker_enter(&worker);
    worker.progress_threads.alarm.budget = 0;
    stage.is_busy = true;
    weft_worker_leave(&worker);
    serve_an_event();
    weft_worker_enter(&worker);
    assert_true(worker.progress_threads.alarm.budget > 0);
}

static atomic_uint steps;

/* Its second step is possible only some polls after its first. */
static bool take_step(struct weft_task *task) {
    if (++steps == 5) weft_task_remove(&worker, task);
    return steps == 1;
}

static void a_thread_stays_for_the_next_step_of_a_task(void **state) {
    (void)state;
    static struct weft_task task = {.run = take_step};
    start_with_parked_threads();
    leave_until_watched();
    weft_worker_enter(&worker);
    weft_task_add(&worker, &task);
    /* A turn that does not stay makes two polls. On a loaded machine a stay may run out. */
    while (steps < 5) {
        steps = 0;
        weft_worker_leave(&worker);
        stage.is_woken = true;
        for (int naps = 0; naps < 1000 && steps < 5; naps++) nap();
        weft_worker_enter(&worker);
    }
}

static void a_wait_for_the_network_takes_it_back(void **state) {
    (void)state;
    start_with_parked_threads();
    leave_until_watched();
    weft_worker_enter(&worker);
    wait_for_rounds(2);
    assert_true(worker.progress_threads.network_is_watched);
    weft_expect_network(&worker);
    wait_for_rounds(2);
    while (stage.is_watched) nap();
}

static void a_crowded_rank_seldom_reads_a_network_that_it_does_not_use(void **state) {
    (void)state;
    enum { POLLS = 80 };
    start(true);
    weft_worker_leave(&worker);
    assert_true(weft_worker_try_claim(&worker));
    weft_poll_in_background(&worker);
    weft_worker_unclaim(&worker);
    assert_int_equal(stage.network_polls, 1);

    weft_worker_enter(&worker);
    wait_for_rounds(POLLS);
    assert_in_range(stage.network_polls, 2, POLLS / 4);
    for (stage.events = 1; stage.events > 0;) weft_poll(&worker);
    stage.network_polls = 0;
    wait_for_rounds(POLLS);
    assert_int_equal(stage.network_polls, POLLS);
}

static bool unpark_all(void *unused, bool will_sleep) {
    (void)unused;
    bool any = false;
    for (int peer = 0; peer < RANKS; peer++)
        any |= will_sleep ? weft_unpark_if_computing(&worker, peer)
                          : weft_unpark_if_overlapping(&worker, peer);
    return any;
}

/* The neighbour answers its first unpark, and parks again. */
static bool has_unparked_twice(void *answered) {
    if (stage.neighbour_unparks == 1 && !*(bool *)answered) {
        *(bool *)answered = true;
        stage.events = 1;
    }
    return stage.neighbour_unparks == 2;
}

static void a_wait_unparks_its_peers_at_each_stall(void **state) {
    (void)state;
    start(false);
    stage.peers_overlap = true;
    struct weft_waiter waiter = {has_unparked_twice, .context = &(bool){false},
                                 .unpark_peers = unpark_all};
    assert_int_equal(weft_await(&worker, &waiter), WEFT_OK);
    assert_false(stage.is_unparked);
}

static bool count_stall(void *stalls, bool will_sleep) {
    ++*(int *)stalls;
    return unpark_all(NULL, will_sleep);
}

static bool has_stalled_often(void *stalls) { return *(int *)stalls >= 10; }

static void a_peer_that_is_only_late_is_left_alone_until_the_wait_sleeps(void **state) {
    (void)state;
    start(false);
    int stalls = 0;
    struct weft_waiter waiter = {has_stalled_often, .context = &stalls,
                                 .unpark_peers = count_stall};
    assert_int_equal(weft_await(&worker, &waiter), WEFT_OK);
    assert_int_equal(stage.neighbour_unparks, 0);
    weft_settings.spin_time = 0;
    stalls = 9;
    assert_int_equal(weft_await(&worker, &waiter), WEFT_OK);
    assert_int_equal(stage.neighbour_unparks, 1);
}

/* Counts its calls before a sleep. The first of all finds a peer, and ends the spinning. */
static bool unpark_and_tire(void *last_calls, bool will_sleep) {
    *(int *)last_calls += will_sleep;
    weft_settings.spin_time = 0;
    return true;
}

static bool is_positive(void *count) { return *(int *)count > 0; }

static void an_earlier_unpark_does_not_replace_the_one_before_a_sleep(void **state) {
    (void)state;
    start(false);
    int last_calls = 0;
    struct weft_waiter waiter = {is_positive, .context = &last_calls,
                                 .unpark_peers = unpark_and_tire};
    assert_int_equal(weft_await(&worker, &waiter), WEFT_OK);
    assert_int_equal(last_calls, 1);
}

static void peers_see_whether_operations_are_under_way(void **state) {
    (void)state;
    start(false);
    weft_overlap_begin(&worker);
    assert_int_equal(activity, WEFT_COMPUTING_IN_OVERLAP);
    wait_for_rounds(1);
    assert_int_equal(activity, WEFT_COMPUTING_IN_OVERLAP);
    weft_overlap_end(&worker);
    wait_for_rounds(1);
    assert_int_equal(activity, WEFT_COMPUTING);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(the_network_is_watched_once_the_program_has_left, stop),
        cmocka_unit_test_teardown(a_program_that_polls_stops_paying_for_the_alarm, stop),
        cmocka_unit_test_teardown(a_thread_that_stays_for_a_transfer_renews_the_alarm, stop),
        cmocka_unit_test_teardown(a_thread_stays_for_the_next_step_of_a_task, stop),
        cmocka_unit_test_teardown(a_wait_for_the_network_takes_it_back, stop),
        cmocka_unit_test_teardown(a_crowded_rank_seldom_reads_a_network_that_it_does_not_use, stop),
        cmocka_unit_test_teardown(a_wait_unparks_its_peers_at_each_stall, stop),
        cmocka_unit_test_teardown(a_peer_that_is_only_late_is_left_alone_until_the_wait_sleeps,
                                  stop),
        cmocka_unit_test_teardown(an_earlier_unpark_does_not_replace_the_one_before_a_sleep, stop),
        cmocka_unit_test_teardown(peers_see_whether_operations_are_under_way, stop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

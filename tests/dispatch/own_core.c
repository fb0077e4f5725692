/* A rank that owns its core, on a network with RDMA in hardware. */
#include "stage.h"

#include "base/clock.h"
#include "base/settings.h"
#include "support/unit.h"

#include <sys/timerfd.h>
#include <time.h>

/* More than a wait makes before it first looks at the clock. */
enum { MANY_ROUNDS = 200, MILLISECOND = 1000000 };

static struct weft_watchdog *const watchdog = &worker.progress_threads.watchdog;

/* `setting` may be null. A wait has spun for long enough at once, and the alarm is spent. */
static void start_on(bool has_hardware, bool oversubscribed, char *setting) {
    assert_int_equal(weft_settings_load_from((char *[]){setting, NULL}), WEFT_OK);
    start(oversubscribed);
    network.can.hardware_rdma = has_hardware;
    weft_settings.spin_time = 0;
    start_threads();
    worker.progress_threads.alarm.budget = 0;
}

static void start_dedicated(void) { start_on(true, false, NULL); }

static void wait_until(bool (*done)(void *context), void *context) {
    assert_int_equal(weft_await(&worker, &(struct weft_waiter){done, .context = context}), WEFT_OK);
}

/* As if the machine had nothing else to run. */
static bool is_set_on_idle_machine(void *flag) {
    worker.waits.debt_ends = 0;
    return *(atomic_bool *)flag;
}

/* Grows by the time in which this thread does not run. */
static uint64_t time_lost(void) {
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return weft_clock_ns() - (uint64_t)used.tv_sec * 1000000000U - (uint64_t)used.tv_nsec;
}

static bool has_slept_or_passed(void *end) {
    return stage.program_sleeps > 0 || weft_clock_ns() > *(uint64_t *)end;
}

static void a_wait_sleeps_only_after_it_has_lost_its_core(void **state) {
    (void)state;
    start_dedicated();
    uint64_t before = time_lost();
    wait_until(has_slept_or_passed, &(uint64_t){weft_clock_ns() + 20 * (uint64_t)MILLISECOND});
    assert_true(stage.program_sleeps == 0 || time_lost() > before + 3 * (uint64_t)MILLISECOND);
}

static bool lose_core_until_asleep(void *unused) {
    (void)unused;
    nap();
    return stage.program_sleeps > 0;
}

static void a_wait_that_keeps_losing_its_core_sleeps_for_a_while(void **state) {
    (void)state;
    start_dedicated();
    wait_until(lose_core_until_asleep, NULL);
    worker.waits.waiters = 1;
    assert_true(weft_core_may_poll(&worker, weft_clock_ns() + 500 * (uint64_t)MILLISECOND));
}

static bool has_slept_without_debt(void *rounds) {
    worker.waits.debt_ends = 0;
    return stage.program_sleeps > 0 || --*(int *)rounds < 0;
}

static bool waits_sleep(void) {
    wait_until(has_slept_without_debt, &(int){MANY_ROUNDS});
    return stage.program_sleeps > 0;
}

static void other_ranks_sleep_and_look_as_ever(void **state) {
    static const struct {
        bool has_hardware, oversubscribed;
        char *setting;
        bool sleeps, has_watchdog;
    } cases[] = {{true, false, NULL, false, true},
                 {false, false, NULL, true, false},
                 {true, true, NULL, true, false},
                 {true, false, "WEFT_SPIN_TIME=200us", true, true},
                 {true, false, "WEFT_HELPER_DELAY=1ms", false, false}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        start_on(cases[i].has_hardware, cases[i].oversubscribed, cases[i].setting);
        assert_int_equal(waits_sleep(), cases[i].sleeps);
        assert_int_equal(weft_watchdog_is_running(watchdog), cases[i].has_watchdog);
        stop(state);
    }
}

static void a_second_waiting_thread_sleeps(void **state) {
    (void)state;
    start_dedicated();
    worker.waits.waiters = 1;
    assert_true(waits_sleep());
}

static void *claim_once(void *has_claimed) {
    while (!weft_worker_try_claim(&worker)) nap();
    *(atomic_bool *)has_claimed = true;
    weft_worker_unclaim(&worker);
    return NULL;
}

/* As the thread that ends the job must. */
static void another_thread_can_claim_the_lock_from_a_polling_wait(void **state) {
    (void)state;
    start_dedicated();
    atomic_bool has_claimed = false;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, claim_once, &has_claimed), 0);
    wait_until(is_set_on_idle_machine, &has_claimed);
    pthread_join(thread, NULL);
    assert_int_equal(stage.program_sleeps, 0);
}

static void note_report(void *has_reported, char *text, size_t size) {
    (void)text, (void)size;
    *(atomic_bool *)has_reported = true;
}

static bool note_last_unpark(void *has_unparked, bool will_sleep) {
    if (will_sleep) *(atomic_bool *)has_unparked = true;
    return true;
}

static void a_polling_wait_does_what_is_due_before_a_sleep(void **state) {
    (void)state;
    start_dedicated();
    atomic_bool has_reported = false, has_unparked = false;
    weft_settings.report_wait = MILLISECOND;
    struct weft_waiter reporting = {is_set_on_idle_machine, note_report, .context = &has_reported};
    assert_int_equal(weft_await(&worker, &reporting), WEFT_OK);
    weft_settings.report_wait = 0;
    struct weft_waiter unparking = {is_set_on_idle_machine, .context = &has_unparked,
                                    .unpark_peers = note_last_unpark};
    assert_int_equal(weft_await(&worker, &unparking), WEFT_OK);
    assert_int_equal(stage.program_sleeps, 0);
}

static void the_node_thread_parks_for_good_only_while_a_ring_is_to_come(void **state) {
    (void)state;
    start_dedicated();
    assert_int_equal(stage.park_timeout, weft_settings.helper_delay);
    wait_for_rounds(1);
    stage.park_timeout = 0;
    stage.is_unparked = true;
    while (stage.park_timeout == 0) nap();
    assert_int_equal(stage.park_timeout, WEFT_FOREVER);
}

static void waits_push_the_watchdog_back_unless_a_thread_sleeps(void **state) {
    (void)state;
    start_dedicated();
    wait_for_rounds(1);
    uint64_t first = watchdog->deadline, soon_before = first - weft_settings.helper_delay;
    wait_for_rounds(1);
    assert_int_equal(watchdog->deadline, first);
    worker.waits.sleepers = 1;
    weft_watchdog_postpone(&worker, soon_before);
    assert_int_equal(watchdog->deadline, first);
    worker.waits.sleepers = 0;
    weft_watchdog_postpone(&worker, soon_before);
    assert_int_equal(watchdog->deadline, soon_before + weft_longest_park());
}

static void one_ring_hands_over_and_no_look_follows(void **state) {
    (void)state;
    start_dedicated();
    weft_ensure_progress(&worker);
    wait_for_rounds(1);
    /* Only now does the timer run out, so that the ring cannot find the program inside. */
    weft_worker_leave(&worker);
    struct itimerspec at_once = {.it_value.tv_nsec = 1};
    assert_int_equal(timerfd_settime(watchdog->fd, 0, &at_once, NULL), 0);
    while (!stage.is_watched || stage.sleep_timeout == 0) nap();
    assert_int_equal(stage.own_unparks, 1);
    assert_int_equal(stage.sleep_timeout, WEFT_FOREVER);

    /* New work starts the timer, and wakes nobody. */
    weft_worker_enter(&worker);
    watchdog->deadline = 0;
    weft_ensure_progress(&worker);
    assert_true(weft_watchdog_is_running(watchdog));
    assert_int_equal(stage.own_unparks, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_wait_sleeps_only_after_it_has_lost_its_core, stop),
        cmocka_unit_test_teardown(a_wait_that_keeps_losing_its_core_sleeps_for_a_while, stop),
        cmocka_unit_test(other_ranks_sleep_and_look_as_ever),
        cmocka_unit_test_teardown(a_second_waiting_thread_sleeps, stop),
        cmocka_unit_test_teardown(another_thread_can_claim_the_lock_from_a_polling_wait, stop),
        cmocka_unit_test_teardown(a_polling_wait_does_what_is_due_before_a_sleep, stop),
        cmocka_unit_test_teardown(the_node_thread_parks_for_good_only_while_a_ring_is_to_come,
                                  stop),
        cmocka_unit_test_teardown(waits_push_the_watchdog_back_unless_a_thread_sleeps, stop),
        cmocka_unit_test_teardown(one_ring_hands_over_and_no_look_follows, stop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The processor time of a call, when something that it has nothing to do with is ten times larger.
 */
#include "script.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { FEW = 1000, MANY = 10 * FEW, CALLS = 20000, TRIES = 3, MARGIN = 4 };

static double processor_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* `measure` returns the seconds of one call. */
static void expect_flat(double (*measure)(int count)) {
    double least[] = {1, 1};
    for (int i = 0; i < 2 * TRIES; i++) {
        script_start(NULL);
        double seconds = measure(i % 2 ? MANY : FEW);
        if (seconds < least[i % 2]) least[i % 2] = seconds;
        script_stop(NULL);
    }
    printf("%.0f ns with %d, %.0f ns with %d\n", 1e9 * least[0], FEW, 1e9 * least[1], MANY);
    assert_true(least[1] < MARGIN * least[0]);
}

static double time_calls(weft_status (*call)(weft_window *window)) {
    OK(call(window)); /* the first may have real work to do */
    double start = processor_time();
    for (int i = 0; i < CALLS; i++) OK(call(window));
    return (processor_time() - start) / CALLS;
}

static void put_to_all(int count, bool flushes) {
    window = rank_make_window(WEFT_WINDOW_CREATED, count, 8, false);
    OK(weft_lock_all(window, WEFT_NO_CHECK));
    for (int rank = RANKS; rank < count; rank++) {
        OK(weft_put(window, rank, 0, buffers[0], 8));
        weft_worker_enter(window->worker);
        weft_channel_close_with(window->targets[rank].channel, flushes ? WEFT_FLAG_ANSWER : 0);
        answer_fragments(window, rank);
        weft_worker_leave(window->worker);
    }
}

static double flush_among_flushed_targets(int count) {
    put_to_all(count, true);
    return time_calls(weft_flush_all);
}

static double flush_locally_among_unflushed_targets(int count) {
    put_to_all(count, false);
    return time_calls(weft_flush_local_all);
}

static weft_status post_and_start(weft_window *of) {
    int self = 0;
    OK(weft_post(of, NULL, 0, 0));
    OK(weft_start(of, &self, 1, WEFT_NO_CHECK));
    OK(weft_complete(of));
    memset(of->targets[0].channel->endpoint->credits, 2, WEFT_CREDITED_LANES);
    return weft_post_wait(of);
}

static double post_among_ranks(int count) {
    window = rank_make_window(WEFT_WINDOW_CREATED, count, 8, false);
    return time_calls(post_and_start);
}

static weft_status make_and_free_a_window(weft_window *other) {
    weft_window *made = rank_make_window(WEFT_WINDOW_DYNAMIC, RANKS, 0, false);
    weft_worker_enter(other->worker);
    weft_window_destroy(made);
    weft_worker_leave(other->worker);
    return WEFT_OK;
}

static double make_a_window_among_windows(int count) {
    for (int i = 0; i < count; i++) rank_make_window(WEFT_WINDOW_DYNAMIC, RANKS, 0, false);
    return time_calls(make_and_free_a_window);
}

/* The post never comes, so all of them stay pending. */
static double start_a_request_among_requests(int count) {
    int target = TARGET;
    weft_shape word = {8, NULL};
    weft_request *request;
    OK(weft_start(window, &target, 1, 0));
    double start = processor_time();
    for (int i = 0; i < count; i++) {
        OK(weft_get_shaped(window, TARGET, 0, word, buffers[0], word, &request));
        OK(weft_progress());
    }
    return (processor_time() - start) / count;
}

static void flushes_of_all_targets(void **state) {
    (void)state;
    expect_flat(flush_among_flushed_targets);
    expect_flat(flush_locally_among_unflushed_targets);
}

static void posts_windows_and_requests(void **state) {
    (void)state;
    expect_flat(post_among_ranks);
    expect_flat(make_a_window_among_windows);
    expect_flat(start_a_request_among_requests);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flushes_of_all_targets),
        cmocka_unit_test(posts_windows_and_requests),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

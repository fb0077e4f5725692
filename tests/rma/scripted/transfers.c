/* What waits for what: for order, for remote completion, and for departure. */
#include "base/settings.h"
#include "script.h"

static void put_large(size_t slot, size_t buffer) {
    OK(weft_put(window, TARGET, slot * LARGE, buffers[buffer], LARGE));
}

static void finish_transfers(void) {
    wire.holds_transfers = false;
    while (wire.transfers > 0) OK(weft_progress());
}

/* Leaves the epoch open, since nobody would answer. */
static int finish(void **state) {
    wire.holds_transfers = false;
    weft_worker_enter(window->worker);
    struct weft_channel *channel = window->targets[TARGET].channel;
    if (channel) OK(weft_access_drain(channel));
    weft_worker_leave(window->worker);
    return script_stop(state);
}

static void the_usual_streams_never_wait(void **state) {
    (void)state;
    wire.holds_transfers = true;
    OK(weft_lock_all(window, WEFT_NO_CHECK));
    for (size_t i = 0; i < 12; i++) {
        put_large(0, 0);
        put_large(10 + 2 * i, 1);
        OK(weft_put(window, TARGET, (11 + 2 * i) * LARGE, buffers[2], 8));
        OK(weft_get(window, TARGET, LARGE, buffers[10 + i], LARGE));
        OK(weft_progress());
    }
    OK(weft_get(window, TARGET, LARGE, buffers[3], 8));
    OK(weft_progress());
    OK(weft_get(window, TARGET, LARGE, buffers[4], LARGE));
    assert_int_equal(wire.transfers, 3 * 12 + 1);
    assert_int_equal(wire.frames, 12 + 1);
}

static void a_put_of_other_bytes_waits_unless_order_is_free(void **state) {
    (void)state;
    OK(weft_lock_all(window, WEFT_NO_CHECK));
    put_large(0, 0);
    put_large(0, 1);
    assert_int_equal(wire.transfers, 1);
    wire.network.can.orders_transfers = true;
    put_large(0, 2);
    assert_int_equal(wire.transfers, 2);
    wire.network.can.orders_transfers = false;
    window->is_unordered = true;
    OK(weft_put(window, TARGET, 0, buffers[0], 8));
    put_large(0, 3);
    assert_int_equal(wire.transfers, 3);
    assert_int_equal(wire.started[WEFT_DIRECT_PUT], 4);
}

/* After a local flush or a request, the buffer may hold other bytes than the put on its way. */
static void a_buffer_that_was_given_back_is_no_repeat(void **state) {
    (void)state;
    weft_shape block = {LARGE, NULL};
    weft_request *request;
    wire.network.can.puts_complete_remotely = false;
    OK(weft_lock_all(window, WEFT_NO_CHECK));
    put_large(0, 0);
    finish_transfers();
    put_large(0, 0);
    assert_int_equal(wire.started[WEFT_DIRECT_FLUSH], 0);
    OK(weft_flush_local(window, TARGET));
    OK(weft_put_shaped(window, TARGET, 0, block, buffers[0], block, &request));
    assert_int_equal(wire.started[WEFT_DIRECT_FLUSH], 1);
    OK(weft_wait(&request, NULL));
    put_large(0, 0);
    assert_int_equal(wire.started[WEFT_DIRECT_FLUSH], 2);
}

static void a_fragment_stays_behind_a_put_until_that_is_visible(void **state) {
    (void)state;
    wire.holds_transfers = true;
    wire.network.can.puts_complete_remotely = false;
    OK(weft_lock_all(window, WEFT_NO_CHECK));
    put_large(0, 0);
    OK(weft_put(window, TARGET, 8, buffers[1], 8));
    OK(weft_progress());
    assert_int_equal(wire.frames, 0);
    assert_int_equal(wire.started[WEFT_DIRECT_FLUSH], 1);
    finish_transfers();
    assert_int_equal(wire.frames, 1);
}

static void only_remote_completion_takes_a_flush_transfer(void **state) {
    (void)state;
    OK(weft_lock_all(window, WEFT_NO_CHECK));
    put_large(0, 0);
    OK(weft_flush(window, TARGET));
    wire.network.can.puts_complete_remotely = false;
    OK(weft_get(window, TARGET, 0, buffers[0], LARGE));
    OK(weft_flush(window, TARGET));
    put_large(0, 0);
    OK(weft_flush_local(window, TARGET));
    assert_int_equal(wire.started[WEFT_DIRECT_FLUSH], 0);
    OK(weft_flush(window, TARGET));
    assert_int_equal(wire.started[WEFT_DIRECT_FLUSH], 1);
    for (size_t i = 0; i < SLOTS; i++) put_large(i, i);
    OK(weft_unlock_all(window));
    assert_in_range(wire.started[WEFT_DIRECT_FLUSH], 2, SLOTS / 10);
    assert_int_equal(wire.transfers + wire.frames, 0);
}

static void hold_frames(void) {
    assert_int_equal(wire.polls_until_sent, 0);
    wire.polls_until_sent = 20;
}

/* Has TARGET queue for this rank's own lock. */
static void queue_for_own_lock(void) {
    struct weft_fragment_header header = {window->number, window->number,
                                          .flags = WEFT_FLAG_LOCK | WEFT_FLAG_ANSWER};
    assert_int_equal(rank_deliver(TARGET, WEFT_KIND_FRAGMENT, &header, sizeof header),
                     WEFT_HANDLED);
}

static void without_progress_threads_calls_wait_for_departure(void **state) {
    (void)state;
    int target = TARGET;
    weft_shape word = {8, NULL};
    weft_request *request;
    weft_settings.helper = false;
    OK(weft_lock_all(window, WEFT_NO_CHECK));
    hold_frames();
    OK(weft_put_signal(window, TARGET, 8, buffers[0], 8, 0, 1, WEFT_SUM));
    hold_frames();
    OK(weft_put_shaped(window, TARGET, 0, word, buffers[0], word, &request));
    OK(weft_wait(&request, NULL));
    window = rank_make_window(WEFT_WINDOW_CREATED, RANKS, 8, false);
    OK(weft_lock(window, 0, WEFT_LOCK_EXCLUSIVE, 0));
    queue_for_own_lock();
    hold_frames();
    OK(weft_unlock(window, 0));
    hold_frames();
    OK(weft_post(window, &target, 1, 0));
    OK(weft_start(window, &target, 1, WEFT_NO_CHECK));
    hold_frames();
    OK(weft_complete(window));
    assert_int_equal(wire.polls_until_sent, 0);
    assert_int_equal(wire.frames, 6);
}

/* The send waits for its departure, which stalls its endpoint. */
static void an_unlock_that_grants_nothing_waits_for_no_departure(void **state) {
    (void)state;
    weft_request *send;
    weft_settings.helper = false;
    hold_frames();
    OK(weft_send_start(weft_world(), OTHER, 0, buffers[0], 8, NULL, 0, &send));
    OK(weft_lock(window, 0, WEFT_LOCK_EXCLUSIVE, 0));
    OK(weft_unlock(window, 0));
    OK(weft_lock_all(window, 0));
    OK(weft_unlock_all(window));
    assert_int_not_equal(wire.polls_until_sent, 0);
    OK(weft_wait(&send, NULL));
}

static void an_unlock_waits_for_a_grant_that_is_queued(void **state) {
    (void)state;
    weft_settings.helper = false;
    OK(weft_lock(window, 0, WEFT_LOCK_EXCLUSIVE, 0));
    wire.is_full = true;
    queue_for_own_lock();
    wire.is_full = false;
    OK(weft_unlock(window, 0));
    assert_int_equal(wire.frames, 2);
}

#define TRANSFER_SCRIPT(test) cmocka_unit_test_setup_teardown(test, script_start, finish)

int main(void) {
    const struct CMUnitTest tests[] = {
        TRANSFER_SCRIPT(the_usual_streams_never_wait),
        TRANSFER_SCRIPT(a_put_of_other_bytes_waits_unless_order_is_free),
        TRANSFER_SCRIPT(a_buffer_that_was_given_back_is_no_repeat),
        TRANSFER_SCRIPT(a_fragment_stays_behind_a_put_until_that_is_visible),
        TRANSFER_SCRIPT(only_remote_completion_takes_a_flush_transfer),
        TRANSFER_SCRIPT(without_progress_threads_calls_wait_for_departure),
        TRANSFER_SCRIPT(an_unlock_that_grants_nothing_waits_for_no_departure),
        TRANSFER_SCRIPT(an_unlock_waits_for_a_grant_that_is_queued),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* A wait for a lock fails when a peer is lost, and leaves nothing held. The rank runs on mock
 * transports, and the test acts for its neighbour in their shared memory. */
#include "base/settings.h"
#include "fuzz/rank.h"
#include "fuzz/wire.h"
#include "rma/lock/lock.h"
#include "support/unit.h"

enum { NEIGHBOUR = 1 };

static void go_on(const struct weft_endpoint *endpoint) { (void)endpoint; }

/* A transport reports a loss only while it is polled. */
static bool cut_the_wire(struct weft_task *task) {
    weft_task_remove(weft_call_worker(), task);
    wire.network.lose(wire.network.owner, REMOTE_RANK, "the test has cut the wire");
    return true;
}

static weft_window *lose_a_peer(void) {
    rank_start(0);
    struct weft_worker *worker = weft_call_worker();
    weft_worker_enter(worker);
    weft_window *window = weft_window_find(worker, SHARED);
    struct weft_task cut = {.run = cut_the_wire};
    worker->on_loss = go_on;
    weft_task_add(worker, &cut);
    weft_worker_leave(worker);
    assert_int_equal(weft_progress(), WEFT_OK);
    return window;
}

static void expect_nothing_held(weft_window *window) {
    assert_int_equal(weft_exclusive_locks(window), 0);
    assert_int_equal(weft_own_part(window)->guard->lock, 0);
    assert_int_equal(weft_lock(window, 0, WEFT_LOCK_SHARED, 0), WEFT_OK);
    assert_int_equal(weft_unlock(window, 0), WEFT_OK);
    assert_int_equal(weft_unlock(window, NEIGHBOUR), WEFT_ERR_EPOCH);
    rank_stop();
}

static void a_wait_in_the_queue_fails(void **state) {
    (void)state;
    weft_window *window = lose_a_peer();
    assert_true(weft_lock_try(&window->targets[NEIGHBOUR].guard->lock, true));
    assert_int_equal(weft_lock(window, NEIGHBOUR, WEFT_LOCK_EXCLUSIVE, 0), WEFT_ERR_NETWORK);
    assert_int_equal(weft_lock_all(window, 0), WEFT_ERR_NETWORK);
    expect_nothing_held(window);
}

static void a_wait_at_the_gate_fails(void **state) {
    (void)state;
    weft_window *window = lose_a_peer();
    weft_settings.lock_gate = true;
    weft_count_exclusive_locks(&window->targets[NEIGHBOUR].guard->gate_flags, 1);
    assert_int_equal(weft_lock_all(window, 0), WEFT_ERR_NETWORK);
    assert_int_equal(weft_lock(window, 0, WEFT_LOCK_EXCLUSIVE, 0), WEFT_ERR_NETWORK);
    expect_nothing_held(window);
}

static void a_wait_for_a_deferred_lock_fails_once(void **state) {
    (void)state;
    weft_window *window = lose_a_peer();
    weft_window *other = weft_window_find(window->worker, CREATED);
    assert_int_equal(weft_unlock(other, REMOTE_RANK), WEFT_ERR_NETWORK);
    assert_int_equal(weft_lock(other, REMOTE_RANK, WEFT_LOCK_SHARED, 0), WEFT_OK);
    assert_int_equal(weft_lock(window, 0, WEFT_LOCK_SHARED, 0), WEFT_ERR_NETWORK);
    expect_nothing_held(window);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wait_in_the_queue_fails),
        cmocka_unit_test(a_wait_at_the_gate_fails),
        cmocka_unit_test(a_wait_for_a_deferred_lock_fails_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

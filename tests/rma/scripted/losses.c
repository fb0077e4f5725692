/* What depends on a lost peer fails, and nothing else does. */
#include "dispatch/task.h"
#include "rma/window/directory.h"
#include "script.h"

#include <string.h>

#define LOST(call) expect_loss(call)

static void expect_loss(weft_status status) {
    assert_int_equal(status, WEFT_ERR_NETWORK);
    assert_non_null(strstr(weft_error_detail(), "the wire is cut"));
}

/* Late enough that the next wait is under way. */
static void lose_target_soon(void) {
    wire.peer_to_lose = TARGET;
    wire.polls_until_loss = 50;
}

static void expect_no_fragment_left(void) {
    assert_int_equal(weft_call_worker()->rma->fragments.bytes_in_use, 0);
}

static weft_request *start_get(int rank, size_t slot, size_t bytes) {
    weft_request *request;
    weft_shape shape = {bytes, NULL};
    OK(weft_get_shaped(window, rank, slot * LARGE, shape, buffers[slot], shape, &request));
    return request;
}

static void flushes_and_requests_fail(void **state) {
    (void)state;
    wire.holds_transfers = true;
    OK(weft_lock_all(window, WEFT_NO_CHECK));
    weft_request *requests[] = {start_get(TARGET, 0, 8), start_get(TARGET, 1, LARGE)};
    OK(weft_put(window, TARGET, 2 * LARGE, buffers[2], LARGE));
    OK(weft_put(window, TARGET, 2 * LARGE, buffers[3], 8));
    lose_target_soon();
    LOST(weft_flush(window, TARGET));
    assert_int_equal(wire.transfers, 0);
    for (int i = 0; i < 2; i++) LOST(weft_wait(&requests[i], NULL));
    LOST(weft_flush_local(window, TARGET));
    LOST(weft_flush_all(window));
    LOST(weft_flush_local_all(window));
    for (size_t bytes = 8; bytes <= LARGE; bytes *= 8) {
        LOST(weft_put(window, TARGET, 0, buffers[0], bytes));
        LOST(weft_put_signal(window, TARGET, 8, buffers[0], bytes, 0, 1, WEFT_SUM));
        requests[0] = start_get(TARGET, 0, bytes);
        LOST(weft_wait(&requests[0], NULL));
    }
    LOST(weft_unlock_all(window));
    expect_no_fragment_left();
}

static void other_targets_go_on(void **state) {
    (void)state;
    OK(weft_lock(window, TARGET, WEFT_LOCK_EXCLUSIVE, 0));
    OK(weft_put(window, TARGET, 0, buffers[0], 8));
    lose_target_soon();
    LOST(weft_unlock(window, TARGET));
    assert_int_equal(weft_unlock(window, TARGET), WEFT_ERR_EPOCH);
    OK(weft_lock_all(window, WEFT_NO_CHECK));
    weft_request *request = start_get(OTHER, 0, LARGE);
    OK(weft_flush_all(window));
    OK(weft_wait(&request, NULL));
    OK(weft_unlock_all(window));
    LOST(weft_lock(window, TARGET, WEFT_LOCK_SHARED, WEFT_LOCK_NOW));
    LOST(weft_unlock(window, TARGET));
    expect_no_fragment_left();
}

/* Each of these calls takes the thread's deferred lock first, here that of another window. */
static void fail_to_take_a_deferred_lock(int way) {
    weft_window *other = rank_make_window(WEFT_WINDOW_CREATED, RANKS, 8, false);
    OK(way < 3 ? weft_lock(other, 0, WEFT_LOCK_EXCLUSIVE, 0) : weft_lock_all(other, WEFT_NO_CHECK));
    OK(weft_lock(window, TARGET, WEFT_LOCK_EXCLUSIVE, 0));
    if (way == 0) LOST(weft_flush(other, 0));
    if (way == 1) LOST(weft_flush_all(other));
    if (way < 2) OK(weft_unlock(other, 0));
    if (way == 2) LOST(weft_unlock(other, 0));
    if (way == 3) LOST(weft_unlock_all(other));
    LOST(weft_unlock(window, TARGET));
    OK(weft_lock(other, 0, WEFT_LOCK_EXCLUSIVE, 0));
    OK(weft_unlock(other, 0));
}

static void a_deferred_lock_fails_the_call_that_takes_it(void **state) {
    (void)state;
    lose_target_soon();
    for (int way = 0; way < 4; way++) fail_to_take_a_deferred_lock(way);
}

/* The result's layout is held until the last piece, so a sanitizer would see it leak. */
static void an_operation_that_waits_for_room_fails(void **state) {
    (void)state;
    weft_layout *spaced;
    size_t count = sizeof buffers / 16;
    OK(weft_layout_resized(weft_layout_of(WEFT_INT64), 0, 16, &spaced));
    OK(weft_lock_all(window, WEFT_NO_CHECK));
    lose_target_soon();
    LOST(weft_get_shaped(window, TARGET, 0, (weft_shape){8 * count, NULL}, buffers,
                         (weft_shape){count, spaced}, NULL));
    LOST(weft_unlock_all(window));
    OK(weft_layout_free(&spaced));
    expect_no_fragment_left();
}

static void a_put_that_waits_for_a_transfer_fails(void **state) {
    (void)state;
    wire.holds_transfers = true;
    wire.network.can.puts_complete_remotely = false;
    OK(weft_lock_all(window, WEFT_NO_CHECK));
    OK(weft_put(window, TARGET, 0, buffers[0], LARGE));
    lose_target_soon();
    LOST(weft_put(window, TARGET, 0, buffers[1], LARGE));
    LOST(weft_unlock_all(window));
}

static void a_dynamic_window_fails_too(void **state) {
    (void)state;
    window = rank_make_window(WEFT_WINDOW_DYNAMIC, RANKS, 0, false);
    OK(weft_lock_all(window, WEFT_NO_CHECK));
    weft_request *request = start_get(TARGET, 0, LARGE);
    lose_target_soon();
    LOST(weft_put(window, TARGET, 4096, buffers, sizeof buffers));
    LOST(weft_wait(&request, NULL));
    LOST(weft_unlock_all(window));
    expect_no_fragment_left();
}

static struct {
    bool is_registered;
    unsigned polls_until_answer;
} detaching;

static bool register_memory(struct weft_transport *transport, struct weft_memory memory,
                            struct weft_remote_memory *remote,
                            struct weft_registration **registration) {
    (void)transport, (void)memory, (void)remote, (void)registration;
    return detaching.is_registered = true;
}

static void deregister_memory(struct weft_transport *transport,
                              struct weft_registration *registration) {
    (void)transport, (void)registration;
    detaching.is_registered = false;
}

static bool answer_for_other(struct weft_task *task) {
    if (--detaching.polls_until_answer > 0) return false;
    assert_true(detaching.is_registered);
    struct weft_revocation_answer answer = {window->number, OTHER};
    assert_int_equal(
        weft_revocation_answered(weft_endpoint_to(window->worker, OTHER), &answer, sizeof answer),
        WEFT_HANDLED);
    weft_task_remove(window->worker, task);
    return true;
}

/* In the second round the peer is lost from the start. */
static void a_detach_waits_for_just_the_origins_that_are_left(void **state) {
    (void)state;
    static struct weft_transport_ops ops;
    static struct weft_task answerer = {.run = answer_for_other};
    ops = *wire.network.ops;
    ops.register_memory = register_memory;
    ops.deregister_memory = deregister_memory;
    wire.network.ops = &ops;
    wire.network.can.hardware_rdma = true;
    window = rank_make_window(WEFT_WINDOW_DYNAMIC, RANKS, 0, true);
    lose_target_soon();
    for (int round = 0; round < 2; round++) {
        OK(weft_window_attach(window, buffers, LARGE));
        window->directory->marks[TARGET] = window->directory->marks[OTHER] = 1;
        detaching.polls_until_answer = 100;
        weft_worker_enter(window->worker);
        weft_task_add(window->worker, &answerer);
        weft_worker_leave(window->worker);
        OK(weft_window_detach(window, buffers));
        assert_int_equal(detaching.polls_until_answer, 0);
        assert_false(detaching.is_registered);
    }
}

/* The other ranks go first, since the barrier would wait for them for ever. */
static void a_fence_fails(void **state) {
    (void)state;
    window->team = weft_world();
    weft_set_access(window, WEFT_ACCESS_FENCE);
    for (wire.peer_to_lose = 1; wire.peer_to_lose <= OTHER; wire.peer_to_lose += 2) {
        wire.polls_until_loss = 1;
        OK(weft_progress());
    }
    OK(weft_put(window, TARGET, 0, buffers[0], 8));
    lose_target_soon();
    LOST(weft_fence(window, WEFT_NO_SUCCEED));
    window->team = NULL;
    expect_no_fragment_left();
}

/* In the second round the peer is lost from the start. */
static void both_ends_of_a_start_epoch_fail(void **state) {
    (void)state;
    int target = TARGET;
    lose_target_soon();
    for (int round = 0; round < 2; round++) {
        OK(weft_post(window, &target, 1, 0));
        OK(weft_start(window, &target, 1, 0));
        if (round == 0) OK(weft_put(window, TARGET, 0, buffers[0], 8));
        LOST(weft_complete(window));
        LOST(weft_post_wait(window));
    }
    OK(weft_post(window, NULL, 0, 0));
    OK(weft_post_wait(window));
    expect_no_fragment_left();
}

static void a_wait_for_a_signal_fails(void **state) {
    (void)state;
    lose_target_soon();
    LOST(weft_signal_wait(window, 0, WEFT_EQUAL, 1, NULL));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRIPT(flushes_and_requests_fail),
        SCRIPT(other_targets_go_on),
        SCRIPT(a_deferred_lock_fails_the_call_that_takes_it),
        SCRIPT(an_operation_that_waits_for_room_fails),
        SCRIPT(a_put_that_waits_for_a_transfer_fails),
        SCRIPT(a_dynamic_window_fails_too),
        SCRIPT(a_detach_waits_for_just_the_origins_that_are_left),
        SCRIPT(a_fence_fails),
        SCRIPT(both_ends_of_a_start_epoch_fail),
        SCRIPT(a_wait_for_a_signal_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Rank 0 loses rank 1, in a job that goes on: what depended on rank 1 fails, and nothing else. */
#include "collective/collective.h"
#include "message/transfer.h"
#include "mock.h"
#include "request/state.h"
#include "support/unit.h"
#include "weft.h"

#include <string.h>

#define OK(call) assert_int_equal(call, WEFT_OK)
#define LOST(call) (assert_int_equal(call, WEFT_ERR_NETWORK), assert_names_the_cause())

enum { STREAMED = DIRECT_THRESHOLD / 2 };

static char data[2 * DIRECT_THRESHOLD];

static void assert_names_the_cause(void) {
    assert_non_null(strstr(weft_error_detail(), "the cable to rank 1 is cut"));
}

static void lose_rank_1_at_the_next_poll(void) {
    mock[1].is_stopped = true;
    mock[0].peer_to_lose = 1;
}

static void send_to_rank_0(struct weft_transfer *send, int rank, int tag, size_t bytes) {
    weft_team *world = mock[rank].worker->teams->world;
    *send = (struct weft_transfer){
        .entry.key = {world->id, tag, 0}, .team = world, .data = data, .bytes = bytes};
    weft_send_begin(send);
}

static weft_request *start_receive(int source, int tag, size_t bytes) {
    static char room[sizeof data];
    weft_request *request;
    OK(weft_receive_start(weft_world(), source, tag, room, bytes, NULL, &request));
    return request;
}

static weft_request *start_send(size_t bytes) {
    weft_request *request;
    OK(weft_send_start(weft_world(), 1, 0, data, bytes, NULL, 0, &request));
    return request;
}

static void sends_fail_in_every_stage(void **state) {
    (void)state;
    weft_request *announced = start_send(sizeof data);
    mock[0].has_no_room = true;
    weft_request *queued[] = {start_send(8), start_send(sizeof data)};
    lose_rank_1_at_the_next_poll();
    LOST(weft_send(weft_world(), 1, 0, data, 8));
    LOST(weft_wait(&announced, NULL));
    for (int i = 0; i < 2; i++) LOST(weft_wait(&queued[i], NULL));
    mock[0].has_no_room = false;
    LOST(weft_send(weft_world(), 1, 0, data, 8));
    OK(weft_send(weft_world(), 2, 0, data, 8));
    assert_int_equal(mock[0].losses, 1);
}

static void receives_fail_in_every_stage(void **state) {
    (void)state;
    enum { POSTED = 200 };
    static struct weft_transfer sends[5];
    static const size_t sizes[] = {sizeof data, STREAMED, sizeof data, 8};
    mock[0].holds_transfers = mock[1].is_stopped = true;
    weft_request *requests[POSTED + 3] = {start_receive(1, 0, sizeof data),
                                          start_receive(1, 1, STREAMED),
                                          start_receive(WEFT_ANY_SOURCE, 9, 8)};
    for (int i = 0; i < POSTED; i++) requests[3 + i] = start_receive(1, 10 + i / 2, 8);
    weft_request *unrelated = start_receive(2, 10, 8);
    for (int tag = 0; tag < 4; tag++) send_to_rank_0(&sends[tag], 1, tag, sizes[tag]);
    mock_settle();
    lose_rank_1_at_the_next_poll();
    for (int i = 0; i < POSTED + 3; i++) LOST(weft_wait(&requests[i], NULL));

    /* A message that had arrived whole is still there; one that was only announced is not. */
    OK(weft_receive(weft_world(), 1, 3, data, 8, NULL));
    LOST(weft_receive(weft_world(), 1, 2, data, sizeof data, NULL));
    LOST(weft_receive(weft_world(), 1, 3, data, 8, NULL));
    LOST(weft_probe(weft_world(), 1, 3, NULL, NULL, NULL));
    send_to_rank_0(&sends[4], 2, 10, 8);
    OK(weft_wait(&unrelated, NULL));
}

static struct weft_transfer late_send;

static bool send_late(struct weft_timer *timer) {
    (void)timer;
    send_to_rank_0(&late_send, 2, 4, 8);
    return true;
}

static void a_probe_for_another_rank_goes_on(void **state) {
    (void)state;
    struct weft_timer timer = {.fire = send_late};
    lose_rank_1_at_the_next_poll();
    weft_timer_start(mock[2].worker, &timer, 5000000);
    OK(weft_probe(weft_world(), 2, 4, NULL, NULL, NULL));
}

static void ignore(const weft_am *message, void *context) { (void)message, (void)context; }

static bool never(void *context) { return context != NULL; }

static void active_messages_and_plain_waits_fail(void **state) {
    (void)state;
    OK(weft_am_register(0, ignore, NULL, 0));
    mock[0].has_no_room = true;
    lose_rank_1_at_the_next_poll();
    LOST(weft_am_send(1, 0, NULL, 0, NULL, 0));
    mock[0].has_no_room = false;
    LOST(weft_am_send(1, 0, NULL, 0, NULL, 0));
    LOST(weft_progress_until(never, NULL));
}

static void a_collective_fails_also_on_a_rank_that_lost_nobody(void **state) {
    (void)state;
    /* At this size, rank 2 hears only from rank 0. */
    enum { COUNT = 256 };
    static int64_t values[2][COUNT];
    weft_request *on_rank_2;
    weft_collective sum = {.kind = WEFT_ALLREDUCE, .input = &values[1], .output = &values[1]};
    OK(weft_describe_reduction("sum", &sum, COUNT, WEFT_INT64, WEFT_SUM));
    OK(weft_team_start("sum", mock[2].worker->teams->world, &sum, &on_rank_2));
    lose_rank_1_at_the_next_poll();
    LOST(weft_allreduce(weft_world(), values, values, COUNT, WEFT_INT64, WEFT_SUM));
    mock_settle();
    assert_int_equal(on_rank_2->stage, WEFT_REQUEST_DONE);
    assert_int_equal(on_rank_2->info.status, WEFT_ERR_NETWORK);
    assert_int_equal(mock[2].losses, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        MOCK_TEST(sends_fail_in_every_stage),
        MOCK_TEST(receives_fail_in_every_stage),
        MOCK_TEST(a_probe_for_another_rank_goes_on),
        MOCK_TEST(active_messages_and_plain_waits_fail),
        MOCK_TEST(a_collective_fails_also_on_a_rank_that_lost_nobody),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

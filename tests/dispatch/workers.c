/* Workers, endpoints and timers, over the mock network. */
#include "base/clock.h"
#include "base/settings.h"
#include "message/transfer.h"
#include "mock.h"
#include "support/unit.h"
#include "weft.h"

#define OK(call) assert_int_equal(call, WEFT_OK)

static char large[2 * DIRECT_THRESHOLD];

static struct weft_transfer transfer_on(int rank, int peer, void *data, size_t bytes) {
    weft_team *world = mock[rank].worker->teams->world;
    return (struct weft_transfer){
        .entry.key = {world->id, 7, peer}, .team = world, .data = data, .bytes = bytes};
}

static bool is_done(weft_request *request) {
    bool done = false;
    OK(weft_request_peek(request, &done, NULL));
    return done;
}

static void workers_in_one_process_match_their_own_messages(void **state) {
    (void)state;
    int got[RANKS] = {0};
    struct weft_transfer receives[RANKS];
    for (int rank = 1; rank < RANKS; rank++) {
        receives[rank] = transfer_on(rank, 0, &got[rank], sizeof(int));
        weft_receive_begin(&receives[rank]);
    }
    /* Both receives have the same key, and rank 1's is the older. */
    OK(weft_send(weft_world(), 2, 7, &(int){22}, sizeof(int)));
    mock_settle();
    assert_memory_equal(got, ((int[]){0, 0, 22}), sizeof got);
    OK(weft_send(weft_world(), 1, 7, &(int){11}, sizeof(int)));
    mock_settle();
    assert_int_equal(got[1], 11);
    assert_null(mock[1].worker->endpoints[2]);
}

static int last_source;

static enum weft_verdict note_source(struct weft_endpoint *source, const void *data, size_t size) {
    (void)data, (void)size;
    last_source = source->peer;
    return WEFT_HANDLED;
}

static void an_endpoint_can_lead_outside_the_job(void **state) {
    (void)state;
    struct weft_worker *ends[2] = {mock[1].worker, mock[OUTSIDER].worker};
    struct weft_address addresses[2];
    int peers[2];
    for (int i = 0; i < 2; i++) {
        OK(weft_endpoints_add_job(ends[i], 7, 1, &peers[i]));
        weft_endpoint_invite(ends[i], peers[i], &addresses[i]);
        assert_int_equal(peers[i], ends[i]->job.size);
        weft_record_register(ends[i], WEFT_KINDS_JOB,
                             (struct weft_record_kind){WEFT_LANE_MESSAGE, false, note_source});
    }
    for (int i = 0; i < 2; i++) OK(weft_endpoint_connect(ends[i], peers[i], 0, &addresses[1 - i]));
    for (int i = 0; i < 2; i++) {
        assert_true(weft_capabilities_to(ends[i], peers[i])->rdma);
        weft_record_send(weft_endpoint_to(ends[i], peers[i]), WEFT_KINDS_JOB, NULL, 0);
        mock_settle();
        assert_int_equal(last_source, peers[1 - i]);
    }
}

static void a_send_without_room_registers_its_buffer_once(void **state) {
    (void)state;
    static char got[sizeof large];
    weft_request *request;
    large[sizeof large - 1] = 5;
    mock[0].has_no_room = true;
    OK(weft_send_start(weft_world(), 1, 7, large, sizeof large, NULL, 0, &request));
    for (int i = 0; i < 10; i++) assert_false(is_done(request));
    mock[0].has_no_room = false;
    struct weft_transfer receive = transfer_on(1, 0, got, sizeof got);
    weft_receive_begin(&receive);
    OK(weft_wait(&request, NULL));
    assert_int_equal(got[sizeof got - 1], 5);
    assert_int_equal(mock[0].registrations, 1);
}

static void a_cancelled_send_gives_its_registration_back(void **state) {
    (void)state;
    weft_request *request;
    weft_request_info info;
    mock[0].has_no_room = true;
    OK(weft_send_start(weft_world(), 1, 7, large, sizeof large, NULL, 0, &request));
    OK(weft_request_cancel(request));
    OK(weft_wait(&request, &info));
    assert_true(info.cancelled);
    assert_int_equal(mock[0].deregistrations, 1);
}

static void without_progress_threads_a_send_completes_once_it_has_left(void **state) {
    (void)state;
    weft_request *requests[2];
    weft_settings.helper = false;
    mock[0].holds_frames = true;
    for (int i = 0; i < 2; i++)
        OK(weft_send_start(weft_world(), 1, 7, large, 8, NULL, 0, &requests[i]));
    /* The second was not kept behind the first. */
    assert_ptr_not_equal(mock[1].frames.first, mock[1].frames.last);
    assert_false(is_done(requests[0]) || is_done(requests[1]));
    mock[0].holds_frames = false;
    OK(weft_wait_all(2, requests, NULL));
}

static size_t bytes_received;

static enum weft_verdict count_bytes(struct weft_endpoint *source, const void *data, size_t size) {
    (void)source, (void)data;
    bytes_received += size;
    return WEFT_HANDLED;
}

/* Streams records from rank 1 to rank 2, and returns the most that have shared a frame. */
static size_t longest_batch(size_t max_frame, size_t size) {
    struct weft_endpoint *target = weft_endpoint_to(mock[1].worker, 2);
    mock[1].network.can.max_frame = max_frame;
    target->max_frame = (unsigned)max_frame;
    size_t longest = 0;
    for (int tries = 0; tries < 100; tries++) {
        size_t sent = 0, batched = 0;
        for (bytes_received = 0; sent < 12; sent++) {
            target->last_send = weft_clock_ns(); /* however slow this machine is */
            weft_record_send(target, WEFT_KINDS_JOB, large, size);
            batched = target->batch ? batched + 1 : 0;
        }
        longest = weft_max(longest, batched);
        weft_poll(mock[1].worker);
        mock_settle();
        assert_int_equal(bytes_received, sent * size);
    }
    return longest;
}

static void streams_of_pages_share_frames_only_where_frames_are_large(void **state) {
    (void)state;
    for (int rank = 1; rank < RANKS; rank++)
        weft_record_register(mock[rank].worker, WEFT_KINDS_JOB,
                             (struct weft_record_kind){WEFT_LANE_MESSAGE, false, count_bytes});
    assert_int_equal(longest_batch(16320, 4096), 0);
    assert_true(longest_batch(65536, 4096) > 1);
    assert_int_equal(longest_batch(65536, 16384), 0);
}

struct alarm {
    struct weft_timer timer;
    int fired_as;
};

static int alarms_fired;

static bool ring(struct weft_timer *timer) {
    WEFT_CONTAINER(timer, struct alarm, timer)->fired_as = ++alarms_fired;
    return false;
}

static bool has_fired(void *alarm) { return ((struct alarm *)alarm)->fired_as > 0; }

static void timers_fire_in_order_unless_stopped(void **state) {
    (void)state;
    static const uint64_t delays[] = {3000000, 2000000, 1000000, 500000};
    struct weft_worker *worker = mock[0].worker;
    struct alarm alarms[4];
    weft_worker_enter(worker);
    for (int i = 3; i >= 0; i--) {
        alarms[i] = (struct alarm){.timer.fire = ring};
        weft_timer_start(worker, &alarms[i].timer, 3600000000000 * (uint64_t)(i % 2 + 1));
    }
    for (int i = 3; i >= 0; i--) weft_timer_start(worker, &alarms[i].timer, delays[i]);
    weft_timer_stop(worker, &alarms[2].timer);
    OK(weft_await(worker, &(struct weft_waiter){has_fired, .context = &alarms[0]}));
    weft_worker_leave(worker);
    for (int i = 0; i < 4; i++) assert_int_equal(alarms[i].fired_as, ((int[]){3, 2, 0, 1})[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        MOCK_TEST(workers_in_one_process_match_their_own_messages),
        MOCK_TEST(an_endpoint_can_lead_outside_the_job),
        MOCK_TEST(a_send_without_room_registers_its_buffer_once),
        MOCK_TEST(a_cancelled_send_gives_its_registration_back),
        MOCK_TEST(without_progress_threads_a_send_completes_once_it_has_left),
        MOCK_TEST(streams_of_pages_share_frames_only_where_frames_are_large),
        MOCK_TEST(timers_fire_in_order_unless_stopped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

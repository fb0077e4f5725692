/* Which way messages take from rank 0 to rank 1 on a node, and that they arrive while either
 * computes. A rank that computes watches a word of shared memory, without calling Weft. */
#include "message/cores.h"
#include "support/pattern.h"

#include <sched.h>
#include <stdatomic.h>

enum { SMALL = 8, MEDIUM = 100000, LARGE = 3000000, ROUNDS = 40 };

static weft_window *window;
static atomic_int *step;

static void share_step(void) {
    OK(weft_window_allocate_shared(weft_world(), sizeof *step, NULL, &step, &window));
    OK(weft_window_part(window, 0, &step, NULL, NULL));
    if (weft_rank() == 0) *step = 0;
    OK(weft_barrier(weft_world()));
}

static void compute_until(int wanted) {
    while (*step < wanted) sched_yield();
}

static void receive_pattern(size_t bytes, int seed) {
    unsigned char *in = zeroed(bytes);
    OK(weft_receive(weft_world(), 0, 0, in, bytes, NULL));
    CHECK(has_pattern(in, bytes, seed));
    free(in);
}

/* Returns at rank 1 how many came directly. The sender is polling whenever a receive begins. */
static uint64_t send_while_polling(void) {
    uint64_t before = counter("shm_direct_transfers");
    for (int round = 1; round <= ROUNDS; round++) {
        if (weft_rank() == 0) {
            unsigned char *out = new_pattern(MEDIUM + (size_t)round, round);
            OK(weft_send(weft_world(), 1, 0, out, MEDIUM + (size_t)round));
            free(out);
        } else {
            OK(weft_probe(weft_world(), 0, 0, NULL, NULL, NULL));
            for (double end = weft_time() + 0.002; weft_time() < end;) sched_yield();
            receive_pattern(MEDIUM + (size_t)round, round);
        }
    }
    return counter("shm_direct_transfers") - before;
}

/* Returns at rank 1 whether the system allows direct transfers. */
static bool send_while_computing(void) {
    share_step();
    uint64_t before = counter("shm_direct_transfers");
    unsigned char *out = new_pattern(LARGE, 1);
    if (weft_rank() == 0) {
        weft_request *request;
        OK(weft_send_start(weft_world(), 1, 0, out, LARGE, NULL, 0, &request));
        compute_until(1);
        OK(weft_wait(&request, NULL));
    } else {
        receive_pattern(LARGE, 1);
        *step = 1;
    }
    OK(weft_window_free(&window));
    free(out);
    return counter("shm_direct_transfers") > before;
}

static void both_routes_are_tried(void) {
    bool can_attach = send_while_computing(), can_pipeline = have_two_cores();
    uint64_t direct = send_while_polling();
    if (weft_rank() == 1 && can_attach) CHECK(direct > 0 && (direct < ROUNDS) == can_pipeline);
}

static void a_progress_thread_gets_the_data_in_one_turn(void) {
    bool can_attach = send_while_computing();
    share_step();
    uint64_t before = counter("shm_direct_transfers");
    unsigned char *data = zeroed(MEDIUM);
    if (weft_rank() == 0) {
        compute_until(1);
        OK(weft_send(weft_world(), 1, 0, data, MEDIUM));
        *step = 2;
    } else {
        weft_request *request;
        OK(weft_receive_start(weft_world(), 0, 0, data, MEDIUM, NULL, &request));
        *step = 1;
        compute_until(2);
        OK(weft_wait(&request, NULL));
        CHECK_EQUAL(counter("shm_direct_transfers") - before, can_attach);
    }
    OK(weft_window_free(&window));
    free(data);
}

static void a_given_threshold_decides_alone(void) {
    bool can_attach = send_while_computing();
    uint64_t direct = send_while_polling();
    if (weft_rank() == 1) CHECK_EQUAL(direct, can_attach ? ROUNDS : 0);
}

/* It runs with progress threads that never look by themselves. Each rank leaves a wait just before
 * it computes, so its thread is parked. The other waits only after that, since an unpark is
 * in vain while the program is still inside a call. */
static void pass_to_or_from_computing(int computing, const weft_layout *layout, size_t count) {
    share_step();
    unsigned char *data = weft_rank() == 0 ? new_pattern(LARGE, 2) : zeroed(LARGE);
    weft_request *request;
    if (weft_rank() == 1) OK(weft_receive_start(weft_world(), 0, 0, data, count, layout, &request));
    OK(weft_barrier(weft_world()));
    if (weft_rank() == 0) OK(weft_send_start(weft_world(), 1, 0, data, count, layout, 0, &request));
    if (weft_rank() == computing) *step = 1;
    compute_until(weft_rank() == computing ? 2 : 1);
    OK(weft_wait(&request, NULL));
    *step = 2;
    if (!layout) CHECK(has_pattern(data, LARGE, 2));
    for (size_t i = 0; layout && i < LARGE; i += 16) CHECK(data[i] == pattern_byte(i, 2));
    OK(weft_window_free(&window));
    free(data);
}

static void a_request_completes_while_its_peer_computes(void) {
    weft_layout *halves;
    OK(weft_layout_strided(LARGE / 16, 1, 16, weft_layout_of(WEFT_INT64), &halves));
    for (int round = 0; round < 8; round++) {
        pass_to_or_from_computing(round % 2, NULL, LARGE);
        pass_to_or_from_computing(round % 2, halves, 1);
    }
    OK(weft_layout_free(&halves));
}

/* The sender is polling when the message matches, but for something else, and may compute next. */
static void without_progress_threads_a_send_may_be_left(void) {
    bool can_attach = send_while_computing();
    OK(weft_broadcast(weft_world(), 1, &can_attach, sizeof can_attach));
    unsigned char *data = zeroed(MEDIUM);
    for (int round = 0; can_attach && round < ROUNDS; round++) {
        if (weft_rank() == 0) {
            weft_request *request;
            OK(weft_send_start(weft_world(), 1, 0, data, MEDIUM, NULL, 0, &request));
            OK(weft_receive(weft_world(), 1, 1, NULL, 0, NULL));
            OK(weft_wait(&request, NULL));
        } else {
            OK(weft_probe(weft_world(), 0, 0, NULL, NULL, NULL));
            uint64_t before = counter("shm_direct_transfers");
            OK(weft_receive(weft_world(), 0, 0, data, MEDIUM, NULL));
            CHECK_EQUAL(counter("shm_direct_transfers"), before + 1);
            OK(weft_send(weft_world(), 0, 1, NULL, 0));
        }
    }
    free(data);
}

/* Returns at rank 0 how many sends of a burst left while the receiver computed. */
static int send_burst(int count) {
    share_step();
    int left = 0;
    if (weft_rank() == 1) *step = 1;
    compute_until(weft_rank() + 1);
    weft_request **requests = zeroed((size_t)count * sizeof(weft_request *));
    unsigned char *out = new_pattern(SMALL, 3);
    for (int i = 0; i < count; i++) {
        bool done = false;
        if (weft_rank() == 1) receive_pattern(SMALL, 3);
        if (weft_rank() == 1) continue;
        OK(weft_send_start(weft_world(), 1, 0, out, SMALL, NULL, 0, &requests[i]));
        OK(weft_test(&requests[i], &done, NULL));
        left += done;
    }
    *step = 2;
    OK(weft_wait_all((size_t)count, requests, NULL));
    OK(weft_window_free(&window));
    free(requests);
    free(out);
    return left;
}

/* These two run without progress threads. Bursts are repeated, so that a lost credit would show. */
static void small_messages_share_credits(void) {
    for (int round = 0; round < 50; round++) {
        int left = send_burst(400);
        if (weft_rank() == 0) CHECK(left > 100 && left < 300);
    }
    CHECK_EQUAL(counter("frames_dropped"), 0);
}

static void a_given_depth_counts_every_frame(void) { CHECK(send_burst(400) <= 32); }

int main(int argc, char **argv) {
    static const struct rank_case cases[] = {
        {"both_routes_are_tried", both_routes_are_tried},
        {"a_progress_thread_gets_the_data_in_one_turn",
         a_progress_thread_gets_the_data_in_one_turn},
        {"a_given_threshold_decides_alone", a_given_threshold_decides_alone},
        {"a_request_completes_while_its_peer_computes",
         a_request_completes_while_its_peer_computes},
        {"without_progress_threads_a_send_may_be_left",
         without_progress_threads_a_send_may_be_left},
        {"small_messages_share_credits", small_messages_share_credits},
        {"a_given_depth_counts_every_frame", a_given_depth_counts_every_frame},
        {NULL, NULL},
    };
    return run_rank_cases(argc, argv, cases, WEFT_THREAD_SINGLE);
}

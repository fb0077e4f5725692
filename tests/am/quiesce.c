/* weft_am_quiesce returns when all messages have run, and no sooner. */
#include "am/relay.h"

#include <stdio.h>

enum { CIRCLING = FIRST_FREE_HANDLER, SPREADING, PHASED, LATE, MISSING, NESTED };

static int next_rank(void) { return (weft_rank() + 1) % weft_size(); }
static bool is_last_rank(void) { return weft_rank() == weft_size() - 1; }

static void check_relays(unsigned flags, uint64_t hops, size_t payload_size) {
    register_relay(flags);
    OK(weft_barrier(weft_world()));
    for (uint64_t round = 1; round <= 10; round++) {
        start_relay(hops, payload_size);
        OK(weft_am_quiesce());
        CHECK_EQUAL(sum_over_ranks(hops_here()), round * hops * (uint64_t)weft_size());
    }
}

static void test_chains(void) { check_relays(0, 100, 8); }
static void test_any_thread(void) { check_relays(WEFT_AM_ANY_THREAD, 100, 0); }
static void test_long_messages(void) { check_relays(0, 5, 200000); }

struct circle {
    bool is_past_barrier;
    bool has_ended;
};

/* The message circles until the barrier is over on rank 0, and then for some more laps. */
static void on_circling(const weft_am *message, void *context) {
    struct circle *circle = context;
    uint64_t laps = message->arguments[0] - (weft_rank() == 0 && circle->is_past_barrier);
    circle->has_ended = laps == 0;
    if (laps > 0) OK(weft_am_forward(message, next_rank(), CIRCLING, &laps, 1, NULL, 0));
}

static void test_barrier_is_not_enough(void) {
    static struct circle circle;
    OK(weft_am_register(CIRCLING, on_circling, &circle, 0));
    if (weft_rank() == 0) OK(weft_am_send(next_rank(), CIRCLING, &(uint64_t){50}, 1, NULL, 0));
    OK(weft_barrier(weft_world()));
    CHECK(!circle.has_ended);
    circle.is_past_barrier = true;
    OK(weft_am_quiesce());
    CHECK_EQUAL(circle.has_ended, weft_rank() == 0);
}

/* Each request has a reply and two children. */
static void on_spreading(const weft_am *message, void *count) {
    count_message(message, count);
    if (message->is_reply) return;
    OK(weft_am_reply(message, SPREADING, NULL, 0, NULL, 0));
    for (int child = 0; child < 2 && message->arguments[0] > 1; child++)
        OK(weft_am_forward(message, (2 * weft_rank() + child + 1) % weft_size(), SPREADING,
                           &(uint64_t){message->arguments[0] - 1}, 1, NULL, 0));
}

static void test_tree(void) {
    enum { LEVELS = 11 };
    static atomic_size_t count;
    OK(weft_am_register(SPREADING, on_spreading, &count, 0));
    if (is_last_rank()) {
        stay_away(20);
        OK(weft_am_send(0, SPREADING, &(uint64_t){LEVELS}, 1, NULL, 0));
    }
    OK(weft_am_quiesce());
    CHECK_EQUAL(sum_over_ranks(count), 2 * ((1 << LEVELS) - 1));
}

struct phase {
    uint64_t number;
    int arrived;
};

static void on_phased(const weft_am *message, void *context) {
    struct phase *phase = context;
    CHECK_EQUAL(message->arguments[0], phase->number);
    phase->arrived++;
}

/* Nothing else keeps the ranks in step, so a fast one sends while others are still in the call. */
static void test_phases(void) {
    static struct phase phase;
    OK(weft_am_register(PHASED, on_phased, &phase, 0));
    for (; phase.number < 300; phase.number++) {
        phase.arrived = 0;
        for (int target = 0; target < weft_size(); target++)
            OK(weft_am_send(target, PHASED, &phase.number, 1, NULL, 0));
        OK(weft_am_quiesce());
        CHECK_EQUAL(phase.arrived, weft_size());
    }
}

static void send_to_last_rank(unsigned id, atomic_size_t *count) {
    if (is_last_rank()) return;
    OK(weft_am_register(id, count_message, count, 0));
    OK(weft_am_send(weft_size() - 1, id, NULL, 0, NULL, 0));
}

static void test_late_handler(void) {
    static atomic_size_t count;
    send_to_last_rank(LATE, &count);
    /* A disconnect waits for tagged messages, but must not wait for these. */
    weft_team *team;
    OK(weft_team_duplicate(weft_world(), &team));
    OK(weft_team_disconnect(&team));
    if (is_last_rank()) stay_away(20);
    OK(weft_am_register(LATE, count_message, &count, 0));
    OK(weft_am_quiesce());
    CHECK_EQUAL(count, is_last_rank() ? weft_size() - 1 : 0);
}

static void test_missing_handler(void) {
    static atomic_size_t count;
    if (weft_size() == 1) return;
    char words[80];
    snprintf(words, sizeof words, "handler %d, which rank %d has not", MISSING, weft_size() - 1);
    send_to_last_rank(MISSING, &count);
    for (int i = 0; i < 2; i++) FAILS(weft_am_quiesce(), WEFT_ERR_HANDLER, words);
    OK(weft_am_register(MISSING, count_message, &count, 0));
    OK(weft_am_quiesce());
    CHECK_EQUAL(count, is_last_rank() ? weft_size() - 1 : 0);
}

static void on_nested(const weft_am *message, void *unused) {
    (void)message, (void)unused;
    FAILS(weft_am_quiesce(), WEFT_ERR_STATE, "inside a handler");
}

static void test_inside_handler(void) {
    OK(weft_am_register(NESTED, on_nested, NULL, 0));
    OK(weft_am_send(next_rank(), NESTED, NULL, 0, NULL, 0));
    OK(weft_am_quiesce());
}

static uint64_t frames_sent(void) {
    return counter("shm_frames_sent") + counter("fabric_frames_sent");
}

/* With nothing to wait for, a call is one allreduce. Credits account for the slack. */
static void test_idle_cost(void) {
    enum { CALLS = 100 };
    OK(weft_am_quiesce());
    uint64_t start = frames_sent();
    for (int i = 0; i < CALLS; i++) sum_over_ranks(0);
    uint64_t middle = frames_sent();
    for (int i = 0; i < CALLS; i++) OK(weft_am_quiesce());
    CHECK(frames_sent() - middle <= (middle - start) * 3 / 2 + CALLS / 4);
}

int main(int argc, char **argv) {
    static const struct rank_case cases[] = {
        {"chains", test_chains},
        {"any_thread", test_any_thread},
        {"long_messages", test_long_messages},
        {"barrier_is_not_enough", test_barrier_is_not_enough},
        {"tree", test_tree},
        {"late_handler", test_late_handler},
        {"missing_handler", test_missing_handler},
        {"phases", test_phases},
        {"inside_handler", test_inside_handler},
        {"idle_cost", test_idle_cost},
        {0},
    };
    FAILS(weft_am_quiesce(), WEFT_ERR_STATE, "before start-up");
    return run_rank_cases(argc, argv, cases, WEFT_THREAD_SINGLE);
}

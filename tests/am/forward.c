/* Forwarded requests: their order, and what bounds their memory. For four ranks. */
#include "am/relay.h"

#include <stdlib.h>

enum { NUMBERED = FIRST_FREE_HANDLER, NUMBERING, PASSING, SINK, BURSTING, HELD, MISUSING };
enum { MIB = 1 << 20, LONG = 150000 };

static unsigned char *payload;

static int next_rank(void) { return (weft_rank() + 1) % weft_size(); }
static size_t size_of(uint64_t number) { return number % 50 == 7 ? LONG : number % 50; }

static void on_numbered(const weft_am *message, void *context) {
    uint64_t *expected = context;
    CHECK_EQUAL(message->source, (weft_rank() + weft_size() - 1) % weft_size());
    CHECK_EQUAL(message->arguments[0], *expected);
    check_payload(message, size_of((*expected)++), 0);
}

static void on_numbering(const weft_am *message, void *context) {
    uint64_t *next = context;
    for (int i = 0; i < 40; i++, ++*next)
        OK(weft_am_forward(message, next_rank(), NUMBERED, next, 1, payload, size_of(*next)));
}

/* The program and its handlers draw from one sequence, also while a long request is half sent. */
static void test_order(void) {
    enum { ROUNDS = 50 };
    static uint64_t next, expected;
    OK(weft_am_register(NUMBERED, on_numbered, &expected, 0));
    OK(weft_am_register(NUMBERING, on_numbering, &next, 0));
    for (int round = 0; round < ROUNDS; round++) {
        OK(weft_am_send(weft_rank(), NUMBERING, NULL, 0, NULL, 0));
        uint64_t number = next++;
        OK(weft_am_send(next_rank(), NUMBERED, &number, 1, payload, size_of(number)));
    }
    OK(weft_am_quiesce());
    CHECK_EQUAL(expected, ROUNDS * 41);
}

/* Every lane is full, and every handler wants to send into one. */
static void test_circle(void) {
    enum { RELAYS = 400, HOPS = 12 };
    register_relay(0);
    for (size_t i = 0; i < RELAYS; i++) start_relay(HOPS, i % 40 == 0 ? LONG : 100);
    OK(weft_am_quiesce());
    CHECK_EQUAL(sum_over_ranks(hops_here()), RELAYS * HOPS * weft_size());
}

static void on_passing(const weft_am *message, void *unused) {
    (void)unused;
    OK(weft_am_forward(message, next_rank(), weft_rank() == 1 ? PASSING : SINK, NULL, 0,
                       message->payload, message->payload_size));
}

/* More than the limit flows from rank 0 through ranks 1 and 2 to rank 3, which is not listening. */
static void test_slow_target(void) {
    enum { MESSAGES = 300 };
    static atomic_size_t count;
    OK(weft_am_register(PASSING, on_passing, NULL, 0));
    OK(weft_am_register(SINK, count_message, &count, 0));
    if (weft_rank() == 3) stay_away(1500);
    for (int i = 0; weft_rank() == 0 && i < MESSAGES; i++)
        OK(weft_am_send(1, PASSING, NULL, 0, payload, MIB));
    OK(weft_am_quiesce());
    CHECK_EQUAL(sum_over_ranks(count), MESSAGES);
}

static void on_bursting(const weft_am *message, void *accepted) {
    weft_status status;
    while ((status = weft_am_forward(message, 1, HELD, NULL, 0, payload, MIB)) == WEFT_OK)
        CHECK(++*(uint64_t *)accepted < 300);
    FAILS(status, WEFT_ERR_LIMIT, "for rank 1 would pass the limit of 256 MiB");
    /* A request that finds room takes no copy. */
    OK(weft_am_forward(message, 2, HELD, NULL, 0, NULL, 0));
    ++*(uint64_t *)accepted;
}

static void on_held(const weft_am *message, void *count) {
    count_message(message, count);
    if (*(atomic_size_t *)count % 64 == 0) check_payload(message, MIB, 0);
}

static void test_limit(void) {
    static atomic_size_t count;
    static uint64_t accepted;
    OK(weft_am_register(BURSTING, on_bursting, &accepted, 0));
    OK(weft_am_register(HELD, on_held, &count, 0));
    if (weft_rank() == 0) OK(weft_am_send(0, BURSTING, NULL, 0, NULL, 0));
    OK(weft_am_quiesce());
    CHECK(weft_rank() != 0 || accepted >= 256);
    CHECK_EQUAL(sum_over_ranks(count), sum_over_ranks(accepted));
    /* The rank has stopped throttling itself. */
    OK(weft_am_send(next_rank(), HELD, NULL, 0, payload, MIB));
    OK(weft_am_quiesce());
}

static void on_misusing(const weft_am *message, void *count) {
    count_message(message, count);
    weft_am other = *message;
    FAILS(weft_am_forward(&other, 0, MISUSING, NULL, 0, NULL, 0), WEFT_ERR_STATE, "handler");
    FAILS(weft_am_forward(message, -1, MISUSING, NULL, 0, NULL, 0), WEFT_ERR_RANK, "no rank -1");
    FAILS(weft_am_forward(message, weft_size(), MISUSING, NULL, 0, NULL, 0), WEFT_ERR_RANK, "no");
    FAILS(weft_am_forward(message, 0, 200, NULL, 0, NULL, 0), WEFT_ERR_HANDLER, "not registered");
    FAILS(weft_am_forward(message, 0, MISUSING, NULL, 1, NULL, 0), WEFT_ERR_ARGUMENT, "null");
    FAILS(weft_am_forward(message, 0, MISUSING, NULL, 0, payload, SIZE_MAX), WEFT_ERR_ARGUMENT,
          "too large");
}

static void test_refusals(void) {
    static atomic_size_t count;
    OK(weft_am_register(MISUSING, on_misusing, &count, 0));
    FAILS(weft_am_forward(NULL, 0, MISUSING, NULL, 0, NULL, 0), WEFT_ERR_STATE, "handler");
    OK(weft_am_send(next_rank(), MISUSING, NULL, 0, NULL, 0));
    OK(weft_am_quiesce());
    CHECK_EQUAL(count, 1);
}

int main(int argc, char **argv) {
    static const struct rank_case cases[] = {
        {"order", test_order}, {"circle", test_circle},     {"slow_target", test_slow_target},
        {"limit", test_limit}, {"refusals", test_refusals}, {0},
    };
    payload = make_payload(MIB, 0);
    FAILS(weft_am_forward(NULL, 0, RELAY, NULL, 0, NULL, 0), WEFT_ERR_STATE, "before start-up");
    int status = run_rank_cases(argc, argv, cases, WEFT_THREAD_SINGLE);
    free(payload);
    return status;
}

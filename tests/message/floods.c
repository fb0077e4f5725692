/* Very many messages at once. Rank 0 receives. */
#include "support/pattern.h"

enum { MANY = 100000, FLOOD = 3000 };

/* In the reverse of their order, which would take a linear search 5,000 million steps. */
static void many_unmatched(void) {
    for (int tag = 0; weft_rank() == 1 && tag < MANY; tag++)
        OK(weft_send(weft_world(), 0, tag, &tag, sizeof tag));
    for (int tag = MANY - 1; weft_rank() == 0 && tag >= 0; tag--) {
        int got;
        OK(weft_receive(weft_world(), tag % 2 ? 1 : WEFT_ANY_SOURCE, tag, &got, sizeof got, NULL));
        CHECK_EQUAL(got, tag);
    }
}

static void many_posted(void) {
    static weft_request *requests[MANY];
    static int got[MANY];
    for (int tag = 0; weft_rank() == 0 && tag < MANY; tag++)
        OK(weft_receive_start(weft_world(), tag % 2 ? 1 : WEFT_ANY_SOURCE, tag, &got[tag],
                              sizeof(int), NULL, &requests[tag]));
    OK(weft_barrier(weft_world()));
    for (int tag = MANY - 1; weft_rank() == 1 && tag >= 0; tag--)
        OK(weft_send(weft_world(), 0, tag, &tag, sizeof tag));
    OK(weft_wait_all(MANY, requests, NULL));
    for (int tag = 0; weft_rank() == 0 && tag < MANY; tag++) CHECK_EQUAL(got[tag], tag);
}

/* The cases below run with this much WEFT_UNMATCHED_MEMORY. */
enum { LIMIT = 64 * 1024, BLOCK = 2000 };

static bool limit_is_passed(void *context) {
    (void)context;
    return counter("unmatched_memory_peak") > LIMIT;
}

/* The receiver reads all that comes, so only the throttle holds the senders back. */
static void let_messages_pile_up(void) {
    OK(weft_progress_until(limit_is_passed, NULL));
    for (double end = weft_time() + 0.1; weft_time() < end;) OK(weft_progress());
}

/* What was in flight when the limit was reached comes on top of it. */
static void check_peak(size_t more) {
    CHECK(counter("unmatched_memory_peak") < (size_t)FLOOD * BLOCK / 4 + more);
}

static void receive_flood(void) {
    int block[BLOCK / sizeof(int)];
    for (int source = weft_size() - 1; source > 0; source--) {
        for (int i = 0; i < FLOOD; i++) {
            OK(weft_receive(weft_world(), source, 0, block, BLOCK, NULL));
            CHECK_EQUAL(block[0], i);
        }
    }
}

static void blocking_flood(void) {
    int block[BLOCK / sizeof(int)] = {0};
    for (; weft_rank() > 0 && block[0] < FLOOD; block[0]++)
        OK(weft_send(weft_world(), 0, 0, block, BLOCK));
    if (weft_rank() > 0) return;
    let_messages_pile_up();
    receive_flood();
    check_peak(0);
}

/* Every envelope must get through, for the last message is received first. */
static void nonblocking_flood(void) {
    enum { ENVELOPE = 300 };
    if (weft_rank() == 0) {
        for (int source = 1; source < weft_size(); source++)
            OK(weft_receive(weft_world(), source, 1, NULL, 0, NULL));
        check_peak((size_t)FLOOD * ENVELOPE * (size_t)(weft_size() - 1));
        receive_flood();
        return;
    }
    static weft_request *requests[FLOOD];
    static int numbers[FLOOD + BLOCK];
    for (int i = 0; i < FLOOD; i++) {
        numbers[i] = i;
        OK(weft_send_start(weft_world(), 0, 0, &numbers[i], BLOCK, NULL, 0, &requests[i]));
    }
    OK(weft_send(weft_world(), 0, 1, NULL, 0));
    OK(weft_wait_all(FLOOD, requests, NULL));
}

/* Rank 2's blocking send must end before its receive is posted, whatever rank 1 has piled up. */
static void one_flood_does_not_throttle_others(void) {
    enum { PILE = 2 * LIMIT / BLOCK };
    static char block[BLOCK];
    weft_request *requests[PILE] = {0};
    for (int i = 0; weft_rank() == 1 && i < PILE; i++)
        OK(weft_send_start(weft_world(), 0, 0, block, BLOCK, NULL, 0, &requests[i]));
    if (weft_rank() == 0) OK(weft_progress_until(limit_is_passed, NULL));
    for (int round = 0; round < 3; round++) {
        OK(weft_barrier(weft_world()));
        if (weft_rank() == 2) OK(weft_send(weft_world(), 0, 0, block, BLOCK));
    }
    OK(weft_barrier(weft_world()));
    for (int i = 0; weft_rank() == 0 && i < PILE + 3; i++)
        OK(weft_receive(weft_world(), WEFT_ANY_SOURCE, 0, block, BLOCK, NULL));
    OK(weft_wait_all(PILE, requests, NULL));
}

/* An exchange always goes in messages, where other collectives may use the node's buffers. */
static void collective_flood(void) {
    static const int sender = 0, receiver = 1;
    int block[BLOCK / sizeof(int)] = {0};
    weft_collective exchange = {.struct_size = sizeof exchange,
                                .kind = WEFT_EXCHANGE,
                                .input = block,
                                .input_blocks.count = BLOCK,
                                .output = block,
                                .output_blocks.count = BLOCK,
                                .sources = &sender,
                                .source_count = weft_rank() == receiver,
                                .targets = &receiver,
                                .target_count = weft_rank() == sender};
    if (weft_rank() == receiver) let_messages_pile_up();
    for (int i = 0; i < FLOOD; i++) {
        block[0] = weft_rank() == receiver ? -1 : i;
        OK(weft_collective_run(weft_world(), &exchange));
        CHECK_EQUAL(block[0], i);
    }
    if (weft_rank() == receiver) check_peak(0);
}

/* A throttle cannot stop what has its credit already, so that must not be much. */
static void large_messages_keep_to_the_limit(void) {
    enum { COUNT = 40, BYTES = 200000 };
    static char data[BYTES];
    weft_request *requests[COUNT];
    for (int i = 0; weft_rank() > 0 && i < COUNT; i++)
        OK(weft_send_start(weft_world(), 0, 0, data, BYTES, NULL, 0, &requests[i]));
    if (weft_rank() > 0) {
        OK(weft_send(weft_world(), 0, 1, NULL, 0));
        OK(weft_wait_all(COUNT, requests, NULL));
        return;
    }
    for (int source = 1; source < weft_size(); source++)
        OK(weft_receive(weft_world(), source, 1, NULL, 0, NULL));
    CHECK(counter("unmatched_memory_peak") < 1 << 20);
    for (int i = 0; i < COUNT * (weft_size() - 1); i++)
        OK(weft_receive(weft_world(), WEFT_ANY_SOURCE, 0, data, BYTES, NULL));
}

int main(int argc, char **argv) {
    static const struct rank_case cases[] = {
        {"many_unmatched", many_unmatched},
        {"many_posted", many_posted},
        {"one_flood_does_not_throttle_others", one_flood_does_not_throttle_others},
        {"blocking_flood", blocking_flood},
        {"nonblocking_flood", nonblocking_flood},
        {"collective_flood", collective_flood},
        {"large_messages_keep_to_the_limit", large_messages_keep_to_the_limit},
        {NULL, NULL},
    };
    return run_rank_cases(argc, argv, cases, WEFT_THREAD_SINGLE);
}

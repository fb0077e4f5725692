/* Ranks that make different calls get an error rather than a hang, and can go on afterwards. */
#include "support/pattern.h"

#include <time.h>

enum { LARGE = 1 << 20 };

static bool is_odd_one(void) { return weft_rank() == weft_size() - 1; }

/* At least one rank must notice, and all are in step again. */
static void check_noticed(weft_status status) {
    if (status != WEFT_OK) FAILS(status, WEFT_ERR_MISMATCH, "disagree");
    int64_t counts[2] = {status != WEFT_OK, 1};
    OK(weft_allreduce(weft_world(), counts, counts, 2, WEFT_INT64, WEFT_SUM));
    CHECK(counts[0] > 0);
    CHECK_EQUAL(counts[1], weft_size());
}

/* Nobody sends anything, so no message can show the disagreement. */
static void nobody_is_the_root(void) {
    int64_t value = 0;
    weft_status status =
        weft_broadcast(weft_world(), is_odd_one() ? 0 : weft_size() - 1, &value, 8);
    CHECK_EQUAL(status, WEFT_ERR_MISMATCH);
    check_noticed(status);
}

static void different_kinds(void) {
    char *data = zeroed(LARGE * (size_t)weft_size());
    check_noticed(is_odd_one() ? weft_barrier(weft_world())
                               : weft_allgather(weft_world(), data, data, LARGE));
    free(data);
}

/* The sizes are on either side of every threshold between two algorithms. */
static void different_algorithms_while_pending(void) {
    char *data = zeroed(2 * LARGE * (size_t)weft_size());
    weft_blocks blocks = {.count = is_odd_one() ? 8 : LARGE};
    weft_collective alltoall = {.struct_size = sizeof alltoall,
                                .kind = WEFT_ALLTOALL,
                                .input = data,
                                .input_blocks = blocks,
                                .output = data + LARGE * (size_t)weft_size(),
                                .output_blocks = blocks};
    weft_request *requests[2];
    OK(weft_collective_start(weft_world(), &alltoall, &requests[0]));
    OK(weft_barrier_start(weft_world(), &requests[1]));
    weft_status status = weft_wait(&requests[0], NULL);
    CHECK_EQUAL(status, WEFT_ERR_MISMATCH);
    check_noticed(status);
    OK(weft_wait(&requests[1], NULL));
    free(data);
}

/* Each rank sends to the next. */
static weft_status pass_on(size_t sent, size_t room) {
    int next = (weft_rank() + 1) % weft_size(),
        last = (weft_rank() + weft_size() - 1) % weft_size();
    char *data = zeroed(sent + room);
    weft_collective exchange = {.struct_size = sizeof exchange,
                                .kind = WEFT_EXCHANGE,
                                .input = data,
                                .input_blocks.count = sent,
                                .output = data + sent,
                                .output_blocks.count = room,
                                .sources = &last,
                                .source_count = 1,
                                .targets = &next,
                                .target_count = 1};
    weft_status status = weft_collective_run(weft_world(), &exchange);
    free(data);
    return status;
}

static void nobody_sends_what_all_expect(void) {
    weft_status status = pass_on(0, 8);
    FAILS(status, WEFT_ERR_MISMATCH, "empty block");
    check_noticed(status);
}

/* The late rank has the message before it begins, and finishes without it. */
static void a_large_block_is_not_wanted(void) {
    for (int turn = 0; is_odd_one() && turn < 100; turn++) {
        nanosleep(&(struct timespec){0, 1000000}, NULL);
        OK(weft_progress());
    }
    check_noticed(pass_on(LARGE, is_odd_one() ? 0 : LARGE));
}

/* The others ask after a second, and the answer must not fail them. */
static void a_late_rank_is_no_disagreement(void) {
    if (is_odd_one()) nanosleep(&(struct timespec){1, 300000000}, NULL);
    int64_t *data = zeroed(LARGE);
    data[0] = 1;
    OK(weft_allreduce(weft_world(), data, data, LARGE / sizeof *data, WEFT_INT64, WEFT_SUM));
    CHECK_EQUAL(data[0], weft_size());
    free(data);
}

int main(int argc, char **argv) {
    static const struct rank_case cases[] = {
        {"nobody_is_the_root", nobody_is_the_root},
        {"different_kinds", different_kinds},
        {"different_algorithms_while_pending", different_algorithms_while_pending},
        {"nobody_sends_what_all_expect", nobody_sends_what_all_expect},
        {"a_large_block_is_not_wanted", a_large_block_is_not_wanted},
        {"a_late_rank_is_no_disagreement", a_late_rank_is_no_disagreement},
        {NULL, NULL},
    };
    return run_rank_cases(argc, argv, cases, WEFT_THREAD_SINGLE);
}

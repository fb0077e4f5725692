/* The fence of two ranks that share no memory, which flags fragments instead of using a barrier. */
#include "rma/cases.h"
#include "rma/fixture.h"

#include <stdlib.h>

enum { ROUNDS = 100, LARGE = 1 << 18 };

static uint64_t frames_without_credit(void) { return frames_sent() - counter("credit_frames"); }

static void count_frames(struct fixture *f) {
    OK(weft_fence(f->window, 0));
    uint64_t before = frames_without_credit();
    for (int64_t round = 0; round < ROUNDS; round++) {
        OK(weft_put(f->window, f->next, word_at(f, f->next, (size_t)round % 2), &round, WORD));
        OK(weft_fence(f->window, 0));
        CHECK_EQUAL(f->words[round % 2], round);
    }
    CHECK_EQUAL(frames_without_credit() - before, ROUNDS);
}

static void an_epoch_of_puts_is_one_frame_each_way(void) { for_two_kinds(2 * WORD, count_frames); }

/* The small put is not known to be applied when the fence ends, so the transfer must ask. On RDMA
 * hardware it is known. */
static void follow_with_transfer(unsigned window_flags) {
    bool asks = !has_hardware_rdma();
    struct fixture f = fixture_open_with(CREATED, LARGE, window_flags);
    int64_t *result = malloc(LARGE);
    OK(weft_fence(f.window, 0));
    for (int64_t round = 1; round <= 10; round++) {
        OK(weft_put(f.window, f.next, 0, &round, WORD));
        OK(weft_fence(f.window, 0));
        uint64_t fragments = counter("fragments"), transfers = counter("fabric_direct_transfers");
        OK(weft_get(f.window, f.next, 0, result, LARGE));
        if (counter("fabric_direct_transfers") > transfers)
            CHECK_EQUAL(counter("fragments") - fragments, asks);
        OK(weft_fence(f.window, 0));
        CHECK_EQUAL(result[0], round);
    }
    free(result);
    fixture_close(&f);
}

static void a_direct_transfer_does_not_pass_the_previous_epoch(void) {
    follow_with_transfer(0);
    follow_with_transfer(WEFT_WINDOW_UNORDERED);
}

/* Rank 0 gets into its own part, and rank 1, which has nothing to wait for, reads that next. */
static void get_into_the_window(struct fixture *f) {
    int64_t *seen = malloc(LARGE);
    enum { LAST = LARGE / WORD - 1 };
    for (int64_t round = 1; round <= 20; round++) {
        if (f->rank == 1) f->words[LAST] = round;
        OK(weft_fence(f->window, 0));
        if (f->rank == 0) OK(weft_get(f->window, 1, byte_at(f, 1, 0), f->memory, LARGE));
        OK(weft_fence(f->window, 0));
        if (f->rank == 1) OK(weft_get(f->window, 0, word_at(f, 0, LAST), seen, WORD));
        OK(weft_fence(f->window, 0));
        if (f->rank == 1) CHECK_EQUAL(seen[0], round);
    }
    free(seen);
}

static void results_land_before_the_next_epoch(void) { for_two_kinds(LARGE, get_into_the_window); }

int main(int argc, char **argv) {
    static const struct rank_case cases[] = {
        CASE(an_epoch_of_puts_is_one_frame_each_way),
        CASE(a_direct_transfer_does_not_pass_the_previous_epoch),
        CASE(results_land_before_the_next_epoch),
        {NULL, NULL},
    };
    return run_rank_cases(argc, argv, cases, WEFT_THREAD_SINGLE);
}

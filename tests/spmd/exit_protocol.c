/* The exit protocol under random orders of delivery. */
#include "spmd/exit_protocol.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { RANKS = 5, DEPTH = 8, SEEDS = 500, STEPS = 2000, FIRST_STATUS = 10 };

static struct weft_exit_protocol ranks[RANKS];
static bool is_ready[RANKS][RANKS];
static struct channel {
    struct weft_exit_message messages[DEPTH];
    int sent;
    int received;
} channels[RANKS][RANKS];
static int acting;

static void send_message(int peer, struct weft_exit_message message) {
    struct channel *channel = &channels[acting][peer];
    assert_int_not_equal(peer, acting);
    assert_true(channel->sent < DEPTH);
    channel->messages[channel->sent++] = message;
}

static void reset(void) {
    memset(channels, 0, sizeof channels);
    memset(is_ready, 0, sizeof is_ready);
    for (int rank = 0; rank < RANKS; rank++)
        ranks[rank] = (struct weft_exit_protocol){
            .rank = rank, .size = RANKS, .send = send_message, .is_ready = is_ready[rank]};
}

static void deliver(int source, int target) {
    struct channel *channel = &channels[source][target];
    if (channel->received == channel->sent) return;
    acting = target;
    assert_true(weft_exit_receive(&ranks[target], source, &channel->messages[channel->received++],
                                  sizeof(struct weft_exit_message)));
}

static void take_random_step(unsigned *seed, unsigned askers) {
    acting = rand_r(seed) % RANKS;
    int choice = rand_r(seed) % (RANKS + 2);
    if (choice < RANKS) deliver(choice, acting);
    if (choice == RANKS) weft_exit_ready(&ranks[acting]);
    if (choice > RANKS && askers >> acting & 1)
        weft_exit_ask(&ranks[acting], FIRST_STATUS + acting);
}

static void all_agree_and_none_leaves_early(void **state) {
    (void)state;
    for (unsigned run = 0; run < SEEDS; run++) {
        unsigned seed = run;
        unsigned askers = run % ((1U << RANKS) - 1) + 1;
        reset();
        int released = 0;
        for (int step = 0; step < STEPS && released < RANKS; step++) {
            take_random_step(&seed, askers);
            int ready = released = 0;
            for (int rank = 0; rank < RANKS; rank++) {
                ready += ranks[rank].ready;
                released += ranks[rank].released;
            }
            assert_true(released == 0 || ready == RANKS);
        }
        assert_int_equal(released, RANKS);
        assert_true(askers >> ranks[1].origin & 1);
        assert_int_equal(ranks[0].status, FIRST_STATUS + ranks[1].origin);
        for (int rank = 0; rank < RANKS; rank++)
            assert_int_equal(ranks[rank].status, ranks[0].status);
    }
}

static void another_rank_decides_when_rank_0_is_silent(void **state) {
    (void)state;
    reset();
    acting = 2;
    weft_exit_decide(&ranks[2], 7);
    weft_exit_ready(&ranks[2]);
    for (int rank = 1; rank < RANKS; rank++) {
        deliver(2, rank);
        weft_exit_ready(&ranks[rank]);
        deliver(rank, 2);
    }
    assert_false(ranks[2].released);
    assert_int_equal(weft_exit_straggler(&ranks[2]), 0);
    assert_int_equal(weft_exit_straggler(&ranks[1]), -1);
    weft_exit_release(&ranks[2]);
    deliver(2, 1);
    assert_true(ranks[1].released);
    assert_int_equal(ranks[1].status, 7);
}

static void senseless_messages_change_nothing(void **state) {
    (void)state;
    reset();
    for (uint32_t step = 0; step < 6; step++) {
        struct weft_exit_message message = {step, 1, 0};
        assert_false(weft_exit_receive(&ranks[1], 0, &message, sizeof message - 1));
        assert_false(weft_exit_receive(&ranks[1], RANKS, &message, sizeof message));
        if (step != WEFT_EXIT_DECIDED)
            assert_false(weft_exit_receive(&ranks[1], 0, &message, sizeof message));
    }
    struct weft_exit_message from_nobody = {WEFT_EXIT_DECIDED, 1, RANKS};
    assert_false(weft_exit_receive(&ranks[1], 0, &from_nobody, sizeof from_nobody));
    assert_false(ranks[1].decided || ranks[1].released);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(all_agree_and_none_leaves_early),
                                       cmocka_unit_test(another_rank_decides_when_rank_0_is_silent),
                                       cmocka_unit_test(senseless_messages_change_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

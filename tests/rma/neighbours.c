/* The short ways between two ranks of a node, each of which has a core and never sleeps. */
#include "rma/cases.h"
#include "rma/fixture.h"

#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

enum { ROUNDS = 50, LARGE = (5 << 19) + 3 * WORD, WORDS = LARGE / WORD, MOST_BLOCKS = 1000 };

/* Just over one fragment. It must come first, since the counter is a peak. */
static void a_full_piece_takes_no_buffer(void) {
    enum { COUNT = 8200 };
    struct fixture f = fixture_open(CREATED, COUNT * WORD);
    int64_t *data = new_pattern(COUNT * WORD, 1);
    if (f.rank == 0) {
        OK(weft_lock(f.window, 1, WEFT_LOCK_EXCLUSIVE, 0));
        OK(weft_accumulate(f.window, 1, 0, data, COUNT, WEFT_INT64, WEFT_SUM));
        OK(weft_unlock(f.window, 1));
        CHECK(counter("fragment_memory_peak") < COUNT * WORD / 2);
    }
    sync_ranks(&f);
    CHECK(f.rank == 0 || has_pattern(f.memory, COUNT * WORD, 1));
    free(data);
    fixture_close(&f);
}

static void an_epoch_after_its_post_takes_no_fragment(void) {
    struct fixture f = fixture_open(ALLOCATED, WORD);
    uint64_t frames = 0;
    for (int64_t round = 1; round <= ROUNDS; round++) {
        uint64_t before = frames_sent();
        OK(weft_post(f.window, &f.next, 1, 0));
        frames += frames_sent() - before;
        OK(weft_barrier(f.team));
        before = frames_sent();
        OK(weft_start(f.window, &f.next, 1, 0));
        OK(weft_put(f.window, f.next, 0, &round, WORD));
        OK(weft_complete(f.window));
        OK(weft_post_wait(f.window));
        frames += frames_sent() - before;
        CHECK_EQUAL(f.words[0], round);
    }
    CHECK(frames < ROUNDS / 4); /* credits */
    fixture_close(&f);
}

/* Each large block is between two small operations on its last word. */
static void move_block(struct fixture *f, int64_t *data, int64_t round, bool accumulates) {
    uint64_t last = word_at(f, 1, WORDS - 1);
    int64_t seen = 0;
    OK(weft_put(f->window, 1, last, &(int64_t){-round}, WORD));
    if (accumulates) OK(weft_accumulate(f->window, 1, 0, data, WORDS, WEFT_INT64, WEFT_SUM));
    if (!accumulates) OK(weft_put(f->window, 1, 0, data, LARGE));
    OK(weft_get(f->window, 1, last, &seen, WORD));
    OK(weft_flush(f->window, 1));
    CHECK_EQUAL(seen, accumulates ? WORDS - round : WORDS);
}

static int64_t *new_numbers(void) {
    int64_t *numbers = malloc(LARGE);
    CHECK(numbers);
    for (size_t i = 0; i < WORDS; i++) numbers[i] = (int64_t)i + 1;
    return numbers;
}

/* Collective: whether the system lets each rank read the other's memory. */
static bool allows_direct_copies(void) {
    struct {
        int64_t pid;
        void *address;
    } mine = {getpid(), &mine}, both[2];
    OK(weft_allgather(weft_world(), &mine, both, sizeof mine));
    int64_t word;
    struct iovec local = {&word, WORD}, remote = {both[1 - weft_rank()].address, WORD};
    word = process_vm_readv((pid_t)both[1 - weft_rank()].pid, &local, 1, &remote, 1, 0);
    OK(weft_allreduce(weft_world(), &word, &word, 1, WEFT_INT64, WEFT_MIN));
    return word == WORD;
}

static void large_puts_try_both_ways(void) {
    if (!allows_direct_copies()) return;
    struct fixture f = fixture_open(CREATED, LARGE);
    int64_t *numbers = new_numbers();
    if (f.rank == 0) {
        bool by_queue = false;
        OK(weft_lock(f.window, 1, WEFT_LOCK_EXCLUSIVE, 0));
        for (int64_t round = 0; !by_queue; round++) {
            uint64_t bytes = counter("shm_bytes_sent");
            move_block(&f, numbers, round, false);
            by_queue = counter("shm_bytes_sent") - bytes > LARGE;
            CHECK(round < MOST_BLOCKS);
        }
        /* The queue's first turn comes after two of the kernel's. */
        CHECK(counter("shm_direct_bytes") >= 2 * LARGE);
        OK(weft_unlock(f.window, 1));
    }
    sync_ranks(&f);
    CHECK(f.rank == 0 || memcmp(f.words, numbers, LARGE) == 0);
    free(numbers);
    fixture_close(&f);
}

static void a_large_accumulate_may_be_pulled(void) {
    if (!allows_direct_copies()) return;
    struct fixture f = fixture_open(CREATED, LARGE);
    int64_t *numbers = new_numbers();
    int64_t rounds = 0;
    if (f.rank == 0) {
        bool is_pulled = false;
        OK(weft_lock(f.window, 1, WEFT_LOCK_EXCLUSIVE, 0));
        while (!is_pulled || rounds < 8) {
            uint64_t bytes = counter("shm_bytes_sent");
            move_block(&f, numbers, rounds++, true);
            is_pulled |= counter("shm_bytes_sent") - bytes < LARGE;
            CHECK(rounds < MOST_BLOCKS);
        }
        OK(weft_unlock(f.window, 1));
    }
    OK(weft_broadcast(f.team, 0, &rounds, sizeof rounds));
    for (size_t i = 0; f.rank == 1 && i < WORDS - 1; i++)
        CHECK_EQUAL(f.words[i], rounds * numbers[i]);
    free(numbers);
    fixture_close(&f);
}

int main(int argc, char **argv) {
    static const struct rank_case cases[] = {
        CASE(a_full_piece_takes_no_buffer),
        CASE(an_epoch_after_its_post_takes_no_fragment),
        CASE(large_puts_try_both_ways),
        CASE(a_large_accumulate_may_be_pulled),
        {NULL, NULL},
    };
    return run_rank_cases(argc, argv, cases, WEFT_THREAD_SINGLE);
}

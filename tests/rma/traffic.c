/* What the counters say about frames and fragments. */
#include "rma/cases.h"
#include "rma/fixture.h"

enum { ROUNDS = 100 };

struct tally {
    uint64_t frames;
    uint64_t credit_frames; /* those among them that only return credit */
};

static struct tally start_tally(void) {
    OK(weft_progress());
    return (struct tally){frames_sent(), counter("credit_frames")};
}

/* Credit for what other ranks sent earlier may still go out, but not once per epoch. */
static uint64_t frames_since(struct tally before) {
    struct tally now = start_tally();
    uint64_t credit_frames = now.credit_frames - before.credit_frames;
    CHECK(credit_frames < (uint64_t)weft_size());
    return now.frames - before.frames - credit_frames;
}

static void one_short_epoch(struct fixture *f, int operation, weft_lock_mode mode) {
    int64_t value = 1;
    OK(weft_lock(f->window, f->last, mode, 0));
    if (operation == 0) OK(weft_put(f->window, f->last, word_at(f, f->last, 0), &value, WORD));
    if (operation == 1) OK(weft_get(f->window, f->last, word_at(f, f->last, 0), &value, WORD));
    if (operation == 2) increment(f, f->last, 0);
    if (operation == 3)
        OK(weft_fetch_and_op(f->window, f->last, word_at(f, f->last, 0), &(int64_t){1}, &value,
                             WEFT_INT64, WEFT_SUM));
    OK(weft_unlock(f->window, f->last));
}

/* An epoch takes two frames if its thread is held up until the helper sends the fragment, so this
 * runs with a long WEFT_HELPER_DELAY. */
static void count_round_trips(struct fixture *f) {
    for (int operation = 0; operation < 4; operation++) {
        if (f->rank == 0) {
            await_nudge(f, f->last);
            struct tally before = start_tally();
            for (int i = 0; i < ROUNDS; i++) one_short_epoch(f, operation, (weft_lock_mode)(i % 2));
            CHECK_EQUAL(frames_since(before), ROUNDS);
            nudge(f, f->last);
        } else if (f->rank == f->last) {
            struct tally before = start_tally();
            nudge(f, 0);
            await_nudge(f, 0);
            CHECK_EQUAL(frames_since(before), 1 + ROUNDS);
        }
        sync_ranks(f);
    }
}

static void a_short_epoch_is_one_frame_each_way(void) { for_two_kinds(WORD, count_round_trips); }

static void touch_one_rank(struct fixture *f) {
    /* A window's first lock-all tells the other nodes. */
    if (f->rank == 0) OK(weft_lock_all(f->window, 0));
    if (f->rank == 0) OK(weft_unlock_all(f->window));
    for (uint64_t touched = 0; f->rank == 0 && touched <= 1; touched++) {
        struct tally before = start_tally();
        OK(weft_lock_all(f->window, 0));
        OK(weft_flush_all(f->window));
        if (touched) increment(f, f->last, 0);
        OK(weft_unlock_all(f->window));
        CHECK_EQUAL(frames_since(before), touched);
    }
}

static void lock_all_leaves_untouched_ranks_alone(void) { for_two_kinds(WORD, touch_one_rank); }

static void issue_many(struct fixture *f, size_t count, unsigned flags) {
    if (f->rank == 0) {
        uint64_t frames = frames_sent();
        uint64_t operations = counter("fragment_operations");
        OK(weft_lock(f->window, f->last, WEFT_LOCK_SHARED, flags));
        for (size_t i = 0; i < count; i++) increment(f, f->last, i * 37 % 1000);
        OK(weft_unlock(f->window, f->last));
        CHECK(frames_sent() - frames < count / 50);
        CHECK(counter("fragment_operations") - operations >= count);
    }
    sync_ranks(f);
}

static void memory_does_not_grow_with_the_epoch(void) {
    struct fixture f = fixture_open(CREATED, 1000 * WORD);
    issue_many(&f, 10000, WEFT_LOCK_NOW);
    uint64_t peak = counter("fragment_memory_peak");
    issue_many(&f, 1000000, WEFT_LOCK_NOW);
    CHECK_EQUAL(counter("fragment_memory_peak"), peak);
    /* The origin keeps a copy of the fragment that asks for the lock, until the answer comes. */
    issue_many(&f, 1000000, 0);
    CHECK(counter("fragment_memory_peak") <= 2 * peak);
    for (size_t i = 0; f.rank == f.last && i < 1000; i++) CHECK_EQUAL(f.words[i], 2010);
    fixture_close(&f);
}

static void puts_into_a_dynamic_window_share_frames(void) {
    enum { BYTES = 1000 };
    static const char data[BYTES];
    struct fixture f = fixture_open(DYNAMIC, ROUNDS * BYTES);
    if (f.rank == 0) {
        uint64_t frames = frames_sent();
        OK(weft_lock(f.window, f.last, WEFT_LOCK_SHARED, 0));
        for (size_t i = 0; i < ROUNDS; i++)
            OK(weft_put(f.window, f.last, byte_at(&f, f.last, i * BYTES), data, BYTES));
        OK(weft_unlock(f.window, f.last));
        CHECK(frames_sent() - frames < ROUNDS / 5);
    }
    fixture_close(&f);
}

/* Each large put is followed by a small one beside it, and each large get by a small one in it. */
static void large_transfers_stay_direct_among_small_operations(void) {
    enum { BYTES = 1 << 18, SLOT = BYTES + WORD, SLOTS = 16 };
    static char data[SLOTS][BYTES], words[SLOTS][WORD];
    bool is_hardware = has_hardware_rdma();
    struct fixture f = fixture_open(CREATED, SLOTS * SLOT);
    for (int is_put = 0; f.rank == 0 && is_put < 2; is_put++) {
        uint64_t bytes = counter("fabric_direct_bytes"), fragments = counter("fragments");
        OK(weft_lock(f.window, f.last, WEFT_LOCK_SHARED, WEFT_NO_CHECK));
        for (size_t i = 0; i < SLOTS; i++) {
            if (is_put) OK(weft_put(f.window, f.last, i * SLOT, data[i], BYTES));
            if (is_put) OK(weft_put(f.window, f.last, i * SLOT + BYTES, words[i], WORD));
            if (!is_put) OK(weft_get(f.window, f.last, 0, data[i], BYTES));
            if (!is_put) OK(weft_get(f.window, f.last, 0, words[i], WORD));
        }
        OK(weft_unlock(f.window, f.last));
        CHECK_EQUAL(counter("fabric_direct_bytes") - bytes, SLOTS * (is_hardware ? SLOT : BYTES));
        CHECK_EQUAL(counter("fragments") - fragments, !is_hardware);
    }
    fixture_close(&f);
}

static void count_fragments_of_fences(struct fixture *f) {
    uint64_t frames_per_fragment = has_hardware_rdma() ? 2 : 1; /* there, a fence flushes */
    OK(weft_fence(f->window, 0));
    uint64_t start = frames_sent();
    for (int round = 0; round < ROUNDS; round++) OK(weft_fence(f->window, 0));
    uint64_t middle = frames_sent();
    for (int round = 0; round < ROUNDS; round++) {
        increment(f, f->next, 0);
        OK(weft_fence(f->window, 0));
    }
    CHECK(frames_sent() - middle < middle - start + ROUNDS * frames_per_fragment + ROUNDS / 2);
    CHECK_EQUAL(f->words[0], ROUNDS);
}

static void a_fence_needs_no_answers(void) { for_two_kinds(WORD, count_fragments_of_fences); }

/* Rank 0 puts to the last rank, and rank 1 looks through a second window as soon as it can. */
static void a_fence_completes_puts_for_other_windows_too(void) {
    enum { PIECES = 16, PIECE = 120000, BYTES = PIECES * PIECE };
    struct fixture f = fixture_open(CREATED, BYTES);
    static int64_t data[PIECE / WORD];
    weft_window *second;
    OK(weft_window_create(weft_world(), f.memory, BYTES, NULL, &second));
    OK(weft_lock_all(second, WEFT_NO_CHECK));
    for (int64_t round = 1, seen; round <= ROUNDS; round++) {
        OK(weft_fence(f.window, 0));
        data[PIECE / WORD - 1] = round;
        for (uint64_t i = 0; f.rank == 0 && i < PIECES; i++)
            OK(weft_put(f.window, f.last, i * PIECE, data, PIECE));
        OK(weft_fence(f.window, 0));
        if (f.rank != 1) continue;
        OK(weft_get(second, f.last, BYTES - WORD, &seen, WORD));
        OK(weft_flush(second, f.last));
        CHECK_EQUAL(seen, round);
    }
    OK(weft_unlock_all(second));
    OK(weft_window_free(&second));
    fixture_close(&f);
}

static void exchange_with_partner(struct fixture *f) {
    int partner = f->rank ^ 1;
    bool is_hardware = has_hardware_rdma(); /* a put after the post is then no fragment */
    uint64_t single_frames = 0;
    for (int64_t round = 1; round <= ROUNDS; round++) {
        uint64_t before = frames_sent();
        OK(weft_post(f->window, &partner, 1, 0));
        OK(weft_start(f->window, &partner, 1, 0));
        OK(weft_put(f->window, partner, word_at(f, partner, 0), &round, WORD));
        OK(weft_complete(f->window));
        OK(weft_post_wait(f->window));
        single_frames += frames_sent() - before == 1;
        CHECK_EQUAL(f->words[0], round);
    }
    CHECK(is_hardware || single_frames > ROUNDS / 2); /* some rounds return credits */
    /* The post that was to ride on a fragment leaves without one. */
    if (f->rank % 2) {
        OK(weft_post(f->window, &partner, 1, 0));
        OK(weft_post_wait(f->window));
    } else {
        OK(weft_start(f->window, &partner, 1, 0));
        OK(weft_complete(f->window));
    }
}

static void a_post_rides_on_an_early_fragment(void) { for_two_kinds(WORD, exchange_with_partner); }

/* Gathering the parts, and the barrier that frees it. */
static void a_window_crosses_the_network_twice(void) {
    uint64_t start = frames_sent(), word = 0;
    for (int i = 0; i < 2 * ROUNDS; i++)
        OK(weft_allreduce(weft_world(), &word, &word, 1, WEFT_UINT64, WEFT_SUM));
    uint64_t middle = frames_sent();
    for (int i = 0; i < ROUNDS; i++) {
        weft_window *window;
        void *memory;
        OK(weft_window_allocate(weft_world(), WORD, NULL, &memory, &window));
        OK(weft_window_free(&window));
    }
    CHECK(frames_sent() - middle <= (middle - start) * 5 / 4);
}

int main(int argc, char **argv) {
    static const struct rank_case cases[] = {
        CASE(memory_does_not_grow_with_the_epoch),
        CASE(a_short_epoch_is_one_frame_each_way),
        CASE(lock_all_leaves_untouched_ranks_alone),
        CASE(puts_into_a_dynamic_window_share_frames),
        CASE(large_transfers_stay_direct_among_small_operations),
        CASE(a_window_crosses_the_network_twice),
        CASE(a_fence_needs_no_answers),
        CASE(a_fence_completes_puts_for_other_windows_too),
        CASE(a_post_rides_on_an_early_fragment),
        {NULL, NULL},
    };
    return run_rank_cases(argc, argv, cases, WEFT_THREAD_SINGLE);
}

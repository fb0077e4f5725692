/* Passive-target locks: exclusion, fairness and progress. */
#include "rma/cases.h"
#include "rma/fixture.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

static void count_under_the_lock(struct fixture *f) {
    enum { ROUNDS = 100 };
    for (int round = 0; round < ROUNDS; round++) {
        OK(weft_lock(f->window, 0, WEFT_LOCK_EXCLUSIVE, round % 5 == 0 ? WEFT_LOCK_NOW : 0));
        int64_t value = get_word(f, 0, 0) + 1;
        OK(weft_put(f->window, 0, word_at(f, 0, 0), &value, WORD));
        OK(weft_unlock(f->window, 0));
    }
    sync_ranks(f);
    if (f->rank == 0) CHECK_EQUAL(f->words[0], ROUNDS * f->size);
}

static void an_exclusive_counter_is_exact(void) { for_each_kind(WORD, count_under_the_lock); }

/* Writers fill the window with one byte. The sizes reach the paths that bypass fragments, whose
 * data must be in before the lock passes on. */
static void read_and_write_whole(struct fixture *f) {
    unsigned char *data = malloc(f->bytes);
    size_t half = f->bytes / 2;
    for (int round = 0; round < 24; round++) {
        bool writes = (round + f->rank) % 3 == 0;
        bool locks_all = !writes && round % 2;
        memset(data, writes ? round * f->size + f->rank : 0xff, f->bytes);
        OK(locks_all ? weft_lock_all(f->window, 0)
                     : weft_lock(f->window, 0, writes ? WEFT_LOCK_EXCLUSIVE : WEFT_LOCK_SHARED, 0));
        for (size_t at = 0; at < f->bytes; at += half)
            OK(writes ? weft_put(f->window, 0, byte_at(f, 0, at), data + at, half)
                      : weft_get(f->window, 0, byte_at(f, 0, at), data + at, half));
        OK(locks_all ? weft_unlock_all(f->window) : weft_unlock(f->window, 0));
        CHECK(data[0] != 0xff && memcmp(data, data + 1, f->bytes - 1) == 0);
    }
    free(data);
}

static void readers_never_see_half_a_write(void) {
    for_two_kinds(64, read_and_write_whole);
    for_two_kinds(60000, read_and_write_whole);
    for_each_kind(600000, read_and_write_whole);
}

static void hold_shared_together(struct fixture *f) {
    OK(weft_lock(f->window, 0, WEFT_LOCK_SHARED, WEFT_LOCK_NOW));
    increment(f, 0, 0);
    OK(weft_flush(f->window, 0));
    sync_ranks(f);
    CHECK_EQUAL(get_word(f, 0, 0), f->size);
    OK(weft_unlock(f->window, 0));
}

static void readers_share_the_lock(void) { for_each_kind(WORD, hold_shared_together); }

/* However rank 0 came to hold the lock, its later write must precede the others' reads. */
static void hold_then_tell(struct fixture *f) {
    for (int way = 1; way <= 3; way++) {
        if (f->rank == 0) {
            OK(weft_lock(f->window, f->last, WEFT_LOCK_EXCLUSIVE, way == 1 ? WEFT_LOCK_NOW : 0));
            if (way == 2) OK(weft_flush(f->window, f->last));
            if (way == 3) OK(weft_lock(f->window, 0, WEFT_LOCK_SHARED, 0));
        }
        OK(weft_barrier(f->team));
        if (f->rank == 0) {
            for (int i = 0; i < 100; i++) OK(weft_progress());
            put_word(f, f->last, 0, way);
            if (way == 3) OK(weft_unlock(f->window, 0));
        } else {
            OK(weft_lock(f->window, f->last, WEFT_LOCK_SHARED, 0));
            CHECK_EQUAL(get_word(f, f->last, 0), way);
        }
        OK(weft_unlock(f->window, f->last));
        OK(weft_barrier(f->team));
    }
}

static void a_flag_a_flush_or_a_second_lock_acquires(void) { for_two_kinds(WORD, hold_then_tell); }

static void ordered_locks_do_not_deadlock(void) {
    enum { ROUNDS = 30 };
    struct fixture first = fixture_open(ALLOCATED, WORD);
    struct fixture second = fixture_open(CREATED, WORD);
    for (int round = 0; round < ROUNDS; round++) {
        if ((round + first.rank) % 3 == 0) {
            OK(weft_lock_all(first.window, WEFT_LOCK_NOW));
            CHECK_EQUAL(get_word(&first, first.last, 0), get_word(&first, 0, 0));
            OK(weft_unlock_all(first.window));
        }
        OK(weft_lock(first.window, 0, WEFT_LOCK_EXCLUSIVE, 0));
        OK(weft_lock(first.window, first.last, WEFT_LOCK_EXCLUSIVE, 0));
        OK(weft_lock(second.window, 1, WEFT_LOCK_EXCLUSIVE, 0));
        increment(&second, 1, 0);
        increment(&first, first.last, 0);
        increment(&first, 0, 0);
        OK(weft_unlock(second.window, 1));
        OK(weft_unlock(first.window, first.last));
        OK(weft_unlock(first.window, 0));
    }
    sync_ranks(&second);
    if (second.rank == 1) CHECK_EQUAL(second.words[0], ROUNDS * second.size);
    fixture_close(&first);
    fixture_close(&second);
}

static void lock_all_among_writers(struct fixture *f) {
    enum { ROUNDS = 40 };
    for (int round = 0; round < ROUNDS; round++) {
        bool locks_all = (round + f->rank) % 2;
        if (locks_all) OK(weft_lock_all(f->window, 0));
        for (int i = 0; i < f->size; i++) {
            int target = (f->rank + i) % f->size;
            if (!locks_all) OK(weft_lock(f->window, target, WEFT_LOCK_EXCLUSIVE, 0));
            increment(f, target, 0);
            OK(locks_all ? weft_flush(f->window, target) : weft_unlock(f->window, target));
        }
        if (locks_all) OK(weft_unlock_all(f->window));
    }
    sync_ranks(f);
    CHECK_EQUAL(f->words[0], ROUNDS * f->size);
}

static void lock_all_passes_queued_writers(void) { for_two_kinds(WORD, lock_all_among_writers); }

/* Whoever asks for the lock once the last rank is queued, even its holder, must come after it. */
static void queue_behind(struct fixture *f, weft_lock_mode mode, int64_t value) {
    if (f->rank == 0) OK(weft_lock(f->window, 0, mode, 0));
    sync_ranks(f);
    if (f->rank == f->last) {
        uint64_t answers = lock_answers();
        OK(weft_lock(f->window, 0, WEFT_LOCK_EXCLUSIVE, 0));
        OK(weft_put(f->window, 0, 0, &value, WORD));
        await_lock_answer(answers);
        nudge(f, 0);
    } else {
        await_nudge(f, f->rank == 0 ? f->last : 0);
        for (int other = 1; f->rank == 0 && other < f->last; other++) nudge(f, other);
        for (int i = 0; f->rank == 0 && i < 100; i++) OK(weft_progress());
        if (f->rank == 0) OK(weft_unlock(f->window, 0));
        OK(weft_lock(f->window, 0, mode, 0));
        CHECK_EQUAL(get_word(f, 0, 0), value);
    }
    OK(weft_unlock(f->window, 0));
    sync_ranks(f);
}

static void queue_behind_both_modes(struct fixture *f) {
    queue_behind(f, WEFT_LOCK_SHARED, 1);
    queue_behind(f, WEFT_LOCK_EXCLUSIVE, 2);
}

static void nobody_overtakes_a_queued_remote_writer(void) {
    if (weft_node_count() > 1 || getenv("WEFT_SHM_DIRECT"))
        for_two_kinds(WORD, queue_behind_both_modes);
}

/* The others take the lock without a pause until the writer has had it. */
static void crowd_a_writer(struct fixture *f) {
    for (int round = 1; round <= 2 * f->size; round++) {
        weft_lock_mode mode = round > f->size ? WEFT_LOCK_EXCLUSIVE : WEFT_LOCK_SHARED;
        bool writes = round % f->size == f->rank;
        for (int64_t seen = 0, turn = 0; seen != round; turn++) {
            bool is_due = writes && turn == 3;
            OK(weft_lock(f->window, 0, is_due ? WEFT_LOCK_EXCLUSIVE : mode, 0));
            if (is_due) put_word(f, 0, 0, round);
            seen = is_due ? round : get_word(f, 0, 0);
            sched_yield();
            OK(weft_unlock(f->window, 0));
        }
        sync_ranks(f);
    }
}

static void a_crowd_does_not_starve_a_writer(void) { for_two_kinds(WORD, crowd_a_writer); }

static void visit_rank_zero(struct fixture *f, size_t index) {
    OK(weft_lock(f->window, 0, WEFT_LOCK_SHARED, 0));
    increment(f, 0, index);
    OK(weft_unlock(f->window, 0));
}

static int64_t fetch_with_a_request(struct fixture *f, size_t index) {
    int64_t seen = 0;
    weft_shape word = {1, weft_layout_of(WEFT_INT64)};
    weft_request *request;
    OK(weft_get_accumulate_shaped(f->window, 0, word_at(f, 0, index), word, NULL, word, &seen, word,
                                  WEFT_NO_OP, &request));
    OK(weft_wait(&request, NULL));
    return seen;
}

static int64_t look_at_own_word(struct fixture *f, size_t way) {
    if (way == 5) return fetch_with_a_request(f, way);
    int64_t seen = 0;
    if (way == 0) OK(weft_lock(f->window, 0, WEFT_LOCK_EXCLUSIVE, 0));
    if (way == 1) OK(weft_sync(f->window));
    if (way == 4) OK(weft_flush(f->window, f->last));
    bool loads = way <= 1 || way == 4;
    if (loads) seen = __atomic_load_n(&f->words[way], __ATOMIC_RELAXED);
    if (way == 0) OK(weft_unlock(f->window, 0));
    if (loads) return seen;
    OK(weft_fetch_and_op(f->window, 0, word_at(f, 0, way), NULL, &seen, WEFT_INT64, WEFT_NO_OP));
    OK(way == 2 ? weft_flush(f->window, 0) : weft_flush_local_all(f->window));
    return seen;
}

static void poll_own_window(struct fixture *f) {
    for (size_t way = 0; way < 6; way++) {
        if (f->rank == 0 && way > 0) OK(weft_lock_all(f->window, 0));
        if (f->rank == 0 && way == 4) CHECK_EQUAL(get_word(f, f->last, 0), 0);
        sync_ranks(f);
        if (f->rank == 0) {
            for (int other = 1; other < f->size; other++) nudge(f, other);
            while (look_at_own_word(f, way) < f->last) continue;
            if (way > 0) OK(weft_unlock_all(f->window));
        } else {
            await_nudge(f, 0);
            visit_rank_zero(f, way);
        }
    }
}

static void a_rank_that_polls_its_window_serves_others(void) {
    for_two_kinds(6 * WORD, poll_own_window);
}

/* Rank 0 makes no call until the others have finished every kind of operation on it. */
static void leave_the_target_computing(struct fixture *f) {
    if (f->rank == 0) {
        for (int other = 1; other < f->size; other++) nudge(f, other);
        while (__atomic_load_n(&f->words[0], __ATOMIC_ACQUIRE) < f->last) sched_yield();
        return;
    }
    await_nudge(f, 0);
    for (size_t bytes = WORD; bytes < f->bytes; bytes *= 32) {
        char *data = new_pattern(bytes, f->rank);
        char *result = calloc(1, bytes);
        OK(weft_lock(f->window, 0, WEFT_LOCK_EXCLUSIVE, 0));
        OK(weft_put(f->window, 0, word_at(f, 0, 1), data, bytes));
        OK(weft_flush(f->window, 0));
        OK(weft_get(f->window, 0, word_at(f, 0, 1), result, bytes));
        OK(weft_unlock(f->window, 0));
        CHECK(has_pattern(result, bytes, f->rank));
        free(data);
        free(result);
    }
    visit_rank_zero(f, 0);
}

static void a_computing_target_is_served(void) {
    for_each_kind(300000, leave_the_target_computing);
}

static void compute_after_putting(struct fixture *f) {
    OK(weft_lock_all(f->window, 0));
    increment(f, f->next, 0);
    while (__atomic_load_n(&f->words[0], __ATOMIC_ACQUIRE) == 0) sched_yield();
    OK(weft_unlock_all(f->window));
}

static void a_fragment_leaves_while_its_origin_computes(void) {
    for_two_kinds(WORD, compute_after_putting);
}

const struct rank_case lock_cases[] = {
    CASE(an_exclusive_counter_is_exact),
    CASE(readers_never_see_half_a_write),
    CASE(readers_share_the_lock),
    CASE(a_flag_a_flush_or_a_second_lock_acquires),
    CASE(ordered_locks_do_not_deadlock),
    CASE(lock_all_passes_queued_writers),
    CASE(nobody_overtakes_a_queued_remote_writer),
    CASE(a_crowd_does_not_starve_a_writer),
    CASE(a_rank_that_polls_its_window_serves_others),
    CASE(a_computing_target_is_served),
    CASE(a_fragment_leaves_while_its_origin_computes),
    {NULL, NULL},
};

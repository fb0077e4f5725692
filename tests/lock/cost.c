/* What locks cost: frames for each epoch, and processor time for each wait. */
#include "lock/support.h"

#include <time.h>

enum { HOME = 0, ORIGIN = 1, TARGET = 2, ROUNDS = 50 };

enum epoch { UNCHECKED_LOCK_ALL, EMPTY_LOCK_ALL, LOCK_ALL, SHARED_LOCK, EXCLUSIVE_LOCK };

static uint64_t frames_with_records(void) { return frames_sent() - counter("credit_frames"); }

static void run_epoch(const struct fixture *f, enum epoch epoch) {
    weft_lock_mode mode = epoch == SHARED_LOCK ? WEFT_LOCK_SHARED : WEFT_LOCK_EXCLUSIVE;
    OK(epoch <= LOCK_ALL ? weft_lock_all(f->window, epoch == UNCHECKED_LOCK_ALL ? WEFT_NO_CHECK : 0)
                         : weft_lock(f->window, TARGET, mode, 0));
    if (epoch >= LOCK_ALL) OK(weft_put(f->window, TARGET, 0, &(int64_t){1}, WORD));
    OK(epoch <= LOCK_ALL ? weft_unlock_all(f->window) : weft_unlock(f->window, TARGET));
}

static void gather_at_origin(const struct fixture *f) {
    if (f->rank != ORIGIN) nudge(f, ORIGIN);
    for (int rank = 0; f->rank == ORIGIN && rank < f->size; rank++)
        if (rank != ORIGIN) await_nudge(f, rank);
}

static void release_from_origin(const struct fixture *f) {
    if (f->rank != ORIGIN) await_nudge(f, ORIGIN);
    for (int rank = 0; f->rank == ORIGIN && rank < f->size; rank++)
        if (rank != ORIGIN) nudge(f, rank);
}

/* What each of the three ranks sends for one epoch. The others send nothing. */
static void expect(const struct fixture *f, enum epoch epoch, int home, int origin, int target) {
    /* Once all are here, no frame of an earlier collective has yet to leave. */
    gather_at_origin(f);
    release_from_origin(f);
    uint64_t before = frames_with_records() + 1; /* the next message */
    gather_at_origin(f);
    if (f->rank == ORIGIN) {
        before = frames_with_records();
        for (int round = 0; round < ROUNDS; round++) run_epoch(f, epoch);
        OK(weft_progress());
        CHECK_EQUAL(frames_with_records() - before, ROUNDS * origin);
    }
    release_from_origin(f);
    int each = f->rank == HOME ? home : f->rank == TARGET ? target : 0;
    if (f->rank != ORIGIN) CHECK_EQUAL(frames_with_records() - before, ROUNDS * each);
    gather_at_origin(f);
}

static void epochs_cost_a_fixed_number_of_frames(void) {
    struct fixture f = fixture_open(ALLOCATED, WORD);
    expect(&f, UNCHECKED_LOCK_ALL, 0, 0, 0);
    expect(&f, EXCLUSIVE_LOCK, 0, 1, 1);
    if (f.rank == ORIGIN) run_epoch(&f, EMPTY_LOCK_ALL);
    OK(weft_barrier(f.team));
    expect(&f, UNCHECKED_LOCK_ALL, 0, 0, 0);
    expect(&f, SHARED_LOCK, 0, 1, 1);
    expect(&f, EMPTY_LOCK_ALL, 1, 2, 0);
    expect(&f, LOCK_ALL, 1, 3, 1);
    expect(&f, EXCLUSIVE_LOCK, 1, 3, 1);
    fixture_close(&f);
}

/* A rank that spins would use most of the second, and one that asks again and again would send
 * hundreds of frames. Both hold for the target too. */
static void wait_for_a_second(enum epoch epoch) {
    struct fixture f = fixture_open(ALLOCATED, WORD);
    /* Connections are made beforehand. */
    run_epoch(&f, epoch);
    OK(weft_barrier(f.team));
    if (f.rank == TARGET) lock_now(&f, TARGET);
    OK(weft_barrier(f.team));
    clock_t began = clock();
    uint64_t frames = frames_sent(), sleeps = counter("sleeps");
    if (f.rank == TARGET) {
        sleep_ms(1000);
        OK(weft_unlock(f.window, TARGET));
    } else {
        run_epoch(&f, epoch);
    }
    CHECK(clock() - began < CLOCKS_PER_SEC / 5);
    CHECK(frames_sent() - frames < 100);
    CHECK(counter("sleeps") - sleeps < 200);
    fixture_close(&f);
}

static void waiting_lock_alls_sleep(void) { wait_for_a_second(LOCK_ALL); }
static void waiting_writers_sleep(void) { wait_for_a_second(EXCLUSIVE_LOCK); }

int main(int argc, char **argv) {
    static const struct rank_case cases[] = {
        CASE(epochs_cost_a_fixed_number_of_frames),
        CASE(waiting_lock_alls_sleep),
        CASE(waiting_writers_sleep),
        {NULL, NULL},
    };
    return run_rank_cases(argc, argv, cases, WEFT_THREAD_SINGLE);
}

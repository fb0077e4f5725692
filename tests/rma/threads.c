/* Windows at the thread level "multiple". */
#include "rma/cases.h"
#include "rma/fixture.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

enum { THREADS = 3, ROUNDS = 40 };

struct worker {
    struct fixture *f;
    int index;
    void (*work)(struct fixture *f, int index);
};

static void *run_worker(void *context) {
    struct worker *worker = context;
    worker->work(worker->f, worker->index);
    return NULL;
}

static void in_threads(struct fixture *f, int count, void (*work)(struct fixture *f, int index)) {
    pthread_t threads[MOST_RANKS];
    struct worker workers[MOST_RANKS];
    for (int i = 0; i < count; i++) {
        workers[i] = (struct worker){f, i, work};
        CHECK_EQUAL(pthread_create(&threads[i], NULL, run_worker, &workers[i]), 0);
    }
    for (int i = 0; i < count; i++) pthread_join(threads[i], NULL);
}

enum { LANE = 140000 };

static void operate_and_flush(struct fixture *f, int index) {
    uint64_t lane = byte_at(f, f->next, WORD + (size_t)index * LANE);
    for (int round = 0; round < ROUNDS; round++) {
        weft_shape shape = {round % 20 == 9 ? LANE : 8 + (size_t)round * 20, NULL};
        char *data = new_pattern(shape.count, round + index);
        char *result = calloc(1, shape.count);
        weft_request *request;
        increment(f, round % f->size, 0);
        OK(weft_put(f->window, f->next, lane, data, shape.count));
        OK(round % 2 ? weft_flush_all(f->window) : weft_flush(f->window, f->next));
        OK(weft_get_shaped(f->window, f->next, lane, shape, result, shape, &request));
        if (round % 3 == 0) OK(weft_flush_local(f->window, f->next));
        OK(weft_wait(&request, NULL));
        CHECK(has_pattern(result, shape.count, round + index));
        free(data);
        free(result);
    }
}

static void share_an_epoch(struct fixture *f) {
    OK(weft_lock_all(f->window, 0));
    in_threads(f, THREADS, operate_and_flush);
    OK(weft_unlock_all(f->window));
    sync_ranks(f);
    CHECK_EQUAL(f->words[0], THREADS * ROUNDS);
}

static void threads_share_one_epoch(void) { for_two_kinds(WORD + THREADS * LANE, share_an_epoch); }

static void count_on_one_target(struct fixture *f, int target) {
    for (int round = 0; round < ROUNDS; round++) {
        OK(weft_lock(f->window, target, WEFT_LOCK_EXCLUSIVE, 0));
        put_word(f, target, 0, get_word(f, target, 0) + 1);
        OK(weft_unlock(f->window, target));
    }
}

static void lock_a_target_each(struct fixture *f) {
    in_threads(f, f->size, count_on_one_target);
    sync_ranks(f);
    CHECK_EQUAL(f->words[0], ROUNDS * f->size);
}

static void threads_lock_different_targets(void) { for_two_kinds(WORD, lock_a_target_each); }

static weft_team *teams[THREADS];

static void run_own_windows(struct fixture *f, int index) {
    for (int round = 1; round <= 5; round++) {
        weft_window *window;
        int64_t *memory;
        int64_t value = 10 * round + index;
        OK(weft_window_allocate(teams[index], 2 * WORD, NULL, &memory, &window));
        OK(weft_fence(window, 0));
        OK(weft_put(window, f->next, 0, &value, WORD));
        OK(weft_fence(window, WEFT_NO_SUCCEED));
        OK(weft_post(window, &f->previous, 1, 0));
        OK(weft_start(window, &f->next, 1, 0));
        OK(weft_put(window, f->next, WORD, &value, WORD));
        OK(weft_complete(window));
        OK(weft_post_wait(window));
        CHECK(memory[0] == value && memory[1] == value);
        OK(weft_window_free(&window));
    }
}

static void threads_make_windows_at_once(void) {
    struct fixture f = fixture_open(ALLOCATED, WORD);
    for (size_t i = 0; i < THREADS; i++) OK(weft_team_duplicate(weft_world(), &teams[i]));
    in_threads(&f, THREADS, run_own_windows);
    for (size_t i = 0; i < THREADS; i++) OK(weft_team_free(&teams[i]));
    fixture_close(&f);
}

/* Rank 0's first two threads block until its third has finished with the last rank. */
static void block_or_release(struct fixture *f, int index) {
    if (index == 0) {
        OK(weft_lock(f->window, f->last, WEFT_LOCK_EXCLUSIVE, 0));
        CHECK_EQUAL(get_word(f, f->last, 0), 7);
        OK(weft_unlock(f->window, f->last));
    } else if (index == 1) {
        OK(weft_signal_wait(f->window, WORD, WEFT_EQUAL, 1, NULL));
    } else {
        OK(weft_lock(f->window, 0, WEFT_LOCK_SHARED, 0));
        for (int round = 0; round < ROUNDS; round++) {
            nudge(f, f->last);
            await_nudge(f, f->last);
        }
        OK(weft_put_signal(f->window, 0, 0, NULL, 0, WORD, 1, WEFT_REPLACE));
        OK(weft_unlock(f->window, 0));
    }
}

static void block_two_of_three(struct fixture *f) {
    if (f->rank == f->last) OK(weft_lock(f->window, f->last, WEFT_LOCK_EXCLUSIVE, 0));
    sync_ranks(f);
    if (f->rank == 0) in_threads(f, 3, block_or_release);
    if (f->rank != f->last) return;
    for (int round = 0; round < ROUNDS; round++) {
        await_nudge(f, 0);
        nudge(f, 0);
    }
    f->words[0] = 7;
    OK(weft_unlock(f->window, f->last));
}

static void a_blocked_thread_does_not_stop_the_others(void) {
    for_two_kinds(2 * WORD, block_two_of_three);
}

static void await_signal_or_unlock(struct fixture *f, int index) {
    if (index == 0) {
        OK(weft_signal_wait(f->window, 0, WEFT_EQUAL, 1, NULL));
        nudge(f, f->last);
    } else {
        await_nudge(f, f->last);
        /* The test passes without this, but shows more if the other thread has gone to sleep. */
        nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
        OK(weft_unlock(f->window, 0));
    }
}

/* The signal waits in the lock's queue, so the unlock delivers it, and no frame follows. */
static void signal_from_the_queue(struct fixture *f) {
    if (f->rank == 0) OK(weft_lock(f->window, 0, WEFT_LOCK_EXCLUSIVE, 0));
    sync_ranks(f);
    if (f->rank == 0) in_threads(f, 2, await_signal_or_unlock);
    if (f->rank != f->last) return;
    uint64_t answers = lock_answers();
    OK(weft_lock(f->window, 0, WEFT_LOCK_SHARED, 0));
    OK(weft_put_signal(f->window, 0, 0, NULL, 0, 0, 1, WEFT_REPLACE));
    await_lock_answer(answers);
    nudge(f, 0);
    await_nudge(f, 0);
    OK(weft_unlock(f->window, 0));
}

static void a_queued_signal_wakes_its_thread(void) {
    if (weft_node_count() > 1 || getenv("WEFT_SHM_DIRECT"))
        for_two_kinds(WORD, signal_from_the_queue);
}

static atomic_int operating_threads;

/* On RDMA hardware the puts and gets need keys, which each detach revokes. */
static void operate_on_attached(struct fixture *f, int index) {
    for (int round = 0; round < ROUNDS; round++) {
        if (index == 0) increment(f, f->next, 0);
        put_word(f, f->next, 1 + (size_t)index, round);
        OK(weft_flush(f->window, f->next));
        CHECK_EQUAL(get_word(f, f->next, 1 + (size_t)index), round);
    }
    operating_threads--;
}

static void attach_and_detach(struct fixture *f) {
    int64_t region[4];
    for (int round = 0; round < ROUNDS || operating_threads > 0; round++) {
        OK(weft_window_attach(f->window, region, sizeof region));
        OK(weft_window_detach(f->window, region));
        sched_yield();
    }
}

static void attach_or_operate(struct fixture *f, int index) {
    if (index < 2) {
        operate_on_attached(f, index);
    } else {
        attach_and_detach(f);
    }
}

static void threads_attach_during_an_epoch(void) {
    struct fixture f = fixture_open(DYNAMIC, 3 * WORD);
    OK(weft_lock_all(f.window, 0));
    operating_threads = 2;
    in_threads(&f, 4, attach_or_operate);
    OK(weft_unlock_all(f.window));
    sync_ranks(&f);
    CHECK_EQUAL(f.words[0], ROUNDS);
    fixture_close(&f);
}

int main(int argc, char **argv) {
    static const struct rank_case cases[] = {
        CASE(threads_share_one_epoch),
        CASE(threads_lock_different_targets),
        CASE(threads_make_windows_at_once),
        CASE(a_blocked_thread_does_not_stop_the_others),
        CASE(threads_attach_during_an_epoch),
        CASE(a_queued_signal_wakes_its_thread),
        {NULL, NULL},
    };
    return run_rank_cases(argc, argv, cases, WEFT_THREAD_MULTIPLE);
}

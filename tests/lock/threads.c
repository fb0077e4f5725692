/* The threads of a rank pass a window's gate together. */
#include "lock/support.h"

#include <pthread.h>
#include <stdatomic.h>

enum { THREADS = 2, ROUNDS = 40 };

struct writer {
    const struct fixture *f;
    int first; /* of the two ranks that this thread alone locks */
};

static void *write_often(void *argument) {
    const struct writer *writer = argument;
    for (int round = 0; round < ROUNDS; round++)
        transfer(writer->f, writer->first, writer->first + 1);
    return NULL;
}

static void run_threads(struct fixture *f, void *(*run)(void *)) {
    pthread_t threads[THREADS];
    struct writer writers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        writers[i] = (struct writer){f, 2 * i};
        CHECK(pthread_create(&threads[i], NULL, run, &writers[i]) == 0);
    }
    for (int i = 0; i < THREADS; i++) CHECK(pthread_join(threads[i], NULL) == 0);
}

static void write_or_audit(struct fixture *f) {
    if (f->rank % 2) run_threads(f, write_often);
    for (int round = 0; f->rank % 2 == 0 && round < ROUNDS; round++) audit(f, round % f->size, 0);
    sync_ranks(f);
    CHECK_EQUAL(f->words[0], (f->rank % 2 ? 1 : -1) * ROUNDS * (f->size / 2));
}

static void threads_nest_locks_among_lock_alls(void) {
    for (int i = 0; i < 3; i++) for_two_kinds(WORD, write_or_audit);
}

static atomic_int arrivals;

/* Each thread stays until the other has come in again or `STAY_MS` have passed, which keeps the
 * rank inside for ever unless newcomers are delayed for that long. */
static void *write_in_relay(void *argument) {
    enum { STAY_MS = 40 };
    const struct writer *writer = argument;
    const struct fixture *f = writer->f;
    for (int64_t stops = 0; !stops;) {
        lock_now(f, writer->first + 1);
        int arrival = ++arrivals;
        if (arrival == THREADS) nudge(f, 2);
        stops = get_word(f, writer->first + 1, 0);
        for (int i = 0; i < STAY_MS && !stops && arrivals == arrival; i++) sleep_ms(1);
        lock_now(f, writer->first);
        OK(weft_unlock(f->window, writer->first));
        OK(weft_unlock(f->window, writer->first + 1));
    }
    return NULL;
}

static void stop_the_relay(struct fixture *f) {
    arrivals = 0;
    if (f->rank == 1) run_threads(f, write_in_relay);
    if (f->rank != 2) return;
    await_nudge(f, 1);
    OK(weft_lock_all(f->window, 0));
    for (int rank = 0; rank < f->size; rank++) put_word(f, rank, 0, 1);
    OK(weft_unlock_all(f->window));
}

static void threads_in_relay_do_not_starve_a_lock_all(void) { for_two_kinds(WORD, stop_the_relay); }

static void *write_for_the_holder(void *argument) {
    const struct writer *writer = argument;
    for (int round = 0; round < ROUNDS; round++) {
        lock_now(writer->f, writer->first);
        increment(writer->f, writer->first, 0);
        OK(weft_unlock(writer->f->window, writer->first));
    }
    return NULL;
}

/* The lock-all gets time to arrive first, but nothing fails if it does not. */
static void hold_until_threads_finish(struct fixture *f) {
    if (f->rank == 1) lock_now(f, 3);
    OK(weft_barrier(f->team));
    if (f->rank == 1) {
        sleep_ms(10);
        run_threads(f, write_for_the_holder);
        OK(weft_unlock(f->window, 3));
    } else if (f->rank == 2) {
        OK(weft_lock_all(f->window, 0));
        CHECK_EQUAL(get_word(f, 0, 0), ROUNDS);
        OK(weft_unlock_all(f->window));
    }
}

static void a_holder_may_wait_for_threads_while_a_lock_all_waits(void) {
    for_two_kinds(WORD, hold_until_threads_finish);
}

int main(int argc, char **argv) {
    static const struct rank_case cases[] = {
        CASE(threads_nest_locks_among_lock_alls),
        CASE(threads_in_relay_do_not_starve_a_lock_all),
        CASE(a_holder_may_wait_for_threads_while_a_lock_all_waits),
        {NULL, NULL},
    };
    return run_rank_cases(argc, argv, cases, WEFT_THREAD_MULTIPLE);
}

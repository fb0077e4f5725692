/* A wait on a window's word ends on any update. Nothing else is sent until it has. */
#include "rma/cases.h"
#include "rma/fixture.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

/* Above both thresholds for direct transfers. */
enum { WORDS = 20000 };
enum way { PUT, LARGE_PUT, ACCUMULATE, LARGE_ACCUMULATE, FETCH, SWAP, SIGNAL, STORE, WAYS };

struct trial {
    const struct fixture *f;
    enum way way;
    int64_t value; /* one more than the word is now */
};

static void store(const struct trial *trial) {
    _Atomic int64_t *word;
    OK(weft_window_part(trial->f->window, 0, &word, NULL, NULL));
    if (word) atomic_store(word, trial->value);
    if (!word) put_word(trial->f, 0, 0, trial->value);
    if (!word) OK(weft_flush(trial->f->window, 0));
}

static void *update(void *context) {
    static int64_t data[WORDS];
    const struct trial *trial = context;
    weft_window *window = trial->f->window;
    uint64_t at = word_at(trial->f, 0, 0);
    enum way way = trial->way;
    int64_t old = trial->value - 1, result;
    size_t words = way == LARGE_PUT || way == LARGE_ACCUMULATE ? WORDS : 1;
    data[0] = trial->value;
    usleep(10000); /* for the waiter to fall asleep; the test passes without */
    if (way == PUT || way == LARGE_PUT) OK(weft_put(window, 0, at, data, words * WORD));
    if (way == ACCUMULATE || way == LARGE_ACCUMULATE)
        OK(weft_accumulate(window, 0, at, data, words, WEFT_INT64, WEFT_MAX));
    if (way == FETCH)
        OK(weft_fetch_and_op(window, 0, at, &(int64_t){1}, &result, WEFT_INT64, WEFT_SUM));
    if (way == SWAP) OK(weft_compare_and_swap(window, 0, at, &old, data, &result, WEFT_INT64));
    if (way == SIGNAL) OK(weft_put_signal(window, 0, at, NULL, 0, at, 1, WEFT_SUM));
    if (way == STORE) store(trial);
    if (way < SIGNAL) OK(weft_flush(window, 0));
    return NULL;
}

static bool has_changed(void *context) {
    const struct trial *trial = context;
    return atomic_load((_Atomic int64_t *)trial->f->words) == trial->value;
}

static void run_trial(struct trial *trial, bool by_own_thread, bool as_signal) {
    const struct fixture *f = trial->f;
    pthread_t thread;
    if (f->rank == 0 && by_own_thread) CHECK(pthread_create(&thread, NULL, update, trial) == 0);
    if (f->rank == 1 && !by_own_thread) update(trial);
    if (f->rank == 0 && as_signal)
        OK(weft_signal_wait(f->window, word_at(f, 0, 0), WEFT_EQUAL, (uint64_t)trial->value, NULL));
    if (f->rank == 0 && !as_signal) OK(weft_progress_until(has_changed, trial));
    if (f->rank == 0 && by_own_thread) CHECK(pthread_join(thread, NULL) == 0);
    if (f->rank == 0) nudge(f, 1);
    if (f->rank == 1) await_nudge(f, 0);
}

static void run_trials(struct fixture *f, bool by_own_thread) {
    if (f->size == 1) return;
    OK(weft_lock_all(f->window, WEFT_NO_CHECK));
    for (int i = 0; i < 2 * WAYS; i++)
        run_trial(&(struct trial){f, (enum way)(i / 2), i + 1}, by_own_thread, i % 2);
    OK(weft_unlock_all(f->window));
}

static void by_another_rank(struct fixture *f) { run_trials(f, false); }
static void by_another_thread(struct fixture *f) { run_trials(f, true); }

static void another_rank_ends_the_wait(void) { for_each_kind(WORDS * WORD, by_another_rank); }
static void another_thread_ends_the_wait(void) { for_each_kind(WORDS * WORD, by_another_thread); }

int main(int argc, char **argv) {
    static const struct rank_case cases[] = {
        CASE(another_rank_ends_the_wait),
        CASE(another_thread_ends_the_wait),
        {NULL, NULL},
    };
    return run_rank_cases(argc, argv, cases, WEFT_THREAD_MULTIPLE);
}

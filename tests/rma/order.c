/* One origin's operations on the same bytes take effect in program order, on whatever paths. */
#include "rma/cases.h"
#include "rma/fixture.h"

#include <stdlib.h>
#include <string.h>

/* Large ones are above both thresholds for direct transfers. */
enum { LARGE_WORDS = 20000 };
enum action { PUT, GET, ADD, ACTIONS };

struct step {
    enum action action;
    size_t first;
    size_t words;
    int64_t data[LARGE_WORDS];
    int64_t expected[LARGE_WORDS];
};

static int64_t copy[LARGE_WORDS];

static void take_step(const struct fixture *f, struct step *step, int choice) {
    static int64_t value;
    step->action = (enum action)(choice % ACTIONS);
    step->words = choice < ACTIONS ? 1 : LARGE_WORDS;
    step->first = LARGE_WORDS - step->words;
    size_t bytes = step->words * WORD;
    uint64_t place = word_at(f, f->last, step->first);
    for (size_t i = 0; i < step->words; i++) step->data[i] = ++value;
    if (step->action == PUT) memcpy(copy + step->first, step->data, bytes);
    for (size_t i = 0; step->action == ADD && i < step->words; i++)
        copy[step->first + i] += step->data[i];
    memcpy(step->expected, step->action == GET ? copy + step->first : step->data, bytes);
    if (step->action == PUT) OK(weft_put(f->window, f->last, place, step->data, bytes));
    if (step->action == GET) OK(weft_get(f->window, f->last, place, step->data, bytes));
    if (step->action == ADD)
        OK(weft_accumulate(f->window, f->last, place, step->data, step->words, WEFT_INT64,
                           WEFT_SUM));
}

/* Each pair is followed by a large get, and runs with its first fragment still open and sent. */
static void run_pairs(struct fixture *f) {
    static struct step steps[3];
    if (f->rank != 0) return;
    memset(copy, 0, sizeof copy);
    OK(weft_lock(f->window, f->last, WEFT_LOCK_SHARED, 0));
    for (int pair = 0; pair < 2 * (2 * ACTIONS) * (2 * ACTIONS); pair++) {
        take_step(f, &steps[0], pair / 2 % (2 * ACTIONS));
        if (pair % 2) OK(weft_progress());
        take_step(f, &steps[1], pair / 2 / (2 * ACTIONS));
        take_step(f, &steps[2], ACTIONS + GET);
        OK(weft_flush(f->window, f->last));
        for (int i = 0; i < 3; i++)
            CHECK(memcmp(steps[i].data, steps[i].expected, steps[i].words * WORD) == 0);
    }
    OK(weft_unlock(f->window, f->last));
}

static void every_pair_of_operations_keeps_its_order(void) {
    for_each_kind(sizeof copy, run_pairs);
}

/* So many that their fragments are not read back, until the channel has had a transfer. */
static void get_after_bursts(struct fixture *f) {
    if (f->rank != 0) return;
    OK(weft_lock(f->window, f->last, WEFT_LOCK_SHARED, WEFT_LOCK_NOW));
    for (int round = 1; round <= 3; round++) {
        for (size_t i = 0; i < LARGE_WORDS; i += 3) increment(f, f->last, i);
        OK(weft_progress());
        OK(weft_get(f->window, f->last, word_at(f, f->last, 0), copy, sizeof copy));
        OK(weft_flush_local(f->window, f->last));
        for (size_t i = 0; i < LARGE_WORDS; i += 3) CHECK_EQUAL(copy[i], round);
    }
    OK(weft_unlock(f->window, f->last));
}

static void a_large_get_follows_a_burst(void) { for_two_kinds(sizeof copy, get_after_bursts); }

const struct rank_case order_cases[] = {
    CASE(every_pair_of_operations_keeps_its_order),
    CASE(a_large_get_follows_a_burst),
    {NULL, NULL},
};

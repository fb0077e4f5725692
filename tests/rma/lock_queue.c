/* The four answers to a lock request. Runs with room in the queue for one request and for a few
 * hundred bytes of data. */
#include "rma/cases.h"
#include "rma/fixture.h"

enum { GRANTED, QUEUED, WITHOUT_DATA, DROPPED, ANSWERS };
enum { SMALL = 1, LARGE = 200, LONG = 40000 };

static const char *const answer_names[ANSWERS] = {"locks_granted", "locks_queued",
                                                  "locks_queued_without_data", "locks_dropped"};

static void read_answers(uint64_t answers[ANSWERS]) {
    for (size_t i = 0; i < ANSWERS; i++) answers[i] = counter(answer_names[i]);
    OK(weft_allreduce(weft_world(), answers, answers, ANSWERS, WEFT_UINT64, WEFT_SUM));
}

static void add_ones(struct fixture *f, size_t count, int64_t *before) {
    static int64_t ones[LONG];
    for (size_t i = 0; i < count; i++) ones[i] = 1;
    OK(weft_get_accumulate(f->window, 0, word_at(f, 0, 0), ones, before, 1, WEFT_INT64, WEFT_SUM));
    OK(weft_accumulate(f->window, 0, word_at(f, 0, 1), ones, count, WEFT_INT64, WEFT_SUM));
}

static void check_applied_once(struct fixture *f, size_t count, int64_t times) {
    sync_ranks(f);
    for (size_t i = 0; f->rank == 0 && i <= LONG; i++) {
        CHECK_EQUAL(f->words[i], i <= count ? times : 0);
        f->words[i] = 0;
    }
    sync_ranks(f);
}

/* The last `origins` ranks ask while rank 0 holds the lock, or does not. Returns in `moved` how
 * many of each answer they got. */
static void ask(struct fixture *f, bool held, int origins, size_t count, uint64_t moved[ANSWERS]) {
    uint64_t before[ANSWERS];
    int64_t ticket = 0;
    if (f->rank == 0 && held) OK(weft_lock(f->window, 0, WEFT_LOCK_EXCLUSIVE, 0));
    read_answers(before);
    if (f->rank > f->last - origins) {
        uint64_t answers = lock_answers();
        OK(weft_lock(f->window, 0, WEFT_LOCK_EXCLUSIVE, 0));
        add_ones(f, count, &ticket);
        await_lock_answer(answers);
        nudge(f, 0);
        OK(weft_unlock(f->window, 0));
    } else if (f->rank == 0) {
        for (int i = 0; i < origins; i++) await_nudge(f, f->last - i);
        if (held) CHECK(is_zero(f->memory, f->bytes));
        if (held) OK(weft_unlock(f->window, 0));
    }
    read_answers(moved);
    for (size_t i = 0; i < ANSWERS; i++) moved[i] -= before[i];
    OK(weft_allreduce(f->team, &ticket, &ticket, 1, WEFT_INT64, WEFT_SUM));
    CHECK_EQUAL(ticket, origins * (origins - 1) / 2);
    check_applied_once(f, count, origins);
}

static void provoke_each_answer(struct fixture *f) {
    uint64_t moved[ANSWERS];
    ask(f, false, 1, SMALL, moved);
    CHECK(moved[GRANTED] == 1 && moved[QUEUED] + moved[WITHOUT_DATA] + moved[DROPPED] == 0);
    ask(f, true, 1, SMALL, moved);
    CHECK(moved[QUEUED] == 1 && moved[WITHOUT_DATA] + moved[DROPPED] == 0);
    ask(f, true, 1, LARGE, moved);
    CHECK(moved[WITHOUT_DATA] == 1 && moved[QUEUED] + moved[DROPPED] == 0);
    ask(f, true, 2, SMALL, moved);
    CHECK(moved[QUEUED] >= 1 && moved[DROPPED] >= 1);
    ask(f, true, 2, LARGE, moved);
    CHECK(moved[WITHOUT_DATA] >= 1 && moved[DROPPED] >= 1);
}

static void each_answer_applies_operations_once(void) {
    for_two_kinds((LONG + 1) * WORD, provoke_each_answer);
}

/* Here the marks ride on the first fragment too, or many fragments wait behind it. */
static void contend(struct fixture *f) {
    enum { ROUNDS = 24 };
    const size_t counts[] = {SMALL, LARGE, LONG};
    for (size_t i = 0; i < 3; i++) {
        for (int round = 0; round < ROUNDS; round++) {
            int64_t ticket;
            OK(weft_lock(f->window, 0, round % 4 ? WEFT_LOCK_EXCLUSIVE : WEFT_LOCK_SHARED, 0));
            add_ones(f, counts[i], &ticket);
            if (round % 3 == 0) OK(weft_flush(f->window, 0));
            OK(weft_unlock(f->window, 0));
            CHECK(ticket >= round);
        }
        check_applied_once(f, counts[i], ROUNDS * f->size);
    }
}

static void contention_loses_and_repeats_nothing(void) {
    for_each_kind((LONG + 1) * WORD, contend);
}

/* Every rank keeps asking until all have had the lock often, so one that is dropped must get in. */
static void ask_until_all_were_served(struct fixture *f) {
    for (int64_t served = 0, turns = 1; served < f->size; turns++) {
        OK(weft_lock(f->window, 0, WEFT_LOCK_EXCLUSIVE, 0));
        if (turns == 20) increment(f, 0, 0);
        OK(weft_fetch_and_op(f->window, 0, word_at(f, 0, 0), NULL, &served, WEFT_INT64,
                             WEFT_NO_OP));
        OK(weft_unlock(f->window, 0));
    }
}

static void a_dropped_origin_is_not_starved(void) {
    for_two_kinds(WORD, ask_until_all_were_served);
}

int main(int argc, char **argv) {
    static const struct rank_case cases[] = {
        CASE(each_answer_applies_operations_once),
        CASE(contention_loses_and_repeats_nothing),
        CASE(a_dropped_origin_is_not_starved),
        {NULL, NULL},
    };
    return run_rank_cases(argc, argv, cases, WEFT_THREAD_SINGLE);
}

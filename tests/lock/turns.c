/* Lock-all epochs and exclusive locks on one window: no deadlock, and no starvation. */
#include "lock/support.h"

#include <stdlib.h>

/* Long enough for the other side to go as far as it can. Nothing fails if it does not. */
enum { HEAD_START_MS = 10 };

struct roles {
    int writer;
    int reader;
    int outer; /* the writer locks this rank first, and the reader touches it last */
    int inner;
    bool writer_leads;
    unsigned flags;
};

static void write_both(struct fixture *f, const struct roles *roles) {
    if (!roles->writer_leads) await_nudge(f, roles->reader);
    lock_now(f, roles->outer);
    increment(f, roles->outer, 0);
    if (roles->writer_leads) nudge(f, roles->reader);
    if (roles->writer_leads) sleep_ms(HEAD_START_MS);
    lock_now(f, roles->inner);
    increment(f, roles->inner, 0);
    OK(weft_unlock(f->window, roles->inner));
    OK(weft_unlock(f->window, roles->outer));
}

static void read_both(struct fixture *f, const struct roles *roles, int64_t earlier_writes) {
    if (roles->writer_leads) await_nudge(f, roles->writer);
    OK(weft_lock_all(f->window, roles->flags));
    CHECK_EQUAL(get_word(f, roles->inner, 0), earlier_writes + roles->writer_leads);
    if (!roles->writer_leads) nudge(f, roles->writer);
    if (!roles->writer_leads) sleep_ms(HEAD_START_MS);
    CHECK_EQUAL(get_word(f, roles->outer, 0), earlier_writes + roles->writer_leads);
    OK(weft_unlock_all(f->window));
}

/* The first round brings the gate into use, and the second finds it so. */
static void play(enum kind kind, int writer, unsigned variant) {
    struct fixture f = fixture_open(kind, WORD);
    struct roles roles = {.writer = writer % f.size,
                          .reader = (writer + f.last) % f.size,
                          .outer = (variant & 1 ? 1 : 2) % f.size,
                          .inner = (variant & 1 ? 2 : 1) % f.size,
                          .writer_leads = variant & 2,
                          .flags = variant & 4 ? WEFT_LOCK_NOW : 0};
    for (int round = 0; f.size > 1 && round < 2; round++) {
        if (f.rank == roles.writer) write_both(&f, &roles);
        if (f.rank == roles.reader) read_both(&f, &roles, round);
        OK(weft_barrier(f.team));
    }
    fixture_close(&f);
}

static void nested_locks_and_lock_all_both_finish(void) {
    for (int writer = 0; writer < weft_size(); writer++)
        for (unsigned variant = 0; variant < 8; variant++)
            play((enum kind)((variant + (unsigned)writer) % KINDS), writer, variant);
}

/* Many short-lived windows, so that first lock-alls race with locks, and records with the free. */
static void random_epochs_see_whole_transfers(void) {
    unsigned seed = (unsigned)weft_rank() + 1;
    for (int window = 0; window < 40; window++) {
        struct fixture f = fixture_open((enum kind)(window % KINDS), WORD);
        for (int step = 0; f.size > 1 && step < 12; step++) {
            int rank = rand_r(&seed) % f.size, choice = rand_r(&seed) % 8;
            if (choice < 2) audit(&f, rank, choice ? WEFT_LOCK_NOW : 0);
            if (choice >= 2) transfer(&f, rank, (rank + 1 + rand_r(&seed) % f.last) % f.size);
        }
        audit(&f, 0, 0);
        fixture_close(&f);
    }
    CHECK_EQUAL(counter("frames_dropped"), 0);
}

/* Each reader stays until the next one has come in or `STAY_MS` have passed, which keeps the lock
 * taken for ever unless newcomers are held back for that long. */
static void read_in_relay(struct fixture *f, int writer) {
    enum { STAY_MS = 20 };
    for (int64_t written = 0; !written;) {
        OK(weft_lock_all(f->window, 0));
        int64_t arrivals = 0, now = 0;
        OK(weft_fetch_and_op(f->window, writer, word_at(f, writer, 1), &(int64_t){1}, &arrivals,
                             WEFT_INT64, WEFT_SUM));
        written = get_word(f, writer, 0);
        if (arrivals == 0) nudge(f, writer);
        for (int i = 0; i < STAY_MS && !written && now <= arrivals + 1; i++) {
            sleep_ms(1);
            OK(weft_fetch_and_op(f->window, writer, word_at(f, writer, 1), NULL, &now, WEFT_INT64,
                                 WEFT_NO_OP));
            OK(weft_flush(f->window, writer));
        }
        OK(weft_unlock_all(f->window));
    }
}

static void write_among_readers(struct fixture *f) {
    int writer = f->kind == ALLOCATED ? 0 : f->last;
    if (f->rank != writer) {
        read_in_relay(f, writer);
        return;
    }
    await_nudge(f, WEFT_ANY_SOURCE);
    lock_now(f, writer);
    put_word(f, writer, 0, 1);
    OK(weft_unlock(f->window, writer));
}

static void overlapping_lock_alls_do_not_starve_a_writer(void) {
    for_two_kinds(2 * WORD, write_among_readers);
}

/* The readers come one by one, after the writer, and none leaves before all are in. */
static void gather_readers(struct fixture *f) {
    weft_team *readers;
    OK(weft_team_split(f->team, f->rank == f->last, 0, &readers));
    if (f->rank > 0) await_nudge(f, f->rank == f->last ? 0 : f->previous);
    if (f->rank == f->last) {
        lock_now(f, 0);
        put_word(f, 0, 0, 1);
        OK(weft_unlock(f->window, 0));
    } else {
        OK(weft_lock_all(f->window, 0));
        if (f->rank == 0) nudge(f, f->last);
        if (f->rank == 0) sleep_ms(HEAD_START_MS);
        if (f->next != f->last) nudge(f, f->next);
        CHECK_EQUAL(get_word(f, 0, 0), 0);
        OK(weft_barrier(readers));
        OK(weft_unlock_all(f->window));
    }
    OK(weft_team_free(&readers));
}

static void lock_alls_share_a_barrier_while_a_writer_waits(void) {
    for_two_kinds(WORD, gather_readers);
}

/* A writer waits for rank 1's shared lock, and a lock-all for the writer. Rank 1 then wants an
 * exclusive lock, and must not be held back for the lock-all's sake. */
static void close_a_circle(struct fixture *f) {
    audit(f, 0, 0);
    if (f->rank == 1) OK(weft_lock(f->window, 0, WEFT_LOCK_SHARED, WEFT_LOCK_NOW));
    OK(weft_barrier(f->team));
    if (f->rank == 1) {
        sleep_ms(2 * HEAD_START_MS);
        lock_now(f, 1);
        OK(weft_unlock(f->window, 1));
    }
    if (f->rank == 2) lock_now(f, 0);
    if (f->rank == 1 || f->rank == 2) OK(weft_unlock(f->window, 0));
    if (f->rank == 3) sleep_ms(HEAD_START_MS);
    if (f->rank == 3) audit(f, 0, 0);
}

static void fairness_does_not_close_a_circle(void) { for_two_kinds(WORD, close_a_circle); }

static void lock_from_a_callback(const weft_request_info *info, void *fixture) {
    const struct fixture *f = fixture;
    OK(info->status);
    FAILS(weft_put(f->window, 1, 0, &(int64_t){1}, WORD), WEFT_ERR_EPOCH, "still opening");
    FAILS(weft_unlock(f->window, 1), WEFT_ERR_EPOCH, "not locked");
    nudge(f, 0);
    lock_now(f, 2);
    increment(f, 2, 0);
    OK(weft_unlock(f->window, 2));
}

static void call_back_at_the_gate(struct fixture *f) {
    if (f->rank == 0) OK(weft_lock_all(f->window, 0));
    OK(weft_barrier(f->team));
    if (f->rank == 0) {
        await_nudge(f, f->last);
        OK(weft_unlock_all(f->window));
    } else if (f->rank == f->last) {
        weft_request *request;
        OK(weft_request_start(NULL, NULL, &request));
        OK(weft_request_on_completion(request, lock_from_a_callback, f));
        OK(weft_request_complete(request));
        lock_now(f, 1);
        put_word(f, 1, 0, -1);
        OK(weft_unlock(f->window, 1));
        OK(weft_wait(&request, NULL));
    }
    OK(weft_barrier(f->team));
    audit(f, 0, 0);
}

static void a_callback_may_lock_while_its_thread_waits(void) {
    for_two_kinds(WORD, call_back_at_the_gate);
}

/* Last, since it leaves its epochs and its window to weft_finalize. */
static void a_window_in_use_may_be_left_to_finalize(void) {
    static struct fixture f;
    f = fixture_open(ALLOCATED, WORD);
    if (f.rank % 2) OK(weft_lock_all(f.window, 0));
    OK(weft_barrier(f.team));
}

int main(int argc, char **argv) {
    static const struct rank_case cases[] = {
        CASE(nested_locks_and_lock_all_both_finish),
        CASE(random_epochs_see_whole_transfers),
        CASE(overlapping_lock_alls_do_not_starve_a_writer),
        CASE(lock_alls_share_a_barrier_while_a_writer_waits),
        CASE(fairness_does_not_close_a_circle),
        CASE(a_callback_may_lock_while_its_thread_waits),
        CASE(a_window_in_use_may_be_left_to_finalize),
        {NULL, NULL},
    };
    return run_rank_cases(argc, argv, cases, WEFT_THREAD_SINGLE);
}

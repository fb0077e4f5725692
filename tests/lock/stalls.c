/* Programs in which one side waits for the other, as locks taken at first touch allow. They finish
 * because the gate opens. Each case needs its own settings. */
#include "lock/support.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WARNING "no longer take turns"

struct capture {
    FILE *file;
    int saved;
};

static struct capture capture_stderr(void) {
    struct capture capture = {tmpfile(), dup(STDERR_FILENO)};
    CHECK(capture.file && capture.saved >= 0);
    CHECK(dup2(fileno(capture.file), STDERR_FILENO) >= 0);
    OK(weft_barrier(weft_world()));
    return capture;
}

/* How many of this rank's lines so far have both texts. */
static int64_t count_lines(struct capture capture, const char *text, const char *more) {
    static char all[65536];
    ssize_t length = pread(fileno(capture.file), all, sizeof all - 1, 0);
    CHECK(length >= 0);
    all[length] = '\0';
    int64_t count = 0;
    char *rest = NULL;
    for (char *line = strtok_r(all, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        count += strstr(line, text) && strstr(line, more);
    return count;
}

/* The same for all ranks together. */
static int64_t end_capture(struct capture capture, const char *text, const char *more) {
    OK(weft_barrier(weft_world()));
    CHECK(dup2(capture.saved, STDERR_FILENO) >= 0);
    int64_t count = count_lines(capture, text, more);
    close(capture.saved);
    fclose(capture.file);
    OK(weft_allreduce(weft_world(), &count, &count, 1, WEFT_INT64, WEFT_SUM));
    return count;
}

/* A rank may also tire of a home that is slow to get a core, and warn in other words. */
static void expect_one_warning(struct capture capture, const char *words) {
    OK(weft_barrier(weft_world()));
    int64_t impatient = count_lines(capture, WARNING, "does not answer");
    OK(weft_allreduce(weft_world(), &impatient, &impatient, 1, WEFT_INT64, WEFT_SUM));
    int64_t count = end_capture(capture, WARNING, words);
    CHECK(getenv("WEFT_LOCK_GATE") ? count == 0 : count == 1 || (count == 0 && impatient > 0));
}

static void touch(const struct fixture *f, int rank) {
    OK(weft_lock_all(f->window, 0));
    increment(f, rank, 0);
    OK(weft_unlock_all(f->window));
}

static void hold_until_told(struct fixture *f) {
    struct capture capture = capture_stderr();
    for (int round = 0; round < 3; round++) {
        if (f->rank == 0) lock_now(f, 1);
        OK(weft_barrier(f->team));
        if (f->rank == 3) touch(f, 2);
        if (f->rank == 3) nudge(f, 0);
        if (f->rank == 0) await_nudge(f, 3);
        if (f->rank == 0) OK(weft_unlock(f->window, 1));
    }
    expect_one_warning(capture, "waiting for a lock-all: rank 3");
    sync_ranks(f);
    CHECK_EQUAL(f->words[0], f->rank == 2 ? 3 : 0);
}

static void a_writer_may_wait_for_a_lock_all(void) { for_two_kinds(WORD, hold_until_told); }

static void poll_until_written(struct fixture *f) {
    if (f->rank == 3) OK(weft_lock_all(f->window, 0));
    struct capture capture = capture_stderr();
    if (f->rank == 3) {
        while (__atomic_load_n(&f->words[0], __ATOMIC_ACQUIRE) < 3) OK(weft_sync(f->window));
        OK(weft_unlock_all(f->window));
    } else {
        transfer(f, 0, 1);
        touch(f, 3);
    }
    expect_one_warning(capture, "in a lock-all epoch: rank 3");
    sync_ranks(f);
    if (f->rank == 1) CHECK_EQUAL(f->words[0], 3);
}

static void a_lock_all_may_wait_for_a_writer(void) { for_two_kinds(WORD, poll_until_written); }

/* Rank `sleeper` makes no call until rank 3 has had a lock-all that touches rank 3 alone. */
static void sleep_through_a_lock_all(struct fixture *f, int sleeper) {
    sigset_t go;
    sigemptyset(&go);
    sigaddset(&go, SIGUSR2);
    CHECK(pthread_sigmask(SIG_BLOCK, &go, NULL) == 0);
    pid_t process = getpid();
    if (f->rank == sleeper) {
        OK(weft_send(f->team, 3, 0, &process, sizeof process));
        CHECK(sigwait(&go, &(int){0}) == 0);
    } else if (f->rank == 3) {
        OK(weft_receive(f->team, sleeper, 0, &process, sizeof process, NULL));
        touch(f, 3);
        CHECK_EQUAL(f->words[0], 1);
        CHECK(kill(process, SIGUSR2) == 0);
    }
}

static void hold_and_sleep(struct fixture *f) {
    struct capture capture = capture_stderr();
    if (f->rank == 1) lock_now(f, 2);
    sleep_through_a_lock_all(f, 1);
    if (f->rank == 1) OK(weft_unlock(f->window, 2));
    expect_one_warning(capture, "waiting for a lock-all: rank 3");
}

static void a_holder_may_wait_outside_the_library(void) { for_two_kinds(WORD, hold_and_sleep); }

static void a_third_rank_may_compute(void) {
    for (int sleeper = 0; sleeper < 3; sleeper++) {
        struct fixture f = fixture_open(ALLOCATED, WORD);
        sleep_through_a_lock_all(&f, sleeper);
        fixture_close(&f);
    }
}

/* Sleeps for twice the timeout, which is a fifth of what a rank that computes is given. */
static void a_holder_that_computes_keeps_its_turn(void) {
    struct fixture f = fixture_open(ALLOCATED, WORD);
    if (f.rank == 1) lock_now(&f, 0);
    struct capture capture = capture_stderr();
    if (f.rank == 1) {
        sleep_ms(800);
        lock_now(&f, 2);
        OK(weft_unlock(f.window, 2));
        OK(weft_unlock(f.window, 0));
    }
    if (f.rank == 3) audit(&f, 2, 0);
    CHECK_EQUAL(end_capture(capture, WARNING, ""), 0);
    fixture_close(&f);
}

/* The same for a lock-all that keeps calling. Had the writer been let in, the two would deadlock.
 */
static void a_holder_that_communicates_keeps_its_turn(void) {
    struct fixture f = fixture_open(ALLOCATED, WORD);
    if (f.rank == 3) OK(weft_lock_all(f.window, 0));
    struct capture capture = capture_stderr();
    if (f.rank == 3) {
        for (double end = weft_time() + 0.8; weft_time() < end;) {
            increment(&f, 3, 0);
            OK(weft_flush(f.window, 3));
            OK(weft_progress());
        }
        increment(&f, 1, 0);
        OK(weft_unlock_all(f.window));
    }
    if (f.rank == 0) {
        lock_now(&f, 1);
        lock_now(&f, 3);
        OK(weft_unlock(f.window, 3));
        OK(weft_unlock(f.window, 1));
    }
    CHECK_EQUAL(end_capture(capture, WARNING, ""), 0);
    fixture_close(&f);
}

/* Each writer leaves only once the other is queued, so the lock is never free. They stop when they
 * find the first word set, and the first to do so sets the second. */
static void hand_the_lock_over(struct fixture *f, int other) {
    for (bool holds = f->rank == f->last, stops = false; !stops; holds = false) {
        if (!holds) {
            OK(weft_lock(f->window, 0, WEFT_LOCK_EXCLUSIVE, 0));
            uint64_t answers = lock_answers();
            increment(f, 0, 2);
            await_lock_answer(answers);
            nudge(f, other);
        }
        stops = get_word(f, 0, 0) != 0;
        if (get_word(f, 0, 1) == 0) await_nudge(f, other);
        put_word(f, 0, 1, stops);
        OK(weft_unlock(f->window, 0));
    }
}

static void touch_between_writers(struct fixture *f) {
    if (f->rank == f->last) lock_now(f, 0);
    OK(weft_barrier(f->team));
    if (f->rank >= 2) hand_the_lock_over(f, f->rank == 2 ? 3 : 2);
    if (f->rank == 1) touch(f, 0);
}

static void writers_in_relay_do_not_starve_a_lock_all(void) {
    if (weft_node_count() > 1 || getenv("WEFT_SHM_DIRECT"))
        for_two_kinds(3 * WORD, touch_between_writers);
}

/* Rank 3 reports this itself if it maps the gate, and otherwise rank 0 does. It is asked only once,
 * so the gate is in use beforehand. */
static void a_report_says_who_has_the_turn(void) {
    const char *words = "with exclusive locks: rank 1; waiting for a lock-all: rank 3";
    struct fixture f = fixture_open(ALLOCATED, WORD);
    OK(weft_window_set_name(f.window, "ledger"));
    audit(&f, 0, 0);
    OK(weft_barrier(f.team));
    if (f.rank == 1) lock_now(&f, 2);
    struct capture capture = capture_stderr();
    if (f.rank == 3) audit(&f, 0, 0);
    if (f.rank == 1) {
        sleep_ms(1000);
        OK(weft_unlock(f.window, 2));
    }
    CHECK_EQUAL(end_capture(capture, "window \"ledger\"", words), 1);
    fixture_close(&f);
}

int main(int argc, char **argv) {
    static const struct rank_case cases[] = {
        CASE(a_writer_may_wait_for_a_lock_all),
        CASE(a_lock_all_may_wait_for_a_writer),
        CASE(a_holder_may_wait_outside_the_library),
        CASE(a_third_rank_may_compute),
        CASE(a_holder_that_computes_keeps_its_turn),
        CASE(a_holder_that_communicates_keeps_its_turn),
        CASE(writers_in_relay_do_not_starve_a_lock_all),
        CASE(a_report_says_who_has_the_turn),
        {NULL, NULL},
    };
    return run_rank_cases(argc, argv, cases, WEFT_THREAD_SINGLE);
}

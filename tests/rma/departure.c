/* With WEFT_HELPER=no, what a call has promised must arrive although its rank makes no further
 * call. Rank 0 makes the call and then waits, outside Weft, for a signal from rank 1. */
#include "rma/cases.h"
#include "rma/fixture.h"

#include <signal.h>
#include <unistd.h>

/* Many fragments, and yet below the thresholds for direct transfers when cut in PIECES. */
enum { BYTES = 1 << 20, PIECES = 64 };

static char data[BYTES];
static pid_t origin;

static void sync_by_signal(void) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    if (weft_rank() == 1) CHECK(kill(origin, SIGUSR1) == 0);
    if (weft_rank() == 0)
        CHECK_EQUAL(sigtimedwait(&set, NULL, &(struct timespec){.tv_sec = 30}), SIGUSR1);
}

static struct fixture open_window(void) {
    origin = getpid();
    OK(weft_broadcast(weft_world(), 0, &origin, sizeof origin));
    return fixture_open(CREATED, BYTES + WORD);
}

static void put_pieces(const struct fixture *f) {
    for (size_t at = 0; at < BYTES; at += BYTES / PIECES)
        OK(weft_put(f->window, 1, WORD + at, data + at, BYTES / PIECES));
}

static void a_signal_and_a_request_leave(void) {
    struct fixture f = open_window();
    weft_shape word = {WORD, NULL};
    weft_request *request;
    OK(weft_lock_all(f.window, 0));
    for (uint64_t value = 1; value <= 4; value++) {
        if (f.rank == 0 && value > 2) put_pieces(&f);
        if (f.rank == 0 && value % 2)
            OK(weft_put_signal(f.window, 1, WORD, data, WORD, 0, value, WEFT_REPLACE));
        if (f.rank == 0 && value % 2 == 0) {
            OK(weft_put_shaped(f.window, 1, 0, word, &value, word, &request));
            OK(weft_wait(&request, NULL));
        }
        if (f.rank == 1) OK(weft_signal_wait(f.window, 0, WEFT_AT_LEAST, value, NULL));
        sync_by_signal();
        OK(weft_barrier(f.team));
    }
    OK(weft_unlock_all(f.window));
    fixture_close(&f);
}

static void a_post_and_a_complete_leave(void) {
    struct fixture f = open_window();
    for (int target = 0; target < 2; target++) {
        if (f.rank == target) OK(weft_post(f.window, &f.next, 1, 0));
        if (f.rank != target) OK(weft_start(f.window, &target, 1, 0));
        if (f.rank == 0 && target == 1) put_pieces(&f);
        if (f.rank != target) OK(weft_complete(f.window));
        if (f.rank == 1 && target == 1) OK(weft_post_wait(f.window));
        sync_by_signal();
        if (f.rank == 0 && target == 0) OK(weft_post_wait(f.window));
    }
    fixture_close(&f);
}

/* The origin's complete needs the results of its gets, and the target makes no call after its wait.
 */
static void answers_leave_before_an_exposure_ends(void) {
    struct fixture f = open_window();
    for (int polls = 0; polls < 2; polls++) {
        if (f.rank == 0) {
            OK(weft_post(f.window, &f.next, 1, 0));
            if (!polls) OK(weft_post_wait(f.window));
            for (bool done = !polls; !done;) OK(weft_post_test(f.window, &done));
        } else {
            OK(weft_start(f.window, &f.next, 1, 0));
            for (size_t at = 0; at < BYTES; at += BYTES / PIECES)
                OK(weft_get(f.window, 0, WORD + at, data + at, BYTES / PIECES));
            OK(weft_complete(f.window));
        }
        sync_by_signal();
    }
    fixture_close(&f);
}

int main(int argc, char **argv) {
    static const struct rank_case cases[] = {
        CASE(a_signal_and_a_request_leave),
        CASE(a_post_and_a_complete_leave),
        CASE(answers_leave_before_an_exposure_ends),
        {NULL, NULL},
    };
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    sigprocmask(SIG_BLOCK, &set, NULL);
    return run_rank_cases(argc, argv, cases, WEFT_THREAD_SINGLE);
}

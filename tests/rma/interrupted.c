/* Atomicity, without relying on two ranks to run at the same instant: rank 1 is held up in the
 * middle of a get-accumulate, by a fault on its result buffer, while another rank draws tickets
 * from the same element. If that rank gets in, one ticket is drawn twice. */
#include "rma/cases.h"
#include "rma/fixture.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { LENGTH = 3, HELD_UP = 1, HOLD_UP_NS = 10000000 };

static const int64_t ones[LENGTH] = {1, 1, 1};
static char *closed_page;
static size_t page_size;
static volatile sig_atomic_t faults;

static void hold_up(int signal) {
    (void)signal;
    nanosleep(&(struct timespec){.tv_nsec = HOLD_UP_NS}, NULL);
    mprotect(closed_page, page_size, PROT_READ | PROT_WRITE);
    faults = faults + 1;
}

/* Adds to `count` elements, and is held up as it fetches the one at `index`. */
static int64_t draw_slowly(struct fixture *f, size_t start, size_t count, size_t index) {
    page_size = (size_t)sysconf(_SC_PAGESIZE);
    char *pages =
        mmap(NULL, 2 * page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED);
    closed_page = pages + page_size;
    CHECK_EQUAL(mprotect(closed_page, page_size, PROT_NONE), 0);
    struct sigaction before;
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = hold_up}, &before);
    int64_t *results = (int64_t *)closed_page - index;
    faults = 0;
    OK(weft_get_accumulate(f->window, 0, start, ones, results, count, WEFT_INT64, WEFT_SUM));
    OK(weft_flush(f->window, 0));
    CHECK_EQUAL(faults, 1);
    sigaction(SIGSEGV, &before, NULL);
    int64_t ticket = results[index];
    munmap(pages, 2 * page_size);
    return ticket;
}

static void race(struct fixture *f, int rival, size_t start, size_t count, size_t index) {
    int64_t totals[2] = {0, 0}; /* of tickets, and of their numbers */
    if (f->rank == 0) memset(f->memory, 0, f->bytes);
    sync_ranks(f);
    if (f->rank == HELD_UP) {
        await_nudge(f, rival);
        totals[0] = 1;
        totals[1] = draw_slowly(f, start, count, index);
    }
    weft_request *end;
    OK(weft_barrier_start(f->team, &end));
    for (bool done = f->rank != rival; !done; totals[0]++) {
        int64_t ticket;
        OK(weft_fetch_and_op(f->window, 0, start + index * WORD, ones, &ticket, WEFT_INT64,
                             WEFT_SUM));
        OK(weft_flush(f->window, 0));
        totals[1] += ticket;
        if (totals[0] == 0) nudge(f, HELD_UP);
        OK(weft_test(&end, &done, NULL));
    }
    OK(weft_wait(&end, NULL));
    OK(weft_allreduce(f->team, totals, totals, 2, WEFT_INT64, WEFT_SUM));
    CHECK_EQUAL(totals[1], totals[0] * (totals[0] - 1) / 2);
}

/* The rival is the target itself, or the last rank, which may be on another node. The array's
 * middle element straddles two stripes. */
static void an_interrupted_accumulate_keeps_others_out(void) {
    if (weft_node_of(HELD_UP) != weft_node_of(0) || getenv("WEFT_SHM_DIRECT")) return;
    struct fixture f = fixture_open(ALLOCATED, 2 * STRIPE);
    OK(weft_lock_all(f.window, 0));
    for (int rival = 0; rival <= f.last; rival += f.last) {
        race(&f, rival, WORD, 1, 0);
        for (size_t index = 0; index < LENGTH; index++) race(&f, rival, STRIPE - 12, LENGTH, index);
    }
    OK(weft_unlock_all(f.window));
    fixture_close(&f);
}

const struct rank_case interrupted_cases[] = {
    CASE(an_interrupted_accumulate_keeps_others_out),
    {NULL, NULL},
};

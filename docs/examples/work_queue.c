/* A work queue without a server. Ranks draw task numbers from a counter on rank 0 with
 * fetch-and-op, while rank 0 works too. A task counts the primes in one range. */
#include <stdio.h>
#include <weft.h>

enum { TASKS = 200, RANGE = 1000, PRIMES_BELOW_200000 = 17984 };

struct board {
    int64_t next_task;
    int64_t primes;
    int64_t times_done[TASKS];
};

static void check(weft_status status) {
    if (status == WEFT_OK) return;
    fprintf(stderr, "%s\n", weft_error_detail());
    weft_exit(1);
}

static int64_t count_primes(int64_t first, int64_t end) {
    int64_t primes = 0;
    for (int64_t number = first < 2 ? 2 : first; number < end; number++) {
        int64_t divisor = 2;
        while (divisor * divisor <= number && number % divisor != 0) divisor++;
        primes += divisor * divisor > number;
    }
    return primes;
}

static void work(weft_window *window) {
    const int64_t one = 1;
    int64_t task;
    int64_t primes;
    check(weft_lock(window, 0, WEFT_LOCK_SHARED, 0));
    for (;;) {
        /* This travels together with the last task's results, and the flush completes all. */
        check(weft_fetch_and_op(window, 0, offsetof(struct board, next_task), &one, &task,
                                WEFT_INT64, WEFT_SUM));
        check(weft_flush(window, 0));
        if (task >= TASKS) break;
        primes = count_primes(task * RANGE, (task + 1) * RANGE);
        uint64_t mark = offsetof(struct board, times_done) + (uint64_t)task * sizeof one;
        check(weft_accumulate(window, 0, offsetof(struct board, primes), &primes, 1, WEFT_INT64,
                              WEFT_SUM));
        check(weft_accumulate(window, 0, mark, &one, 1, WEFT_INT64, WEFT_SUM));
    }
    check(weft_unlock(window, 0));
}

int main(void) {
    weft_window *window;
    struct board *board;
    check(weft_init(NULL));
    check(weft_window_allocate(weft_world(), weft_rank() == 0 ? sizeof *board : 0, NULL, &board,
                               &window));
    work(window);
    check(weft_barrier(weft_world()));

    int wrong = 0;
    if (weft_rank() == 0) {
        wrong = board->primes != PRIMES_BELOW_200000;
        for (int task = 0; task < TASKS; task++) wrong += board->times_done[task] != 1;
        printf("%lld primes, %d wrong\n", (long long)board->primes, wrong);
    }
    check(weft_window_free(&window));
    check(weft_finalize());
    return wrong != 0;
}

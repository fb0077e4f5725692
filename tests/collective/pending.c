/* Thousands of collectives that wait for their turn hold little memory. With a schedule each, their
 * time went into page faults and cache misses. */
#include "support/ranks.h"

#include <malloc.h>

enum { PENDING = 3000, MOST_BYTES_EACH = 600 };

static size_t allocated_bytes(void) {
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

static void pending_collectives_are_small(void) {
    static weft_request *requests[PENDING];
    static int64_t sums[PENDING];
    size_t before = allocated_bytes();
    /* Rank 1 begins only when all of rank 0's are pending. */
    if (weft_rank() == 1) OK(weft_receive(weft_world(), 0, 0, NULL, 0, NULL));
    for (int i = 0; i < PENDING; i++) {
        sums[i] = i;
        OK(weft_allreduce_start(weft_world(), &sums[i], &sums[i], 1, WEFT_INT64, WEFT_SUM,
                                &requests[i]));
    }
    if (weft_rank() == 0) {
        CHECK(allocated_bytes() <= before + (size_t)PENDING * MOST_BYTES_EACH);
        OK(weft_send(weft_world(), 1, 0, NULL, 0));
    }
    OK(weft_wait_all(PENDING, requests, NULL));
    for (int i = 0; i < PENDING; i++) CHECK_EQUAL(sums[i], i * weft_size());
}

int main(int argc, char **argv) {
    static const struct rank_case cases[] = {
        {"pending_collectives_are_small", pending_collectives_are_small}, {NULL, NULL}};
    return run_rank_cases(argc, argv, cases, WEFT_THREAD_SINGLE);
}

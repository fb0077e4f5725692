/* stress_flood one|all COUNT: every rank sends COUNT each of active messages, tagged messages and
 * accumulates without waiting for answers, to rank 0 or spread over all ranks. */
#include "pattern.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum { MOST_RANKS = 64, MOST_WORDS = 2048, BATCH = 256, HANDLER = 0 };

static int me, size;
static bool at_one;
static uint64_t handled[MOST_RANKS], handled_total;

/* Mostly small, with one in 64 that needs several fragments. */
static size_t words_of(uint64_t number) { return number % 64 == 63 ? MOST_WORDS : number % 16; }

static void on_message(const weft_am *message, void *context) {
    (void)context;
    uint64_t number = handled[message->source]++;
    CHECK_EQUAL(message->payload_size, words_of(number) * sizeof(uint64_t));
    pattern_check(message->payload, words_of(number), message->source, number);
    handled_total++;
}

static bool all_are_handled(void *expected) { return handled_total == *(uint64_t *)expected; }

static void receive_batch(uint64_t first, uint64_t each) {
    static uint64_t words[MOST_RANKS * BATCH];
    static weft_request *receives[MOST_RANKS * BATCH];
    size_t count = (size_t)size * each;
    for (size_t i = 0; i < count; i++)
        OK(weft_receive_start(weft_world(), (int)(i / each), 0, &words[i], sizeof *words, NULL,
                              &receives[i]));
    OK(weft_wait_all(count, receives, NULL));
    for (size_t i = 0; i < count; i++)
        pattern_check(&words[i], 1, (int)(i / each), first + i % each);
}

/* A batch goes to the targets in turn, `each` to every one. */
static void send_batch(weft_window *window, uint64_t first, uint64_t each) {
    static const uint64_t one = 1;
    static uint64_t payload[MOST_WORDS];
    uint64_t words[BATCH];
    weft_request *sends[BATCH];
    size_t sent = 0;
    for (uint64_t number = first; number < first + each; number++) {
        pattern_fill(payload, words_of(number), me, number);
        for (int target = 0; target < (at_one ? 1 : size); target++, sent++) {
            OK(weft_am_send(target, HANDLER, NULL, 0, payload, words_of(number) * sizeof *payload));
            OK(weft_accumulate(window, target, 0, &one, 1, WEFT_UINT64, WEFT_SUM));
            pattern_fill(&words[sent], 1, me, number);
            OK(weft_send_start(weft_world(), target, 0, &words[sent], sizeof *words, NULL, 0,
                               &sends[sent]));
        }
    }
    if (me == 0 || !at_one) receive_batch(first, each);
    OK(weft_wait_all(sent, sends, NULL));
}

static int64_t peak_kib(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

int main(int argc, char **argv) {
    CHECK(argc == 3);
    at_one = strcmp(argv[1], "one") == 0;
    OK(weft_init(NULL));
    me = weft_rank();
    size = weft_size();
    CHECK(size <= MOST_RANKS);
    OK(weft_am_register(HANDLER, on_message, NULL, 0));
    uint64_t *sum;
    weft_window *window;
    OK(weft_window_allocate(weft_world(), sizeof *sum, NULL, &sum, &window));
    int64_t before = peak_kib();

    uint64_t batches = strtoull(argv[2], NULL, 10) / BATCH;
    uint64_t each = at_one ? BATCH : BATCH / (uint64_t)size;
    uint64_t expected = me == 0 || !at_one ? batches * each * (uint64_t)size : 0;
    OK(weft_lock_all(window, 0));
    for (uint64_t batch = 0; batch < batches; batch++) send_batch(window, batch * each, each);
    OK(weft_unlock_all(window));
    OK(weft_progress_until(all_are_handled, &expected));
    OK(weft_barrier(weft_world()));
    OK(weft_lock(window, me, WEFT_LOCK_SHARED, 0));
    CHECK_EQUAL(*sum, expected);
    OK(weft_unlock(window, me));
    printf("exact, grew by %lld KiB\n", (long long)(peak_kib() - before));
    OK(weft_window_free(&window));
    OK(weft_finalize());
    return 0;
}

/* Several threads of each rank send and wait at once. */
#include "dispatch/traffic.h"

#include <pthread.h>
#include <stdlib.h>

enum { REQUEST, REPLY, THREADS = 3, MESSAGES = 120, LARGE = 150000 };

/* Plain, since a rank's handlers run one at a time. */
static uint64_t expected[MAX_RANKS][THREADS];
static size_t handlers_running;

static atomic_size_t requests;
static atomic_size_t replies[THREADS];

static size_t size_of(uint64_t number) { return number % 20 == 3 ? LARGE : number; }

static void on_request(const weft_am *message, void *unused) {
    (void)unused;
    uint64_t thread = message->arguments[0];
    uint64_t number = message->arguments[1];
    CHECK_EQUAL(handlers_running++, 0);
    CHECK_EQUAL(number, expected[message->source][thread]++);
    check_payload(message, size_of(number), thread);
    OK(weft_am_reply(message, REPLY, &thread, 1, NULL, 0));
    handlers_running--;
    requests++;
}

static void on_reply(const weft_am *message, void *unused) {
    (void)unused;
    replies[message->arguments[0]]++;
}

/* Waits now and then, so that one thread often receives what another sleeps for. */
static void *exchange(void *argument) {
    uint64_t thread = (uintptr_t)argument;
    unsigned char *payload = make_payload(LARGE, thread);
    for (uint64_t i = 0; i < MESSAGES; i++) {
        for (int target = 0; target < weft_size(); target++)
            OK(weft_am_send(target, REQUEST, (uint64_t[]){thread, i}, 2, payload, size_of(i)));
        if (i % 4 == 3) await_count(&replies[thread], (i + 1) * (size_t)weft_size());
    }
    free(payload);
    return NULL;
}

static void test_threads(void) {
    CHECK_EQUAL(weft_provided_thread_level(), WEFT_THREAD_MULTIPLE);
    OK(weft_am_register(REPLY, on_reply, NULL, 0));
    OK(weft_am_register(REQUEST, on_request, NULL, weft_rank() % 2 ? WEFT_AM_ANY_THREAD : 0));
    pthread_t threads[THREADS];
    for (uintptr_t i = 0; i < THREADS; i++)
        CHECK_EQUAL(pthread_create(&threads[i], NULL, exchange, (void *)i), 0);
    await_count(&requests, (size_t)weft_size() * THREADS * MESSAGES);
    for (size_t i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        CHECK_EQUAL(replies[i], weft_size() * MESSAGES);
    }
}

int main(int argc, char **argv) {
    static const struct rank_case cases[] = {{"threads", test_threads}, {0}};
    return run_rank_cases(argc, argv, cases, WEFT_THREAD_MULTIPLE);
}

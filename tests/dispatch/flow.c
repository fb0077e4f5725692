/* Progress while a rank computes, flow control, and waits that sleep. */
#include "dispatch/cases.h"

#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

enum { URGENT_MESSAGES = 100, URGENT_SIZE = 20000 };

static size_t others(void) { return (size_t)weft_size() - 1; }

static void on_urgent(const weft_am *message, void *count) {
    check_payload(message, URGENT_SIZE, 0);
    OK(weft_am_reply(message, URGENT_ANSWER, NULL, 0, NULL, 0));
    count_message(message, count);
}

static pthread_t program_thread;

static void on_ordinary(const weft_am *message, void *count) {
    CHECK(pthread_equal(pthread_self(), program_thread));
    count_message(message, count);
}

/* Rank 0 makes no call until the others have had an answer to every request but their last. */
void test_any_thread(void) {
    static atomic_size_t requests, answers, ordinary;
    program_thread = pthread_self();
    OK(weft_am_register(URGENT_ANSWER, count_message, &answers, 0));
    OK(weft_am_register(ORDINARY, on_ordinary, &ordinary, 0));
    uint64_t turns = counter("helper_turns");
    OK(weft_am_register(URGENT, on_urgent, &requests, WEFT_AM_ANY_THREAD));
    if (weft_rank() == 0) {
        while (requests < others() * (URGENT_MESSAGES + 1)) stay_away(1);
        CHECK(counter("helper_turns") > turns);
        stay_away(20);
        CHECK_EQUAL(ordinary, 0);
        await_count(&ordinary, others());
        return;
    }
    unsigned char *payload = make_payload(URGENT_SIZE, 0);
    for (int i = 0; i < URGENT_MESSAGES; i++)
        OK(weft_am_send(0, URGENT, NULL, 0, payload, URGENT_SIZE));
    await_count(&answers, URGENT_MESSAGES);
    OK(weft_am_send(0, URGENT, NULL, 0, payload, URGENT_SIZE));
    OK(weft_am_send(0, ORDINARY, NULL, 0, NULL, 0));
    await_count(&answers, URGENT_MESSAGES + 1);
    free(payload);
}

/* Each sender's flood is 24 MB; its credits cover at most 2 MiB. */
enum { FLOOD_MESSAGES = 600, FLOOD_SIZE = 40000, ALLOWED_GROWTH = 12 << 20 };

static size_t heap_peak;

/* A sanitizer's allocator reports nothing here, so only plain builds check the growth. */
static size_t note_heap(void) {
    struct mallinfo2 heap = mallinfo2();
    size_t used = heap.uordblks + heap.hblkhd;
    if (used > heap_peak) heap_peak = used;
    return used;
}

static void on_flood(const weft_am *message, void *count) {
    CHECK_EQUAL(message->payload_size, FLOOD_SIZE);
    if (++*(atomic_size_t *)count % 16 == 1) note_heap();
}

static void flood_rank_zero(atomic_size_t *count, size_t goal) {
    static const unsigned char payload[FLOOD_SIZE];
    if (weft_rank() == 0) {
        stay_away(100);
        await_count(count, goal);
        return;
    }
    for (int i = 0; i < FLOOD_MESSAGES; i++) {
        OK(weft_am_send(0, FLOOD, NULL, 0, payload, FLOOD_SIZE));
        if (i % 16 == 15) note_heap();
    }
}

void test_flood(void) {
    static atomic_size_t count;
    OK(weft_am_register(FLOOD, on_flood, &count, 0));
    /* The first flood lets the provider make its buffers. */
    flood_rank_zero(&count, others() * FLOOD_MESSAGES);
    OK(weft_barrier(weft_world()));

    heap_peak = 0;
    size_t heap_before = note_heap();
    flood_rank_zero(&count, 2 * others() * FLOOD_MESSAGES);
    CHECK(heap_peak - heap_before < ALLOWED_GROWTH);
}

static atomic_size_t sleep_answers;
static bool peer_has_slept;
static uint64_t sleeps_before;

static void on_sleep_query(const weft_am *message, void *unused) {
    (void)unused;
    if (message->is_reply) {
        peer_has_slept = message->arguments[0];
        sleep_answers++;
        return;
    }
    uint64_t has_slept = counter("sleeps") > sleeps_before;
    OK(weft_am_reply(message, SLEEP_QUERY, &has_slept, 1, NULL, 0));
}

static void release_once_asleep(void) {
    for (int rank = 1; rank < weft_size(); rank++) {
        for (peer_has_slept = false; !peer_has_slept;) {
            size_t goal = sleep_answers + 1;
            stay_away(5);
            OK(weft_am_send(rank, SLEEP_QUERY, NULL, 0, NULL, 0));
            await_count(&sleep_answers, goal);
        }
    }
    stay_away(200);
    for (int rank = 1; rank < weft_size(); rank++)
        OK(weft_am_send(rank, RELEASE, NULL, 0, NULL, 0));
}

void test_sleeping(void) {
    static atomic_size_t released;
    sleeps_before = counter("sleeps");
    uint64_t asleep_before = counter("sleep_ns");
    OK(weft_am_register(SLEEP_QUERY, on_sleep_query, NULL, 0));
    OK(weft_am_register(RELEASE, count_message, &released, 0));
    if (weft_rank() == 0) {
        release_once_asleep();
        return;
    }
    clock_t start = clock();
    double began = weft_time();
    await_count(&released, 1);
    /* Load lengthens the wait, but not the processor time that it takes. */
    CHECK((double)(clock() - start) / CLOCKS_PER_SEC < (weft_time() - began) / 4);
    CHECK(counter("sleep_ns") > asleep_before);
}

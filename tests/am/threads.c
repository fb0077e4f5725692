/* weft_am_quiesce while other threads call Weft. */
#include "am/relay.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CHATTER = FIRST_FREE_HANDLER, LATE, CHATTERERS = 2 };

static atomic_bool should_stop;
static atomic_size_t chatter_sent, chatter_run;

static pthread_t start_thread(void *(*run)(void *), void *argument) {
    pthread_t thread;
    CHECK_EQUAL(pthread_create(&thread, NULL, run, argument), 0);
    return thread;
}

static void on_chatter(const weft_am *message, void *unused) {
    (void)unused;
    if (message->argument_count == 0) {
        chatter_run++;
    } else {
        OK(weft_am_forward(message, (weft_rank() + 1) % weft_size(), CHATTER, NULL, 0, NULL, 0));
    }
}

static void *chatter(void *unused) {
    for (int target = 0; !should_stop; target = (target + 1) % weft_size()) {
        OK(weft_am_send(target, CHATTER, &(uint64_t){0}, 1, NULL, 0));
        if (++chatter_sent % 16 == 0) stay_away(0);
    }
    return unused;
}

/* The job is never quiet, yet each call ends, and covers what all threads sent before it. */
static void test_chatter(void) {
    enum { HOPS = 10 };
    register_relay(weft_rank() % 2 ? WEFT_AM_ANY_THREAD : 0);
    OK(weft_am_register(CHATTER, on_chatter, NULL, weft_rank() % 2 ? 0 : WEFT_AM_ANY_THREAD));
    pthread_t threads[CHATTERERS];
    for (int i = 0; i < CHATTERERS; i++) threads[i] = start_thread(chatter, NULL);
    for (uint64_t round = 1; round <= 20; round++) {
        start_relay(HOPS, 0);
        size_t sent_before = chatter_sent;
        OK(weft_am_quiesce());
        size_t run_after = chatter_run;
        CHECK_EQUAL(sum_over_ranks(hops_here()), round * HOPS * (uint64_t)weft_size());
        uint64_t run = sum_over_ranks(run_after);
        CHECK(run >= sum_over_ranks(sent_before));
    }
    should_stop = true;
    for (int i = 0; i < CHATTERERS; i++) pthread_join(threads[i], NULL);
    OK(weft_am_quiesce());
    uint64_t run = sum_over_ranks(chatter_run);
    CHECK_EQUAL(run, sum_over_ranks(chatter_sent));
}

/* The call that came first cannot end before the one that was refused has registered. */
static void *quiesce_or_register(void *count) {
    weft_status status = weft_am_quiesce();
    if (status == WEFT_OK) return NULL;
    FAILS(status, WEFT_ERR_STATE, "in that call already");
    OK(weft_am_register(LATE, count_message, count, 0));
    return NULL;
}

static void send_late(atomic_size_t *count) {
    if (weft_rank() != 0) {
        OK(weft_am_register(LATE, count_message, count, 0));
        OK(weft_am_send(0, LATE, NULL, 0, NULL, 0));
    }
}

static void test_twice(void) {
    static atomic_size_t count;
    send_late(&count);
    if (weft_rank() != 0) {
        OK(weft_am_quiesce());
        return;
    }
    pthread_t thread = start_thread(quiesce_or_register, &count);
    quiesce_or_register(&count);
    pthread_join(thread, NULL);
    CHECK_EQUAL(count, weft_size() - 1);
}

static bool output_has(const char *words) {
    static char text[1 << 16];
    FILE *file = fopen(getenv("JOB_OUTPUT"), "r");
    CHECK(file);
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    return strstr(text, words) != NULL;
}

static void *register_once_reported(void *count) {
    while (!output_has("one from rank 1 needs handler 2 registered here") ||
           !output_has("a handler is not registered on 1 of the ranks"))
        stay_away(10);
    OK(weft_am_register(LATE, count_message, count, 0));
    return NULL;
}

/* For reports.sh, with two ranks. */
static void test_report(void) {
    static atomic_size_t count;
    send_late(&count);
    pthread_t thread = start_thread(register_once_reported, &count);
    OK(weft_am_quiesce());
    pthread_join(thread, NULL);
}

int main(int argc, char **argv) {
    static const struct rank_case cases[] = {
        {"chatter", test_chatter}, {"twice", test_twice}, {"report", test_report}, {0}};
    return run_rank_cases(argc, argv, cases, WEFT_THREAD_MULTIPLE);
}

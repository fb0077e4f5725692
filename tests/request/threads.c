/* Requests that other threads and handlers finish. */
#include "support/ranks.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>

enum { THREADS = 3, ROUNDS = 500 };

static atomic_int frees;

static int count_free(void *context) {
    (void)context;
    frees++;
    return 0;
}

static weft_request *start_counted(void) {
    weft_request_callbacks callbacks = {.struct_size = sizeof callbacks, .free = count_free};
    weft_request *request;
    OK(weft_request_start(&callbacks, NULL, &request));
    return request;
}

static void *complete_all(void *context) {
    weft_request **requests = context;
    for (size_t i = 0; i < ROUNDS; i++) OK(weft_request_complete(requests[i]));
    return NULL;
}

static void await_main_thread_asleep(void) {
    for (char state = 'R'; state != 'S'; sched_yield()) {
        FILE *file = fopen("/proc/self/stat", "r");
        CHECK(file && fscanf(file, "%*s %*s %c", &state) == 1);
        fclose(file);
    }
}

static void *complete_once_asleep(void *request) {
    await_main_thread_asleep();
    OK(weft_request_complete(request));
    return NULL;
}

static void another_thread_completes(void) {
    pthread_t thread;
    frees = 0;
    weft_request *request = start_counted();
    CHECK_EQUAL(pthread_create(&thread, NULL, complete_once_asleep, request), 0);
    OK(weft_wait(&request, NULL));
    pthread_join(thread, NULL);

    weft_request *handles[ROUNDS];
    weft_request *copies[ROUNDS];
    for (size_t i = 0; i < ROUNDS; i++) copies[i] = handles[i] = start_counted();
    CHECK_EQUAL(pthread_create(&thread, NULL, complete_all, copies), 0);
    for (size_t i = 0; i < ROUNDS; i++)
        OK(i % 2 ? weft_wait(&handles[i], NULL) : weft_request_free(&handles[i]));
    pthread_join(thread, NULL);
    CHECK_EQUAL(frees, ROUNDS + 1);
}

static void complete_in_handler(const weft_am *message, void *request) {
    (void)message;
    weft_request *none = NULL;
    FAILS(weft_wait(&none, NULL), WEFT_ERR_STATE, "handler");
    OK(weft_request_complete(request));
}

static bool has_two_frees(void *context) {
    (void)context;
    return frees == 2;
}

static void a_handler_completes(void) {
    frees = 0;
    weft_request *kept = start_counted();
    weft_request *freed = start_counted();
    OK(weft_am_register(1, complete_in_handler, kept, WEFT_AM_ANY_THREAD));
    OK(weft_am_register(2, complete_in_handler, freed, 0));
    OK(weft_request_free(&freed));
    for (unsigned id = 1; id <= 2; id++) OK(weft_am_send(1 - weft_rank(), id, NULL, 0, NULL, 0));
    OK(weft_wait(&kept, NULL));
    OK(weft_progress_until(has_two_frees, NULL));
}

static void note_call(const weft_request_info *info, void *calls) {
    CHECK_EQUAL(info->bytes, sizeof(int));
    ++*(int *)calls;
}

static int complete_on_third_poll(void *polls, weft_request *request) {
    if (++*(int *)polls == 3) OK(weft_request_complete(request));
    return 0;
}

/* The counts are plain integers: a wait must come after its request's callbacks on any thread. */
static void *exchange(void *context) {
    int tag = *(int *)context;
    int peer = 1 - weft_rank();
    weft_request_callbacks polled = {.struct_size = sizeof polled, .poll = complete_on_third_poll};
    for (int round = 0; round < ROUNDS / 5; round++) {
        int received = -1;
        int calls = 0;
        int polls = 0;
        weft_request *requests[2];
        OK(weft_receive_start(weft_world(), peer, tag, &received, sizeof received, NULL, requests));
        OK(weft_request_on_completion(requests[0], note_call, &calls));
        OK(weft_request_start(&polled, &polls, &requests[1]));
        OK(weft_send(weft_world(), peer, tag, &round, sizeof round));
        OK(weft_wait_all(2, requests, NULL));
        CHECK(received == round && calls == 1 && polls == 3);
    }
    return NULL;
}

static void threads_run_each_others_callbacks(void) {
    pthread_t threads[THREADS];
    int tags[THREADS] = {0, 1, 2};
    for (size_t i = 0; i < THREADS; i++)
        CHECK_EQUAL(pthread_create(&threads[i], NULL, exchange, &tags[i]), 0);
    for (size_t i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}

static void *cancel_once_asleep(void *request) {
    await_main_thread_asleep();
    OK(weft_request_cancel(request));
    return NULL;
}

static void cancelling_wakes_the_waiting_thread(void) {
    weft_request *request;
    weft_request_info info;
    pthread_t thread;
    OK(weft_receive_start(weft_world(), 0, 99, NULL, 0, NULL, &request));
    CHECK_EQUAL(pthread_create(&thread, NULL, cancel_once_asleep, request), 0);
    OK(weft_wait(&request, &info));
    CHECK(info.cancelled);
    pthread_join(thread, NULL);
}

static atomic_bool callback_has_begun, callback_has_ended;

static void end_once_asleep(const weft_request_info *info, void *context) {
    (void)info, (void)context;
    callback_has_begun = true;
    await_main_thread_asleep();
    callback_has_ended = true;
}

static void *run_a_callback(void *unused) {
    weft_request *request = start_counted();
    OK(weft_request_on_completion(request, end_once_asleep, NULL));
    OK(weft_request_complete(request));
    OK(weft_wait(&request, NULL));
    return unused;
}

static bool has_ended(void *unused) {
    (void)unused;
    return callback_has_ended;
}

static void a_callback_on_another_thread_wakes_a_wait_for_its_effect(void) {
    pthread_t thread;
    CHECK_EQUAL(pthread_create(&thread, NULL, run_a_callback, NULL), 0);
    while (!callback_has_begun) sched_yield();
    OK(weft_progress_until(has_ended, NULL));
    pthread_join(thread, NULL);
}

static void *complete_until_finalized(void *unused) {
    weft_status status;
    while ((status = weft_request_complete(NULL)) == WEFT_ERR_ARGUMENT) continue;
    CHECK_EQUAL(status, WEFT_ERR_STATE);
    return unused;
}

static pthread_t completer;
static bool has_completer;

/* It comes last, and its thread runs on through weft_finalize. */
static void completing_may_overlap_finalize(void) {
    CHECK_EQUAL(pthread_create(&completer, NULL, complete_until_finalized, NULL), 0);
    has_completer = true;
}

int main(int argc, char **argv) {
    static const struct rank_case cases[] = {
        {"another_thread_completes", another_thread_completes},
        {"a_handler_completes", a_handler_completes},
        {"threads_run_each_others_callbacks", threads_run_each_others_callbacks},
        {"cancelling_wakes_the_waiting_thread", cancelling_wakes_the_waiting_thread},
        {"a_callback_on_another_thread_wakes_a_wait_for_its_effect",
         a_callback_on_another_thread_wakes_a_wait_for_its_effect},
        {"completing_may_overlap_finalize", completing_may_overlap_finalize},
        {NULL, NULL},
    };
    int result = run_rank_cases(argc, argv, cases, WEFT_THREAD_MULTIPLE);
    if (has_completer) pthread_join(completer, NULL);
    return result;
}

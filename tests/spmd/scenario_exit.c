/* exit STATUS MANNER: the last rank ends the job while the others do what MANNER says. */
#include "scenario.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int rank;
static int wanted_status;
static const char *manner;
static atomic_bool called_back;
static weft_window *window;

static bool manner_is(const char *name) { return strcmp(manner, name) == 0; }

static void hang(void) {
    for (;;) pause();
}

/* The line stays in stdout's buffer unless the library flushes it. */
static void on_job_exit(int status, void *context) {
    CHECK(context == &rank);
    CHECK_EQUAL(weft_barrier(weft_world()), WEFT_ERR_STATE);
    printf("callback %d %d\n", rank, status);
    called_back = true;
    if (manner_is("callback_hangs") && rank == 1) hang();
    if (manner_is("callback_exits")) weft_exit(status + 1);
}

/* Stands in for the C library's, which could take minutes on a busy machine. */
__attribute__((visibility("default"))) void sync(void) { dprintf(STDOUT_FILENO, "sync\n"); }

static void leave(int status) {
    dprintf(STDOUT_FILENO, "left %d %d\n", rank, status);
    if (manner_is("function_hangs") && rank == 1) hang();
    if (manner_is("function_returns")) return;
    if (manner_is("atexit")) exit(status);
    _exit(status);
}

static void finalize_at_exit(void) { OK(weft_finalize()); }

static bool exit_in_condition(void *context) {
    (void)context;
    weft_exit(wanted_status);
}

static void exit_in_handler(const weft_am *message, void *context) {
    (void)message, (void)context;
    weft_exit(wanted_status);
}

static void ignore_message(const weft_am *message, void *context) { (void)message, (void)context; }

static void *exit_in_thread(void *unused) {
    (void)unused;
    weft_exit(wanted_status);
}

static void wait_for_input(void) {
    int ends[2];
    CHECK(pipe(ends) == 0 && dup2(ends[0], STDIN_FILENO) == STDIN_FILENO);
    getchar();
}

static void flood(void) {
    static const char payload[1000];
    for (int i = 0;; i = (i + 1) % weft_size())
        OK(weft_am_send(i, 1, NULL, 0, payload, sizeof payload));
}

static bool is_stopped(int64_t pid) {
    char text[256];
    snprintf(text, sizeof text, "/proc/%d/stat", (int)pid);
    FILE *file = fopen(text, "r");
    CHECK(file && fgets(text, sizeof text, file));
    fclose(file);
    return strstr(text, ") T ") != NULL;
}

static void end_the_job(int64_t first_pid) {
    pthread_t thread;
    if (manner_is("first_stopped")) {
        CHECK(kill((pid_t)first_pid, SIGSTOP) == 0);
        while (!is_stopped(first_pid)) usleep(1000);
    }
    if (manner_is("handler") || manner_is("helper_handler")) {
        OK(weft_am_send(0, 0, NULL, 0, NULL, 0));
        OK(weft_barrier(weft_world()));
    } else if (manner_is("thread")) {
        CHECK(pthread_create(&thread, NULL, exit_in_thread, NULL) == 0);
        OK(weft_barrier(weft_world()));
    } else if (manner_is("condition")) {
        OK(weft_progress_until(exit_in_condition, NULL));
    } else {
        weft_exit(wanted_status);
    }
    hang();
}

static void keep_busy(void) {
    if (manner_is("handler") && rank == 0) OK(weft_receive(weft_world(), 1, 0, NULL, 0, NULL));
    if (manner_is("barrier")) OK(weft_barrier(weft_world()));
    if (manner_is("lock")) OK(weft_lock(window, 0, WEFT_LOCK_EXCLUSIVE, WEFT_LOCK_NOW));
    if (manner_is("finalize")) OK(weft_finalize());
    if (manner_is("together")) weft_exit(wanted_status + 1 + rank);
    if (manner_is("input")) wait_for_input();
    if (manner_is("flood")) flood();
    while (manner_is("compute")) continue;
    while (!manner_is("return") || !called_back) usleep(1000);
}

int scenario_exit(char **words) {
    wanted_status = number(words[0]);
    manner = words[1];
    setvbuf(stdout, NULL, _IOFBF, 0);
    weft_set_exit_callback(on_job_exit, &rank);
    if (!manner_is("default_function")) weft_set_exit_function(leave);
    if (manner_is("atexit")) atexit(finalize_at_exit);
    if (manner_is("unstarted")) weft_exit(wanted_status);

    start_or_report(NULL);
    rank = weft_rank();
    bool is_last = rank == weft_size() - 1;
    void *base;
    int64_t first_pid = getpid();
    unsigned flags = manner_is("helper_handler") ? WEFT_AM_ANY_THREAD : 0;
    OK(weft_am_register(0, exit_in_handler, NULL, flags));
    OK(weft_am_register(1, ignore_message, NULL, 0));
    OK(weft_window_allocate(weft_world(), 8, NULL, &base, &window));
    OK(weft_broadcast(weft_world(), 0, &first_pid, sizeof first_pid));
    if (is_last && manner_is("lock")) OK(weft_lock(window, 0, WEFT_LOCK_EXCLUSIVE, WEFT_LOCK_NOW));
    OK(weft_barrier(weft_world()));
    /* Rank 0 may be stopped only once nobody needs it for the barrier. */
    weft_team *others;
    OK(weft_team_split(weft_world(), rank == 0 ? WEFT_NO_COLOR : 0, 0, &others));
    if (others) OK(weft_barrier(others));
    if (is_last) end_the_job(first_pid);
    keep_busy();
    return 99;
}

/* A job of four on one node, whose last rank stops before the sender has sent it anything. */
#include "support/ranks.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { SENDER = 1, RUNNING = 2, STOPPED = 3 };

static bool is_stopped(pid_t pid) {
    char text[256];
    snprintf(text, sizeof text, "/proc/%d/stat", pid);
    FILE *file = fopen(text, "r");
    CHECK(file && fgets(text, sizeof text, file));
    fclose(file);
    return strstr(text, ") T ") != NULL;
}

/* Returns the stopped rank's process id to the sender. */
static pid_t stop(int rank) {
    pid_t pid = getpid();
    if (weft_rank() == rank) {
        OK(weft_send(weft_world(), SENDER, 0, &pid, sizeof pid));
        raise(SIGSTOP);
    } else if (weft_rank() == SENDER) {
        OK(weft_receive(weft_world(), rank, 0, &pid, sizeof pid, NULL));
        while (!is_stopped(pid)) usleep(1000);
    }
    return pid;
}

static void test_first_send(void) {
    pid_t pid = stop(STOPPED);
    int value = 0;
    if (weft_rank() == SENDER) {
        const int sent = 42;
        weft_request *request;
        OK(weft_send_start(weft_world(), STOPPED, 1, &sent, sizeof sent, NULL, 0, &request));
        OK(weft_send(weft_world(), RUNNING, 1, &sent, sizeof sent));
        OK(weft_receive(weft_world(), RUNNING, 1, &value, sizeof value, NULL));
        CHECK_EQUAL(kill(pid, SIGCONT), 0);
        OK(weft_wait(&request, NULL));
    } else if (weft_rank() != 0) {
        OK(weft_receive(weft_world(), SENDER, 1, &value, sizeof value, NULL));
        CHECK_EQUAL(value, 42);
        if (weft_rank() == RUNNING) OK(weft_send(weft_world(), SENDER, 1, &value, sizeof value));
    }
}

static void say_so(int status, void *context) {
    (void)context;
    if (weft_rank() == RUNNING) printf("a running rank leaves with status %d\n", status);
}

/* With rank 0 stopped too, the sender must tell the others itself, from the last one down. */
static void test_exit(void) {
    weft_set_exit_callback(say_so, NULL);
    stop(STOPPED);
    stop(0);
    if (weft_rank() == SENDER) weft_exit(7);
    for (;;) pause();
}

int main(int argc, char **argv) {
    static const struct rank_case cases[] = {
        {"first_send", test_first_send}, {"exit", test_exit}, {0}};
    return run_rank_cases(argc, argv, cases, WEFT_THREAD_SINGLE);
}

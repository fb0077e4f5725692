/* A child that is forked while a progress thread has the worker's lock. */
#include "support/ranks.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

static atomic_bool is_in_handler, has_forked;

static void stay_until_forked(const weft_am *message, void *context) {
    (void)message, (void)context;
    is_in_handler = true;
    while (!has_forked) sched_yield();
}

static void *exit_with_3(void *unused) {
    (void)unused;
    weft_exit(3);
}

/* Such a thread gets the stack, and so the id, of one of the parent's. */
static void a_new_thread_in_the_child_is_in_no_handler(void) {
    OK(weft_am_register(0, stay_until_forked, NULL, WEFT_AM_ANY_THREAD));
    if (weft_rank() == 0) {
        /* Only now is rank 1's last call over, so that a progress thread runs the handler. */
        OK(weft_receive(weft_world(), 1, 0, NULL, 0, NULL));
        OK(weft_am_send(1, 0, NULL, 0, NULL, 0));
        return;
    }
    OK(weft_send(weft_world(), 0, 0, NULL, 0));
    while (!is_in_handler) sched_yield();
    pid_t child = fork();
    if (child == 0) {
        pthread_t thread;
        CHECK_EQUAL(pthread_create(&thread, NULL, exit_with_3, NULL), 0);
        pthread_join(thread, NULL);
    }
    has_forked = true;
    int status = 0;
    CHECK_EQUAL(waitpid(child, &status, 0), child);
    CHECK(WIFEXITED(status) && WEXITSTATUS(status) == 3);
}

int main(int argc, char **argv) {
    static const struct rank_case cases[] = {
        {"a_new_thread_in_the_child_is_in_no_handler", a_new_thread_in_the_child_is_in_no_handler},
        {NULL, NULL}};
    return run_rank_cases(argc, argv, cases, WEFT_THREAD_SINGLE);
}

/* With WEFT_HELPER=no, what has completed must arrive although its sender makes no further call.
 * Rank 0 sends and then waits, outside Weft, for rank 1's signal. */
#include "support/ranks.h"

#include <signal.h>
#include <unistd.h>

enum { MESSAGES = 12, LARGEST = 8000 };

static char data[LARGEST];
static pid_t sender;
static int handled;

static void await_signal(void) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    CHECK_EQUAL(sigtimedwait(&set, NULL, &(struct timespec){.tv_sec = 30}), SIGUSR1);
}

static void receive_and_signal(int count) {
    for (int i = 0; i < count; i++) OK(weft_receive(weft_world(), 0, 0, data, LARGEST, NULL));
    CHECK(kill(sender, SIGUSR1) == 0);
}

/* A quick series of small messages is what shares frames otherwise. */
static void blocking_sends(void) {
    for (size_t bytes = 8; bytes <= LARGEST; bytes *= 10) {
        if (weft_rank() == 1) receive_and_signal(MESSAGES);
        for (int i = 0; weft_rank() == 0 && i < MESSAGES; i++)
            OK(weft_send(weft_world(), 1, 0, data, bytes));
        if (weft_rank() == 0) await_signal();
    }
}

static void sends_with_requests(void) {
    if (weft_rank() == 1) receive_and_signal(MESSAGES);
    if (weft_rank() != 0) return;
    weft_request *requests[MESSAGES];
    for (int i = 0; i < MESSAGES; i++)
        OK(weft_send_start(weft_world(), 1, 0, data, 8, NULL, 0, &requests[i]));
    OK(weft_wait_all(MESSAGES, requests, NULL));
    await_signal();
}

static void count(const weft_am *message, void *context) {
    (void)message, (void)context;
    handled++;
}

static bool all_handled(void *context) {
    (void)context;
    return handled == MESSAGES;
}

static void active_messages(void) {
    OK(weft_am_register(0, count, NULL, 0));
    for (int i = 0; weft_rank() == 0 && i < MESSAGES; i++) OK(weft_am_send(1, 0, NULL, 0, NULL, 0));
    if (weft_rank() == 0) await_signal();
    if (weft_rank() != 1) return;
    OK(weft_progress_until(all_handled, NULL));
    CHECK(kill(sender, SIGUSR1) == 0);
}

/* This one also tells rank 1 whom to signal. */
static void the_first_send(void) {
    sender = getpid();
    if (weft_rank() == 0) {
        OK(weft_send(weft_world(), 1, 0, &sender, sizeof sender));
        await_signal();
    } else if (weft_rank() == 1) {
        OK(weft_receive(weft_world(), 0, 0, &sender, sizeof sender, NULL));
        CHECK(kill(sender, SIGUSR1) == 0);
    }
}

/* The other way round, for ranks that have not talked yet: the send returns although its target
 * makes no call until it has. */
static void a_first_send_needs_no_call_from_its_target(void) {
    pid_t pids[4], own = getpid();
    CHECK_EQUAL(weft_size(), 4);
    OK(weft_allgather(weft_world(), &own, pids, sizeof own));
    if (weft_rank() == 0) {
        OK(weft_send(weft_world(), 3, 0, data, 8));
        CHECK(kill(pids[3], SIGUSR1) == 0);
    } else if (weft_rank() == 3) {
        await_signal();
        OK(weft_receive(weft_world(), 0, 0, data, 8, NULL));
    }
}

int main(int argc, char **argv) {
    static const struct rank_case cases[] = {
        {"a_first_send_needs_no_call_from_its_target", a_first_send_needs_no_call_from_its_target},
        {"the_first_send", the_first_send},
        {"blocking_sends", blocking_sends},
        {"sends_with_requests", sends_with_requests},
        {"active_messages", active_messages},
        {NULL, NULL},
    };
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    sigprocmask(SIG_BLOCK, &set, NULL);
    return run_rank_cases(argc, argv, cases, WEFT_THREAD_SINGLE);
}

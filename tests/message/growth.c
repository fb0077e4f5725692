/* Costs that must not grow with unrelated things, or faster than the job. Each case compares CPU
 * times whose ratio is near 1 or 10 when all is well, and over 100 when it is not. */
#include "support/ranks.h"

#include <stdlib.h>
#include <time.h>

enum { MANY = 50000 };

static double cpu_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* The least of three, since other processes can only add to it. */
static double cost_of(void (*run)(int count), int count) {
    double least = 1e9;
    for (int i = 0; i < 3; i++) {
        double start = cpu_seconds();
        run(count);
        double seconds = cpu_seconds() - start;
        if (seconds < least) least = seconds;
    }
    return least;
}

/* Each team also has a message that a wildcard receive takes, and one that is left. */
static void use_teams(int count) {
    for (int i = 0; i < count; i++) {
        weft_team *team;
        OK(weft_team_duplicate(weft_self(), &team));
        for (int tag = 0; tag < 2; tag++) OK(weft_send(team, 0, tag, NULL, 0));
        OK(weft_progress());
        OK(weft_receive(team, WEFT_ANY_SOURCE, WEFT_ANY_TAG, NULL, 0, NULL));
        OK(weft_team_free(&team));
    }
}

static void use_windows(int count) {
    for (int i = 0; i < count; i++) {
        weft_window *window;
        OK(weft_window_create_dynamic(weft_self(), NULL, &window));
        OK(weft_window_free(&window));
    }
}

static void freeing_ignores_the_messages_of_other_teams(void) {
    static weft_request *requests[MANY];
    double teams = cost_of(use_teams, 500), windows = cost_of(use_windows, 50);
    for (int i = 0; i < MANY; i++)
        OK(weft_send_start(weft_self(), 0, 0, NULL, 0, NULL, 0, &requests[i]));
    OK(weft_send(weft_self(), 0, 1, NULL, 0));
    OK(weft_receive(weft_self(), 0, 1, NULL, 0, NULL));
    CHECK(cost_of(use_teams, 500) < 8 * teams);
    CHECK(cost_of(use_windows, 50) < 8 * windows);
    for (int i = 0; i < MANY; i++) OK(weft_receive(weft_self(), 0, 0, NULL, 0, NULL));
    OK(weft_wait_all(MANY, requests, NULL));
}

/* From the middle outwards, which is the worst order for a search from either end. */
static void cancel_sends(int count) {
    static weft_request *requests[MANY];
    for (int i = 0; i < count; i++)
        OK(weft_send_start(weft_self(), 0, 0, NULL, 0, NULL, WEFT_SEND_SYNCHRONOUS, &requests[i]));
    OK(weft_send(weft_self(), 0, 1, NULL, 0));
    OK(weft_receive(weft_self(), 0, 1, NULL, 0, NULL));
    for (int i = 0; i < count; i++) {
        weft_request **request = &requests[count / 2 + (i % 2 ? -(i + 1) / 2 : i / 2)];
        weft_request_info info;
        OK(weft_request_cancel(*request));
        OK(weft_wait(request, &info));
        CHECK(info.cancelled);
    }
}

static void cancelling_takes_no_search(void) {
    CHECK(cost_of(cancel_sends, 20000) < 45 * cost_of(cancel_sends, 2000));
}

static void do_nothing(const weft_request_info *info, void *context) { (void)info, (void)context; }

static void complete_one_by_one(int count) {
    static weft_request *requests[MANY];
    for (int i = 0; i < count; i++) {
        OK(weft_request_start(NULL, NULL, &requests[i]));
        OK(weft_request_on_completion(requests[i], do_nothing, NULL));
    }
    for (int i = 0; i < count; i++) {
        OK(weft_request_complete(requests[i]));
        OK(weft_progress());
    }
    OK(weft_wait_all((size_t)count, requests, NULL));
}

static void progress_ignores_requests_that_need_no_polling(void) {
    CHECK(cost_of(complete_one_by_one, 10000) < 45 * cost_of(complete_one_by_one, 1000));
}

int main(int argc, char **argv) {
    static const struct rank_case cases[] = {
        {"freeing_ignores_the_messages_of_other_teams",
         freeing_ignores_the_messages_of_other_teams},
        {"cancelling_takes_no_search", cancelling_takes_no_search},
        {"progress_ignores_requests_that_need_no_polling",
         progress_ignores_requests_that_need_no_polling},
        {NULL, NULL},
    };
    return run_rank_cases(argc, argv, cases, WEFT_THREAD_SINGLE);
}

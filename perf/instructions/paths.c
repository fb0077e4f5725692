/* paths CASE REPEATS
 * Repeats one of the fast paths inside `measured`, for ./count. The target is the next rank, which
 * in a job of one rank is the caller itself. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft.h>

enum { BURST = 64 };

static weft_window *window;
static int target;
static uint64_t word, handled, expected;

static void must(weft_status status) {
    if (status == WEFT_OK) return;
    fprintf(stderr, "paths: %s\n", weft_error_detail());
    weft_exit(1);
}

static void put_flush(void) {
    must(weft_put(window, target, 0, &word, sizeof word));
    must(weft_flush(window, target));
}

static void get_flush(void) {
    must(weft_get(window, target, 0, &word, sizeof word));
    must(weft_flush(window, target));
}

static void fetch_add_flush(void) {
    static const uint64_t one = 1;
    must(weft_fetch_and_op(window, target, 0, &one, &word, WEFT_UINT64, WEFT_SUM));
    must(weft_flush(window, target));
}

static void put_burst(void) {
    for (size_t i = 0; i < BURST; i++)
        must(weft_put(window, target, i * sizeof word, &word, sizeof word));
    must(weft_flush(window, target));
}

static void lock_put_unlock(void) {
    must(weft_lock(window, target, WEFT_LOCK_EXCLUSIVE, 0));
    must(weft_put(window, target, 0, &word, sizeof word));
    must(weft_unlock(window, target));
}

static void count_message(const weft_am *message, void *context) {
    (void)message, (void)context;
    handled++;
}

static bool has_come(void *context) {
    (void)context;
    return handled >= expected;
}

static void active_message(void) {
    must(weft_am_send(target, 0, &word, 1, NULL, 0));
    expected++;
    must(weft_progress_until(has_come, NULL));
}

static void send_receive(void) {
    must(weft_send(weft_world(), target, 0, &word, sizeof word));
    must(weft_receive(weft_world(), target, 0, &word, sizeof word, NULL));
}

static void send_unexpected(void) {
    must(weft_send(weft_world(), target, 0, &word, sizeof word));
    must(weft_progress());
    must(weft_receive(weft_world(), target, 0, &word, sizeof word, NULL));
}

static void send_requests(void) {
    static uint64_t received;
    weft_request *requests[2];
    must(weft_receive_start(weft_world(), target, 0, &received, sizeof word, NULL, &requests[0]));
    must(weft_send_start(weft_world(), target, 0, &word, sizeof word, NULL, 0, &requests[1]));
    must(weft_wait_all(2, requests, NULL));
}

static void send_burst(void) {
    static uint64_t received[BURST];
    weft_request *requests[2 * BURST];
    for (int i = 0; i < BURST; i++)
        must(weft_receive_start(weft_world(), target, i, &received[i], sizeof word, NULL,
                                &requests[i]));
    for (int i = 0; i < BURST; i++)
        must(weft_send_start(weft_world(), target, i, &word, sizeof word, NULL, 0,
                             &requests[BURST + i]));
    must(weft_wait_all(sizeof requests / sizeof *requests, requests, NULL));
}

static void allreduce(void) {
    must(weft_allreduce(weft_world(), &word, &word, 1, WEFT_UINT64, WEFT_MAX));
}

static const struct path {
    const char *name;
    void (*run)(void);
    bool in_lock_all;
    bool on_every_rank; /* or else the others only wait, and serve rank 0 meanwhile */
} paths[] = {
    {"put_flush", put_flush, true, false},
    {"get_flush", get_flush, true, false},
    {"fetch_add_flush", fetch_add_flush, true, false},
    {"put_burst", put_burst, true, false},
    {"lock_put_unlock", lock_put_unlock, false, false},
    {"active_message", active_message, false, true},
    {"send_receive", send_receive, false, true},
    {"send_unexpected", send_unexpected, false, true},
    {"send_requests", send_requests, false, true},
    {"send_burst", send_burst, false, true},
    {"allreduce", allreduce, false, true},
};

static void repeat(const struct path *path, long repeats) {
    for (long i = 0; i < repeats && (path->on_every_rank || weft_rank() == 0); i++) path->run();
    must(weft_barrier(weft_world()));
}

void measured(const struct path *path, long repeats);
__attribute__((noinline)) void measured(const struct path *path, long repeats) {
    repeat(path, repeats);
}

int main(int argc, char **argv) {
    const struct path *path = NULL;
    for (size_t i = 0; argc == 3 && i < sizeof paths / sizeof *paths; i++)
        if (strcmp(argv[1], paths[i].name) == 0) path = &paths[i];
    if (!path) {
        fputs("usage: paths CASE REPEATS\n", stderr);
        return 2;
    }
    void *memory;
    must(weft_init(NULL));
    target = (weft_rank() + 1) % weft_size();
    must(weft_am_register(0, count_message, NULL, 0));
    must(weft_window_allocate(weft_world(), BURST * sizeof word, NULL, &memory, &window));
    if (path->in_lock_all) must(weft_lock_all(window, WEFT_NO_CHECK));
    repeat(path, 100);
    measured(path, strtol(argv[2], NULL, 10));
    return weft_finalize() != WEFT_OK;
}

#include "scenario.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { INCREMENTS = 10, LARGE = 1 << 20, FLOOD = 500, FLOOD_PAYLOAD = 3000 };

int number(const char *text) { return (int)strtol(text, NULL, 10); }

void start_or_report(const weft_init_options *options) {
    weft_status status = weft_init(options);
    if (status == WEFT_OK) return;
    CHECK(!weft_is_running());
    printf("failed %s %s\n", weft_status_name(status), weft_error_detail());
    exit(START_FAILED);
}

static void count_under_a_lock(void) {
    weft_window *window;
    int64_t *total;
    OK(weft_window_allocate(weft_world(), sizeof *total, NULL, &total, &window));
    for (int i = 0; i < INCREMENTS; i++) {
        int64_t value;
        OK(weft_lock(window, 0, WEFT_LOCK_EXCLUSIVE, 0));
        OK(weft_get(window, 0, 0, &value, sizeof value));
        OK(weft_flush(window, 0));
        value++;
        OK(weft_put(window, 0, 0, &value, sizeof value));
        OK(weft_unlock(window, 0));
    }
    OK(weft_barrier(weft_world()));
    if (weft_rank() == 0) CHECK_EQUAL(*total, INCREMENTS * weft_size());
    OK(weft_window_free(&window));
}

static void move_much_of_own_memory(void) {
    static unsigned char exposed[LARGE];
    static unsigned char source[LARGE];
    weft_window *window;
    memset(source, weft_rank() + 1, LARGE);
    memset(exposed, 0, LARGE);
    OK(weft_window_create(weft_world(), exposed, LARGE, NULL, &window));
    OK(weft_fence(window, 0));
    OK(weft_put(window, (weft_rank() + 1) % weft_size(), 0, source, LARGE));
    OK(weft_fence(window, WEFT_NO_SUCCEED));
    memset(source, (weft_rank() + weft_size() - 1) % weft_size() + 1, LARGE);
    CHECK(memcmp(exposed, source, LARGE) == 0);
    OK(weft_window_free(&window));
}

void exercise(void) {
    count_under_a_lock();
    move_much_of_own_memory();
}

/* hello [THREAD_LEVEL [NETWORK_DEPTH]] */
int scenario_hello(char **words) {
    weft_init_options options = {.struct_size = sizeof options};
    if (words[0]) options.thread_level = (weft_thread_level)number(words[0]);
    if (words[0] && words[1]) options.network_depth = (unsigned)number(words[1]);
    start_or_report(&options);
    exercise();
    printf("hello rank=%d size=%d node=%d nodes=%d local_rank=%d local_size=%d id=%" PRIu64
           " threads=%d next=%s copies=%" PRIu64 "\n",
           weft_rank(), weft_size(), weft_node(), weft_node_count(), weft_local_rank(),
           weft_local_size(), weft_job_id(), weft_provided_thread_level(),
           weft_transport_name((weft_rank() + 1) % weft_size()), counter("shm_direct_transfers"));
    OK(weft_finalize());
    return 0;
}

static int scenario_empty(char **words) {
    (void)words;
    start_or_report(NULL);
    OK(weft_finalize());
    return 0;
}

static long status_kib(const char *field) {
    char status[4096] = "";
    FILE *file = fopen("/proc/self/status", "r");
    CHECK(file && fread(status, 1, sizeof status - 1, file) > 0);
    fclose(file);
    const char *line = strstr(status, field);
    CHECK(line != NULL);
    return number(line + strlen(field));
}

/* Talks to no other node, and so works in a job whose other nodes are made up. */
static int scenario_started(char **words) {
    (void)words;
    start_or_report(NULL);
    printf("hello rank=%d nodes=%d private_kib=%ld shared_kib=%ld peak_kib=%ld\n", weft_rank(),
           weft_node_count(), status_kib("RssAnon:"), status_kib("RssShmem:"),
           status_kib("VmHWM:"));
    fflush(stdout);
    /* Its neighbours may still need its shared memory. The test ends it by closing PMI_FD. */
    char byte;
    CHECK(recv(number(getenv("PMI_FD")), &byte, 1, 0) == 0);
    _exit(0);
}

static void check_not_running(void) {
    CHECK(!weft_is_running() && weft_job_id() == 0 && !weft_transport_name(0));
    CHECK(weft_rank() == -1 && weft_size() == -1 && weft_node() == -1 && weft_node_of(0) == -1);
    CHECK(weft_node_count() == -1 && weft_local_rank() == -1 && weft_local_size() == -1);
}

static void refuse_bad_options(void) {
    weft_init_options options = {.struct_size = 0};
    FAILS(weft_init(&options), WEFT_ERR_ARGUMENT, "struct_size");
    options = (weft_init_options){.struct_size = sizeof options, .thread_level = 4};
    FAILS(weft_init(&options), WEFT_ERR_ARGUMENT, "thread level");
    options = (weft_init_options){.struct_size = sizeof options, .network_depth = 256};
    FAILS(weft_init(&options), WEFT_ERR_ARGUMENT, "network_depth");
    weft_bootstrap bootstrap = {.rank = 2, .size = 2};
    options = (weft_init_options){.struct_size = sizeof options, .bootstrap = &bootstrap};
    FAILS(weft_init(&options), WEFT_ERR_ARGUMENT, "rank 2 of 2");
    bootstrap.rank = 0;
    FAILS(weft_init(&options), WEFT_ERR_ARGUMENT, "no allgather");
}

static int scenario_misuse(char **words) {
    (void)words;
    check_not_running();
    FAILS(weft_finalize(), WEFT_ERR_STATE, "before start-up");
    refuse_bad_options();
    OK(weft_init(NULL));
    FAILS(weft_init(NULL), WEFT_ERR_STATE, "only once");
    CHECK(weft_node_of(-1) == -1 && weft_node_of(weft_size()) == -1);
    CHECK(!weft_transport_name(-1) && !weft_transport_name(weft_size()));
    exercise();
    OK(weft_finalize());
    check_not_running();
    FAILS(weft_finalize(), WEFT_ERR_STATE, "after weft_finalize");
    FAILS(weft_init(NULL), WEFT_ERR_STATE, "only once");
    return 0;
}

static void count_message(const weft_am *message, void *counts) {
    ((int *)counts)[message->is_reply]++;
    if (!message->is_reply)
        OK(weft_am_reply(message, 0, NULL, 0, message->payload, message->payload_size));
}

/* Leaves messages in flight, a lock held and a window alive. */
static int scenario_untidy(char **words) {
    (void)words;
    static const char payload[FLOOD_PAYLOAD];
    static const int64_t gift = 42;
    int counts[2] = {0};
    int64_t exposed = 0;
    weft_window *window;
    start_or_report(NULL);
    int next = (weft_rank() + 1) % weft_size();
    OK(weft_am_register(0, count_message, counts, 0));
    OK(weft_window_create(weft_world(), &exposed, sizeof exposed, NULL, &window));
    OK(weft_lock(window, next, WEFT_LOCK_EXCLUSIVE, 0));
    OK(weft_put(window, next, 0, &gift, sizeof gift));
    for (int i = 0; i < FLOOD; i++) OK(weft_am_send(next, 0, NULL, 0, payload, sizeof payload));
    OK(weft_finalize());
    printf("requests=%d replies=%d exposed=%" PRId64 "\n", counts[0], counts[1], exposed);
    return 0;
}

static void finalize_at_exit(void) {
    bool was_running = weft_is_running();
    OK(weft_finalize());
    if (was_running) puts("finalized");
}

static void fork_and_expect(int expected, void (*leave)(int)) {
    pid_t child = fork();
    if (child == 0) {
        CHECK(!weft_is_running());
        CHECK(weft_progress() == WEFT_ERR_STATE);
        FAILS(weft_init(NULL), WEFT_ERR_STATE, "forked");
        leave(expected);
    }
    int status;
    CHECK_EQUAL(waitpid(child, &status, 0), child);
    CHECK(WIFEXITED(status));
    CHECK_EQUAL(WEXITSTATUS(status), expected);
}

static int scenario_children(char **words) {
    (void)words;
    atexit(finalize_at_exit);
    start_or_report(NULL);
    exercise();
    fork_and_expect(5, exit);
    fork_and_expect(6, weft_exit);
    /* NOLINTNEXTLINE(cert-env33-c): what programs do is the subject. */
    CHECK_EQUAL(system("! ls -l /proc/self/fd/ | grep memfd: && ! test -e /proc/self/fd/$PMI_FD"),
                0);
    exercise();
    return 0;
}

static void ignore_signal(int signal_number) { (void)signal_number; }

static int scenario_signals(char **words) {
    (void)words;
    struct sigaction before[SIGSYS + 1];
    signal(SIGINT, ignore_signal);
    signal(SIGSEGV, ignore_signal);
    for (int i = 1; i <= SIGSYS; i++) sigaction(i, NULL, &before[i]);
    start_or_report(NULL);
    exercise();
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 1; i <= SIGSYS; i++) {
            struct sigaction now;
            sigaction(i, NULL, &now);
            CHECK(now.sa_handler == before[i].sa_handler);
        }
        if (pass == 0) OK(weft_finalize());
    }
    return 0;
}

static void never_runs(const weft_am *message, void *context) { (void)message, (void)context; }

/* Rank 1 finalizes with a message waiting for a handler that it never registered. */
static int scenario_fatal(char **words) {
    (void)words;
    start_or_report(NULL);
    if (weft_rank() == 0) {
        OK(weft_am_register(7, never_runs, NULL, 0));
        OK(weft_am_send(1, 7, NULL, 0, NULL, 0));
    }
    OK(weft_finalize());
    return 0;
}

static int scenario_crash(char **words) {
    (void)words;
    start_or_report(NULL);
    CHECK(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0);
    if (weft_rank() == 1) abort();
    OK(weft_finalize());
    return 0;
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        int (*run)(char **words);
    } scenarios[] = {{"hello", scenario_hello},       {"empty", scenario_empty},
                     {"misuse", scenario_misuse},     {"untidy", scenario_untidy},
                     {"children", scenario_children}, {"signals", scenario_signals},
                     {"fatal", scenario_fatal},       {"exit", scenario_exit},
                     {"caller", scenario_caller},     {"limit", scenario_limit},
                     {"wait", scenario_wait},         {"crash", scenario_crash},
                     {"started", scenario_started}};
    for (size_t i = 0; argc > 1 && i < sizeof scenarios / sizeof *scenarios; i++)
        if (strcmp(argv[1], scenarios[i].name) == 0) return scenarios[i].run(argv + 2);
    fprintf(stderr, "usage: %s SCENARIO [WORD...]\n", argv[0]);
    return 2;
}

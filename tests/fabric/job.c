/* What a whole job shows of the network beneath it. Each rank is on a node of its own. */
#include "support/ranks.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

enum { LARGE = 1024 * 1024, WORDS = LARGE / 8 };

static const int signals[] = {SIGINT, SIGTERM, SIGSEGV, SIGBUS, SIGILL, SIGABRT};
enum { SIGNALS = sizeof signals / sizeof *signals };

static bool had_preset;
static int connections_at_start;

static void on_signal(int number) { _exit(100 + number); }

static void program_keeps_its_handlers_and_environment(void) {
    for (size_t i = 0; i < SIGNALS; i++) {
        struct sigaction action;
        CHECK(sigaction(signals[i], NULL, &action) == 0 && action.sa_handler == on_signal);
    }
    CHECK_EQUAL(getenv("FI_MR_CACHE_MAX_COUNT") != NULL, had_preset);
}

static void all_ranks_are_heard(void) {
    int ranks[64];
    int rank = weft_rank();
    CHECK(weft_size() <= 64);
    OK(weft_allgather(weft_world(), &rank, ranks, sizeof rank));
    for (int other = 0; other < weft_size(); other++) CHECK_EQUAL(ranks[other], other);
}

static uint64_t *map_words(void *at, uint64_t first) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED : 0);
    uint64_t *words = mmap(at, LARGE, PROT_READ | PROT_WRITE, flags, -1, 0);
    CHECK(words != MAP_FAILED);
    for (size_t i = 0; i < WORDS; i++) words[i] = first + i;
    return words;
}

static void put_and_get_back(weft_window *window, const uint64_t *source, uint64_t *result) {
    int target = (weft_rank() + 1) % weft_size();
    OK(weft_lock(window, target, WEFT_LOCK_EXCLUSIVE, 0));
    OK(weft_put(window, target, 0, source, LARGE));
    OK(weft_flush(window, target));
    OK(weft_get(window, target, 0, result, LARGE));
    OK(weft_unlock(window, target));
    CHECK(memcmp(source, result, LARGE) == 0);
}

/* Returns the bytes that went directly. Each round maps new pages at the same addresses, and the
 * last has a read-only source. */
static uint64_t transfer_in_rounds(int rounds) {
    uint64_t before = counter("fabric_direct_bytes");
    uint64_t *memory = NULL;
    uint64_t *source = NULL;
    uint64_t *result = NULL;
    for (int round = 1; round <= rounds; round++) {
        weft_window *window;
        memory = map_words(memory, 0);
        source = map_words(source, (uint64_t)round << 32);
        result = map_words(result, 0);
        if (round == rounds) CHECK(mprotect(source, LARGE, PROT_READ) == 0);
        OK(weft_window_create(weft_world(), memory, LARGE, NULL, &window));
        put_and_get_back(window, source, result);
        OK(weft_window_free(&window));
        CHECK(memcmp(memory, source, LARGE) == 0);
    }
    return counter("fabric_direct_bytes") - before;
}

static void large_transfers_go_directly(void) {
    uint64_t framed = counter("fabric_bytes_sent");
    CHECK(transfer_in_rounds(3) >= 5 * LARGE);
    CHECK(counter("fabric_bytes_sent") - framed < 2 * LARGE);
}

/* Over TCP. A frame of credits may go out meanwhile. */
static void large_message_takes_one_frame(void) {
    enum { BYTES = 256 * 1024 };
    uint64_t *sent = map_words(NULL, 1), *received = map_words(NULL, 0);
    uint64_t frames = counter("fabric_frames_sent"), direct = counter("fabric_direct_bytes");
    OK(weft_send(weft_world(), 1 - weft_rank(), 0, sent, BYTES));
    OK(weft_receive(weft_world(), 1 - weft_rank(), 0, received, BYTES, NULL));
    CHECK(memcmp(sent, received, BYTES) == 0);
    CHECK(counter("fabric_frames_sent") - frames <= 2);
    CHECK_EQUAL(counter("fabric_direct_bytes"), direct);
}

/* Over TCP, where such messages are sent from where they are. The receiver starts late, so that the
 * connection fills and the provider has to keep some. */
static void buffer_may_be_reused_after_each_send(void) {
    enum { MESSAGES = 100, LEAST = 16 * 1024 - 3, STEP = 2477 };
    static unsigned char bytes[LARGE];
    all_ranks_are_heard();
    if (weft_rank() == 1) usleep(20000);
    for (int i = 0; i < MESSAGES; i++) {
        size_t size = LEAST + (size_t)i * STEP;
        if (weft_rank() == 0) {
            memset(bytes, i + 1, size);
            OK(weft_send(weft_world(), 1, 0, bytes, size));
            memset(bytes, 0, size);
        } else {
            OK(weft_receive(weft_world(), 0, 0, bytes, LARGE, NULL));
            for (size_t at = 0; at < size; at++) CHECK_EQUAL(bytes[at], i + 1);
            CHECK_EQUAL(bytes[size], 0);
        }
    }
}

/* Over TCP, where a fragment can hold more bytes than an operation's header can count. */
static void large_accumulate_takes_few_frames(void) {
    weft_window *window;
    uint64_t *memory = map_words(NULL, 0), *source = map_words(NULL, 1);
    OK(weft_window_create(weft_world(), memory, LARGE, NULL, &window));
    if (weft_rank() == 0) {
        OK(weft_lock(window, 1, WEFT_LOCK_SHARED, WEFT_LOCK_NOW));
        uint64_t frames = counter("fabric_frames_sent");
        OK(weft_accumulate(window, 1, 0, source, WORDS, WEFT_UINT64, WEFT_SUM));
        OK(weft_flush(window, 1));
        CHECK(counter("fabric_frames_sent") - frames <= 8);
        uint64_t *result = map_words(NULL, 0);
        OK(weft_get_accumulate(window, 1, 0, source, result, WORDS, WEFT_UINT64, WEFT_SUM));
        OK(weft_unlock(window, 1));
        for (size_t i = 0; i < WORDS; i++) CHECK_EQUAL(result[i], 2 * i + 1);
    }
    OK(weft_window_free(&window));
    for (size_t i = 0; weft_rank() == 1 && i < WORDS; i++) CHECK_EQUAL(memory[i], 3 * i + 2);
}

/* For a job with too little locked memory for this window. */
static void unregistered_window_takes_fragments(void) {
    enum { HUGE = 256 * LARGE };
    void *memory = mmap(NULL, HUGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    weft_window *window;
    OK(weft_window_create(weft_world(), memory, HUGE, NULL, &window));
    put_and_get_back(window, map_words(NULL, 1), map_words(NULL, 0));
    OK(weft_window_free(&window));
    CHECK_EQUAL(counter("fabric_direct_bytes"), 0);
}

/* Long enough for all that was sent to be acknowledged. */
static void fall_quiet(void) {
    for (int polls = 0; polls < 2000; polls++) {
        OK(weft_progress());
        usleep(1000);
    }
}

/* Says "connected", and goes on once the file $TEST_GO exists. */
static void pause_for_the_script(void) {
    const char *go = getenv("TEST_GO");
    CHECK(go);
    all_ranks_are_heard();
    if (getenv("TEST_QUIET")) fall_quiet();
    puts("connected");
    fflush(stdout);
    while (go && access(go, F_OK) != 0) usleep(10000);
}

static bool is_inherited_connection(int fd) {
    int domain = 0;
    socklen_t size = sizeof domain;
    return getsockopt(fd, SOL_SOCKET, SO_DOMAIN, &domain, &size) == 0 &&
           (domain == AF_INET || domain == AF_INET6) && !(fcntl(fd, F_GETFD) & FD_CLOEXEC);
}

static int count_inherited_connections(void) {
    int count = 0;
    for (int fd = 0; fd < 1024; fd++) count += is_inherited_connection(fd);
    return count;
}

static void children_inherit_no_connection(void) {
    all_ranks_are_heard();
    CHECK_EQUAL(count_inherited_connections(), connections_at_start);
}

static void pause_and_ping_from(int first) {
    int word = 0;
    int other = 1 - weft_rank();
    pause_for_the_script();
    if (weft_rank() == first) OK(weft_send(weft_world(), other, 0, &word, sizeof word));
    OK(weft_receive(weft_world(), other, 0, &word, sizeof word, NULL));
    if (weft_rank() == first) return;
    OK(weft_send(weft_world(), other, 0, &word, sizeof word));
}

/* In both, the first thing that rank 1 sends after the pause is one small message. */
static void rank_1_sends(void) { pause_and_ping_from(1); }
static void rank_1_replies(void) { pause_and_ping_from(0); }

/* Rank 1 gets from rank 0, which has nothing to send. */
static void get_after_pause(void) {
    weft_window *window;
    OK(weft_window_create(weft_world(), map_words(NULL, 1), LARGE, NULL, &window));
    uint64_t *result = map_words(NULL, 0);
    if (weft_rank() == 1) OK(weft_lock(window, 0, WEFT_LOCK_SHARED, 0));
    for (int round = 0; round < 2; round++) {
        if (round == 1) pause_for_the_script();
        if (weft_rank() != 1) continue;
        OK(weft_get(window, 0, 0, result, LARGE));
        OK(weft_flush(window, 0));
    }
    if (weft_rank() == 1) OK(weft_unlock(window, 0));
    OK(weft_window_free(&window));
}

/* Rank 0 puts, gets, accumulates and sends until the file $TEST_GO exists. */
static void stream_until_told(void) {
    const char *go = getenv("TEST_GO");
    uint64_t *memory = map_words(NULL, 0), *result = map_words(NULL, 0), *source = NULL;
    uint64_t *total, one = 1, rounds = 0;
    weft_window *window, *totals;
    CHECK(go);
    OK(weft_window_create(weft_world(), memory, LARGE, NULL, &window));
    OK(weft_window_create(weft_world(), total = map_words(NULL, 0), 8, NULL, &totals));
    for (bool goes_on = true; goes_on; rounds++) {
        if (weft_rank() == 0) {
            put_and_get_back(window, source = map_words(source, rounds << 32), result);
            OK(weft_lock(totals, 1, WEFT_LOCK_SHARED, 0));
            OK(weft_accumulate(totals, 1, 0, &one, 1, WEFT_UINT64, WEFT_SUM));
            OK(weft_unlock(totals, 1));
            goes_on = go && access(go, F_OK) != 0;
            printf("round %llu\n", (unsigned long long)rounds);
            fflush(stdout);
        }
        OK(weft_broadcast(weft_world(), 0, &goes_on, sizeof goes_on));
    }
    OK(weft_window_free(&totals));
    OK(weft_window_free(&window));
    if (weft_rank() == 1) CHECK(*total == rounds && memory[0] == (rounds - 1) << 32);
}

int main(int argc, char **argv) {
    static const struct rank_case cases[] = {
        {"handlers", program_keeps_its_handlers_and_environment},
        {"talk", all_ranks_are_heard},
        {"direct", large_transfers_go_directly},
        {"message_frames", large_message_takes_one_frame},
        {"reused_buffer", buffer_may_be_reused_after_each_send},
        {"accumulate_frames", large_accumulate_takes_few_frames},
        {"unregistered", unregistered_window_takes_fragments},
        {"pause", pause_for_the_script},
        {"descriptors", children_inherit_no_connection},
        {"message", rank_1_sends},
        {"reply", rank_1_replies},
        {"get", get_after_pause},
        {"stream", stream_until_told},
        {NULL, NULL},
    };
    connections_at_start = count_inherited_connections();
    had_preset = getenv("FI_MR_CACHE_MAX_COUNT");
    for (size_t i = 0; i < SIGNALS; i++) signal(signals[i], on_signal);
    return run_rank_cases(argc, argv, cases, WEFT_THREAD_SINGLE);
}

/* Every sleep here has no time limit, so a lost wake-up hangs the test. */
#include "base/clock.h"
#include "harness.h"
#include "suites.h"

#include <pthread.h>
#include <unistd.h>

enum { ROUNDS = 300 };

static unsigned received;

static void check_number(void *owner, int source, const void *frame, size_t size) {
    (void)owner;
    (void)source;
    REQUIRE(size == sizeof received && *(const unsigned *)frame == received++);
}

static void sleep_unless_busy(uint64_t timeout_ns) {
    struct weft_transport *transport = self.transport;
    uint32_t ticket;
    if (transport->ops->arm(transport, WEFT_SLEEPER_PROGRESS, &ticket))
        transport->ops->sleep(transport, WEFT_SLEEPER_PROGRESS, ticket, timeout_ns);
}

static void sleep_until_received(unsigned count) {
    while (received < count) {
        sleep_unless_busy(WEFT_FOREVER);
        self.transport->ops->poll(self.transport);
    }
}

static void play_ping_pong(void) {
    for (unsigned round = 0; round < ROUNDS; round++) {
        if (self.rank == 1) sleep_until_received(round + 1);
        harness_send(1 - self.rank, &round, sizeof round);
        if (self.rank == 0) sleep_until_received(round + 1);
    }
}

static void sleep_ends_for_a_connection_and_for_each_frame(void **state) {
    (void)state;
    struct harness_job job = {.size = 2, .deliver = check_number, .run = play_ping_pong};
    assert_int_equal(harness_run(&job), 0);
}

static void idle_after_traffic(void) {
    play_ping_pong();
    harness_barrier();
    enum { NAP = 20 * 1000 * 1000 };
    uint64_t longest = 0;
    for (int naps = 0; longest < NAP; naps++) {
        REQUIRE(naps < 1000);
        self.transport->ops->poll(self.transport);
        uint64_t start = weft_clock_ns();
        sleep_unless_busy(NAP);
        longest = weft_clock_ns() - start;
    }
}

static void sleep_lasts_when_nothing_happens(void **state) {
    (void)state;
    struct harness_job job = {.size = 2, .deliver = check_number, .run = idle_after_traffic};
    assert_int_equal(harness_run(&job), 0);
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_uint asked;
static atomic_uint answered;

/* Does what the progress thread does, and answers what is asked of it. */
static void *make_progress(void *unused) {
    struct weft_transport *transport = self.transport;
    while (atomic_load(&answered) < ROUNDS) {
        uint32_t ticket;
        pthread_mutex_lock(&lock);
        transport->ops->poll(transport);
        bool armed = transport->ops->arm(transport, WEFT_SLEEPER_PROGRESS, &ticket);
        pthread_mutex_unlock(&lock);
        unsigned question = atomic_load(&asked);
        if (question != atomic_exchange(&answered, question)) continue;
        if (armed) transport->ops->sleep(transport, WEFT_SLEEPER_PROGRESS, ticket, WEFT_FOREVER);
    }
    return unused;
}

static void work_beside_a_sleeper(void) {
    pthread_t progress_thread;
    REQUIRE(pthread_create(&progress_thread, NULL, make_progress, NULL) == 0);
    for (unsigned round = 0; round < ROUNDS; round++) {
        pthread_mutex_lock(&lock);
        harness_send(1 - self.rank, &round, sizeof round);
        harness_poll();
        pthread_mutex_unlock(&lock);
        atomic_store(&asked, round + 1);
        self.transport->ops->wake(self.transport, WEFT_SLEEPER_PROGRESS);
        while (atomic_load(&answered) <= round) usleep(1);
    }
    pthread_join(progress_thread, NULL);
    sleep_until_received(ROUNDS);
}

static void sleep_loses_no_wake_up_and_no_frame_beside_another_thread(void **state) {
    (void)state;
    struct harness_job job = {.size = 2, .deliver = check_number, .run = work_beside_a_sleeper};
    assert_int_equal(harness_run(&job), 0);
}

int test_sleep(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sleep_ends_for_a_connection_and_for_each_frame),
        cmocka_unit_test(sleep_lasts_when_nothing_happens),
        cmocka_unit_test(sleep_loses_no_wake_up_and_no_frame_beside_another_thread),
    };
    return cmocka_run_group_tests(tests, harness_set_up, NULL);
}

/* Peers that go away or stand still, and settings that cannot be met. */
#include "base/clock.h"
#include "base/settings.h"
#include "fabric/state.h"
#include "harness.h"
#include "suites.h"

#include <sys/resource.h>
#include <unistd.h>

static unsigned received;

static void count_frame(void *owner, int source, const void *frame, size_t size) {
    (void)owner;
    (void)source;
    (void)frame;
    (void)size;
    received++;
}

static void do_nothing(void) {}

static void assert_said(const char *words) {
    if (!strstr(harness_errors(), words)) fail_msg("no \"%s\" in: %s", words, harness_errors());
}

/* The port stays bound, so that no other test's listener can take it. */
static void close_and_stay(void) {
    struct weft_fabric_contact contact;
    weft_network_contact(weft_fabric_network(self.transport), self.rank, &contact);
    union weft_socket_address own = contact.addresses[0].socket;
    self.transport->ops->close(self.transport);
    REQUIRE(bind(socket(own.any.sa_family, SOCK_STREAM, 0), &own.any, sizeof own) == 0);
    atomic_store(&self.shared->flag, 1);
    pause();
}

static void send_to_a_closed_port(void) {
    if (self.rank == 1) close_and_stay();
    while (!atomic_load(&self.shared->flag)) usleep(1000);
    harness_send(1, "", 1);
}

static void failure_to_connect_names_the_peer_and_the_settings(void **state) {
    (void)state;
    struct harness_job job = {
        .size = 2, .configure = harness_shorten_timeout, .run = send_to_a_closed_port};
    assert_int_not_equal(harness_run(&job), 0);
    assert_said("cannot reach rank 1 on testhost at ");
    assert_said("WEFT_CONNECT_TIMEOUT");
    assert_said("WEFT_INTERFACE");
}

static void send_to_a_silent_peer(void) {
    if (self.rank == 0) {
        struct weft_fabric *fabric = weft_fabric_of(self.transport);
        while (!atomic_load(&self.shared->flag)) usleep(1000);
        harness_send(1, "", 1);
        while (!fabric->warned_of_silence) harness_poll();
        atomic_store(&self.shared->flag, 2);
    } else {
        atomic_store(&self.shared->flag, 1);
        while (atomic_load(&self.shared->flag) != 2) usleep(1000);
        while (!received) harness_poll();
    }
}

static void failure_is_not_assumed_of_a_peer_that_stands_still(void **state) {
    (void)state;
    if (strcmp(weft_settings.provider, "verbs") == 0) skip(); /* only TCP can be probed */
    struct harness_job job = {.size = 2,
                              .configure = harness_shorten_timeout,
                              .deliver = count_frame,
                              .run = send_to_a_silent_peer};
    assert_int_equal(harness_run(&job), 0);
    assert_said("rank 1 on testhost can be reached but does not answer");
}

static int rank_without_descriptors;

static void connect_without_descriptors(void) {
    if (self.rank == rank_without_descriptors) {
        REQUIRE(setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64}) == 0);
        while (dup(STDERR_FILENO) >= 0) continue;
    }
    harness_barrier();
    if (self.rank == 0) harness_send(1, "", 1);
    for (;;) self.transport->ops->poll(self.transport);
}

static void failure_for_want_of_descriptors_names_the_limit(void **state) {
    (void)state;
    if (strcmp(weft_settings.provider, "verbs") == 0) skip(); /* its connections need none */
    struct harness_job job = {
        .size = 2, .configure = harness_shorten_timeout, .run = connect_without_descriptors};
    for (rank_without_descriptors = 0; rank_without_descriptors < 2; rank_without_descriptors++) {
        assert_int_not_equal(harness_run(&job), 0);
        assert_said("raise `ulimit -n` from 64");
    }
}

static void must_not_finish(struct weft_direct *direct, weft_status status) {
    (void)status;
    REQUIRE(!direct);
}

static void put_with_a_wrong_key(void) {
    static uint64_t word;
    struct weft_registration *registration;
    struct weft_remote_memory *remote = &self.shared->memory[self.rank];
    REQUIRE(self.transport->ops->register_memory(
        self.transport, (struct weft_memory){.base = &word, .bytes = 8}, remote, &registration));
    weft_settings.connect_timeout = 3000000000; /* it has to connect several times */
    harness_barrier();
    if (self.rank == 1) return;
    struct weft_direct direct = {.peer = 1,
                                 .kind = WEFT_DIRECT_PUT,
                                 .local = {.base = &word, .bytes = 8},
                                 .remote = self.shared->memory[1],
                                 .done = must_not_finish};
    direct.remote.keys[0] ^= 0x5555;
    REQUIRE(self.transport->ops->direct(self.transport, &direct));
    for (;;) harness_poll();
}

static void failure_of_a_transfer_each_time_is_reported_after_a_pause(void **state) {
    (void)state;
    uint64_t start = weft_clock_ns();
    struct harness_job job = {
        .size = 2, .configure = harness_shorten_timeout, .run = put_with_a_wrong_key};
    assert_int_not_equal(harness_run(&job), 0);
    assert_said("lost the connection to rank 1 on testhost at ");
    assert_said("a direct transfer has failed ");
    assert_true(weft_clock_ns() - start > 1000000000);
}

static struct weft_settings last_ranks_settings;

static void change_last_rank(struct weft_fabric_config *config) {
    if (config->rank == config->ranks.size - 1) weft_settings = last_ranks_settings;
}

/* Every rank must give the reason of the one that failed. */
static void assert_all_refuse(const char *words) {
    struct harness_job job = {.size = 2, .configure = change_last_rank, .run = do_nothing};
    assert_int_equal(harness_run(&job), HARNESS_NOT_OPENED);
    assert_said(words);
    assert_non_null(strstr(strstr(harness_errors(), words) + 1, words));
}

static void failure_of_one_rank_to_open_is_that_of_all(void **state) {
    (void)state;
    last_ranks_settings = weft_settings;
    last_ranks_settings.provider = "pigeon";
    assert_all_refuse("rank 1: WEFT_PROVIDER=pigeon: libfabric ");

    last_ranks_settings = weft_settings;
    last_ranks_settings.interface = "nonesuch0";
    assert_all_refuse("rank 1: WEFT_INTERFACE=nonesuch0 matches no interface of testhost; it has ");
    last_ranks_settings.interface = "lo,10.0.0.0/33";
    assert_all_refuse("'10.0.0.0/33' is not a subnet");
}

int test_failures(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(failure_to_connect_names_the_peer_and_the_settings),
        cmocka_unit_test(failure_is_not_assumed_of_a_peer_that_stands_still),
        cmocka_unit_test(failure_for_want_of_descriptors_names_the_limit),
        cmocka_unit_test(failure_of_a_transfer_each_time_is_reported_after_a_pause),
        cmocka_unit_test(failure_of_one_rank_to_open_is_that_of_all),
    };
    return cmocka_run_group_tests(tests, harness_set_up, NULL);
}

/* Peers that go away or stand still, and settings that cannot be met. */
#include "base/clock.h"
#include "base/settings.h"
#include "crew.h"
#include "fabric/state.h"
#include "suites.h"

#include <sys/resource.h>
#include <unistd.h>

enum { SHORT_TIMEOUT = 100 * 1000 * 1000 };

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
    if (!strstr(crew_errors(), words)) fail_msg("no \"%s\" in: %s", words, crew_errors());
}

static void shorten_timeout(struct weft_fabric_config *config) {
    (void)config;
    weft_settings.connect_timeout = SHORT_TIMEOUT;
}

/* The port stays bound, so that no other test's listener can take it. */
static void close_and_stay(void) {
    union weft_socket_address own = weft_fabric_of(crew.transport)->cards[crew.rank].address.socket;
    crew.transport->ops->close(crew.transport);
    REQUIRE(bind(socket(own.any.sa_family, SOCK_STREAM, 0), &own.any, sizeof own) == 0);
    atomic_store(&crew.board->flag, 1);
    pause();
}

static void send_to_a_closed_port(void) {
    if (crew.rank == 1) close_and_stay();
    while (!atomic_load(&crew.board->flag)) usleep(1000);
    crew_send(1, "", 1);
}

static void failure_to_connect_names_the_peer_and_the_settings(void **state) {
    (void)state;
    struct crew_job job = {.size = 2, .configure = shorten_timeout, .run = send_to_a_closed_port};
    assert_int_not_equal(crew_run(&job), 0);
    assert_said("cannot reach rank 1 on testhost at ");
    assert_said("WEFT_CONNECT_TIMEOUT");
    assert_said("WEFT_INTERFACE");
}

static void send_to_a_silent_peer(void) {
    if (crew.rank == 0) {
        struct weft_fabric *fabric = weft_fabric_of(crew.transport);
        while (!atomic_load(&crew.board->flag)) usleep(1000);
        crew_send(1, "", 1);
        while (!fabric->warned_of_silence) crew_poll();
        atomic_store(&crew.board->flag, 2);
    } else {
        atomic_store(&crew.board->flag, 1);
        while (atomic_load(&crew.board->flag) != 2) usleep(1000);
        while (!received) crew_poll();
    }
}

static void failure_is_not_assumed_of_a_peer_that_stands_still(void **state) {
    (void)state;
    if (strcmp(weft_settings.provider, "verbs") == 0) skip(); /* only TCP can be probed */
    struct crew_job job = {.size = 2,
                           .configure = shorten_timeout,
                           .deliver = count_frame,
                           .run = send_to_a_silent_peer};
    assert_int_equal(crew_run(&job), 0);
    assert_said("rank 1 on testhost can be reached but does not answer");
}

static int rank_without_descriptors;

static void connect_without_descriptors(void) {
    if (crew.rank == rank_without_descriptors) {
        REQUIRE(setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64}) == 0);
        while (dup(STDERR_FILENO) >= 0) continue;
    }
    crew_barrier();
    if (crew.rank == 0) crew_send(1, "", 1);
    for (;;) crew.transport->ops->poll(crew.transport);
}

static void failure_for_want_of_descriptors_names_the_limit(void **state) {
    (void)state;
    if (strcmp(weft_settings.provider, "verbs") == 0) skip(); /* its connections need none */
    struct crew_job job = {
        .size = 2, .configure = shorten_timeout, .run = connect_without_descriptors};
    for (rank_without_descriptors = 0; rank_without_descriptors < 2; rank_without_descriptors++) {
        assert_int_not_equal(crew_run(&job), 0);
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
    struct weft_remote_memory *remote = &crew.board->memory[crew.rank];
    REQUIRE(crew.transport->ops->register_memory(
        crew.transport, (struct weft_memory){.base = &word, .bytes = 8}, remote, &registration));
    crew_barrier();
    if (crew.rank == 1) return;
    struct weft_direct direct = {.peer = 1,
                                 .kind = WEFT_DIRECT_PUT,
                                 .local = {.base = &word, .bytes = 8},
                                 .remote = crew.board->memory[1],

                                 .done = must_not_finish};
    direct.remote.keys[0] ^= 0x5555;
    REQUIRE(crew.transport->ops->direct(crew.transport, &direct));
    for (;;) crew_poll();
}

static void failure_of_a_transfer_ends_the_job_after_a_pause(void **state) {
    (void)state;
    uint64_t start = weft_clock_ns();
    assert_int_not_equal(crew_run(&(struct crew_job){.size = 2, .run = put_with_a_wrong_key}), 0);
    assert_said("lost the connection to rank 1 on testhost at ");
    assert_true(weft_clock_ns() - start > 1000000000);
}

static struct weft_settings last_ranks_settings;

static void change_last_rank(struct weft_fabric_config *config) {
    if (config->rank == config->ranks.size - 1) weft_settings = last_ranks_settings;
}

/* Every rank must give the reason of the one that failed. */
static void assert_all_refuse(const char *words) {
    struct crew_job job = {.size = 2, .configure = change_last_rank, .run = do_nothing};
    assert_int_equal(crew_run(&job), CREW_NOT_OPENED);
    assert_said(words);
    assert_non_null(strstr(strstr(crew_errors(), words) + 1, words));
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
        cmocka_unit_test(failure_of_a_transfer_ends_the_job_after_a_pause),
        cmocka_unit_test(failure_of_one_rank_to_open_is_that_of_all),
    };
    return cmocka_run_group_tests(tests, crew_set_up, NULL);
}

/* Frames and transfers that vanish without an error, and peers that only seem to have lost them.
 * networks.sh does the same with real resets. */
#include "base/clock.h"
#include "base/counters.h"
#include "base/settings.h"
#include "fabric/state.h"
#include "harness.h"
#include "suites.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <rdma/fi_rma.h>
#include <stdio.h>
#include <unistd.h>

enum { NOBODY = -2, MIB = 1024 * 1024 };

static unsigned received[MOST_RANKS];
static atomic_int lost_peer = NOBODY;
static char loss_message[WEFT_DETAIL_SIZE];

static void count_frame(void *owner, int source, const void *frame, size_t size) {
    (void)owner, (void)frame, (void)size;
    REQUIRE(source != lost_peer);
    received[source]++;
}

static void note_loss(void *owner, int peer, const char *message) {
    (void)owner;
    REQUIRE(lost_peer == NOBODY);
    snprintf(loss_message, sizeof loss_message, "%s", message);
    lost_peer = peer;
}

static struct weft_fabric *fabric(void) { return weft_fabric_of(self.transport); }

static void await_loss(int peer, const char *words) {
    while (lost_peer == NOBODY) harness_poll();
    fprintf(stderr, "%s\n", loss_message);
    REQUIRE(lost_peer == peer && strstr(loss_message, words));
}

static void poll_for(uint64_t nanoseconds) {
    for (uint64_t start = weft_clock_ns(); weft_clock_ns() - start < nanoseconds;) harness_poll();
}

/* Connects rank 0 to all others, and waits until every timer is off. The timeout is short only from
 * then on, since a busy machine may need longer to connect. */
static void connect_and_settle(void) {
    weft_settings.helper = true; /* so that small frames are injected */
    weft_settings.connect_timeout = 60 * 1000000000ULL;
    for (int peer = 1; peer < self.size && self.rank == 0; peer++) harness_send(peer, "", 1);
    while (self.rank != 0 && received[0] == 0) harness_poll();
    while (fabric()->next_tick) harness_poll();
    harness_barrier();
    weft_settings.connect_timeout = HARNESS_TIMEOUT_NS;
}

static ssize_t accept_and_drop(struct fid_ep *ep, const void *bytes, size_t size, fi_addr_t to) {
    (void)ep, (void)bytes, (void)size, (void)to;
    return 0;
}

/* As a provider does that injects into a connection which has been reset. */
static void swallow_frame(int peer) {
    struct fi_ops_msg *real = fabric()->network.rails[0].ep->msg;
    struct fi_ops_msg operations = *real;
    operations.inject = accept_and_drop;
    fabric()->network.rails[0].ep->msg = &operations;
    harness_send(peer, "", 1);
    fabric()->network.rails[0].ep->msg = real;
}

static void run(int size, void (*body)(void), bool expects_loss) {
    struct harness_job job = {.size = size,
                              .configure = harness_shorten_timeout,
                              .deliver = count_frame,
                              .lose = expects_loss ? note_loss : NULL,
                              .run = body};
    assert_int_equal(harness_run(&job), 0);
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *sleep_until_flag(void *unused) {
    struct weft_transport *transport = self.transport;
    while (!atomic_load(&self.shared->flag)) {
        uint32_t ticket;
        pthread_mutex_lock(&lock);
        transport->ops->poll(transport);
        bool armed = transport->ops->arm(transport, WEFT_SLEEPER_PROGRESS, &ticket);
        pthread_mutex_unlock(&lock);
        if (armed && !atomic_load(&self.shared->flag))
            transport->ops->sleep(transport, WEFT_SLEEPER_PROGRESS, ticket, WEFT_FOREVER);
    }
    return unused;
}

static void lose_last_frame(void) {
    connect_and_settle();
    if (self.rank == 1) {
        while (received[0] < 2) harness_poll();
        atomic_store(&self.shared->flag, 1);
        harness_send(0, "", 1); /* which ends the sleep */
        return;
    }
    pthread_t sleeper;
    REQUIRE(pthread_create(&sleeper, NULL, sleep_until_flag, NULL) == 0);
    while (!atomic_load(&fabric()->armed)) usleep(1000);
    pthread_mutex_lock(&lock);
    swallow_frame(1);
    REQUIRE(!self.transport->ops->busy(self.transport));
    pthread_mutex_unlock(&lock);
    pthread_join(sleeper, NULL);
    REQUIRE(weft_counters[WEFT_COUNT_FABRIC_RESENDS] == 1);
}

static void loss_of_a_last_frame_is_made_good_by_a_sleeper(void **state) {
    (void)state;
    run(2, lose_last_frame, false);
    assert_non_null(strstr(harness_errors(), " to rank 1 on testhost at "));
    assert_non_null(strstr(harness_errors(), "nothing is lost"));
}

static void lose_frame_among_others(void) {
    connect_and_settle();
    fabric()->tick_ns = 1000 * 1000000000ULL;
    if (self.rank == 0) {
        swallow_frame(1);
        for (int i = 0; i < 3; i++) harness_send(1, "", 1);
    }
    while (self.rank == 1 && received[0] < 5) harness_poll();
    harness_barrier();
    poll_for(HARNESS_TIMEOUT_NS);
    REQUIRE(self.rank == 0 || received[0] == 5);
}

static void loss_of_a_frame_among_others_is_made_good_without_the_timer(void **state) {
    (void)state;
    run(2, lose_frame_among_others, false);
}

static void close_after_a_lost_frame(void) {
    connect_and_settle();
    weft_settings.connect_timeout = 60 * 1000000000ULL;
    if (self.rank == 0) {
        atomic_store(&self.shared->flag, 1);
        harness_idle_until_flag(2);
        self.transport->ops->linger(self.transport, 1);
        harness_send(1, "", 1);
        atomic_store(&self.shared->flag, 3);
        while (self.transport->ops->busy(self.transport)) harness_poll();
    } else {
        harness_idle_until_flag(1);
        atomic_store(&self.shared->flag, 2);
        harness_idle_until_flag(3);
        fabric()->rails[0].wants_restart = true;
        weft_fabric_tend_rail(fabric(), 0);
        while (received[0] < 2) harness_poll();
    }
    self.transport->ops->close(self.transport);
    self.transport = NULL;
}

static void loss_of_the_frame_before_a_close_is_made_good(void **state) {
    (void)state;
    if (strcmp(weft_settings.provider, "verbs") == 0) skip(); /* only TCP can lose a sent frame */
    struct harness_job job = {.size = 2, .deliver = count_frame, .run = close_after_a_lost_frame};
    assert_int_equal(harness_run(&job), 0);
}

/* The provider has accepted the stranger's connection, and waits for its request. */
static void restart_under_a_stranger(void) {
    connect_and_settle();
    weft_settings.connect_timeout = 60 * 1000000000ULL;
    struct weft_fabric_contact own;
    weft_network_contact(&fabric()->network, self.rank, &own);
    int stranger = socket(own.addresses[0].socket.any.sa_family, SOCK_STREAM, 0);
    REQUIRE(connect(stranger, &own.addresses[0].socket.any, sizeof own.addresses[0].socket) == 0);
    while (poll(&(struct pollfd){fabric()->rails[0].listener, POLLIN, 0}, 1, 0) > 0) harness_poll();
    fabric()->rails[0].wants_restart = true;
    weft_fabric_tend_rail(fabric(), 0);
    char byte;
    REQUIRE(recv(stranger, &byte, 1, 0) == 0 || errno == ECONNRESET);
    harness_send(1 - self.rank, "", 1);
    while (received[1 - self.rank] < 1 + (unsigned)self.rank) harness_poll();
}

static void restart_ends_connections_that_are_half_made(void **state) {
    (void)state;
    if (strcmp(weft_settings.provider, "verbs") == 0) skip(); /* it has no sockets */
    run(2, restart_under_a_stranger, false);
}

static char window[MIB];
static char local[MIB];
static unsigned ended;

static void note_end(struct weft_direct *direct, weft_status status) {
    (void)direct;
    REQUIRE(status == (lost_peer == NOBODY ? WEFT_OK : WEFT_ERR_NETWORK));
    ended++;
    if (status) memset(local, 0, sizeof local); /* the memory is the program's again */
}

static void expose_window(void) {
    struct weft_registration *registration;
    memset(window, 1, sizeof window);
    REQUIRE(self.transport->ops->register_memory(self.transport,
                                                 (struct weft_memory){.base = window, .bytes = MIB},
                                                 &self.shared->memory[self.rank], &registration));
    connect_and_settle();
}

static void start(struct weft_direct *direct, enum weft_direct_kind kind) {
    *direct = (struct weft_direct){.peer = 1,
                                   .kind = kind,
                                   .local = {.base = local, .bytes = MIB},
                                   .remote = self.shared->memory[1],
                                   .done = note_end};
    REQUIRE(self.transport->ops->direct(self.transport, direct));
}

static ssize_t accept_and_drop_read(struct fid_ep *ep, const struct fi_msg_rma *message,
                                    uint64_t flags) {
    (void)ep, (void)message, (void)flags;
    return 0;
}

static void lose_transfer(void) {
    expose_window();
    weft_settings.connect_timeout = 3000000000; /* it has to connect again */
    if (self.rank == 1) return;
    struct fi_ops_rma *real = fabric()->network.rails[0].ep->rma;
    struct fi_ops_rma operations = *real;
    operations.readmsg = accept_and_drop_read;
    struct weft_direct directs[2];
    fabric()->network.rails[0].ep->rma = &operations;
    start(&directs[0], WEFT_DIRECT_GET);
    fabric()->network.rails[0].ep->rma = real;
    start(&directs[1], WEFT_DIRECT_FLUSH);
    while (ended < 2) harness_poll();
    REQUIRE(memcmp(local, window, MIB) == 0 && weft_counters[WEFT_COUNT_FABRIC_RESENDS] > 0);
}

static void loss_of_a_transfer_without_an_error_is_made_good(void **state) {
    (void)state;
    run(2, lose_transfer, false);
}

/* The target answers the get only after it has been reported lost. */
static void complete_late(void) {
    expose_window();
    if (self.rank == 1) {
        atomic_store(&self.shared->flag, 1);
        harness_idle_until_flag(2);
        return;
    }
    harness_idle_until_flag(1);
    struct weft_direct direct;
    start(&direct, WEFT_DIRECT_GET);
    weft_fabric_fail_whole(fabric(), "read from", -FI_EIO);
    await_loss(WEFT_EVERY_PEER, "cannot read from the network");
    atomic_store(&self.shared->flag, 2);
    while (!ended) harness_poll();
    poll_for(HARNESS_TIMEOUT_NS);
    REQUIRE(ended == 1 && !memchr(local, 1, sizeof local));
}

static void loss_leaves_no_late_write_to_a_failed_transfers_memory(void **state) {
    (void)state;
    run(2, complete_late, true);
}

static void fail_without_context(void) {
    connect_and_settle();
    if (self.rank == 1) return;
    weft_fabric_fail_unknown_peer(fabric(), "some reason");
    await_loss(WEFT_EVERY_PEER, "lost the connection to another rank: some reason");
}

static void fail_without_context_and_then_with(void) {
    connect_and_settle();
    if (self.rank == 1) return;
    weft_fabric_fail_unknown_peer(fabric(), "some reason");
    weft_fabric_fail_connection(fabric(), fabric()->peers[1], "a better reason");
    await_loss(1, "lost the connection to rank 1");
    REQUIRE(!self.transport->ops->busy(self.transport));
}

static void loss_that_the_provider_ties_to_nobody_names_a_peer_if_it_can(void **state) {
    (void)state;
    run(2, fail_without_context, true);
    run(2, fail_without_context_and_then_with, true);
}

static void close_without_reading(void) {
    connect_and_settle();
    if (self.rank == 1) {
        atomic_store(&self.shared->flag, 1);
        harness_idle_until_flag(2);
        self.transport->ops->close(self.transport);
        self.transport = NULL;
        return;
    }
    harness_idle_until_flag(1);
    weft_settings.connect_timeout = 60 * 1000000000ULL;
    harness_send(1, "", 1);
    atomic_store(&self.shared->flag, 2);
    while (fabric()->next_tick) harness_poll();
    REQUIRE(!self.transport->ops->busy(self.transport));
}

static void loss_is_not_assumed_of_a_rank_that_has_closed(void **state) {
    (void)state;
    if (strcmp(weft_settings.provider, "verbs") == 0) skip(); /* only TCP announces a close */
    run(2, close_without_reading, false);
}

static void stand_still_with_full_buffers(void) {
    connect_and_settle();
    if (self.rank == 1) {
        atomic_store(&self.shared->flag, 1);
        harness_idle_until_flag(2);
        while (received[0] < (unsigned)atomic_load(&self.shared->flag)) harness_poll();
        return;
    }
    harness_idle_until_flag(1);
    unsigned sent = harness_flood(1, self.transport->can.max_frame);
    sent += harness_flood(1, 8);
    while (fabric()->peers[1]->paths[0].stalled_ticks < 64) harness_poll();
    REQUIRE(fabric()->peers[1]->state == WEFT_PEER_USABLE);
    atomic_store(&self.shared->flag, (int)sent + 1);
    while (fabric()->next_tick) harness_poll();
}

static void loss_is_not_assumed_of_a_connected_peer_that_stands_still(void **state) {
    (void)state;
    run(2, stand_still_with_full_buffers, false);
}

static ssize_t refuse(struct fid_ep *ep, const void *bytes, size_t size, fi_addr_t to) {
    (void)ep, (void)bytes, (void)size, (void)to;
    return -FI_EAGAIN;
}

/* As a provider does while it makes a broken connection again. Returns its real operations. */
static struct fi_ops_msg *refuse_frames(void) {
    static struct fi_ops_msg operations;
    struct fi_ops_msg *real = fabric()->network.rails[0].ep->msg;
    operations = *real;
    operations.inject = refuse;
    fabric()->network.rails[0].ep->msg = &operations;
    return real;
}

static void stand_still_after_a_reset(void) {
    connect_and_settle();
    if (self.rank == 1) {
        atomic_store(&self.shared->flag, 1);
        harness_idle_until_flag(2);
        while (received[0] < 2) harness_poll();
        return;
    }
    harness_idle_until_flag(1);
    struct fi_ops_msg *real = refuse_frames();
    harness_send(1, "", 1);
    while (!fabric()->warned_of_silence) harness_poll();
    fabric()->network.rails[0].ep->msg = real;
    atomic_store(&self.shared->flag, 2);
}

static void run_and_refuse_after_a_reset(void) {
    connect_and_settle();
    if (self.rank == 1) return;
    static struct weft_provider without_restarts; /* which would cure the refusals */
    without_restarts = *fabric()->provider;
    without_restarts.has_connections = false;
    fabric()->provider = &without_restarts;
    struct fi_ops_msg *real = refuse_frames();
    harness_send(1, "", 1);
    await_loss(1, "the connection broke, and could not be made again");
    fabric()->network.rails[0].ep->msg = real;
}

static void loss_of_a_connection_is_final_only_if_the_peer_runs(void **state) {
    (void)state;
    if (strcmp(weft_settings.provider, "verbs") == 0) skip(); /* only TCP can be probed */
    run(2, stand_still_after_a_reset, false);
    run(2, run_and_refuse_after_a_reset, true);
}

static void exchange_and_count_requests(void) {
    enum { ROUNDS = 200, STREAM = 5 * WEFT_SEND_WINDOW };
    uint64_t start = weft_clock_ns();
    int other = 1 - self.rank;
    for (unsigned round = 0; round < ROUNDS; round++) {
        while (received[other] < round + (unsigned)self.rank) harness_poll();
        harness_send(other, "", 1);
    }
    /* A request takes a tick in which nothing moved, which only a busy machine brings about. */
    const struct weft_path *path = fabric()->peers[other]->paths;
    REQUIRE(path->request <= (weft_clock_ns() - start) / fabric()->tick_ns);

    for (unsigned i = 0; self.rank == 0 && i < STREAM; i++) harness_send(1, "", 1);
    while (self.rank == 1 && received[0] < ROUNDS + STREAM) harness_poll();
    while (fabric()->next_tick) harness_poll();
    REQUIRE(!fabric()->peers[other]->frames.first);
    REQUIRE(path->request <= (weft_clock_ns() - start) / fabric()->tick_ns);
}

static void acknowledgements_ride_on_frames_and_then_the_timer_stops(void **state) {
    (void)state;
    struct harness_job job = {
        .size = 2, .deliver = count_frame, .run = exchange_and_count_requests};
    assert_int_equal(harness_run(&job), 0);
}

int test_losses(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loss_of_a_last_frame_is_made_good_by_a_sleeper),
        cmocka_unit_test(loss_of_a_frame_among_others_is_made_good_without_the_timer),
        cmocka_unit_test(loss_of_the_frame_before_a_close_is_made_good),
        cmocka_unit_test(restart_ends_connections_that_are_half_made),
        cmocka_unit_test(loss_of_a_transfer_without_an_error_is_made_good),
        cmocka_unit_test(loss_leaves_no_late_write_to_a_failed_transfers_memory),
        cmocka_unit_test(loss_that_the_provider_ties_to_nobody_names_a_peer_if_it_can),
        cmocka_unit_test(loss_is_not_assumed_of_a_rank_that_has_closed),
        cmocka_unit_test(loss_is_not_assumed_of_a_connected_peer_that_stands_still),
        cmocka_unit_test(loss_of_a_connection_is_final_only_if_the_peer_runs),
        cmocka_unit_test(acknowledgements_ride_on_frames_and_then_the_timer_stops),
    };
    return cmocka_run_group_tests(tests, harness_set_up, NULL);
}

/* Two jobs that were opened separately, and whose ranks connect to each other. */
#include "base/counters.h"
#include "base/settings.h"
#include "fabric/state.h"
#include "harness.h"
#include "suites.h"

enum { FRAMES = 50, WORDS = 100000, MOST_PEERS = 100 };

static unsigned received[MOST_PEERS];
static unsigned finished;
static int lost_peer;

static int job_size(void) { return self.size / 2; }

/* The jobs number each other's ranks differently, and leave gaps. */
static int peer_for(int process) {
    bool is_outside = process / job_size() != self.rank / job_size();
    return process % job_size() + (is_outside ? 7 + 20 * (process / job_size()) : 0);
}

static void check_frame(void *owner, int source, const void *frame, size_t size) {
    (void)owner;
    const int *words = frame;
    REQUIRE(size >= 8 && source == peer_for(words[0]) && words[1] == (int)received[source]++);
}

static void count_finished(struct weft_direct *direct, weft_status status) {
    (void)direct;
    REQUIRE(status == WEFT_OK);
    finished++;
}

static void join_jobs(void) {
    const struct weft_transport_ops *ops = self.transport->ops;
    for (int shift = 0; shift < job_size(); shift++) {
        int other = (self.rank ^ shift ^ job_size());
        ops->address(self.transport, peer_for(other - other % job_size()),
                     &self.shared->addresses[other]);
        harness_barrier();
        REQUIRE(ops->connect(self.transport, peer_for(other), &self.shared->addresses[self.rank]) ==
                WEFT_OK);
        harness_barrier();
    }
}

static void exchange_frames(void) {
    int frame[1024] = {self.rank};
    for (frame[1] = 0; frame[1] < FRAMES; frame[1]++)
        for (int other = 0; other < self.size; other++)
            if (other != self.rank)
                harness_send(peer_for(other), frame, frame[1] % 2 ? 8 : sizeof frame);
    for (int other = 0; other < self.size; other++)
        while (other != self.rank && received[peer_for(other)] < FRAMES) harness_poll();
}

static void transfer(enum weft_direct_kind kind, int process, int *words) {
    struct weft_direct direct = {.peer = peer_for(process),
                                 .kind = kind,
                                 .local = {.base = words, .bytes = WORDS * sizeof *words},
                                 .remote = self.shared->memory[process],
                                 .done = count_finished};
    unsigned before = finished;
    REQUIRE(self.transport->ops->direct(self.transport, &direct));
    while (finished == before) harness_poll();
}

static void talk_across_jobs(void) {
    static int window[WORDS], source[WORDS], result[WORDS];
    struct weft_registration *registration;
    REQUIRE(self.transport->ops->register_memory(
        self.transport, (struct weft_memory){.base = window, .bytes = sizeof window},
        &self.shared->memory[self.rank], &registration));
    join_jobs();
    exchange_frames();
    int other = self.rank ^ job_size();
    for (int i = 0; i < WORDS; i++) source[i] = i + self.rank;
    transfer(WEFT_DIRECT_PUT, other, source);
    transfer(WEFT_DIRECT_FLUSH, other, NULL);
    transfer(WEFT_DIRECT_GET, other, result);
    harness_barrier();
    for (int i = 0; i < WORDS; i++) REQUIRE(window[i] == i + other && result[i] == source[i]);
    REQUIRE(weft_counters[WEFT_COUNT_FRAMES_DROPPED] == 0);
}

static void outside_peers_exchange_frames_and_transfers(void **state) {
    (void)state;
    struct harness_job job = {.jobs = 2, .deliver = check_frame, .run = talk_across_jobs};
    for (job.size = 2; job.size <= 4; job.size += 2) assert_int_equal(harness_run(&job), 0);
}

static void use_wrong_addresses(void) {
    const struct weft_transport_ops *ops = self.transport->ops;
    struct weft_address address;
    ops->address(self.transport, 50, &address);
    REQUIRE(ops->connect(self.transport, 50, &(struct weft_address){0}) == WEFT_ERR_ARGUMENT);
    REQUIRE(ops->connect(self.transport, 0, &address) == WEFT_ERR_ARGUMENT);
    REQUIRE(ops->connect(self.transport, 5000, &address) == WEFT_ERR_ARGUMENT);
    const char *name = self.transport->name;
    *(char *)memmem(&address, sizeof address, name, strlen(name)) = 'X';
    REQUIRE(ops->connect(self.transport, 50, &address) == WEFT_ERR_MISMATCH);

    /* The key that an outside peer has been given is good for its own number only. */
    join_jobs();
    int other = peer_for(1 - self.rank);
    struct weft_fabric *fabric = weft_fabric_of(self.transport);
    const struct weft_fabric_peer *peer = fabric->peers[other];
    const struct weft_fabric_header headers[] = {{.key = peer->send_key, .source = 0},
                                                 {.key = peer->send_key, .source = 50},
                                                 {.key = peer->send_key, .source = 5000}};
    for (size_t i = 0; i < 3; i++)
        while (fi_inject(fabric->network.rails[0].ep, &headers[i], sizeof *headers,
                         peer->addresses[0]) != 0)
            harness_poll();
    while (weft_counters[WEFT_COUNT_FRAMES_DROPPED] < 3) harness_poll();
    exchange_frames();
}

static void outside_peers_need_the_right_address_and_key(void **state) {
    (void)state;
    struct harness_job job = {
        .size = 2, .jobs = 2, .deliver = check_frame, .run = use_wrong_addresses};
    assert_int_equal(harness_run(&job), 0);
}

static void note_loss(void *owner, int peer, const char *message) {
    (void)owner;
    REQUIRE(strstr(message, "lost the connection to rank 0 of another job on testhost"));
    lost_peer = peer;
}

static void close_with_a_frame_unread(void) {
    join_jobs();
    exchange_frames();
    harness_barrier();
    if (self.rank == 1) {
        atomic_store(&self.shared->flag, 1);
        harness_idle_until_flag(2);
        self.transport->ops->close(self.transport);
        self.transport = NULL;
        return;
    }
    harness_idle_until_flag(1);
    harness_send(peer_for(1), "", 1);
    atomic_store(&self.shared->flag, 2);
    while (lost_peer != peer_for(1)) harness_poll();
}

static void outside_peer_that_closes_early_is_lost(void **state) {
    (void)state;
    if (strcmp(weft_settings.provider, "verbs") == 0) skip(); /* only TCP announces a close */
    struct harness_job job = {.size = 2,
                              .jobs = 2,
                              .deliver = check_frame,
                              .lose = note_loss,
                              .run = close_with_a_frame_unread};
    assert_int_equal(harness_run(&job), 0);
}

int test_outside_peers(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(outside_peers_exchange_frames_and_transfers),
        cmocka_unit_test(outside_peers_need_the_right_address_and_key),
        cmocka_unit_test(outside_peer_that_closes_early_is_lost),
    };
    return cmocka_run_group_tests(tests, harness_set_up, NULL);
}

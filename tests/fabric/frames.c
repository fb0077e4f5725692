#include "base/counters.h"
#include "base/settings.h"
#include "fabric/state.h"
#include "harness.h"
#include "suites.h"

#include <netinet/tcp.h>
#include <unistd.h>

enum { FRAMES = 300, LONGEST = 257 * 1024 };

static unsigned received[MOST_RANKS];

/* Sizes on both sides of every provider's inject limit, and up to the largest frame. */
static size_t size_of_frame(unsigned number) {
    static const size_t sizes[] = {0, 1, 8, 48, 49, 112, 113, 176, 177, 240, 241, 4099, 8192};
    size_t kinds = sizeof sizes / sizeof *sizes;
    size_t kind = number % (kinds + 1);
    return kind < kinds ? sizes[kind] : self.transport->can.max_frame;
}

static uint8_t byte_of_frame(int source, unsigned number, size_t at) {
    return (uint8_t)((size_t)source * 101 + number * 7 + at + at / 251);
}

static void check_frame(void *owner, int source, const void *frame, size_t size) {
    (void)owner;
    unsigned number = received[source]++;
    REQUIRE((uintptr_t)frame % 8 == 0 && size == size_of_frame(number));
    for (size_t at = 0; at < size; at++)
        REQUIRE(((const uint8_t *)frame)[at] == byte_of_frame(source, number, at));
}

static void send_frame(int peer, unsigned number) {
    static uint8_t frame[LONGEST];
    size_t size = size_of_frame(number);
    for (size_t at = 0; at < size; at++) frame[at] = byte_of_frame(self.rank, number, at);
    harness_send(peer, frame, size);
}

static void all_send_to_all(void) {
    for (unsigned number = 0; number < FRAMES; number++)
        for (int step = 1; step < self.size; step++)
            send_frame((self.rank + step) % self.size, number);
    for (int source = 0; source < self.size; source++)
        while (source != self.rank && received[source] < FRAMES) harness_poll();
    while (self.transport->ops->busy(self.transport)) harness_poll();
    harness_barrier();
    uint64_t each_way = FRAMES * (uint64_t)(self.size - 1);
    REQUIRE(weft_counters[WEFT_COUNT_FABRIC_FRAMES_SENT] == each_way);
    REQUIRE(weft_counters[WEFT_COUNT_FABRIC_FRAMES_RECEIVED] == each_way);
    REQUIRE(weft_counters[WEFT_COUNT_FRAMES_DROPPED] == 0);
}

static void frames_arrive_once_and_in_order(void **state) {
    (void)state;
    struct harness_job job = {.size = 3, .deliver = check_frame, .run = all_send_to_all};
    assert_int_equal(harness_run(&job), 0);
}

static void bounce(void *owner, int source, const void *frame, size_t size) {
    (void)owner;
    received[source]++;
    if (self.rank == 0) return;
    void *room = self.transport->ops->reserve(self.transport, source, size);
    REQUIRE(room);
    memcpy(room, frame, size);
    self.transport->ops->commit(self.transport, source, size, true);
}

static void ping(void) {
    for (unsigned number = 0; self.rank == 0 && number < 50; number++) {
        harness_send(1, &number, sizeof number);
        while (received[1] <= number) harness_poll();
    }
}

static void frames_can_be_sent_from_a_handler(void **state) {
    (void)state;
    assert_int_equal(harness_run(&(struct harness_job){.size = 2, .deliver = bounce, .run = ping}),
                     0);
}

static const void *buffers_used[FRAMES];
static size_t buffers_used_count;

static void note_buffer(void *owner, int source, const void *frame, size_t size) {
    size_t i = 0;
    while (i < buffers_used_count && buffers_used[i] != frame) i++;
    if (i == buffers_used_count) buffers_used[buffers_used_count++] = frame;
    bounce(owner, source, frame, size);
}

static void ping_and_count_buffers(void) {
    ping();
    bool in_place = weft_fabric_of(self.transport)->network.rails[0].provider->receives_in_place;
    REQUIRE(!in_place || buffers_used_count <= 4);
}

static void frames_from_few_peers_use_few_buffers(void **state) {
    (void)state;
    struct harness_job job = {.size = 2, .deliver = note_buffer, .run = ping_and_count_buffers};
    assert_int_equal(harness_run(&job), 0);
}

static void count_frame(void *owner, int source, const void *frame, size_t size) {
    (void)owner;
    (void)frame;
    (void)size;
    received[source]++;
}

static void flood_one_and_talk_to_another(void) {
    static const char frame[4096];
    if (self.rank == 0) harness_send(1, frame, 8);
    while (self.rank == 1 && received[0] == 0) harness_poll();
    if (self.rank == 0) {
        unsigned sent = harness_flood(1, self.transport->can.max_frame);
        REQUIRE(self.transport->ops->busy(self.transport));
        for (int i = 0; i < FRAMES; i++) harness_send(2, frame, sizeof frame);
        atomic_store(&self.shared->flag, (int)sent + 1);
    } else if (self.rank == 1) {
        while (!atomic_load(&self.shared->flag)) usleep(1000);
        while (received[0] < (unsigned)atomic_load(&self.shared->flag)) harness_poll();
    } else {
        while (received[0] < FRAMES) harness_poll();
    }
}

static void frames_pass_a_peer_that_does_not_read(void **state) {
    (void)state;
    struct harness_job job = {
        .size = 3, .deliver = count_frame, .run = flood_one_and_talk_to_another};
    assert_int_equal(harness_run(&job), 0);
}

static void send_raw(struct weft_fabric_header header, size_t size) {
    struct weft_fabric *fabric = weft_fabric_of(self.transport);
    struct {
        struct weft_fabric_header header;
        uint32_t payload;
    } frame = {header, header.number};
    fi_addr_t address = weft_fabric_peer(fabric, 1)->addresses[0];
    while (fi_inject(fabric->network.rails[0].ep, &frame, size, address) != 0) harness_poll();
}

static void check_number(void *owner, int source, const void *frame, size_t size) {
    (void)owner;
    REQUIRE(source == 0 && size == 4 && *(const uint32_t *)frame == received[0]++);
}

static void send_strays(void) {
    uint64_t key = weft_fabric_of(self.transport)->network.job_key;
    size_t whole = sizeof(struct weft_fabric_header) + 4;
    if (self.rank == 0) {
        /* With a number of its own, since a repeated frame is dropped whatever its key. */
        send_raw((struct weft_fabric_header){.key = key ^ 1ULL << 63, .number = 9}, whole);
        send_raw((struct weft_fabric_header){.key = key, .source = 2}, whole);
        send_raw((struct weft_fabric_header){.key = key}, sizeof(struct weft_fabric_header) - 1);
        send_raw((struct weft_fabric_header){.key = key, .kind = WEFT_PACKET_KINDS}, whole - 4);
        send_raw((struct weft_fabric_header){.key = key, .kind = WEFT_PACKET_ABORT}, whole);
        const uint16_t numbers[] = {2, 0, 0, 1, 3};
        for (size_t i = 0; i < 5; i++)
            send_raw((struct weft_fabric_header){.key = key, .number = numbers[i]}, whole);
    } else {
        while (received[0] < 4) harness_poll();
        REQUIRE(weft_counters[WEFT_COUNT_FRAMES_DROPPED] == 6);
        while (self.transport->ops->busy(self.transport)) harness_poll();
    }
}

static void frames_that_are_foreign_or_repeated_are_dropped(void **state) {
    (void)state;
    struct harness_job job = {.size = 2, .deliver = check_number, .run = send_strays};
    assert_int_equal(harness_run(&job), 0);
}

static int count_paced_sockets(void) {
    int paced = 0;
    for (int fd = STDERR_FILENO + 1; fd < 256; fd++) {
        char name[32] = "";
        socklen_t length = sizeof name - 1;
        getsockopt(fd, IPPROTO_TCP, TCP_CONGESTION, name, &length);
        paced += strcmp(name, "bbr") == 0;
    }
    return paced;
}

static int paced_at_start;

static void look_at_sockets(void) {
    ping();
    harness_barrier();
    REQUIRE((count_paced_sockets() > paced_at_start) == weft_settings.tcp_pacing);
}

static void keep_pacing(struct weft_fabric_config *config) {
    (void)config;
    weft_settings.tcp_pacing = true;
}

static void frames_are_paced_only_on_request(void **state) {
    (void)state;
    int own = socket(AF_INET, SOCK_STREAM, 0);
    paced_at_start = count_paced_sockets();
    struct harness_job job = {.size = 2, .deliver = bounce, .run = look_at_sockets};
    if (paced_at_start > 0) {
        assert_int_equal(harness_run(&job), 0);
        job.configure = keep_pacing;
        assert_int_equal(harness_run(&job), 0);
    }
    close(own);
    if (paced_at_start == 0) skip(); /* the system does not use BBR */
}

static void frames_are_smaller_in_large_jobs(void **state) {
    (void)state;
    for (size_t i = 0; i < WEFT_PROVIDERS; i++) {
        const struct weft_provider *provider = &weft_providers[i];
        assert_int_equal(weft_provider_frame(provider, 2), provider->max_frame);
        assert_in_range(weft_provider_frame(provider, 1000), 8 * 1024, 65 * 1024);
    }
}

int test_frames(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frames_arrive_once_and_in_order),
        cmocka_unit_test(frames_can_be_sent_from_a_handler),
        cmocka_unit_test(frames_from_few_peers_use_few_buffers),
        cmocka_unit_test(frames_are_smaller_in_large_jobs),
        cmocka_unit_test(frames_pass_a_peer_that_does_not_read),
        cmocka_unit_test(frames_that_are_foreign_or_repeated_are_dropped),
        cmocka_unit_test(frames_are_paced_only_on_request),
    };
    return cmocka_run_group_tests(tests, harness_set_up, NULL);
}

/* Peers that stand still must hold up nobody else. Rank 0 talks to all, and rank 1 keeps running.
 */
#include "base/settings.h"
#include "fabric/state.h"
#include "harness.h"
#include "suites.h"

#include <unistd.h>

enum { FRAMES = 100, LONGEST = 257 * 1024 };

static unsigned received[MOST_RANKS];
static char bytes[LONGEST];

static void count_frame(void *owner, int source, const void *frame, size_t size) {
    (void)owner, (void)frame, (void)size;
    received[source]++;
}

static struct weft_fabric *fabric(void) { return weft_fabric_of(self.transport); }

static void connect_to_rank_0(void) {
    if (self.rank != 0) harness_send(0, "", 1);
    for (int peer = 1; self.rank == 0 && peer < self.size; peer++)
        while (!received[peer]) harness_poll();
    harness_barrier();
    harness_shrink_sockets();
}

/* Afterwards the rank neither reads nor sends. The test ends once all have counted the flag up. */
static void stand_still(void) {
    atomic_fetch_add(&self.shared->flag, 1);
    harness_idle_until_flag(self.size);
}

/* What is still under way would fail if the ranks closed one after another. */
static void ignore_loss(void *owner, int peer, const char *message) {
    (void)owner, (void)peer, (void)message;
    REQUIRE(atomic_load(&self.shared->flag) >= self.size);
}

/* More ranks than a pool has buffers at first. With rxm, so many would need gigabytes. */
static void run_with_many(void (*run)(void)) {
    bool is_rxm = strstr(weft_settings.provider, "rxm") || strstr(weft_settings.provider, "verbs");
    struct harness_job job = {
        .size = is_rxm ? 8 : 42, .deliver = count_frame, .lose = ignore_loss, .run = run};
    assert_int_equal(harness_run(&job), 0);
}

static void ignore_completion(struct weft_direct *direct, weft_status status) {
    (void)direct, (void)status;
}

static void start_puts(int peer) {
    static struct weft_direct directs[MOST_RANKS][20];
    for (size_t i = 0; i < 20; i++) {
        directs[peer][i] = (struct weft_direct){.peer = peer,
                                                .kind = WEFT_DIRECT_PUT,
                                                .local = {.base = bytes, .bytes = 4096},
                                                .remote = self.shared->memory[peer],
                                                .done = ignore_completion};
        REQUIRE(self.transport->ops->direct(self.transport, &directs[peer][i]));
    }
}

/* A full socket takes a little more after a while, so this goes round until none has for long. */
static void flood_stopped_ranks(size_t size) {
    const struct weft_transport_ops *ops = self.transport->ops;
    for (int quiet_rounds = 0; quiet_rounds < 500; quiet_rounds++) {
        for (int peer = 2; peer < self.size; peer++) {
            for (; ops->reserve(self.transport, peer, size); quiet_rounds = 0)
                ops->commit(self.transport, peer, size, true);
        }
        harness_poll();
    }
}

static void send_past_stopped_receivers(void) {
    struct weft_registration *registration;
    REQUIRE(self.transport->ops->register_memory(self.transport,
                                                 (struct weft_memory){.base = bytes, .bytes = 4096},
                                                 &self.shared->memory[self.rank], &registration));
    connect_to_rank_0();
    size_t size = self.transport->can.max_frame;
    if (self.rank == 0) {
        size_t first_count = fabric()->sends.pool.count;
        harness_idle_until_flag(self.size - 2);
        flood_stopped_ranks(size);
        for (int peer = self.size - 1; peer > 0; peer--) start_puts(peer);
        for (int i = 0; i < FRAMES; i++) harness_send(1, bytes, size);
        while (fabric()->peers[1]->transfers.list.first) harness_poll();
        REQUIRE(fabric()->sends.pool.count > first_count || (size_t)self.size < first_count);
        REQUIRE(fabric()->sends.pool.count <= first_count + (size_t)self.size);
        atomic_fetch_add(&self.shared->flag, 1);
        harness_poll_until_flag(self.size);
    } else if (self.rank == 1) {
        while (received[0] < FRAMES) harness_poll();
        atomic_fetch_add(&self.shared->flag, 1);
        harness_poll_until_flag(self.size);
    } else {
        stand_still();
    }
}

static void slow_receivers_cannot_hold_all_send_buffers(void **state) {
    (void)state;
    run_with_many(send_past_stopped_receivers);
}

/* Each sender fills its connection, and so stops in the middle of a frame. */
static void receive_past_stopped_senders(void) {
    connect_to_rank_0();
    size_t size = self.transport->can.max_frame;
    if (self.rank == 0) {
        harness_idle_until_flag(self.size - 2);
        for (int idle = 0; idle < 100; usleep(100))
            idle = self.transport->ops->poll(self.transport) ? 0 : idle + 1;
        atomic_fetch_add(&self.shared->flag, 1);
        while (received[1] <= FRAMES) harness_poll();
        atomic_fetch_add(&self.shared->flag, 1);
    } else if (self.rank == 1) {
        harness_idle_until_flag(self.size - 1);
        for (int i = 0; i < FRAMES; i++) harness_send(0, bytes, size);
    } else {
        harness_flood(0, size);
        stand_still();
    }
}

static void slow_senders_cannot_hold_all_receive_buffers(void **state) {
    (void)state;
    run_with_many(receive_past_stopped_senders);
}

/* Returns how many frames have left by the time that one stays unsent. */
static int send_until_one_stays(size_t size) {
    for (int sent = 0;; sent++) {
        harness_send(1, bytes, size);
        for (int polls = 0; self.transport->ops->has_unsent(self.transport, 1); polls++) {
            if (polls == 1000) return sent;
            harness_poll();
        }
    }
}

static size_t frame_size;

static void stop_polling_after_sends(void) {
    weft_settings.helper = false;
    REQUIRE(!self.transport->ops->has_unsent(self.transport, 1 - self.rank));
    if (self.rank == 0) {
        harness_send(1, "", 1);
        REQUIRE(self.transport->ops->has_unsent(self.transport, 1)); /* it is connecting */
        atomic_store(&self.shared->flag, 1);
        harness_poll_until_flag(2);
        harness_shrink_sockets();
        atomic_store(&self.shared->flag, 3 + send_until_one_stays(frame_size));
        while (atomic_load(&self.shared->flag)) usleep(1000);
    } else {
        harness_idle_until_flag(1);
        while (!received[0]) harness_poll();
        atomic_store(&self.shared->flag, 2);
        harness_idle_until_flag(3);
        while (received[0] < (unsigned)atomic_load(&self.shared->flag) - 2) harness_poll();
        atomic_store(&self.shared->flag, 0);
    }
}

static void slow_receiver_gets_all_that_is_not_unsent_without_another_poll(void **state) {
    (void)state;
    struct harness_job job = {.size = 2, .deliver = count_frame, .run = stop_polling_after_sends};
    for (frame_size = 40; frame_size <= 4000; frame_size *= 100)
        assert_int_equal(harness_run(&job), 0);
}

int test_slow_peers(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slow_receivers_cannot_hold_all_send_buffers),
        cmocka_unit_test(slow_senders_cannot_hold_all_receive_buffers),
        cmocka_unit_test(slow_receiver_gets_all_that_is_not_unsent_without_another_poll),
    };
    return cmocka_run_group_tests(tests, harness_set_up, NULL);
}

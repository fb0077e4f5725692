#include "base/counters.h"
#include "base/settings.h"
#include "fabric/state.h"
#include "harness.h"
#include "suites.h"

#include <sys/mman.h>
#include <unistd.h>

/* More pieces than a transfer has in flight on TCP, more than one on verbs, and an odd end. */
enum { MIB = 1024 * 1024, LARGE = 5 * MIB + 3 };

static unsigned finished;

static void count_finished(struct weft_direct *direct, weft_status status) {
    (void)direct;
    REQUIRE(status == WEFT_OK);
    finished++;
}

static uint8_t *map(void *at, size_t bytes) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED_NOREPLACE : 0);
    uint8_t *memory = mmap(at, bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
    REQUIRE(memory != MAP_FAILED);
    return memory;
}

static void fill(uint8_t *memory, size_t bytes, unsigned seed) {
    for (size_t at = 0; at < bytes; at++) memory[at] = (uint8_t)(seed + at + at / 251);
}

static bool holds(const uint8_t *memory, size_t bytes, unsigned seed) {
    for (size_t at = bytes; at-- > 0;)
        if (memory[at] != (uint8_t)(seed + at + at / 251)) return false;
    return true;
}

static struct weft_registration *publish(void *memory, size_t bytes) {
    struct weft_registration *registration;
    REQUIRE(self.transport->ops->register_memory(
        self.transport, (struct weft_memory){.base = memory, .bytes = bytes},
        &self.shared->memory[self.rank], &registration));
    harness_barrier();
    return registration;
}

static struct weft_direct with_other_rank(bool is_put, void *local, size_t offset, size_t bytes) {
    struct weft_direct direct = {.peer = 1 - self.rank,
                                 .kind = is_put ? WEFT_DIRECT_PUT : WEFT_DIRECT_GET,
                                 .local = {.base = local, .bytes = bytes},
                                 .remote = self.shared->memory[1 - self.rank],
                                 .done = count_finished};
    direct.remote.address += offset;
    return direct;
}

static bool transfer(bool is_put, void *local, size_t offset, size_t bytes) {
    struct weft_direct direct = with_other_rank(is_put, local, offset, bytes);
    unsigned before = finished;
    if (!self.transport->ops->direct(self.transport, &direct)) return false;
    while (finished == before) {
        REQUIRE(self.transport->ops->busy(self.transport));
        harness_poll();
    }
    return true;
}

static struct weft_direct flush_of_other_rank(void) {
    struct weft_direct direct = with_other_rank(false, NULL, 0, 0);
    direct.kind = WEFT_DIRECT_FLUSH;
    return direct;
}

static void flush(void) {
    struct weft_direct direct = flush_of_other_rank();
    unsigned before = finished;
    REQUIRE(self.transport->ops->direct(self.transport, &direct));
    while (finished == before) harness_poll();
}

static void run_pair(void (*run)(void)) {
    assert_int_equal(harness_run(&(struct harness_job){.size = 2, .run = run}), 0);
}

static void put_then_get(void) {
    uint8_t *window = map(NULL, LARGE + 2);
    uint8_t *local = map(NULL, LARGE);
    publish(window, LARGE + 2);
    if (self.rank == 0) {
        fill(local, LARGE, 1);
        REQUIRE(transfer(true, local, 1, LARGE));
        flush();
        atomic_store(&self.shared->flag, 1);
        memset(local, 0, LARGE);
        REQUIRE(transfer(false, local, 1, LARGE) && holds(local, LARGE, 1));
        REQUIRE(transfer(true, local, 0, 0));
        REQUIRE(finished == 4 && weft_counters[WEFT_COUNT_FABRIC_DIRECT_BYTES] == 2 * LARGE);
        REQUIRE(weft_counters[WEFT_COUNT_FABRIC_FRAMES_SENT] == 0);
    } else {
        unsigned events = 0;
        for (; !atomic_load(&self.shared->flag); usleep(20))
            events += self.transport->ops->poll(self.transport);
        REQUIRE(events > 0 ||
                !weft_fabric_of(self.transport)->network.rails[0].provider->announce_puts);
        REQUIRE(holds(window + 1, LARGE, 1) && window[0] == 0 && window[LARGE + 1] == 0);
    }
}

static void direct_put_is_in_place_when_done_and_get_returns_it(void **state) {
    (void)state;
    run_pair(put_then_get);
}

static void start_many_at_once(void) {
    enum { TRANSFERS = 100, EACH = 10000, ALL = TRANSFERS * EACH };
    static struct weft_direct directs[TRANSFERS];
    uint8_t *window = map(NULL, ALL);
    uint8_t *local = map(NULL, ALL);
    fill(local, ALL, (unsigned)self.rank);
    publish(window, ALL);
    for (size_t i = 0; i < TRANSFERS; i++) {
        directs[i] = with_other_rank(true, local + i * EACH, i * EACH, EACH);
        REQUIRE(self.transport->ops->direct(self.transport, &directs[i]));
    }
    while (self.transport->ops->busy(self.transport)) harness_poll();
    flush();
    harness_barrier();
    REQUIRE(finished == TRANSFERS + 1 && holds(window, ALL, 1 - (unsigned)self.rank));
}

static void direct_transfers_queue_in_both_directions(void **state) {
    (void)state;
    run_pair(start_many_at_once);
}

static void reuse_addresses(void) {
    enum { BYTES = 256 * 1024 };
    uint8_t *memory = NULL;
    for (unsigned round = 0; round < 4; round++) {
        memory = map(memory, 2 * BYTES);
        struct weft_registration *registration = publish(memory, BYTES);
        fill(memory + BYTES, BYTES, round);
        REQUIRE(transfer(true, memory + BYTES, 0, BYTES));
        flush();
        harness_barrier();
        REQUIRE(holds(memory, BYTES, round));
        self.transport->ops->deregister_memory(self.transport, registration);
        munmap(memory, 2 * BYTES);
    }
}

static void direct_transfers_follow_an_address_to_new_memory(void **state) {
    (void)state;
    run_pair(reuse_addresses);
}

static bool is_verbs(void) {
    return weft_fabric_of(self.transport)->network.rails[0].provider->medium == WEFT_MEDIUM_VERBS;
}

static void use_protected_memory(void) {
    uint8_t *window = map(NULL, MIB);
    uint8_t *local = map(NULL, MIB);
    fill(local, MIB, 5);
    publish(window, MIB);
    REQUIRE(mprotect(local, MIB, PROT_READ) == 0);
    bool moved = transfer(true, local, 0, MIB);
    REQUIRE(moved || is_verbs());
    flush();
    harness_barrier();
    REQUIRE(moved ? holds(window, MIB, 5) : window[0] == 0);
    if (is_verbs()) {
        struct weft_remote_memory remote;
        struct weft_registration *registration;
        REQUIRE(!self.transport->ops->register_memory(
            self.transport, (struct weft_memory){.base = local, .bytes = MIB}, &remote,
            &registration));
        REQUIRE(!transfer(false, local, 0, MIB) && !self.transport->ops->busy(self.transport));
    }
}

static void direct_transfers_work_or_decline_on_read_only_memory(void **state) {
    (void)state;
    run_pair(use_protected_memory);
}

static void expose_thousands(void) {
    enum { WINDOWS = 3000 };
    static uint64_t words[WINDOWS];
    struct weft_remote_memory previous = {0};
    bool keys_are_ours = !is_verbs() && !weft_settings.strict_registration;
    for (size_t i = 0; i < WINDOWS - 1; i++) {
        struct weft_remote_memory remote;
        struct weft_registration *registration;
        REQUIRE(self.transport->ops->register_memory(
            self.transport, (struct weft_memory){.base = &words[i], .bytes = 8}, &remote,
            &registration));
        REQUIRE(remote.address == (keys_are_ours ? 0 : (uintptr_t)&words[i]));
        REQUIRE(!keys_are_ours || remote.keys[0] - previous.keys[0] > WINDOWS);
        previous = remote;
    }
    publish(&words[WINDOWS - 1], 8);
    uint64_t value = 42;
    REQUIRE(transfer(true, &value, 0, 8));
    flush();
    harness_barrier();
    REQUIRE(words[WINDOWS - 1] == 42 && words[WINDOWS - 2] == 0);
}

static void direct_access_to_one_of_thousands_of_windows(void **state) {
    (void)state;
    run_pair(expose_thousands);
}

/* The ranks are forks of one process, so a generator in the library would give them equal keys. */
static void draw_keys(void) {
    static uint64_t word;
    if (is_verbs() || weft_settings.strict_registration) return; /* the provider chooses */
    uint64_t ones = 0;
    uint64_t zeros = 0;
    struct weft_remote_memory *mine = &self.shared->memory[self.rank];
    for (int i = 0; i < 128; i++) {
        struct weft_registration *registration;
        REQUIRE(self.transport->ops->register_memory(
            self.transport, (struct weft_memory){.base = &word, .bytes = 8}, mine, &registration));
        self.transport->ops->deregister_memory(self.transport, registration);
        ones |= mine->keys[0];
        zeros |= ~mine->keys[0];
    }
    harness_barrier();
    REQUIRE(ones == UINT64_MAX && zeros == UINT64_MAX);
    REQUIRE(mine->keys[0] != self.shared->memory[1 - self.rank].keys[0]);
}

static void keys_use_every_bit_and_differ_between_ranks(void **state) {
    (void)state;
    run_pair(draw_keys);
}

static void require_last(struct weft_direct *direct, weft_status status) {
    REQUIRE(finished == 2);
    count_finished(direct, status);
}

static void flush_behind_transfers(void) {
    uint8_t *window = map(NULL, 2 * LARGE);
    uint8_t *local = map(NULL, 2 * LARGE);
    publish(window, 2 * LARGE);
    if (self.rank == 1) {
        harness_idle_until_flag(1);
        harness_poll_until_flag(2);
        REQUIRE(holds(window, LARGE, 3));
        return;
    }
    fill(local, LARGE, 3);
    struct weft_direct directs[] = {with_other_rank(true, local, 0, LARGE),
                                    with_other_rank(false, local + LARGE, LARGE, LARGE),
                                    flush_of_other_rank()};
    directs[2].done = require_last;
    for (size_t i = 0; i < 3; i++)
        REQUIRE(self.transport->ops->direct(self.transport, &directs[i]));
    atomic_store(&self.shared->flag, 1);
    while (finished < 3) harness_poll();
    atomic_store(&self.shared->flag, 2);
}

static void direct_flush_completes_after_earlier_transfers(void **state) {
    (void)state;
    run_pair(flush_behind_transfers);
}

static void put_as_on_verbs(void) {
    static uint64_t words[10];
    struct weft_fabric *fabric = weft_fabric_of(self.transport);
    self.transport->can.puts_complete_remotely = false;
    publish(words, sizeof words);
    if (self.rank == 1) return;
    for (size_t i = 0; i < 10; i++) REQUIRE(transfer(true, &words[i], 8 * i, 8));
    const struct weft_transfers *pieces = &fabric->peers[1]->transfers;
    REQUIRE(pieces->posted == 10);
    flush();
    REQUIRE(pieces->posted == 11 && pieces->finished == 11);
    REQUIRE(transfer(false, words, 0, 8));
    flush();
    REQUIRE(pieces->posted == 12);
}

static void direct_flush_confirms_many_puts_with_one_read(void **state) {
    (void)state;
    run_pair(put_as_on_verbs);
}

static unsigned frames;

static void check_number(void *owner, int source, const void *frame, size_t size) {
    (void)owner, (void)source;
    REQUIRE(size == sizeof frames && *(const unsigned *)frame == frames++);
}

/* A wrong key breaks a real connection on every provider. It is right by the second try. */
static void break_connection_twice(void) {
    enum { BYTES = 20000, FRAMES = 10 };
    uint8_t *window = map(NULL, BYTES), *local = map(NULL, BYTES);
    publish(window, BYTES);
    for (unsigned round = 0, number = 0; self.rank == 0 && round < 2; round++) {
        REQUIRE(transfer(false, local, 0, BYTES));
        fill(local, BYTES, round);
        struct weft_direct put = with_other_rank(true, local, 0, BYTES);
        unsigned before = finished;
        put.remote.keys[0] ^= 0x5555;
        REQUIRE(self.transport->ops->direct(self.transport, &put));
        put.remote.keys[0] ^= 0x5555;
        for (; number < (round + 1) * FRAMES; number++) harness_send(1, &number, sizeof number);
        while (finished == before) harness_poll();
        flush();
        REQUIRE(weft_counters[WEFT_COUNT_FABRIC_RESETS] > round);
    }
    while (self.rank == 1 && frames < 2 * FRAMES) harness_poll();
    harness_barrier();
    REQUIRE(self.rank == 0 || holds(window, BYTES, 1));
}

static void direct_access_error_is_survived_with_the_frames_behind_it(void **state) {
    (void)state;
    struct harness_job job = {.size = 2, .deliver = check_number, .run = break_connection_twice};
    assert_int_equal(harness_run(&job), 0);
}

static void offer_unknown_memory(void) {
    static uint64_t word;
    publish(&word, 8);
    struct weft_direct direct = with_other_rank(true, &word, 0, 8);
    direct.local.kind = WEFT_MEMORY_HOST + 1;
    struct weft_registration *registration;
    const struct weft_transport_ops *ops = self.transport->ops;
    REQUIRE(!ops->direct(self.transport, &direct) && finished == 0);
    REQUIRE(!ops->register_memory(self.transport, direct.local, &direct.remote, &registration));
    /* Every known provider lets a put overwrite what an earlier get has yet to read. */
    REQUIRE(!self.transport->can.orders_transfers);
}

static void direct_transfers_refuse_unknown_memory_and_promise_no_order(void **state) {
    (void)state;
    run_pair(offer_unknown_memory);
}

int test_direct(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(direct_put_is_in_place_when_done_and_get_returns_it),
        cmocka_unit_test(direct_transfers_queue_in_both_directions),
        cmocka_unit_test(direct_transfers_follow_an_address_to_new_memory),
        cmocka_unit_test(direct_transfers_work_or_decline_on_read_only_memory),
        cmocka_unit_test(direct_access_to_one_of_thousands_of_windows),
        cmocka_unit_test(direct_flush_completes_after_earlier_transfers),
        cmocka_unit_test(direct_flush_confirms_many_puts_with_one_read),
        cmocka_unit_test(direct_transfers_refuse_unknown_memory_and_promise_no_order),
        cmocka_unit_test(direct_access_error_is_survived_with_the_frames_behind_it),
        cmocka_unit_test(keys_use_every_bit_and_differ_between_ranks),
    };
    return cmocka_run_group_tests(tests, harness_set_up, NULL);
}

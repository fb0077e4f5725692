#include "base/counters.h"
#include "base/settings.h"
#include "crew.h"
#include "fabric/state.h"
#include "suites.h"

#include <sys/mman.h>
#include <unistd.h>

/* More pieces than a transfer has in flight on TCP, more than one on verbs, and an odd end. */
enum { MIB = 1024 * 1024, LARGE = 5 * MIB + 3 };

static unsigned finished;

static void count_finished(struct weft_direct *direct, weft_status status) {
    (void)status;
    (void)direct;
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
    REQUIRE(crew.transport->ops->register_memory(
        crew.transport, (struct weft_memory){.base = memory, .bytes = bytes},
        &crew.board->memory[crew.rank], &registration));
    crew_barrier();
    return registration;
}

static struct weft_direct with_other_rank(bool is_put, void *local, size_t offset, size_t bytes) {
    struct weft_direct direct = {.peer = 1 - crew.rank,
                                 .kind = is_put ? WEFT_DIRECT_PUT : WEFT_DIRECT_GET,
                                 .local = {.base = local, .bytes = bytes},
                                 .remote = crew.board->memory[1 - crew.rank],

                                 .done = count_finished};
    direct.remote.address += offset;
    return direct;
}

static bool transfer(bool is_put, void *local, size_t offset, size_t bytes) {
    struct weft_direct direct = with_other_rank(is_put, local, offset, bytes);
    unsigned before = finished;
    if (!crew.transport->ops->direct(crew.transport, &direct)) return false;
    while (finished == before) {
        REQUIRE(crew.transport->ops->busy(crew.transport));
        crew_poll();
    }
    return true;
}

static void run_pair(void (*run)(void)) {
    assert_int_equal(crew_run(&(struct crew_job){.size = 2, .run = run}), 0);
}

static void put_then_get(void) {
    uint8_t *window = map(NULL, LARGE + 2);
    uint8_t *local = map(NULL, LARGE);
    publish(window, LARGE + 2);
    if (crew.rank == 0) {
        fill(local, LARGE, 1);
        REQUIRE(transfer(true, local, 1, LARGE));
        atomic_store(&crew.board->flag, 1);
        memset(local, 0, LARGE);
        REQUIRE(transfer(false, local, 1, LARGE) && holds(local, LARGE, 1));
        REQUIRE(transfer(true, local, 0, 0));
        REQUIRE(finished == 3 && weft_counters[WEFT_COUNT_FABRIC_DIRECT_BYTES] == 2 * LARGE);
        REQUIRE(weft_counters[WEFT_COUNT_FABRIC_FRAMES_SENT] == 0);
    } else {
        unsigned events = 0;
        for (; !atomic_load(&crew.board->flag); usleep(20))
            events += crew.transport->ops->poll(crew.transport);
        REQUIRE(events > 0 || !weft_fabric_of(crew.transport)->rail.provider->announce_puts);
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
    fill(local, ALL, (unsigned)crew.rank);
    publish(window, ALL);
    for (size_t i = 0; i < TRANSFERS; i++) {
        directs[i] = with_other_rank(true, local + i * EACH, i * EACH, EACH);
        REQUIRE(crew.transport->ops->direct(crew.transport, &directs[i]));
    }
    while (crew.transport->ops->busy(crew.transport)) crew_poll();
    crew_barrier();
    REQUIRE(finished == TRANSFERS && holds(window, ALL, 1 - (unsigned)crew.rank));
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
        crew_barrier();
        REQUIRE(holds(memory, BYTES, round));
        crew.transport->ops->deregister_memory(crew.transport, registration);
        munmap(memory, 2 * BYTES);
    }
}

static void direct_transfers_follow_an_address_to_new_memory(void **state) {
    (void)state;
    run_pair(reuse_addresses);
}

static bool is_verbs(void) {
    return weft_fabric_of(crew.transport)->rail.provider->medium == WEFT_MEDIUM_VERBS;
}

static void use_protected_memory(void) {
    uint8_t *window = map(NULL, MIB);
    uint8_t *local = map(NULL, MIB);
    fill(local, MIB, 5);
    publish(window, MIB);
    REQUIRE(mprotect(local, MIB, PROT_READ) == 0);
    bool moved = transfer(true, local, 0, MIB);
    REQUIRE(moved || is_verbs());
    crew_barrier();
    REQUIRE(moved ? holds(window, MIB, 5) : window[0] == 0);
    if (is_verbs()) {
        struct weft_remote_memory remote;
        struct weft_registration *registration;
        REQUIRE(!crew.transport->ops->register_memory(
            crew.transport, (struct weft_memory){.base = local, .bytes = MIB}, &remote,
            &registration));
        REQUIRE(!transfer(false, local, 0, MIB) && !crew.transport->ops->busy(crew.transport));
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
        REQUIRE(crew.transport->ops->register_memory(
            crew.transport, (struct weft_memory){.base = &words[i], .bytes = 8}, &remote,
            &registration));
        REQUIRE(remote.address == (keys_are_ours ? 0 : (uintptr_t)&words[i]));
        REQUIRE(!keys_are_ours || remote.keys[0] - previous.keys[0] > WINDOWS);
        previous = remote;
    }
    publish(&words[WINDOWS - 1], 8);
    uint64_t value = 42;
    REQUIRE(transfer(true, &value, 0, 8));
    crew_barrier();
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
    struct weft_remote_memory *mine = &crew.board->memory[crew.rank];
    for (int i = 0; i < 128; i++) {
        struct weft_registration *registration;
        REQUIRE(crew.transport->ops->register_memory(
            crew.transport, (struct weft_memory){.base = &word, .bytes = 8}, mine, &registration));
        crew.transport->ops->deregister_memory(crew.transport, registration);
        ones |= mine->keys[0];
        zeros |= ~mine->keys[0];
    }
    crew_barrier();
    REQUIRE(ones == UINT64_MAX && zeros == UINT64_MAX);
    REQUIRE(mine->keys[0] != crew.board->memory[1 - crew.rank].keys[0]);
}

static void keys_use_every_bit_and_differ_between_ranks(void **state) {
    (void)state;
    run_pair(draw_keys);
}

int test_direct(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(direct_put_is_in_place_when_done_and_get_returns_it),
        cmocka_unit_test(direct_transfers_queue_in_both_directions),
        cmocka_unit_test(direct_transfers_follow_an_address_to_new_memory),
        cmocka_unit_test(direct_transfers_work_or_decline_on_read_only_memory),
        cmocka_unit_test(direct_access_to_one_of_thousands_of_windows),
        cmocka_unit_test(keys_use_every_bit_and_differ_between_ranks),
    };
    return cmocka_run_group_tests(tests, crew_set_up, NULL);
}

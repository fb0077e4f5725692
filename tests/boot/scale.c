/* The parts of start-up that need no I/O, for 782 nodes of 128 ranks. Work that grew with the
 * square of the ranks would not end within the test's time limit. */
#include "base/rank_table.h"
#include "base/settings.h"
#include "base/unit.h"
#include "boot/boot.h"
#include "fabric/choice.h"
#include "fabric/network.h"
#include "group/rank_map.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NODES = 782, LOCAL = 128, RANKS = NODES * LOCAL, DEVICES = 4, KIB = 1024, MIB = KIB * KIB };

struct record {
    struct weft_fabric_contact contact;
    struct weft_offer offer;
};

static bool is_cyclic;

static int rank_at(int node, int local) {
    return is_cyclic ? local * NODES + node : node * LOCAL + local;
}

/* A host has four adapters on one subnet, and two of them are near each half of its ranks. */
static void make_record(struct record *record, int node, int local) {
    memset(record, 0, sizeof *record);
    snprintf(record->contact.host, sizeof record->contact.host, "node%04d.cluster", node);
    record->offer = (struct weft_offer){
        .network_stack = (uint64_t)node * 0x9e3779b97f4a7c15, .providers = 1, .count = DEVICES};
    for (int i = 0; i < DEVICES; i++) {
        unsigned device = (unsigned)(i + local % 2 * 2) % DEVICES;
        struct weft_ip ip = {4, 8, {10, (uint8_t)device, (uint8_t)(node >> 8), (uint8_t)node}};
        record->offer.devices[i] = (struct weft_offered_device){
            ip, (uint8_t)weft_providers[0].medium, false, true, (uint16_t)(i / 2), 200000, device};
        if (i < 2)
            weft_ip_to_socket(&ip, (uint16_t)((node + local * 2 + i) * 40503),
                              &record->contact.addresses[i].socket);
    }
}

static struct weft_rank_table *make_table(size_t *longest_block) {
    static struct record data[LOCAL];
    struct weft_rank_table *table = weft_rank_table_new(RANKS);
    for (int node = 0; node < NODES; node++) {
        struct weft_rank_record records[LOCAL];
        for (int local = 0; local < LOCAL; local++) {
            make_record(&data[local], node, local);
            records[local] = (struct weft_rank_record){rank_at(node, local), &data[local]};
        }
        size_t bytes;
        void *block = weft_rank_block_pack(records, LOCAL, sizeof *data, &bytes);
        assert_int_equal(table->first_missing, records[0].rank);
        assert_true(weft_rank_table_add(&table, block, bytes));
        free(block);
        if (bytes > *longest_block) *longest_block = bytes;
    }
    assert_int_equal(table->first_missing, RANKS);
    return table;
}

static void check_records(const struct weft_rank_table *table) {
    for (int node = 0; node < NODES; node++) {
        for (int local = 0; local < LOCAL; local++) {
            struct record expected, found;
            make_record(&expected, node, local);
            weft_rank_table_read(table, rank_at(node, local), 0, &found, sizeof found);
            assert_true(memcmp((char *)&found, (char *)&expected, sizeof found) == 0);
            assert_int_equal(table->node_of[rank_at(node, local)], node);
        }
    }
}

static size_t heap_bytes(void) {
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

/* Returns the memory that the choice holds. */
static size_t check_choice(const struct weft_rank_table *table) {
    size_t before = heap_bytes();
    struct weft_rail_choice choice = {0};
    weft_offers_start(&choice.offers, RANKS);
    for (int rank = 0; rank < RANKS; rank++) {
        struct weft_offer offer;
        weft_rank_table_read(table, rank, offsetof(struct record, offer), &offer, sizeof offer);
        weft_offers_add(&choice.offers, &offer);
    }
    assert_true(weft_choose_provider(&choice));
    assert_int_equal(choice.rail_count, 2);
    size_t held = heap_bytes() - before;

    int users[DEVICES] = {0};
    for (int local = 0; local < LOCAL; local++) {
        int rank = rank_at(NODES - 1, local);
        unsigned home = weft_plans_home_rail(&choice.plans, rank, choice.rails, 2);
        const struct weft_offered_device *device =
            &weft_offer_of(&choice.offers, rank)->devices[weft_chosen_device(&choice, home, rank)];
        assert_int_equal(device->cost, 0);
        users[device->link]++;
    }
    for (int device = 0; device < DEVICES; device++)
        assert_int_equal(users[device], LOCAL / DEVICES);
    weft_choice_free(&choice);
    return held;
}

static size_t check_world(const struct weft_rank_table *table) {
    size_t before = heap_bytes();
    struct weft_job job = {.rank = RANKS - 1, .size = RANKS, .node_of = table->node_of};
    struct weft_rank_map *world = weft_rank_map_new(NULL, RANKS, &job);
    size_t held = heap_bytes() - before;
    assert_int_equal(world->group_count, NODES);
    assert_int_equal(weft_rank_map_job_rank_at(world, LOCAL + 1), rank_at(1, 1));
    weft_rank_map_release(world);
    return held;
}

static void check_job(void) {
    size_t longest_block = 0;
    struct weft_rank_table *table = make_table(&longest_block);
    check_records(table);
    size_t choice = check_choice(table), world = check_world(table);
    print_message("bytes: a node's block %zu, the table %zu, the choice %zu, the world %zu\n",
                  longest_block, table->bytes, choice, world);
    assert_in_range(longest_block, LOCAL, 3 * KIB);
    assert_in_range(table->bytes, RANKS, 3 * MIB);
    assert_in_range(choice, 0, 3 * MIB);
    assert_in_range(world, 0, is_cyclic ? 2 * MIB : MIB);
    free(table);
}

static void ranks_in_blocks(void **state) {
    (void)state;
    is_cyclic = false;
    check_job();
}

static void ranks_dealt_round_the_nodes(void **state) {
    (void)state;
    is_cyclic = true;
    check_job();
}

/* Each node's first rank gives what this rank gives, and so do all in the first call. */
static int allgather(const void *mine, void *all, size_t bytes, void *context) {
    int *calls = context, step = (*calls)++ == 0 ? 1 : LOCAL;
    assert_in_range(bytes * RANKS, 1, 4 * MIB);
    memset(all, 0, bytes * RANKS);
    for (int rank = 0; rank < RANKS; rank += step)
        memcpy((char *)all + (size_t)rank * bytes, mine, bytes);
    return 0;
}

static void the_programs_allgather_is_given_slices(void **state) {
    (void)state;
    int calls = 0;
    assert_int_equal(weft_caller_open(&(weft_bootstrap){0, RANKS, allgather, &calls}), WEFT_OK);
    uint16_t value[KIB];
    for (unsigned i = 0; i < KIB; i++) value[i] = (uint16_t)(i * 251);
    const struct weft_launcher *launcher = weft_boot.launcher;
    assert_int_equal(launcher->put(1, value, sizeof value), WEFT_OK);
    assert_int_equal(launcher->fence(NULL), WEFT_OK);
    assert_int_equal(calls, 52);
    void *found;
    size_t bytes;
    assert_int_equal(launcher->get(1, RANKS - LOCAL, &found, &bytes), WEFT_OK);
    assert_int_equal(bytes, sizeof value);
    assert_memory_equal(found, value, bytes);
    free(found);
    launcher->forget_values();
}

static bool is_accepted(const uint8_t *block, size_t bytes) {
    struct weft_rank_table *table = weft_rank_table_new(3);
    assert_true(weft_rank_table_add(&table, (const uint8_t[]){0, 0, 0, 2, 0, 0}, 6));
    bool verdict = weft_rank_table_add(&table, block, bytes);
    free(table);
    return verdict;
}

static void damaged_blocks_are_refused(void **state) {
    (void)state;
    const uint8_t good[] = {0, 0, 2, 5, 'h', 'i', 0};
    assert_true(is_accepted(good, sizeof good));
    for (size_t bytes = 0; bytes < sizeof good; bytes++) assert_false(is_accepted(good, bytes));
    assert_false(is_accepted((const uint8_t[]){0, 0, 0, 1, 0, 0}, 6)); /* another node's rank */
    assert_false(is_accepted((const uint8_t[]){0, 0, 0, 2, 0, 0}, 6)); /* beyond the job */
    assert_false(is_accepted((const uint8_t[]){0, 9, 0}, 3));          /* a base outside it */
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(ranks_in_blocks),
                                       cmocka_unit_test(ranks_dealt_round_the_nodes),
                                       cmocka_unit_test(the_programs_allgather_is_given_slices),
                                       cmocka_unit_test(damaged_blocks_are_refused)};
    weft_settings.rails = 2;
    return cmocka_run_group_tests(tests, NULL, NULL);
}

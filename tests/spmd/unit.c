/* The parts of src/spmd that need no job. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>

#include "spmd/handles.h"
#include "spmd/plan.h"

static void queues_keep_order_through_growth_and_removal(void **state) {
    (void)state;
    enum { KEYS = 1000, EACH = 4 };
    struct weft_queues queues = {0};
    static struct weft_entry entries[EACH][KEYS];
    for (int turn = 0; turn < EACH; turn++) {
        for (int key = 0; key < KEYS; key++) {
            entries[turn][key].key = (struct weft_key){4, key / 10, key % 10};
            weft_queues_append(&queues, &entries[turn][key]);
        }
    }
    assert_int_equal(queues.keys, KEYS);
    for (int key = 0; key < KEYS; key++) weft_queues_remove(&queues, &entries[key % EACH][key]);
    for (int turn = 0; turn < EACH; turn++) {
        for (int key = 0; key < KEYS; key++) {
            if (turn == key % EACH) continue;
            assert_ptr_equal(weft_queues_front(&queues, &entries[0][key].key), &entries[turn][key]);
            weft_queues_remove(&queues, &entries[turn][key]);
        }
    }
    assert_int_equal(queues.keys, 0);
    weft_queues_clear(&queues);
}

static void a_roster_sorts_its_members_by_node(void **state) {
    (void)state;
    const int node_of[] = {0, 1, 0, 1, 2, 0}, members[] = {5, 4, 1, 0, 3};
    struct weft_roster *roster = weft_roster_new(members, 5, 3, node_of);
    assert_int_equal(roster->rank, 4);
    assert_int_equal(roster->position, 3);
    assert_int_equal(roster->group, 1);
    assert_memory_equal(roster->row, ((int[]){3, 0, 2, 4, 1}), 5 * sizeof(int));
    assert_memory_equal(roster->group_starts, ((int[]){0, 2, 4, 5}), 4 * sizeof(int));
    assert_int_equal(weft_roster_position_of(roster, 4, node_of), 4);
    assert_int_equal(weft_roster_position_of(roster, 2, node_of), -1);
    assert_false(roster->in_rank_order || roster->one_node);
    weft_roster_release(roster);
}

static void every_place_in_a_tree_has_one_parent(void **state) {
    (void)state;
    for (int count = 1; count < 200; count++) {
        int links = 0;
        for (int index = 0; index < count; index++) {
            struct weft_tree tree, child;
            weft_tree_locate(&tree, count, WEFT_FAN_OUT, index);
            int next = index + 1;
            for (int i = 0; i < tree.child_count; i++, links++) {
                assert_int_equal(tree.children[i].first, next);
                weft_tree_locate(&child, count, WEFT_FAN_OUT, next);
                assert_int_equal(child.parent, index);
                next += child.subtree.count;
            }
            assert_int_equal(next - index, tree.subtree.count);
        }
        assert_int_equal(links, count - 1);
    }
}

static size_t sends_in(struct weft_collective *collective) {
    size_t sends = 0;
    for (size_t i = 0; i < collective->step_count; i++)
        sends += collective->steps[i].kind == WEFT_STEP_SEND;
    if (collective->steps != collective->own_steps) free(collective->steps);
    return sends;
}

static void a_leader_among_100000_ranks_sends_logarithmically(void **state) {
    (void)state;
    enum { RANKS = 100000, PER_NODE = 100, LOG_NODES = 10 };
    static int node_of[RANKS];
    for (int rank = 0; rank < RANKS; rank++) node_of[rank] = rank / PER_NODE;
    weft_team team = {.roster = weft_roster_new(NULL, RANKS, 0, node_of)};
    struct weft_collective collective;
    weft_collective_init(&collective, &team, &(struct weft_collective_call){.kind = WEFT_BARRIER});
    weft_plan_barrier(&collective);
    assert_int_equal(sends_in(&collective), LOG_NODES + WEFT_FAN_OUT);
    struct weft_collective_call sum = {WEFT_ALLREDUCE, .count = 1, .type = WEFT_INT64};
    int64_t value = 0;
    weft_collective_init(&collective, &team, &sum);
    weft_plan_allreduce(&collective, &value, &value);
    assert_int_equal(sends_in(&collective), LOG_NODES + WEFT_FAN_OUT);
    weft_roster_release(team.roster);
}

static void decoders_refuse_records_that_do_not_add_up(void **state) {
    (void)state;
    struct {
        struct weft_offer offer;
        uint64_t data;
    } record = {.offer = {{.flags = WEFT_OFFER_HAS_DATA}, .bytes = 8, .send = 1}};
    struct weft_arrival arrival;
    assert_true(weft_decode_offer(0, &record, sizeof record, &arrival));
    for (size_t size = 0; size < sizeof record; size++)
        assert_false(weft_decode_offer(0, &record, size, &arrival));
    assert_false(weft_decode_eager(0, &record, sizeof(struct weft_envelope) - 1, &arrival));
    assert_true(weft_decode_eager(0, &record, 32, &arrival));
    assert_int_equal(arrival.offer.bytes, 8);
    record.offer.envelope.flags = WEFT_OFFER_EXPOSED;
    assert_false(weft_decode_eager(0, &record, 32, &arrival));
    assert_false(weft_decode_offer(0, &record, sizeof record, &arrival));
    assert_true(weft_decode_offer(0, &record, sizeof record.offer, &arrival));
    record.offer.send = 0;
    assert_false(weft_decode_offer(0, &record, sizeof record.offer, &arrival));
}

static void a_handle_serves_only_its_peer_and_stage(void **state) {
    (void)state;
    struct weft_transfer first = {.entry.key.peer = 2, .stage = WEFT_RECEIVE_PULLING},
                         second = first;
    weft_handle_open(&first);
    assert_ptr_equal(weft_handle_find(first.handle, 2, WEFT_RECEIVE_PULLING), &first);
    assert_null(weft_handle_find(first.handle, 3, WEFT_RECEIVE_PULLING));
    assert_null(weft_handle_find(first.handle, 2, WEFT_SEND_OFFERED));
    assert_null(weft_handle_find(UINT64_MAX, 2, WEFT_RECEIVE_PULLING));
    weft_handle_close(&first);
    weft_handle_open(&second);
    assert_null(weft_handle_find(first.handle, 2, WEFT_RECEIVE_PULLING));
    weft_handles_stop();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(queues_keep_order_through_growth_and_removal),
        cmocka_unit_test(a_roster_sorts_its_members_by_node),
        cmocka_unit_test(every_place_in_a_tree_has_one_parent),
        cmocka_unit_test(a_leader_among_100000_ranks_sends_logarithmically),
        cmocka_unit_test(decoders_refuse_records_that_do_not_add_up),
        cmocka_unit_test(a_handle_serves_only_its_peer_and_stage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

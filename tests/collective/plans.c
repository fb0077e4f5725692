/* The shapes of the algorithms, without a job. */
#include "support/unit.h"

#include "collective/plan.h"

#include <stdlib.h>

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

static size_t sends_in(weft_team *team, struct weft_collective_call call) {
    int64_t value = 0;
    struct weft_collective collective = {team, call, .input = &value, .output = &value};
    struct weft_schedule schedule;
    assert_true(weft_schedule_write(&collective, &schedule));
    size_t sends = 0;
    for (size_t i = 0; i < schedule.step_count; i++)
        sends += schedule.steps[i].kind == WEFT_STEP_SEND;
    weft_schedule_clear(&schedule);
    return sends;
}

static void a_leader_among_100000_ranks_sends_logarithmically(void **state) {
    (void)state;
    enum { RANKS = 100000, PER_NODE = 100, LOG_NODES = 10 };
    static int node_of[RANKS];
    for (int rank = 0; rank < RANKS; rank++) node_of[rank] = rank / PER_NODE;
    weft_team team = {.rank_map = weft_rank_map_new(NULL, RANKS, 0, node_of)};
    struct weft_collective_call barrier = {.kind = WEFT_BARRIER};
    struct weft_collective_call sum = {WEFT_ALLREDUCE, .count = 1, .type = WEFT_INT64};
    assert_int_equal(sends_in(&team, barrier), LOG_NODES + WEFT_FAN_OUT);
    assert_int_equal(sends_in(&team, sum), LOG_NODES + WEFT_FAN_OUT);
    weft_rank_map_release(team.rank_map);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_place_in_a_tree_has_one_parent),
        cmocka_unit_test(a_leader_among_100000_ranks_sends_logarithmically),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

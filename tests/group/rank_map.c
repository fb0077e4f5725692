/* The order of a team's members. */
#include "support/unit.h"

#include "group/rank_map.h"

#include <stdlib.h>

static void a_rank_map_sorts_its_members_by_node(void **state) {
    (void)state;
    const int node_of[] = {0, 1, 0, 1, 2, 0}, members[] = {5, 4, 1, 0, 3};
    const struct weft_job job = {3, 6, .node_of = node_of};
    struct weft_rank_map *rank_map = weft_rank_map_new(members, 5, &job);
    assert_int_equal(rank_map->rank, 4);
    assert_int_equal(rank_map->position, 3);
    assert_int_equal(rank_map->group, 1);
    assert_memory_equal(rank_map->row, ((int[]){3, 0, 2, 4, 1}), 5 * sizeof(int));
    assert_memory_equal(rank_map->group_starts, ((int[]){0, 2, 4, 5}), 4 * sizeof(int));
    assert_int_equal(weft_rank_map_position_of(rank_map, 4, &job), 4);
    assert_int_equal(weft_rank_map_position_of(rank_map, 2, &job), -1);
    assert_false(rank_map->in_rank_order);
    assert_memory_equal(rank_map->positions, ((int[]){1, 4, 2, 0, 3}), 5 * sizeof(int));
    assert_int_equal(rank_map->largest_group, 2);
    weft_rank_map_release(rank_map);
}

/* Jobs 9 and 4 have two ranks each, on one node and on two. Each calls the other's 2 and 3. */
static void members_of_different_jobs_find_the_same_order(void **state) {
    (void)state;
    struct weft_outsider of_9[] = {{.process = {9, 0, 0}}, {.process = {9, 0, 1}}};
    struct weft_outsider of_4[] = {{.process = {4, 0, 0}}, {.process = {4, 1, 1}}};
    const struct weft_job jobs[] = {{0, 2, (int[]){0, 0}, 9, of_4}, {1, 2, (int[]){0, 1}, 4, of_9}};
    const int members[][4] = {{1, 3, 0, 2}, {3, 1, 2, 0}};
    for (int i = 0; i < 2; i++) {
        struct weft_rank_map *rank_map = weft_rank_map_new(members[i], 4, &jobs[i]);
        assert_memory_equal(rank_map->row, ((int[]){3, 1, 2, 0}), 4 * sizeof(int));
        assert_memory_equal(rank_map->group_starts, ((int[]){0, 1, 2, 4}), 4 * sizeof(int));
        assert_int_equal(rank_map->rank, 2 - i);
        assert_int_equal(weft_rank_map_position_of(rank_map, members[i][0], &jobs[i]), 3);
        weft_rank_map_release(rank_map);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rank_map_sorts_its_members_by_node),
        cmocka_unit_test(members_of_different_jobs_find_the_same_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

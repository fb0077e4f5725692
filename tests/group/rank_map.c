/* The order of a team's members. */
#include "support/unit.h"

#include "group/rank_map.h"

#include <stdlib.h>

static void a_rank_map_sorts_its_members_by_node(void **state) {
    (void)state;
    const int node_of[] = {0, 1, 0, 1, 2, 0}, members[] = {5, 4, 1, 0, 3};
    struct weft_rank_map *rank_map = weft_rank_map_new(members, 5, 3, node_of);
    assert_int_equal(rank_map->rank, 4);
    assert_int_equal(rank_map->position, 3);
    assert_int_equal(rank_map->group, 1);
    assert_memory_equal(rank_map->row, ((int[]){3, 0, 2, 4, 1}), 5 * sizeof(int));
    assert_memory_equal(rank_map->group_starts, ((int[]){0, 2, 4, 5}), 4 * sizeof(int));
    assert_int_equal(weft_rank_map_position_of(rank_map, 4, node_of), 4);
    assert_int_equal(weft_rank_map_position_of(rank_map, 2, node_of), -1);
    assert_false(rank_map->in_rank_order);
    assert_memory_equal(rank_map->positions, ((int[]){1, 4, 2, 0, 3}), 5 * sizeof(int));
    assert_int_equal(rank_map->largest_group, 2);
    weft_rank_map_release(rank_map);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rank_map_sorts_its_members_by_node),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

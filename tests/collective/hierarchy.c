/* How a node's members are arranged by their caches and NUMA nodes. */
#include "collective/node/hierarchy.h"

#include "support/unit.h"

static struct weft_hierarchy arrange(int count, struct weft_locality (*locality_of)(int member)) {
    struct weft_hierarchy hierarchy;
    assert_true(weft_hierarchy_allocate(&hierarchy, count, 0));
    for (int member = 0; member < count; member++)
        hierarchy.relatives[member].locality = locality_of(member);
    weft_hierarchy_arrange(&hierarchy);
    return hierarchy;
}

/* Ranks dealt to two packages in turn, each with eight caches of eight cores. */
static struct weft_locality dealt_to_packages(int member) {
    return (struct weft_locality){member % 2, member % 2 * 64 + member / 16 * 8};
}

static struct weft_locality unbound(int member) {
    (void)member;
    return (struct weft_locality){-1, -1};
}

static void data_enter_each_cache_once(void **state) {
    (void)state;
    struct weft_hierarchy hierarchy = arrange(128, dealt_to_packages);
    int tops = 0, tree_crossings = 0, ring_crossings = 0;
    for (int member = 0; member < 128; member++) {
        struct weft_locality own = dealt_to_packages(member);
        int parent = hierarchy.relatives[member].parent;
        tops += parent < 0;
        if (parent >= 0) assert_int_equal(dealt_to_packages(parent).numa_node, own.numa_node);
        tree_crossings += parent >= 0 && dealt_to_packages(parent).cache != own.cache;
        ring_crossings +=
            dealt_to_packages(weft_ring_member(&hierarchy, member, 1)).cache != own.cache;
    }
    assert_int_equal(tops, 2);
    assert_int_equal(tree_crossings, 14);
    assert_int_equal(ring_crossings, 16);
    weft_hierarchy_clear(&hierarchy);
}

static int count_below(const struct weft_hierarchy *hierarchy, int first, int most_siblings) {
    int siblings = 0, members = 0;
    for (int member = first; member >= 0; member = hierarchy->relatives[member].next_sibling) {
        siblings++;
        members += 1 + count_below(hierarchy, hierarchy->relatives[member].first_child,
                                   2 * (WEFT_CLUSTER - 1));
    }
    assert_true(siblings <= most_siblings);
    return members;
}

static void every_member_is_in_one_small_cluster(void **state) {
    (void)state;
    for (int count = 2; count <= 512; count++) {
        struct weft_hierarchy hierarchy = arrange(count, unbound);
        assert_int_equal(count_below(&hierarchy, hierarchy.first_top, WEFT_CLUSTER), count);
        assert_true(hierarchy.relatives[hierarchy.first_top].next_sibling >= 0);
        weft_hierarchy_clear(&hierarchy);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(data_enter_each_cache_once),
                                       cmocka_unit_test(every_member_is_in_one_small_cluster)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

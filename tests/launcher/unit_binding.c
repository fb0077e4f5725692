/* Bindings on synthetic topologies. */
#include "weftrun/binding.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define SMALL "package:2 core:2 pu:2"
#define TWO_NUMA_PER_PACKAGE "package:2 numa:2 core:2 pu:1"
#define SIBLINGS_APART "package:1 core:2 pu:2(indexes=0,2,1,3)"

/* Each rank's CPUs, or "unbound", or the problem. */
static const char *choose(const char *topology, int ranks, enum map_by map_by, enum bind_to bind_to,
                          int cores) {
    static struct problem result;
    struct bindings bindings;
    setenv("HWLOC_SYNTHETIC", topology, 1);
    if (bindings_choose(&bindings, &(struct placement){map_by, bind_to, cores}, ranks, &result))
        snprintf(result.text, sizeof result.text, "%s", bindings.sets ? "" : "unbound");
    for (int i = 0; bindings.sets && i < ranks; i++) {
        char *end = result.text + strlen(result.text);
        if (i > 0) *end++ = ' ';
        hwloc_bitmap_list_snprintf(end, 32, bindings.sets[i]);
    }
    bindings_free(&bindings);
    return result.text;
}

static void by_default_ranks_get_a_core_each_if_they_fit(void **state) {
    (void)state;
    assert_string_equal(choose(SMALL, 4, MAP_BY_CORE, BIND_IF_THEY_FIT, 0), "0-1 2-3 4-5 6-7");
    assert_string_equal(choose(SMALL, 5, MAP_BY_CORE, BIND_IF_THEY_FIT, 0), "unbound");
    assert_string_equal(choose(SMALL, 2, MAP_BY_NODE, BIND_IF_THEY_FIT, 0), "0-1 2-3");
    assert_string_equal(choose(SIBLINGS_APART, 2, MAP_BY_CORE, BIND_IF_THEY_FIT, 0), "0,2 1,3");
    assert_string_equal(choose("pu:2", 2, MAP_BY_PACKAGE, BIND_IF_THEY_FIT, 0), "0 1");
}

static void ranks_take_turns_over_packages_and_numa_nodes(void **state) {
    (void)state;
    assert_string_equal(choose(SMALL, 4, MAP_BY_PACKAGE, BIND_TO_CORE, 0), "0-1 4-5 2-3 6-7");
    assert_string_equal(choose(TWO_NUMA_PER_PACKAGE, 5, MAP_BY_NUMA, BIND_TO_CORE, 0), "0 2 4 6 1");
}

static void bindings_can_be_wider_or_absent(void **state) {
    (void)state;
    assert_string_equal(choose(SMALL, 3, MAP_BY_CORE, BIND_TO_PACKAGE, 0), "0-3 0-3 4-7");
    assert_string_equal(choose(TWO_NUMA_PER_PACKAGE, 2, MAP_BY_PACKAGE, BIND_TO_NUMA, 0),
                        "0-1 4-5");
    assert_string_equal(choose(SMALL, 1, MAP_BY_CORE, BIND_TO_NONE, 0), "unbound");
}

static void binding_on_request_shares_cores(void **state) {
    (void)state;
    assert_string_equal(choose("core:2 pu:1", 5, MAP_BY_CORE, BIND_TO_CORE, 0), "0 1 0 1 0");
}

static void several_cores_per_rank(void **state) {
    (void)state;
    const char *odd = "package:2 core:3 pu:1";
    assert_string_equal(choose(SMALL, 2, MAP_BY_CORE, BIND_IF_THEY_FIT, 2), "0-3 4-7");
    assert_string_equal(choose(odd, 3, MAP_BY_PACKAGE, BIND_IF_THEY_FIT, 2), "0-1 3-4 2,5");
    assert_string_equal(choose(SMALL, 2, MAP_BY_CORE, BIND_IF_THEY_FIT, 3),
                        "--cores-per-rank 3 needs 6 cores here, but only 4 can be used");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(by_default_ranks_get_a_core_each_if_they_fit),
        cmocka_unit_test(ranks_take_turns_over_packages_and_numa_nodes),
        cmocka_unit_test(bindings_can_be_wider_or_absent),
        cmocka_unit_test(binding_on_request_shares_cores),
        cmocka_unit_test(several_cores_per_rank),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* PMI lines, what follows from the ranks' cards, and places in a topology. */
#include "boot/place.h"
#include "boot/pmi_line.h"
#include "boot/topology.h"

#include <sched.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static void lines_are_split_by_key(void **state) {
    (void)state;
    struct weft_pmi_line line;
    char text[] = "cmd=get_result  rc=-1 msg=key not found value=a=b empty=\r\n";
    long number = 0;
    assert_true(weft_pmi_parse(text, &line));
    assert_string_equal(line.command, "get_result");
    assert_string_equal(weft_pmi_field(&line, "value"), "a=b");
    assert_string_equal(weft_pmi_field(&line, "empty"), "");
    assert_null(weft_pmi_field(&line, "not"));
    assert_true(weft_pmi_number(&line, "rc", -1, 0, &number));
    assert_int_equal(number, -1);
    assert_false(weft_pmi_number(&line, "rc", 0, 9, &number));
    assert_false(weft_pmi_number(&line, "empty", 0, 9, &number));
    assert_false(weft_pmi_number(&line, "absent", 0, 9, &number));
    assert_false(weft_parse_decimal("7x", 0, 9, &number));
    assert_false(weft_parse_decimal("99999999999999999999", 0, INT64_MAX, &number));
}

static void bad_lines_are_refused(void **state) {
    (void)state;
    struct weft_pmi_line line;
    char texts[][80] = {"", " \n", "rc=0 cmd=x",
                        "cmd=x a= b= c= d= e= f= g= h= i= j= k= l= m= n= o= p= q="};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        assert_false(weft_pmi_parse(texts[i], &line));
}

static void hex_keeps_every_byte(void **state) {
    (void)state;
    unsigned char bytes[256];
    unsigned char decoded[256];
    char text[2 * sizeof bytes + 1];
    for (size_t i = 0; i < sizeof bytes; i++) bytes[i] = (unsigned char)i;
    weft_hex_encode(bytes, sizeof bytes, text);
    assert_true(weft_hex_decode(text, decoded, sizeof decoded));
    assert_memory_equal(bytes, decoded, sizeof bytes);
    assert_false(weft_hex_decode("0g", decoded, 1));
    assert_false(weft_hex_decode("012", decoded, 1));
}

static uint64_t socket_of(struct weft_card card) {
    return weft_card_node_address(&card, &(struct weft_card){.nodes = {1, 2}}).socket;
}

static void cards_tell_nodes_and_machines_apart(void **state) {
    (void)state;
    struct weft_card card = {.host = "a"};
    assert_true(socket_of(card) == socket_of((struct weft_card){.host = "a", .job_key = 1}));
    assert_true(socket_of(card) != socket_of((struct weft_card){.host = "b"}));
    assert_true(socket_of(card) != socket_of((struct weft_card){.host = "a", .virtual_node = 1}));
    assert_true(socket_of(card) != weft_card_node_address(&card, &card).socket);
    assert_true(weft_cards_share_network(&card, &(struct weft_card){.host = "b"}));
    assert_false(weft_cards_share_network(&card, &(struct weft_card){.host = "a", .network = 1}));
    assert_false(weft_cards_share_network(&card, &(struct weft_card){.host = "a", .kernel = 1}));
}

/* Each of the three places is a node of one rank. */
static bool is_oversubscribed(const struct weft_node_place *places, int rank) {
    struct weft_rank_table *table = weft_rank_table_new(3);
    for (int node = 0; node < 3; node++) {
        size_t bytes;
        void *block = weft_rank_block_pack(&(struct weft_rank_record){node, &places[node]}, 1,
                                           sizeof *places, &bytes);
        assert_true(weft_rank_table_add(&table, block, bytes));
        free(block);
    }
    bool verdict = weft_host_is_oversubscribed(table, 0, rank);
    free(table);
    return verdict;
}

static void the_nodes_of_a_host_share_its_cores(void **state) {
    (void)state;
    struct weft_node_place places[3] = {{.ranks = 1, .host = "a", .cpus = {1}},
                                        {.ranks = 1, .host = "a", .cpus = {1}},
                                        {.ranks = 1, .host = "b", .cpus = {1}}};
    assert_true(is_oversubscribed(places, 0));
    assert_false(is_oversubscribed(places, 2));
    places[1].cpus[1] = 1;
    assert_false(is_oversubscribed(places, 0));
    places[1] = (struct weft_node_place){.kernel = 1, .ranks = 2, .host = "a", .cpus = {1}};
    assert_false(is_oversubscribed(places, 0));
    assert_true(is_oversubscribed(places, 1));
}

static hwloc_topology_t load(const char *synthetic) {
    hwloc_topology_t topology;
    assert_int_equal(hwloc_topology_init(&topology), 0);
    hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
    assert_int_equal(synthetic ? hwloc_topology_set_synthetic(topology, synthetic)
                               : hwloc_topology_set_xml(topology, TWO_ADAPTERS),
                     0);
    assert_int_equal(hwloc_topology_load(topology), 0);
    return topology;
}

/* The NUMA node of some cores, or their distance to a device. */
static int place(const char *synthetic, const char *cores, const char *device) {
    hwloc_topology_t topology = load(synthetic);
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    assert_int_equal(hwloc_bitmap_list_sscanf(cpus, cores), 0);
    int result = device ? weft_device_distance_in(topology, cpus, device)
                        : weft_numa_node_in(topology, cpus);
    hwloc_bitmap_free(cpus);
    hwloc_topology_destroy(topology);
    return result;
}

static void a_rank_has_the_numa_node_of_its_cores(void **state) {
    (void)state;
    const char *four_nodes = "package:2 numa:2 core:2 pu:2";
    assert_int_equal(place(four_nodes, "0", NULL), 0);
    assert_int_equal(place(four_nodes, "8-11", NULL), 2);
    assert_int_equal(place(four_nodes, "3-4", NULL), -1);
    assert_int_equal(place(four_nodes, "99", NULL), -1);
    const char *with_far_memory = "[numa] package:2 [numa] core:2 pu:1";
    assert_int_equal(place(with_far_memory, "3", NULL), 1);
    assert_int_equal(place(with_far_memory, "1-2", NULL), 2);
}

static int cache_of(const char *synthetic, const char *cores) {
    hwloc_topology_t topology = load(synthetic);
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    assert_int_equal(hwloc_bitmap_list_sscanf(cpus, cores), 0);
    int cache = weft_cache_in(topology, cpus);
    hwloc_bitmap_free(cpus);
    hwloc_topology_destroy(topology);
    return cache;
}

static void a_rank_has_the_last_cache_of_its_cores(void **state) {
    (void)state;
    const char *four_caches = "package:2 l3:2 l2:4 core:1 pu:1";
    assert_int_equal(cache_of(four_caches, "6"), 4);
    assert_int_equal(cache_of(four_caches, "13-15"), 12);
    assert_int_equal(cache_of(four_caches, "3-4"), -1);
    assert_int_equal(cache_of("package:2 core:2 pu:1", "1"), -1);
}

static void the_adapter_on_a_ranks_package_is_nearest(void **state) {
    (void)state;
    assert_true(place(NULL, "0", "mlx5_0") < place(NULL, "0", "mlx5_1"));
    assert_true(place(NULL, "1", "mlx5_1") < place(NULL, "1", "mlx5_0"));
    assert_int_equal(place(NULL, "1", "ib1"), place(NULL, "1", "mlx5_1"));
    assert_int_equal(place(NULL, "0-1", "mlx5_0"), place(NULL, "0-1", "mlx5_1"));
    assert_true(place(NULL, "0", "mlx5_1") < place(NULL, "0", "unknown"));
}

static void this_process_is_placed_by_its_binding(void **state) {
    (void)state;
    cpu_set_t only;
    int cpu = sched_getcpu();
    CPU_ZERO(&only);
    CPU_SET((size_t)cpu, &only);
    assert_int_equal(sched_setaffinity(0, sizeof only, &only), 0);
    setenv("HWLOC_SYNTHETIC", "numa:1024 pu:1", 1);
    assert_int_equal(weft_numa_node(), cpu);
    weft_topology_forget();
    unsetenv("HWLOC_SYNTHETIC");
    setenv("HWLOC_XMLFILE", TWO_ADAPTERS, 1);
    assert_true(weft_device_distance("mlx5_1") < weft_device_distance("unknown"));
    weft_topology_forget();
}

static void every_bit_of_a_jobs_key_varies(void **state) {
    (void)state;
    uint64_t ones = 0;
    uint64_t zeros = 0;
    for (int i = 0; i < 128; i++) {
        struct weft_card card;
        assert_int_equal(weft_card_make(&card), WEFT_OK);
        ones |= card.job_key;
        zeros |= ~card.job_key;
    }
    assert_true(ones == UINT64_MAX && zeros == UINT64_MAX);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(lines_are_split_by_key),
                                       cmocka_unit_test(bad_lines_are_refused),
                                       cmocka_unit_test(hex_keeps_every_byte),
                                       cmocka_unit_test(every_bit_of_a_jobs_key_varies),
                                       cmocka_unit_test(the_nodes_of_a_host_share_its_cores),
                                       cmocka_unit_test(cards_tell_nodes_and_machines_apart),
                                       cmocka_unit_test(a_rank_has_the_numa_node_of_its_cores),
                                       cmocka_unit_test(a_rank_has_the_last_cache_of_its_cores),
                                       cmocka_unit_test(the_adapter_on_a_ranks_package_is_nearest),
                                       cmocka_unit_test(this_process_is_placed_by_its_binding)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

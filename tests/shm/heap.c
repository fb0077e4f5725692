/* The allocator over a real transport: what it asks of the system, and how its costs grow. */
#include "rma/window/heap.h"
#include "base/unit.h"
#include "shm/pair.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

enum { MIB = 1 << 20 };

static struct weft_worker worker;
static struct weft_heap heap;
static const struct weft_node_ops *real_ops;
static struct weft_node_ops counting_ops;
static size_t arenas_made;
static size_t discards;

static weft_status count_create(struct weft_transport *transport, size_t size,
                                struct weft_segment **segment) {
    arenas_made++;
    return real_ops->create(transport, size, segment);
}

static void count_discard(struct weft_transport *transport, void *memory, size_t bytes) {
    discards++;
    real_ops->discard(transport, memory, bytes);
}

static int open_heap(void **state) {
    if (open_pair(state) != 0) return -1;
    real_ops = left->node_ops;
    counting_ops = *real_ops;
    counting_ops.create = count_create;
    counting_ops.discard = count_discard;
    left->node_ops = &counting_ops;
    worker.node = left;
    heap = (struct weft_heap){.worker = &worker};
    arenas_made = discards = 0;
    return 0;
}

static int close_heap(void **state) {
    weft_heap_clear(&heap);
    return close_pair(state);
}

static void *allocate(size_t bytes) {
    void *memory;
    assert_int_equal(weft_heap_allocate(&heap, bytes, &memory), WEFT_OK);
    return memory;
}

static void release(void *memory) { assert_true(weft_heap_free(&heap, memory)); }

static void a_repeated_pair_asks_nothing_of_the_system(void **state) {
    (void)state;
    for (size_t bytes = 1; bytes <= WEFT_HEAP_CACHE_BYTES; bytes += bytes / 3 + 1) {
        release(allocate(bytes));
        size_t before = arenas_made + discards;
        for (int i = 0; i < 10; i++) release(allocate(bytes));
        assert_int_equal(arenas_made + discards, before);
    }
}

static void pairs_of_changing_sizes_ask_nothing_of_the_system(void **state) {
    (void)state;
    unsigned seed = 1;
    release(allocate(16 * MIB));
    for (int i = 0; i < 10000; i++) release(allocate((size_t)rand_r(&seed) % (16 * MIB)));
    assert_int_equal(arenas_made + discards, 1);
}

static void a_block_beyond_the_bound_goes_back_alone(void **state) {
    (void)state;
    char *small = allocate(MIB);
    void *large = allocate(WEFT_HEAP_CACHE_BYTES + 1);
    *small = 1;
    release(small);
    release(large);
    assert_null(weft_heap_segment_of(&heap, large, 1));
    assert_ptr_equal(allocate(MIB), small);
    assert_int_equal(*small, 1);
}

static void the_arenas_grow_with_the_logarithm_of_the_memory(void **state) {
    (void)state;
    for (int i = 0; i < 1024; i++) allocate(MIB);
    assert_in_range(arenas_made, 1, 11);
}

static void at_a_limit_all_free_memory_is_used(void **state) {
    (void)state;
    enum { SMALLER = MIB, LARGER = MIB + 4096 }; /* of one class */
    void *larger = allocate(LARGER);
    allocate(1);
    void *smaller = allocate(SMALLER);
    allocate(4 * MIB - LARGER - SMALLER - 64);
    release(larger);
    release(smaller);
    struct rlimit before;
    void *memory = NULL;
    getrlimit(RLIMIT_NOFILE, &before);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, before.rlim_max});
    weft_heap_allocate(&heap, LARGER, &memory);
    setrlimit(RLIMIT_NOFILE, &before);
    assert_ptr_equal(memory, larger);
}

/* Leaves many holes that are slightly too small for the blocks that follow. */
static clock_t cost_of_holes(size_t count) {
    void **blocks = malloc(2 * count * sizeof *blocks);
    assert_non_null(blocks);
    clock_t start = clock();
    for (size_t i = 0; i < 2 * count; i++) blocks[i] = allocate(i % 2 ? 64 : 1024);
    for (size_t i = 0; i < count; i++) release(blocks[2 * i]);
    for (size_t i = 0; i < count; i++) blocks[2 * i] = allocate(1024 + 64);
    clock_t cost = clock() - start;
    for (size_t i = 0; i < 2 * count; i++) release(blocks[i]);
    free(blocks);
    return cost;
}

static void ten_times_the_holes_cost_about_ten_times_as_much(void **state) {
    (void)state;
    clock_t few = cost_of_holes(5000);
    assert_in_range(cost_of_holes(50000), 0, 40 * few + CLOCKS_PER_SEC / 10);
}

#define HEAP_TEST(test) cmocka_unit_test_setup_teardown(test, open_heap, close_heap)

int main(void) {
    const struct CMUnitTest tests[] = {
        HEAP_TEST(a_repeated_pair_asks_nothing_of_the_system),
        HEAP_TEST(pairs_of_changing_sizes_ask_nothing_of_the_system),
        HEAP_TEST(a_block_beyond_the_bound_goes_back_alone),
        HEAP_TEST(the_arenas_grow_with_the_logarithm_of_the_memory),
        HEAP_TEST(at_a_limit_all_free_memory_is_used),
        HEAP_TEST(ten_times_the_holes_cost_about_ten_times_as_much),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

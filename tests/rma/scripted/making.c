/* What a new window costs in the largest job, and what reaches it while it is being made. */
#include "rma/window/parts.h"
#include "script.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LARGEST_JOB = 100096 };

/* For each rank: on every node, and on the node of the first rank. */
enum { PART_BYTES = 72, GATE_BYTES = 24 };

static size_t page_size(void) { return (size_t)sysconf(_SC_PAGESIZE); }

static size_t resident_pages(void *array, size_t bytes) {
    size_t pages = (bytes + page_size() - 1) / page_size(), resident = 0;
    unsigned char *is_resident = malloc(pages);
    assert_int_equal(mincore(array, bytes, is_resident), 0);
    for (size_t i = 0; i < pages; i++) resident += is_resident[i] & 1;
    free(is_resident);
    return resident;
}

static size_t pages_by_rank(const weft_window *of) {
    return resident_pages(of->targets, LARGEST_JOB * sizeof *of->targets) +
           resident_pages(of->touched, LARGEST_JOB * sizeof *of->touched);
}

static size_t heap_bytes(void) {
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

static void a_rank_pays_only_for_the_targets_that_it_uses(void **state) {
    (void)state;
    enum { USED = 10 };
    struct weft_rank_map *map = rank_map_of_size(LARGEST_JOB);
    size_t before = heap_bytes();
    weft_worker_enter(weft_call_worker());
    window = rank_start_window(WEFT_WINDOW_CREATED, map, 8, true);
    weft_parts_adopt(window);
    weft_worker_leave(weft_call_worker());
    /* The mock's segments come from the heap. */
    size_t own = heap_bytes() - before, segment = window->segment->size;
    own -= own >= segment ? segment : 0;
    printf("%zu bytes of heap, %zu pages by rank, and a segment of %zu bytes\n", own,
           pages_by_rank(window), segment);
    assert_true(own < 16384);
    assert_int_equal(pages_by_rank(window), 1);
    assert_true(segment < (PART_BYTES + GATE_BYTES) * LARGEST_JOB + 16384);
    for (int peer = 0; peer < RANKS; peer++) assert_null(window->worker->endpoints[peer]);

    OK(weft_lock_all(window, WEFT_NO_CHECK));
    for (int i = 1; i <= USED; i++)
        OK(weft_put(window, i * (LARGEST_JOB / USED), 0, buffers[0], 8));
    assert_int_equal(weft_put(window, LARGEST_JOB / 3, 1, buffers[0], 8), WEFT_ERR_RANGE);
    size_t bytes;
    OK(weft_window_part(window, LARGEST_JOB / 7, NULL, &bytes, NULL));
    assert_int_equal(bytes, 8);
    assert_in_range(pages_by_rank(window), USED, 2 * (USED + 2));
    weft_rank_map_release(map);
}

static void records_that_need_the_table_wait_for_it(void **state) {
    (void)state;
    struct weft_rank_map *map = rank_map_of_size(RANKS);
    weft_worker_enter(weft_call_worker());
    window = rank_start_window(WEFT_WINDOW_CREATED, map, 8, false);
    weft_worker_leave(weft_call_worker());
    struct weft_notice post = {window->number, TARGET};
    assert_int_equal(rank_deliver(TARGET, WEFT_KIND_POST, &post, sizeof post), WEFT_HANDLED);
    assert_null(window->targets[TARGET].channel);
    struct weft_fragment_header flush = {window->number, window->number, .flags = WEFT_FLAG_ANSWER};
    assert_int_equal(rank_deliver(OTHER, WEFT_KIND_FRAGMENT, &flush, sizeof flush), WEFT_HANDLED);
    assert_int_equal(wire.frames, 1);
    weft_worker_enter(weft_call_worker());
    weft_parts_adopt(window);
    weft_worker_leave(weft_call_worker());
    assert_int_equal(window->targets[TARGET].channel->unused_posts, 1);
    weft_rank_map_release(map);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRIPT(a_rank_pays_only_for_the_targets_that_it_uses),
        SCRIPT(records_that_need_the_table_wait_for_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

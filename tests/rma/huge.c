/* Transfers and offsets past 4 GiB, between two ranks. */
#include "rma/cases.h"
#include "rma/fixture.h"

#include <sys/mman.h>
#include <unistd.h>

#define FAR (((size_t)4 << 30) + 4096)

enum { TILE = 1 << 20, TILES = 4097 };

static void reach_far(struct fixture *f) {
    const int64_t values[2] = {11, 12};
    int64_t seen[2] = {0};
    weft_shape near = {2, weft_layout_of(WEFT_INT64)};
    weft_layout *ends;
    OK(weft_layout_strided(2, 1, (int64_t)FAR, near.layout, &ends));
    weft_shape apart = {1, ends};
    uint64_t place = word_at(f, f->next, 1);
    OK(weft_lock(f->window, f->next, WEFT_LOCK_EXCLUSIVE, 0));
    put_word(f, f->next, FAR / WORD, 5);
    OK(weft_put_shaped(f->window, f->next, place, apart, values, near, NULL));
    OK(weft_flush(f->window, f->next));
    increment(f, f->next, FAR / WORD);
    OK(weft_get_accumulate_shaped(f->window, f->next, place, apart, values, near, seen, near,
                                  WEFT_SUM, NULL));
    OK(weft_flush(f->window, f->next));
    CHECK_EQUAL(get_word(f, f->next, FAR / WORD), 6);
    OK(weft_unlock(f->window, f->next));
    sync_ranks(f);
    CHECK(seen[0] == 11 && seen[1] == 12 && f->words[1] == 22 && f->words[FAR / WORD + 1] == 24);
    CHECK(is_zero(f->memory + 2 * WORD, 8192));
    OK(weft_layout_free(&ends));
}

/* Only a few pages of these windows are ever touched. */
static void offsets_past_four_gibibytes(void) {
    const enum kind kinds[] = {ALLOCATED, CREATED, DYNAMIC};
    for (size_t i = 0; i < 3; i++) {
        struct fixture f = fixture_open(kinds[i], FAR + 2 * WORD);
        reach_far(&f);
        fixture_close(&f);
    }
}

/* Addresses for TILES tiles that take little memory: all but the last are the same pages. */
static unsigned char *map_tiles(void) {
    int file = memfd_create("tiles", 0);
    CHECK(file >= 0 && ftruncate(file, TILE) == 0);
    unsigned char *tiles = mmap(NULL, (size_t)TILES * TILE, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(tiles != MAP_FAILED);
    for (size_t i = 0; i < TILES - 1; i++)
        CHECK(mmap(tiles + i * TILE, TILE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file,
                   0) != MAP_FAILED);
    close(file);
    return tiles;
}

static void transfers_past_four_gibibytes(void) {
    const size_t bytes = (size_t)TILES * TILE;
    unsigned char *tiles = map_tiles();
    int64_t *common = (int64_t *)tiles;
    int64_t *last = (int64_t *)(tiles + bytes) - 1;
    weft_window *window;
    OK(weft_window_create(weft_world(), tiles, weft_rank() == 1 ? bytes : 0, NULL, &window));
    if (weft_rank() == 0) {
        *common = 3;
        *last = 4;
        OK(weft_lock(window, 1, WEFT_LOCK_EXCLUSIVE, 0));
        OK(weft_put(window, 1, 0, tiles, bytes));
        OK(weft_flush(window, 1));
        OK(weft_accumulate(window, 1, 0, tiles, bytes / WORD, WEFT_INT64, WEFT_SUM));
        OK(weft_flush(window, 1));
        OK(weft_get(window, 1, 0, tiles, bytes));
        OK(weft_unlock(window, 1));
    }
    OK(weft_window_free(&window));
    CHECK_EQUAL(*common, 3 * TILES);
    CHECK_EQUAL(*last, 8);
    munmap(tiles, bytes);
}

int main(int argc, char **argv) {
    static const struct rank_case cases[] = {
        CASE(offsets_past_four_gibibytes),
        CASE(transfers_past_four_gibibytes),
        {NULL, NULL},
    };
    return run_rank_cases(argc, argv, cases, WEFT_THREAD_SINGLE);
}

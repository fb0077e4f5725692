/* weft_memory_allocate and weft_memory_free, in a job of one. */
#include "support/ranks.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MIB = 1 << 20, BLOCKS = 5000 };

static size_t count_descriptors(void) {
    size_t count = 0;
    DIR *folder = opendir("/proc/self/fd");
    while (readdir(folder)) count++;
    closedir(folder);
    return count;
}

static size_t count_segments(void) {
    size_t count = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    for (char line[1024]; fgets(line, sizeof line, maps);)
        count += strstr(line, "memfd:weft") != NULL;
    fclose(maps);
    return count;
}

static struct block {
    unsigned char *bytes;
    size_t size;
    unsigned char fill;
} blocks[BLOCKS];

/* Checks that nothing has overwritten the block meanwhile. */
static void empty(struct block *block) {
    size_t intact = 0;
    while (intact < block->size && block->bytes[intact] == block->fill) intact++;
    CHECK_EQUAL(intact, block->size);
    OK(weft_memory_free(block->bytes));
}

static void test_many_blocks(void) {
    size_t descriptors = count_descriptors();
    size_t segments = count_segments();
    unsigned seed = 1;
    for (int round = 0; round < 4 * BLOCKS; round++) {
        struct block *block = &blocks[rand_r(&seed) % BLOCKS];
        empty(block);
        block->size = (size_t)rand_r(&seed) % (round % 64 ? 6000 : 300000);
        block->fill = (unsigned char)(round % 255 + 1);
        OK(weft_memory_allocate(block->size, &block->bytes));
        CHECK_EQUAL((uintptr_t)block->bytes % 64, 0);
        memset(block->bytes, block->fill, block->size);
    }
    CHECK(count_segments() > segments + 1);
    CHECK(count_descriptors() <= descriptors + 8);
    for (size_t i = 0; i < BLOCKS; i++) empty(&blocks[i]);
    CHECK_EQUAL(count_descriptors(), descriptors);
    CHECK_EQUAL(count_segments(), segments);
}

static size_t resident_bytes(void *memory) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    unsigned char pages[MIB / 4096];
    CHECK_EQUAL(mincore(memory, MIB, pages), 0);
    size_t bytes = 0;
    for (size_t i = 0; i < MIB / page; i++) bytes += (pages[i] & 1) * page;
    return bytes;
}

static void test_pages_return(void) {
    enum { PIECE = 1024 };
    char *pieces[MIB / PIECE + 1];
    for (size_t i = 0; i <= MIB / PIECE; i++) {
        OK(weft_memory_allocate(PIECE, &pieces[i]));
        memset(pieces[i], 1, PIECE);
    }
    CHECK_EQUAL(resident_bytes(pieces[0]), MIB);
    for (size_t i = 0; i < MIB / PIECE; i++) OK(weft_memory_free(pieces[i * 7 % (MIB / PIECE)]));
    CHECK_EQUAL(resident_bytes(pieces[0]), 0);
    CHECK_EQUAL(pieces[MIB / PIECE][0], 1);
    OK(weft_memory_free(pieces[MIB / PIECE]));
}

static void test_edges(void) {
    char *first;
    char *second;
    OK(weft_memory_allocate(0, &first));
    OK(weft_memory_allocate(0, &second));
    CHECK(first && second && first != second);
    FAILS(weft_memory_free(first + 1), WEFT_ERR_ARGUMENT, "not from weft_memory_allocate");
    FAILS(weft_memory_free(&first), WEFT_ERR_ARGUMENT, "not from weft_memory_allocate");
    OK(weft_memory_free(first));
    FAILS(weft_memory_free(first), WEFT_ERR_ARGUMENT, "already free");
    FAILS(weft_memory_allocate(1, NULL), WEFT_ERR_ARGUMENT, "null");
    FAILS(weft_memory_allocate(1ULL << 50, &first), WEFT_ERR_NO_MEMORY, "memory");
    FAILS(weft_memory_allocate(SIZE_MAX, &first), WEFT_ERR_NO_MEMORY, "memory");
    /* `second` is left to finalize. */
}

int main(int argc, char **argv) {
    static const struct rank_case cases[] = {{"many_blocks", test_many_blocks},
                                             {"pages_return", test_pages_return},
                                             {"edges", test_edges},
                                             {0}};
    int status = run_rank_cases(argc, argv, cases, WEFT_THREAD_SINGLE);
    CHECK_EQUAL(count_segments(), 0);
    return status;
}

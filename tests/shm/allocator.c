/* weft_memory_allocate and weft_memory_free, in a job of one. */
#include "support/ranks.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MIB = 1 << 20, BLOCKS = 5000, MOST_KEPT = 64 * MIB };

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
}

/* The memory that the system has given to the segments which this rank offers. */
static size_t shared_bytes(void) {
    size_t bytes = 0;
    DIR *folder = opendir("/proc/self/fd");
    for (const struct dirent *entry; (entry = readdir(folder));) {
        char target[64] = "";
        struct stat file;
        if (readlinkat(dirfd(folder), entry->d_name, target, sizeof target - 1) > 0 &&
            strstr(target, "memfd:weft") && fstatat(dirfd(folder), entry->d_name, &file, 0) == 0)
            bytes += (size_t)file.st_blocks * 512;
    }
    closedir(folder);
    return bytes;
}

static void test_pages_return(void) {
    enum { PIECE = 3000, PIECES = 65536, PIN_EVERY = 4096 };
    static char *pieces[PIECES];
    for (size_t i = 0; i < PIECES; i++) {
        OK(weft_memory_allocate(PIECE, &pieces[i]));
        memset(pieces[i], 1, PIECE);
    }
    CHECK(shared_bytes() >= (size_t)PIECE * PIECES);
    /* A few pieces stay, so that pages must go back from arenas that are still in use. */
    for (size_t i = 0; i < PIECES; i++)
        if (i % PIN_EVERY != 0) OK(weft_memory_free(pieces[i * 7 % PIECES]));
    CHECK(shared_bytes() <= MOST_KEPT + MIB);
    for (size_t i = 0; i < PIECES; i += PIN_EVERY) {
        CHECK(pieces[i][0] == 1 && pieces[i][PIECE - 1] == 1);
        OK(weft_memory_free(pieces[i]));
    }
}

static void test_arenas_return(void) {
    size_t descriptors = count_descriptors();
    size_t segments = count_segments();
    void *memory;
    OK(weft_memory_allocate(8 * (size_t)MOST_KEPT, &memory));
    CHECK_EQUAL(count_segments(), segments + 1);
    OK(weft_memory_free(memory));
    CHECK_EQUAL(count_descriptors(), descriptors);
    CHECK_EQUAL(count_segments(), segments);
}

static long page_faults(void) {
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_minflt;
}

static void test_pages_are_reused(void) {
    enum { ROUNDS = 1000 };
    long before = page_faults();
    for (int round = 0; round < ROUNDS; round++) {
        char *memory;
        OK(weft_memory_allocate(MIB, &memory));
        memory[0] = memory[MIB - 1] = 1;
        OK(weft_memory_free(memory));
    }
    CHECK(page_faults() - before < ROUNDS / 4);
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
                                             {"arenas_return", test_arenas_return},
                                             {"pages_are_reused", test_pages_are_reused},
                                             {"edges", test_edges},
                                             {0}};
    int status = run_rank_cases(argc, argv, cases, WEFT_THREAD_SINGLE);
    CHECK_EQUAL(count_segments(), 0);
    return status;
}

/* Reading and writing a file that the ranks share in turns of one block. Plain MPI, so that one
 * source measures every implementation. Usage: files CASE. Prints "CASE VALUE us"; exits 1 on a
 * wrong result. The file lies in $TMPDIR, or else in /tmp, and stays in the page cache. */
#define _POSIX_C_SOURCE 200809L
#ifndef SECONDS
#define SECONDS 0.5 /* the least time for a figure */
#endif
#include "timing.h"

#include <stdint.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

enum { KIB = 128, MIB = 1 << 17 }; /* in 8-byte words */

struct bench {
    const char *name;
    void (*step)(void);
    int words;  /* of each rank */
    int block;  /* words that lie together */
    int spread; /* 2 leaves every other turn unwritten */
};

static int rank, size;
static const struct bench *bench;
static char path[4096];
static MPI_File file;
static int64_t *data;

static void write_all(void) {
    MPI_File_write_at_all(file, 0, data, bench->words, MPI_INT64_T, MPI_STATUS_IGNORE);
}

static void write_new(void) {
    MPI_File_set_size(file, 0);
    write_all();
}

static void read_all(void) {
    MPI_File_read_at_all(file, 0, data, bench->words, MPI_INT64_T, MPI_STATUS_IGNORE);
}

static void write_alone(void) {
    MPI_File_write_at(file, 0, data, bench->words, MPI_INT64_T, MPI_STATUS_IGNORE);
}

static void read_alone(void) {
    MPI_File_read_at(file, 0, data, bench->words, MPI_INT64_T, MPI_STATUS_IGNORE);
}

static void open_close(void) {
    MPI_File other;
    MPI_File_open(WORLD, path, MPI_MODE_RDWR, MPI_INFO_NULL, &other);
    MPI_File_close(&other);
}

static const struct bench benches[] = {
    {"write_all_8", write_all, 2 * MIB, 1, 1},
    {"write_all_256", write_all, 2 * MIB, 32, 1},
    {"write_all_4k", write_all, 2 * MIB, 4 * KIB, 1},
    {"write_all_64k", write_all, 2 * MIB, 64 * KIB, 1},
    {"write_all_block", write_all, 2 * MIB, 2 * MIB, 1},
    {"write_all_new", write_new, 2 * MIB, 32, 1},
    {"write_all_holes", write_all, MIB, 8, 2},
    {"write_all_short", write_all, KIB, 1, 1},
    {"read_all_8", read_all, 2 * MIB, 1, 1},
    {"read_all_4k", read_all, 2 * MIB, 4 * KIB, 1},
    {"write_64", write_alone, MIB, 8, 1},
    {"read_64", read_alone, MIB, 8, 1},
    {"open_close", open_close, 1, 1, 1},
};

/* Each word of the file holds its own index. */
static int64_t index_of(int word) {
    int64_t turn = (int64_t)(word / bench->block) * bench->spread;
    return (turn * size + rank) * bench->block + word % bench->block;
}

static void set_up(void) {
    const char *folder = getenv("TMPDIR");
    snprintf(path, sizeof path, "%s/weft-files-XXXXXX", folder ? folder : "/tmp");
    if (rank == 0) require(close(mkstemp(path)) == 0, "a new file");
    MPI_Bcast(path, sizeof path, MPI_CHAR, 0, WORLD);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(WORLD, path, MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
    MPI_Datatype blocks;
    MPI_Type_vector(bench->words / bench->block, bench->block, bench->block * size * bench->spread,
                    MPI_INT64_T, &blocks);
    MPI_Type_commit(&blocks);
    MPI_File_set_view(file, 8 * index_of(0), MPI_INT64_T, blocks, "native", MPI_INFO_NULL);
    MPI_Type_free(&blocks);
    data = malloc((size_t)bench->words * sizeof *data);
    for (int i = 0; i < bench->words; i++) data[i] = index_of(i);
    write_all();
}

/* Reads the file past MPI, so that a fault cannot cancel itself out. */
static void check_and_tear_down(void) {
    MPI_File_sync(file);
    MPI_Barrier(WORLD);
    size_t words = (size_t)index_of(bench->words - 1) + 1;
    int64_t *all = malloc(words * sizeof *all);
    FILE *stream = fopen(path, "r");
    require(stream && fread(all, sizeof *all, words, stream) == words, "the file's length");
    for (int i = 0; i < bench->words; i++)
        require(all[index_of(i)] == index_of(i) && data[i] == index_of(i), "data");
    fclose(stream);
    MPI_Barrier(WORLD);
    MPI_File_close(&file);
    free(all);
    free(data);
}

static double time_step(void) {
    for (long steps = 1;; steps *= 2) {
        MPI_Barrier(WORLD);
        double start = MPI_Wtime();
        for (long i = 0; i < steps; i++) bench->step();
        double seconds = MPI_Wtime() - start;
        MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, WORLD);
        if (seconds >= SECONDS) return seconds / (double)steps;
    }
}

int main(int argc, char **argv) {
    for (size_t i = 0; argc > 1 && i < sizeof benches / sizeof *benches; i++)
        if (strcmp(argv[1], benches[i].name) == 0) bench = &benches[i];
    if (!bench) {
        fprintf(stderr, "usage: files CASE\n");
        return 2;
    }
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    set_up();
    double seconds = time_step();
    check_and_tear_down();
    if (rank == 0) printf("%s %.4f us\n", bench->name, 1e6 * seconds);
    MPI_Finalize();
    return 0;
}

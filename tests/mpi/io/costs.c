/* What an access may cost, in system calls and memory. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "mpi/io/support.h"

enum { BYTES = 8 << 20, BUFFER_SIZE = 1 << 20 };

static char data[BYTES];

/* One of the kernel's counts for this process, such as "syscw:" for its calls that write. */
static long count_named(const char *name) {
    char text[400] = "";
    FILE *stream = fopen("/proc/self/io", "r");
    CHECK(stream && fread(text, 1, sizeof text - 1, stream) > 0 && strstr(text, name));
    fclose(stream);
    return strtol(strstr(text, name) + strlen(name), NULL, 10);
}

static long peak_kib(void) {
    struct rusage usage;
    CHECK(getrusage(RUSAGE_SELF, &usage) == 0);
    return usage.ru_maxrss;
}

/* Pieces of one and two bytes in turn, which no strided run can sum up. */
static void view_ragged(MPI_File file) {
    MPI_Datatype pieces, tile;
    int offsets[] = {world_rank, world_size + 2 * world_rank};
    OK(MPI_Type_indexed(2, (int[]){1, 2}, offsets, MPI_BYTE, &pieces));
    OK(MPI_Type_create_resized(pieces, 0, 3L * world_size, &tile));
    OK(MPI_Type_commit(&tile));
    OK(MPI_File_set_view(file, 0, MPI_BYTE, tile, "native", MPI_INFO_NULL));
    OK(MPI_Type_free(&pieces));
    OK(MPI_Type_free(&tile));
}

/* Over five million pieces for each rank, whose list alone would take 80 MB. */
static void gathered(void) {
    MPI_File file = open_new((const char *[]){"cb_nodes", "2", "cb_buffer_size", "1048576",
                                              "romio_ds_write", "disable", NULL},
                             NULL);
    view_ragged(file);
    memset(data, 1, sizeof data);
    long peak = peak_kib();
    long calls = count_named("syscw:");
    long bytes = count_named("wchar:");
    OK(MPI_File_write_all(file, data, BYTES, MPI_BYTE, MPI_STATUS_IGNORE));
    CHECK(peak_kib() - peak < 30 << 10);
    int writers = count_named("wchar:") - bytes > BUFFER_SIZE;
    CHECK(count_named("syscw:") - calls <= world_size * BYTES / BUFFER_SIZE);
    OK(MPI_Allreduce(MPI_IN_PLACE, &writers, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD));
    CHECK_EQUAL(writers, 2);
    OK(MPI_File_close(&file));
}

static void sieved(void) {
    MPI_File file = open_new(NULL, NULL);
    OK(MPI_File_set_size(file, 1L * BYTES * world_size));
    view_in_turns(file, 1);
    long calls = count_named("syscr:");
    OK(MPI_File_read(file, data, BYTES / 4, MPI_INT, MPI_STATUS_IGNORE));
    CHECK(count_named("syscr:") - calls < 100);
    OK(MPI_File_close(&file));
}

int main(int argc, char **argv) {
    const struct mpi_case cases[] = {{"gathered", gathered}, {"sieved", sieved}, {NULL, NULL}};
    return run_mpi_cases(argc, argv, (const struct mpi_case *const[]){cases, NULL},
                         MPI_THREAD_SINGLE);
}

/* Real failures of the system, and whom they reach. */
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "mpi/io/support.h"

/* Above any shared memory that Weft makes, which counts as a file too. */
enum { LIMIT = 1 << 30 };

static int data[4096];

static void limit_files(rlim_t bytes) {
    struct rlimit limit;
    CHECK(getrlimit(RLIMIT_FSIZE, &limit) == 0);
    limit.rlim_cur = bytes < limit.rlim_max ? bytes : limit.rlim_max;
    CHECK(setrlimit(RLIMIT_FSIZE, &limit) == 0);
}

static void full_device(void) {
    MPI_File file;
    MPI_Status status;
    MPI_Info info = info_of((const char *[]){"cb_nodes", "1", NULL});
    OK(MPI_File_open(MPI_COMM_WORLD, "/dev/full", MPI_MODE_WRONLY, info, &file));
    OK(MPI_Info_free(&info));
    view_in_turns(file, 1);
    FAILS(MPI_File_write(file, data, 5, MPI_INT, &status), MPI_ERR_NO_SPACE,
          "20 bytes to '/dev/full'");
    CHECK_EQUAL(count_of(&status, MPI_INT), 0);
    FAILS(MPI_File_write_shared(file, data, 5, MPI_INT, &status), MPI_ERR_NO_SPACE, "/dev/full");
    /* The aggregator itself has no data to lose. */
    int expected = world_rank ? MPI_ERR_NO_SPACE : MPI_SUCCESS;
    FAILS(MPI_File_write_all(file, data, world_rank, MPI_INT, &status), expected, "/dev/full");
    OK(MPI_File_write_all_begin(file, data, world_rank, MPI_INT));
    FAILS(MPI_File_write_all_end(file, data, &status), expected, "/dev/full");
    MPI_Request request;
    OK(MPI_File_iwrite_all(file, data, 5, MPI_INT, &request));
    FAILS(MPI_Waitall(1, &request, &status), MPI_ERR_IN_STATUS, "");
    FAILS(status.MPI_ERROR, MPI_ERR_NO_SPACE, "/dev/full");
    OK(MPI_File_sync(file));
    if (world_rank == 2) {
        OK(MPI_File_iwrite(file, data, 5, MPI_INT, &request));
        OK(MPI_Request_free(&request));
    }
    FAILS(MPI_File_sync(file), MPI_ERR_NO_SPACE, "/dev/full");
    OK(MPI_File_close(&file));
}

/* SIGXFSZ keeps its default action, which would end the rank. */
static void short_write(void) {
    limit_files(LIMIT);
    const char *path;
    MPI_File file = open_new(NULL, &path);
    MPI_Status status;
    MPI_Offset position;
    OK(MPI_File_seek(file, LIMIT - 40, MPI_SEEK_SET));
    FAILS(MPI_File_write(file, data, 100, MPI_INT, &status), MPI_ERR_IO, path);
    OK(MPI_File_get_position(file, &position));
    CHECK(count_of(&status, MPI_INT) == 10 && position == LIMIT);
    FAILS(MPI_File_set_size(file, LIMIT + 1L), MPI_ERR_IO, "File too large");
    FAILS(MPI_File_preallocate(file, LIMIT + 1L), MPI_ERR_IO, path);
    limit_files(RLIM_INFINITY);
    OK(MPI_File_write(file, data, 90, MPI_INT, &status));
    OK(MPI_File_close(&file));
}

/* Only the aggregator has a limit, and rank 3's data end before it. */
static void limit_at_the_aggregator(void) {
    const char *path;
    MPI_File file =
        open_new((const char *[]){"cb_nodes", "1", "cb_buffer_size", "4096", NULL}, &path);
    view_in_turns(file, 1);
    signal(SIGXFSZ, SIG_IGN);
    if (world_rank == 0) limit_files(LIMIT + 8);
    MPI_Status status;
    MPI_Offset start = LIMIT / 16 - 1000;
    int code =
        MPI_File_write_at_all(file, start, data, world_rank == 3 ? 1000 : 4096, MPI_INT, &status);
    FAILS(code, world_rank == 3 ? MPI_SUCCESS : MPI_ERR_IO, path);
    CHECK_EQUAL(count_of(&status, MPI_INT), world_rank < 2 ? 1001 : 1000);
    limit_files(RLIM_INFINITY);
    signal(SIGXFSZ, SIG_DFL);
    OK(MPI_File_close(&file));
}

static void close_behind_its_back(const char *path) {
    struct stat wanted, found;
    CHECK(stat(path, &wanted) == 0);
    int descriptor = 0;
    while (fstat(descriptor, &found) != 0 || found.st_ino != wanted.st_ino ||
           found.st_dev != wanted.st_dev)
        CHECK(++descriptor < 10000);
    close(descriptor);
}

static void failed_read_and_close(void) {
    const char *path;
    MPI_File file = open_new((const char *[]){"cb_nodes", "1", NULL}, &path);
    view_in_turns(file, 1);
    OK(MPI_File_write_all(file, data, 100, MPI_INT, MPI_STATUS_IGNORE));
    if (world_rank == 0) close_behind_its_back(path);
    FAILS(MPI_File_read_at_all(file, 0, data, 100, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_IO, path);
    FAILS(MPI_File_close(&file), MPI_ERR_IO, "cannot close 'io-");
    CHECK(file == MPI_FILE_NULL && access(path, F_OK) != 0);
}

const struct mpi_case fault_cases[] = {{"full_device", full_device},
                                       {"short_write", short_write},
                                       {"limit_at_the_aggregator", limit_at_the_aggregator},
                                       {"failed_read_and_close", failed_read_and_close},
                                       {NULL, NULL}};

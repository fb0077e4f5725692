/* Progress. Each case would hang if a call waited for what it must not. */
#include <sys/stat.h>
#include <unistd.h>

#include "mpi/io/support.h"

enum { COUNT = 100000 };

static int data[3][COUNT];

/* Without any call of MPI. */
static void await_size(const char *path, long size) {
    for (struct stat facts; stat(path, &facts) != 0 || facts.st_size < size;) usleep(200);
}

static void while_computing(void) {
    const char *path;
    MPI_File file = open_new(NULL, &path);
    MPI_Request requests[2];
    OK(MPI_File_iwrite_at_all(file, world_rank * (long)sizeof *data, data, COUNT, MPI_INT,
                              requests));
    await_size(path, world_size * (long)sizeof *data);
    OK(MPI_File_iwrite_at(file, sizeof data * 2, data, 1, MPI_INT, requests + 1));
    await_size(path, sizeof data * 2 + sizeof(int));
    MPI_Status statuses[2];
    OK(MPI_Waitall(2, requests, statuses));
    CHECK(count_of(statuses, MPI_INT) == COUNT && count_of(statuses + 1, MPI_INT) == 1);
    OK(MPI_File_close(&file));
}

static void shared_pointer_of_a_busy_rank(void) {
    const char *path;
    MPI_File file = open_new(NULL, &path);
    if (world_rank == 0)
        await_size(path, world_size - 1);
    else
        OK(MPI_File_write_shared(file, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE));
    OK(MPI_File_close(&file));
}

/* Each rank starts only after the one before has started all, and finishes only after the one
 * behind has finished. Meanwhile it waits for a message. */
static void in_a_chain(void) {
    MPI_File file = open_new((const char *[]){"cb_buffer_size", "100000", NULL}, NULL);
    view_in_turns(file, 3);
    int before = world_rank > 0 ? world_rank - 1 : MPI_PROC_NULL;
    int behind = world_rank + 1 < world_size ? world_rank + 1 : MPI_PROC_NULL;
    MPI_Request requests[3];
    MPI_Status statuses[3];
    OK(MPI_Recv(NULL, 0, MPI_INT, before, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    for (int k = 0; k < 3; k++) {
        for (int i = 0; i < COUNT; i++) data[k][i] = (k * COUNT + i) * 4 + world_rank;
        OK(MPI_File_iwrite_all(file, data[k], COUNT, MPI_INT, &requests[k]));
    }
    OK(MPI_Ssend(NULL, 0, MPI_INT, behind, 0, MPI_COMM_WORLD));
    OK(MPI_Recv(NULL, 0, MPI_INT, behind, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    OK(MPI_Wait(&requests[2], MPI_STATUS_IGNORE));
    OK(MPI_Send(NULL, 0, MPI_INT, before, 1, MPI_COMM_WORLD));
    for (int done = 0; !done;) OK(MPI_Testall(3, requests, &done, statuses));
    OK(MPI_File_iread_at_all(file, 0, data[2], COUNT, MPI_INT, requests));
    OK(MPI_File_read_at_all(file, 2 * COUNT, data[0], COUNT, MPI_INT, MPI_STATUS_IGNORE));
    OK(MPI_Wait(requests, MPI_STATUS_IGNORE));
    for (int i = 0; i < COUNT; i++)
        CHECK(data[2][i] == i * 4 + world_rank && data[0][i] == (2 * COUNT + i) * 4 + world_rank);
    OK(MPI_File_close(&file));
}

static void bad_argument_on_one_rank(void) {
    const char *path;
    MPI_File file = open_new(NULL, &path);
    view_in_turns(file, 1);
    int out[] = {7, 7};
    int code =
        MPI_File_write_at_all(file, world_rank == 1 ? -1 : 0, out, 2, MPI_INT, MPI_STATUS_IGNORE);
    FAILS(code, world_rank == 1 ? MPI_ERR_ARG : MPI_SUCCESS, "offset -1");
    contents(path, data, sizeof data);
    for (int i = 0; i < 8; i++) CHECK_EQUAL(data[0][i], i % 4 == 1 ? 0 : 7);
    OK(MPI_File_close(&file));
}

/* Two groups that know nothing of each other write into each other's holes. */
static void other_writers_in_the_holes(void) {
    const char *path;
    MPI_File whole = open_new(NULL, &path);
    MPI_Comm half;
    MPI_File file;
    OK(MPI_Comm_split(MPI_COMM_WORLD, world_rank % 2, 0, &half));
    OK(MPI_File_open(half, path, MPI_MODE_WRONLY, MPI_INFO_NULL, &file));
    OK(MPI_Comm_free(&half));
    view_in_turns(file, 1);
    for (int turn = 0; turn < 10; turn++) {
        for (int i = 0; i < COUNT / 4; i++) data[0][i] = turn + i * 4 + world_rank;
        OK((turn % 2 ? MPI_File_write_at : MPI_File_write_at_all)(file, 0, data[0], COUNT / 4,
                                                                  MPI_INT, MPI_STATUS_IGNORE));
        CHECK_EQUAL(contents(path, data[1], sizeof *data), sizeof *data);
        for (int i = 0; i < COUNT; i++) CHECK_EQUAL(data[1][i], turn + i);
    }
    OK(MPI_File_close(&file));
    OK(MPI_File_close(&whole));
}

const struct mpi_case nonblocking_cases[] = {
    {"while_computing", while_computing},
    {"shared_pointer_of_a_busy_rank", shared_pointer_of_a_busy_rank},
    {"in_a_chain", in_a_chain},
    {"bad_argument_on_one_rank", bad_argument_on_one_rank},
    {"other_writers_in_the_holes", other_writers_in_the_holes},
    {NULL, NULL}};

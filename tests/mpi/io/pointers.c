/* The individual and the shared file pointer, and atomic mode. */
#include <string.h>

#include "mpi/io/support.h"

static void check_positions(MPI_File file, MPI_Offset individual, MPI_Offset shared) {
    MPI_Offset offset;
    OK(MPI_File_get_position(file, &offset));
    CHECK_EQUAL(offset, individual);
    OK(MPI_File_get_position_shared(file, &offset));
    CHECK_EQUAL(offset, shared);
    OK(MPI_Barrier(MPI_COMM_WORLD));
}

static void seeking(void) {
    MPI_File file = open_new(NULL, NULL);
    view_in_turns(file, 2);
    int data[10] = {0, 1, 2, 3, 4, 5};
    MPI_Status status;
    OK(MPI_File_write_all(file, data, 6, MPI_INT, &status));
    check_positions(file, 6, 0);
    OK(MPI_File_seek(file, -2, MPI_SEEK_END));
    OK(MPI_File_seek(file, -1, MPI_SEEK_CUR));
    FAILS(MPI_File_seek(file, -4, MPI_SEEK_CUR), MPI_ERR_ARG, "offset -1");
    FAILS(MPI_File_seek(file, 0, 12345), MPI_ERR_ARG, "whence");
    OK(MPI_File_read(file, data, 10, MPI_INT, &status));
    CHECK(count_of(&status, MPI_INT) == 3 && data[0] == 3 && data[2] == 5);
    OK(MPI_File_seek_shared(file, 7, MPI_SEEK_SET));
    OK(MPI_File_seek_shared(file, -2, MPI_SEEK_CUR));
    FAILS(MPI_File_seek_shared(file, -6, MPI_SEEK_CUR), MPI_ERR_ARG, "offset -1");
    check_positions(file, 6, 5);
    for (int i = 0; i < 3; i++) {
        view_in_turns(file, 1);
        check_positions(file, 0, 0);
        OK(MPI_File_read_ordered(file, data, 1, MPI_INT, &status));
        check_positions(file, 0, world_size);
    }
    OK(MPI_File_close(&file));
}

static void shared_records(void) {
    enum { EACH = 200 };
    const char *path;
    MPI_File file = open_new(NULL, &path);
    for (int i = 0; i < EACH; i++) {
        int record[] = {world_rank, i};
        MPI_Request request = MPI_REQUEST_NULL;
        OK(i % 2 ? MPI_File_write_shared(file, record, 2, MPI_INT, MPI_STATUS_IGNORE)
                 : MPI_File_iwrite_shared(file, record, 2, MPI_INT, &request));
        OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    }
    int records[4 * EACH + 1][2];
    int next[4] = {0};
    CHECK_EQUAL(contents(path, records, sizeof records), 4 * EACH * sizeof *records);
    for (int i = 0; i < 4 * EACH; i++) CHECK_EQUAL(records[i][1], next[records[i][0]]++);
    OK(MPI_File_seek_shared(file, 0, MPI_SEEK_SET));
    int sum = 0;
    for (MPI_Status status;; sum += records[0][1]) {
        OK(MPI_File_read_shared(file, records, 2, MPI_INT, &status));
        if (count_of(&status, MPI_INT) == 0) break;
    }
    OK(MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD));
    CHECK_EQUAL(sum, 4 * EACH * (EACH - 1) / 2);
    OK(MPI_File_close(&file));
}

static void ordered_and_appended(void) {
    const char *path = new_path();
    char mine[4];
    char all[20] = "";
    memset(mine, 'a' + world_rank, sizeof mine);
    MPI_File file;
    int amode = MPI_MODE_WRONLY | MPI_MODE_CREATE | MPI_MODE_SEQUENTIAL;
    OK(MPI_File_open(MPI_COMM_WORLD, path, amode, MPI_INFO_NULL, &file));
    FAILS(MPI_File_write(file, mine, 1, MPI_CHAR, MPI_STATUS_IGNORE), MPI_ERR_UNSUPPORTED_OPERATION,
          "SEQUENTIAL");
    OK(MPI_File_write_ordered(file, mine, world_rank, MPI_CHAR, MPI_STATUS_IGNORE));
    OK(MPI_File_set_view(file, MPI_DISPLACEMENT_CURRENT, MPI_CHAR, MPI_CHAR, "native",
                         MPI_INFO_NULL));
    OK(MPI_File_write_ordered_begin(file, mine, 1, MPI_CHAR));
    FAILS(MPI_File_write_ordered_begin(file, mine, 1, MPI_CHAR), MPI_ERR_IO, "split");
    FAILS(MPI_File_write_all_end(file, mine, MPI_STATUS_IGNORE), MPI_ERR_IO, "split");
    OK(MPI_File_write_ordered_end(file, mine, MPI_STATUS_IGNORE));
    OK(MPI_File_close(&file));
    amode = MPI_MODE_WRONLY | MPI_MODE_APPEND | MPI_MODE_DELETE_ON_CLOSE;
    OK(MPI_File_open(MPI_COMM_WORLD, path, amode, MPI_INFO_NULL, &file));
    check_positions(file, 10, 10);
    if (world_rank == 2) OK(MPI_File_write_shared(file, "!", 1, MPI_CHAR, MPI_STATUS_IGNORE));
    contents(path, all, sizeof all);
    CHECK(strcmp(all, "bccdddabcd!") == 0);
    OK(MPI_File_close(&file));
}

/* Each access takes many system calls, and all ranks use the same bytes. */
static void atomic_mode(void) {
    enum { PIECES = 200, TURNS = 40 };
    MPI_File file = open_new(NULL, NULL);
    MPI_Datatype tile;
    OK(MPI_Type_create_resized(MPI_INT, 0, 5000, &tile));
    OK(MPI_Type_commit(&tile));
    OK(MPI_File_set_view(file, 0, MPI_INT, tile, "native", MPI_INFO_NULL));
    OK(MPI_Type_free(&tile));
    FAILS(MPI_File_set_atomicity(file, world_rank), MPI_ERR_NOT_SAME, "atomicity");
    OK(MPI_File_set_atomicity(file, 1 + world_rank));
    int data[PIECES];
    OK(MPI_File_get_atomicity(file, data));
    CHECK(data[0]);
    for (int turn = 0; turn < TURNS; turn++) {
        for (int i = 0; i < PIECES; i++) data[i] = turn * world_size + world_rank;
        OK((turn % 2 ? MPI_File_write_at : MPI_File_write_at_all)(file, 0, data, PIECES, MPI_INT,
                                                                  MPI_STATUS_IGNORE));
        OK(MPI_File_read_at(file, 0, data, PIECES, MPI_INT, MPI_STATUS_IGNORE));
        for (int i = 0; i < PIECES; i++) CHECK_EQUAL(data[i], data[0]);
    }
    OK(MPI_File_close(&file));
}

const struct mpi_case pointer_cases[] = {{"seeking", seeking},
                                         {"shared_records", shared_records},
                                         {"ordered_and_appended", ordered_and_appended},
                                         {"atomic_mode", atomic_mode},
                                         {NULL, NULL}};

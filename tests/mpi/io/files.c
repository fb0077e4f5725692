/* Opening and closing, sizes, hints, views and error handlers. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "mpi/io/support.h"

#define WORLD MPI_COMM_WORLD

static int open_with(const char *path, int amode, MPI_File *file) {
    return MPI_File_open(WORLD, path, amode, MPI_INFO_NULL, file);
}

static void opening(void) {
    const char *path = new_path();
    MPI_File file;
    FAILS(open_with(path, MPI_MODE_RDWR, &file), MPI_ERR_NO_SUCH_FILE, path);
    CHECK(file == MPI_FILE_NULL);
    FAILS(open_with(".", MPI_MODE_RDONLY, &file), MPI_ERR_BAD_FILE, "directory");
    FAILS(open_with(path, MPI_MODE_RDONLY | MPI_MODE_CREATE, &file), MPI_ERR_AMODE, path);
    FAILS(open_with(path, MPI_MODE_RDONLY | MPI_MODE_RDWR, &file), MPI_ERR_AMODE, "several");
    int create = MPI_MODE_WRONLY | MPI_MODE_CREATE | MPI_MODE_EXCL;
    OK(open_with(path, create, &file));
    FAILS(MPI_File_read(file, &(int){0}, 1, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_ACCESS, path);
    MPI_Group group;
    int number;
    OK(MPI_File_get_amode(file, &number));
    CHECK_EQUAL(number, create);
    OK(MPI_File_get_group(file, &group));
    OK(MPI_Group_rank(group, &number));
    CHECK_EQUAL(number, world_rank);
    OK(MPI_Group_free(&group));
    OK(MPI_File_close(&file));
    CHECK(file == MPI_FILE_NULL);
    FAILS(MPI_File_sync(file), MPI_ERR_FILE, "");
    FAILS(open_with(path, create, &file), MPI_ERR_FILE_EXISTS, path);
    FAILS(open_with(path, world_rank ? MPI_MODE_RDWR : MPI_MODE_RDONLY, &file), MPI_ERR_NOT_SAME,
          "mode");
    FAILS(open_with(world_rank == 2 ? "missing" : path, MPI_MODE_RDWR, &file), MPI_ERR_NO_SUCH_FILE,
          "missing");
    OK(open_with(path, MPI_MODE_RDONLY | MPI_MODE_DELETE_ON_CLOSE, &file));
    FAILS(MPI_File_write_all(file, &number, 1, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_READ_ONLY,
          path);
    FAILS(MPI_File_set_size(file, 0), MPI_ERR_READ_ONLY, path);
    char directory[4096];
    CHECK(getcwd(directory, sizeof directory) && chdir("/") == 0);
    OK(MPI_File_close(&file));
    CHECK(chdir(directory) == 0);
    FAILS(MPI_File_delete(path, MPI_INFO_NULL), MPI_ERR_NO_SUCH_FILE, path);
}

/* Programs do this without a barrier of their own. */
static void a_late_rank_makes_and_deletes_the_file(void) {
    const char *path = new_path();
    bool is_late = world_rank == world_size - 1;
    MPI_File file;
    if (is_late) CHECK(usleep(20000) == 0 && close(creat(path, 0600)) == 0);
    OK(open_with(path, MPI_MODE_RDONLY, &file));
    OK(MPI_File_close(&file));
    if (is_late) CHECK(usleep(20000) == 0 && MPI_File_delete(path, MPI_INFO_NULL) == MPI_SUCCESS);
    OK(open_with(path, MPI_MODE_RDWR | MPI_MODE_CREATE | MPI_MODE_DELETE_ON_CLOSE, &file));
    OK(MPI_File_close(&file));
}

/* With "nfs:", every access takes a lock. */
static void prefixes(void) {
    const char *path = new_path();
    char name[100];
    snprintf(name, sizeof name, "nfs:%s", path);
    MPI_File file;
    OK(open_with(name, MPI_MODE_RDWR | MPI_MODE_CREATE, &file));
    view_in_turns(file, 1);
    int pair[] = {world_rank, world_rank + 4};
    int all[9];
    OK(MPI_File_write_all(file, pair, 2, MPI_INT, MPI_STATUS_IGNORE));
    OK(MPI_File_read_at(file, 1, pair, 1, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_EQUAL(pair[0], world_rank + 4);
    OK(MPI_File_close(&file));
    CHECK_EQUAL(contents(path, all, sizeof all), 8 * sizeof(int));
    for (int i = 0; i < 8; i++) CHECK_EQUAL(all[i], i);
    FAILS(open_with("daos:x", MPI_MODE_RDWR | MPI_MODE_CREATE, &file), MPI_ERR_IO, "not supported");
    setenv("ROMIO_FSTYPE_FORCE", "daos:", true);
    FAILS(open_with(path, MPI_MODE_RDWR, &file), MPI_ERR_IO, "not supported");
    unsetenv("ROMIO_FSTYPE_FORCE");
    snprintf(name, sizeof name, "ufs:%s", path);
    if (world_rank == 0) OK(MPI_File_delete(name, MPI_INFO_NULL));
}

static void check_size(MPI_File file, MPI_Offset expected) {
    MPI_Offset size;
    OK(MPI_File_get_size(file, &size));
    CHECK_EQUAL(size, expected);
}

static void sizes(void) {
    const char *path;
    MPI_File file = open_new(NULL, &path);
    if (world_rank == 3) OK(MPI_File_write(file, "abcdef", 6, MPI_CHAR, MPI_STATUS_IGNORE));
    OK(MPI_File_set_size(file, 3));
    check_size(file, 3);
    OK(MPI_File_preallocate(file, 0));
    OK(MPI_File_preallocate(file, 100000));
    OK(MPI_File_preallocate(file, 10));
    check_size(file, 100000);
    char start[5];
    contents(path, start, sizeof start);
    CHECK(memcmp(start, "abc\0", 5) == 0);
    FAILS(MPI_File_set_size(file, world_rank), MPI_ERR_NOT_SAME, "size");
    FAILS(MPI_File_set_size(file, -1), MPI_ERR_ARG, "-1");
    check_size(file, 100000);
    OK(MPI_File_close(&file));
}

static void check_hint(MPI_File file, const char *key, const char *expected) {
    MPI_Info info;
    char value[100] = "";
    int is_there;
    OK(MPI_File_get_info(file, &info));
    OK(MPI_Info_get(info, key, sizeof value - 1, value, &is_there));
    OK(MPI_Info_free(&info));
    CHECK(expected ? strcmp(value, expected) == 0 : !is_there);
}

static void hints(void) {
    const char *path;
    MPI_File file = open_new((const char *[]){"cb_nodes", world_rank ? "1" : "3", "cb_buffer_size",
                                              "12x", "file_perm", "0600", "colour", "red", NULL},
                             &path);
    struct stat facts;
    CHECK(stat(path, &facts) == 0 && (facts.st_mode & 0777) == 0600);
    check_hint(file, "cb_nodes", "3");
    check_hint(file, "cb_buffer_size", "4194304");
    check_hint(file, "colour", NULL);
    check_hint(file, "filename", path);
    check_hint(file, "mpi_memory_alloc_kinds", "mpi,system");
    MPI_Info info = info_of((const char *[]){"cb_nodes", "99", "collective_buffering", "false",
                                             "romio_cb_read", "enable", NULL});
    OK(MPI_File_set_info(file, info));
    OK(MPI_Info_free(&info));
    check_hint(file, "cb_nodes", "4");
    check_hint(file, "romio_cb_write", "disable");
    check_hint(file, "romio_cb_read", "enable");
    OK(MPI_File_close(&file));
}

static void hints_from_a_file(void) {
    char name[100];
    snprintf(name, sizeof name, "%s", new_path());
    if (world_rank == 0) {
        FILE *stream = fopen(name, "w");
        fputs("# cb_nodes 1\n\ncb_nodes  2\ncb_nodes 1\nstriping_unit\nromio_no_indep_rw true",
              stream);
        fclose(stream);
    }
    setenv("ROMIO_HINTS", name, true);
    MPI_File file = open_new((const char *[]){"cb_nodes", "3", "striping_unit", "512", NULL}, NULL);
    unsetenv("ROMIO_HINTS");
    unlink(name);
    check_hint(file, "cb_nodes", "2");
    check_hint(file, "striping_unit", "512");
    check_hint(file, "romio_no_indep_rw", "true");
    OK(MPI_File_close(&file));
}

static int view_with(MPI_File file, int first, int second) {
    MPI_Datatype type;
    OK(MPI_Type_create_indexed_block(2, 2, (int[]){first, second}, MPI_INT, &type));
    OK(MPI_Type_commit(&type));
    int code = MPI_File_set_view(file, 8, MPI_INT, type, "native", MPI_INFO_NULL);
    OK(MPI_Type_free(&type));
    return code;
}

static void views(void) {
    MPI_File file = open_new(NULL, NULL);
    OK(view_with(file, 1, 5));
    FAILS(view_with(file, 4, world_rank == 1 ? 0 : 8), MPI_ERR_IO, "decreasing");
    FAILS(view_with(file, -1, 4), MPI_ERR_IO, "negative");
    FAILS(view_with(file, 0, 1), MPI_ERR_IO, "overlapping");
    FAILS(MPI_File_set_view(file, -9, MPI_INT, MPI_INT, "native", MPI_INFO_NULL), MPI_ERR_ARG,
          "-9");
    FAILS(MPI_File_set_view(file, 0, MPI_INT, MPI_SHORT, "native", MPI_INFO_NULL), MPI_ERR_ARG,
          "etype");
    FAILS(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "roman", MPI_INFO_NULL),
          MPI_ERR_UNSUPPORTED_DATAREP, "roman");
    FAILS(MPI_File_write(file, "abc", 3, MPI_CHAR, MPI_STATUS_IGNORE), MPI_ERR_IO, "etype");
    FAILS(MPI_File_write_at(file, 1LL << 61, "abc", 1, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_ARG,
          "offset");
    MPI_Offset offset;
    MPI_Datatype etype, filetype;
    char datarep[MPI_MAX_DATAREP_STRING];
    int size;
    OK(MPI_File_get_view(file, &offset, &etype, &filetype, datarep));
    OK(MPI_Type_size(filetype, &size));
    CHECK(offset == 8 && etype == MPI_INT && size == 16 && strcmp(datarep, "native") == 0);
    OK(MPI_Type_free(&filetype));
    OK(MPI_File_get_byte_offset(file, 6, &offset));
    CHECK_EQUAL(offset, 8 + (6 + 5) * sizeof(int));
    OK(MPI_File_close(&file));
}

/* Rounds that nobody needs would take days. */
static void distant_pieces(void) {
    MPI_File file = open_new((const char *[]){"cb_buffer_size", "8", NULL}, NULL);
    MPI_Datatype tile;
    OK(MPI_Type_create_resized(MPI_INT, 0, 1L << 38, &tile));
    OK(MPI_Type_commit(&tile));
    OK(MPI_File_set_view(file, 4L * world_rank, MPI_INT, tile, "native", MPI_INFO_NULL));
    OK(MPI_Type_free(&tile));
    int out[] = {world_rank, 10, 20}, in[3];
    OK(MPI_File_write_all(file, out, 3, MPI_INT, MPI_STATUS_IGNORE));
    OK(MPI_File_read_at_all(file, 0, in, 3, MPI_INT, MPI_STATUS_IGNORE));
    CHECK(memcmp(in, out, sizeof in) == 0);
    OK(MPI_File_close(&file));
}

static MPI_File handled_file;
static int handled_count;

static void handle(MPI_File *file, int *code, ...) {
    if (handled_count == 1) *code = MPI_ERR_OTHER;
    handled_file = *file;
    handled_count++;
}

static void handlers(void) {
    MPI_Errhandler own, found;
    OK(MPI_File_get_errhandler(MPI_FILE_NULL, &found));
    CHECK(found == MPI_ERRORS_RETURN);
    OK(MPI_File_create_errhandler(handle, &own));
    OK(MPI_File_set_errhandler(MPI_FILE_NULL, own));
    OK(MPI_Errhandler_free(&own));
    MPI_File file;
    FAILS(open_with("missing", MPI_MODE_RDONLY, &file), MPI_ERR_NO_SUCH_FILE, "");
    FAILS(MPI_File_delete("missing", MPI_INFO_NULL), MPI_ERR_OTHER, "");
    CHECK(handled_count == 2 && handled_file == MPI_FILE_NULL);
    OK(open_with("/dev/full", MPI_MODE_WRONLY, &file));
    OK(MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN));
    MPI_Request request;
    OK(MPI_File_iwrite(file, "a", 1, MPI_CHAR, &request));
    FAILS(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_NO_SPACE, "/dev/full");
    CHECK(handled_count == 3 && handled_file == file);
    OK(MPI_File_iwrite(file, "a", 1, MPI_CHAR, &request));
    OK(MPI_Request_free(&request));
    FAILS(MPI_File_close(&file), MPI_ERR_NO_SPACE, "/dev/full");
    CHECK(handled_count == 4 && file == MPI_FILE_NULL);
}

const struct mpi_case file_cases[] = {
    {"opening", opening},
    {"a_late_rank_makes_and_deletes_the_file", a_late_rank_makes_and_deletes_the_file},
    {"prefixes", prefixes},
    {"sizes", sizes},
    {"hints", hints},
    {"hints_from_a_file", hints_from_a_file},
    {"views", views},
    {"distant_pieces", distant_pieces},
    {"handlers", handlers},
    {NULL, NULL}};

/* Spawning, ports and names. A case runs in the parents, and by its name in their children. */
#include "mpi/check.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static char *own_path;

static MPI_Comm parent(void) {
    MPI_Comm comm;
    OK(MPI_Comm_get_parent(&comm));
    return comm;
}

/* The intercommunicator of parents and children, in either. */
static MPI_Comm family(char *name, int children) {
    MPI_Comm comm = parent();
    int codes[] = {-1, -1, -1};
    if (comm == MPI_COMM_NULL) {
        bool is_root = world_rank == 1;
        OK(MPI_Comm_spawn(is_root ? own_path : NULL, (char *[]){name, NULL},
                          is_root ? children : -1, MPI_INFO_NULL, 1, MPI_COMM_WORLD, &comm, codes));
        CHECK(codes[children - 1] == MPI_SUCCESS && codes[children] == -1);
    }
    OK(MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN));
    return comm;
}

static int attribute(int key) {
    int *value, found;
    OK(MPI_Comm_get_attr(MPI_COMM_WORLD, key, &value, &found));
    CHECK(found);
    return *value;
}

/* Each side learns the sum of the other's ranks. */
static void talk(MPI_Comm inter) {
    int rank, remote, sum;
    OK(MPI_Comm_rank(inter, &rank));
    OK(MPI_Comm_remote_size(inter, &remote));
    OK(MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, inter));
    CHECK_EQUAL(sum, remote * (remote - 1) / 2);
}

static void post_and_start(MPI_Comm all, int rank, int size) {
    MPI_Group group, before, after;
    MPI_Win window;
    int got = -1;
    OK(MPI_Comm_group(all, &group));
    OK(MPI_Group_incl(group, 1, (int[]){(rank + size - 1) % size}, &before));
    OK(MPI_Group_incl(group, 1, (int[]){(rank + 1) % size}, &after));
    OK(MPI_Win_create(&got, sizeof got, 1, MPI_INFO_NULL, all, &window));
    OK(MPI_Win_post(before, 0, window));
    OK(MPI_Win_start(after, 0, window));
    OK(MPI_Put(&rank, 1, MPI_INT, (rank + 1) % size, 0, 1, MPI_INT, window));
    OK(MPI_Win_complete(window));
    OK(MPI_Win_wait(window));
    CHECK_EQUAL(got, (rank + size - 1) % size);
    OK(MPI_Win_free(&window));
    OK(MPI_Group_free(&group));
    OK(MPI_Group_free(&before));
    OK(MPI_Group_free(&after));
}

static void write_a_file(MPI_Comm all, int rank, int size) {
    char path[] = "/tmp/weft-dynamic-XXXXXX";
    if (rank == 0) close(mkstemp(path));
    OK(MPI_Bcast(path, sizeof path, MPI_CHAR, 0, all));
    MPI_File file;
    int got = -1;
    OK(MPI_File_open(all, path, MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file));
    OK(MPI_File_write_ordered(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE));
    OK(MPI_File_sync(file));
    OK(MPI_Barrier(all));
    OK(MPI_File_sync(file));
    MPI_Offset offset = (size - 1 - rank) * (MPI_Offset)sizeof got;
    OK(MPI_File_read_at_all(file, offset, &got, 1, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_EQUAL(got, size - 1 - rank);
    OK(MPI_File_close(&file));
}

static void merged(void) {
    bool is_child = parent() != MPI_COMM_NULL;
    MPI_Comm inter = family("merged", 2), all, half, across, node;
    int rank, size, node_size;
    talk(inter);
    OK(MPI_Intercomm_merge(inter, !is_child, &all));
    OK(MPI_Comm_rank(all, &rank));
    OK(MPI_Comm_size(all, &size));
    CHECK_EQUAL(rank, world_rank + (is_child ? 0 : 2));
    post_and_start(all, rank, size);
    write_a_file(all, rank, size);

    OK(MPI_Comm_split(all, rank % 2, 0, &half));
    OK(MPI_Intercomm_create(half, 0, all, 1 - rank % 2, 0, &across));
    talk(across);
    OK(MPI_Comm_split_type(all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
    OK(MPI_Comm_size(node, &node_size));
    CHECK(node_size <= world_size);

    OK(MPI_Comm_free(&node));
    OK(MPI_Comm_free(&across));
    OK(MPI_Comm_free(&half));
    OK(MPI_Comm_free(&all));
    OK(MPI_Comm_disconnect(&inter));
    OK(MPI_Comm_dup(MPI_COMM_SELF, &inter)); /* which may get the same handle */
    CHECK(parent() == MPI_COMM_NULL);
    OK(MPI_Comm_free(&inter));
}

static void from_groups(void) {
    bool is_child = parent() != MPI_COMM_NULL;
    MPI_Comm inter = family("from_groups", 2), again, all;
    MPI_Group local, remote, both;
    int result;
    OK(MPI_Comm_group(inter, &local));
    OK(MPI_Comm_remote_group(inter, &remote));
    OK(MPI_Intercomm_create_from_groups(local, is_child, remote, !is_child, "two", MPI_INFO_NULL,
                                        MPI_ERRORS_RETURN, &again));
    talk(again);
    OK(MPI_Comm_compare(inter, again, &result));
    CHECK_EQUAL(result, MPI_CONGRUENT);
    OK(is_child ? MPI_Group_union(local, remote, &both) : MPI_Group_union(remote, local, &both));
    OK(MPI_Comm_create_from_group(both, "one", MPI_INFO_NULL, MPI_ERRORS_RETURN, &all));
    OK(MPI_Allreduce(&(int){1}, &result, 1, MPI_INT, MPI_SUM, all));
    CHECK_EQUAL(result, 5);
}

/* Data with gaps go in chunks, which take many more turns than the disconnect's own steps. */
static void freed_requests_end_in_the_disconnect(void) {
    enum { COUNT = 2 << 20 };
    static int sent[COUNT], received[2 * COUNT];
    MPI_Comm comm;
    MPI_Datatype every_other;
    MPI_Request requests[2];
    OK(MPI_Comm_dup(MPI_COMM_WORLD, &comm));
    OK(MPI_Type_vector(COUNT, 1, 2, MPI_INT, &every_other));
    OK(MPI_Type_commit(&every_other));
    for (int i = 0; i < COUNT; i++) sent[i] = i + 1;
    OK(MPI_Irecv(received, 1, every_other, MPI_ANY_SOURCE, 0, comm, &requests[0]));
    OK(MPI_Isend(sent, COUNT, MPI_INT, (world_rank + 1) % world_size, 0, comm, &requests[1]));
    for (int i = 0; i < 2; i++) OK(MPI_Request_free(&requests[i]));
    OK(MPI_Comm_disconnect(&comm));
    CHECK_EQUAL(received[2 * COUNT - 2], COUNT);
    memset(sent, 0, sizeof sent);
    for (size_t i = 0; i < COUNT; i++) CHECK_EQUAL(received[2 * i], i + 1);
    OK(MPI_Type_free(&every_other));
}

/* The child can finalize and exit only if every parent has let go of it. */
static void a_freed_send_ends_before_the_disconnect(void) {
    static int data[100000];
    bool is_child = parent() != MPI_COMM_NULL;
    MPI_Comm inter = family("a_freed_send_ends_before_the_disconnect", 1);
    MPI_Request request;
    pid_t child = getpid();
    OK(MPI_Bcast(&child, sizeof child, MPI_BYTE, is_child ? MPI_ROOT : 0, inter));
    if (is_child) {
        OK(MPI_Recv(data, 100000, MPI_INT, 0, 0, inter, MPI_STATUS_IGNORE));
    } else if (world_rank == 0) {
        OK(MPI_Issend(data, 100000, MPI_INT, 0, 0, inter, &request));
        OK(MPI_Request_free(&request));
    }
    OK(MPI_Comm_disconnect(&inter));
    while (!is_child && kill(child, 0) == 0) usleep(1000);
}

static void a_published_port(void) {
    bool is_child = parent() != MPI_COMM_NULL;
    MPI_Comm first = family("a_published_port", 1), second;
    char port[MPI_MAX_PORT_NAME] = "";
    if (is_child) {
        OK(MPI_Open_port(MPI_INFO_NULL, port));
        OK(MPI_Publish_name("a b", MPI_INFO_NULL, port));
    }
    OK(MPI_Barrier(first));
    if (!is_child && world_rank == 2) OK(MPI_Lookup_name("a b", MPI_INFO_NULL, port));
    OK(is_child ? MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &second)
                : MPI_Comm_connect(port, MPI_INFO_NULL, 2, MPI_COMM_WORLD, &second));
    talk(second);
    int likeness;
    OK(MPI_Comm_compare(first, second, &likeness));
    CHECK_EQUAL(likeness, MPI_CONGRUENT);
    if (is_child) {
        OK(MPI_Unpublish_name("a b", MPI_INFO_NULL, port));
        OK(MPI_Close_port(port));
    }
    OK(MPI_Comm_disconnect(&second)); /* the first stays connected until MPI_Finalize */
}

static void spawn_two_programs(MPI_Comm *inter) {
    char *folder = strdup(own_path), *name = strrchr(folder, '/'), *arguments[] = {"hints", NULL};
    *name++ = '\0';
    MPI_Info info;
    OK(MPI_Info_create(&info));
    OK(MPI_Info_set(info, "path", folder));
    OK(MPI_Info_set(info, "wdir", "/"));
    OK(MPI_Info_set(info, "env", "A=1\nB=2 3"));
    OK(MPI_Info_set(info, "host", "localhost"));
    OK(MPI_Comm_spawn_multiple(2, (char *[]){own_path, name}, (char **[]){arguments, arguments},
                               (int[]){2, 1}, (MPI_Info[]){MPI_INFO_NULL, info}, 0, MPI_COMM_WORLD,
                               inter, MPI_ERRCODES_IGNORE));
    OK(MPI_Info_free(&info));
    free(folder);
}

static void hints(void) {
    MPI_Comm inter = parent();
    bool is_second = inter != MPI_COMM_NULL && world_rank == 2;
    const char *variable = getenv("B");
    CHECK_EQUAL(attribute(MPI_APPNUM), is_second);
    CHECK(attribute(MPI_UNIVERSE_SIZE) >= 3);
    CHECK_EQUAL(variable && strcmp(variable, "2 3") == 0, is_second);
    CHECK_EQUAL(strcmp(getcwd((char[4096]){""}, 4096), "/") == 0, is_second);
    if (inter == MPI_COMM_NULL) spawn_two_programs(&inter);
    talk(inter);
    OK(MPI_Comm_disconnect(&inter));
}

static void errors(void) {
    MPI_Comm world = MPI_COMM_WORLD, made;
    MPI_Info none = MPI_INFO_NULL, info;
    char port[MPI_MAX_PORT_NAME];
    int codes[2];
    FAILS(MPI_Comm_spawn("no-such-program", NULL, 2, none, 0, world, &made, codes), MPI_ERR_SPAWN,
          "cannot run no-such-program");
    FAILS(codes[1], MPI_ERR_SPAWN, "");
    FAILS(MPI_Comm_spawn(own_path, NULL, 0, none, 0, world, &made, codes), MPI_ERR_ARG, "");
    FAILS(MPI_Comm_spawn(NULL, NULL, 1, none, 0, world, &made, codes), MPI_ERR_ARG, "");
    FAILS(MPI_Comm_spawn(own_path, NULL, 1, none, 3, world, &made, codes), MPI_ERR_ROOT, "");
    FAILS(MPI_Comm_connect("nonsense", none, 0, world, &made), MPI_ERR_PORT, "not the name");
    FAILS(MPI_Lookup_name("unknown", none, port), MPI_ERR_NAME, "not published");
    FAILS(MPI_Unpublish_name("unknown", none, "port"), MPI_ERR_SERVICE, "not published");
    FAILS(MPI_Comm_disconnect(&world), MPI_ERR_COMM, "predefined");
    int ends[2];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && close(ends[1]) == 0);
    FAILS(MPI_Comm_join(ends[0], &made), MPI_ERR_PORT, "hung up");
    close(ends[0]);

    OK(MPI_Open_port(none, port));
    OK(MPI_Info_create(&info));
    OK(MPI_Info_set(info, "timeout", "0.01"));
    FAILS(MPI_Comm_connect(port, info, 0, world, &made), MPI_ERR_PORT, "");
    OK(MPI_Info_set(info, "timeout", "soon"));
    FAILS(MPI_Comm_accept(port, info, 0, world, &made), MPI_ERR_INFO_VALUE, "");
    OK(MPI_Close_port(port));
    OK(MPI_Info_free(&info));
    FAILS(MPI_Close_port(port), MPI_ERR_PORT, "closed");
}

int main(int argc, char **argv) {
    static const struct mpi_case cases[] = {
        {"merged", merged},
        {"a_published_port", a_published_port},
        {"hints", hints},
        {"from_groups", from_groups},
        {"a_freed_send_ends_before_the_disconnect", a_freed_send_ends_before_the_disconnect},
        {"freed_requests_end_in_the_disconnect", freed_requests_end_in_the_disconnect},
        {"errors", errors},
        {0}};
    own_path = argv[0];
    return run_mpi_cases(argc, argv, (const struct mpi_case *const[]){cases, NULL},
                         MPI_THREAD_SINGLE);
}

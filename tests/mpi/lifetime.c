/* Ways to start and end, one for each run: mpi_lifetime SCENARIO. */
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <weft.h>

#include "mpi/check.h"

static int barriers_seen;

/* A profiling layer, which sees the program's calls and none of the library's own. */
int MPI_Barrier(MPI_Comm comm) {
    barriers_seen++;
    return PMPI_Barrier(comm);
}

/* The same tag through both interfaces, received in the other order. */
static void use_both(void) {
    int rank = -1;
    OK(MPI_Comm_rank(MPI_COMM_WORLD, &rank));
    CHECK_EQUAL(rank, weft_rank());
    int value = 1;
    if (rank == 0) {
        CHECK(weft_send(weft_world(), 1, 0, &value, sizeof value) == WEFT_OK);
        OK(MPI_Send((int[]){2}, 1, MPI_INT, 1, 0, MPI_COMM_WORLD));
    } else {
        OK(MPI_Recv(&value, 1, MPI_INT, 0, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
        CHECK_EQUAL(value, 2);
        CHECK(weft_receive(weft_world(), 0, 0, &value, sizeof value, NULL) == WEFT_OK);
        CHECK_EQUAL(value, 1);
    }
}

static void weft_first(void) {
    weft_init_options options = {.struct_size = sizeof options,
                                 .thread_level = WEFT_THREAD_SERIALIZED};
    CHECK(weft_init(&options) == WEFT_OK);
    int provided = -1;
    OK(MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided));
    CHECK_EQUAL(provided, MPI_THREAD_SERIALIZED);
    use_both();
    OK(MPI_Finalize());
    CHECK(weft_barrier(weft_world()) == WEFT_OK);
    CHECK(weft_finalize() == WEFT_OK);
}

static int last_words(MPI_Comm comm, int key, void *value, void *extra) {
    (void)comm, (void)key, (void)value, (void)extra;
    return MPI_Barrier(MPI_COMM_WORLD);
}

/* It leaves objects of every kind for MPI_Finalize to free. */
static void mpi_first(void) {
    int handle = 0;
    void *base = NULL;
    MPI_Comm comm;
    OK(MPI_Init(NULL, NULL));
    use_both();
    OK(MPI_Comm_dup(MPI_COMM_WORLD, &comm));
    OK(MPI_Win_allocate(8, 1, MPI_INFO_NULL, comm, &base, &handle));
    OK(MPI_Comm_group(comm, &handle));
    OK(MPI_Comm_free(&comm));
    OK(MPI_Type_contiguous(2, MPI_INT, &handle));
    OK(MPI_Type_contiguous(2, handle, &handle));
    OK(MPI_Info_dup(MPI_INFO_ENV, &handle));
    OK(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, last_words, &handle, NULL));
    OK(MPI_Comm_set_attr(MPI_COMM_SELF, handle, NULL));
    OK(MPI_Finalize());
    CHECK_EQUAL(barriers_seen, 1);
    CHECK(!weft_is_running());
    OK(MPI_Finalized(&handle));
    CHECK(handle);
}

static int additions;

static void count_addition(void *in, void *inout, int *count, MPI_Datatype *type) {
    (void)in, (void)inout, (void)count, (void)type;
    additions++;
}

/* Rank 1 joins a reduction only once rank 0 has finalized, without having waited for it. */
static void left_pending(void) {
    static int value;
    MPI_Op op;
    MPI_Request request;
    CHECK(weft_init(NULL) == WEFT_OK);
    OK(MPI_Init(NULL, NULL));
    OK(MPI_Op_create(count_addition, 1, &op));
    if (weft_rank() == 1) CHECK(weft_barrier(weft_world()) == WEFT_OK);
    OK(MPI_Iallreduce(MPI_IN_PLACE, &value, 1, MPI_INT, op, MPI_COMM_WORLD, &request));
    OK(MPI_Finalize());
    int before = additions;
    if (weft_rank() == 0) CHECK(weft_barrier(weft_world()) == WEFT_OK);
    CHECK(weft_finalize() == WEFT_OK);
    CHECK_EQUAL(additions, before);
}

/* The same for a duplicate, whose communicator is gone before its team is ready. */
static void left_forming(void) {
    MPI_Comm copy;
    MPI_Request request;
    CHECK(weft_init(NULL) == WEFT_OK);
    OK(MPI_Init(NULL, NULL));
    if (weft_rank() == 1) CHECK(weft_barrier(weft_world()) == WEFT_OK);
    OK(MPI_Comm_idup(MPI_COMM_WORLD, &copy, &request));
    if (weft_rank() == 1) OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    OK(MPI_Finalize());
    if (weft_rank() == 0) CHECK(weft_barrier(weft_world()) == WEFT_OK);
    CHECK(weft_finalize() == WEFT_OK);
}

static int count_poll(void *polls, MPI_Status *status) {
    (void)status;
    ++*(int *)polls;
    return MPI_SUCCESS;
}

/* Nothing polls a generalized request once MPI_Finalize has freed it. */
static void left_polled(void) {
    int polls = 0;
    MPI_Request request;
    OK(MPI_Init(NULL, NULL));
    OK(MPIX_Grequest_start(NULL, NULL, NULL, count_poll, NULL, &polls, &request));
    OK(MPI_Test(&request, &(int){0}, MPI_STATUS_IGNORE));
    CHECK(polls > 0);
    OK(MPI_Request_free(&request));
    polls = 0;
    OK(MPI_Finalize());
    CHECK_EQUAL(polls, 0);
}

/* A child runs the exit handlers that it has inherited, and they often call MPI_Finalize. */
static void forked(void) {
    OK(MPI_Init(NULL, NULL));
    pid_t child = fork();
    if (child == 0) _exit(MPI_Finalize());
    int status = -1;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    OK(MPI_Barrier(MPI_COMM_WORLD));
    OK(MPI_Finalize());
}

/* Rank 1 goes wrong, while rank 0 waits for it. */
static void go_wrong(const char *how) {
    int rank = 0;
    MPI_File file;
    if (strcmp(how, "early") != 0) OK(MPI_Init(NULL, NULL));
    if (strcmp(how, "late") == 0) OK(MPI_Finalize());
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 1 && strcmp(how, "abort") == 0) MPI_Abort(MPI_COMM_WORLD, 42);
    if (rank == 1 && strcmp(how, "abort_256") == 0) MPI_Abort(MPI_COMM_WORLD, 256);
    if (rank == 1 && strcmp(how, "fatal") == 0) MPI_Win_fence(0, MPI_WIN_NULL);
    if (rank == 1 && strcmp(how, "file") == 0) {
        MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
        MPI_File_open(MPI_COMM_SELF, "missing", MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
}

/* Under mpiexec -initial-errhandler mpi_errors_return. */
static void errors_return(void) {
    int number = 0;
    FAILS(MPI_Comm_rank(MPI_COMM_WORLD, &number), MPI_ERR_OTHER, "MPI_Init has not been called");
    OK(MPI_Init(NULL, NULL));
    FAILS(MPI_Bcast(&number, 1, MPI_INT, 99, MPI_COMM_WORLD), MPI_ERR_ROOT, "99");
    char name[32];
    OK(MPI_Info_get(MPI_INFO_ENV, "mpi_initial_errhandler", sizeof name - 1, name, &number));
    CHECK(number && strcmp(name, "mpi_errors_return") == 0);
    MPI_Win window;
    MPI_Errhandler handler;
    OK(MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &window));
    OK(MPI_Win_get_errhandler(window, &handler));
    CHECK(handler == MPI_ERRORS_ARE_FATAL);
    OK(MPI_Finalize());
}

static void spawn_with_errors_return(const char *program) {
    MPI_Info info;
    MPI_Comm children;
    OK(MPI_Init(NULL, NULL));
    OK(MPI_Info_create(&info));
    OK(MPI_Info_set(info, "mpi_initial_errhandler", "mpi_errors_return"));
    OK(MPI_Comm_spawn(program, (char *[]){"errors_return", NULL}, 1, info, 0, MPI_COMM_SELF,
                      &children, MPI_ERRCODES_IGNORE));
    OK(MPI_Info_free(&info));
    OK(MPI_Finalize());
}

int main(int argc, char **argv) {
    CHECK_EQUAL(argc, 2);
    if (strcmp(argv[1], "weft_first") == 0)
        weft_first();
    else if (strcmp(argv[1], "mpi_first") == 0)
        mpi_first();
    else if (strcmp(argv[1], "left_pending") == 0)
        left_pending();
    else if (strcmp(argv[1], "left_forming") == 0)
        left_forming();
    else if (strcmp(argv[1], "left_polled") == 0)
        left_polled();
    else if (strcmp(argv[1], "forked") == 0)
        forked();
    else if (strcmp(argv[1], "errors_return") == 0)
        errors_return();
    else if (strcmp(argv[1], "spawn") == 0)
        spawn_with_errors_return(argv[0]);
    else
        go_wrong(argv[1]);
    return 0;
}

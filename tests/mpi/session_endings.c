/* How a process ends once it has used a session: mpi_session_endings SCENARIO. */
#include <stdlib.h>
#include <string.h>
#include <weft.h>

#include "mpi/check.h"

enum { LONG = 1 << 18 };

static MPI_Session session;

static void end_session(void) { OK(MPI_Session_finalize(&session)); }

static void end_world(void) { OK(MPI_Finalize()); }

static void check_ended(void) { CHECK(!weft_is_running()); }

/* These exit handlers run after the library's own. */
static void in_exit_handler(bool world_is_last) {
    CHECK(atexit(check_ended) == 0 && atexit(world_is_last ? end_world : end_session) == 0);
    OK(MPI_Init(NULL, NULL));
    OK(MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session));
    (world_is_last ? end_session : end_world)();
}

static MPI_Comm comm_of_session(void) {
    MPI_Group all;
    MPI_Comm comm;
    OK(MPI_Group_from_session_pset(session, "mpi://WORLD", &all));
    OK(MPI_Comm_create_from_group(all, "all", MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm));
    OK(MPI_Group_free(&all));
    return comm;
}

/* The buffer of a send whose request was freed is the program's again once it has finalized. Rank 1
 * gives rank 0 some time to overwrite it too early. */
static void reuse_buffer(MPI_Comm comm, void (*end)(void)) {
    static int data[LONG];
    MPI_Request request;
    if (weft_rank() == 0) {
        data[LONG - 1] = 42;
        OK(MPI_Isend(data, LONG, MPI_INT, 1, 0, comm, &request));
        OK(MPI_Request_free(&request));
        end();
        data[LONG - 1] = 0;
        CHECK(weft_send(weft_world(), 1, 0, NULL, 0) == WEFT_OK);
        return;
    }
    bool has_ended = false;
    for (double start = weft_time(); !has_ended && weft_time() - start < 0.2;)
        CHECK(weft_probe(weft_world(), 0, 0, &has_ended, NULL, NULL) == WEFT_OK);
    OK(MPI_Recv(data, LONG, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE));
    CHECK_EQUAL(data[LONG - 1], 42);
    CHECK(weft_receive(weft_world(), 0, 0, NULL, 0, NULL) == WEFT_OK);
    end();
}

static void freed_sends(void) {
    OK(MPI_Init(NULL, NULL));
    OK(MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session));
    reuse_buffer(comm_of_session(), end_session);
    reuse_buffer(MPI_COMM_WORLD, end_world);
}

/* Rank 1 fails after one session, while rank 0 waits for it in the next. */
static void failed_between(void) {
    OK(MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session));
    end_session();
    if (weft_rank() == 1) exit(3);
    OK(MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session));
    comm_of_session();
}

int main(int argc, char **argv) {
    CHECK_EQUAL(argc, 2);
    if (strcmp(argv[1], "freed_sends") == 0)
        freed_sends();
    else if (strcmp(argv[1], "failed_between") == 0)
        failed_between();
    else
        in_exit_handler(strcmp(argv[1], "world_last") == 0);
    return 0;
}

/* Operations that need a rank's callbacks go on while it waits or polls for something else. Rank 1
 * starts them, and rank 0 releases it only once its own side has finished. */
#include <stddef.h>

#include "mpi/check.h"

enum { LONG = 1 << 18 };

static int data[LONG];
static MPI_Win window;

static void send_word(void) { OK(MPI_Send(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD)); }

static void receive(void) {
    OK(MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
}

static void probe(void) {
    for (int found = 0; !found;) OK(MPI_Iprobe(0, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE));
    receive();
}

static void barrier(void) { OK(MPI_Barrier(MPI_COMM_WORLD)); }

static void raise_flag(void) {
    OK(MPI_Accumulate(&(int){1}, 1, MPI_INT, 1, 0, 1, MPI_INT, MPI_REPLACE, window));
    OK(MPI_Win_flush(1, window));
}

static void fetch_flag(void) {
    for (int flag = 0; !flag;) {
        OK(MPI_Fetch_and_op(NULL, &flag, MPI_INT, 1, 0, MPI_NO_OP, window));
        OK(MPI_Win_flush(1, window));
    }
}

static void finish_during(void (*release)(void), void (*await)(void)) {
    MPI_Request requests[2];
    MPI_Comm copy;
    data[LONG - 1] = world_rank == 0;
    OK(MPI_Comm_idup(MPI_COMM_WORLD, &copy, &requests[1]));
    if (world_rank == 1) {
        OK(MPI_Precv_init(data, 1, LONG, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_INFO_NULL, requests));
        OK(MPI_Start(requests));
        OK(MPI_Send(NULL, 0, MPI_INT, 0, 1, MPI_COMM_WORLD));
        await();
    } else {
        OK(MPI_Recv(NULL, 0, MPI_INT, 1, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
        OK(MPI_Psend_init(data, 1, LONG, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_INFO_NULL, requests));
        OK(MPI_Start(requests));
        OK(MPI_Pready(0, requests[0]));
    }
    OK(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE));
    if (world_rank == 0) release();
    CHECK_EQUAL(data[LONG - 1], 1);
    OK(MPI_Request_free(requests));
    OK(MPI_Comm_free(&copy));
}

static void in_messages(void) {
    finish_during(send_word, receive);
    finish_during(send_word, probe);
}

static void in_a_collective(void) { finish_during(barrier, barrier); }

static void in_one_sided_calls(void) {
    int *flag;
    OK(MPI_Win_allocate(sizeof *flag, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &flag, &window));
    *flag = 0;
    barrier();
    OK(MPI_Win_lock_all(0, window));
    finish_during(raise_flag, fetch_flag);
    OK(MPI_Win_unlock_all(window));
    OK(MPI_Win_free(&window));
}

int main(int argc, char **argv) {
    const struct mpi_case cases[] = {{"in_messages", in_messages},
                                     {"in_a_collective", in_a_collective},
                                     {"in_one_sided_calls", in_one_sided_calls},
                                     {NULL, NULL}};
    return run_mpi_cases(argc, argv, (const struct mpi_case *[]){cases, NULL}, MPI_THREAD_SINGLE);
}

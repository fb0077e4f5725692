/* A library that uses weft.h inside a program that runs on another MPI.
 *
 *     mpicc inside_mpi.c $(pkg-config --cflags --libs weft) -o inside_mpi
 *     mpirun -n 4 ./inside_mpi [STATUS]
 *
 * With a STATUS, the last rank ends the job with it after MPI has finalized. */
#include <mpi.h>
#include <weft.h>

#include <stdio.h>
#include <stdlib.h>

static void check(weft_status status) {
    if (status == WEFT_OK) return;
    fprintf(stderr, "%s\n", weft_error_detail());
    weft_exit(1);
}

static int allgather(const void *mine, void *all, size_t bytes, void *communicator) {
    return MPI_Allgather(mine, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE,
                         *(MPI_Comm *)communicator);
}

static void start_weft_on(MPI_Comm communicator) {
    weft_bootstrap bootstrap = {.allgather = allgather, .context = &communicator};
    MPI_Comm_rank(communicator, &bootstrap.rank);
    MPI_Comm_size(communicator, &bootstrap.size);
    weft_init_options options = {.struct_size = sizeof options, .bootstrap = &bootstrap};
    check(weft_init(&options));
}

static void draw_tickets(void) {
    weft_window *window;
    int64_t *drawn;
    int64_t one = 1;
    int64_t ticket;
    check(weft_window_allocate(weft_world(), sizeof *drawn, NULL, &drawn, &window));
    check(weft_lock(window, 0, WEFT_LOCK_SHARED, 0));
    check(weft_fetch_and_op(window, 0, 0, &one, &ticket, WEFT_INT64, WEFT_SUM));
    check(weft_unlock(window, 0));
    check(weft_barrier(weft_world()));
    if (weft_rank() == 0) printf("%d ranks drew %d tickets\n", weft_size(), (int)*drawn);
    check(weft_window_free(&window));
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    start_weft_on(MPI_COMM_WORLD);
    draw_tickets();

    /* Weft needs the allgather only to start, so it can outlive MPI. */
    MPI_Finalize();
    check(weft_barrier(weft_world()));
    if (argc > 1 && weft_rank() == weft_size() - 1) weft_exit((int)strtol(argv[1], NULL, 10));
    check(weft_finalize());
    return 0;
}

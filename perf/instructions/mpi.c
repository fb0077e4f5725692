/* MPI's everyday calls on one rank, for `count`: mpi CASE REPEATS. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

static MPI_Comm comm = MPI_COMM_WORLD;
static MPI_Win window, unlocked;
static MPI_Datatype strided;
static MPI_Request requests[2], prepared[2];
static long in[4], out[4];

static void put(void) {
    MPI_Put(out, 1, MPI_LONG, 0, 0, 1, MPI_LONG, window);
    MPI_Win_flush(0, window);
}

static void get(void) {
    MPI_Get(in, 1, MPI_LONG, 0, 0, 1, MPI_LONG, window);
    MPI_Win_flush(0, window);
}

static void accumulate(void) {
    MPI_Accumulate(out, 1, MPI_LONG, 0, 0, 1, MPI_LONG, MPI_SUM, window);
}

static void fetch(void) { MPI_Fetch_and_op(out, in, MPI_LONG, 0, 0, MPI_SUM, window); }

static void swap(void) { MPI_Compare_and_swap(out, out + 1, in, MPI_LONG, 0, 0, window); }

static void lock(void) {
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, unlocked);
    MPI_Win_unlock(0, unlocked);
}

static void rput(void) {
    MPI_Rput(out, 1, MPI_LONG, 0, 0, 1, MPI_LONG, window, requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
}

static void strided_put(void) { MPI_Put(out, 2, MPI_LONG, 0, 0, 1, strided, window); }

static void send(void) {
    MPI_Send(out, 1, MPI_LONG, 0, 0, comm);
    MPI_Recv(in, 1, MPI_LONG, 0, 0, comm, MPI_STATUS_IGNORE);
}

static void both_requests(void) {
    MPI_Irecv(in, 1, MPI_LONG, 0, 0, comm, &requests[0]);
    MPI_Isend(out, 1, MPI_LONG, 0, 0, comm, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void sendrecv(void) {
    MPI_Sendrecv(out, 1, MPI_LONG, 0, 0, in, 1, MPI_LONG, 0, 0, comm, MPI_STATUS_IGNORE);
}

static void persistent(void) {
    MPI_Startall(2, prepared);
    MPI_Waitall(2, prepared, MPI_STATUSES_IGNORE);
}

static void strided_send(void) {
    MPI_Send(out, 1, strided, 0, 0, comm);
    MPI_Recv(in, 2, MPI_LONG, MPI_ANY_SOURCE, 0, comm, MPI_STATUS_IGNORE);
}

static void barrier(void) { MPI_Barrier(comm); }

static void bcast(void) { MPI_Bcast(in, 1, MPI_LONG, 0, comm); }

static void allreduce(void) { MPI_Allreduce(out, in, 1, MPI_LONG, MPI_SUM, comm); }

static void iallreduce(void) {
    MPI_Iallreduce(out, in, 1, MPI_LONG, MPI_SUM, comm, requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
}

static void allgather(void) { MPI_Allgather(out, 1, MPI_LONG, in, 1, MPI_LONG, comm); }

static void alltoallv(void) {
    MPI_Alltoallv(out, (int[]){1}, (int[]){0}, MPI_LONG, in, (int[]){1}, (int[]){0}, MPI_LONG,
                  comm);
}

static void scan(void) { MPI_Scan(out, in, 1, MPI_LONG, MPI_SUM, comm); }

static const struct {
    const char *name;
    void (*run)(void);
} cases[] = {
    {"mpi_put", put},
    {"mpi_get", get},
    {"mpi_accumulate", accumulate},
    {"mpi_fetch", fetch},
    {"mpi_swap", swap},
    {"mpi_lock", lock},
    {"mpi_rput", rput},
    {"mpi_strided_put", strided_put},
    {"mpi_send", send},
    {"mpi_requests", both_requests},
    {"mpi_sendrecv", sendrecv},
    {"mpi_persistent", persistent},
    {"mpi_strided_send", strided_send},
    {"mpi_barrier", barrier},
    {"mpi_bcast", bcast},
    {"mpi_allreduce", allreduce},
    {"mpi_iallreduce", iallreduce},
    {"mpi_allgather", allgather},
    {"mpi_alltoallv", alltoallv},
    {"mpi_scan", scan},
};

/* Callgrind counts only inside the function of this name. */
void measured(void (*run)(void), long repeats);
__attribute__((noinline)) void measured(void (*run)(void), long repeats) {
    for (long i = 0; i < repeats; i++) run();
}

int main(int argc, char **argv) {
    void (*run)(void) = NULL;
    for (size_t i = 0; argc == 3 && i < sizeof cases / sizeof *cases; i++)
        if (strcmp(argv[1], cases[i].name) == 0) run = cases[i].run;
    if (!run) return 2;
    void *base;
    MPI_Init(&argc, &argv);
    MPI_Win_allocate(sizeof in, 1, MPI_INFO_NULL, comm, &base, &window);
    MPI_Win_allocate(sizeof in, 1, MPI_INFO_NULL, comm, &base, &unlocked);
    MPI_Type_vector(2, 1, 2, MPI_LONG, &strided);
    MPI_Type_commit(&strided);
    MPI_Recv_init(in, 1, MPI_LONG, 0, 0, comm, &prepared[0]);
    MPI_Send_init(out, 1, MPI_LONG, 0, 0, comm, &prepared[1]);
    MPI_Win_lock_all(0, window);
    run();
    measured(run, strtol(argv[2], NULL, 10));
    MPI_Win_unlock_all(window);
    return MPI_Finalize();
}

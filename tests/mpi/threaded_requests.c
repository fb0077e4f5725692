/* Operations whose parts are counted off by callbacks, which any of the threads may run. */
#include <pthread.h>
#include <stdlib.h>

#include "mpi/check.h"

enum { THREADS = 3, ROUNDS = 12, PARTITIONS = 2 * THREADS, LONG = 6000 };

static MPI_Comm parents[THREADS];
static MPI_Request shared[2];

static int next(void) { return (world_rank + 1) % world_size; }

static int previous(void) { return (world_rank + world_size - 1) % world_size; }

/* Every other round is too long to leave without its receive. */
static int count_in(int round) { return PARTITIONS * (round % 2 ? LONG : 2); }

static int *filled(int count, int rank, int thread, int round) {
    int *values = malloc((size_t)count * sizeof *values);
    for (int i = 0; i < count; i++) values[i] = i + 7 * rank + 100 * thread + 1000 * round;
    return values;
}

static void check_values(const int *values, int first, int end, int thread, int round) {
    for (int i = first; i < end; i++)
        if (values[i] != i + 7 * previous() + 100 * thread + 1000 * round)
            CHECK_EQUAL(values[i], i + 7 * previous() + 100 * thread + 1000 * round);
}

struct turn {
    void (*run)(int thread, int round);
    int thread;
    int rounds;
};

static void *take_turns(void *argument) {
    const struct turn *turn = argument;
    for (int round = 0; round < turn->rounds; round++) turn->run(turn->thread, round);
    return NULL;
}

static void in_threads(void (*run)(int thread, int round), int rounds) {
    pthread_t threads[THREADS];
    struct turn turns[THREADS];
    for (int i = 0; i < THREADS; i++) {
        turns[i] = (struct turn){run, i, rounds};
        CHECK(pthread_create(&threads[i], NULL, take_turns, &turns[i]) == 0);
    }
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}

/* All threads await announcements from one rank, and so run each other's pairings. */
static void pair_and_exchange(int thread, int round) {
    int count = count_in(round);
    int *out = filled(count, world_rank, thread, round), *in = filled(count, 0, 0, -1);
    MPI_Request both[2];
    OK(MPI_Precv_init(in, 2, count / 2, MPI_INT, previous(), thread, MPI_COMM_WORLD, MPI_INFO_NULL,
                      &both[0]));
    OK(MPI_Psend_init(out, 3, count / 3, MPI_INT, next(), thread, MPI_COMM_WORLD, MPI_INFO_NULL,
                      &both[1]));
    for (int again = 0; again < 2; again++) {
        OK(MPI_Startall(2, both));
        OK(MPI_Pready_list(3, (int[]){2, 0, 1}, both[1]));
        OK(MPI_Waitall(2, both, MPI_STATUSES_IGNORE));
        check_values(in, 0, count, thread, round);
        in[0] = in[count - 1] = -1;
    }
    for (int i = 0; i < 2; i++) OK(MPI_Request_free(&both[i]));
    free(out);
    free(in);
}

static void pairings(void) { in_threads(pair_and_exchange, ROUNDS); }

static int *shared_in;

static void serve_partition(int thread, int round) {
    int partition = round * THREADS + thread;
    OK(MPI_Pready(partition, shared[1]));
    for (int arrived = 0; !arrived;) OK(MPI_Parrived(shared[0], partition, &arrived));
    check_values(shared_in, partition * LONG, (partition + 1) * LONG, 0, 0);
    shared_in[(size_t)partition * LONG] = -1;
}

static void shared_partitions(void) {
    int *out = filled(PARTITIONS * LONG, world_rank, 0, 0);
    shared_in = filled(PARTITIONS * LONG, 0, 0, -1);
    OK(MPI_Precv_init(shared_in, PARTITIONS, LONG, MPI_INT, previous(), 0, MPI_COMM_WORLD,
                      MPI_INFO_NULL, &shared[0]));
    OK(MPI_Psend_init(out, PARTITIONS, LONG, MPI_INT, next(), 0, MPI_COMM_WORLD, MPI_INFO_NULL,
                      &shared[1]));
    for (int again = 0; again < 4; again++) {
        OK(MPI_Startall(2, shared));
        in_threads(serve_partition, PARTITIONS / THREADS);
        OK(MPI_Waitall(2, shared, MPI_STATUSES_IGNORE));
    }
    for (int i = 0; i < 2; i++) OK(MPI_Request_free(&shared[i]));
    free(out);
    free(shared_in);
}

/* The parent is freed while its two duplicates form. */
static void duplicate_twice(int thread, int round) {
    MPI_Comm copies[2];
    MPI_Request requests[2];
    for (int i = 0; i < 2; i++) OK(MPI_Comm_idup(parents[thread], &copies[i], &requests[i]));
    OK(MPI_Comm_free(&parents[thread]));
    OK(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE));
    for (int i = 0; i < 2; i++) {
        int sum = thread + round + i;
        OK(MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, copies[i]));
        CHECK_EQUAL(sum, (thread + round + i) * world_size);
    }
    OK(MPI_Comm_free(&copies[0]));
    parents[thread] = copies[1];
}

static void duplicates(void) {
    for (int i = 0; i < THREADS; i++) OK(MPI_Comm_dup(MPI_COMM_WORLD, &parents[i]));
    in_threads(duplicate_twice, ROUNDS / 2);
    for (int i = 0; i < THREADS; i++) OK(MPI_Comm_free(&parents[i]));
}

/* A flush also covers other threads' messages, so it is awaited only after all receives. */
static void send_and_flush(int thread, int round) {
    static _Thread_local MPI_Request flushes[ROUNDS];
    int count = count_in(round);
    int *values = filled(count, world_rank, thread, round);
    OK(MPI_Bsend(values, count, MPI_INT, next(), thread, MPI_COMM_WORLD));
    OK(MPI_Buffer_iflush(&flushes[round]));
    OK(MPI_Recv(values, count, MPI_INT, previous(), thread, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    check_values(values, 0, count, thread, round);
    if (round % 3 == 0) OK(MPI_Request_free(&flushes[round]));
    if (round == ROUNDS - 1) OK(MPI_Waitall(ROUNDS, flushes, MPI_STATUSES_IGNORE));
    free(values);
}

static void buffered_sends(void) {
    void *address;
    int size;
    OK(MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0));
    in_threads(send_and_flush, ROUNDS);
    OK(MPI_Buffer_detach(&address, &size));
}

static void replace(int thread, int round) {
    int count = count_in(round), got = 0;
    int *values = filled(count, world_rank, thread, round);
    MPI_Request request;
    MPI_Status status;
    OK(MPI_Isendrecv_replace(values, count, MPI_INT, next(), thread, MPI_ANY_SOURCE, thread,
                             MPI_COMM_WORLD, &request));
    for (int done = round % 3; !done;) OK(MPI_Request_get_status(request, &done, &status));
    OK(MPI_Wait(&request, &status));
    OK(MPI_Get_count(&status, MPI_INT, &got));
    CHECK(status.MPI_SOURCE == previous() && status.MPI_TAG == thread && got == count);
    check_values(values, 0, count, thread, round);
    free(values);
}

static void exchanges(void) { in_threads(replace, ROUNDS); }

static void mix(int thread, int round) {
    (thread == 0 ? pair_and_exchange : thread == 1 ? duplicate_twice : replace)(thread, round);
}

static void all_at_once(void) {
    OK(MPI_Comm_dup(MPI_COMM_WORLD, &parents[1]));
    in_threads(mix, ROUNDS / 2);
    OK(MPI_Comm_free(&parents[1]));
}

int main(int argc, char **argv) {
    const struct mpi_case cases[] = {{"pairings", pairings},
                                     {"shared_partitions", shared_partitions},
                                     {"duplicates", duplicates},
                                     {"buffered_sends", buffered_sends},
                                     {"exchanges", exchanges},
                                     {"all_at_once", all_at_once},
                                     {NULL, NULL}};
    return run_mpi_cases(argc, argv, (const struct mpi_case *[]){cases, NULL}, MPI_THREAD_MULTIPLE);
}

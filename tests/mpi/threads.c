/* Threads that make and free objects, raise errors and use windows, all at once. */
#include <pthread.h>

#include "mpi/cases.h"

enum { THREADS = 3, ROUNDS = 10, TYPES = 40 };

static MPI_Win counter_window;
static int key;

static void churn_types(void) {
    MPI_Datatype types[TYPES];
    for (int i = 0; i < TYPES; i++) OK(MPI_Type_contiguous(i, MPI_INT, &types[i]));
    for (int i = 0; i < TYPES; i++) {
        int size = -1;
        OK(MPI_Type_size(types[i], &size));
        CHECK_EQUAL(size, 4 * i);
        OK(MPI_Type_free(&types[i]));
    }
}

static void *work(void *argument) {
    MPI_Comm own = *(MPI_Comm *)argument;
    int flag = 1;
    OK(MPI_Is_thread_main(&flag));
    CHECK(!flag);
    OK(MPI_Comm_set_attr(own, key, argument));
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Comm copy;
        void *value = NULL;
        OK(MPI_Comm_dup(own, &copy));
        OK(MPI_Comm_get_attr(copy, key, &value, &flag));
        CHECK(flag && value == argument);
        FAILS(MPI_Comm_remote_size(copy, &flag), MPI_ERR_COMM, "");
        OK(MPI_Comm_free(&copy));
        churn_types();
        const long one = 1;
        long before = 0;
        OK(MPI_Fetch_and_op(&one, &before, MPI_LONG, 0, 0, MPI_SUM, counter_window));
        OK(MPI_Win_flush(0, counter_window));
    }
    return NULL;
}

static void objects_in_threads(void) {
    long counter = 0;
    pthread_t threads[THREADS];
    MPI_Comm comms[THREADS];
    OK(MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL));
    OK(MPI_Win_create(&counter, sizeof counter, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &counter_window));
    OK(MPI_Win_lock_all(0, counter_window));
    for (int i = 0; i < THREADS; i++) {
        OK(MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]));
        CHECK(pthread_create(&threads[i], NULL, work, &comms[i]) == 0);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        OK(MPI_Comm_free(&comms[i]));
    }
    OK(MPI_Win_unlock_all(counter_window));
    OK(MPI_Win_free(&counter_window));
    if (world_rank == 0) CHECK_EQUAL(counter, THREADS * ROUNDS * world_size);
}

int main(int argc, char **argv) {
    const struct mpi_case cases[] = {{"objects_in_threads", objects_in_threads}, {NULL, NULL}};
    return run_mpi_cases(argc, argv, (const struct mpi_case *[]){cases, NULL}, MPI_THREAD_MULTIPLE);
}

/* Threads that make and free objects, raise errors and use windows, all at once. */
#include <limits.h>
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

/* Each tag serves one thread of each kind, on the same communicator and between the same ranks. */
struct creator {
    int tag;
    bool makes_inter;
    MPI_Comm self;
};

static void *create_with_tag(void *argument) {
    const struct creator *creator = argument;
    int peer = 1 - world_rank;
    MPI_Group both;
    OK(MPI_Comm_group(MPI_COMM_WORLD, &both));
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Comm made;
        OK(creator->makes_inter
               ? MPI_Intercomm_create(creator->self, 0, MPI_COMM_WORLD, peer, creator->tag, &made)
               : MPI_Comm_create_group(MPI_COMM_WORLD, both, creator->tag, &made));
        int other = creator->makes_inter ? 0 : peer;
        int seen[] = {creator->tag, creator->makes_inter};
        OK(MPI_Sendrecv_replace(seen, 2, MPI_INT, other, 0, other, 0, made, MPI_STATUS_IGNORE));
        CHECK_EQUAL(seen[0], creator->tag);
        CHECK_EQUAL(seen[1], creator->makes_inter);
        OK(MPI_Comm_free(&made));
    }
    OK(MPI_Group_free(&both));
    return NULL;
}

static void creations_in_threads(void) {
    enum { CREATORS = 6 };
    const int tags[CREATORS / 2] = {0, 1 << 30, INT_MAX};
    struct creator creators[CREATORS];
    pthread_t threads[CREATORS];
    for (int i = 0; i < CREATORS; i++) {
        int place = world_rank == 0 ? i : CREATORS - 1 - i;
        creators[i] = (struct creator){.tag = tags[place / 2], .makes_inter = place % 2};
        OK(MPI_Comm_dup(MPI_COMM_SELF, &creators[i].self));
        CHECK(pthread_create(&threads[i], NULL, create_with_tag, &creators[i]) == 0);
    }
    for (int i = 0; i < CREATORS; i++) {
        pthread_join(threads[i], NULL);
        OK(MPI_Comm_free(&creators[i].self));
    }
}

int main(int argc, char **argv) {
    const struct mpi_case cases[] = {{"objects_in_threads", objects_in_threads},
                                     {"creations_in_threads", creations_in_threads},
                                     {NULL, NULL}};
    return run_mpi_cases(argc, argv, (const struct mpi_case *[]){cases, NULL}, MPI_THREAD_MULTIPLE);
}

/* MPI_Waitany and MPI_Testany on many requests. The rank sends to itself. */
#include "support/ranks.h"

#include <mpi.h>
#include <time.h>

enum { MANY = 20000 };

static MPI_Request requests[MANY];
static int values[MANY];

static void post(int count) {
    for (int tag = 0; tag < count; tag++)
        MPI_Irecv(&values[tag], 1, MPI_INT, 0, tag, MPI_COMM_SELF, &requests[tag]);
}

static void send_to_self(int tag) { MPI_Send(&tag, 1, MPI_INT, 0, tag, MPI_COMM_SELF); }

static void each_is_found_wherever_it_lies(int count, int stride) {
    int index, flag;
    MPI_Status status;
    post(count);
    for (int i = 0; i < count; i++) {
        int tag = i * stride % count;
        MPI_Testany(count, requests, &index, &flag, &status);
        CHECK(!flag && index == MPI_UNDEFINED);
        send_to_self(tag);
        if (i % 2) MPI_Waitany(count, requests, &index, &status);
        while (i % 2 == 0 && !flag) MPI_Testany(count, requests, &index, &flag, &status);
        CHECK(index == tag && status.MPI_TAG == tag && values[tag] == tag);
        CHECK(requests[tag] == MPI_REQUEST_NULL);
    }
    MPI_Testany(count, requests, &index, &flag, &status);
    CHECK(flag && index == MPI_UNDEFINED);
}

static void one_that_is_always_ready_starves_no_other(void) {
    enum { COUNT = 100, BUSY = 95 };
    int index = -1;
    post(COUNT);
    for (int turn = 0; index != 0; turn++) {
        CHECK(turn < 10);
        if (turn == 3) send_to_self(0);
        send_to_self(BUSY);
        MPI_Waitany(COUNT, requests, &index, MPI_STATUS_IGNORE);
        if (index == BUSY) MPI_Irecv(values, 1, MPI_INT, 0, BUSY, MPI_COMM_SELF, &requests[BUSY]);
    }
    for (int tag = 1; tag < COUNT; tag++)
        if (tag != BUSY) send_to_self(tag);
    MPI_Waitall(COUNT, requests, MPI_STATUSES_IGNORE);
}

/* In CPU time, the least of three. */
static double cost_of_waiting_for_each(int count) {
    double least = 1e9;
    for (int round = 0; round < 3; round++) {
        post(count);
        for (int tag = 0; tag < count; tag++) send_to_self(tag);
        clock_t start = clock();
        for (int i = 0, index; i < count; i++)
            MPI_Waitany(count, requests, &index, MPI_STATUS_IGNORE);
        double cost = (double)(clock() - start);
        if (cost < least) least = cost;
    }
    return least;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    each_is_found_wherever_it_lies(101, 1);
    each_is_found_wherever_it_lies(67, 66);
    each_is_found_wherever_it_lies(211, 37);
    one_that_is_always_ready_starves_no_other();
    CHECK(cost_of_waiting_for_each(MANY) < 45 * cost_of_waiting_for_each(MANY / 10));
    return MPI_Finalize();
}

/* Partitioned communication, from each rank to the next. */
#include <stdlib.h>

#include "cases.h"

static int next(void) { return (world_rank + 1) % world_size; }
static int previous(void) { return (world_rank + world_size - 1) % world_size; }

static void await_partition(MPI_Request request, int partition) {
    for (int flag = 0; !flag;) OK(MPI_Parrived(request, partition, &flag));
}

/* The receiver's items are `group` ints with gaps, so the sender's partitions may split them. */
static void pass_round(int total, int send_partitions, int receive_partitions, int group) {
    int *out = malloc((size_t)total * sizeof *out), *in = calloc(2 * (size_t)total, sizeof *in);
    MPI_Datatype item;
    MPI_Request requests[2];
    MPI_Status statuses[2];
    OK(MPI_Type_contiguous(group, spaced_int(), &item));
    OK(MPI_Type_commit(&item));
    OK(MPI_Precv_init(in, receive_partitions, total / receive_partitions / group, item, previous(),
                      7, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[0]));
    OK(MPI_Psend_init(out, send_partitions, total / send_partitions, MPI_INT, next(), 7,
                      MPI_COMM_WORLD, MPI_INFO_NULL, &requests[1]));
    OK(MPI_Type_free(&item));
    for (int round = 0, count; round < 3; round++) {
        OK(MPI_Startall(2, requests));
        for (int i = 0; i < total; i++) out[i] = i + round + world_rank;
        for (int i = send_partitions - 1; i >= 0; i--) OK(MPI_Pready(i, requests[1]));
        for (int i = 0; i < total; i++) {
            int each = total / receive_partitions;
            if (i % each == 0) await_partition(requests[0], i / each);
            CHECK(in[2 * i] == i + round + previous() && in[2 * i + 1] == 0);
        }
        OK(MPI_Waitall(2, requests, statuses));
        OK(MPI_Get_count(&statuses[0], MPI_INT, &count));
        CHECK(statuses[0].MPI_SOURCE == previous() && statuses[0].MPI_TAG == 7 && count == total);
    }
    for (int i = 0; i < 2; i++) OK(MPI_Request_free(&requests[i]));
    free(out);
    free(in);
}

static void partitions_of_unlike_sizes(void) {
    pass_round(12, 4, 4, 1);
    pass_round(12, 6, 1, 3);
    pass_round(120000, 3, 4, 5000);
    pass_round(120000, 1, 8, 1);
}

/* The first partition arrives though the second is not ready. */
static void leave_when_ready(int count) {
    int out[2] = {1, 2}, in[2] = {0}, flag;
    MPI_Request send, receive;
    OK(MPI_Psend_init(out, 2, count, MPI_INT, next(), 0, MPI_COMM_WORLD, MPI_INFO_NULL, &send));
    OK(MPI_Precv_init(in, 2, count, MPI_INT, previous(), 0, MPI_COMM_WORLD, MPI_INFO_NULL,
                      &receive));
    FAILS(MPI_Pready(0, send), MPI_ERR_REQUEST, "not active");
    OK(MPI_Start(&send));
    OK(MPI_Start(&receive));
    OK(MPI_Pready_range(0, 0, send));
    FAILS(MPI_Pready(0, send), MPI_ERR_ARG, "ready already");
    FAILS(MPI_Pready(2, send), MPI_ERR_ARG, "no partition 2");
    FAILS(MPI_Pready(0, receive), MPI_ERR_REQUEST, "not a partitioned send");
    await_partition(receive, 0);
    OK(MPI_Parrived(receive, 1, &flag));
    CHECK(in[0] == count && !flag);
    OK(MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE));
    CHECK(!flag);
    OK(MPI_Barrier(MPI_COMM_WORLD));
    OK(MPI_Pready_list(1, (int[]){1}, send));
    OK(MPI_Wait(&receive, MPI_STATUS_IGNORE));
    OK(MPI_Wait(&send, MPI_STATUS_IGNORE));
    CHECK_EQUAL(in[1], 2 * count);
    OK(MPI_Request_free(&send));
    OK(MPI_Request_free(&receive));
}

static void partitions_leave_when_ready(void) {
    leave_when_ready(1);
    leave_when_ready(0);
}

/* Those of one tag pair in the order of their making, whatever the order of their starts. */
static void pairing_by_order_and_tag(void) {
    int out[3] = {10, 11, 12}, in[3] = {0}, send_tags[] = {5, 6, 5}, receive_tags[] = {6, 5, 5};
    MPI_Request requests[6];
    for (int i = 0; i < 3; i++) {
        OK(MPI_Precv_init(&in[i], 1, 1, MPI_INT, previous(), receive_tags[i], MPI_COMM_WORLD,
                          MPI_INFO_NULL, &requests[3 + i]));
        OK(MPI_Psend_init(&out[i], 1, 1, MPI_INT, next(), send_tags[i], MPI_COMM_WORLD,
                          MPI_INFO_NULL, &requests[i]));
        OK(MPI_Barrier(MPI_COMM_WORLD));
    }
    for (int i = 5; i >= 0; i--) OK(MPI_Start(&requests[i]));
    for (int i = 2; i >= 0; i--) OK(MPI_Pready(0, requests[i]));
    OK(MPI_Waitall(6, requests, MPI_STATUSES_IGNORE));
    CHECK(in[0] == 11 && in[1] == 10 && in[2] == 12);
    for (int i = 0; i < 6; i++) OK(MPI_Request_free(&requests[i]));
}

static void partitions_that_go_wrong(void) {
    int out[4] = {1, 2, 3, 4}, in[4] = {0};
    MPI_Request send, receive;
    OK(MPI_Psend_init(out, 2, 2, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_INFO_NULL, &send));
    OK(MPI_Precv_init(in, 3, 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_INFO_NULL, &receive));
    OK(MPI_Start(&send));
    OK(MPI_Start(&receive));
    OK(MPI_Pready_range(0, 1, send));
    FAILS(MPI_Wait(&receive, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE, "the receive only 12");
    CHECK(in[2] == 3 && in[3] == 0);
    OK(MPI_Wait(&send, MPI_STATUS_IGNORE));
    OK(MPI_Request_free(&send));
    OK(MPI_Request_free(&receive));
    FAILS(MPI_Precv_init(in, 1, 1, MPI_INT, 0, MPI_ANY_TAG, MPI_COMM_SELF, MPI_INFO_NULL, &receive),
          MPI_ERR_TAG, "wildcards");
    /* No send ever pairs with this one, and MPI_Finalize must not wait for that. */
    OK(MPI_Precv_init(in, 1, 1, MPI_INT, 0, 9, MPI_COMM_SELF, MPI_INFO_NULL, &receive));
    OK(MPI_Request_free(&receive));
}

const struct mpi_case partitioned_cases[] = {
    {"partitions_of_unlike_sizes", partitions_of_unlike_sizes},
    {"partitions_leave_when_ready", partitions_leave_when_ready},
    {"pairing_by_order_and_tag", pairing_by_order_and_tag},
    {"partitions_that_go_wrong", partitions_that_go_wrong},
    {NULL, NULL},
};

/* Many operations pending at once. */
#include "mpi/growth/growth.h"

static void check_values(int *values, int count) {
    for (int i = 0; i < count; i++) CHECK_EQUAL(values[i], i);
    free(values);
}

/* Each message finds its receive behind all those that are still posted. */
static void posted_receives(int count) {
    MPI_Request *requests = new_ints(count);
    int *values = new_ints(count);
    int *indices = new_ints(count);
    for (int i = 0; i < count; i++)
        OK(MPI_Irecv(&values[i], 1, MPI_INT, 0, i, MPI_COMM_SELF, &requests[i]));
    note_memory();
    int done = 0;
    OK(MPI_Testsome(count, requests, &done, indices, MPI_STATUSES_IGNORE));
    CHECK_EQUAL(done, 0);
    for (int i = count - 1; i >= 0; i--) OK(MPI_Send(&i, 1, MPI_INT, 0, i, MPI_COMM_SELF));
    while (done != MPI_UNDEFINED)
        OK(MPI_Waitsome(count, requests, &done, indices, MPI_STATUSES_IGNORE));
    check_values(values, count);
    free(indices);
    free(requests);
}

/* Completes `count` started sends and as many receives, checks them, and frees everything. */
static void finish_pairs(MPI_Request *requests, int *sent, int *values, int count) {
    note_memory();
    OK(MPI_Waitall(2 * count, requests, MPI_STATUSES_IGNORE));
    for (int i = 0; i < 2 * count; i++) OK(MPI_Request_free(&requests[i]));
    check_values(values, count);
    free(sent);
    free(requests);
}

static void persistent_requests(int count) {
    MPI_Request *requests = new_ints(2 * count);
    int *sent = new_ints(count);
    int *values = new_ints(count);
    for (int i = 0; i < count; i++) {
        sent[i] = i;
        OK(MPI_Ssend_init(&sent[i], 1, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[i]));
        OK(MPI_Recv_init(&values[i], 1, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[count + i]));
    }
    OK(MPI_Startall(2 * count, requests));
    finish_pairs(requests, sent, values, count);
}

/* Each send finds its receive behind all those that have none yet. */
static void partitioned_requests(int count) {
    MPI_Request *requests = new_ints(2 * count);
    int *sent = new_ints(count);
    int *values = new_ints(count);
    for (int i = 0; i < count; i++)
        OK(MPI_Precv_init(&values[i], 1, 1, MPI_INT, 0, i, MPI_COMM_SELF, MPI_INFO_NULL,
                          &requests[count + i]));
    for (int i = count - 1; i >= 0; i--) {
        sent[i] = i;
        OK(MPI_Psend_init(&sent[i], 1, 1, MPI_INT, 0, i, MPI_COMM_SELF, MPI_INFO_NULL,
                          &requests[i]));
    }
    OK(MPI_Startall(2 * count, requests));
    for (int i = 0; i < count; i++) OK(MPI_Pready(0, requests[i]));
    finish_pairs(requests, sent, values, count);
}

static void buffered_and_probed(int count) {
    int bytes = count * (4 + MPI_BSEND_OVERHEAD);
    int *buffer = new_ints(bytes / 4 + 1);
    int *values = new_ints(count);
    MPI_Message *messages = new_ints(count);
    OK(MPI_Buffer_attach(buffer, bytes));
    for (int i = 0; i < count; i++) OK(MPI_Bsend(&i, 1, MPI_INT, 0, i, MPI_COMM_SELF));
    for (int i = count - 1; i >= 0; i--)
        OK(MPI_Mprobe(MPI_ANY_SOURCE, i, MPI_COMM_SELF, &messages[i], MPI_STATUS_IGNORE));
    note_memory();
    for (int i = 0; i < count; i++)
        OK(MPI_Mrecv(&values[i], 1, MPI_INT, &messages[i], MPI_STATUS_IGNORE));
    OK(MPI_Buffer_detach(&buffer, &bytes));
    check_values(values, count);
    free(messages);
    free(buffer);
}

/* A buffer without a limit keeps no copies of messages that have left, though nothing waits. */
static void automatic_buffer(int count) {
    enum { INTS = 256 };
    MPI_Request *requests = new_ints(count);
    int *values = new_ints(INTS * (count + 1));
    int *next = values;
    OK(MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0));
    for (int i = 0; i < count; i++)
        OK(MPI_Irecv(next += INTS, INTS, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[i]));
    size_t before = allocated_bytes();
    for (int i = 0; i < count; i++) OK(MPI_Bsend(values, INTS, MPI_INT, 0, 0, MPI_COMM_SELF));
    CHECK(allocated_bytes() < before + (2 << 20));
    note_memory();
    OK(MPI_Waitall(count, requests, MPI_STATUSES_IGNORE));
    OK(MPI_Buffer_detach(&next, &count));
    free(values);
    free(requests);
}

static void generalized_requests(int count) {
    MPI_Request *requests = new_ints(count);
    for (int i = 0; i < count; i++) OK(MPI_Grequest_start(NULL, NULL, NULL, NULL, &requests[i]));
    note_memory();
    for (int i = 0; i < count; i++) {
        OK(MPI_Grequest_complete(requests[i]));
        OK(MPI_Wait(&requests[i], MPI_STATUS_IGNORE));
    }
    free(requests);
}

/* With a derived type, the last two are staged by the front end. */
static void collectives(int count) {
    enum { KINDS = 5 };
    MPI_Request *requests = new_ints(KINDS * count);
    int *values = new_ints(count);
    int *sums = new_ints(2 * count);
    MPI_Datatype spaced;
    OK(MPI_Type_create_resized(MPI_INT, 0, 8, &spaced));
    OK(MPI_Type_commit(&spaced));
    MPI_Request *next = requests;
    for (int i = 0; i < count; i++) {
        values[i] = i;
        OK(MPI_Ibarrier(MPI_COMM_SELF, next++));
        OK(MPI_Ibcast(&values[i], 1, MPI_INT, 0, MPI_COMM_SELF, next++));
        OK(MPI_Iallreduce(&values[i], &sums[count + i], 1, MPI_INT, MPI_SUM, MPI_COMM_SELF,
                          next++));
        OK(MPI_Ibcast(&values[i], 1, spaced, 0, MPI_COMM_SELF, next++));
        OK(MPI_Iallreduce(&values[i], &sums[i], 1, spaced, MPI_SUM, MPI_COMM_SELF, next++));
    }
    note_memory();
    OK(MPI_Waitall(KINDS * count, requests, MPI_STATUSES_IGNORE));
    OK(MPI_Type_free(&spaced));
    check_values(sums, count);
    free(values);
    free(requests);
}

const struct growth_case request_growth[] = {{"posted_receives", posted_receives, 1000},
                                             {"persistent_requests", persistent_requests, 1000},
                                             {"partitioned_requests", partitioned_requests, 1000},
                                             {"buffered_and_probed", buffered_and_probed, 1000},
                                             {"automatic_buffer", automatic_buffer, 500},
                                             {"generalized_requests", generalized_requests, 2000},
                                             {"collectives", collectives, 300},
                                             {NULL, NULL, 0}};

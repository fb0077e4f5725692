/* The wait and test family, and persistent and generalized requests. Ranks send to themselves, so
 * each decides what has finished. */
#include "cases.h"

#include <stddef.h>

enum { COUNT = 40 };

static int values[COUNT];

static void send_to_self(int tag) { OK(MPI_Ssend(&tag, 1, MPI_INT, 0, tag, MPI_COMM_SELF)); }

static void post(MPI_Request *requests, int count) {
    for (int tag = 0; tag < count; tag++)
        OK(MPI_Irecv(&values[tag], 1, MPI_INT, 0, tag, MPI_COMM_SELF, &requests[tag]));
}

static void any_some_and_all(void) {
    MPI_Request requests[COUNT + 1];
    MPI_Status statuses[COUNT + 1];
    int flag, index, count, indices[COUNT + 1];
    post(requests, COUNT);
    OK(MPI_Testany(COUNT, requests, &index, &flag, statuses));
    CHECK(!flag && index == MPI_UNDEFINED);
    send_to_self(7);
    OK(MPI_Testall(COUNT, requests, &flag, statuses));
    CHECK(!flag && requests[7] != MPI_REQUEST_NULL);
    OK(MPI_Waitany(COUNT, requests, &index, statuses));
    CHECK(index == 7 && statuses[0].MPI_TAG == 7 && requests[7] == MPI_REQUEST_NULL);
    send_to_self(9);
    OK(MPI_Irecv(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_SELF, &requests[COUNT]));
    OK(MPI_Waitsome(COUNT + 1, requests, &count, indices, statuses));
    CHECK(count == 2 && indices[0] == 9 && indices[1] == COUNT);
    CHECK(statuses[0].MPI_TAG == 9 && statuses[1].MPI_SOURCE == MPI_PROC_NULL);
    OK(MPI_Testsome(COUNT, requests, &count, indices, statuses));
    CHECK_EQUAL(count, 0);
    for (int tag = 0; tag < COUNT; tag++)
        if (requests[tag] != MPI_REQUEST_NULL) send_to_self(tag);
    OK(MPI_Waitall(COUNT, requests, statuses));
    for (int tag = 0; tag < COUNT; tag++)
        CHECK(values[tag] == tag &&
              statuses[tag].MPI_TAG == (tag == 7 || tag == 9 ? MPI_ANY_TAG : tag));
    OK(MPI_Waitsome(COUNT, requests, &count, indices, MPI_STATUSES_IGNORE));
    OK(MPI_Testany(COUNT, requests, &index, &flag, MPI_STATUS_IGNORE));
    CHECK(count == MPI_UNDEFINED && flag && index == MPI_UNDEFINED);
}

static void errors_are_in_the_statuses(void) {
    MPI_Request requests[3];
    MPI_Status statuses[3] = {{.MPI_ERROR = -1}, {.MPI_ERROR = -1}, {.MPI_ERROR = -1}};
    post(requests, 3);
    for (int tag = 0; tag < 3; tag++)
        OK(MPI_Send((int[]){1, 2}, 1 + tag % 2, MPI_INT, 0, tag, MPI_COMM_SELF));
    CHECK_EQUAL(MPI_Waitall(3, requests, statuses), MPI_ERR_IN_STATUS);
    CHECK(statuses[0].MPI_ERROR == MPI_SUCCESS && statuses[2].MPI_ERROR == MPI_SUCCESS);
    FAILS(statuses[1].MPI_ERROR, MPI_ERR_TRUNCATE, "tag 1");
}

static void a_persistent_request_outlives_its_type_and_communicator(void) {
    MPI_Comm comm;
    MPI_Datatype type;
    MPI_Request requests[2];
    MPI_Status status;
    int out[2], in[2], cancelled;
    OK(MPI_Comm_dup(MPI_COMM_SELF, &comm));
    OK(MPI_Type_contiguous(2, MPI_INT, &type));
    OK(MPI_Type_commit(&type));
    OK(MPI_Recv_init(in, 1, type, 0, 0, comm, &requests[0]));
    OK(MPI_Ssend_init(out, 1, type, 0, 0, comm, &requests[1]));
    OK(MPI_Type_free(&type));
    OK(MPI_Comm_free(&comm));
    for (int i = 0; i < 2; i++) {
        OK(MPI_Start(&requests[i]));
        FAILS(MPI_Start(&requests[i]), MPI_ERR_REQUEST, "active already");
        OK(MPI_Cancel(&requests[i]));
        OK(MPI_Wait(&requests[i], &status));
        OK(MPI_Test_cancelled(&status, &cancelled));
        CHECK(cancelled);
    }
    for (out[0] = out[1] = 0; out[1] < 3; out[1]++) {
        OK(MPI_Startall(2, requests));
        OK(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE));
        CHECK_EQUAL(in[1], out[1]);
    }
    OK(MPI_Wait(&requests[0], &status));
    CHECK(status.MPI_SOURCE == MPI_ANY_SOURCE && requests[0] != MPI_REQUEST_NULL);
    for (int i = 0; i < 2; i++) OK(MPI_Request_free(&requests[i]));
}

struct calls {
    int queries;
    int frees;
    int completed_at_cancel;
    int free_result;
};

static int on_query(void *state, MPI_Status *status) {
    ((struct calls *)state)->queries++;
    status->MPI_SOURCE = 3;
    status->MPI_TAG = 4;
    return MPI_Status_set_elements(status, MPI_INT, 5);
}

static int on_free(void *state) {
    ((struct calls *)state)->frees++;
    return ((struct calls *)state)->free_result;
}

static int on_cancel(void *state, int complete) {
    ((struct calls *)state)->completed_at_cancel = complete;
    return MPI_SUCCESS;
}

static void generalized_requests(void) {
    struct calls calls = {.completed_at_cancel = -1};
    MPI_Request request;
    MPI_Status status;
    int flag, count;
    OK(MPI_Grequest_start(on_query, on_free, on_cancel, &calls, &request));
    OK(MPI_Test(&request, &flag, &status));
    OK(MPI_Cancel(&request));
    CHECK(!flag && calls.completed_at_cancel == 0);
    OK(MPI_Grequest_complete(request));
    OK(MPI_Request_get_status(request, &flag, MPI_STATUS_IGNORE));
    CHECK(flag && calls.queries == 1 && calls.frees == 0);
    OK(MPI_Wait(&request, &status));
    OK(MPI_Get_count(&status, MPI_INT, &count));
    CHECK(status.MPI_SOURCE == 3 && status.MPI_TAG == 4 && count == 5 && calls.frees == 1);

    OK(MPI_Grequest_start(on_query, on_free, on_cancel, &calls, &request));
    MPI_Request copy = request;
    OK(MPI_Request_free(&request));
    CHECK_EQUAL(calls.frees, 1);
    OK(MPI_Grequest_complete(copy));
    CHECK(calls.frees == 2 && calls.queries == 2);

    calls.free_result = MPI_ERR_IO;
    OK(MPI_Grequest_start(on_query, on_free, on_cancel, &calls, &request));
    OK(MPI_Grequest_complete(request));
    FAILS(MPI_Wait(&request, &status), MPI_ERR_IO, "");
    CHECK(calls.frees == 3 && request == MPI_REQUEST_NULL);
}

static void bad_requests(void) {
    MPI_Request requests[2] = {MPI_REQUEST_NULL, (MPI_Request)MPI_COMM_WORLD};
    FAILS(MPI_Request_free(&requests[0]), MPI_ERR_REQUEST, "");
    FAILS(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE), MPI_ERR_REQUEST, "");
    FAILS(MPI_Waitall(-1, requests, MPI_STATUSES_IGNORE), MPI_ERR_COUNT, "");
    FAILS(MPI_Wait(NULL, MPI_STATUS_IGNORE), MPI_ERR_ARG, "request");
    post(requests, 1);
    requests[1] = requests[0];
    FAILS(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE), MPI_ERR_ARG, "twice");
    FAILS(MPI_Start(&requests[0]), MPI_ERR_REQUEST, "not persistent");
    FAILS(MPI_Grequest_complete(requests[0]), MPI_ERR_REQUEST, "not a generalized");
    send_to_self(0);
    OK(MPI_Wait(&requests[0], MPI_STATUS_IGNORE));
    FAILS(MPI_Wait(&requests[1], MPI_STATUS_IGNORE), MPI_ERR_REQUEST, "");
}

const struct mpi_case request_cases[] = {
    {"any_some_and_all", any_some_and_all},
    {"errors_are_in_the_statuses", errors_are_in_the_statuses},
    {"a_persistent_request_outlives_its_type_and_communicator",
     a_persistent_request_outlives_its_type_and_communicator},
    {"generalized_requests", generalized_requests},
    {"bad_requests", bad_requests},
    {NULL, NULL},
};

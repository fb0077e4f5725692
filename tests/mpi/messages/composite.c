/* Requests that stand for several operations: a send with a receive, a buffer's flush, and the
 * duplication of a communicator. */
#include <stdlib.h>

#include "cases.h"

/* Too long to be sent before its receive is there. */
enum { LONG = 100000 };

static void check_sendrecv(const struct place *place) {
    int to = place->rank < place->peers ? place->rank : MPI_PROC_NULL, from = to;
    if (!place->is_inter) {
        to = (place->rank + 1) % place->size;
        from = (place->rank + place->size - 1) % place->size;
    }
    int *data = malloc(2 * LONG * sizeof *data), got = -1, count;
    for (int i = 0; i < 2 * LONG; i++) data[i] = i % 2 ? -1 : place->first + place->rank + i;
    MPI_Request requests[2];
    MPI_Status statuses[2];
    OK(MPI_Isendrecv(&place->rank, 1, MPI_INT, to, 1, &got, 1, MPI_INT, from, 1, place->comm,
                     &requests[0]));
    OK(MPI_Isendrecv_replace(data, LONG, spaced_int(), to, 2, from, 2, place->comm, &requests[1]));
    OK(MPI_Waitall(2, requests, statuses));
    OK(MPI_Get_count(&statuses[1], MPI_INT, &count));
    CHECK_EQUAL(statuses[1].MPI_SOURCE, from);
    CHECK_EQUAL(count, from == MPI_PROC_NULL ? 0 : LONG);
    int owner = from == MPI_PROC_NULL ? place->first + place->rank : place->first_peer + from;
    for (int i = 0; i < 2 * LONG; i++) CHECK_EQUAL(data[i], i % 2 ? -1 : owner + i);
    CHECK_EQUAL(got, from == MPI_PROC_NULL ? -1 : from);
    free(data);
}

static void sending_and_receiving(void) {
    on_all_communicators(check_sendrecv);
    MPI_Request request;
    OK(MPI_Isendrecv((int[2]){0}, 2, MPI_INT, 0, 0, (int[1]){0}, 1, MPI_INT, 0, 0, MPI_COMM_SELF,
                     &request));
    FAILS(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE, "MPI_Wait");
}

/* A flush waits for the messages before it, and not for those after it. */
static void buffers_of_communicators(void) {
    static int data[LONG];
    MPI_Comm comm;
    MPI_Request flush;
    void *address;
    int size, is_done;
    OK(MPI_Comm_dup(MPI_COMM_SELF, &comm));
    OK(MPI_Comm_attach_buffer(comm, MPI_BUFFER_AUTOMATIC, 0));
    FAILS(MPI_Bsend(data, 1, MPI_INT, 0, 0, MPI_COMM_SELF), MPI_ERR_BUFFER, "no room");
    OK(MPI_Bsend(data, LONG, MPI_INT, 0, 1, comm));
    OK(MPI_Comm_iflush_buffer(comm, &flush));
    OK(MPI_Bsend(data, LONG, MPI_INT, 0, 2, comm));
    OK(MPI_Test(&flush, &is_done, MPI_STATUS_IGNORE));
    CHECK(!is_done);
    OK(MPI_Recv(data, LONG, MPI_INT, 0, 1, comm, MPI_STATUS_IGNORE));
    OK(MPI_Wait(&flush, MPI_STATUS_IGNORE));
    OK(MPI_Recv(data, LONG, MPI_INT, 0, 2, comm, MPI_STATUS_IGNORE));
    OK(MPI_Comm_detach_buffer(comm, &address, &size));
    CHECK(address == MPI_BUFFER_AUTOMATIC && size == 0);
    OK(MPI_Buffer_flush());
    OK(MPI_Comm_free(&comm));
}

/* The duplicate has the attributes as they were at the call. */
static void check_duplicate(const struct place *place) {
    MPI_Comm copies[2];
    MPI_Request requests[2];
    int key, flag, result, sum = 0;
    void *value;
    OK(MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL));
    OK(MPI_Comm_set_attr(place->comm, key, &key));
    OK(MPI_Comm_idup(place->comm, &copies[0], &requests[0]));
    OK(MPI_Comm_delete_attr(place->comm, key));
    OK(MPI_Barrier(place->comm));
    OK(MPI_Comm_idup_with_info(place->comm, MPI_INFO_ENV, &copies[1], &requests[1]));
    OK(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE));
    for (int i = 0; i < 2; i++) {
        OK(MPI_Comm_get_attr(copies[i], key, &value, &flag));
        OK(MPI_Comm_compare(copies[i], place->comm, &result));
        OK(MPI_Allreduce(&(int){1}, &sum, 1, MPI_INT, MPI_SUM, copies[i]));
        CHECK(flag == (i == 0) && result == MPI_CONGRUENT && sum == place->peers);
        OK(MPI_Comm_free(&copies[i]));
    }
    OK(MPI_Comm_free_keyval(&key));
}

static void duplicating_behind_a_request(void) { on_all_communicators(check_duplicate); }

static void looking_at_several_requests(void) {
    MPI_Request requests[3] = {MPI_REQUEST_NULL};
    MPI_Status statuses[3];
    int flag, index, count, indices[3], got[2];
    for (int i = 1; i < 3; i++)
        OK(MPI_Irecv(&got[i - 1], 1, MPI_INT, 0, i, MPI_COMM_SELF, &requests[i]));
    OK(MPI_Request_get_status_any(3, requests, &index, &flag, statuses));
    CHECK(!flag && index == MPI_UNDEFINED);
    OK(MPI_Ssend(&flag, 1, MPI_INT, 0, 2, MPI_COMM_SELF));
    OK(MPI_Request_get_status_some(3, requests, &count, indices, statuses));
    CHECK(count == 1 && indices[0] == 2 && statuses[0].MPI_TAG == 2);
    OK(MPI_Request_get_status_all(3, requests, &flag, statuses));
    CHECK(!flag);
    OK(MPI_Ssend(indices, 2, MPI_INT, 0, 1, MPI_COMM_SELF));
    FAILS(MPI_Request_get_status_all(3, requests, &flag, statuses), MPI_ERR_IN_STATUS, "");
    FAILS(statuses[1].MPI_ERROR, MPI_ERR_TRUNCATE, "");
    CHECK(flag && statuses[2].MPI_ERROR == MPI_SUCCESS && requests[2] != MPI_REQUEST_NULL);
    FAILS(MPI_Waitall(3, requests, statuses), MPI_ERR_IN_STATUS, "");
}

const struct mpi_case composite_cases[] = {
    {"sending_and_receiving", sending_and_receiving},
    {"buffers_of_communicators", buffers_of_communicators},
    {"duplicating_behind_a_request", duplicating_behind_a_request},
    {"looking_at_several_requests", looking_at_several_requests},
    {NULL, NULL},
};

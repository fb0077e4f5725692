/* Sends, receives and probes. */
#include "cases.h"

#include <stddef.h>
#include <string.h>

enum { LARGE = 70000 }; /* past every eager limit */

static int out[2 * LARGE], in[2 * LARGE];

static int next(void) { return (world_rank + 1) % world_size; }
static int previous(void) { return (world_rank + world_size - 1) % world_size; }

static void reset(void) {
    for (int i = 0; i < 2 * LARGE; i++) out[i] = i + world_rank;
    memset(in, 0, sizeof in);
}

static void check_status(const MPI_Status *status, int source, int tag, int count) {
    int got;
    OK(MPI_Get_count(status, MPI_INT, &got));
    CHECK_EQUAL(status->MPI_SOURCE, source);
    CHECK_EQUAL(status->MPI_TAG, tag);
    CHECK_EQUAL(got, count);
}

typedef int blocking_send(const void *, int, MPI_Datatype, int, int, MPI_Comm);
typedef int request_send(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);

static void send_in_mode(int mode, int count, MPI_Datatype type) {
    static blocking_send *const blocking[] = {MPI_Send, MPI_Ssend, MPI_Rsend, MPI_Bsend};
    static request_send *const others[] = {MPI_Isend,      MPI_Issend,    MPI_Irsend,
                                           MPI_Ibsend,     MPI_Send_init, MPI_Ssend_init,
                                           MPI_Rsend_init, MPI_Bsend_init};
    MPI_Request request = MPI_REQUEST_NULL;
    if (mode < 4) OK(blocking[mode](out, count, type, next(), mode, MPI_COMM_WORLD));
    if (mode >= 4) OK(others[mode - 4](out, count, type, next(), mode, MPI_COMM_WORLD, &request));
    if (mode >= 8) OK(MPI_Start(&request));
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    if (mode >= 8) OK(MPI_Request_free(&request));
}

static void all_send_modes(void) {
    static char buffer[2 * (sizeof out + MPI_BSEND_OVERHEAD)];
    OK(MPI_Buffer_attach(buffer, sizeof buffer));
    for (int turn = 0; turn < 12 * 3; turn++) {
        int mode = turn / 3, count = turn % 3 ? LARGE : 3, step = turn % 3 == 2 ? 2 : 1;
        MPI_Request request;
        MPI_Status status;
        reset();
        OK(MPI_Irecv(in, LARGE, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request));
        OK(MPI_Barrier(MPI_COMM_WORLD));
        send_in_mode(mode, count, step == 2 ? spaced_int() : MPI_INT);
        OK(MPI_Wait(&request, &status));
        check_status(&status, previous(), mode, count);
        for (int i = 0; i < count; i++) CHECK_EQUAL(in[i], step * i + previous());
    }
    void *address;
    int size;
    OK(MPI_Buffer_detach(&address, &size));
    CHECK(address == buffer && size == sizeof buffer);
}

static void a_buffered_send_needs_room_and_no_receive(void) {
    static char buffer[LARGE * sizeof(int) + MPI_BSEND_OVERHEAD];
    reset();
    FAILS(MPI_Bsend(out, 1, MPI_INT, next(), 0, MPI_COMM_WORLD), MPI_ERR_BUFFER, "no room");
    OK(MPI_Buffer_attach(buffer, sizeof buffer));
    FAILS(MPI_Buffer_attach(buffer, 1), MPI_ERR_BUFFER, "already");
    OK(MPI_Bsend(out, LARGE, MPI_INT, next(), 0, MPI_COMM_WORLD));
    FAILS(MPI_Bsend(out, LARGE, MPI_INT, next(), 0, MPI_COMM_WORLD), MPI_ERR_BUFFER, "no room");
    memset(out, 0, sizeof out);
    OK(MPI_Barrier(MPI_COMM_WORLD));
    OK(MPI_Recv(in, LARGE, spaced_int(), previous(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    CHECK(in[2 * LARGE - 2] == LARGE - 1 + previous() && in[1] == 0);
    void *address;
    int size;
    OK(MPI_Buffer_detach(&address, &size));
}

static void sendrecv(void) {
    MPI_Status status;
    reset();
    OK(MPI_Sendrecv(out, LARGE, MPI_INT, next(), 1, in, LARGE, MPI_INT, previous(), 1,
                    MPI_COMM_WORLD, &status));
    check_status(&status, previous(), 1, LARGE);
    CHECK_EQUAL(in[LARGE - 1], LARGE - 1 + previous());
    OK(MPI_Sendrecv_replace(out, LARGE, spaced_int(), next(), 2, MPI_ANY_SOURCE, 2, MPI_COMM_WORLD,
                            &status));
    check_status(&status, previous(), 2, LARGE);
    for (int i = 0; i < 2 * LARGE; i++) CHECK_EQUAL(out[i], i + (i % 2 ? world_rank : previous()));
}

static void the_null_process(void) {
    MPI_Status statuses[5];
    MPI_Request request;
    MPI_Message message;
    OK(MPI_Send(out, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD));
    OK(MPI_Send(NULL, 0, MPI_DATATYPE_NULL, MPI_PROC_NULL, 0, MPI_COMM_WORLD));
    OK(MPI_Bsend(out, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD));
    OK(MPI_Recv(in, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &statuses[0]));
    OK(MPI_Irecv(in, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &request));
    OK(MPI_Wait(&request, &statuses[1]));
    OK(MPI_Mprobe(MPI_PROC_NULL, 0, MPI_COMM_WORLD, &message, &statuses[2]));
    CHECK_EQUAL(message, MPI_MESSAGE_NO_PROC);
    OK(MPI_Mrecv(in, 1, MPI_INT, &message, &statuses[3]));
    CHECK_EQUAL(message, MPI_MESSAGE_NULL);
    OK(MPI_Sendrecv_replace(in, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_PROC_NULL, 0, MPI_COMM_WORLD,
                            &statuses[4]));
    for (int i = 0; i < 5; i++) check_status(&statuses[i], MPI_PROC_NULL, MPI_ANY_TAG, 0);
}

static void check_probes(const struct place *place) {
    int number = place->first + place->rank, flag, got;
    MPI_Status status;
    MPI_Message message;
    OK(MPI_Improbe(MPI_ANY_SOURCE, 5, place->comm, &flag, &message, &status));
    CHECK(!flag && message == MPI_MESSAGE_NULL);
    for (int peer = 0; peer < place->peers; peer++)
        OK(MPI_Send(&number, 1, MPI_INT, peer, 4, place->comm));
    for (int i = 0; i < place->peers; i++) {
        OK(MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, place->comm, &status));
        int source = status.MPI_SOURCE;
        OK(MPI_Mprobe(source, 4, place->comm, &message, &status));
        OK(MPI_Iprobe(source, 4, place->comm, &flag, MPI_STATUS_IGNORE));
        CHECK(!flag);
        OK(MPI_Mrecv(&got, 1, MPI_INT, &message, &status));
        check_status(&status, source, 4, 1);
        CHECK_EQUAL(got, place->first_peer + source);
    }
    OK(MPI_Barrier(place->comm));
}

static void probes(void) { on_all_communicators(check_probes); }

static void bad_messages(void) {
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Status status;
    MPI_Message message = MPI_MESSAGE_NULL;
    FAILS(MPI_Send(out, 1, MPI_INT, world_size, 0, world), MPI_ERR_RANK, "MPI_Send");
    FAILS(MPI_Send(out, 1, MPI_INT, MPI_ANY_SOURCE, 0, world), MPI_ERR_RANK, "destination");
    FAILS(MPI_Send(out, 1, MPI_INT, 0, MPI_ANY_TAG, world), MPI_ERR_TAG, "negative");
    FAILS(MPI_Send(out, -1, MPI_INT, 0, 0, world), MPI_ERR_COUNT, "");
    FAILS(MPI_Send(NULL, 1, MPI_INT, 0, 0, world), MPI_ERR_BUFFER, "");
    FAILS(MPI_Send(out, 1, MPI_DATATYPE_NULL, 0, 0, world), MPI_ERR_TYPE, "");
    FAILS(MPI_Send(out, 1, MPI_INT, 0, 0, MPI_COMM_NULL), MPI_ERR_COMM, "");
    FAILS(MPI_Recv(in, 1, MPI_INT, 0, -9, world, &status), MPI_ERR_TAG, "");
    FAILS(MPI_Irecv(in, 1, MPI_INT, 0, 0, world, NULL), MPI_ERR_ARG, "request");
    FAILS(MPI_Probe(world_size, 0, world, &status), MPI_ERR_RANK, "source");
    FAILS(MPI_Mrecv(in, 1, MPI_INT, &message, &status), MPI_ERR_REQUEST, "");
    OK(MPI_Send(out, 2, MPI_INT, next(), 3, world));
    FAILS(MPI_Recv(in, 1, MPI_INT, MPI_ANY_SOURCE, 3, world, &status), MPI_ERR_TRUNCATE, "8 bytes");
    check_status(&status, previous(), 3, 1);
}

const struct mpi_case point_cases[] = {
    {"all_send_modes", all_send_modes},
    {"a_buffered_send_needs_room_and_no_receive", a_buffered_send_needs_room_and_no_receive},
    {"sendrecv", sendrecv},
    {"the_null_process", the_null_process},
    {"probes", probes},
    {"bad_messages", bad_messages},
    {NULL, NULL},
};

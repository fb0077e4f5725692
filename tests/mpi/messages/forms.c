/* Nonblocking and persistent collectives, against the blocking ones. */
#include "cases.h"

#include <stddef.h>
#include <string.h>

enum { ROOM = 4 * MAX_RANKS * MAX_RANKS, ROUNDS = 2 };

static int out[ROOM], in[ROOM], expected[ROUNDS][ROOM];
static int twos[MAX_RANKS], spread[MAX_RANKS], spread_bytes[MAX_RANKS];
static MPI_Datatype types[MAX_RANKS];

static void reset(int round) {
    for (int i = 0; i < ROOM; i++) {
        out[i] = 10000 * round + 1000 * world_rank + i;
        in[i] = -out[i];
    }
}

static void finish(MPI_Request *request, int round) {
    OK(MPI_Wait(request, MPI_STATUS_IGNORE));
    CHECK(memcmp(in, expected[round], sizeof in) == 0);
}

static void run_persistent(MPI_Request *request) {
    for (int round = 0; round < ROUNDS; round++) {
        reset(round);
        OK(MPI_Start(request));
        finish(request, round);
    }
    OK(MPI_Request_free(request));
}

/* The arguments after the names are those that all three forms have. */
#define IN_ALL_FORMS(blocking, nonblocking, ...)                                                   \
    do {                                                                                           \
        MPI_Request request;                                                                       \
        for (int round = 0; round < ROUNDS; round++) {                                             \
            reset(round);                                                                          \
            OK(blocking(__VA_ARGS__));                                                             \
            memcpy(expected[round], in, sizeof in);                                                \
        }                                                                                          \
        reset(0);                                                                                  \
        OK(nonblocking(__VA_ARGS__, &request));                                                    \
        finish(&request, 0);                                                                       \
        OK(blocking##_init(__VA_ARGS__, MPI_INFO_NULL, &request));                                 \
        run_persistent(&request);                                                                  \
    } while (0)

static void make_arrays(void) {
    for (int i = 0; i < MAX_RANKS; i++) {
        twos[i] = 2;
        spread[i] = 5 * (MAX_RANKS - 1 - i);
        spread_bytes[i] = spread[i] * (int)sizeof(int);
        types[i] = i % 2 ? spaced_int() : MPI_INT;
    }
}

static void check_rooted(const struct place *place, int root) {
    MPI_Comm comm = place->comm;
    MPI_Datatype spaced = spaced_int();
    IN_ALL_FORMS(MPI_Bcast, MPI_Ibcast, in, 3, MPI_INT, root, comm);
    IN_ALL_FORMS(MPI_Gather, MPI_Igather, out, 2, spaced, in, 2, MPI_INT, root, comm);
    IN_ALL_FORMS(MPI_Gatherv, MPI_Igatherv, out, 2, MPI_INT, in, twos, spread, spaced, root, comm);
    IN_ALL_FORMS(MPI_Scatter, MPI_Iscatter, out, 2, spaced, in, 2, MPI_INT, root, comm);
    IN_ALL_FORMS(MPI_Scatterv, MPI_Iscatterv, out, twos, spread, MPI_INT, in, 2, spaced, root,
                 comm);
    IN_ALL_FORMS(MPI_Reduce, MPI_Ireduce, out, in, 3, MPI_INT, MPI_SUM, root, comm);
}

static void check_forms(const struct place *place) {
    MPI_Comm comm = place->comm;
    MPI_Datatype spaced = spaced_int();
    int shares[MAX_RANKS] = {0};
    shares[place->size - 1] = 3;
    for_all_roots(place, check_rooted);
    IN_ALL_FORMS(MPI_Barrier, MPI_Ibarrier, comm);
    IN_ALL_FORMS(MPI_Allgather, MPI_Iallgather, out, 2, MPI_INT, in, 2, MPI_INT, comm);
    IN_ALL_FORMS(MPI_Allgatherv, MPI_Iallgatherv, out, 2, MPI_INT, in, twos, spread, spaced, comm);
    IN_ALL_FORMS(MPI_Alltoall, MPI_Ialltoall, out, 2, MPI_INT, in, 2, MPI_INT, comm);
    IN_ALL_FORMS(MPI_Alltoallv, MPI_Ialltoallv, out, twos, spread, MPI_INT, in, twos, spread,
                 spaced, comm);
    IN_ALL_FORMS(MPI_Alltoallw, MPI_Ialltoallw, out, twos, spread_bytes, types, in, twos,
                 spread_bytes, types, comm);
    IN_ALL_FORMS(MPI_Allreduce, MPI_Iallreduce, out, in, 3, MPI_INT, MPI_MAX, comm);
    IN_ALL_FORMS(MPI_Reduce_scatter, MPI_Ireduce_scatter, out, in, shares, spaced, MPI_SUM, comm);
    IN_ALL_FORMS(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, out, in, place->peers,
                 MPI_INT, MPI_SUM, comm);
    if (place->is_inter) return;
    IN_ALL_FORMS(MPI_Scan, MPI_Iscan, out, in, 3, MPI_INT, MPI_SUM, comm);
    IN_ALL_FORMS(MPI_Exscan, MPI_Iexscan, MPI_IN_PLACE, in, 3, spaced, MPI_SUM, comm);
    IN_ALL_FORMS(MPI_Alltoall, MPI_Ialltoall, MPI_IN_PLACE, 0, MPI_INT, in, 2, MPI_INT, comm);
}

static void all_forms_agree(void) {
    make_arrays();
    on_all_communicators(check_forms);
}

/* Block b, of two ints at in[starts[b] * step], comes from the neighbor on that side. It is that
 * rank's block for the other side, or its only one if `sent_starts` is null. */
static void check_neighbors(MPI_Comm grid, const int *starts, int step, const int *sent_starts) {
    int axes;
    OK(MPI_Cartdim_get(grid, &axes));
    for (int block = 0; block < 2 * axes; block++) {
        int neighbors[2], place = starts[block] * step;
        OK(MPI_Cart_shift(grid, block / 2, 1, &neighbors[0], &neighbors[1]));
        int neighbor = neighbors[block % 2], index = sent_starts ? sent_starts[block ^ 1] : 0;
        int sent = out[index] + 1000 * (neighbor - world_rank);
        CHECK_EQUAL(in[place], neighbor == MPI_PROC_NULL ? -out[place] : sent);
    }
}

static void check_grid(int axes, const int *lengths, const int *periods) {
    static const int even[] = {0, 2, 4, 6, 8, 10};
    MPI_Aint addresses[MAX_RANKS], offsets[MAX_RANKS];
    MPI_Comm grid;
    OK(MPI_Cart_create(MPI_COMM_WORLD, axes, lengths, periods, 0, &grid));
    if (grid == MPI_COMM_NULL) return;
    for (int i = 0; i < MAX_RANKS; i++) {
        OK(MPI_Get_address(&in[spread[i]], &addresses[i]));
        offsets[i] = spread_bytes[i];
    }
    MPI_Datatype spaced = spaced_int();
    IN_ALL_FORMS(MPI_Neighbor_allgather, MPI_Ineighbor_allgather, out, 2, MPI_INT, in, 2, spaced,
                 grid);
    check_neighbors(grid, even, 2, NULL);
    IN_ALL_FORMS(MPI_Neighbor_allgatherv, MPI_Ineighbor_allgatherv, out, 2, spaced, in, twos,
                 spread, MPI_INT, grid);
    check_neighbors(grid, spread, 1, NULL);
    IN_ALL_FORMS(MPI_Neighbor_alltoall, MPI_Ineighbor_alltoall, out, 2, MPI_INT, in, 2, MPI_INT,
                 grid);
    check_neighbors(grid, even, 1, even);
    IN_ALL_FORMS(MPI_Neighbor_alltoallv, MPI_Ineighbor_alltoallv, out, twos, spread, MPI_INT, in,
                 twos, even, spaced, grid);
    check_neighbors(grid, even, 2, spread);
    IN_ALL_FORMS(MPI_Neighbor_alltoallw, MPI_Ineighbor_alltoallw, out, twos, offsets, types,
                 MPI_BOTTOM, twos, addresses, types, grid);
    check_neighbors(grid, spread, 1, spread);
    OK(MPI_Comm_free(&grid));
}

/* On a periodic axis of length 1 or 2, both neighbors are one rank. */
static void neighborhoods(void) {
    make_arrays();
    check_grid(0, NULL, NULL);
    for (int periodic = 0; periodic < 2; periodic++) {
        check_grid(1, &world_size, &periodic);
        check_grid(3, (int[]){2, 1, world_size / 2}, (int[]){periodic, 1, 1});
        check_grid(2, (int[]){1, 1}, (int[]){periodic, 1});
    }
}

static void add_pairs(void *first, void *second, int *count, MPI_Datatype *type) {
    int size = 0;
    OK(MPI_Type_size(*type, &size));
    CHECK_EQUAL(size, 2 * sizeof(int));
    for (int i = 0; i < 2 * *count; i++) ((int *)second)[i] += ((int *)first)[i];
}

/* The type goes once the last reduction has no more use for it. */
static void reductions_outlive_their_objects(void) {
    MPI_Comm comm;
    MPI_Datatype pair, stale;
    MPI_Op op;
    MPI_Request requests[2];
    int size;
    OK(MPI_Comm_dup(MPI_COMM_WORLD, &comm));
    OK(MPI_Type_contiguous(2, MPI_INT, &pair));
    OK(MPI_Type_commit(&pair));
    OK(MPI_Op_create(add_pairs, true, &op));
    reset(0);
    OK(MPI_Scan_init(out, &in[0], 1, pair, op, comm, MPI_INFO_NULL, &requests[0]));
    OK(MPI_Iallreduce(out, &in[2], 1, pair, op, comm, &requests[1]));
    stale = pair;
    OK(MPI_Op_free(&op));
    OK(MPI_Type_free(&pair));
    OK(MPI_Comm_free(&comm));
    for (int round = 0; round < ROUNDS; round++) {
        OK(MPI_Start(&requests[0]));
        OK(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE));
        CHECK_EQUAL(in[0], 1000 * world_rank * (world_rank + 1) / 2);
        CHECK_EQUAL(in[2], 1000 * world_size * (world_size - 1) / 2);
    }
    OK(MPI_Request_free(&requests[0]));
    FAILS(MPI_Type_size(stale, &size), MPI_ERR_TYPE, "");
}

/* MPI_Startall may mix them with messages, in any order. */
static void persistent_collectives_start_together(void) {
    enum { COUNT = 4 };
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Request made[COUNT], requests[COUNT];
    OK(MPI_Allreduce_init(out, &in[0], 1, MPI_INT, MPI_MAX, world, MPI_INFO_NULL, &made[0]));
    OK(MPI_Bcast_init(&in[1], 1, MPI_INT, 1, world, MPI_INFO_NULL, &made[1]));
    OK(MPI_Send_init(out, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &made[2]));
    OK(MPI_Recv_init(&in[2], 1, MPI_INT, 0, 0, MPI_COMM_SELF, &made[3]));
    for (int i = 0; i < COUNT; i++) requests[i] = made[(i + world_rank) % COUNT];
    OK(MPI_Waitall(COUNT, requests, MPI_STATUSES_IGNORE));
    reset(0);
    OK(MPI_Startall(COUNT, requests));
    FAILS(MPI_Start(&made[0]), MPI_ERR_REQUEST, "active already");
    FAILS(MPI_Cancel(&made[0]), MPI_ERR_REQUEST, "cannot be cancelled");
    OK(MPI_Waitall(COUNT, requests, MPI_STATUSES_IGNORE));
    CHECK(in[0] == 1000 * (world_size - 1) && in[1] == -1001 && in[2] == out[0]);
    for (int i = 0; i < COUNT; i++) OK(MPI_Request_free(&requests[i]));
}

static void bad_forms(void) {
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Request request = 0;
    FAILS(MPI_Ibarrier(world, NULL), MPI_ERR_ARG, "request");
    FAILS(MPI_Iallreduce(out, in, 1, MPI_INT, MPI_SUM, world, NULL), MPI_ERR_ARG, "request");
    FAILS(MPI_Iallreduce(out, in, 1, MPI_INT, MPI_REPLACE, world, &request), MPI_ERR_OP, "");
    CHECK_EQUAL(request, MPI_REQUEST_NULL);
    FAILS(MPI_Iscan(out, in, 1, MPI_INT, MPI_SUM, MPI_COMM_NULL, &request), MPI_ERR_COMM,
          "MPI_Iscan");
    FAILS(MPI_Barrier_init(world, (MPI_Info)MPI_COMM_WORLD, &request), MPI_ERR_INFO,
          "MPI_Barrier_init");
    FAILS(MPI_Bcast_init(in, 1, MPI_INT, -9, world, MPI_INFO_NULL, &request), MPI_ERR_ROOT, "-9");
    FAILS(MPI_Ireduce_scatter(out, in, NULL, MPI_INT, MPI_SUM, world, &request), MPI_ERR_ARG,
          "recvcounts");
    FAILS(MPI_Neighbor_alltoall(out, 1, MPI_INT, in, 1, MPI_INT, world), MPI_ERR_TOPOLOGY, "");
    FAILS(MPI_Allgather(&in[world_rank], 1, MPI_INT, in, 1, MPI_INT, world), MPI_ERR_BUFFER,
          "same");
    OK(MPI_Ialltoall(out, 2, MPI_INT, in, 1, MPI_INT, world, &request));
    FAILS(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE, "");
}

const struct mpi_case form_cases[] = {
    {"all_forms_agree", all_forms_agree},
    {"neighborhoods", neighborhoods},
    {"reductions_outlive_their_objects", reductions_outlive_their_objects},
    {"persistent_collectives_start_together", persistent_collectives_start_together},
    {"bad_forms", bad_forms},
    {NULL, NULL},
};

/* Groups, communicators of both kinds, and Cartesian topologies. */
#include <stddef.h>

#include "mpi/cases.h"

/* The members' world ranks, each plus one, as decimal digits. Frees the group. */
static int digits_of(MPI_Group group) {
    MPI_Group world;
    int size = 0;
    int ranks[] = {0, 1, 2, 3};
    int members[4];
    OK(MPI_Comm_group(MPI_COMM_WORLD, &world));
    OK(MPI_Group_size(group, &size));
    OK(MPI_Group_translate_ranks(group, size, ranks, world, members));
    int digits = 0;
    for (int i = 0; i < size; i++) digits = digits * 10 + members[i] + 1;
    OK(MPI_Group_free(&world));
    OK(MPI_Group_free(&group));
    return digits;
}

static int local_digits(MPI_Comm comm) {
    MPI_Group group;
    OK(MPI_Comm_group(comm, &group));
    return digits_of(group);
}

static int remote_digits(MPI_Comm comm) {
    MPI_Group group;
    OK(MPI_Comm_remote_group(comm, &group));
    return digits_of(group);
}

static MPI_Group pick(int count, const int *ranks) {
    MPI_Group world;
    MPI_Group group;
    OK(MPI_Comm_group(MPI_COMM_WORLD, &world));
    OK(MPI_Group_incl(world, count, ranks, &group));
    OK(MPI_Group_free(&world));
    return group;
}

static void groups(void) {
    MPI_Group first = pick(3, (int[]){3, 0, 2});
    MPI_Group second = pick(3, (int[]){2, 1, 3});
    MPI_Group made;
    OK(MPI_Group_union(first, second, &made));
    CHECK_EQUAL(digits_of(made), 4132);
    OK(MPI_Group_intersection(first, second, &made));
    CHECK_EQUAL(digits_of(made), 43);
    OK(MPI_Group_difference(first, first, &made));
    CHECK_EQUAL(made, MPI_GROUP_EMPTY);
    OK(MPI_Group_excl(first, 1, (int[]){1}, &made));
    CHECK_EQUAL(digits_of(made), 43);
    OK(MPI_Group_range_excl(first, 1, (int[][3]){{0, 2, 2}}, &made));
    CHECK_EQUAL(digits_of(made), 1);
    OK(MPI_Group_range_incl(first, 1, (int[][3]){{2, 0, -1}}, &made));
    int result = 0;
    OK(MPI_Group_compare(first, made, &result));
    CHECK_EQUAL(result, MPI_SIMILAR);
    CHECK_EQUAL(digits_of(made), 314);
    OK(MPI_Group_compare(first, second, &result));
    CHECK_EQUAL(result, MPI_UNEQUAL);
    OK(MPI_Group_rank(first, &result));
    CHECK_EQUAL(result, ((int[]){1, MPI_UNDEFINED, 2, 0})[world_rank]);
    FAILS(MPI_Group_incl(first, 2, (int[]){1, 1}, &made), MPI_ERR_RANK, "twice");
    FAILS(MPI_Group_incl(first, 1, (int[]){3}, &made), MPI_ERR_RANK, "no rank 3");
    FAILS(MPI_Group_range_incl(first, 1, (int[][3]){{0, 2, 0}}, &made), MPI_ERR_ARG, "stride");
    OK(MPI_Group_free(&first));
    OK(MPI_Group_free(&second));
}

static void splitting(void) {
    MPI_Comm comm;
    int result = 0;
    OK(MPI_Comm_split(MPI_COMM_WORLD, 7, -world_rank, &comm));
    CHECK_EQUAL(local_digits(comm), 4321);
    OK(MPI_Comm_compare(comm, MPI_COMM_WORLD, &result));
    CHECK_EQUAL(result, MPI_SIMILAR);
    OK(MPI_Comm_free(&comm));
    OK(MPI_Comm_dup(MPI_COMM_WORLD, &comm));
    OK(MPI_Comm_compare(comm, MPI_COMM_WORLD, &result));
    CHECK_EQUAL(result, MPI_CONGRUENT);
    /* A message that nobody receives must not keep the communicator, or reach a later one. */
    OK(MPI_Send(&result, 1, MPI_INT, next_rank(), 0, comm));
    OK(MPI_Comm_free(&comm));
    OK(MPI_Comm_split(MPI_COMM_WORLD, world_rank == 1 ? MPI_UNDEFINED : 0, 0, &comm));
    CHECK(world_rank == 1 ? comm == MPI_COMM_NULL : local_digits(comm) == 134);
    if (comm != MPI_COMM_NULL) {
        OK(MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &result, MPI_STATUS_IGNORE));
        CHECK(!result);
        OK(MPI_Comm_free(&comm));
    }
    FAILS(MPI_Comm_split(MPI_COMM_WORLD, -5, 0, &comm), MPI_ERR_ARG, "color");
    comm = MPI_COMM_WORLD;
    FAILS(MPI_Comm_free(&comm), MPI_ERR_COMM, "predefined");
}

static void from_groups(void) {
    MPI_Group half = pick(2, world_rank % 2 ? (int[]){3, 1} : (int[]){2, 0});
    MPI_Comm comm;
    OK(MPI_Comm_create(MPI_COMM_WORLD, half, &comm));
    CHECK_EQUAL(local_digits(comm), world_rank % 2 ? 42 : 31);
    OK(MPI_Comm_free(&comm));
    if (world_rank % 2) {
        OK(MPI_Comm_create_group(MPI_COMM_WORLD, half, 5, &comm));
        CHECK_EQUAL(local_digits(comm), 42);
        OK(MPI_Comm_free(&comm));
    }
    FAILS(MPI_Comm_create(MPI_COMM_SELF, half, &comm), MPI_ERR_GROUP, "not in the communicator");
    OK(MPI_Group_free(&half));
}

enum { LEADERS_TAG = 9 };

/* Rank 2 on one side, and ranks 3, 1, 0 on the other, led by the middle one. */
static MPI_Comm uneven_intercomm(void) {
    bool is_alone = world_rank == 2;
    MPI_Comm side;
    MPI_Comm inter;
    OK(MPI_Comm_split(MPI_COMM_WORLD, is_alone, -world_rank, &side));
    OK(MPI_Intercomm_create(side, is_alone ? 0 : 1, MPI_COMM_WORLD, is_alone ? 1 : 2, LEADERS_TAG,
                            &inter));
    OK(MPI_Comm_free(&side));
    return inter;
}

static void intercommunicators(void) {
    bool is_alone = world_rank == 2;
    MPI_Comm inter = uneven_intercomm();
    MPI_Comm made;
    OK(MPI_Comm_dup(inter, &made));
    CHECK_EQUAL(local_digits(made), is_alone ? 3 : 421);
    CHECK_EQUAL(remote_digits(made), is_alone ? 421 : 3);
    int value = world_rank;
    if (!is_alone) OK(MPI_Send(&value, 1, MPI_INT, 0, 0, made));
    for (int i = 0; is_alone && i < 3; i++) {
        OK(MPI_Recv(&value, 1, MPI_INT, i, 0, made, MPI_STATUS_IGNORE));
        CHECK_EQUAL(value, ((int[]){3, 1, 0})[i]);
    }
    OK(MPI_Comm_free(&made));
    for (int alone_is_high = 0; alone_is_high < 2; alone_is_high++) {
        OK(MPI_Intercomm_merge(inter, is_alone == alone_is_high, &made));
        CHECK_EQUAL(local_digits(made), alone_is_high ? 4213 : 3421);
        OK(MPI_Comm_free(&made));
    }
    OK(MPI_Comm_split(inter, world_rank == 1, world_rank, &made));
    CHECK(world_rank == 1 ? made == MPI_COMM_NULL : remote_digits(made) == (is_alone ? 14 : 3));
    if (made != MPI_COMM_NULL) OK(MPI_Comm_free(&made));
    MPI_Win window;
    FAILS(MPI_Win_create_dynamic(MPI_INFO_NULL, inter, &window), MPI_ERR_COMM, "intercomm");
    OK(MPI_Comm_free(&inter));
    /* Only the leader sees the bad argument, and the others must not wait for it. */
    FAILS(MPI_Intercomm_create(MPI_COMM_WORLD, 0, MPI_COMM_WORLD, 4, 0, &made), MPI_ERR_RANK, "");
    FAILS(MPI_Intercomm_create(MPI_COMM_WORLD, 0, MPI_COMM_WORLD, 0, 0, &made), MPI_ERR_COMM, "");
}

/* Makes communicators and runs collectives in every way that sends messages of the library's own.
 */
static void cause_own_traffic(MPI_Comm inter) {
    MPI_Comm made = uneven_intercomm();
    OK(MPI_Comm_free(&made));
    MPI_Group all = pick(4, (int[]){3, 2, 1, 0});
    OK(MPI_Comm_create_group(MPI_COMM_WORLD, all, LEADERS_TAG, &made));
    OK(MPI_Group_free(&all));
    OK(MPI_Comm_free(&made));
    OK(MPI_Intercomm_merge(inter, 0, &made));
    OK(MPI_Comm_free(&made));
    OK(MPI_Comm_split(inter, 0, 0, &made));
    OK(MPI_Comm_free(&made));
    bool is_alone = world_rank == 2;
    int values[4];
    OK(MPI_Allreduce(&world_rank, values, 1, MPI_INT, MPI_SUM, inter));
    CHECK_EQUAL(values[0], is_alone ? 4 : 2);
    OK(MPI_Bcast(values, 1, MPI_INT, is_alone ? MPI_ROOT : 0, inter));
    CHECK_EQUAL(values[0], 4);
    OK(MPI_Allgather(&world_rank, 1, MPI_INT, values, 1, MPI_INT, inter));
    CHECK_EQUAL(values[0], is_alone ? 3 : 2);
    OK(MPI_Scan(&world_rank, values, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD));
    CHECK_EQUAL(values[0], world_rank);
}

static void receives_miss_own_traffic(void) {
    MPI_Comm inter = uneven_intercomm();
    int unused[3][16];
    MPI_Request requests[3];
    MPI_Status statuses[3];
    OK(MPI_Irecv(unused[0], 16, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD,
                 &requests[0]));
    OK(MPI_Irecv(unused[1], 16, MPI_INT, MPI_ANY_SOURCE, LEADERS_TAG, MPI_COMM_WORLD,
                 &requests[1]));
    OK(MPI_Irecv(unused[2], 16, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, inter, &requests[2]));
    cause_own_traffic(inter);
    for (int i = 0; i < 3; i++) OK(MPI_Cancel(&requests[i]));
    OK(MPI_Waitall(3, requests, statuses));
    for (int i = 0; i < 3; i++) {
        int was_cancelled = 0;
        OK(MPI_Test_cancelled(&statuses[i], &was_cancelled));
        CHECK(was_cancelled);
    }
    OK(MPI_Comm_free(&inter));
}

static void own_traffic_leaves_messages(void) {
    MPI_Comm inter = uneven_intercomm();
    MPI_Request requests[4];
    for (int rank = 0; rank < 4; rank++)
        OK(MPI_Isend(&world_rank, 1, MPI_INT, rank, LEADERS_TAG, MPI_COMM_WORLD, &requests[rank]));
    cause_own_traffic(inter);
    for (int rank = 0, value = -1; rank < 4; rank++) {
        OK(MPI_Recv(&value, 1, MPI_INT, rank, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
        CHECK_EQUAL(value, rank);
    }
    OK(MPI_Waitall(4, requests, MPI_STATUSES_IGNORE));
    OK(MPI_Comm_free(&inter));
}

static void dimensions(void) {
    int dims[3] = {0};
    OK(MPI_Dims_create(72, 2, dims));
    CHECK(dims[0] == 9 && dims[1] == 8);
    int partial[] = {0, 3, 0};
    OK(MPI_Dims_create(42, 3, partial));
    CHECK(partial[0] == 7 && partial[1] == 3 && partial[2] == 2);
    int prime[3] = {0};
    OK(MPI_Dims_create(2147483647, 3, prime));
    CHECK(prime[0] == 2147483647 && prime[1] == 1 && prime[2] == 1);
    FAILS(MPI_Dims_create(7, 3, (int[]){0, 3, 0}), MPI_ERR_DIMS, "does not fit");
    FAILS(MPI_Dims_create(8, 2, (int[]){2, 2}), MPI_ERR_DIMS, "multiply");
}

static void grids(void) {
    MPI_Comm made;
    MPI_Comm grid;
    int from = 0;
    int to = 0;
    OK(MPI_Cart_create(MPI_COMM_WORLD, 2, (int[]){2, 2}, (int[]){0, 1}, 1, &made));
    OK(MPI_Comm_dup(made, &grid));
    OK(MPI_Comm_free(&made));
    int coords[2];
    OK(MPI_Cart_coords(grid, 2, 2, coords));
    CHECK(coords[0] == 1 && coords[1] == 0);
    OK(MPI_Cart_rank(grid, (int[]){1, -3}, &to));
    CHECK_EQUAL(to, 3);
    FAILS(MPI_Cart_rank(grid, (int[]){2, 0}, &to), MPI_ERR_ARG, "coords[0]");
    OK(MPI_Cart_shift(grid, 0, 1, &from, &to));
    CHECK_EQUAL(from, world_rank < 2 ? MPI_PROC_NULL : world_rank - 2);
    CHECK_EQUAL(to, world_rank < 2 ? world_rank + 2 : MPI_PROC_NULL);
    OK(MPI_Cart_shift(grid, 1, -1, &from, &to));
    CHECK(from == (world_rank ^ 1) && to == from);
    OK(MPI_Cart_sub(grid, (int[]){1, 0}, &made));
    CHECK_EQUAL(local_digits(made), world_rank % 2 ? 24 : 13);
    int period = -1;
    OK(MPI_Cart_get(made, 1, &to, &period, coords));
    CHECK(to == 2 && period == 0 && coords[0] == world_rank / 2);
    OK(MPI_Comm_free(&made));
    OK(MPI_Comm_free(&grid));
    FAILS(MPI_Cartdim_get(MPI_COMM_WORLD, &to), MPI_ERR_TOPOLOGY, "not Cartesian");
    OK(MPI_Cart_create(MPI_COMM_WORLD, 1, (int[]){3}, (int[]){0}, 0, &made));
    CHECK_EQUAL(made == MPI_COMM_NULL, world_rank == 3);
    if (made != MPI_COMM_NULL) OK(MPI_Comm_free(&made));
}

const struct mpi_case communicator_cases[] = {
    {"groups", groups},
    {"splitting", splitting},
    {"from_groups", from_groups},
    {"intercommunicators", intercommunicators},
    {"receives_miss_own_traffic", receives_miss_own_traffic},
    {"own_traffic_leaves_messages", own_traffic_leaves_messages},
    {"dimensions", dimensions},
    {"grids", grids},
    {NULL, NULL}};

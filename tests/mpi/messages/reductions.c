/* Reductions. The user's operation joins strings of digits, so any wrong order shows. */
#include "cases.h"

#include <stddef.h>

/* The datatype covers `digits` alone. */
struct item {
    long gap;
    long digits;
};

static MPI_Datatype item_type;
static MPI_Op join_op;

static void join(void *in, void *inout, int *count, MPI_Datatype *type) {
    CHECK_EQUAL(*type, item_type);
    const struct item *first = in;
    struct item *second = inout;
    for (int i = 0; i < *count; i++) {
        long shifted = first[i].digits;
        for (long rest = second[i].digits; rest > 0; rest /= 10) shifted *= 10;
        second[i].digits += shifted;
    }
}

static long digit(int number, int index) { return 1 + (number + index) % 9; }

static long joined(int first, int count, int index) {
    long digits = 0;
    for (int i = 0; i < count; i++) digits = 10 * digits + digit(first + i, index);
    return digits;
}

enum { ITEMS = MAX_RANKS * MAX_RANKS };
static struct item out[ITEMS], in[ITEMS];

static void reset(const struct place *place) {
    for (int i = 0; i < ITEMS; i++)
        in[i] = out[i] = (struct item){-1, digit(place->first + place->rank, i)};
}

static void check_result(const struct place *place, int first_index, int count) {
    for (int i = 0; i < count; i++) {
        CHECK_EQUAL(in[i].digits, joined(place->first_peer, place->peers, first_index + i));
        CHECK_EQUAL(in[i].gap, -1);
    }
    reset(place);
}

static void check_reduce(const struct place *place, int root) {
    bool in_place = root % 2 && root == place->rank && !place->is_inter;
    reset(place);
    OK(MPI_Reduce(in_place ? MPI_IN_PLACE : out, in, 3, item_type, join_op, root, place->comm));
    if (is_root(place, root)) check_result(place, 0, 3);
}

static void check_user_operation(const struct place *place) {
    for_all_roots(place, check_reduce);
    for (int turn = 0; turn < 2 - place->is_inter; turn++) {
        const void *source = turn ? MPI_IN_PLACE : out;
        int counts[MAX_RANKS] = {0};
        counts[place->size - 1] = 2;
        counts[0]++;
        reset(place);
        OK(MPI_Allreduce(source, in, 3, item_type, join_op, place->comm));
        check_result(place, 0, 3);
        OK(MPI_Reduce_scatter(source, in, counts, item_type, join_op, place->comm));
        check_result(place, place->rank > 0, counts[place->rank]);
        OK(MPI_Reduce_scatter_block(source, in, place->peers, item_type, join_op, place->comm));
        check_result(place, place->rank * place->peers, place->peers);
        if (place->is_inter) return;
        OK(MPI_Scan(source, in, 2, item_type, join_op, place->comm));
        CHECK_EQUAL(in[1].digits, joined(place->first, place->rank + 1, 1));
        reset(place);
        OK(MPI_Exscan(source, in, 2, item_type, join_op, place->comm));
        if (place->rank > 0) CHECK_EQUAL(in[1].digits, joined(place->first, place->rank, 1));
    }
}

/* Rank 0 is blocked in a receive that only ranks with finished collectives can satisfy. */
static void check_pending(const struct place *place) {
    enum { PENDING = 4 };
    MPI_Request requests[PENDING + 2];
    int number = place->first + place->rank, greatest;
    reset(place);
    for (int i = 0; i < PENDING; i++)
        OK(MPI_Iallreduce(&out[i], &in[i], 1, item_type, join_op, place->comm, &requests[i]));
    OK(MPI_Ibarrier(place->comm, &requests[PENDING]));
    OK(MPI_Iallreduce(&number, &greatest, 1, MPI_INT, MPI_MAX, place->comm,
                      &requests[PENDING + 1]));
    bool is_shared = place->comm != MPI_COMM_SELF;
    if (is_shared && world_rank == 0)
        OK(MPI_Recv(NULL, 0, MPI_INT, world_size - 1, 8, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    OK(MPI_Waitall(PENDING + 2, requests, MPI_STATUSES_IGNORE));
    if (is_shared && world_rank == world_size - 1)
        OK(MPI_Send(NULL, 0, MPI_INT, 0, 8, MPI_COMM_WORLD));
    check_result(place, 0, PENDING);
    CHECK_EQUAL(greatest, place->first_peer + place->peers - 1);
}

static void with_join(void (*check)(const struct place *place)) {
    MPI_Datatype digits;
    MPI_Aint offset = offsetof(struct item, digits);
    OK(MPI_Type_create_hindexed_block(1, 1, &offset, MPI_LONG, &digits));
    OK(MPI_Type_create_resized(digits, 0, sizeof(struct item), &item_type));
    OK(MPI_Type_commit(&item_type));
    OK(MPI_Op_create(join, false, &join_op));
    on_all_communicators(check);
    OK(MPI_Op_free(&join_op));
    OK(MPI_Type_free(&item_type));
    OK(MPI_Type_free(&digits));
}

static void user_operations(void) { with_join(check_user_operation); }
static void pending_collectives_progress_in_other_calls(void) { with_join(check_pending); }

static void predefined_operations(void) {
    struct {
        double value;
        int index;
    } pairs[2] = {{world_rank % 3, world_rank}, {-world_rank, world_rank}}, best[2];
    OK(MPI_Allreduce(pairs, best, 2, MPI_DOUBLE_INT, MPI_MAXLOC, MPI_COMM_WORLD));
    CHECK(best[0].index == 2 && best[1].index == 0);
    OK(MPI_Reduce(pairs, best, 2, MPI_DOUBLE_INT, MPI_MINLOC, 1, MPI_COMM_WORLD));
    CHECK(world_rank != 1 || (best[0].index == 0 && best[1].index == world_size - 1));
}

static void bad_reductions(void) {
    MPI_Comm world = MPI_COMM_WORLD;
    double one = 1, sums[2] = {0};
    FAILS(MPI_Allreduce(&one, sums, 1, MPI_DOUBLE, MPI_BAND, world), MPI_ERR_OP, "");
    FAILS(MPI_Scan(&one, sums, 1, MPI_DOUBLE, MPI_OP_NULL, world), MPI_ERR_OP, "");
    FAILS(MPI_Allreduce(sums, sums, 1, MPI_DOUBLE, MPI_SUM, world), MPI_ERR_BUFFER, "MPI_IN_PLACE");
    FAILS(MPI_Exscan(sums, sums, 1, MPI_DOUBLE, MPI_SUM, world), MPI_ERR_BUFFER, "MPI_IN_PLACE");
    FAILS(MPI_Reduce_local(sums, sums, 1, MPI_DOUBLE, MPI_SUM), MPI_ERR_BUFFER, "");
    if (world_rank > 0) OK(MPI_Reduce(&one, NULL, 1, MPI_DOUBLE, MPI_SUM, 0, world));
    if (world_rank == 0)
        FAILS(MPI_Reduce(MPI_IN_PLACE, sums, 2, MPI_DOUBLE, MPI_SUM, 0, world), MPI_ERR_COUNT,
              "disagree");
    FAILS(MPI_Reduce(&one, sums, 1, MPI_DOUBLE, MPI_SUM, -7, world), MPI_ERR_ROOT, "-7");
    FAILS(MPI_Reduce_scatter_block(&one, sums, -1, MPI_DOUBLE, MPI_SUM, world), MPI_ERR_COUNT, "");
    FAILS(MPI_Allreduce(MPI_IN_PLACE, sums, 1 + world_rank % 2, MPI_DOUBLE, MPI_SUM, world),
          MPI_ERR_NOT_SAME, "disagree");
}

const struct mpi_case reduction_cases[] = {
    {"user_operations", user_operations},
    {"pending_collectives_progress_in_other_calls", pending_collectives_progress_in_other_calls},
    {"predefined_operations", predefined_operations},
    {"bad_reductions", bad_reductions},
    {NULL, NULL},
};

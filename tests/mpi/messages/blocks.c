/* The collectives that move data unchanged. Odd ranks use a type with gaps where they may. */
#include "cases.h"

#include <stddef.h>
#include <string.h>

enum { LARGE = 25000 };

static int out[2 * MAX_RANKS], in[2 * MAX_RANKS * LARGE];
static int ones[MAX_RANKS], reversed[MAX_RANKS];

static int step(void) { return 1 + world_rank % 2; }
static MPI_Datatype own_type(void) { return world_rank % 2 ? spaced_int() : MPI_INT; }
static int number_of(const struct place *place) { return place->first + place->rank; }

/* out[i] tells its sender and i. */
static void reset(const struct place *place) {
    memset(in, -1, sizeof out);
    for (int i = 0; i < place->peers; i++) {
        out[i] = 100 * number_of(place) + i;
        ones[i] = 1;
        reversed[i] = place->peers - 1 - i;
    }
}

static void check_gathered(const struct place *place, int index, bool is_reversed) {
    for (int i = 0; i < place->peers; i++)
        CHECK_EQUAL(in[step() * (is_reversed ? reversed[i] : i)],
                    100 * (place->first_peer + i) + index);
    CHECK(step() == 1 || in[1] == -1);
    reset(place);
}

static void check_rooted(const struct place *place, int root) {
    MPI_Comm comm = place->comm;
    int from_root = 100 * (place->first_peer + root);
    reset(place);
    OK(MPI_Gather(out, 1, MPI_INT, in, 1, own_type(), root, comm));
    if (is_root(place, root)) check_gathered(place, 0, false);
    bool in_place = is_root(place, root) && !place->is_inter;
    if (in_place) in[step() * reversed[root]] = out[0];
    OK(MPI_Gatherv(in_place ? MPI_IN_PLACE : out, 1, MPI_INT, in, ones, reversed, own_type(), root,
                   comm));
    if (is_root(place, root)) check_gathered(place, 0, true);
    OK(MPI_Scatter(out, 1, MPI_INT, in, 1, own_type(), root, comm));
    if (is_leaf(place, root)) CHECK_EQUAL(in[0], from_root + place->rank);
    OK(MPI_Scatterv(out, ones, reversed, MPI_INT, in_place ? MPI_IN_PLACE : in, 1, own_type(), root,
                    comm));
    if (is_leaf(place, root) && !in_place)
        CHECK_EQUAL(in[0], from_root + place->size - 1 - place->rank);
}

static void check_broadcast(const struct place *place, int root) {
    int data[2][6];
    for (int i = 0; i < 6; i++) data[0][i] = data[1][i] = 100 * number_of(place) + i / step();
    MPI_Request request;
    OK(MPI_Ibcast(data[0], 3, own_type(), root, place->comm, &request));
    OK(MPI_Bcast(data[1], 3, own_type(), root, place->comm));
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    for (int i = 0; is_leaf(place, root) && i < 6; i++)
        CHECK_EQUAL(data[i / 3][i % 3 * step()], 100 * (place->first_peer + root) + i % 3);
    CHECK_EQUAL(data[0][5] / 100, number_of(place));
}

static void check_with_roots(const struct place *place) {
    for_all_roots(place, check_rooted);
    for_all_roots(place, check_broadcast);
}

static void check_among_all(const struct place *place) {
    MPI_Comm comm = place->comm;
    int in_order[MAX_RANKS], out_bytes[MAX_RANKS], in_bytes[MAX_RANKS];
    MPI_Datatype types[MAX_RANKS];
    reset(place);
    for (int i = 0; i < place->peers; i++) {
        in_order[i] = i;
        out_bytes[i] = i * (int)sizeof(int);
        in_bytes[i] = step() * reversed[i] * (int)sizeof(int);
        types[i] = i % 2 ? spaced_int() : MPI_INT;
    }
    OK(MPI_Allgather(out, 1, MPI_INT, in, 1, own_type(), comm));
    check_gathered(place, 0, false);
    OK(MPI_Allgatherv(out, 1, MPI_INT, in, ones, reversed, own_type(), comm));
    check_gathered(place, 0, true);
    OK(MPI_Alltoall(out, 1, MPI_INT, in, 1, own_type(), comm));
    check_gathered(place, place->rank, false);
    OK(MPI_Alltoallv(out, ones, in_order, MPI_INT, in, ones, reversed, own_type(), comm));
    check_gathered(place, place->rank, true);
    OK(MPI_Alltoallw(out, ones, out_bytes, types, in, ones, in_bytes, types, comm));
    check_gathered(place, place->rank, true);
    OK(MPI_Allgather(NULL, 0, MPI_DATATYPE_NULL, NULL, 0, MPI_DATATYPE_NULL, comm));
    if (place->is_inter) return;
    for (int i = 0; i < place->size; i++) in[step() * i] = out[i];
    OK(MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 1, own_type(), comm));
    check_gathered(place, place->rank, false);
    in[step() * place->rank] = out[0];
    OK(MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 1, own_type(), comm));
    check_gathered(place, 0, false);
}

static void with_roots(void) { on_all_communicators(check_with_roots); }
static void among_all(void) { on_all_communicators(check_among_all); }

static void large_and_uneven_blocks(void) {
    int counts[MAX_RANKS], starts[MAX_RANKS];
    for (int i = 0; i < world_size; i++) {
        counts[i] = i == 1 ? 0 : LARGE - i;
        starts[i] = i * LARGE;
        for (int j = 0; j < LARGE; j++) in[step() * (starts[i] + j)] = i == world_rank ? i + j : -1;
    }
    OK(MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_INT, in, counts, starts, own_type(), MPI_COMM_WORLD));
    for (int i = 0; i < world_size; i++)
        for (int j = 0; j < counts[i]; j++) CHECK_EQUAL(in[step() * (starts[i] + j)], i + j);
}

static void bad_blocks(void) {
    MPI_Comm world = MPI_COMM_WORLD;
    int counts[MAX_RANKS] = {0, -1};
    FAILS(MPI_Bcast(in, 1, MPI_INT, world_size, world), MPI_ERR_ROOT, "has ranks 0 to");
    FAILS(MPI_Gather(out, 1, MPI_INT, in, 1, MPI_INT, MPI_ROOT, world), MPI_ERR_ROOT, "");
    FAILS(MPI_Allgather(out, 1, MPI_INT, MPI_IN_PLACE, 1, MPI_INT, world), MPI_ERR_BUFFER,
          "MPI_IN_PLACE");
    FAILS(MPI_Alltoall(in, 1, MPI_INT, in, 1, MPI_INT, world), MPI_ERR_BUFFER, "the same");
    FAILS(MPI_Allgatherv(out, 0, MPI_INT, in, counts, counts, MPI_INT, world), MPI_ERR_COUNT, "");
    FAILS(MPI_Allgatherv(out, 0, MPI_INT, in, NULL, counts, MPI_INT, world), MPI_ERR_ARG, "counts");
    FAILS(MPI_Alltoall(out, 2, MPI_INT, in, 1, MPI_INT, world), MPI_ERR_TRUNCATE, "");
    FAILS(MPI_Barrier(MPI_COMM_NULL), MPI_ERR_COMM, "");
}

const struct mpi_case block_cases[] = {
    {"with_roots", with_roots},
    {"among_all", among_all},
    {"large_and_uneven_blocks", large_and_uneven_blocks},
    {"bad_blocks", bad_blocks},
    {NULL, NULL},
};

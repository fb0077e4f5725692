/* Graph topologies, their neighborhood collectives, and the choice of a grid's sides. */
#include <limits.h>
#include <stddef.h>

#include "mpi/cases.h"

/* Node 0 is joined to 1 and 2, and rank 3 is left out. */
static void graphs(void) {
    static const int ends[] = {2, 3, 4}, edges[] = {1, 2, 0, 0};
    MPI_Comm star, copy;
    int place, kind, nodes, count, got[4] = {-1, -1, -1, -1}, index[3];
    OK(MPI_Graph_map(MPI_COMM_WORLD, 3, ends, edges, &place));
    CHECK_EQUAL(place, world_rank < 3 ? world_rank : MPI_UNDEFINED);
    FAILS(MPI_Graph_create(MPI_COMM_WORLD, 2, ends, edges, 0, &star), MPI_ERR_ARG, "edges[1] is 2");
    FAILS(MPI_Graphdims_get(MPI_COMM_WORLD, &nodes, &count), MPI_ERR_TOPOLOGY, "not a graph");
    OK(MPI_Graph_create(MPI_COMM_WORLD, 3, ends, edges, 1, &star));
    CHECK((star == MPI_COMM_NULL) == (world_rank >= 3));
    if (star == MPI_COMM_NULL) return;
    OK(MPI_Comm_dup(star, &copy));
    OK(MPI_Comm_free(&star));
    OK(MPI_Topo_test(copy, &kind));
    OK(MPI_Graphdims_get(copy, &nodes, &count));
    CHECK(kind == MPI_GRAPH && nodes == 3 && count == 4);
    OK(MPI_Graph_get(copy, 3, 2, index, got));
    CHECK(index[2] == 4 && got[1] == 2 && got[2] == -1);
    OK(MPI_Graph_neighbors_count(copy, 0, &count));
    OK(MPI_Graph_neighbors(copy, 2, 4, got));
    CHECK(count == 2 && got[0] == 0);
    OK(MPI_Neighbor_allgather((int[]){10 + world_rank}, 1, MPI_INT, got, 1, MPI_INT, copy));
    CHECK(world_rank == 0 ? got[0] == 11 && got[1] == 12 : got[0] == 10);
    OK(MPI_Comm_free(&copy));
}

/* Each rank has two edges to the next, whose blocks must keep their order, and one to itself. */
static void adjacent_graphs(void) {
    int sources[] = {previous_rank(), world_rank, previous_rank()};
    int targets[] = {next_rank(), next_rank(), world_rank}, weights[] = {5, 6, 7};
    int got[3], ranks[3], ins, outs, is_weighted;
    MPI_Comm ring;
    MPI_Request request;
    OK(MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 3, sources, weights, 3, targets, weights,
                                      MPI_INFO_NULL, 0, &ring));
    OK(MPI_Dist_graph_neighbors_count(ring, &ins, &outs, &is_weighted));
    CHECK(ins == 3 && outs == 3 && is_weighted);
    OK(MPI_Dist_graph_neighbors(ring, 0, NULL, MPI_UNWEIGHTED, 3, ranks, got));
    CHECK(ranks[2] == world_rank && got[2] == 7);
    int mine[] = {10 * world_rank, 10 * world_rank + 1, 10 * world_rank + 2};
    OK(MPI_Ineighbor_alltoall(mine, 1, MPI_INT, got, 1, MPI_INT, ring, &request));
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    CHECK(got[0] == 10 * previous_rank() && got[1] == mine[2] && got[2] == got[0] + 1);
    OK(MPI_Comm_free(&ring));
    if (world_rank == 1) targets[0] = world_size;
    FAILS(MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 0, NULL, MPI_WEIGHTS_EMPTY, 1, targets,
                                         weights, MPI_INFO_NULL, 0, &ring),
          MPI_ERR_RANK, world_rank == 1 ? "destinations[0]" : "another rank");
}

/* The last rank names all edges: from each rank to every higher one, with their sum as weight. */
static void graphs_named_by_another_rank(void) {
    static const int sources[] = {0, 1, 2}, degrees[] = {3, 2, 1};
    static const int targets[] = {1, 2, 3, 2, 3, 3}, weights[] = {1, 2, 3, 3, 4, 5};
    int ins, outs, is_weighted, from[3], from_weights[3], to[3], to_weights[3], got[3];
    MPI_Comm comm;
    OK(MPI_Dist_graph_create(MPI_COMM_WORLD, world_rank == 3 ? 3 : 0, sources, degrees, targets,
                             weights, MPI_INFO_NULL, 0, &comm));
    OK(MPI_Dist_graph_neighbors_count(comm, &ins, &outs, &is_weighted));
    CHECK(ins == world_rank && outs == 3 - world_rank && is_weighted);
    OK(MPI_Dist_graph_neighbors(comm, 3, from, from_weights, 3, to, to_weights));
    OK(MPI_Neighbor_allgather(&world_rank, 1, MPI_INT, got, 1, MPI_INT, comm));
    for (int i = 0; i < ins; i++)
        CHECK(from[i] == i && got[i] == i && from_weights[i] == i + world_rank);
    for (int i = 0; i < outs; i++)
        CHECK(to[i] == world_rank + 1 + i && to_weights[i] == to[i] + world_rank);
    OK(MPI_Comm_free(&comm));
}

/* The least difference between the first and last of `count` falling factors, by trying all. */
static int least_spread(int product, int count, int first, int previous) {
    if (count == 0) return product == 1 ? first - previous : INT_MAX;
    int least = INT_MAX;
    for (int side = 1; side <= previous && side <= product; side++) {
        if (product % side != 0) continue;
        int spread = least_spread(product / side, count - 1, first ? first : side, side);
        if (spread < least) least = spread;
    }
    return least;
}

static void balanced_grids(void) {
    for (int ranks = 1 + world_rank; ranks <= 1500; ranks += world_size) {
        for (int count = 1; count <= 5; count++) {
            int sides[5] = {0}, product = 1;
            OK(MPI_Dims_create(ranks, count, sides));
            for (int i = 0; i < count; i++) product *= sides[i];
            CHECK_EQUAL(product, ranks);
            CHECK_EQUAL(sides[0] - sides[count - 1], least_spread(ranks, count, 0, ranks));
        }
    }
    int three[3] = {0};
    OK(MPI_Dims_create(34425, 3, three));
    CHECK(three[0] == 51 && three[1] == 27 && three[2] == 25);
    int tie[3] = {0};
    OK(MPI_Dims_create(5040, 3, tie));
    CHECK(tie[0] == 21 && tie[1] == 16 && tie[2] == 15);
    int later_tie[5] = {0};
    OK(MPI_Dims_create(98784, 5, later_tie));
    CHECK(later_tie[1] == 14 && later_tie[3] == 8);
    /* This int has the most divisors. */
    for (int count = 1 + world_rank; count <= 40; count += world_size) {
        int sides[40] = {0}, product = 1;
        OK(MPI_Dims_create(2095133040, count, sides));
        for (int i = 0; i < count; i++) product *= sides[i];
        CHECK_EQUAL(product, 2095133040);
    }
}

const struct mpi_case topology_cases[] = {
    {"graphs", graphs},
    {"adjacent_graphs", adjacent_graphs},
    {"graphs_named_by_another_rank", graphs_named_by_another_rank},
    {"balanced_grids", balanced_grids},
    {NULL, NULL},
};

#include "topology/topology.h"

#include <stdlib.h>
#include <string.h>

static size_t bytes_for(size_t value_count) {
    return sizeof(struct weft_mpi_topology) + value_count * sizeof(int);
}

struct weft_mpi_topology *weft_mpi_topology_new(int kind, int source_count, int target_count,
                                                size_t detail_count) {
    size_t value_count = (size_t)source_count + (size_t)target_count + detail_count;
    struct weft_mpi_topology *topology = calloc(1, bytes_for(value_count));
    if (topology)
        *topology =
            (struct weft_mpi_topology){kind, false, source_count, target_count, value_count};
    return topology;
}

struct weft_mpi_topology *weft_mpi_topology_copy(const struct weft_mpi_topology *topology) {
    struct weft_mpi_topology *copy = malloc(bytes_for(topology->value_count));
    return copy ? memcpy(copy, topology, bytes_for(topology->value_count)) : NULL;
}

int weft_mpi_check_topology(const struct weft_mpi_comm *comm, int kind) {
    if (comm->topology && comm->topology->kind == kind) return MPI_SUCCESS;
    return weft_mpi_error(MPI_ERR_TOPOLOGY, "the communicator is not %s",
                          kind == MPI_CART    ? "Cartesian"
                          : kind == MPI_GRAPH ? "a graph"
                                              : "a distributed graph");
}

int weft_mpi_split_with_topology(struct weft_mpi_comm *parent, int color,
                                 struct weft_mpi_topology *topology, struct weft_mpi_comm **comm) {
    if (!topology) return weft_mpi_no_memory();
    int code = weft_mpi_comm_split(parent, color, 0, comm);
    if (*comm)
        (*comm)->topology = topology;
    else
        free(topology);
    return code;
}

int weft_mpi_topo_test(struct weft_mpi_comm *comm, int *kind) {
    *kind = comm->topology ? comm->topology->kind : MPI_UNDEFINED;
    return MPI_SUCCESS;
}

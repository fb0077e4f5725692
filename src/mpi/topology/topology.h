/* Virtual topologies. Ranks always keep their order. */
#ifndef WEFT_MPI_TOPOLOGY_H
#define WEFT_MPI_TOPOLOGY_H

#include "communicator/comm.h"

#pragma GCC visibility push(hidden)

/* One block from malloc. Its values are this rank's sources, its targets, and then the details of
 * its kind. A missing neighbour is WEFT_NO_RANK. */
struct weft_mpi_topology {
    int kind;
    bool is_weighted;
    int source_count;
    int target_count;
    size_t value_count;
    int values[];
};

static inline int *weft_mpi_sources(struct weft_mpi_topology *topology) { return topology->values; }

static inline int *weft_mpi_targets(struct weft_mpi_topology *topology) {
    return topology->values + topology->source_count;
}

static inline int *weft_mpi_details(struct weft_mpi_topology *topology) {
    return weft_mpi_targets(topology) + topology->target_count;
}

/* Each is null without memory. */
struct weft_mpi_topology *weft_mpi_topology_new(int kind, int source_count, int target_count,
                                                size_t detail_count);
struct weft_mpi_topology *weft_mpi_topology_copy(const struct weft_mpi_topology *topology);

/* A code of class MPI_ERR_TOPOLOGY unless the communicator has a topology of this kind. */
int weft_mpi_check_topology(const struct weft_mpi_comm *comm, int kind);

/* Collective. Splits the parent, and gives the topology to the new communicator or else frees it. A
 * null topology counts as lack of memory. */
int weft_mpi_split_with_topology(struct weft_mpi_comm *parent, int color,
                                 struct weft_mpi_topology *topology, struct weft_mpi_comm **comm);

#pragma GCC visibility pop

#endif

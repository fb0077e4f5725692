/* Barriers, and the collectives that move data unchanged. */
#include "collective/blocks.h"
#include "topology/topology.h"

int weft_mpi_barrier(const struct weft_mpi_call *call) {
    struct weft_mpi_collective collective;
    weft_mpi_collective_begin(&collective, call, WEFT_BARRIER);
    return weft_mpi_collective_issue(&collective, MPI_SUCCESS);
}

int weft_mpi_broadcast(const struct weft_mpi_call *call, struct weft_mpi_blocks data, int root) {
    struct weft_mpi_collective collective;
    enum weft_mpi_role role;
    weft_mpi_collective_begin(&collective, call, WEFT_BROADCAST);
    int code = weft_mpi_set_root(&collective, root, &role);
    if (!code && role != WEFT_MPI_IS_BYSTANDER) code = weft_mpi_set_output(&collective, &data);
    return weft_mpi_collective_issue(&collective, code);
}

static int describe_rooted(struct weft_mpi_collective *collective,
                           const struct weft_mpi_blocks *input,
                           const struct weft_mpi_blocks *output, int root) {
    bool gathers = collective->inner.kind == WEFT_GATHER;
    if (weft_mpi_is_vector(gathers ? output : input)) collective->inner.flags |= WEFT_VECTOR;
    enum weft_mpi_role role;
    int code = weft_mpi_set_root(collective, root, &role);
    if (code || role == WEFT_MPI_IS_BYSTANDER) return code;
    bool is_root = role == WEFT_MPI_IS_ROOT;
    if (is_root && !collective->comm->is_inter)
        return weft_mpi_set_both(collective, input, output, gathers ? input : output);
    return is_root == gathers ? weft_mpi_set_output(collective, output)
                              : weft_mpi_set_input(collective, input);
}

int weft_mpi_rooted(const struct weft_mpi_call *call, weft_collective_kind kind,
                    struct weft_mpi_blocks input, struct weft_mpi_blocks output, int root) {
    struct weft_mpi_collective collective;
    weft_mpi_collective_begin(&collective, call, kind);
    return weft_mpi_collective_issue(&collective,
                                     describe_rooted(&collective, &input, &output, root));
}

int weft_mpi_among_all(const struct weft_mpi_call *call, weft_collective_kind kind,
                       struct weft_mpi_blocks input, struct weft_mpi_blocks output) {
    struct weft_mpi_collective collective;
    weft_mpi_collective_begin(&collective, call, kind);
    if (weft_mpi_is_vector(&output)) collective.inner.flags |= WEFT_VECTOR;
    return weft_mpi_collective_issue(&collective,
                                     weft_mpi_set_both(&collective, &input, &output, &input));
}

int weft_mpi_exchange(const struct weft_mpi_call *call, struct weft_mpi_blocks input,
                      struct weft_mpi_blocks output) {
    struct weft_mpi_topology *topology = call->comm->topology;
    if (!topology) return weft_mpi_error(MPI_ERR_TOPOLOGY, "the communicator has no topology");
    struct weft_mpi_collective collective;
    weft_mpi_collective_begin(&collective, call, WEFT_EXCHANGE);
    weft_collective *inner = &collective.inner;
    inner->flags |= WEFT_VECTOR;
    inner->sources = weft_mpi_sources(topology);
    inner->source_count = (size_t)topology->source_count;
    inner->targets = weft_mpi_targets(topology);
    inner->target_count = (size_t)topology->target_count;
    int code = weft_mpi_set_input(&collective, &input);
    if (!code) code = weft_mpi_set_output(&collective, &output);
    return weft_mpi_collective_issue(&collective, code);
}

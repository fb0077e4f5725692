/* Graph topologies, in which every rank knows the whole graph. The details are MPI's two arrays:
 * for each rank where its edges end, and then the edges. */
#include "topology/topology.h"

struct graph {
    int node_count;
    const int *ends;
    const int *edges;
};

static struct graph graph_of(const struct weft_mpi_comm *comm) {
    const int *details = weft_mpi_details(comm->topology);
    return (struct graph){comm->size, details, details + comm->size};
}

static int first_edge(struct graph graph, int node) { return node > 0 ? graph.ends[node - 1] : 0; }

static int edge_count(struct graph graph) { return first_edge(graph, graph.node_count); }

static int degree(struct graph graph, int node) {
    return graph.ends[node] - first_edge(graph, node);
}

/* Copies as many as there is room for. */
static void copy(int *to, int room, const int *from, int count) {
    for (int i = 0; i < count && i < room; i++) to[i] = from[i];
}

static int check_graph(const struct weft_mpi_comm *comm, struct graph graph) {
    if (graph.node_count > comm->size)
        return weft_mpi_error(MPI_ERR_ARG, "the graph has %d nodes, but there are only %d ranks",
                              graph.node_count, comm->size);
    for (int node = 0; node < graph.node_count; node++)
        if (graph.ends[node] < first_edge(graph, node))
            return weft_mpi_error(MPI_ERR_ARG, "index[%d] is %d, which is less than %d", node,
                                  graph.ends[node], first_edge(graph, node));
    if (edge_count(graph) > 0 && !graph.edges) return weft_mpi_null_argument("edges");
    for (int i = 0; i < edge_count(graph); i++)
        if (graph.edges[i] < 0 || graph.edges[i] >= graph.node_count)
            return weft_mpi_error(MPI_ERR_ARG, "edges[%d] is %d, in a graph of %d nodes", i,
                                  graph.edges[i], graph.node_count);
    return weft_mpi_check_intra(comm);
}

int weft_mpi_graph_map(struct weft_mpi_comm *comm, int node_count, const int *ends,
                       const int *edges, int *rank) {
    int code = check_graph(comm, (struct graph){node_count, ends, edges});
    if (!code) *rank = comm->rank < node_count ? comm->rank : MPI_UNDEFINED;
    return code;
}

static struct weft_mpi_topology *topology_for(struct graph graph, int rank) {
    int count = degree(graph, rank);
    struct weft_mpi_topology *topology = weft_mpi_topology_new(
        MPI_GRAPH, count, count, (size_t)graph.node_count + (size_t)edge_count(graph));
    if (!topology) return NULL;
    for (int i = 0; i < count; i++)
        weft_mpi_sources(topology)[i] = weft_mpi_targets(topology)[i] =
            graph.edges[first_edge(graph, rank) + i];
    copy(weft_mpi_details(topology), INT_MAX, graph.ends, graph.node_count);
    copy(weft_mpi_details(topology) + graph.node_count, INT_MAX, graph.edges, edge_count(graph));
    return topology;
}

int weft_mpi_graph_create(struct weft_mpi_comm *parent, int node_count, const int *ends,
                          const int *edges, int reorder, struct weft_mpi_comm **comm) {
    (void)reorder;
    struct graph graph = {node_count, ends, edges};
    int code = check_graph(parent, graph);
    if (code) return code;
    if (parent->rank >= node_count) return weft_mpi_comm_split(parent, MPI_UNDEFINED, 0, comm);
    return weft_mpi_split_with_topology(parent, 0, topology_for(graph, parent->rank), comm);
}

int weft_mpi_graphdims_get(struct weft_mpi_comm *comm, int *nodes, int *edges) {
    int code = weft_mpi_check_topology(comm, MPI_GRAPH);
    if (code) return code;
    *nodes = comm->size;
    *edges = edge_count(graph_of(comm));
    return MPI_SUCCESS;
}

int weft_mpi_graph_get(struct weft_mpi_comm *comm, int end_room, int edge_room, int *ends,
                       int *edges) {
    int code = weft_mpi_check_topology(comm, MPI_GRAPH);
    if (code) return code;
    struct graph graph = graph_of(comm);
    copy(ends, end_room, graph.ends, graph.node_count);
    copy(edges, edge_room, graph.edges, edge_count(graph));
    return MPI_SUCCESS;
}

int weft_mpi_graph_neighbors_count(struct weft_mpi_comm *comm, int rank, int *count) {
    int code = weft_mpi_check_topology(comm, MPI_GRAPH);
    if (code) return code;
    if (rank < 0 || rank >= comm->size)
        return weft_mpi_error(MPI_ERR_RANK, "no rank %d in a graph of %d", rank, comm->size);
    *count = degree(graph_of(comm), rank);
    return MPI_SUCCESS;
}

int weft_mpi_graph_neighbors(struct weft_mpi_comm *comm, int rank, int room, int *neighbours) {
    int count = 0;
    int code = weft_mpi_graph_neighbors_count(comm, rank, &count);
    if (code) return code;
    struct graph graph = graph_of(comm);
    copy(neighbours, room, graph.edges + first_edge(graph, rank), count);
    return MPI_SUCCESS;
}

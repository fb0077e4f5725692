/* Distributed graphs, in which a rank knows only its own edges. The details are their weights, in
 * the order of the neighbours. */
#include <stdlib.h>

#include "topology/topology.h"

static int check_ranks(const struct weft_mpi_comm *comm, const char *name, const int *ranks,
                       size_t count) {
    if (count > 0 && !ranks) return weft_mpi_null_argument(name);
    for (size_t i = 0; i < count; i++)
        if (ranks[i] < 0 || ranks[i] >= comm->size)
            return weft_mpi_error(MPI_ERR_RANK, "%s[%zu] is %d, but there are only %d ranks", name,
                                  i, ranks[i], comm->size);
    return MPI_SUCCESS;
}

static int check_weights(const char *name, const int *weights, size_t count) {
    if (count == 0 || weights == MPI_UNWEIGHTED) return MPI_SUCCESS;
    if (!weights || weights == MPI_WEIGHTS_EMPTY)
        return weft_mpi_error(MPI_ERR_ARG, "%s is null or empty, for %zu edges", name, count);
    for (size_t i = 0; i < count; i++)
        if (weights[i] < 0)
            return weft_mpi_error(MPI_ERR_ARG, "%s[%zu] is %d", name, i, weights[i]);
    return MPI_SUCCESS;
}

static int weight_at(const int *weights, size_t index) {
    return weights == MPI_UNWEIGHTED ? 1 : weights[index];
}

static struct weft_mpi_topology *new_graph(int source_count, int target_count, bool is_weighted) {
    struct weft_mpi_topology *graph = weft_mpi_topology_new(
        MPI_DIST_GRAPH, source_count, target_count, (size_t)source_count + (size_t)target_count);
    if (graph) graph->is_weighted = is_weighted;
    return graph;
}

/* `place` counts the sources and then the targets. */
static void set_neighbour(struct weft_mpi_topology *graph, size_t place, int rank, int weight) {
    graph->values[place] = rank;
    weft_mpi_details(graph)[place] = weight;
}

/* Collective. If one rank has found a mistake, all fail rather than wait for it. */
static int agree(const struct weft_mpi_comm *comm, int code) {
    int worst = weft_mpi_error_class(code);
    weft_status status = weft_allreduce(comm->team, &worst, &worst, 1, WEFT_INT32, WEFT_MAX);
    if (code || status != WEFT_OK) return code ? code : weft_mpi_code(status);
    return worst ? weft_mpi_error(worst, "the call has failed on another rank") : MPI_SUCCESS;
}

int weft_mpi_dist_graph_create_adjacent(struct weft_mpi_comm *parent, int source_count,
                                        const int *sources, const int *source_weights,
                                        int target_count, const int *targets,
                                        const int *target_weights, struct weft_mpi_info *info,
                                        int reorder, struct weft_mpi_comm **comm) {
    (void)reorder;
    size_t ins = (size_t)source_count, outs = (size_t)target_count;
    int code = weft_mpi_check_intra(parent);
    if (code) return code;
    code = check_ranks(parent, "sources", sources, ins);
    if (!code) code = check_ranks(parent, "destinations", targets, outs);
    if (!code) code = check_weights("sourceweights", source_weights, ins);
    if (!code) code = check_weights("destweights", target_weights, outs);
    code = agree(parent, code);
    if (code) return code;
    bool is_weighted = source_weights != MPI_UNWEIGHTED && target_weights != MPI_UNWEIGHTED;
    struct weft_mpi_topology *graph = new_graph(source_count, target_count, is_weighted);
    for (size_t i = 0; graph && i < ins; i++)
        set_neighbour(graph, i, sources[i], weight_at(source_weights, i));
    for (size_t i = 0; graph && i < outs; i++)
        set_neighbour(graph, ins + i, targets[i], weight_at(target_weights, i));
    code = weft_mpi_split_with_topology(parent, 0, graph, comm);
    return code ? code : weft_mpi_comm_set_info(*comm, info);
}

/* An edge, as one of its two ends hears of it. */
struct end {
    int neighbour;
    int weight;
    int is_source; /* the neighbour is */
};

/* The edges that this rank names. */
struct edges {
    int source_count;
    const int *sources;
    const int *degrees;
    const int *targets;
    const int *weights;
    size_t count;
};

/* Ends, in a block for each rank that they go to or come from. */
struct mail {
    size_t *bytes;
    int64_t *offsets;
    struct end *ends;
    size_t count;
};

static int open_mail(struct mail *mail, int ranks) {
    mail->bytes = calloc((size_t)ranks, sizeof *mail->bytes);
    mail->offsets = calloc((size_t)ranks, sizeof *mail->offsets);
    return mail->bytes && mail->offsets ? MPI_SUCCESS : weft_mpi_no_memory();
}

static int make_room(struct mail *mail, int ranks) {
    for (int rank = 0; rank < ranks; rank++) {
        mail->offsets[rank] = (int64_t)(mail->count * sizeof(struct end));
        mail->count += mail->bytes[rank] / sizeof(struct end);
    }
    mail->ends = calloc(mail->count + 1, sizeof *mail->ends);
    return mail->ends ? MPI_SUCCESS : weft_mpi_no_memory();
}

static void close_mail(struct mail *mail) {
    free(mail->bytes);
    free(mail->offsets);
    free(mail->ends);
}

/* Only counts, until the mail has room. */
static void post(struct mail *mail, int rank, struct end end) {
    if (mail->ends)
        mail->ends[((size_t)mail->offsets[rank] + mail->bytes[rank]) / sizeof end] = end;
    mail->bytes[rank] += sizeof end;
}

static void post_all(struct mail *mail, int ranks, const struct edges *edges) {
    for (int rank = 0; rank < ranks; rank++) mail->bytes[rank] = 0;
    size_t edge = 0;
    for (int i = 0; i < edges->source_count; i++) {
        for (int k = 0; k < edges->degrees[i]; k++, edge++) {
            int source = edges->sources[i], target = edges->targets[edge];
            post(mail, source, (struct end){target, weight_at(edges->weights, edge), false});
            post(mail, target, (struct end){source, weight_at(edges->weights, edge), true});
        }
    }
}

static int check_edges(const struct weft_mpi_comm *comm, struct edges *edges) {
    for (int i = 0; i < edges->source_count; i++) {
        if (edges->degrees[i] < 0)
            return weft_mpi_error(MPI_ERR_ARG, "degrees[%d] is %d", i, edges->degrees[i]);
        edges->count += (size_t)edges->degrees[i];
    }
    int code = check_ranks(comm, "sources", edges->sources, (size_t)edges->source_count);
    if (!code) code = check_ranks(comm, "destinations", edges->targets, edges->count);
    return code ? code : check_weights("weights", edges->weights, edges->count);
}

/* Collective. Tells both ends of each edge. */
static int deliver(const struct weft_mpi_comm *comm, struct edges *edges, struct mail *out,
                   struct mail *in) {
    int code = check_edges(comm, edges);
    if (!code) code = open_mail(out, comm->size);
    if (!code) code = open_mail(in, comm->size);
    if (!code) post_all(out, comm->size, edges);
    if (!code) code = make_room(out, comm->size);
    if (!code) post_all(out, comm->size, edges);
    code = agree(comm, code);
    if (!code)
        code = weft_mpi_code(weft_alltoall(comm->team, out->bytes, in->bytes, sizeof *in->bytes));
    if (!code) code = agree(comm, make_room(in, comm->size));
    if (code) return code;
    weft_collective exchange = {.struct_size = sizeof exchange,
                                .kind = WEFT_ALLTOALL,
                                .flags = WEFT_VECTOR,
                                .input = out->ends,
                                .input_blocks = {.counts = out->bytes, .offsets = out->offsets},
                                .output = in->ends,
                                .output_blocks = {.counts = in->bytes, .offsets = in->offsets}};
    return weft_mpi_code(weft_collective_run(comm->team, &exchange));
}

static struct weft_mpi_topology *graph_from(const struct mail *in, bool is_weighted) {
    if (in->count > INT_MAX) return NULL;
    int source_count = 0;
    for (size_t i = 0; i < in->count; i++) source_count += in->ends[i].is_source;
    struct weft_mpi_topology *graph =
        new_graph(source_count, (int)in->count - source_count, is_weighted);
    size_t next_source = 0, next_target = (size_t)source_count;
    for (const struct end *end = in->ends; graph && end < in->ends + in->count; end++)
        set_neighbour(graph, end->is_source ? next_source++ : next_target++, end->neighbour,
                      end->weight);
    return graph;
}

int weft_mpi_dist_graph_create(struct weft_mpi_comm *parent, int count, const int *sources,
                               const int *degrees, const int *targets, const int *weights,
                               struct weft_mpi_info *info, int reorder,
                               struct weft_mpi_comm **comm) {
    (void)reorder;
    struct edges edges = {count, sources, degrees, targets, weights, 0};
    struct mail out = {0}, in = {0};
    int code = weft_mpi_check_intra(parent);
    if (!code) code = deliver(parent, &edges, &out, &in);
    if (!code)
        code = weft_mpi_split_with_topology(parent, 0, graph_from(&in, weights != MPI_UNWEIGHTED),
                                            comm);
    close_mail(&out);
    close_mail(&in);
    return code ? code : weft_mpi_comm_set_info(*comm, info);
}

int weft_mpi_dist_graph_neighbors_count(struct weft_mpi_comm *comm, int *source_count,
                                        int *target_count, int *is_weighted) {
    int code = weft_mpi_check_topology(comm, MPI_DIST_GRAPH);
    if (code) return code;
    *source_count = comm->topology->source_count;
    *target_count = comm->topology->target_count;
    *is_weighted = comm->topology->is_weighted;
    return MPI_SUCCESS;
}

/* Reports `count` neighbours from `first` on, or as many as there is room for. */
static void report(struct weft_mpi_topology *graph, int first, int count, int room, int *ranks,
                   int *weights) {
    bool wants_weights =
        graph->is_weighted && weights && weights != MPI_UNWEIGHTED && weights != MPI_WEIGHTS_EMPTY;
    for (int i = 0; i < count && i < room; i++) {
        ranks[i] = (graph->values + first)[i];
        if (wants_weights) weights[i] = (weft_mpi_details(graph) + first)[i];
    }
}

int weft_mpi_dist_graph_neighbors(struct weft_mpi_comm *comm, int source_room, int *sources,
                                  int *source_weights, int target_room, int *targets,
                                  int *target_weights) {
    int code = weft_mpi_check_topology(comm, MPI_DIST_GRAPH);
    if (code) return code;
    struct weft_mpi_topology *graph = comm->topology;
    report(graph, 0, graph->source_count, source_room, sources, source_weights);
    report(graph, graph->source_count, graph->target_count, target_room, targets, target_weights);
    return MPI_SUCCESS;
}

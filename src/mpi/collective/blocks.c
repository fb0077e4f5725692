#include "collective/blocks.h"

#include "topology/topology.h"

/* One of a collective's two buffers, and the ranks that it has blocks for. */
struct side {
    weft_blocks *described;
    struct weft_mpi_arrays *arrays;
    size_t count;
    const int *neighbours; /* null unless the collective is an exchange */
    bool swaps_pairs;      /* MPI's block i is Weft's block i ^ 1 */
};

/* In bytes. The products wrap, so that a wild displacement is no undefined behaviour. */
static int64_t offset_of(const struct weft_mpi_blocks *blocks, size_t index,
                         const struct weft_mpi_type *type) {
    if (blocks->spacing == WEFT_MPI_SAME_BLOCK) return 0;
    uint64_t places = blocks->spacing == WEFT_MPI_EVEN_BLOCKS
                          ? index * (uint64_t)blocks->count
                          : (uint64_t)weft_mpi_number_at(blocks->displacements, index);
    bool in_bytes = blocks->spacing == WEFT_MPI_TYPED_BLOCKS;
    return (int64_t)(in_bytes ? places : places * (uint64_t)type->extent);
}

/* Checks one block. An empty one among several need not have a datatype, and displacements in
 * bytes may count from MPI_BOTTOM. */
static inline int find_block(const struct weft_mpi_blocks *blocks, size_t index,
                             struct weft_mpi_data *data) {
    if (!weft_mpi_is_vector(blocks))
        return weft_mpi_data_from(data, blocks->buffer, blocks->count, blocks->type);
    MPI_Count count = weft_mpi_number_at(blocks->counts, index);
    if (count == 0) {
        *data = (struct weft_mpi_data){.type = weft_mpi_basic_slot(MPI_BYTE)};
        return MPI_SUCCESS;
    }
    if (blocks->spacing == WEFT_MPI_LISTED_BLOCKS)
        return weft_mpi_data_from(data, blocks->buffer, count, blocks->type);
    const void *buffer = blocks->buffer;
    if (!buffer) buffer = weft_mpi_offset(buffer, weft_mpi_number_at(blocks->displacements, index));
    return weft_mpi_data_from(data, buffer, count, weft_mpi_type_of(blocks->datatypes[index]));
}

static int check_arrays(const struct weft_mpi_blocks *blocks) {
    if (!weft_mpi_is_vector(blocks)) return MPI_SUCCESS;
    if (!blocks->counts.values) return weft_mpi_null_argument("counts");
    if (!blocks->displacements.values) return weft_mpi_null_argument("displacements");
    if (blocks->spacing == WEFT_MPI_TYPED_BLOCKS && !blocks->datatypes)
        return weft_mpi_null_argument("datatypes");
    return MPI_SUCCESS;
}

static int describe_each(const struct side *side, const struct weft_mpi_blocks *blocks) {
    if (side->count == 0) return MPI_SUCCESS;
    int code = check_arrays(blocks);
    if (code) return code;
    size_t *counts = weft_mpi_arrays_take(
        side->arrays, side->count * (sizeof(size_t) + sizeof(int64_t) + sizeof(weft_layout *)));
    if (!counts) return weft_mpi_no_memory();
    int64_t *offsets = (int64_t *)(counts + side->count);
    const weft_layout **layouts = (const weft_layout **)(offsets + side->count);
    *side->described = (weft_blocks){.counts = counts, .offsets = offsets};
    if (blocks->spacing == WEFT_MPI_TYPED_BLOCKS) side->described->layouts = layouts;
    for (size_t i = 0; i < side->count; i++) {
        size_t index = i ^ side->swaps_pairs;
        struct weft_mpi_data data = {.count = 0};
        if (!side->neighbours || side->neighbours[i] != WEFT_NO_RANK)
            code = find_block(blocks, index, &data);
        if (code) return code;
        counts[i] = (size_t)data.count;
        offsets[i] = data.count ? offset_of(blocks, index, data.type) : 0;
        layouts[i] = data.count ? data.type->layout : NULL;
        if (data.count && !side->described->layouts) side->described->layout = layouts[i];
    }
    return MPI_SUCCESS;
}

static int describe(const struct side *side, const struct weft_mpi_blocks *blocks) {
    if (side->neighbours || weft_mpi_is_vector(blocks)) return describe_each(side, blocks);
    struct weft_mpi_data data;
    int code = weft_mpi_data_from(&data, blocks->buffer, blocks->count, blocks->type);
    if (!code)
        *side->described = (weft_blocks){.count = (size_t)data.count, .layout = data.type->layout};
    return code;
}

int weft_mpi_set_input(struct weft_mpi_collective *collective,
                       const struct weft_mpi_blocks *blocks) {
    weft_collective *inner = &collective->inner;
    size_t count = inner->targets ? inner->target_count : (size_t)collective->comm->peer_count;
    inner->input = blocks->buffer;
    return describe(&(struct side){&inner->input_blocks, &collective->input_arrays, count,
                                   inner->targets, false},
                    blocks);
}

/* A grid's sources are listed with each pair swapped; cartesian.c says why. */
int weft_mpi_set_output(struct weft_mpi_collective *collective,
                        const struct weft_mpi_blocks *blocks) {
    weft_collective *inner = &collective->inner;
    size_t count = inner->sources ? inner->source_count : (size_t)collective->comm->peer_count;
    inner->output = (void *)blocks->buffer;
    return describe(&(struct side){&inner->output_blocks, &collective->output_arrays, count,
                                   inner->sources,
                                   inner->sources && collective->comm->topology->kind == MPI_CART},
                    blocks);
}

/* Of blocks that have been checked. */
static struct weft_mpi_data own_block(const struct weft_mpi_comm *comm,
                                      const struct weft_mpi_blocks *blocks) {
    struct weft_mpi_data data;
    find_block(blocks, (size_t)comm->rank, &data);
    data.buffer = weft_mpi_offset(blocks->buffer, offset_of(blocks, (size_t)comm->rank, data.type));
    return data;
}

int weft_mpi_set_both(struct weft_mpi_collective *collective, const struct weft_mpi_blocks *input,
                      const struct weft_mpi_blocks *output,
                      const struct weft_mpi_blocks *optional) {
    const struct weft_mpi_comm *comm = collective->comm;
    bool in_place = optional->buffer == MPI_IN_PLACE && !comm->is_inter;
    if (in_place) collective->inner.flags |= WEFT_IN_PLACE;
    int code = optional == input ? weft_mpi_set_output(collective, output)
                                 : weft_mpi_set_input(collective, input);
    if (code || in_place) return code;
    code = optional == input ? weft_mpi_set_input(collective, input)
                             : weft_mpi_set_output(collective, output);
    if (code || comm->is_inter) return code;
    struct weft_mpi_data from = own_block(comm, input), to = own_block(comm, output);
    return from.type == to.type ? weft_mpi_check_apart(comm, from.buffer, &to) : MPI_SUCCESS;
}

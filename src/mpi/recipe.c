/* From a datatype's recipe to its layout. The integers and addresses are in the order that the
 * standard gives for MPI_Type_get_contents. */
#include <stdlib.h>

#include "datatype.h"

static int check_count(int count) {
    return count >= 0 ? MPI_SUCCESS : weft_mpi_error(MPI_ERR_COUNT, "the count is %d", count);
}

static int check_length(int length) {
    return length >= 0 ? MPI_SUCCESS
                       : weft_mpi_error(MPI_ERR_ARG, "a block's length is %d", length);
}

static int check_order(int order) {
    if (order == MPI_ORDER_C || order == MPI_ORDER_FORTRAN) return MPI_SUCCESS;
    return weft_mpi_error(MPI_ERR_ARG, "%d is not an order of dimensions", order);
}

static int scale(int64_t items, int64_t extent, int64_t *bytes) {
    if (!__builtin_mul_overflow(items, extent, bytes)) return MPI_SUCCESS;
    return weft_mpi_error(MPI_ERR_ARG, "a displacement does not fit in 63 bits");
}

static int build_strided(const struct weft_mpi_recipe *recipe, const struct weft_mpi_type *item,
                         weft_layout **layout) {
    const int *integers = recipe->integers;
    int64_t stride = recipe->address_count ? recipe->addresses[0] : 0;
    int code = check_count(integers[0]);
    if (!code) code = check_length(integers[1]);
    if (!code && !recipe->address_count) code = scale(integers[2], item->extent, &stride);
    if (code) return code;
    return weft_mpi_code(weft_layout_strided((size_t)integers[0], (size_t)integers[1], stride,
                                             item->layout, layout));
}

/* The four indexed constructors, and the one for structures. */
static int build_blocks(const struct weft_mpi_recipe *recipe, weft_layout **layout) {
    size_t count = (size_t)recipe->integers[0];
    bool is_struct = recipe->combiner == MPI_COMBINER_STRUCT;
    bool has_one_length = recipe->combiner == MPI_COMBINER_INDEXED_BLOCK ||
                          recipe->combiner == MPI_COMBINER_HINDEXED_BLOCK;
    const int *displacements = recipe->integers + 1 + (has_one_length ? 1 : count);
    size_t *lengths = calloc(count + 1, sizeof *lengths);
    int64_t *offsets = calloc(count + 1, sizeof *offsets);
    const weft_layout **items = calloc(count + 1, sizeof *items);
    int code = lengths && offsets && items ? MPI_SUCCESS : weft_mpi_no_memory();
    for (size_t i = 0; !code && i < count; i++) {
        const struct weft_mpi_type *item = weft_mpi_type_of(recipe->types[is_struct ? i : 0]);
        int length = recipe->integers[1 + (has_one_length ? 0 : i)];
        items[i] = item->layout;
        lengths[i] = (size_t)length;
        code = check_length(length);
        if (recipe->address_count)
            offsets[i] = recipe->addresses[i];
        else if (!code)
            code = scale(displacements[i], item->extent, &offsets[i]);
    }
    if (!code && is_struct)
        code = weft_mpi_code(weft_layout_struct(count, lengths, offsets, items, layout));
    else if (!code)
        code = weft_mpi_code(weft_layout_indexed(
            count, lengths, offsets, weft_mpi_type_of(recipe->types[0])->layout, layout));
    free(lengths);
    free(offsets);
    free(items);
    return code;
}

static int build_subarray(const int *integers, const weft_layout *item, weft_layout **layout) {
    size_t count = (size_t)integers[0];
    int order = integers[1 + 3 * count];
    size_t *values = calloc(3 * count + 1, sizeof *values);
    int code = values ? check_order(order) : weft_mpi_no_memory();
    for (size_t i = 0; !code && i < 3 * count; i++) {
        values[i] = (size_t)integers[1 + i];
        if (integers[1 + i] < 0)
            code = weft_mpi_error(MPI_ERR_ARG, "a size or start is %d", integers[1 + i]);
    }
    if (!code)
        code = weft_mpi_code(weft_layout_subarray(
            count, values, values + count, values + 2 * count,
            order == MPI_ORDER_C ? WEFT_ROW_MAJOR : WEFT_COLUMN_MAJOR, item, layout));
    free(values);
    return code;
}

/* One dimension of a distributed array, dealt out to its ranks in blocks, round after round. */
struct dealing {
    int64_t length;
    int64_t block;
    int64_t ranks;
    int64_t place;
};

static int choose_block(int distribution, int argument, struct dealing *dealing) {
    bool is_default = argument == MPI_DISTRIBUTE_DFLT_DARG;
    if (distribution == MPI_DISTRIBUTE_NONE)
        dealing->block = dealing->length;
    else if (distribution == MPI_DISTRIBUTE_BLOCK)
        dealing->block =
            is_default ? (dealing->length + dealing->ranks - 1) / dealing->ranks : argument;
    else if (distribution == MPI_DISTRIBUTE_CYCLIC)
        dealing->block = is_default ? 1 : argument;
    else
        return weft_mpi_error(MPI_ERR_ARG, "%d is not a distribution", distribution);
    bool covers = dealing->block * dealing->ranks >= dealing->length;
    if (dealing->block > 0 && (covers || distribution == MPI_DISTRIBUTE_CYCLIC)) return MPI_SUCCESS;
    return weft_mpi_error(MPI_ERR_ARG, "blocks of %ld cannot distribute a dimension of %ld",
                          dealing->block, dealing->length);
}

/* Replaces `*slice`, which spans one step of the dimension, by this rank's share of all steps:
 * its whole blocks, and then perhaps a short one. */
static int deal(const struct dealing *dealing, weft_layout **slice) {
    weft_layout_info info;
    weft_layout_describe(*slice, &info);
    int64_t first = dealing->place * dealing->block;
    int64_t period = dealing->ranks * dealing->block;
    int64_t available = dealing->length > first ? dealing->length - first : 0;
    int64_t whole = (available + period - dealing->block) / period;
    int64_t rest = available > whole * period ? available - whole * period : 0;
    int64_t extent = 0;
    int64_t stride = 0;
    int64_t offsets[2] = {0};
    int code = scale(dealing->length, info.extent, &extent);
    if (!code) code = scale(period, info.extent, &stride);
    if (!code) code = scale(first, info.extent, &offsets[0]);
    if (!code) code = scale(first + whole * period, info.extent, &offsets[1]);
    weft_layout *blocks = NULL;
    weft_layout *share = NULL;
    if (!code)
        code = weft_mpi_code(
            weft_layout_strided((size_t)whole, (size_t)dealing->block, stride, *slice, &blocks));
    const weft_layout *items[] = {blocks, *slice};
    size_t lengths[] = {1, (size_t)rest};
    if (!code) code = weft_mpi_code(weft_layout_struct(2, lengths, offsets, items, &share));
    weft_layout_free(slice);
    if (!code) code = weft_mpi_code(weft_layout_resized(share, 0, extent, slice));
    if (blocks) weft_layout_free(&blocks);
    if (share) weft_layout_free(&share);
    return code;
}

static int check_process_grid(int size, int rank, int count, const int *lengths, const int *ranks) {
    if (count < 1) return weft_mpi_error(MPI_ERR_ARG, "the array has %d dimensions", count);
    if (rank < 0 || rank >= size)
        return weft_mpi_error(MPI_ERR_RANK, "no rank %d among %d", rank, size);
    long product = 1;
    for (int i = 0; i < count && product <= size; i++) {
        if (lengths[i] < 1 || ranks[i] < 1)
            return weft_mpi_error(MPI_ERR_ARG, "gsizes[%d] or psizes[%d] is below 1", i, i);
        product *= ranks[i];
    }
    if (product == size) return MPI_SUCCESS;
    return weft_mpi_error(MPI_ERR_ARG, "psizes do not multiply to %d", size);
}

static int build_darray(const int *integers, const struct weft_mpi_type *item,
                        weft_layout **layout) {
    int rank = integers[1];
    int count = integers[2];
    const int *lengths = integers + 3;
    const int *distributions = lengths + count;
    const int *arguments = distributions + count;
    const int *ranks = arguments + count;
    int order = ranks[count];
    int code = check_process_grid(integers[0], rank, count, lengths, ranks);
    if (!code) code = check_order(order);
    if (!code) code = weft_mpi_code(weft_layout_resized(item->layout, 0, item->extent, layout));
    /* The grid of ranks is row-major in either order. `passed` multiplies the axes seen so far. */
    for (int i = 0, passed = 1; !code && i < count; i++) {
        int axis = order == MPI_ORDER_C ? count - 1 - i : i;
        int place = rank / (order == MPI_ORDER_C ? passed : integers[0] / passed / ranks[axis]);
        passed *= ranks[axis];
        struct dealing dealing = {
            .length = lengths[axis], .ranks = ranks[axis], .place = place % ranks[axis]};
        code = choose_block(distributions[axis], arguments[axis], &dealing);
        if (!code) code = deal(&dealing, layout);
    }
    if (code && *layout) weft_layout_free(layout);
    return code;
}

static int build_contiguous(int count, const weft_layout *item, weft_layout **layout) {
    int code = check_count(count);
    return code ? code : weft_mpi_code(weft_layout_contiguous((size_t)count, item, layout));
}

int weft_mpi_recipe_layout(const struct weft_mpi_recipe *recipe, weft_layout **layout) {
    if (recipe->combiner == MPI_COMBINER_STRUCT) return build_blocks(recipe, layout);
    const struct weft_mpi_type *item = weft_mpi_type_of(recipe->types[0]);
    switch (recipe->combiner) {
    case MPI_COMBINER_DUP:
        return build_contiguous(1, item->layout, layout);
    case MPI_COMBINER_CONTIGUOUS:
        return build_contiguous(recipe->integers[0], item->layout, layout);
    case MPI_COMBINER_VECTOR:
    case MPI_COMBINER_HVECTOR:
        return build_strided(recipe, item, layout);
    case MPI_COMBINER_SUBARRAY:
        return build_subarray(recipe->integers, item->layout, layout);
    case MPI_COMBINER_DARRAY:
        return build_darray(recipe->integers, item, layout);
    case MPI_COMBINER_RESIZED:
        return weft_mpi_code(
            weft_layout_resized(item->layout, recipe->addresses[0], recipe->addresses[1], layout));
    default:
        return build_blocks(recipe, layout);
    }
}

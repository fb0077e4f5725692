/* From a datatype's recipe to its layout. */
#include <stdlib.h>

#include "datatype/datatype.h"

static int check_length(MPI_Count length) {
    return length >= 0 ? MPI_SUCCESS
                       : weft_mpi_error(MPI_ERR_ARG, "a block's length is %ld", length);
}

static int check_order(MPI_Count order) {
    if (order == MPI_ORDER_C || order == MPI_ORDER_FORTRAN) return MPI_SUCCESS;
    return weft_mpi_error(MPI_ERR_ARG, "%ld is not an order of dimensions", order);
}

static int scale(int64_t items, int64_t extent, int64_t *bytes) {
    if (!__builtin_mul_overflow(items, extent, bytes)) return MPI_SUCCESS;
    return weft_mpi_error(MPI_ERR_ARG, "a displacement does not fit in 63 bits");
}

static int build_strided(const struct weft_mpi_recipe *recipe, const struct weft_mpi_type *item,
                         weft_layout **layout) {
    const MPI_Count *values = recipe->values;
    int64_t stride = values[2];
    int code = check_length(values[1]);
    if (!code && !recipe->address_count) code = scale(values[2], item->extent, &stride);
    if (code) return code;
    return weft_mpi_code(
        weft_layout_strided((size_t)values[0], (size_t)values[1], stride, item->layout, layout));
}

/* Moves the bounds of a structure to its members MPI_LB and MPI_UB, if it has any. */
static int apply_markers(const struct weft_mpi_recipe *recipe, weft_layout **layout) {
    size_t count = recipe->type_count;
    int64_t lower = INT64_MAX, upper = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        int bound = recipe->values[1 + i] > 0 ? weft_mpi_marked_bound(recipe->types[i]) : 0;
        int64_t place = recipe->values[1 + count + i];
        if (bound < 0 && place < lower) lower = place;
        if (bound > 0 && place > upper) upper = place;
    }
    if (lower == INT64_MAX && upper == INT64_MIN) return MPI_SUCCESS;
    weft_layout *unmarked = *layout;
    weft_layout_info info;
    weft_layout_describe(unmarked, &info);
    if (upper == INT64_MIN) upper = info.lower_bound + info.extent;
    if (lower == INT64_MAX) lower = info.lower_bound;
    weft_status status =
        weft_layout_resized(unmarked, lower, weft_mpi_aint_diff(upper, lower), layout);
    weft_layout_free(&unmarked);
    return weft_mpi_code(status);
}

/* The four indexed constructors, and the one for structures. */
static int build_blocks(const struct weft_mpi_recipe *recipe, weft_layout **layout) {
    size_t count = (size_t)recipe->values[0];
    bool is_struct = recipe->combiner == MPI_COMBINER_STRUCT;
    bool has_one_length = recipe->combiner == MPI_COMBINER_INDEXED_BLOCK ||
                          recipe->combiner == MPI_COMBINER_HINDEXED_BLOCK;
    const MPI_Count *displacements = recipe->values + 1 + (has_one_length ? 1 : count);
    size_t *lengths = calloc(count + 1, sizeof *lengths);
    int64_t *offsets = calloc(count + 1, sizeof *offsets);
    const weft_layout **items = calloc(count + 1, sizeof *items);
    int code = lengths && offsets && items ? MPI_SUCCESS : weft_mpi_no_memory();
    for (size_t i = 0; !code && i < count; i++) {
        const struct weft_mpi_type *item = recipe->types[is_struct ? i : 0];
        MPI_Count length = recipe->values[1 + (has_one_length ? 0 : i)];
        items[i] = item->layout;
        lengths[i] = weft_mpi_marked_bound(item) ? 0 : (size_t)length;
        code = check_length(length);
        if (!code)
            code = scale(displacements[i], recipe->address_count ? 1 : item->extent, &offsets[i]);
    }
    if (!code)
        code = weft_mpi_code(is_struct ? weft_layout_struct(count, lengths, offsets, items, layout)
                                       : weft_layout_indexed(count, lengths, offsets,
                                                             recipe->types[0]->layout, layout));
    free(lengths);
    free(offsets);
    free(items);
    return !code && is_struct ? apply_markers(recipe, layout) : code;
}

static int build_subarray(const MPI_Count *values, const weft_layout *item, weft_layout **layout) {
    size_t count = (size_t)values[0];
    MPI_Count order = values[1 + 3 * count];
    int code = check_order(order);
    for (size_t i = 1; !code && i <= 3 * count; i++)
        if (values[i] < 0) code = weft_mpi_error(MPI_ERR_ARG, "a size or start is %ld", values[i]);
    if (code) return code;
    const size_t *sizes = (const size_t *)values + 1;
    return weft_mpi_code(weft_layout_subarray(
        count, sizes, sizes + count, sizes + 2 * count,
        order == MPI_ORDER_C ? WEFT_ROW_MAJOR : WEFT_COLUMN_MAJOR, item, layout));
}

/* One dimension of a distributed array, dealt out to its ranks in blocks, round after round. */
struct dealing {
    int64_t length;
    int64_t block;
    int64_t ranks;
    int64_t place;
};

static int choose_block(MPI_Count distribution, MPI_Count argument, struct dealing *dealing) {
    bool is_default = argument == MPI_DISTRIBUTE_DFLT_DARG;
    if (distribution == MPI_DISTRIBUTE_NONE)
        dealing->block = dealing->length;
    else if (distribution == MPI_DISTRIBUTE_BLOCK)
        dealing->block = is_default ? (dealing->length - 1) / dealing->ranks + 1 : argument;
    else if (distribution == MPI_DISTRIBUTE_CYCLIC)
        dealing->block = is_default ? 1 : argument;
    else
        return weft_mpi_error(MPI_ERR_ARG, "%ld is not a distribution", distribution);
    bool covers = dealing->block > (dealing->length - 1) / dealing->ranks;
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

static int check_process_grid(int size, int rank, int count, const MPI_Count *lengths,
                              const MPI_Count *ranks) {
    if (count < 1) return weft_mpi_error(MPI_ERR_ARG, "the array has %d dimensions", count);
    if (rank < 0 || rank >= size)
        return weft_mpi_error(MPI_ERR_RANK, "no rank %d among %d", rank, size);
    long product = 1;
    for (int i = 0; i < count && product <= size; i++) {
        if (lengths[i] < 1 || ranks[i] < 1)
            return weft_mpi_error(MPI_ERR_ARG, "gsizes[%d] or psizes[%d] is below 1", i, i);
        if (lengths[i] > INT64_MAX / 4 / ranks[i])
            return weft_mpi_error(MPI_ERR_ARG, "gsizes[%d] is too large", i);
        product *= ranks[i];
    }
    if (product == size) return MPI_SUCCESS;
    return weft_mpi_error(MPI_ERR_ARG, "psizes do not multiply to %d", size);
}

static int build_darray(const MPI_Count *values, const struct weft_mpi_type *item,
                        weft_layout **layout) {
    int size = (int)values[0], rank = (int)values[1], count = (int)values[2];
    const MPI_Count *lengths = values + 3;
    const MPI_Count *distributions = lengths + count;
    const MPI_Count *arguments = distributions + count;
    const MPI_Count *ranks = arguments + count;
    MPI_Count order = ranks[count];
    int code = check_process_grid(size, rank, count, lengths, ranks);
    if (!code) code = check_order(order);
    if (!code) code = weft_mpi_code(weft_layout_resized(item->layout, 0, item->extent, layout));
    /* The grid of ranks is row-major in either order. `passed` multiplies the axes seen so far. */
    for (int i = 0, passed = 1; !code && i < count; i++) {
        int axis = order == MPI_ORDER_C ? count - 1 - i : i;
        int64_t place = rank / (order == MPI_ORDER_C ? passed : size / passed / ranks[axis]);
        passed *= (int)ranks[axis];
        struct dealing dealing = {
            .length = lengths[axis], .ranks = ranks[axis], .place = place % ranks[axis]};
        code = choose_block(distributions[axis], arguments[axis], &dealing);
        if (!code) code = deal(&dealing, layout);
    }
    if (code && *layout) weft_layout_free(layout);
    return code;
}

int weft_mpi_recipe_layout(const struct weft_mpi_recipe *recipe, weft_layout **layout) {
    if (recipe->combiner == MPI_COMBINER_STRUCT) return build_blocks(recipe, layout);
    const struct weft_mpi_type *item = recipe->types[0];
    switch (recipe->combiner) {
    case MPI_COMBINER_DUP:
        return weft_mpi_code(weft_layout_contiguous(1, item->layout, layout));
    case MPI_COMBINER_CONTIGUOUS:
        return weft_mpi_code(
            weft_layout_contiguous((size_t)recipe->values[0], item->layout, layout));
    case MPI_COMBINER_VECTOR:
    case MPI_COMBINER_HVECTOR:
        return build_strided(recipe, item, layout);
    case MPI_COMBINER_SUBARRAY:
        return build_subarray(recipe->values, item->layout, layout);
    case MPI_COMBINER_DARRAY:
        return build_darray(recipe->values, item, layout);
    case MPI_COMBINER_RESIZED:
        return weft_mpi_code(
            weft_layout_resized(item->layout, recipe->values[0], recipe->values[1], layout));
    default:
        return build_blocks(recipe, layout);
    }
}

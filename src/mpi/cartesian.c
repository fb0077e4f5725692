/* Cartesian topologies. Ranks keep their order, and fill the grid row by row. */
#include <stdlib.h>
#include <string.h>

#include "comm.h"

struct axis {
    int length;
    int stride; /* how far the rank changes with one step along the axis */
    bool is_periodic;
};

struct weft_mpi_cartesian {
    int count;
    struct axis axes[];
};

static size_t grid_bytes(int count) {
    return sizeof(struct weft_mpi_cartesian) + (size_t)count * sizeof(struct axis);
}

struct weft_mpi_cartesian *weft_mpi_cartesian_copy(const struct weft_mpi_cartesian *grid) {
    struct weft_mpi_cartesian *copy = malloc(grid_bytes(grid->count));
    return copy ? memcpy(copy, grid, grid_bytes(grid->count)) : NULL;
}

static void set_strides(struct weft_mpi_cartesian *grid) {
    for (int i = grid->count - 1, stride = 1; i >= 0; i--) {
        grid->axes[i].stride = stride;
        stride *= grid->axes[i].length;
    }
}

static int coordinate_of(const struct weft_mpi_cartesian *grid, int rank, int axis) {
    return rank / grid->axes[axis].stride % grid->axes[axis].length;
}

/* The coordinate brought into range, or -1 if it is off the edge. */
static int wrap(struct axis axis, long coordinate) {
    if (axis.is_periodic) return (int)((coordinate % axis.length + axis.length) % axis.length);
    return coordinate >= 0 && coordinate < axis.length ? (int)coordinate : -1;
}

static int measure(const struct weft_mpi_comm *comm, int ndims, const int *dims, const int *periods,
                   int *places) {
    if (ndims < 0) return weft_mpi_error(MPI_ERR_DIMS, "the grid has %d dimensions", ndims);
    if (ndims > 0 && (!dims || !periods)) return weft_mpi_null_argument("dims or periods");
    long product = 1;
    for (int i = 0; i < ndims; i++) {
        if (dims[i] < 1) return weft_mpi_error(MPI_ERR_DIMS, "dims[%d] is %d", i, dims[i]);
        product *= dims[i];
        if (product > comm->size)
            return weft_mpi_error(MPI_ERR_ARG, "the grid needs more than %d ranks", comm->size);
    }
    *places = (int)product;
    return weft_mpi_check_intra(comm);
}

/* Splits the parent, and gives the grid to the new communicator or else frees it. */
static int split_with_grid(const struct weft_mpi_comm *parent, int color,
                           struct weft_mpi_cartesian *grid, MPI_Comm *handle) {
    set_strides(grid);
    int code = weft_mpi_comm_split(parent, color, 0, handle);
    if (code || *handle == MPI_COMM_NULL)
        free(grid);
    else
        weft_mpi_comm_of(*handle)->cartesian = grid;
    return code;
}

int MPI_Cart_create(MPI_Comm comm, int ndims, const int dims[], const int periods[], int reorder,
                    MPI_Comm *comm_cart) {
    (void)reorder;
    const struct weft_mpi_comm *parent = weft_mpi_comm_of(comm);
    if (!parent) return weft_mpi_raise_bad_comm(__func__, comm);
    if (comm_cart) *comm_cart = MPI_COMM_NULL;
    int places = 0;
    int code = measure(parent, ndims, dims, periods, &places);
    struct weft_mpi_cartesian *grid = code ? NULL : malloc(grid_bytes(ndims));
    if (!grid) return weft_mpi_raise(parent, __func__, code ? code : weft_mpi_no_memory());
    grid->count = ndims;
    for (int i = 0; i < ndims; i++)
        grid->axes[i] = (struct axis){.length = dims[i], .is_periodic = periods[i] != 0};
    int color = parent->rank < places ? 0 : MPI_UNDEFINED;
    return weft_mpi_raise(parent, __func__, split_with_grid(parent, color, grid, comm_cart));
}

int MPI_Cart_map(MPI_Comm comm, int ndims, const int dims[], const int periods[], int *newrank) {
    const struct weft_mpi_comm *found = weft_mpi_comm_of(comm);
    if (!found) return weft_mpi_raise_bad_comm(__func__, comm);
    if (!newrank) return weft_mpi_raise_null(&found->object, __func__, "newrank");
    int places = 0;
    int code = measure(found, ndims, dims, periods, &places);
    if (!code) *newrank = found->rank < places ? found->rank : MPI_UNDEFINED;
    return weft_mpi_raise(found, __func__, code);
}

int MPI_Topo_test(MPI_Comm comm, int *status) {
    const struct weft_mpi_comm *found = weft_mpi_comm_of(comm);
    if (!found) return weft_mpi_raise_bad_comm(__func__, comm);
    if (!status) return weft_mpi_raise_null(&found->object, __func__, "status");
    *status = found->cartesian ? MPI_CART : MPI_UNDEFINED;
    return MPI_SUCCESS;
}

int weft_mpi_check_cartesian(const struct weft_mpi_comm *comm) {
    if (comm->cartesian) return MPI_SUCCESS;
    return weft_mpi_error(MPI_ERR_TOPOLOGY, "the communicator is not Cartesian");
}

int weft_mpi_axis_count(const struct weft_mpi_comm *comm) { return comm->cartesian->count; }

/* Finds a communicator that has a grid, or raises an error. */
static int find_grid(const char *function, MPI_Comm handle, const struct weft_mpi_comm **comm) {
    *comm = weft_mpi_comm_of(handle);
    if (!*comm) return weft_mpi_raise_bad_comm(function, handle);
    return weft_mpi_raise(*comm, function, weft_mpi_check_cartesian(*comm));
}

/* An array of the program's must have one entry for each axis. */
static int check_array(const struct weft_mpi_cartesian *grid, const int *array, int room) {
    if (room < grid->count)
        return weft_mpi_error(MPI_ERR_ARG, "maxdims is %d, but the grid has %d dimensions", room,
                              grid->count);
    return array || grid->count == 0 ? MPI_SUCCESS : weft_mpi_null_argument("for an array");
}

int MPI_Cart_sub(MPI_Comm comm, const int remain_dims[], MPI_Comm *newcomm) {
    const struct weft_mpi_comm *parent = NULL;
    int code = find_grid(__func__, comm, &parent);
    if (code) return code;
    const struct weft_mpi_cartesian *grid = parent->cartesian;
    code = check_array(grid, remain_dims, grid->count);
    struct weft_mpi_cartesian *part = code ? NULL : calloc(1, grid_bytes(grid->count));
    if (!part) return weft_mpi_raise(parent, __func__, code ? code : weft_mpi_no_memory());
    int color = 0;
    for (int i = 0; i < grid->count; i++) {
        if (remain_dims[i])
            part->axes[part->count++] = grid->axes[i];
        else
            color = color * grid->axes[i].length + coordinate_of(grid, parent->rank, i);
    }
    return weft_mpi_raise(parent, __func__, split_with_grid(parent, color, part, newcomm));
}

int MPI_Cartdim_get(MPI_Comm comm, int *ndims) {
    const struct weft_mpi_comm *found = NULL;
    int code = find_grid(__func__, comm, &found);
    if (code) return code;
    if (!ndims) return weft_mpi_raise_null(&found->object, __func__, "ndims");
    *ndims = found->cartesian->count;
    return MPI_SUCCESS;
}

int MPI_Cart_get(MPI_Comm comm, int maxdims, int dims[], int periods[], int coords[]) {
    const struct weft_mpi_comm *found = NULL;
    int code = find_grid(__func__, comm, &found);
    if (code) return code;
    const struct weft_mpi_cartesian *grid = found->cartesian;
    code = check_array(grid, dims && periods ? coords : NULL, maxdims);
    for (int i = 0; !code && i < grid->count; i++) {
        dims[i] = grid->axes[i].length;
        periods[i] = grid->axes[i].is_periodic;
        coords[i] = coordinate_of(grid, found->rank, i);
    }
    return weft_mpi_raise(found, __func__, code);
}

int MPI_Cart_rank(MPI_Comm comm, const int coords[], int *rank) {
    const struct weft_mpi_comm *found = NULL;
    int code = find_grid(__func__, comm, &found);
    if (code) return code;
    if (!rank) return weft_mpi_raise_null(&found->object, __func__, "rank");
    const struct weft_mpi_cartesian *grid = found->cartesian;
    code = check_array(grid, coords, grid->count);
    int place = 0;
    for (int i = 0; !code && i < grid->count; i++) {
        int coordinate = wrap(grid->axes[i], coords[i]);
        if (coordinate < 0)
            code = weft_mpi_error(MPI_ERR_ARG, "coords[%d] is %d, on an axis of length %d", i,
                                  coords[i], grid->axes[i].length);
        place = place * grid->axes[i].length + coordinate;
    }
    if (!code) *rank = place;
    return weft_mpi_raise(found, __func__, code);
}

int MPI_Cart_coords(MPI_Comm comm, int rank, int maxdims, int coords[]) {
    const struct weft_mpi_comm *found = NULL;
    int code = find_grid(__func__, comm, &found);
    if (code) return code;
    const struct weft_mpi_cartesian *grid = found->cartesian;
    code = check_array(grid, coords, maxdims);
    if (rank < 0 || rank >= found->size)
        code = weft_mpi_error(MPI_ERR_RANK, "no rank %d in a grid of %d", rank, found->size);
    for (int i = 0; !code && i < grid->count; i++) coords[i] = coordinate_of(grid, rank, i);
    return weft_mpi_raise(found, __func__, code);
}

int weft_mpi_neighbor(const struct weft_mpi_comm *comm, int axis, long steps) {
    const struct weft_mpi_cartesian *grid = comm->cartesian;
    int here = coordinate_of(grid, comm->rank, axis);
    int there = wrap(grid->axes[axis], here + steps);
    return there < 0 ? MPI_PROC_NULL : comm->rank + (there - here) * grid->axes[axis].stride;
}

int MPI_Cart_shift(MPI_Comm comm, int direction, int disp, int *rank_source, int *rank_dest) {
    const struct weft_mpi_comm *found = NULL;
    int code = find_grid(__func__, comm, &found);
    if (code) return code;
    if (!rank_source || !rank_dest)
        return weft_mpi_raise_null(&found->object, __func__, "rank_source or rank_dest");
    if (direction < 0 || direction >= found->cartesian->count)
        return weft_mpi_raise(found, __func__,
                              weft_mpi_error(MPI_ERR_ARG, "the grid has no axis %d", direction));
    *rank_source = weft_mpi_neighbor(found, direction, -(long)disp);
    *rank_dest = weft_mpi_neighbor(found, direction, disp);
    return MPI_SUCCESS;
}

static bool power_reaches(long base, int exponent, long goal) {
    long power = 1;
    for (int i = 0; i < exponent && power < goal; i++) power *= base;
    return power >= goal;
}

/* The smallest divisor above `after`, or 0. */
static int next_divisor(int number, int after) {
    int found = 0;
    for (int small = 1; small <= number / small; small++) {
        if (number % small != 0) continue;
        if (small > after) return small;
        if (number / small > after) found = number / small;
    }
    return found;
}

/* Fills the zeros among `dims`, of which there are `open`, with falling factors of `product`, none
 * above `limit`. Each is as small as the rest allows. Leaves the zeros if that cannot be done,
 * and those whose factor is 1, so that it recurses once for each prime factor at most. */
static bool fill_factors(int *dims, int open, int product, int limit) {
    if (product == 1) return true;
    if (open == 0) return false;
    while (*dims != 0) dims++;
    for (int factor = next_divisor(product, 1); factor > 0 && factor <= limit;
         factor = next_divisor(product, factor)) {
        if (!power_reaches(factor, open, product)) continue;
        *dims = factor;
        if (fill_factors(dims + 1, open - 1, product / *dims, *dims)) return true;
    }
    *dims = 0;
    return false;
}

static int create_dims(int nnodes, int ndims, int *dims) {
    if (nnodes < 1) return weft_mpi_error(MPI_ERR_ARG, "nnodes is %d", nnodes);
    if (ndims < 0) return weft_mpi_error(MPI_ERR_DIMS, "ndims is %d", ndims);
    if (ndims > 0 && !dims) return weft_mpi_null_argument("dims");
    int rest = nnodes;
    int open = 0;
    for (int i = 0; i < ndims; i++) {
        if (dims[i] < 0 || (dims[i] > 0 && rest % dims[i] != 0))
            return weft_mpi_error(MPI_ERR_DIMS, "dims[%d] = %d does not fit a grid of %d", i,
                                  dims[i], nnodes);
        if (dims[i] > 0) rest /= dims[i];
        open += dims[i] == 0;
    }
    if (!fill_factors(dims, open, rest, rest))
        return weft_mpi_error(MPI_ERR_DIMS, "the dimensions do not multiply to %d", nnodes);
    for (int i = 0; i < ndims; i++)
        if (dims[i] == 0) dims[i] = 1;
    return MPI_SUCCESS;
}

int MPI_Dims_create(int nnodes, int ndims, int dims[]) {
    return weft_mpi_raise(NULL, __func__, create_dims(nnodes, ndims, dims));
}

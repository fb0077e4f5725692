/* Cartesian topologies. Ranks fill the grid row by row. */
#include "topology/topology.h"

/* The topology's details are one of these for each axis. */
struct axis {
    int length;
    int stride; /* how far the rank changes with one step along the axis */
    int is_periodic;
};

static int axis_count(const struct weft_mpi_topology *grid) { return grid->source_count / 2; }

static struct axis *axes_of(struct weft_mpi_topology *grid) {
    return (struct axis *)weft_mpi_details(grid);
}

static struct weft_mpi_topology *new_grid(int count) {
    if (count > INT_MAX / 2) return NULL;
    return weft_mpi_topology_new(MPI_CART, 2 * count, 2 * count,
                                 (size_t)count * sizeof(struct axis) / sizeof(int));
}

static int coordinate_of(struct axis axis, int rank) { return rank / axis.stride % axis.length; }

/* The coordinate brought into range, or -1 if it is off the edge. */
static int wrap(struct axis axis, long coordinate) {
    if (axis.is_periodic) return (int)((coordinate % axis.length + axis.length) % axis.length);
    return coordinate >= 0 && coordinate < axis.length ? (int)coordinate : -1;
}

static int shift(struct axis axis, int rank, long steps, int if_off_the_edge) {
    int here = coordinate_of(axis, rank);
    int there = wrap(axis, here + steps);
    return there < 0 ? if_off_the_edge : rank + (there - here) * axis.stride;
}

/* Each axis has a block for the step down and one for the step up. What a rank sends down arrives
 * from above, so the sources of each axis are listed the other way round. That pairs the blocks
 * also on a periodic axis of length 1 or 2, where both neighbours are one rank. */
static void find_neighbours(struct weft_mpi_topology *grid, int rank) {
    struct axis *axes = axes_of(grid);
    for (int i = axis_count(grid) - 1, stride = 1; i >= 0; i--) {
        axes[i].stride = stride;
        stride *= axes[i].length;
    }
    for (int i = 0; i < grid->target_count; i++)
        weft_mpi_targets(grid)[i] = weft_mpi_sources(grid)[i ^ 1] =
            shift(axes[i / 2], rank, i % 2 ? 1 : -1, WEFT_NO_RANK);
}

static int split_with_grid(struct weft_mpi_comm *parent, int color, struct weft_mpi_topology *grid,
                           struct weft_mpi_comm **comm) {
    int code = weft_mpi_split_with_topology(parent, color, grid, comm);
    if (*comm) find_neighbours((*comm)->topology, (*comm)->rank);
    return code;
}

int weft_mpi_cart_map(struct weft_mpi_comm *comm, int count, const int *lengths, const int *periods,
                      int *rank) {
    (void)periods;
    if (count < 0) return weft_mpi_error(MPI_ERR_DIMS, "the grid has %d dimensions", count);
    long places = 1;
    for (int i = 0; i < count; i++) {
        if (lengths[i] < 1) return weft_mpi_error(MPI_ERR_DIMS, "dims[%d] is %d", i, lengths[i]);
        places *= lengths[i];
        if (places > comm->size)
            return weft_mpi_error(MPI_ERR_ARG, "the grid needs more than %d ranks", comm->size);
    }
    *rank = comm->rank < places ? comm->rank : MPI_UNDEFINED;
    return weft_mpi_check_intra(comm);
}

int weft_mpi_cart_create(struct weft_mpi_comm *parent, int count, const int *lengths,
                         const int *periods, int reorder, struct weft_mpi_comm **comm) {
    (void)reorder;
    int rank = MPI_UNDEFINED;
    int code = weft_mpi_cart_map(parent, count, lengths, periods, &rank);
    if (code) return code;
    struct weft_mpi_topology *grid = new_grid(count);
    for (int i = 0; grid && i < count; i++)
        axes_of(grid)[i] = (struct axis){.length = lengths[i], .is_periodic = periods[i] != 0};
    return split_with_grid(parent, rank == MPI_UNDEFINED ? rank : 0, grid, comm);
}

/* The communicator must have a grid, and an array of the program's an entry for each axis. */
static int check_grid(const struct weft_mpi_comm *comm, const int *array, int room) {
    int code = weft_mpi_check_topology(comm, MPI_CART);
    if (code) return code;
    int count = axis_count(comm->topology);
    if (room < count)
        return weft_mpi_error(MPI_ERR_ARG, "maxdims is %d, but the grid has %d dimensions", room,
                              count);
    return array || count == 0 ? MPI_SUCCESS : weft_mpi_null_argument("for an array");
}

int weft_mpi_cart_sub(struct weft_mpi_comm *parent, const int *remains,
                      struct weft_mpi_comm **comm) {
    int code = check_grid(parent, remains, INT_MAX);
    if (code) return code;
    int count = axis_count(parent->topology), kept = 0, color = 0;
    for (int i = 0; i < count; i++) kept += remains[i] != 0;
    struct weft_mpi_topology *part = new_grid(kept);
    for (int i = 0, next = 0; part && i < count; i++) {
        struct axis axis = axes_of(parent->topology)[i];
        if (remains[i])
            axes_of(part)[next++] = axis;
        else
            color = color * axis.length + coordinate_of(axis, parent->rank);
    }
    return split_with_grid(parent, color, part, comm);
}

int weft_mpi_cartdim_get(struct weft_mpi_comm *comm, int *count) {
    int code = weft_mpi_check_topology(comm, MPI_CART);
    if (!code) *count = axis_count(comm->topology);
    return code;
}

int weft_mpi_cart_get(struct weft_mpi_comm *comm, int room, int *lengths, int *periods,
                      int *coordinates) {
    int code = check_grid(comm, lengths && periods ? coordinates : NULL, room);
    for (int i = 0; !code && i < axis_count(comm->topology); i++) {
        struct axis axis = axes_of(comm->topology)[i];
        lengths[i] = axis.length;
        periods[i] = axis.is_periodic;
        coordinates[i] = coordinate_of(axis, comm->rank);
    }
    return code;
}

int weft_mpi_cart_rank(struct weft_mpi_comm *comm, const int *coordinates, int *rank) {
    int code = check_grid(comm, coordinates, INT_MAX);
    if (code) return code;
    int place = 0;
    for (int i = 0; i < axis_count(comm->topology); i++) {
        struct axis axis = axes_of(comm->topology)[i];
        int coordinate = wrap(axis, coordinates[i]);
        if (coordinate < 0)
            return weft_mpi_error(MPI_ERR_ARG, "coords[%d] is %d, on an axis of length %d", i,
                                  coordinates[i], axis.length);
        place += coordinate * axis.stride;
    }
    *rank = place;
    return MPI_SUCCESS;
}

int weft_mpi_cart_coords(struct weft_mpi_comm *comm, int rank, int room, int *coordinates) {
    int code = check_grid(comm, coordinates, room);
    if (!code && (rank < 0 || rank >= comm->size))
        code = weft_mpi_error(MPI_ERR_RANK, "no rank %d in a grid of %d", rank, comm->size);
    for (int i = 0; !code && i < axis_count(comm->topology); i++)
        coordinates[i] = coordinate_of(axes_of(comm->topology)[i], rank);
    return code;
}

int weft_mpi_cart_shift(struct weft_mpi_comm *comm, int direction, int steps, int *source,
                        int *target) {
    int code = weft_mpi_check_topology(comm, MPI_CART);
    if (code) return code;
    if (direction < 0 || direction >= axis_count(comm->topology))
        return weft_mpi_error(MPI_ERR_ARG, "the grid has no axis %d", direction);
    struct axis axis = axes_of(comm->topology)[direction];
    *source = shift(axis, comm->rank, -(long)steps, MPI_PROC_NULL);
    *target = shift(axis, comm->rank, steps, MPI_PROC_NULL);
    return MPI_SUCCESS;
}

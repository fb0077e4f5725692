/* Reductions and scans. */
#include "collective/collective.h"

/* Checks `count` items at `buffer`, which are the input if this rank has one, and the operation. */
static int set_operands(struct weft_mpi_collective *collective, const void *buffer, MPI_Count count,
                        struct weft_mpi_type *type, struct weft_mpi_op *op) {
    struct weft_mpi_data data;
    int code = weft_mpi_data_from(&data, buffer, count, type);
    if (!code) code = weft_mpi_check_reduction(op, data.type);
    if (code) return code;
    weft_collective *inner = &collective->inner;
    inner->input = buffer;
    inner->input_blocks = (weft_blocks){.count = (size_t)count, .layout = data.type->layout};
    inner->op = op->op;
    if (op->is_predefined) return MPI_SUCCESS;
    collective->combiner = (struct weft_mpi_combiner){op, data.type};
    inner->combine = weft_mpi_combine;
    if (op->is_commutative) inner->flags |= WEFT_COMMUTES;
    return MPI_SUCCESS;
}

static int set_result(struct weft_mpi_collective *collective, const void *sendbuf, void *recvbuf,
                      MPI_Count count, struct weft_mpi_type *type) {
    struct weft_mpi_data result;
    int code = weft_mpi_data_from(&result, recvbuf, count, type);
    collective->inner.output = recvbuf;
    return code ? code : weft_mpi_check_apart(collective->comm, sendbuf, &result);
}

int weft_mpi_reduce(const struct weft_mpi_call *call, const void *sendbuf, void *recvbuf,
                    MPI_Count count, struct weft_mpi_type *type, struct weft_mpi_op *op, int root) {
    struct weft_mpi_collective collective;
    enum weft_mpi_role role = WEFT_MPI_IS_BYSTANDER;
    weft_mpi_collective_begin(&collective, call, WEFT_REDUCE);
    int code = weft_mpi_set_root(&collective, root, &role);
    if (role == WEFT_MPI_IS_ROOT) {
        /* The root of an intercommunicator gives no operand. */
        bool is_inter = collective.comm->is_inter;
        code = set_result(&collective, is_inter ? NULL : sendbuf, recvbuf, count, type);
        sendbuf = is_inter ? recvbuf : weft_mpi_operand(sendbuf, recvbuf);
    }
    if (!code && role != WEFT_MPI_IS_BYSTANDER)
        code = set_operands(&collective, sendbuf, count, type, op);
    return weft_mpi_collective_issue(&collective, code);
}

int weft_mpi_reduce_on_all(const struct weft_mpi_call *call, weft_collective_kind kind,
                           const void *sendbuf, void *recvbuf, MPI_Count count,
                           struct weft_mpi_type *type, struct weft_mpi_op *op) {
    struct weft_mpi_collective collective;
    int code = kind == WEFT_ALLREDUCE ? MPI_SUCCESS : weft_mpi_check_intra(call->comm);
    if (code) return code;
    weft_mpi_collective_begin(&collective, call, kind);
    /* The first rank's `recvbuf` means nothing in an exclusive scan, but must not be `sendbuf`. */
    bool skips_result =
        kind == WEFT_EXCLUSIVE_SCAN && collective.comm->rank == 0 && sendbuf != recvbuf;
    if (!skips_result) code = set_result(&collective, sendbuf, recvbuf, count, type);
    if (!code)
        code = set_operands(&collective, weft_mpi_operand(sendbuf, recvbuf), count, type, op);
    return weft_mpi_collective_issue(&collective, code);
}

/* The items that each rank of this group gets from a reduce-scatter. */
struct shares {
    const struct weft_mpi_numbers *counts;
    MPI_Count each; /* if there are no counts */
};

static MPI_Count share_of(const struct shares *shares, int rank) {
    return shares->counts ? weft_mpi_number_at(*shares->counts, (size_t)rank) : shares->each;
}

static int add_up(const struct shares *shares, int size, MPI_Count *total) {
    if (shares->counts && !shares->counts->values) return weft_mpi_null_argument("recvcounts");
    for (int rank = 0; rank < size; rank++) {
        MPI_Count count = share_of(shares, rank);
        if (count < 0) return weft_mpi_negative(MPI_ERR_COUNT, "count", count);
        if (__builtin_add_overflow(*total, count, total))
            return weft_mpi_error(MPI_ERR_COUNT, "the counts add up to more than 63 bits");
    }
    return MPI_SUCCESS;
}

static int set_shares(struct weft_mpi_collective *collective, const struct shares *shares) {
    weft_collective *inner = &collective->inner;
    inner->input_blocks.count = (size_t)shares->each;
    if (!shares->counts) return MPI_SUCCESS;
    size_t *counts = weft_mpi_arrays_take(&collective->input_arrays,
                                          (size_t)collective->comm->size * sizeof *counts);
    if (!counts) return weft_mpi_no_memory();
    for (int rank = 0; rank < collective->comm->size; rank++)
        counts[rank] = (size_t)share_of(shares, rank);
    inner->input_blocks.counts = counts;
    inner->flags |= WEFT_VECTOR;
    return MPI_SUCCESS;
}

int weft_mpi_reduce_scatter(const struct weft_mpi_call *call, const void *sendbuf, void *recvbuf,
                            const struct weft_mpi_numbers *counts, MPI_Count each,
                            struct weft_mpi_type *type, struct weft_mpi_op *op) {
    struct weft_mpi_collective collective;
    struct shares shares = {counts, each};
    MPI_Count total = 0;
    weft_mpi_collective_begin(&collective, call, WEFT_REDUCE_SCATTER);
    int code = add_up(&shares, collective.comm->size, &total);
    if (!code)
        code = set_result(&collective, sendbuf, recvbuf, share_of(&shares, collective.comm->rank),
                          type);
    if (!code)
        code = set_operands(&collective, weft_mpi_operand(sendbuf, recvbuf), total, type, op);
    if (!code) code = set_shares(&collective, &shares);
    return weft_mpi_collective_issue(&collective, code);
}

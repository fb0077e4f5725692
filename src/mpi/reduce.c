/* The reductions other than MPI_Allreduce. Operands always combine in the order of the ranks, so
 * operations need not commute, and the result does not depend on the root. */
#include "collective.h"

#include <stdlib.h>

struct reduction {
    const struct weft_mpi_comm *comm;
    struct weft_mpi_op op;
    struct weft_mpi_data input;
    struct weft_mpi_data scratch[2];
    void *memory;
};

static int prepare(struct reduction *reduction, const void *input, int count, MPI_Datatype datatype,
                   MPI_Op op) {
    int code = weft_mpi_data_from(&reduction->input, input, count, datatype);
    return code ? code : weft_mpi_check_reduction(op, reduction->input.type, &reduction->op);
}

/* A binomial tree over this rank's group. On its rank 0, `sum` is then the result. */
static int reduce_to_first(struct reduction *reduction, struct weft_mpi_data *sum) {
    const struct weft_mpi_comm *comm = reduction->comm;
    int me = comm->local_offset + comm->rank, code = MPI_SUCCESS;
    *sum = reduction->input;
    if (comm->rank % 2 == 0 && comm->rank + 1 < comm->size)
        code = weft_mpi_scratch(sum, reduction->scratch, 2, &reduction->memory);
    if (code) return code;
    for (int bit = 1, turn = 0; bit < comm->size; bit *= 2) {
        if (comm->rank & bit) {
            weft_mpi_keep_first(&code, weft_mpi_give(comm, me - bit, sum));
            break;
        }
        if (comm->rank + bit >= comm->size) continue;
        const struct weft_mpi_data *later = &reduction->scratch[turn++ % 2];
        weft_mpi_keep_first(&code, weft_mpi_take(comm, me + bit, later, WEFT_MPI_OPERAND));
        weft_mpi_keep_first(&code, weft_mpi_combine(&reduction->op, sum, later));
        *sum = *later;
    }
    return code;
}

static int reduce(struct reduction *reduction, const void *sendbuf, void *recvbuf, int count,
                  MPI_Datatype datatype, MPI_Op op, int root) {
    const struct weft_mpi_comm *comm = reduction->comm;
    enum weft_mpi_role role;
    struct weft_mpi_data output, sum;
    int code = weft_mpi_find_role(comm, root, &role);
    if (code || role == WEFT_MPI_IS_BYSTANDER) return code;
    bool is_root = role == WEFT_MPI_IS_ROOT;
    if (is_root) code = weft_mpi_data_from(&output, recvbuf, count, datatype);
    if (is_root && comm->is_inter)
        return code ? code : weft_mpi_take(comm, comm->peer_offset, &output, WEFT_MPI_OPERAND);
    if (is_root && !code) code = weft_mpi_check_apart(comm, sendbuf, &output);
    if (!code)
        code = prepare(reduction, is_root && sendbuf == MPI_IN_PLACE ? recvbuf : sendbuf, count,
                       datatype, op);
    if (code) return code;
    code = reduce_to_first(reduction, &sum);
    if (is_root && comm->rank == 0) {
        if (sum.buffer != recvbuf) weft_mpi_keep_first(&code, weft_mpi_copy(&output, &sum));
    } else if (is_root) {
        weft_mpi_keep_first(&code, weft_mpi_take(comm, 0, &output, WEFT_MPI_OPERAND));
    } else if (comm->rank == 0) {
        weft_mpi_keep_first(&code, weft_mpi_give(comm, comm->peer_offset + root, &sum));
    }
    return code;
}

static int conclude(const char *function, struct reduction *reduction, int code) {
    free(reduction->memory);
    return weft_mpi_raise(reduction->comm, function, code);
}

int MPI_Reduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
               int root, MPI_Comm comm) {
    struct reduction reduction = {.comm = weft_mpi_comm_of(comm)};
    if (!reduction.comm) return weft_mpi_raise_bad_comm(__func__, comm);
    return conclude(__func__, &reduction,
                    reduce(&reduction, sendbuf, recvbuf, count, datatype, op, root));
}

/* The items that each rank of this group gets: counts[rank], or `each` if that is null. */
struct shares {
    const int *counts;
    int each;
};

static int share_of(const struct shares *shares, int rank) {
    return shares->counts ? shares->counts[rank] : shares->each;
}

static int add_up(const struct shares *shares, int size, int *total) {
    *total = 0;
    for (int rank = 0; rank < size; rank++) {
        int count = share_of(shares, rank);
        if (count < 0) return weft_mpi_error(MPI_ERR_COUNT, "the count %d is negative", count);
        if (__builtin_add_overflow(*total, count, total))
            return weft_mpi_error(MPI_ERR_COUNT, "the counts add up to more than an int holds");
    }
    return MPI_SUCCESS;
}

/* On the group's rank 0. */
static int deal_out(const struct weft_mpi_comm *comm, struct weft_mpi_data sum,
                    const struct shares *shares, const struct weft_mpi_data *output) {
    void *memory = NULL;
    int code = MPI_SUCCESS;
    if (comm->is_inter) {
        struct weft_mpi_data own = sum;
        code = weft_mpi_scratch(&own, &sum, 1, &memory);
        if (code) return code;
        code =
            weft_mpi_swap(comm, comm->peer_offset, &own, comm->peer_offset, &sum, WEFT_MPI_OPERAND);
    }
    for (int rank = 0; rank < comm->size; rank++) {
        sum.count = share_of(shares, rank);
        weft_mpi_keep_first(&code, rank == 0
                                       ? weft_mpi_copy(output, &sum)
                                       : weft_mpi_give(comm, comm->local_offset + rank, &sum));
        sum.buffer = weft_mpi_offset(sum.buffer, sum.count * sum.type->extent);
    }
    free(memory);
    return code;
}

static int reduce_scatter(struct reduction *reduction, const void *sendbuf, void *recvbuf,
                          const struct shares *shares, MPI_Datatype datatype, MPI_Op op) {
    const struct weft_mpi_comm *comm = reduction->comm;
    struct weft_mpi_data output, sum;
    int total;
    int code = add_up(shares, comm->size, &total);
    if (!code) code = weft_mpi_data_from(&output, recvbuf, share_of(shares, comm->rank), datatype);
    if (!code) code = weft_mpi_check_apart(comm, sendbuf, &output);
    if (!code)
        code = prepare(reduction, sendbuf == MPI_IN_PLACE ? recvbuf : sendbuf, total, datatype, op);
    if (code) return code;
    code = reduce_to_first(reduction, &sum);
    weft_mpi_keep_first(&code, comm->rank == 0 ? deal_out(comm, sum, shares, &output)
                                               : weft_mpi_take(comm, comm->local_offset, &output,
                                                               WEFT_MPI_OPERAND));
    return code;
}

int MPI_Reduce_scatter(const void *sendbuf, void *recvbuf, const int recvcounts[],
                       MPI_Datatype datatype, MPI_Op op, MPI_Comm comm) {
    struct reduction reduction = {.comm = weft_mpi_comm_of(comm)};
    if (!reduction.comm) return weft_mpi_raise_bad_comm(__func__, comm);
    if (!recvcounts) return weft_mpi_raise_null(&reduction.comm->object, __func__, "recvcounts");
    struct shares shares = {.counts = recvcounts};
    return conclude(__func__, &reduction,
                    reduce_scatter(&reduction, sendbuf, recvbuf, &shares, datatype, op));
}

int MPI_Reduce_scatter_block(const void *sendbuf, void *recvbuf, int recvcount,
                             MPI_Datatype datatype, MPI_Op op, MPI_Comm comm) {
    struct reduction reduction = {.comm = weft_mpi_comm_of(comm)};
    if (!reduction.comm) return weft_mpi_raise_bad_comm(__func__, comm);
    struct shares shares = {.each = recvcount};
    return conclude(__func__, &reduction,
                    reduce_scatter(&reduction, sendbuf, recvbuf, &shares, datatype, op));
}

/* In each round a rank passes on the sum of the ranks that it covers, and doubles them. */
static int accumulate_prefixes(struct reduction *reduction, const struct weft_mpi_data *output,
                               bool inclusive) {
    const struct weft_mpi_comm *comm = reduction->comm;
    const struct weft_mpi_data *covered = &reduction->scratch[0], *earlier = &reduction->scratch[1];
    int code = weft_mpi_copy(covered, &reduction->input);
    for (int distance = 1; distance < comm->size; distance *= 2) {
        int target = comm->rank + distance, source = comm->rank - distance;
        weft_mpi_keep_first(&code,
                            weft_mpi_swap(comm, target, target < comm->size ? covered : NULL,
                                          source, source >= 0 ? earlier : NULL, WEFT_MPI_OPERAND));
        if (source < 0) continue;
        weft_mpi_keep_first(&code, weft_mpi_combine(&reduction->op, earlier, covered));
        if (inclusive) continue;
        weft_mpi_keep_first(&code, distance == 1
                                       ? weft_mpi_copy(output, earlier)
                                       : weft_mpi_combine(&reduction->op, earlier, output));
    }
    if (inclusive) weft_mpi_keep_first(&code, weft_mpi_copy(output, covered));
    return code;
}

static int scan(const char *function, const void *sendbuf, void *recvbuf, int count,
                MPI_Datatype datatype, MPI_Op op, MPI_Comm handle, bool inclusive) {
    const struct weft_mpi_comm *comm = weft_mpi_comm_of(handle);
    if (!comm) return weft_mpi_raise_bad_comm(function, handle);
    struct reduction reduction = {.comm = comm};
    struct weft_mpi_data output;
    bool has_output = inclusive || comm->rank > 0;
    int code = weft_mpi_check_intra(comm);
    if (!code) code = weft_mpi_data_from(&output, recvbuf, has_output ? count : 0, datatype);
    const void *input = sendbuf == MPI_IN_PLACE ? recvbuf : sendbuf;
    if (!code) code = prepare(&reduction, input, count, datatype, op);
    if (!code && sendbuf == recvbuf) code = weft_mpi_check_apart(comm, sendbuf, &reduction.input);
    if (!code) code = weft_mpi_scratch(&reduction.input, reduction.scratch, 2, &reduction.memory);
    if (!code) code = accumulate_prefixes(&reduction, &output, inclusive);
    return conclude(function, &reduction, code);
}

int MPI_Scan(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
             MPI_Comm comm) {
    return scan(__func__, sendbuf, recvbuf, count, datatype, op, comm, true);
}

int MPI_Exscan(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
               MPI_Comm comm) {
    return scan(__func__, sendbuf, recvbuf, count, datatype, op, comm, false);
}

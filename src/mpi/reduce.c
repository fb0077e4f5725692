/* Reductions and scans. */
#include "collective.h"

#include <stdlib.h>

static inline const void *source_of(const void *sendbuf, const void *recvbuf) {
    return sendbuf == MPI_IN_PLACE ? recvbuf : sendbuf;
}

/* Checks `count` items at `buffer`, which are the input if this rank has one, and the operation. */
static int set_operands(struct weft_mpi_collective *collective, const void *buffer, int count,
                        MPI_Datatype datatype, MPI_Op handle) {
    struct weft_mpi_data data;
    struct weft_mpi_op op;
    int code = weft_mpi_data_from(&data, buffer, count, datatype);
    if (!code) code = weft_mpi_check_reduction(handle, data.type, &op);
    if (code) return code;
    weft_collective *inner = &collective->inner;
    inner->input = buffer;
    inner->input_blocks = (weft_blocks){.count = (size_t)count, .layout = data.type->layout};
    inner->op = op.op;
    if (!op.function) return MPI_SUCCESS;
    collective->combiner = (struct weft_mpi_combiner){op.function, data.type};
    inner->combine = weft_mpi_combine;
    if (op.is_commutative) inner->flags |= WEFT_COMMUTES;
    return MPI_SUCCESS;
}

static int set_result(struct weft_mpi_collective *collective, const void *sendbuf, void *recvbuf,
                      int count, MPI_Datatype datatype) {
    struct weft_mpi_data result;
    int code = weft_mpi_data_from(&result, recvbuf, count, datatype);
    collective->inner.output = recvbuf;
    return code ? code : weft_mpi_check_apart(collective->comm, sendbuf, &result);
}

static int reduce(struct weft_mpi_call call, const void *sendbuf, void *recvbuf, int count,
                  MPI_Datatype datatype, MPI_Op op, int root) {
    struct weft_mpi_collective collective;
    enum weft_mpi_role role = WEFT_MPI_IS_BYSTANDER;
    int code = weft_mpi_collective_begin(&collective, &call, WEFT_REDUCE);
    if (!code) code = weft_mpi_set_root(&collective, root, &role);
    if (role == WEFT_MPI_IS_ROOT) {
        /* The root of an intercommunicator gives no operand. */
        bool is_inter = collective.comm->is_inter;
        code = set_result(&collective, is_inter ? NULL : sendbuf, recvbuf, count, datatype);
        sendbuf = is_inter ? recvbuf : source_of(sendbuf, recvbuf);
    }
    if (!code && role != WEFT_MPI_IS_BYSTANDER)
        code = set_operands(&collective, sendbuf, count, datatype, op);
    return weft_mpi_collective_issue(&collective, code);
}

/* An allreduce or a scan. */
static int reduce_on_all(struct weft_mpi_call call, weft_collective_kind kind, const void *sendbuf,
                         void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op) {
    struct weft_mpi_collective collective;
    int code = weft_mpi_collective_begin(&collective, &call, kind);
    if (!code && kind != WEFT_ALLREDUCE) code = weft_mpi_check_intra(collective.comm);
    if (code) return weft_mpi_collective_issue(&collective, code);
    /* The first rank's `recvbuf` means nothing in an exclusive scan, but must not be `sendbuf`. */
    bool skips_result =
        kind == WEFT_EXCLUSIVE_SCAN && collective.comm->rank == 0 && sendbuf != recvbuf;
    if (!skips_result) code = set_result(&collective, sendbuf, recvbuf, count, datatype);
    if (!code) code = set_operands(&collective, source_of(sendbuf, recvbuf), count, datatype, op);
    return weft_mpi_collective_issue(&collective, code);
}

/* The items that each rank of this group gets from a reduce-scatter. */
struct shares {
    bool are_listed;
    const int *counts;
    int each;
};

static int share_of(const struct shares *shares, int rank) {
    return shares->are_listed ? shares->counts[rank] : shares->each;
}

static int add_up(const struct shares *shares, int size, int *total) {
    if (shares->are_listed && !shares->counts) return weft_mpi_null_argument("recvcounts");
    for (int rank = 0; rank < size; rank++) {
        int count = share_of(shares, rank);
        if (count < 0) return weft_mpi_error(MPI_ERR_COUNT, "the count %d is negative", count);
        if (__builtin_add_overflow(*total, count, total))
            return weft_mpi_error(MPI_ERR_COUNT, "the counts add up to more than an int holds");
    }
    return MPI_SUCCESS;
}

static int set_shares(struct weft_mpi_collective *collective, const struct shares *shares) {
    weft_collective *inner = &collective->inner;
    inner->input_blocks.count = (size_t)shares->each;
    if (!shares->are_listed) return MPI_SUCCESS;
    size_t *counts = collective->input_arrays =
        malloc((size_t)collective->comm->size * sizeof *counts);
    if (!counts) return weft_mpi_no_memory();
    for (int rank = 0; rank < collective->comm->size; rank++)
        counts[rank] = (size_t)shares->counts[rank];
    inner->input_blocks.counts = counts;
    inner->flags |= WEFT_VECTOR;
    return MPI_SUCCESS;
}

static int reduce_scatter(struct weft_mpi_call call, const void *sendbuf, void *recvbuf,
                          struct shares shares, MPI_Datatype datatype, MPI_Op op) {
    struct weft_mpi_collective collective;
    int total = 0;
    int code = weft_mpi_collective_begin(&collective, &call, WEFT_REDUCE_SCATTER);
    if (!code) code = add_up(&shares, collective.comm->size, &total);
    if (!code)
        code = set_result(&collective, sendbuf, recvbuf, share_of(&shares, collective.comm->rank),
                          datatype);
    if (!code) code = set_operands(&collective, source_of(sendbuf, recvbuf), total, datatype, op);
    if (!code) code = set_shares(&collective, &shares);
    return weft_mpi_collective_issue(&collective, code);
}

/* What Weft's short calls take. */
struct kernel {
    weft_type type;
    weft_op op;
};

/* Whether the count is valid, and the operation and the type are predefined and go together. */
static inline bool find_kernel(struct kernel *kernel, int count, MPI_Datatype datatype, MPI_Op op) {
    unsigned slot = weft_mpi_op_slot(op);
    if (count < 0 || slot >= WEFT_MPI_REDUCTION_COUNT) return false;
    const struct weft_mpi_type *type = weft_mpi_basic_type_of(datatype);
    if (!type) {
        type = weft_mpi_handle_object(WEFT_MPI_DATATYPE, datatype);
        if (!type || !type->is_predefined) return false;
    }
    *kernel = (struct kernel){type->element, weft_mpi_op_in_slot(slot)};
    return type->operations >> kernel->op & 1;
}

static inline bool are_apart(const void *sendbuf, const void *recvbuf) {
    return sendbuf && sendbuf != recvbuf && weft_mpi_is_address(recvbuf);
}

int MPI_Reduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
               int root, MPI_Comm comm) {
    const struct weft_mpi_comm *found = weft_mpi_intracomm_of(comm);
    struct kernel kernel;
    if (!weft_mpi_has_rank(found, root) || !find_kernel(&kernel, count, datatype, op) ||
        !(root == found->rank ? are_apart(sendbuf, recvbuf) : weft_mpi_is_address(sendbuf)))
        return reduce(weft_mpi_blocking(__func__, comm), sendbuf, recvbuf, count, datatype, op,
                      root);
    weft_status status = weft_reduce(found->team, root, source_of(sendbuf, recvbuf), recvbuf,
                                     (size_t)count, kernel.type, kernel.op);
    return weft_mpi_raise(found, __func__, weft_mpi_collective_code(WEFT_REDUCE, status));
}

int MPI_Ireduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                int root, MPI_Comm comm, MPI_Request *request) {
    return reduce(weft_mpi_nonblocking(__func__, comm, request), sendbuf, recvbuf, count, datatype,
                  op, root);
}

int MPI_Reduce_init(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                    int root, MPI_Comm comm, MPI_Info info, MPI_Request *request) {
    return reduce(weft_mpi_persistent(__func__, comm, info, request), sendbuf, recvbuf, count,
                  datatype, op, root);
}

int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                  MPI_Comm comm) {
    const struct weft_mpi_comm *found = weft_mpi_intracomm_of(comm);
    struct kernel kernel;
    if (!found || !find_kernel(&kernel, count, datatype, op) || !are_apart(sendbuf, recvbuf))
        return reduce_on_all(weft_mpi_blocking(__func__, comm), WEFT_ALLREDUCE, sendbuf, recvbuf,
                             count, datatype, op);
    weft_status status = weft_allreduce(found->team, source_of(sendbuf, recvbuf), recvbuf,
                                        (size_t)count, kernel.type, kernel.op);
    return weft_mpi_raise(found, __func__, weft_mpi_code(status));
}

int MPI_Iallreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                   MPI_Comm comm, MPI_Request *request) {
    const struct weft_mpi_comm *found = weft_mpi_intracomm_of(comm);
    struct kernel kernel;
    if (!found || !request || !find_kernel(&kernel, count, datatype, op) ||
        !are_apart(sendbuf, recvbuf))
        return reduce_on_all(weft_mpi_nonblocking(__func__, comm, request), WEFT_ALLREDUCE, sendbuf,
                             recvbuf, count, datatype, op);
    weft_request *inner = NULL;
    weft_status status = weft_allreduce_start(found->team, source_of(sendbuf, recvbuf), recvbuf,
                                              (size_t)count, kernel.type, kernel.op, &inner);
    return weft_mpi_hand_over(found, __func__, status, inner, request);
}

int MPI_Allreduce_init(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype,
                       MPI_Op op, MPI_Comm comm, MPI_Info info, MPI_Request *request) {
    return reduce_on_all(weft_mpi_persistent(__func__, comm, info, request), WEFT_ALLREDUCE,
                         sendbuf, recvbuf, count, datatype, op);
}

int MPI_Reduce_scatter(const void *sendbuf, void *recvbuf, const int recvcounts[],
                       MPI_Datatype datatype, MPI_Op op, MPI_Comm comm) {
    return reduce_scatter(weft_mpi_blocking(__func__, comm), sendbuf, recvbuf,
                          (struct shares){true, recvcounts, 0}, datatype, op);
}

int MPI_Ireduce_scatter(const void *sendbuf, void *recvbuf, const int recvcounts[],
                        MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, MPI_Request *request) {
    return reduce_scatter(weft_mpi_nonblocking(__func__, comm, request), sendbuf, recvbuf,
                          (struct shares){true, recvcounts, 0}, datatype, op);
}

int MPI_Reduce_scatter_init(const void *sendbuf, void *recvbuf, const int recvcounts[],
                            MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, MPI_Info info,
                            MPI_Request *request) {
    return reduce_scatter(weft_mpi_persistent(__func__, comm, info, request), sendbuf, recvbuf,
                          (struct shares){true, recvcounts, 0}, datatype, op);
}

int MPI_Reduce_scatter_block(const void *sendbuf, void *recvbuf, int recvcount,
                             MPI_Datatype datatype, MPI_Op op, MPI_Comm comm) {
    return reduce_scatter(weft_mpi_blocking(__func__, comm), sendbuf, recvbuf,
                          (struct shares){false, NULL, recvcount}, datatype, op);
}

int MPI_Ireduce_scatter_block(const void *sendbuf, void *recvbuf, int recvcount,
                              MPI_Datatype datatype, MPI_Op op, MPI_Comm comm,
                              MPI_Request *request) {
    return reduce_scatter(weft_mpi_nonblocking(__func__, comm, request), sendbuf, recvbuf,
                          (struct shares){false, NULL, recvcount}, datatype, op);
}

int MPI_Reduce_scatter_block_init(const void *sendbuf, void *recvbuf, int recvcount,
                                  MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, MPI_Info info,
                                  MPI_Request *request) {
    return reduce_scatter(weft_mpi_persistent(__func__, comm, info, request), sendbuf, recvbuf,
                          (struct shares){false, NULL, recvcount}, datatype, op);
}

int MPI_Scan(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
             MPI_Comm comm) {
    return reduce_on_all(weft_mpi_blocking(__func__, comm), WEFT_SCAN, sendbuf, recvbuf, count,
                         datatype, op);
}

int MPI_Iscan(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
              MPI_Comm comm, MPI_Request *request) {
    return reduce_on_all(weft_mpi_nonblocking(__func__, comm, request), WEFT_SCAN, sendbuf, recvbuf,
                         count, datatype, op);
}

int MPI_Scan_init(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                  MPI_Comm comm, MPI_Info info, MPI_Request *request) {
    return reduce_on_all(weft_mpi_persistent(__func__, comm, info, request), WEFT_SCAN, sendbuf,
                         recvbuf, count, datatype, op);
}

int MPI_Exscan(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
               MPI_Comm comm) {
    return reduce_on_all(weft_mpi_blocking(__func__, comm), WEFT_EXCLUSIVE_SCAN, sendbuf, recvbuf,
                         count, datatype, op);
}

int MPI_Iexscan(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                MPI_Comm comm, MPI_Request *request) {
    return reduce_on_all(weft_mpi_nonblocking(__func__, comm, request), WEFT_EXCLUSIVE_SCAN,
                         sendbuf, recvbuf, count, datatype, op);
}

int MPI_Exscan_init(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                    MPI_Comm comm, MPI_Info info, MPI_Request *request) {
    return reduce_on_all(weft_mpi_persistent(__func__, comm, info, request), WEFT_EXCLUSIVE_SCAN,
                         sendbuf, recvbuf, count, datatype, op);
}

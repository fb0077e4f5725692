/* The collectives that move a block for each rank: gathers, scatters and all-to-alls. */
#include "blocks.h"

static struct weft_mpi_blocks one(const void *buffer, int count, MPI_Datatype datatype) {
    return (struct weft_mpi_blocks){WEFT_MPI_SAME_BLOCK, buffer, count, .datatype = datatype};
}

static struct weft_mpi_blocks even(const void *buffer, int count, MPI_Datatype datatype) {
    return (struct weft_mpi_blocks){WEFT_MPI_EVEN_BLOCKS, buffer, count, .datatype = datatype};
}

static struct weft_mpi_blocks listed(const void *buffer, const int *counts,
                                     const int *displacements, MPI_Datatype datatype) {
    return (struct weft_mpi_blocks){WEFT_MPI_LISTED_BLOCKS, buffer, .datatype = datatype,
                                    .counts = counts, .displacements = displacements};
}

static struct weft_mpi_blocks typed(const void *buffer, const int *counts, const int *displacements,
                                    const MPI_Datatype *datatypes) {
    return (struct weft_mpi_blocks){WEFT_MPI_TYPED_BLOCKS, buffer, .counts = counts,
                                    .displacements = displacements, .datatypes = datatypes};
}

/* Checks both sides, of which `optional` may be MPI_IN_PLACE, and copies this rank's own block. */
static int begin(const struct weft_mpi_comm *comm, const struct weft_mpi_blocks *out,
                 const struct weft_mpi_blocks *in, const struct weft_mpi_blocks *optional,
                 int *copied) {
    bool in_place = optional->buffer == MPI_IN_PLACE && !comm->is_inter;
    int code = weft_mpi_check_blocks(comm, optional == out ? in : out);
    if (!code && !in_place) code = weft_mpi_check_blocks(comm, optional);
    *copied = MPI_SUCCESS;
    if (code || in_place || comm->is_inter) return code;
    struct weft_mpi_data from = weft_mpi_block_of(out, comm->rank),
                         to = weft_mpi_block_of(in, comm->rank);
    if (from.type == to.type) code = weft_mpi_check_apart(comm, from.buffer, &to);
    if (!code) *copied = weft_mpi_copy(&to, &from);
    return code;
}

/* `single` is a leaf's block, and `all` has the root's blocks. */
static int move_rooted(const struct weft_mpi_comm *comm, bool gathers,
                       const struct weft_mpi_blocks *single, const struct weft_mpi_blocks *all,
                       int root) {
    enum weft_mpi_role role;
    int code = weft_mpi_find_role(comm, root, &role), copied = MPI_SUCCESS;
    if (code || role == WEFT_MPI_IS_BYSTANDER) return code;
    if (role == WEFT_MPI_IS_LEAF) {
        struct weft_mpi_data data;
        code = weft_mpi_data_from(&data, single->buffer, single->count, single->datatype);
        if (code) return code;
        return gathers ? weft_mpi_give(comm, comm->peer_offset + root, &data)
                       : weft_mpi_take(comm, comm->peer_offset + root, &data, WEFT_MPI_BLOCK);
    }
    code = comm->is_inter
               ? weft_mpi_check_blocks(comm, all)
               : begin(comm, gathers ? single : all, gathers ? all : single, single, &copied);
    if (!code) code = weft_mpi_exchange(comm, gathers ? NULL : all, gathers ? all : NULL);
    return code ? code : copied;
}

static int rooted(const char *function, bool gathers, struct weft_mpi_blocks single,
                  struct weft_mpi_blocks all, int root, MPI_Comm handle) {
    const struct weft_mpi_comm *comm = weft_mpi_comm_of(handle);
    if (!comm) return weft_mpi_raise_bad_comm(function, handle);
    return weft_mpi_raise(comm, function, move_rooted(comm, gathers, &single, &all, root));
}

static int among_all(const char *function, struct weft_mpi_blocks out, struct weft_mpi_blocks in,
                     MPI_Comm handle) {
    const struct weft_mpi_comm *comm = weft_mpi_comm_of(handle);
    if (!comm) return weft_mpi_raise_bad_comm(function, handle);
    int copied, code = begin(comm, &out, &in, &out, &copied);
    if (code) return weft_mpi_raise(comm, function, code);
    if (!comm->is_inter && out.spacing == WEFT_MPI_SAME_BLOCK) {
        code = weft_mpi_share_own_block(comm, &in);
    } else if (!comm->is_inter && out.buffer == MPI_IN_PLACE) {
        code = weft_mpi_exchange_in_place(comm, &in);
    } else {
        code = weft_mpi_exchange(comm, &out, &in);
    }
    return weft_mpi_raise(comm, function, code ? code : copied);
}

int MPI_Gather(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
               int recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm) {
    return rooted(__func__, true, one(sendbuf, sendcount, sendtype),
                  even(recvbuf, recvcount, recvtype), root, comm);
}

int MPI_Gatherv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                const int recvcounts[], const int displs[], MPI_Datatype recvtype, int root,
                MPI_Comm comm) {
    return rooted(__func__, true, one(sendbuf, sendcount, sendtype),
                  listed(recvbuf, recvcounts, displs, recvtype), root, comm);
}

int MPI_Scatter(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                int recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm) {
    return rooted(__func__, false, one(recvbuf, recvcount, recvtype),
                  even(sendbuf, sendcount, sendtype), root, comm);
}

int MPI_Scatterv(const void *sendbuf, const int sendcounts[], const int displs[],
                 MPI_Datatype sendtype, void *recvbuf, int recvcount, MPI_Datatype recvtype,
                 int root, MPI_Comm comm) {
    return rooted(__func__, false, one(recvbuf, recvcount, recvtype),
                  listed(sendbuf, sendcounts, displs, sendtype), root, comm);
}

int MPI_Allgather(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                  int recvcount, MPI_Datatype recvtype, MPI_Comm comm) {
    return among_all(__func__, one(sendbuf, sendcount, sendtype),
                     even(recvbuf, recvcount, recvtype), comm);
}

int MPI_Allgatherv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                   const int recvcounts[], const int displs[], MPI_Datatype recvtype,
                   MPI_Comm comm) {
    return among_all(__func__, one(sendbuf, sendcount, sendtype),
                     listed(recvbuf, recvcounts, displs, recvtype), comm);
}

int MPI_Alltoall(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                 int recvcount, MPI_Datatype recvtype, MPI_Comm comm) {
    return among_all(__func__, even(sendbuf, sendcount, sendtype),
                     even(recvbuf, recvcount, recvtype), comm);
}

int MPI_Alltoallv(const void *sendbuf, const int sendcounts[], const int sdispls[],
                  MPI_Datatype sendtype, void *recvbuf, const int recvcounts[], const int rdispls[],
                  MPI_Datatype recvtype, MPI_Comm comm) {
    return among_all(__func__, listed(sendbuf, sendcounts, sdispls, sendtype),
                     listed(recvbuf, recvcounts, rdispls, recvtype), comm);
}

int MPI_Alltoallw(const void *sendbuf, const int sendcounts[], const int sdispls[],
                  const MPI_Datatype sendtypes[], void *recvbuf, const int recvcounts[],
                  const int rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm) {
    return among_all(__func__, typed(sendbuf, sendcounts, sdispls, sendtypes),
                     typed(recvbuf, recvcounts, rdispls, recvtypes), comm);
}

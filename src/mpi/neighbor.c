/* Neighborhood collectives, on Cartesian communicators. */
#include "blocks.h"

#include <stdlib.h>

static int rank_or_none(int rank) { return rank == MPI_PROC_NULL ? WEFT_NO_RANK : rank; }

/* Each axis has a block for the step down and one for the step up. What a rank sends down arrives
 * from above, so the sources of each axis are listed the other way round. That pairs the blocks
 * also on a periodic axis of length 1 or 2, where both neighbours are one rank. */
static int set_neighbours(struct weft_mpi_collective *collective, int **ranks) {
    const struct weft_mpi_comm *comm = collective->comm;
    int code = weft_mpi_check_cartesian(comm);
    if (code) return code;
    size_t count = 2 * (size_t)weft_mpi_axis_count(comm);
    int *targets = *ranks = malloc((2 * count + 1) * sizeof **ranks);
    if (!targets) return weft_mpi_no_memory();
    int *sources = targets + count;
    for (size_t i = 0; i < count; i++)
        targets[i] = sources[i ^ 1] =
            rank_or_none(weft_mpi_neighbor(comm, (int)(i / 2), i % 2 ? 1 : -1));
    weft_collective *inner = &collective->inner;
    inner->flags |= WEFT_VECTOR;
    inner->targets = targets;
    inner->sources = sources;
    inner->target_count = inner->source_count = count;
    return MPI_SUCCESS;
}

static int exchange(struct weft_mpi_call call, struct weft_mpi_blocks input,
                    struct weft_mpi_blocks output) {
    struct weft_mpi_collective collective;
    int *ranks = NULL;
    int code = weft_mpi_collective_begin(&collective, &call, WEFT_EXCHANGE);
    if (!code) code = set_neighbours(&collective, &ranks);
    if (!code) code = weft_mpi_set_input(&collective, &input);
    if (!code) code = weft_mpi_set_output(&collective, &output);
    code = weft_mpi_collective_issue(&collective, code);
    free(ranks);
    return code;
}

int MPI_Neighbor_allgather(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                           int recvcount, MPI_Datatype recvtype, MPI_Comm comm) {
    return exchange(weft_mpi_blocking(__func__, comm), weft_mpi_one(sendbuf, sendcount, sendtype),
                    weft_mpi_even(recvbuf, recvcount, recvtype));
}

int MPI_Ineighbor_allgather(const void *sendbuf, int sendcount, MPI_Datatype sendtype,
                            void *recvbuf, int recvcount, MPI_Datatype recvtype, MPI_Comm comm,
                            MPI_Request *request) {
    return exchange(weft_mpi_nonblocking(__func__, comm, request),
                    weft_mpi_one(sendbuf, sendcount, sendtype),
                    weft_mpi_even(recvbuf, recvcount, recvtype));
}

int MPI_Neighbor_allgather_init(const void *sendbuf, int sendcount, MPI_Datatype sendtype,
                                void *recvbuf, int recvcount, MPI_Datatype recvtype, MPI_Comm comm,
                                MPI_Info info, MPI_Request *request) {
    return exchange(weft_mpi_persistent(__func__, comm, info, request),
                    weft_mpi_one(sendbuf, sendcount, sendtype),
                    weft_mpi_even(recvbuf, recvcount, recvtype));
}

int MPI_Neighbor_allgatherv(const void *sendbuf, int sendcount, MPI_Datatype sendtype,
                            void *recvbuf, const int recvcounts[], const int displs[],
                            MPI_Datatype recvtype, MPI_Comm comm) {
    return exchange(weft_mpi_blocking(__func__, comm), weft_mpi_one(sendbuf, sendcount, sendtype),
                    weft_mpi_listed(recvbuf, recvcounts, displs, recvtype));
}

int MPI_Ineighbor_allgatherv(const void *sendbuf, int sendcount, MPI_Datatype sendtype,
                             void *recvbuf, const int recvcounts[], const int displs[],
                             MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request) {
    return exchange(weft_mpi_nonblocking(__func__, comm, request),
                    weft_mpi_one(sendbuf, sendcount, sendtype),
                    weft_mpi_listed(recvbuf, recvcounts, displs, recvtype));
}

int MPI_Neighbor_allgatherv_init(const void *sendbuf, int sendcount, MPI_Datatype sendtype,
                                 void *recvbuf, const int recvcounts[], const int displs[],
                                 MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info,
                                 MPI_Request *request) {
    return exchange(weft_mpi_persistent(__func__, comm, info, request),
                    weft_mpi_one(sendbuf, sendcount, sendtype),
                    weft_mpi_listed(recvbuf, recvcounts, displs, recvtype));
}

int MPI_Neighbor_alltoall(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                          int recvcount, MPI_Datatype recvtype, MPI_Comm comm) {
    return exchange(weft_mpi_blocking(__func__, comm), weft_mpi_even(sendbuf, sendcount, sendtype),
                    weft_mpi_even(recvbuf, recvcount, recvtype));
}

int MPI_Ineighbor_alltoall(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                           int recvcount, MPI_Datatype recvtype, MPI_Comm comm,
                           MPI_Request *request) {
    return exchange(weft_mpi_nonblocking(__func__, comm, request),
                    weft_mpi_even(sendbuf, sendcount, sendtype),
                    weft_mpi_even(recvbuf, recvcount, recvtype));
}

int MPI_Neighbor_alltoall_init(const void *sendbuf, int sendcount, MPI_Datatype sendtype,
                               void *recvbuf, int recvcount, MPI_Datatype recvtype, MPI_Comm comm,
                               MPI_Info info, MPI_Request *request) {
    return exchange(weft_mpi_persistent(__func__, comm, info, request),
                    weft_mpi_even(sendbuf, sendcount, sendtype),
                    weft_mpi_even(recvbuf, recvcount, recvtype));
}

int MPI_Neighbor_alltoallv(const void *sendbuf, const int sendcounts[], const int sdispls[],
                           MPI_Datatype sendtype, void *recvbuf, const int recvcounts[],
                           const int rdispls[], MPI_Datatype recvtype, MPI_Comm comm) {
    return exchange(weft_mpi_blocking(__func__, comm),
                    weft_mpi_listed(sendbuf, sendcounts, sdispls, sendtype),
                    weft_mpi_listed(recvbuf, recvcounts, rdispls, recvtype));
}

int MPI_Ineighbor_alltoallv(const void *sendbuf, const int sendcounts[], const int sdispls[],
                            MPI_Datatype sendtype, void *recvbuf, const int recvcounts[],
                            const int rdispls[], MPI_Datatype recvtype, MPI_Comm comm,
                            MPI_Request *request) {
    return exchange(weft_mpi_nonblocking(__func__, comm, request),
                    weft_mpi_listed(sendbuf, sendcounts, sdispls, sendtype),
                    weft_mpi_listed(recvbuf, recvcounts, rdispls, recvtype));
}

int MPI_Neighbor_alltoallv_init(const void *sendbuf, const int sendcounts[], const int sdispls[],
                                MPI_Datatype sendtype, void *recvbuf, const int recvcounts[],
                                const int rdispls[], MPI_Datatype recvtype, MPI_Comm comm,
                                MPI_Info info, MPI_Request *request) {
    return exchange(weft_mpi_persistent(__func__, comm, info, request),
                    weft_mpi_listed(sendbuf, sendcounts, sdispls, sendtype),
                    weft_mpi_listed(recvbuf, recvcounts, rdispls, recvtype));
}

int MPI_Neighbor_alltoallw(const void *sendbuf, const int sendcounts[], const MPI_Aint sdispls[],
                           const MPI_Datatype sendtypes[], void *recvbuf, const int recvcounts[],
                           const MPI_Aint rdispls[], const MPI_Datatype recvtypes[],
                           MPI_Comm comm) {
    return exchange(weft_mpi_blocking(__func__, comm),
                    weft_mpi_addressed(sendbuf, sendcounts, sdispls, sendtypes),
                    weft_mpi_addressed(recvbuf, recvcounts, rdispls, recvtypes));
}

int MPI_Ineighbor_alltoallw(const void *sendbuf, const int sendcounts[], const MPI_Aint sdispls[],
                            const MPI_Datatype sendtypes[], void *recvbuf, const int recvcounts[],
                            const MPI_Aint rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm,
                            MPI_Request *request) {
    return exchange(weft_mpi_nonblocking(__func__, comm, request),
                    weft_mpi_addressed(sendbuf, sendcounts, sdispls, sendtypes),
                    weft_mpi_addressed(recvbuf, recvcounts, rdispls, recvtypes));
}

int MPI_Neighbor_alltoallw_init(const void *sendbuf, const int sendcounts[],
                                const MPI_Aint sdispls[], const MPI_Datatype sendtypes[],
                                void *recvbuf, const int recvcounts[], const MPI_Aint rdispls[],
                                const MPI_Datatype recvtypes[], MPI_Comm comm, MPI_Info info,
                                MPI_Request *request) {
    return exchange(weft_mpi_persistent(__func__, comm, info, request),
                    weft_mpi_addressed(sendbuf, sendcounts, sdispls, sendtypes),
                    weft_mpi_addressed(recvbuf, recvcounts, rdispls, recvtypes));
}

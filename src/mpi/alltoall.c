/* Allgathers and all-to-alls. */
#include "blocks.h"

static int among_all(struct weft_mpi_call call, weft_collective_kind kind,
                     struct weft_mpi_blocks input, struct weft_mpi_blocks output) {
    struct weft_mpi_collective collective;
    int code = weft_mpi_collective_begin(&collective, &call, kind);
    if (weft_mpi_is_vector(&output)) collective.inner.flags |= WEFT_VECTOR;
    if (!code) code = weft_mpi_set_both(&collective, &input, &output, &input);
    return weft_mpi_collective_issue(&collective, code);
}

int MPI_Allgather(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                  int recvcount, MPI_Datatype recvtype, MPI_Comm comm) {
    const struct weft_mpi_comm *found = weft_mpi_intracomm_of(comm);
    struct weft_mpi_spans spans;
    if (!found || !weft_mpi_find_spans(&spans, found->rank, sendbuf, sendcount, sendtype, recvbuf,
                                       recvcount, recvtype))
        return among_all(weft_mpi_blocking(__func__, comm), WEFT_ALLGATHER,
                         weft_mpi_one(sendbuf, sendcount, sendtype),
                         weft_mpi_even(recvbuf, recvcount, recvtype));
    weft_status status = weft_allgather(found->team, spans.one, spans.all, spans.bytes);
    return weft_mpi_raise(found, __func__, weft_mpi_code(status));
}

int MPI_Iallgather(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                   int recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request) {
    return among_all(weft_mpi_nonblocking(__func__, comm, request), WEFT_ALLGATHER,
                     weft_mpi_one(sendbuf, sendcount, sendtype),
                     weft_mpi_even(recvbuf, recvcount, recvtype));
}

int MPI_Allgather_init(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                       int recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info,
                       MPI_Request *request) {
    return among_all(weft_mpi_persistent(__func__, comm, info, request), WEFT_ALLGATHER,
                     weft_mpi_one(sendbuf, sendcount, sendtype),
                     weft_mpi_even(recvbuf, recvcount, recvtype));
}

int MPI_Allgatherv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                   const int recvcounts[], const int displs[], MPI_Datatype recvtype,
                   MPI_Comm comm) {
    return among_all(weft_mpi_blocking(__func__, comm), WEFT_ALLGATHER,
                     weft_mpi_one(sendbuf, sendcount, sendtype),
                     weft_mpi_listed(recvbuf, recvcounts, displs, recvtype));
}

int MPI_Iallgatherv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                    const int recvcounts[], const int displs[], MPI_Datatype recvtype,
                    MPI_Comm comm, MPI_Request *request) {
    return among_all(weft_mpi_nonblocking(__func__, comm, request), WEFT_ALLGATHER,
                     weft_mpi_one(sendbuf, sendcount, sendtype),
                     weft_mpi_listed(recvbuf, recvcounts, displs, recvtype));
}

int MPI_Allgatherv_init(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                        const int recvcounts[], const int displs[], MPI_Datatype recvtype,
                        MPI_Comm comm, MPI_Info info, MPI_Request *request) {
    return among_all(weft_mpi_persistent(__func__, comm, info, request), WEFT_ALLGATHER,
                     weft_mpi_one(sendbuf, sendcount, sendtype),
                     weft_mpi_listed(recvbuf, recvcounts, displs, recvtype));
}

int MPI_Alltoall(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                 int recvcount, MPI_Datatype recvtype, MPI_Comm comm) {
    const struct weft_mpi_comm *found = weft_mpi_intracomm_of(comm);
    struct weft_mpi_spans spans;
    if (!found ||
        !weft_mpi_find_spans(&spans, 0, sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype))
        return among_all(weft_mpi_blocking(__func__, comm), WEFT_ALLTOALL,
                         weft_mpi_even(sendbuf, sendcount, sendtype),
                         weft_mpi_even(recvbuf, recvcount, recvtype));
    weft_status status = weft_alltoall(found->team, spans.one, spans.all, spans.bytes);
    return weft_mpi_raise(found, __func__, weft_mpi_code(status));
}

int MPI_Ialltoall(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                  int recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request) {
    return among_all(weft_mpi_nonblocking(__func__, comm, request), WEFT_ALLTOALL,
                     weft_mpi_even(sendbuf, sendcount, sendtype),
                     weft_mpi_even(recvbuf, recvcount, recvtype));
}

int MPI_Alltoall_init(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                      int recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info,
                      MPI_Request *request) {
    return among_all(weft_mpi_persistent(__func__, comm, info, request), WEFT_ALLTOALL,
                     weft_mpi_even(sendbuf, sendcount, sendtype),
                     weft_mpi_even(recvbuf, recvcount, recvtype));
}

int MPI_Alltoallv(const void *sendbuf, const int sendcounts[], const int sdispls[],
                  MPI_Datatype sendtype, void *recvbuf, const int recvcounts[], const int rdispls[],
                  MPI_Datatype recvtype, MPI_Comm comm) {
    return among_all(weft_mpi_blocking(__func__, comm), WEFT_ALLTOALL,
                     weft_mpi_listed(sendbuf, sendcounts, sdispls, sendtype),
                     weft_mpi_listed(recvbuf, recvcounts, rdispls, recvtype));
}

int MPI_Ialltoallv(const void *sendbuf, const int sendcounts[], const int sdispls[],
                   MPI_Datatype sendtype, void *recvbuf, const int recvcounts[],
                   const int rdispls[], MPI_Datatype recvtype, MPI_Comm comm,
                   MPI_Request *request) {
    return among_all(weft_mpi_nonblocking(__func__, comm, request), WEFT_ALLTOALL,
                     weft_mpi_listed(sendbuf, sendcounts, sdispls, sendtype),
                     weft_mpi_listed(recvbuf, recvcounts, rdispls, recvtype));
}

int MPI_Alltoallv_init(const void *sendbuf, const int sendcounts[], const int sdispls[],
                       MPI_Datatype sendtype, void *recvbuf, const int recvcounts[],
                       const int rdispls[], MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info,
                       MPI_Request *request) {
    return among_all(weft_mpi_persistent(__func__, comm, info, request), WEFT_ALLTOALL,
                     weft_mpi_listed(sendbuf, sendcounts, sdispls, sendtype),
                     weft_mpi_listed(recvbuf, recvcounts, rdispls, recvtype));
}

int MPI_Alltoallw(const void *sendbuf, const int sendcounts[], const int sdispls[],
                  const MPI_Datatype sendtypes[], void *recvbuf, const int recvcounts[],
                  const int rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm) {
    return among_all(weft_mpi_blocking(__func__, comm), WEFT_ALLTOALL,
                     weft_mpi_typed(sendbuf, sendcounts, sdispls, sendtypes),
                     weft_mpi_typed(recvbuf, recvcounts, rdispls, recvtypes));
}

int MPI_Ialltoallw(const void *sendbuf, const int sendcounts[], const int sdispls[],
                   const MPI_Datatype sendtypes[], void *recvbuf, const int recvcounts[],
                   const int rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm,
                   MPI_Request *request) {
    return among_all(weft_mpi_nonblocking(__func__, comm, request), WEFT_ALLTOALL,
                     weft_mpi_typed(sendbuf, sendcounts, sdispls, sendtypes),
                     weft_mpi_typed(recvbuf, recvcounts, rdispls, recvtypes));
}

int MPI_Alltoallw_init(const void *sendbuf, const int sendcounts[], const int sdispls[],
                       const MPI_Datatype sendtypes[], void *recvbuf, const int recvcounts[],
                       const int rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm,
                       MPI_Info info, MPI_Request *request) {
    return among_all(weft_mpi_persistent(__func__, comm, info, request), WEFT_ALLTOALL,
                     weft_mpi_typed(sendbuf, sendcounts, sdispls, sendtypes),
                     weft_mpi_typed(recvbuf, recvcounts, rdispls, recvtypes));
}

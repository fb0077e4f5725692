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
    struct weft_mpi_span mine, all;
    if (found && weft_mpi_find_span(&all, recvbuf, recvcount, recvtype)) {
        char *place = all.start + (size_t)found->rank * all.bytes;
        mine.start = place;
        if (sendbuf == MPI_IN_PLACE || (weft_mpi_find_span(&mine, sendbuf, sendcount, sendtype) &&
                                        mine.bytes == all.bytes && mine.start != place)) {
            weft_status status = weft_allgather(found->team, mine.start, all.start, all.bytes);
            return weft_mpi_raise(found, __func__, weft_mpi_code(status));
        }
    }
    return among_all(weft_mpi_blocking(__func__, comm), WEFT_ALLGATHER,
                     weft_mpi_one(sendbuf, sendcount, sendtype),
                     weft_mpi_even(recvbuf, recvcount, recvtype));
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
    struct weft_mpi_span out, in;
    if (found && weft_mpi_find_span(&in, recvbuf, recvcount, recvtype)) {
        out.start = in.start;
        if (sendbuf == MPI_IN_PLACE || (weft_mpi_find_span(&out, sendbuf, sendcount, sendtype) &&
                                        out.bytes == in.bytes && out.start != in.start)) {
            weft_status status = weft_alltoall(found->team, out.start, in.start, in.bytes);
            return weft_mpi_raise(found, __func__, weft_mpi_code(status));
        }
    }
    return among_all(weft_mpi_blocking(__func__, comm), WEFT_ALLTOALL,
                     weft_mpi_even(sendbuf, sendcount, sendtype),
                     weft_mpi_even(recvbuf, recvcount, recvtype));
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

/* Gathers and scatters. */
#include "blocks.h"

static int describe(struct weft_mpi_collective *collective, const struct weft_mpi_blocks *input,
                    const struct weft_mpi_blocks *output, int root) {
    bool gathers = collective->inner.kind == WEFT_GATHER;
    if (weft_mpi_is_vector(gathers ? output : input)) collective->inner.flags |= WEFT_VECTOR;
    enum weft_mpi_role role;
    int code = weft_mpi_set_root(collective, root, &role);
    if (code || role == WEFT_MPI_IS_BYSTANDER) return code;
    bool is_root = role == WEFT_MPI_IS_ROOT;
    if (is_root && !collective->comm->is_inter)
        return weft_mpi_set_both(collective, input, output, gathers ? input : output);
    return is_root == gathers ? weft_mpi_set_output(collective, output)
                              : weft_mpi_set_input(collective, input);
}

static int rooted(struct weft_mpi_call call, weft_collective_kind kind,
                  struct weft_mpi_blocks input, struct weft_mpi_blocks output, int root) {
    struct weft_mpi_collective collective;
    int code = weft_mpi_collective_begin(&collective, &call, kind);
    if (!code) code = describe(&collective, &input, &output, root);
    return weft_mpi_collective_issue(&collective, code);
}

/* Whether Weft's short call will do. Only the root's `all` means anything. */
static inline bool find_spans(struct weft_mpi_spans *spans, const struct weft_mpi_comm *comm,
                              int root, const void *one, int count, MPI_Datatype datatype,
                              const void *all, int each, MPI_Datatype each_type) {
    if (!weft_mpi_has_rank(comm, root)) return false;
    if (root == comm->rank)
        return weft_mpi_find_spans(spans, root, one, count, datatype, all, each, each_type);
    struct weft_mpi_span own;
    if (!weft_mpi_find_span(&own, one, count, datatype)) return false;
    *spans = (struct weft_mpi_spans){own.start, NULL, own.bytes};
    return true;
}

int MPI_Gather(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
               int recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm) {
    const struct weft_mpi_comm *found = weft_mpi_intracomm_of(comm);
    struct weft_mpi_spans spans;
    if (!find_spans(&spans, found, root, sendbuf, sendcount, sendtype, recvbuf, recvcount,
                    recvtype))
        return rooted(weft_mpi_blocking(__func__, comm), WEFT_GATHER,
                      weft_mpi_one(sendbuf, sendcount, sendtype),
                      weft_mpi_even(recvbuf, recvcount, recvtype), root);
    weft_status status = weft_gather(found->team, root, spans.one, spans.all, spans.bytes);
    return weft_mpi_raise(found, __func__, weft_mpi_code(status));
}

int MPI_Igather(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                int recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm,
                MPI_Request *request) {
    return rooted(weft_mpi_nonblocking(__func__, comm, request), WEFT_GATHER,
                  weft_mpi_one(sendbuf, sendcount, sendtype),
                  weft_mpi_even(recvbuf, recvcount, recvtype), root);
}

int MPI_Gather_init(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                    int recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Info info,
                    MPI_Request *request) {
    return rooted(weft_mpi_persistent(__func__, comm, info, request), WEFT_GATHER,
                  weft_mpi_one(sendbuf, sendcount, sendtype),
                  weft_mpi_even(recvbuf, recvcount, recvtype), root);
}

int MPI_Gatherv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                const int recvcounts[], const int displs[], MPI_Datatype recvtype, int root,
                MPI_Comm comm) {
    return rooted(weft_mpi_blocking(__func__, comm), WEFT_GATHER,
                  weft_mpi_one(sendbuf, sendcount, sendtype),
                  weft_mpi_listed(recvbuf, recvcounts, displs, recvtype), root);
}

int MPI_Igatherv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                 const int recvcounts[], const int displs[], MPI_Datatype recvtype, int root,
                 MPI_Comm comm, MPI_Request *request) {
    return rooted(weft_mpi_nonblocking(__func__, comm, request), WEFT_GATHER,
                  weft_mpi_one(sendbuf, sendcount, sendtype),
                  weft_mpi_listed(recvbuf, recvcounts, displs, recvtype), root);
}

int MPI_Gatherv_init(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                     const int recvcounts[], const int displs[], MPI_Datatype recvtype, int root,
                     MPI_Comm comm, MPI_Info info, MPI_Request *request) {
    return rooted(weft_mpi_persistent(__func__, comm, info, request), WEFT_GATHER,
                  weft_mpi_one(sendbuf, sendcount, sendtype),
                  weft_mpi_listed(recvbuf, recvcounts, displs, recvtype), root);
}

int MPI_Scatter(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                int recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm) {
    const struct weft_mpi_comm *found = weft_mpi_intracomm_of(comm);
    struct weft_mpi_spans spans;
    if (!find_spans(&spans, found, root, recvbuf, recvcount, recvtype, sendbuf, sendcount,
                    sendtype))
        return rooted(weft_mpi_blocking(__func__, comm), WEFT_SCATTER,
                      weft_mpi_even(sendbuf, sendcount, sendtype),
                      weft_mpi_one(recvbuf, recvcount, recvtype), root);
    weft_status status = weft_scatter(found->team, root, spans.all, spans.one, spans.bytes);
    return weft_mpi_raise(found, __func__, weft_mpi_code(status));
}

int MPI_Iscatter(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                 int recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm,
                 MPI_Request *request) {
    return rooted(weft_mpi_nonblocking(__func__, comm, request), WEFT_SCATTER,
                  weft_mpi_even(sendbuf, sendcount, sendtype),
                  weft_mpi_one(recvbuf, recvcount, recvtype), root);
}

int MPI_Scatter_init(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                     int recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Info info,
                     MPI_Request *request) {
    return rooted(weft_mpi_persistent(__func__, comm, info, request), WEFT_SCATTER,
                  weft_mpi_even(sendbuf, sendcount, sendtype),
                  weft_mpi_one(recvbuf, recvcount, recvtype), root);
}

int MPI_Scatterv(const void *sendbuf, const int sendcounts[], const int displs[],
                 MPI_Datatype sendtype, void *recvbuf, int recvcount, MPI_Datatype recvtype,
                 int root, MPI_Comm comm) {
    return rooted(weft_mpi_blocking(__func__, comm), WEFT_SCATTER,
                  weft_mpi_listed(sendbuf, sendcounts, displs, sendtype),
                  weft_mpi_one(recvbuf, recvcount, recvtype), root);
}

int MPI_Iscatterv(const void *sendbuf, const int sendcounts[], const int displs[],
                  MPI_Datatype sendtype, void *recvbuf, int recvcount, MPI_Datatype recvtype,
                  int root, MPI_Comm comm, MPI_Request *request) {
    return rooted(weft_mpi_nonblocking(__func__, comm, request), WEFT_SCATTER,
                  weft_mpi_listed(sendbuf, sendcounts, displs, sendtype),
                  weft_mpi_one(recvbuf, recvcount, recvtype), root);
}

int MPI_Scatterv_init(const void *sendbuf, const int sendcounts[], const int displs[],
                      MPI_Datatype sendtype, void *recvbuf, int recvcount, MPI_Datatype recvtype,
                      int root, MPI_Comm comm, MPI_Info info, MPI_Request *request) {
    return rooted(weft_mpi_persistent(__func__, comm, info, request), WEFT_SCATTER,
                  weft_mpi_listed(sendbuf, sendcounts, displs, sendtype),
                  weft_mpi_one(recvbuf, recvcount, recvtype), root);
}

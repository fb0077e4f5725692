/* Barriers and broadcasts. */
#include "blocks.h"

static int barrier(struct weft_mpi_call call) {
    struct weft_mpi_collective collective;
    int code = weft_mpi_collective_begin(&collective, &call, WEFT_BARRIER);
    return weft_mpi_collective_issue(&collective, code);
}

static int broadcast(struct weft_mpi_call call, void *buffer, int count, MPI_Datatype datatype,
                     int root) {
    struct weft_mpi_collective collective;
    struct weft_mpi_blocks data = weft_mpi_one(buffer, count, datatype);
    enum weft_mpi_role role;
    int code = weft_mpi_collective_begin(&collective, &call, WEFT_BROADCAST);
    if (!code) code = weft_mpi_set_root(&collective, root, &role);
    if (!code && role != WEFT_MPI_IS_BYSTANDER) code = weft_mpi_set_output(&collective, &data);
    return weft_mpi_collective_issue(&collective, code);
}

int MPI_Barrier(MPI_Comm comm) {
    const struct weft_mpi_comm *found = weft_mpi_comm_of(comm);
    if (!found) return weft_mpi_raise_bad_comm(__func__, comm);
    return weft_mpi_raise(found, __func__, weft_mpi_code(weft_barrier(found->team)));
}

int MPI_Ibarrier(MPI_Comm comm, MPI_Request *request) {
    const struct weft_mpi_comm *found = weft_mpi_comm_of(comm);
    if (!found || !request) return barrier(weft_mpi_nonblocking(__func__, comm, request));
    weft_request *inner = NULL;
    weft_status status = weft_barrier_start(found->team, &inner);
    return weft_mpi_hand_over(found, __func__, status, inner, request);
}

int MPI_Barrier_init(MPI_Comm comm, MPI_Info info, MPI_Request *request) {
    return barrier(weft_mpi_persistent(__func__, comm, info, request));
}

int MPI_Bcast(void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm) {
    const struct weft_mpi_comm *found = weft_mpi_intracomm_of(comm);
    struct weft_mpi_span data;
    if (!weft_mpi_has_rank(found, root) || !weft_mpi_find_span(&data, buffer, count, datatype))
        return broadcast(weft_mpi_blocking(__func__, comm), buffer, count, datatype, root);
    weft_status status = weft_broadcast(found->team, root, data.start, data.bytes);
    return weft_mpi_raise(found, __func__, weft_mpi_code(status));
}

int MPI_Ibcast(void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm,
               MPI_Request *request) {
    const struct weft_mpi_comm *found = weft_mpi_intracomm_of(comm);
    struct weft_mpi_span data;
    if (!request || !weft_mpi_has_rank(found, root) ||
        !weft_mpi_find_span(&data, buffer, count, datatype))
        return broadcast(weft_mpi_nonblocking(__func__, comm, request), buffer, count, datatype,
                         root);
    weft_request *inner = NULL;
    weft_status status = weft_broadcast_start(found->team, root, data.start, data.bytes, &inner);
    return weft_mpi_hand_over(found, __func__, status, inner, request);
}

int MPI_Bcast_init(void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm,
                   MPI_Info info, MPI_Request *request) {
    return broadcast(weft_mpi_persistent(__func__, comm, info, request), buffer, count, datatype,
                     root);
}

/* Barriers and broadcasts, blocking and not. */
#include "staged.h"

#include <stdlib.h>

int MPI_Barrier(MPI_Comm comm) {
    const struct weft_mpi_comm *found = weft_mpi_comm_of(comm);
    if (!found) return weft_mpi_raise_bad_comm(__func__, comm);
    return weft_mpi_raise(found, __func__, weft_mpi_code(weft_barrier(found->team)));
}

int MPI_Ibarrier(MPI_Comm comm, MPI_Request *request) {
    struct weft_mpi_comm *found = weft_mpi_comm_of(comm);
    if (!found) return weft_mpi_raise_bad_comm(__func__, comm);
    if (!request) return weft_mpi_raise_null(&found->object, __func__, "request");
    weft_request *inner = NULL;
    int code = weft_mpi_code(weft_barrier_start(found->team, &inner));
    return weft_mpi_conclude(__func__, found, code, inner, request);
}

struct broadcast {
    struct weft_mpi_staged staged;
    int root;
};

/* Data with gaps travel packed, since other ranks may have them without. */
static bool begin_packed_stage(struct weft_mpi_staged *staged) {
    const struct weft_mpi_data *data = &staged->data;
    int root = ((struct broadcast *)staged)->root;
    bool is_root = root == staged->comm->rank;
    weft_status status = WEFT_OK;
    if (staged->stage == 0 && is_root)
        status = weft_pack(data->buffer, (size_t)data->count, data->type->layout, staged->memory);
    if (staged->stage == 1 && !is_root && staged->code == MPI_SUCCESS)
        status = weft_unpack(staged->memory, data->buffer, (size_t)data->count, data->type->layout);
    weft_mpi_staged_note(staged, weft_mpi_code(status));
    if (staged->stage > 0) return false;
    weft_request *request = NULL;
    status = weft_broadcast_start(staged->comm->team, root, staged->memory, weft_mpi_bytes(data),
                                  &request);
    weft_mpi_staged_await(staged, status, request);
    return true;
}

/* The root sends to the other group's first rank, from which a binary tree spreads the data. */
static bool begin_intergroup_stage(struct weft_mpi_staged *staged) {
    const struct weft_mpi_comm *comm = staged->comm;
    int root = ((struct broadcast *)staged)->root;
    if (root == MPI_ROOT) {
        if (staged->stage == 0) weft_mpi_staged_send(staged, comm->peer_offset, &staged->data);
        return staged->stage == 0;
    }
    int parent =
        comm->rank == 0 ? comm->peer_offset + root : comm->local_offset + (comm->rank - 1) / 2;
    if (staged->stage == 0) weft_mpi_staged_receive(staged, parent, &staged->data);
    for (int child = 2 * comm->rank + 1; child <= 2 * comm->rank + 2 && child < comm->size; child++)
        if (staged->stage == 1)
            weft_mpi_staged_send(staged, comm->local_offset + child, &staged->data);
    return staged->stage < 2;
}

static int start_staged(struct weft_mpi_comm *comm, const struct weft_mpi_data *data, int root,
                        int tag, weft_request **request) {
    struct broadcast *broadcast =
        weft_mpi_staged_new(sizeof *broadcast, comm, data,
                            comm->is_inter ? begin_intergroup_stage : begin_packed_stage);
    if (!broadcast) return weft_mpi_no_memory();
    broadcast->root = root;
    broadcast->staged.tag = tag;
    if (!comm->is_inter) broadcast->staged.memory = malloc(weft_mpi_bytes(data) + 1);
    if (comm->is_inter || broadcast->staged.memory)
        return weft_mpi_staged_start(&broadcast->staged, request);
    weft_mpi_staged_free(&broadcast->staged);
    return weft_mpi_no_memory();
}

/* Blocks if `handle` is null. */
static int broadcast(const char *function, void *buffer, int count, MPI_Datatype datatype, int root,
                     struct weft_mpi_comm *comm, MPI_Request *handle) {
    enum weft_mpi_role role;
    struct weft_mpi_data data;
    weft_request *request = NULL;
    int code = weft_mpi_find_role(comm, root, &role);
    if (!code && role != WEFT_MPI_IS_BYSTANDER)
        code = weft_mpi_data_from(&data, buffer, count, datatype);
    if (code) return weft_mpi_raise(comm, function, code);
    int tag = comm->is_inter ? weft_mpi_next_staged_tag(comm) : 0;
    if (role == WEFT_MPI_IS_BYSTANDER) return weft_mpi_conclude(function, comm, code, NULL, handle);
    if (comm->is_inter || !data.type->is_contiguous) {
        code = start_staged(comm, &data, root, tag, &request);
    } else if (handle) {
        code = weft_mpi_code(weft_broadcast_start(comm->team, root, weft_mpi_block(&data),
                                                  weft_mpi_bytes(&data), &request));
    } else {
        code = weft_mpi_code(
            weft_broadcast(comm->team, root, weft_mpi_block(&data), weft_mpi_bytes(&data)));
    }
    return weft_mpi_conclude(function, comm, code, request, handle);
}

int MPI_Bcast(void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm) {
    struct weft_mpi_comm *found = weft_mpi_comm_of(comm);
    if (!found) return weft_mpi_raise_bad_comm(__func__, comm);
    return broadcast(__func__, buffer, count, datatype, root, found, NULL);
}

int MPI_Ibcast(void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm,
               MPI_Request *request) {
    struct weft_mpi_comm *found = weft_mpi_comm_of(comm);
    if (!found) return weft_mpi_raise_bad_comm(__func__, comm);
    if (!request) return weft_mpi_raise_null(&found->object, __func__, "request");
    return broadcast(__func__, buffer, count, datatype, root, found, request);
}

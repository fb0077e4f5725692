#include "collective.h"

#include <stdlib.h>
#include <string.h>

int weft_mpi_find_role(const struct weft_mpi_comm *comm, int root, enum weft_mpi_role *role) {
    bool is_root = comm->is_inter ? root == MPI_ROOT : root == comm->rank;
    bool stands_by = comm->is_inter && root == MPI_PROC_NULL;
    *role = is_root ? WEFT_MPI_IS_ROOT : stands_by ? WEFT_MPI_IS_BYSTANDER : WEFT_MPI_IS_LEAF;
    if (is_root || stands_by || (root >= 0 && root < comm->peer_count)) return MPI_SUCCESS;
    return weft_mpi_error(MPI_ERR_ROOT, "the root is rank %d, but the %s has ranks 0 to %d", root,
                          comm->is_inter ? "remote group" : "communicator", comm->peer_count - 1);
}

int weft_mpi_check_apart(const struct weft_mpi_comm *comm, const void *sendbuf,
                         const struct weft_mpi_data *received) {
    if (sendbuf == MPI_IN_PLACE && comm->is_inter)
        return weft_mpi_error(MPI_ERR_BUFFER, "MPI_IN_PLACE needs an intracommunicator");
    if (sendbuf == received->buffer && sendbuf != MPI_BOTTOM && weft_mpi_bytes(received) > 0)
        return weft_mpi_error(MPI_ERR_BUFFER, "the two buffers are the same; use MPI_IN_PLACE");
    return MPI_SUCCESS;
}

static weft_status send_and_wait(weft_team *team, int target, const struct weft_mpi_data *data) {
    if (data->type->is_contiguous)
        return weft_send(team, target, WEFT_MPI_COLLECTIVE_TAG, weft_mpi_block(data),
                         weft_mpi_bytes(data));
    weft_request *request;
    weft_status status = weft_send_start(team, target, WEFT_MPI_COLLECTIVE_TAG, data->buffer,
                                         (size_t)data->count, data->type->layout, 0, &request);
    return status == WEFT_OK ? weft_wait(&request, NULL) : status;
}

int weft_mpi_check_operand(size_t received, const struct weft_mpi_data *operand) {
    if (received == weft_mpi_bytes(operand)) return MPI_SUCCESS;
    return weft_mpi_error(MPI_ERR_COUNT, "this rank expects %zu bytes, but another has sent %zu",
                          weft_mpi_bytes(operand), received);
}

int weft_mpi_swap(const struct weft_mpi_comm *comm, int target, const struct weft_mpi_data *out,
                  int source, const struct weft_mpi_data *in, enum weft_mpi_fit fit) {
    weft_request *request = NULL;
    int code = MPI_SUCCESS;
    if (in)
        code = weft_mpi_code(weft_receive_start(comm->team, source, WEFT_MPI_COLLECTIVE_TAG,
                                                in->buffer, (size_t)in->count, in->type->layout,
                                                &request));
    if (out) weft_mpi_keep_first(&code, weft_mpi_code(send_and_wait(comm->team, target, out)));
    if (!request) return code;
    weft_request_info info;
    weft_mpi_keep_first(&code, weft_mpi_code(weft_wait(&request, &info)));
    return code || fit == WEFT_MPI_BLOCK ? code : weft_mpi_check_operand(info.bytes, in);
}

static int copy_through_packed(const struct weft_mpi_data *to, const struct weft_mpi_data *from) {
    void *packed = malloc(weft_mpi_bytes(from));
    if (!packed) return weft_mpi_no_memory();
    weft_status status = weft_pack(from->buffer, (size_t)from->count, from->type->layout, packed);
    if (status == WEFT_OK)
        status = weft_unpack(packed, to->buffer, (size_t)to->count, to->type->layout);
    free(packed);
    return weft_mpi_code(status);
}

int weft_mpi_copy(const struct weft_mpi_data *to, const struct weft_mpi_data *from) {
    size_t bytes = weft_mpi_bytes(from), room = weft_mpi_bytes(to);
    if (bytes > room)
        return weft_mpi_error(MPI_ERR_TRUNCATE, "this rank sends itself %zu bytes but receives %zu",
                              bytes, room);
    if (bytes == 0) return MPI_SUCCESS;
    if (to->type->is_contiguous && from->type->is_contiguous) {
        memmove(weft_mpi_block(to), weft_mpi_block(from), bytes);
        return MPI_SUCCESS;
    }
    if (to->type->is_contiguous)
        return weft_mpi_code(
            weft_pack(from->buffer, (size_t)from->count, from->type->layout, weft_mpi_block(to)));
    if (bytes < room)
        return weft_mpi_error(MPI_ERR_COUNT, "this rank sends itself %zu bytes but receives %zu",
                              bytes, room);
    if (!from->type->is_contiguous) return copy_through_packed(to, from);
    return weft_mpi_code(
        weft_unpack(weft_mpi_block(from), to->buffer, (size_t)to->count, to->type->layout));
}

int weft_mpi_scratch(const struct weft_mpi_data *model, struct weft_mpi_data *arrays, int count,
                     void **memory) {
    /* Keeps elements aligned, and covers the padding that a user's operation may write. */
    enum { SLACK = 64 };
    const struct weft_mpi_type *type = model->type;
    MPI_Aint reach = model->count > 0 ? (model->count - 1) * type->extent : 0;
    MPI_Aint low = (type->data_offset + (reach < 0 ? reach : 0)) & -(MPI_Aint)SLACK;
    MPI_Aint high = type->data_offset + type->data_extent + (reach > 0 ? reach : 0);
    MPI_Aint each = (high - low + 2 * SLACK) & -(MPI_Aint)SLACK;
    *memory = malloc((size_t)each * (size_t)count);
    for (int i = 0; i < count; i++)
        arrays[i] = (struct weft_mpi_data){weft_mpi_offset(*memory, i * each - low), model->count,
                                           model->type};
    return *memory ? MPI_SUCCESS : weft_mpi_no_memory();
}

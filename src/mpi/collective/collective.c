/* The three forms of a collective. */
#include "collective/collective.h"

#include <stdlib.h>

int weft_mpi_set_root(struct weft_mpi_collective *collective, int root, enum weft_mpi_role *role) {
    const struct weft_mpi_comm *comm = collective->comm;
    if (comm->is_inter ? root == MPI_ROOT : root == comm->rank) {
        *role = WEFT_MPI_IS_ROOT;
        collective->inner.root = comm->local_offset + comm->rank;
    } else if (comm->is_inter && root == MPI_PROC_NULL) {
        *role = WEFT_MPI_IS_BYSTANDER;
        collective->inner.root = WEFT_NO_RANK;
    } else if (root >= 0 && root < comm->peer_count) {
        *role = WEFT_MPI_IS_LEAF;
        collective->inner.root = comm->peer_offset + root;
    } else {
        return weft_mpi_error(MPI_ERR_ROOT, "the root is rank %d, but the %s has ranks 0 to %d",
                              root, comm->is_inter ? "remote group" : "communicator",
                              comm->peer_count - 1);
    }
    return MPI_SUCCESS;
}

int weft_mpi_check_apart(const struct weft_mpi_comm *comm, const void *sendbuf,
                         const struct weft_mpi_data *received) {
    if (sendbuf == MPI_IN_PLACE && comm->is_inter)
        return weft_mpi_error(MPI_ERR_BUFFER, "MPI_IN_PLACE needs an intracommunicator");
    if (sendbuf == received->buffer && sendbuf != MPI_BOTTOM && weft_mpi_bytes(received) > 0)
        return weft_mpi_error(MPI_ERR_BUFFER, "the two buffers are the same; use MPI_IN_PLACE");
    return MPI_SUCCESS;
}

static int run(struct weft_mpi_collective *collective) {
    collective->inner.context = &collective->combiner;
    weft_status status = weft_collective_run(collective->comm->team, &collective->inner);
    return weft_mpi_collective_code(collective->inner.kind, status);
}

static int start(struct weft_mpi_collective *collective, struct weft_mpi_request *request) {
    int code = weft_mpi_code(
        weft_collective_start(collective->comm->team, &collective->inner, &request->inner));
    weft_mpi_combiner_free(collective->inner.context, code ? NULL : request->inner);
    return code;
}

static int start_persistent(struct weft_mpi_request *request) {
    return weft_mpi_code(weft_persistent_start(request->operation.state, &request->inner));
}

static void free_persistent(struct weft_mpi_request *request) {
    weft_persistent *persistent = request->operation.state;
    weft_persistent_free(&persistent);
    weft_mpi_combiner_free(request->operation.context, request->inner);
}

static int prepare(struct weft_mpi_collective *collective, struct weft_mpi_request *request) {
    weft_persistent *persistent = NULL;
    int code = weft_mpi_code(
        weft_collective_prepare(collective->comm->team, &collective->inner, &persistent));
    if (code) {
        weft_mpi_combiner_free(collective->inner.context, NULL);
        return code;
    }
    request->operation = (struct weft_mpi_operation){start_persistent, free_persistent, persistent,
                                                     collective->inner.context};
    weft_mpi_request_make_persistent(request);
    return MPI_SUCCESS;
}

static int make_request(struct weft_mpi_collective *collective) {
    struct weft_mpi_request **request = collective->call->request;
    int code = weft_mpi_request_new(WEFT_MPI_COLLECTIVE_REQUEST, collective->comm, request);
    if (code) return code;
    if (collective->inner.combine) {
        collective->inner.context = weft_mpi_combiner_copy(&collective->combiner);
        if (!collective->inner.context) code = weft_mpi_no_memory();
    }
    if (!code)
        code = collective->call->form == WEFT_MPI_PERSISTENT ? prepare(collective, *request)
                                                             : start(collective, *request);
    return weft_mpi_request_keep_if(code, request);
}

int weft_mpi_collective_issue(struct weft_mpi_collective *collective, int code) {
    bool blocks = collective->call->form == WEFT_MPI_BLOCKING;
    if (!code) code = blocks ? run(collective) : make_request(collective);
    free(collective->input_arrays.allocated);
    free(collective->output_arrays.allocated);
    return code;
}

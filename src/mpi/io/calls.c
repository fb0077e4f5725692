#include "io/calls.h"

#include "io/access.h"
#include "request/request.h"

/* Finds the access's place, and moves the pointer that it uses. A rank that has failed already
 * still takes part in an ordered call. */
static int place(struct weft_mpi_access *access, unsigned kind, int64_t offset, int code) {
    struct weft_mpi_file *file = access->file;
    if (!code && !(kind & WEFT_MPI_SHARED)) code = weft_mpi_check_random_access(file);
    int64_t etypes =
        code || access->bytes == 0 ? 0 : (int64_t)(access->bytes / file->view.etype_size);
    bool is_individual = !(kind & (WEFT_MPI_AT | WEFT_MPI_SHARED));
    int taken = MPI_SUCCESS;
    if ((kind & WEFT_MPI_ORDERED) == WEFT_MPI_ORDERED)
        taken = weft_mpi_shared_take_ordered(file, etypes, &offset);
    else if (kind & WEFT_MPI_SHARED && etypes > 0)
        taken = weft_mpi_shared_update(file, WEFT_SUM, etypes, &offset);
    else if (is_individual)
        offset = atomic_fetch_add(&file->pointer, etypes);
    if (!code) code = taken;
    if (!code) code = weft_mpi_file_position(file, offset, access->bytes, &access->position);
    if (code && is_individual) file->pointer -= etypes;
    if (code) access->bytes = 0;
    return code;
}

static int prepare(struct weft_mpi_access *access, struct weft_mpi_file *file, unsigned kind,
                   int64_t offset, const struct weft_mpi_data *data) {
    int code = weft_mpi_access_begin(access, file, kind & WEFT_MPI_WRITE, data);
    return place(access, kind, offset, code);
}

static int wait_for(weft_request **request, MPI_Status *status) {
    weft_request_info info = {0};
    weft_status waited = weft_wait(request, &info);
    weft_mpi_status_fill(status, MPI_ANY_SOURCE, MPI_ANY_TAG, info.bytes, false);
    return waited == WEFT_ERR_CALLBACK ? info.callback_error : weft_mpi_code(waited);
}

int weft_mpi_file_access(struct weft_mpi_file *file, unsigned kind, MPI_Offset offset,
                         const struct weft_mpi_data *data, MPI_Status *status) {
    struct weft_mpi_access access;
    int code = prepare(&access, file, kind, offset, data);
    access.corrects_pointer = !(kind & (WEFT_MPI_AT | WEFT_MPI_SHARED));
    int outcome;
    if (kind & WEFT_MPI_ALL) {
        weft_request *request = NULL;
        outcome = weft_mpi_operation_start(&access, true, true, &request);
        if (!outcome) outcome = wait_for(&request, status);
    } else {
        size_t bytes;
        weft_mpi_access_directly(&access);
        outcome = weft_mpi_access_end(&access, &bytes);
        weft_mpi_status_fill(status, MPI_ANY_SOURCE, MPI_ANY_TAG, bytes, false);
    }
    return code ? code : outcome;
}

/* With bad arguments the operation still runs, without data, since other ranks may count on it. */
static int start(struct weft_mpi_file *file, unsigned kind, int64_t offset,
                 const struct weft_mpi_data *data, weft_request **request) {
    struct weft_mpi_access access;
    int code = prepare(&access, file, kind, offset, data);
    int started = weft_mpi_operation_start(&access, kind & WEFT_MPI_ALL, false, request);
    if (code && !started) weft_request_free(request);
    return code ? code : started;
}

int weft_mpi_file_start(struct weft_mpi_file *file, unsigned kind, MPI_Offset offset,
                        const struct weft_mpi_data *data, struct weft_mpi_request **request) {
    int code = weft_mpi_request_new(WEFT_MPI_COMPOSITE_REQUEST, file, request);
    if (code) return code;
    return weft_mpi_request_keep_if(start(file, kind, offset, data, &(*request)->inner), request);
}

int weft_mpi_file_begin(struct weft_mpi_file *file, unsigned kind, MPI_Offset offset,
                        const struct weft_mpi_data *data) {
    if (file->split.request)
        return weft_mpi_file_error(file, MPI_ERR_IO, "has a split collective that has not ended");
    file->split.kind = kind;
    return start(file, kind, offset, data, &file->split.request);
}

int weft_mpi_file_end(struct weft_mpi_file *file, unsigned kind, MPI_Status *status) {
    if (!file->split.request || file->split.kind != kind)
        return weft_mpi_file_error(file, MPI_ERR_IO, "has no split collective of this kind to end");
    return wait_for(&file->split.request, status);
}

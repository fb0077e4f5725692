#include "io/access.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "io/datarep.h"

enum { RUNS_AT_ONCE = 512, STAGING_SIZE = 1 << 20 };

static int check_mode(const struct weft_mpi_file *file, bool is_write) {
    if (is_write && file->amode & MPI_MODE_RDONLY)
        return weft_mpi_file_error(file, MPI_ERR_READ_ONLY, "is open for reading only");
    if (!is_write && file->amode & MPI_MODE_WRONLY)
        return weft_mpi_file_error(file, MPI_ERR_ACCESS, "is open for writing only");
    return MPI_SUCCESS;
}

static int measure(const struct weft_mpi_access *access, size_t *bytes) {
    const struct weft_mpi_file *file = access->file;
    const struct weft_mpi_view *view = &file->view;
    int code = weft_mpi_datarep_size(view->datarep, &access->data, bytes);
    if (code || *bytes == 0) return code;
    if (view->tiling.tile.size == 0) {
        if (access->is_write)
            return weft_mpi_file_error(file, MPI_ERR_IO,
                                       "has an empty view, with no room for data");
        *bytes = 0;
    } else if (*bytes % view->etype_size != 0) {
        return weft_mpi_file_error(file, MPI_ERR_IO,
                                   "has an etype of %zu bytes, which %zu do not fill",
                                   view->etype_size, *bytes);
    }
    return MPI_SUCCESS;
}

static int find_memory(struct weft_mpi_access *access, size_t bytes) {
    const struct weft_mpi_datarep *datarep = access->file->view.datarep;
    const struct weft_mpi_data *data = &access->data;
    if (!weft_mpi_datarep_converts(datarep, access->is_write)) {
        bool is_block = data->type->is_contiguous;
        access->memory = is_block ? weft_mpi_block(data) : data->buffer;
        access->layout = is_block ? NULL : data->type->layout;
        if (bytes == weft_mpi_bytes(data)) return MPI_SUCCESS;
        return weft_mpi_file_error(access->file, MPI_ERR_CONVERSION,
                                   "has a representation that changes sizes without converting");
    }
    access->memory = malloc(bytes);
    access->is_converted = true;
    if (!access->memory) return weft_mpi_no_memory();
    return access->is_write ? weft_mpi_datarep_encode(datarep, data, access->memory) : MPI_SUCCESS;
}

int weft_mpi_access_begin(struct weft_mpi_access *access, struct weft_mpi_file *file, bool is_write,
                          const struct weft_mpi_data *data) {
    *access = (struct weft_mpi_access){.file = file, .is_write = is_write, .data = *data};
    weft_mpi_type_retain(data->type);
    size_t bytes = 0;
    int code = check_mode(file, is_write);
    if (!code) code = measure(access, &bytes);
    if (!code && bytes > 0) code = find_memory(access, bytes);
    if (!code) access->bytes = bytes;
    return code;
}

char *weft_mpi_access_stage(const struct weft_mpi_access *access, size_t position, size_t bytes,
                            char *staging) {
    size_t skipped = position - access->position;
    if (!access->layout) return access->memory + skipped;
    if (access->is_write) weft_pack_slice(access->memory, access->layout, skipped, bytes, staging);
    return staging;
}

void weft_mpi_access_deliver(const struct weft_mpi_access *access, size_t position, size_t bytes,
                             const char *staged) {
    if (!access->layout) return;
    weft_unpack_slice(staged, access->memory, access->layout, position - access->position, bytes);
}

/* Moves the next runs. False if it moved less than those. */
static bool move_some(struct weft_mpi_access *access, char *staging) {
    struct weft_mpi_file *file = access->file;
    const int64_t *hints = file->hints.values;
    size_t position = access->position + access->moved.bytes;
    size_t bytes = access->bytes - access->moved.bytes;
    if (staging) bytes = weft_mpi_smaller(bytes, STAGING_SIZE);
    weft_run runs[RUNS_AT_ONCE];
    size_t count = RUNS_AT_ONCE;
    bytes = weft_mpi_tiling_runs(&file->view.tiling, position, bytes, runs, &count);
    char *data = weft_mpi_access_stage(access, position, bytes, staging);
    struct weft_mpi_moved moved;
    if (access->is_write) {
        bool may_map = hints[WEFT_MPI_HINT_MAP_WRITES] != WEFT_MPI_DISABLE;
        moved = weft_mpi_write_runs(&file->storage, runs, count, data, may_map);
    } else {
        bool sieves = hints[WEFT_MPI_HINT_SIEVE_READS] != WEFT_MPI_DISABLE;
        size_t sieve_size = sieves ? (size_t)hints[WEFT_MPI_HINT_SIEVE_SIZE] : 0;
        moved = weft_mpi_read_runs(&file->storage, runs, count, data, sieve_size);
        weft_mpi_access_deliver(access, position, moved.bytes, data);
    }
    access->moved = (struct weft_mpi_moved){access->moved.bytes + moved.bytes, moved.error};
    return moved.bytes == bytes;
}

static void move_all(struct weft_mpi_access *access) {
    char *staging = access->layout ? malloc(weft_mpi_smaller(access->bytes, STAGING_SIZE)) : NULL;
    if (access->layout && !staging) access->moved.error = ENOMEM;
    bool goes_on = !access->moved.error;
    while (goes_on && access->moved.bytes < access->bytes) goes_on = move_some(access, staging);
    free(staging);
}

static int lock(const struct weft_mpi_access *access) {
    const struct weft_mpi_tiling *tiling = &access->file->view.tiling;
    int64_t begin = tiling->displacement;
    int64_t end = WEFT_MPI_LAST_OFFSET;
    if (weft_mpi_tiling_ascends(tiling, access->position, access->bytes)) {
        begin = weft_mpi_tiling_offset(tiling, access->position);
        end = weft_mpi_tiling_offset(tiling, access->position + access->bytes - 1) + 1;
    }
    return weft_mpi_storage_lock(&access->file->storage, access->is_write, begin, end);
}

/* An NFS client keeps its cache coherent with other nodes only under a lock. */
void weft_mpi_access_directly(struct weft_mpi_access *access) {
    if (access->bytes == 0) return;
    struct weft_mpi_file *file = access->file;
    bool locks = file->is_atomic || file->storage.is_nfs;
    access->moved.error = locks ? lock(access) : 0;
    if (access->moved.error) return;
    move_all(access);
    int error = locks ? weft_mpi_storage_unlock(&file->storage) : 0;
    if (!access->moved.error) access->moved.error = error;
}

static int failure_of(const struct weft_mpi_access *access) {
    if (!access->moved.error) return MPI_SUCCESS;
    char action[80];
    snprintf(action, sizeof action, "%s %zu of %zu bytes %s", access->is_write ? "write" : "read",
             access->bytes - access->moved.bytes, access->bytes, access->is_write ? "to" : "from");
    int code = weft_mpi_system_code(action, access->file->name, access->moved.error);
    return access->is_write ? weft_mpi_file_warn(access->file, code) : code;
}

int weft_mpi_access_end(struct weft_mpi_access *access, size_t *bytes) {
    int code = failure_of(access);
    *bytes = access->moved.bytes;
    if (access->corrects_pointer && *bytes < access->bytes)
        access->file->pointer -=
            (int64_t)((access->bytes - *bytes) / access->file->view.etype_size);
    if (access->is_converted && access->moved.bytes > 0) {
        const struct weft_mpi_datarep *datarep = access->file->view.datarep;
        int converted = weft_mpi_datarep_decode(datarep, access->is_write ? NULL : access->memory,
                                                access->moved.bytes, &access->data, bytes);
        if (!code) code = converted;
    }
    if (access->is_converted) free(access->memory);
    weft_mpi_type_release(access->data.type);
    return code;
}

/* Offsets, and moving and reading the two file pointers. */
#include "io/file.h"

int weft_mpi_file_position(const struct weft_mpi_file *file, int64_t offset, size_t bytes,
                           size_t *position) {
    if (offset < 0)
        return weft_mpi_file_error(file, MPI_ERR_ARG, "has no offset %lld", (long long)offset);
    size_t end;
    if (!__builtin_mul_overflow(offset, file->view.etype_size, position) &&
        !__builtin_add_overflow(*position, bytes, &end) &&
        weft_mpi_tiling_reaches(&file->view.tiling, end))
        return MPI_SUCCESS;
    *position = 0;
    return weft_mpi_file_error(file, MPI_ERR_ARG, "cannot have %zu bytes at offset %lld", bytes,
                               (long long)offset);
}

int weft_mpi_check_random_access(const struct weft_mpi_file *file) {
    if (!(file->amode & MPI_MODE_SEQUENTIAL)) return MPI_SUCCESS;
    return weft_mpi_file_error(file, MPI_ERR_UNSUPPORTED_OPERATION,
                               "is open with MPI_MODE_SEQUENTIAL");
}

/* The offset of the first etype that begins at or after the file's end. */
static int find_end(struct weft_mpi_file *file, int64_t *offset) {
    const struct weft_mpi_tiling *tiling = &file->view.tiling;
    MPI_Offset size = 0;
    int code = weft_mpi_file_get_size(file, &size);
    *offset = 0;
    if (code || tiling->tile.size == 0 || size <= tiling->displacement) return code;
    int64_t extent = tiling->tile.extent;
    size_t tiles = (size_t)(extent > 0 ? (size - tiling->displacement) / extent : 0) + 1;
    size_t end;
    if (__builtin_mul_overflow(tiles, tiling->tile.size, &end) ||
        !weft_mpi_tiling_reaches(tiling, end))
        return weft_mpi_file_error(file, MPI_ERR_ARG, "has its end beyond the view's last offset");
    size_t etype_size = file->view.etype_size;
    *offset = (int64_t)((weft_mpi_tiling_find(tiling, 0, end, size) + etype_size - 1) / etype_size);
    return MPI_SUCCESS;
}

static int resolve(struct weft_mpi_file *file, int64_t current, int64_t offset, int whence,
                   int64_t *target) {
    int64_t base = whence == MPI_SEEK_CUR ? current : 0;
    int code = weft_mpi_check_random_access(file);
    if (code) return code;
    if (whence == MPI_SEEK_END)
        code = find_end(file, &base);
    else if (whence != MPI_SEEK_SET && whence != MPI_SEEK_CUR)
        code = weft_mpi_error(MPI_ERR_ARG, "%d is no value for whence", whence);
    if (__builtin_add_overflow(base, offset, target)) *target = INT64_MAX;
    return code ? code : weft_mpi_file_position(file, *target, 0, &(size_t){0});
}

int weft_mpi_file_seek(struct weft_mpi_file *file, MPI_Offset offset, int whence) {
    int64_t target = 0;
    int code = resolve(file, file->pointer, offset, whence, &target);
    if (!code) file->pointer = target;
    return code;
}

/* Rank 0 moves the pointer after all have arrived, and before any leaves. */
int weft_mpi_file_seek_shared(struct weft_mpi_file *file, MPI_Offset offset, int whence) {
    struct weft_mpi_terms terms = {"the offset or whence", .same = {offset, whence}};
    int code = weft_mpi_file_agree(file->team, file->name, weft_mpi_file_drain(file), &terms);
    if (code) return code;
    if (file->rank == 0) {
        int64_t current = 0;
        int64_t target = 0;
        code = weft_mpi_shared_update(file, WEFT_SUM, 0, &current);
        if (!code) code = resolve(file, current, offset, whence, &target);
        if (!code) code = weft_mpi_shared_update(file, WEFT_REPLACE, target, &current);
    }
    return weft_mpi_file_agree(file->team, file->name, code, NULL);
}

int weft_mpi_file_get_position(struct weft_mpi_file *file, MPI_Offset *offset) {
    *offset = file->pointer;
    return weft_mpi_check_random_access(file);
}

int weft_mpi_file_get_position_shared(struct weft_mpi_file *file, MPI_Offset *offset) {
    int64_t current = 0;
    int code = weft_mpi_shared_update(file, WEFT_SUM, 0, &current);
    *offset = current;
    return code;
}

int weft_mpi_file_get_byte_offset(struct weft_mpi_file *file, MPI_Offset offset,
                                  MPI_Offset *displacement) {
    size_t position = 0;
    int code = weft_mpi_file_position(file, offset, 1, &position);
    if (!code) *displacement = weft_mpi_tiling_offset(&file->view.tiling, position);
    return code;
}

/* An open file's size, mode and consistency. */
#include "communicator/group.h"
#include "io/file.h"

/* Rank 0 makes the change after all have arrived, and before any leaves. */
static int change_size(struct weft_mpi_file *file, MPI_Offset size, const char *action,
                       int (*change)(struct weft_mpi_storage *storage, int64_t size)) {
    int code = weft_mpi_file_drain(file);
    if (!code && size < 0)
        code = weft_mpi_file_error(file, MPI_ERR_ARG, "cannot have the size %lld", (long long)size);
    if (!code && file->amode & MPI_MODE_RDONLY)
        code = weft_mpi_file_error(file, MPI_ERR_READ_ONLY, "is open for reading only");
    if (!code) code = weft_mpi_check_random_access(file);
    code = weft_mpi_file_agree(file->team, file->name, code,
                               &(struct weft_mpi_terms){"the size", .same = {size}});
    if (code) return code;
    if (file->rank == 0)
        code = weft_mpi_system_code(action, file->name, change(&file->storage, size));
    return weft_mpi_file_agree(file->team, file->name, code, NULL);
}

int weft_mpi_file_set_size(struct weft_mpi_file *file, MPI_Offset size) {
    return change_size(file, size, "resize", weft_mpi_storage_resize);
}

int weft_mpi_file_preallocate(struct weft_mpi_file *file, MPI_Offset size) {
    return change_size(file, size, "allocate space for", weft_mpi_storage_reserve);
}

int weft_mpi_file_get_size(struct weft_mpi_file *file, MPI_Offset *size) {
    int64_t bytes;
    int error = weft_mpi_storage_size(&file->storage, &bytes);
    *size = bytes;
    return weft_mpi_system_code("find the size of", file->name, error);
}

int weft_mpi_file_get_group(struct weft_mpi_file *file, struct weft_mpi_group **group) {
    return weft_mpi_group_adopt(weft_mpi_group_of_team(file->team, 0, file->size), group);
}

int weft_mpi_file_get_amode(struct weft_mpi_file *file, int *amode) {
    *amode = file->amode;
    return MPI_SUCCESS;
}

int weft_mpi_file_set_atomicity(struct weft_mpi_file *file, int flag) {
    int code = weft_mpi_file_agree(file->team, file->name, weft_mpi_file_drain(file),
                                   &(struct weft_mpi_terms){"the atomicity", .same = {flag != 0}});
    if (!code) file->is_atomic = flag;
    return code;
}

int weft_mpi_file_get_atomicity(struct weft_mpi_file *file, int *flag) {
    *flag = file->is_atomic;
    return MPI_SUCCESS;
}

/* Any rank may have written the others' data, so all hear of a failure. */
int weft_mpi_file_sync(struct weft_mpi_file *file) {
    int code = weft_mpi_file_drain(file);
    int error = weft_mpi_storage_sync(&file->storage);
    if (!code) code = weft_mpi_file_warn(file, weft_mpi_system_code("sync", file->name, error));
    if (!code) code = atomic_exchange(&file->unheard, MPI_SUCCESS);
    return weft_mpi_file_agree(file->team, file->name, code, NULL);
}

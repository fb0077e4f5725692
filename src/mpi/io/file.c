/* Opening, closing and deleting files. */
#include "io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "communicator/comm.h"
#include "environment/errhandler.h"
#include "io/datarep.h"
#include "io/strand.h"

static int check_amode(const struct weft_mpi_file *file) {
    int amode = file->amode;
    int direction = amode & (MPI_MODE_RDONLY | MPI_MODE_WRONLY | MPI_MODE_RDWR);
    int options = MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_DELETE_ON_CLOSE |
                  MPI_MODE_UNIQUE_OPEN | MPI_MODE_SEQUENTIAL | MPI_MODE_APPEND;
    const char *problem = NULL;
    if (amode & ~(direction | options))
        problem = "an unknown flag";
    else if (__builtin_popcount((unsigned)direction) != 1)
        problem = "none or several of MPI_MODE_RDONLY, MPI_MODE_WRONLY and MPI_MODE_RDWR";
    else if (direction == MPI_MODE_RDONLY && amode & (MPI_MODE_CREATE | MPI_MODE_EXCL))
        problem = "MPI_MODE_RDONLY and MPI_MODE_CREATE or MPI_MODE_EXCL";
    else if (direction == MPI_MODE_RDWR && amode & MPI_MODE_SEQUENTIAL)
        problem = "MPI_MODE_RDWR and MPI_MODE_SEQUENTIAL";
    if (!problem) return MPI_SUCCESS;
    return weft_mpi_file_error(file, MPI_ERR_AMODE, "cannot be opened with %s", problem);
}

static int open_storage(struct weft_mpi_file *file) {
    int amode = file->amode;
    int flags = amode & MPI_MODE_RDONLY ? O_RDONLY : amode & MPI_MODE_WRONLY ? O_WRONLY : O_RDWR;
    if (file->rank == 0 && amode & MPI_MODE_CREATE)
        flags |= O_CREAT | (amode & MPI_MODE_EXCL ? O_EXCL : 0);
    int64_t *hints = file->hints.values;
    int error = weft_mpi_storage_open(&file->storage, file->name, flags,
                                      (mode_t)hints[WEFT_MPI_HINT_PERMISSIONS]);
    if (!error && !hints[WEFT_MPI_HINT_ALIGNMENT])
        hints[WEFT_MPI_HINT_ALIGNMENT] = file->storage.block_size;
    return weft_mpi_system_code("open", file->name, error);
}

/* The program may have changed its directory by the time of the close. */
static int doom(struct weft_mpi_file *file) {
    const char *path = weft_mpi_storage_path(file->name);
    char *directory = *path == '/' ? strdup("") : getcwd(NULL, 0);
    if (!directory) return weft_mpi_system_code("find the directory of", file->name, errno);
    if (asprintf(&file->doomed_path, "%s/%s", directory, path) < 0) file->doomed_path = NULL;
    free(directory);
    return file->doomed_path ? MPI_SUCCESS : weft_mpi_no_memory();
}

/* What needs no other rank. Rank 0 opens the file here, before the others, as it may create it. */
static int prepare(struct weft_mpi_file *file, const weft_team *team, const char *name,
                   const struct weft_mpi_info *info) {
    file->name = strdup(name);
    if (!file->name) return weft_mpi_no_memory();
    weft_mpi_hints_read(&file->hints, info);
    if (file->rank == 0) weft_mpi_hints_load(&file->hints);
    int code = check_amode(file);
    if (!code) code = weft_mpi_aggregators_start(&file->aggregators, team);
    if (!code) code = weft_mpi_handle_create(WEFT_MPI_FILE, file);
    if (code || file->rank != 0) return code;
    if (file->amode & MPI_MODE_DELETE_ON_CLOSE) code = doom(file);
    if (!code) code = open_storage(file);
    MPI_Offset size = 0;
    if (!code && file->amode & MPI_MODE_APPEND) code = weft_mpi_file_get_size(file, &size);
    file->pointer = size;
    return code;
}

/* Collective. The last agreement also puts the shared pointer's first value before any use. */
static int join(struct weft_mpi_file *file, weft_team *team) {
    int code = weft_mpi_code(weft_team_duplicate(team, &file->team));
    if (!code) code = weft_mpi_shared_start(file, file->pointer);
    if (!code && file->rank != 0) code = open_storage(file);
    int64_t start = file->pointer;
    code = weft_mpi_file_agree(team, file->name, code,
                               &(struct weft_mpi_terms){.values = &start, .value_count = 1});
    file->pointer = start;
    weft_mpi_aggregators_choose(&file->aggregators, team, &file->hints);
    return code;
}

void weft_mpi_file_release(struct weft_mpi_file *file) {
    if (--file->references == 0) free(file);
}

/* Frees all but the handle, and the structure if a request still holds that. */
static void dismantle(struct weft_mpi_file *file) {
    weft_mpi_storage_close(&file->storage);
    if (file->team) weft_team_free(&file->team);
    weft_mpi_view_stop(&file->view);
    weft_mpi_object_clear(&file->object);
    free(file->aggregators.ranks);
    free(file->doomed_path);
    free(file->name);
    weft_mpi_file_release(file);
}

static void discard(struct weft_mpi_file *file) {
    if (file->object.handle) weft_mpi_handle_free(WEFT_MPI_FILE, file->object.handle);
    dismantle(file);
}

int weft_mpi_file_open(struct weft_mpi_comm *comm, const char *name, int amode,
                       struct weft_mpi_info *info, struct weft_mpi_file **opened) {
    int code = weft_mpi_check_intra(comm);
    /* Rank 0 must not open the file while a later rank still makes or deletes it. */
    if (!code) code = weft_mpi_code(weft_barrier(comm->team));
    if (code) return code;
    struct weft_mpi_hints hints = {0};
    struct weft_mpi_terms terms = {
        "the access mode", {amode}, hints.values, WEFT_MPI_FILE_HINT_COUNT};
    struct weft_mpi_file *file = malloc(sizeof *file);
    if (!file) return weft_mpi_file_agree(comm->team, name, weft_mpi_no_memory(), &terms);
    *file = (struct weft_mpi_file){.object.kind = WEFT_MPI_FILE,
                                   .amode = amode,
                                   .rank = comm->rank,
                                   .size = comm->size,
                                   .storage.descriptor = -1,
                                   .hints = weft_mpi_default_hints(),
                                   .references = 1};
    weft_mpi_view_start(&file->view);
    weft_mpi_errhandler_inherit(&file->object, weft_mpi_file_object(NULL));
    terms.values = file->hints.values;
    code = weft_mpi_file_agree(comm->team, name, prepare(file, comm->team, name, info), &terms);
    if (!code) code = join(file, comm->team);
    if (code) {
        weft_mpi_shared_stop(file, true);
        discard(file);
        return code;
    }
    *opened = file;
    return MPI_SUCCESS;
}

static bool is_idle(void *context) { return ((struct weft_mpi_file *)context)->pending == 0; }

int weft_mpi_file_drain(struct weft_mpi_file *file) {
    return is_idle(file) ? MPI_SUCCESS : weft_mpi_code(weft_progress_until(is_idle, file));
}

/* This rank's part of a close. */
static int close_storage(struct weft_mpi_file *file) {
    int code = weft_mpi_file_drain(file);
    if (file->split.request) weft_request_free(&file->split.request);
    int error = weft_mpi_storage_close(&file->storage);
    if (!code) code = weft_mpi_file_warn(file, weft_mpi_system_code("close", file->name, error));
    return code ? code : file->unheard;
}

static int delete_doomed(const struct weft_mpi_file *file) {
    bool is_gone = !file->doomed_path || unlink(file->doomed_path) == 0 || errno == ENOENT;
    return is_gone ? MPI_SUCCESS : weft_mpi_system_code("delete", file->name, errno);
}

/* Any rank may have written the others' data, so all hear of a failure. */
static int close_together(struct weft_mpi_file *file) {
    int code = weft_mpi_file_agree(file->team, file->name, close_storage(file), NULL);
    if (file->amode & MPI_MODE_DELETE_ON_CLOSE) {
        int deleted = weft_mpi_file_agree(file->team, file->name, delete_doomed(file), NULL);
        if (!code) code = deleted;
    }
    int stopped = weft_mpi_shared_stop(file, true);
    return code ? code : stopped;
}

/* This one raises its own errors, since the file's handler is gone when it returns. */
int weft_mpi_file_close(MPI_File *handle) {
    struct weft_mpi_file *file = handle ? weft_mpi_file_of(*handle) : NULL;
    int code = file     ? close_together(file)
               : handle ? weft_mpi_bad_handle(WEFT_MPI_FILE, WEFT_MPI_NUMBER(*handle))
                        : weft_mpi_null_argument("fh");
    code = weft_mpi_raise(weft_mpi_file_object(file), "MPI_File_close", code);
    if (!file) return code;
    discard(file);
    *handle = MPI_FILE_NULL;
    return code;
}

int weft_mpi_file_delete(const char *name, struct weft_mpi_info *info) {
    (void)info;
    return weft_mpi_system_code("delete", name, unlink(weft_mpi_storage_path(name)) ? errno : 0);
}

/* Ranks may come to their files in different orders, so nothing here is collective. */
static void abandon(void *object) {
    struct weft_mpi_file *file = object;
    close_storage(file);
    delete_doomed(file);
    weft_mpi_shared_stop(file, false);
    dismantle(file);
}

void weft_mpi_files_stop(void) {
    weft_mpi_handles_clear(WEFT_MPI_FILE, abandon);
    weft_mpi_strands_stop();
    weft_mpi_datareps_stop();
}

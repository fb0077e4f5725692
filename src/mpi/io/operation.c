/* Accesses that outlast their call or need other ranks, as generalized requests of Weft. */
#include <stdlib.h>

#include "io/gathering.h"

/* Pieces of this size on average are not worth sending to an aggregator. */
enum { LARGE_LOCAL_READ = 2 << 10, LARGE_LOCAL_WRITE = 16 << 10, LARGE_REMOTE_PIECE = 1 << 20 };

enum { SAMPLED_RUNS = 32 };

struct operation {
    struct weft_mpi_access access;
    struct weft_mpi_strand strand;
    atomic_int parts; /* unfinished: this rank's own work, and a gathering */
    weft_request *request;
    size_t bytes;
    int code;
    bool is_heard;
};

static int on_query(void *context, weft_request_info *info) {
    struct operation *operation = context;
    operation->is_heard = true;
    info->bytes = operation->bytes;
    return operation->code;
}

static int on_free(void *context) {
    struct operation *operation = context;
    struct weft_mpi_file *file = operation->access.file;
    if (operation->code && !operation->is_heard) file->unheard = operation->code;
    weft_mpi_file_release(file);
    free(operation);
    return 0;
}

/* An access cannot be taken back, so it simply completes. */
static int on_cancel(void *context, bool completed) {
    (void)context, (void)completed;
    return 0;
}

static void finish_part(void *context) {
    struct operation *operation = context;
    if (--operation->parts > 0) return;
    struct weft_mpi_file *file = operation->access.file;
    if (operation->access.is_write) weft_mpi_file_warn(file, operation->code);
    int code = weft_mpi_access_end(&operation->access, &operation->bytes);
    if (!operation->code) operation->code = code;
    /* If the program has freed the request, this frees the operation, before a close goes on. */
    weft_request_complete(operation->request);
    file->pending--;
}

static void access_directly(void *context) {
    weft_mpi_access_directly(&((struct operation *)context)->access);
}

/* The same on all ranks. Atomic mode needs each rank's access to be one step, under one lock. */
static enum weft_mpi_choice gathering_choice(const struct weft_mpi_access *access) {
    const struct weft_mpi_file *file = access->file;
    if (file->size == 1 || file->is_atomic) return WEFT_MPI_DISABLE;
    const int64_t *hints = file->hints.values;
    int64_t choice =
        hints[access->is_write ? WEFT_MPI_HINT_GATHER_WRITES : WEFT_MPI_HINT_GATHER_READS];
    bool is_forced =
        choice == WEFT_MPI_AUTOMATIC && hints[WEFT_MPI_HINT_ONLY_COLLECTIVE] == WEFT_MPI_ENABLE;
    return is_forced ? WEFT_MPI_ENABLE : (enum weft_mpi_choice)choice;
}

static bool has_small_pieces(const struct weft_mpi_access *access) {
    const struct weft_mpi_file *file = access->file;
    weft_run runs[SAMPLED_RUNS];
    size_t count = SAMPLED_RUNS;
    size_t bytes =
        weft_mpi_tiling_runs(&file->view.tiling, access->position, access->bytes, runs, &count);
    size_t pieces = 0;
    for (size_t i = 0; i < count; i++) pieces += runs[i].count;
    if (!file->storage.is_local) return bytes / pieces < LARGE_REMOTE_PIECE;
    return pieces > 1 && bytes / pieces < (access->is_write ? LARGE_LOCAL_WRITE : LARGE_LOCAL_READ);
}

/* Each rank decides for its own data, and serves the others' in any case. */
static bool is_gathered(const struct weft_mpi_access *access, enum weft_mpi_choice choice) {
    return choice != WEFT_MPI_DISABLE && access->bytes > 0 &&
           weft_mpi_tiling_ascends(&access->file->view.tiling, access->position, access->bytes) &&
           (choice == WEFT_MPI_ENABLE || has_small_pieces(access));
}

static void launch(struct operation *operation, bool is_collective) {
    struct weft_mpi_access *access = &operation->access;
    enum weft_mpi_choice choice = is_collective ? gathering_choice(access) : WEFT_MPI_DISABLE;
    bool has_data = is_gathered(access, choice);
    if (choice != WEFT_MPI_DISABLE) {
        operation->parts++;
        int code = weft_mpi_gathering_start(access, has_data, operation->strand.uses_thread,
                                            &operation->code, finish_part, operation);
        if (code) {
            operation->code = code;
            operation->parts--;
        }
    }
    if (has_data || access->bytes == 0)
        finish_part(operation);
    else
        weft_mpi_strand_work(&operation->strand, access_directly, finish_part);
}

int weft_mpi_operation_start(struct weft_mpi_access *access, bool is_collective, bool is_blocking,
                             weft_request **request) {
    static const weft_request_callbacks callbacks = {
        .struct_size = sizeof callbacks, .query = on_query, .free = on_free, .cancel = on_cancel};
    struct operation *operation = malloc(sizeof *operation);
    int code = operation ? weft_mpi_code(weft_request_start(&callbacks, operation, request))
                         : weft_mpi_no_memory();
    if (code || !operation) {
        free(operation);
        weft_mpi_access_end(access, &(size_t){0});
        return code;
    }
    *operation = (struct operation){.access = *access,
                                    .strand = {operation, !is_blocking, .failed = finish_part},
                                    .parts = 1,
                                    .request = *request};
    access->file->references++;
    access->file->pending++;
    launch(operation, is_collective);
    return MPI_SUCCESS;
}

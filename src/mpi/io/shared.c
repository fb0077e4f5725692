/* The shared file pointer is a counter in a window, at rank 0. The window has two, which take turns
 * from one view to the next. Rank 0 can then zero the next one in advance, and setting a view needs
 * only one synchronization. */
#include "io/file.h"

enum { SLOTS = 2, HOME = 0 };

static int update(const struct weft_mpi_shared_pointer *shared, unsigned slot, weft_op op,
                  int64_t operand, int64_t *before) {
    weft_status status = weft_fetch_and_op(shared->window, HOME, slot * sizeof operand, &operand,
                                           before, WEFT_INT64, op);
    return weft_mpi_code(status == WEFT_OK ? weft_flush(shared->window, HOME) : status);
}

int weft_mpi_shared_update(struct weft_mpi_file *file, weft_op op, int64_t operand,
                           int64_t *before) {
    struct weft_mpi_shared_pointer *shared = &file->shared;
    if (shared->window) return update(shared, shared->slot, op, operand, before);
    *before = op == WEFT_SUM ? atomic_fetch_add(&shared->alone, operand)
                             : atomic_exchange(&shared->alone, operand);
    return MPI_SUCCESS;
}

int weft_mpi_shared_start(struct weft_mpi_file *file, int64_t offset) {
    struct weft_mpi_shared_pointer *shared = &file->shared;
    shared->alone = offset;
    if (file->size == 1) return MPI_SUCCESS;
    weft_window_options options = {.struct_size = sizeof options, .name = "shared file pointer"};
    int64_t *slots;
    weft_status status =
        weft_window_allocate(file->team, file->rank == HOME ? SLOTS * sizeof *slots : 0, &options,
                             &slots, &shared->window);
    if (status != WEFT_OK) return weft_mpi_code(status);
    if (file->rank == HOME && offset > 0) slots[0] = offset;
    return weft_mpi_code(weft_lock_all(shared->window, WEFT_NO_CHECK));
}

int weft_mpi_shared_stop(struct weft_mpi_file *file, bool frees_window) {
    if (!file->shared.window) return MPI_SUCCESS;
    weft_status status = weft_unlock_all(file->shared.window);
    if (status == WEFT_OK && frees_window) status = weft_window_free(&file->shared.window);
    return weft_mpi_code(status);
}

/* The last rank's sum depends on all others, so by then their earlier accesses have moved the
 * pointer. */
int weft_mpi_shared_take_ordered(struct weft_mpi_file *file, int64_t etypes, int64_t *offset) {
    int64_t sum = 0;
    weft_collective scan = {.struct_size = sizeof scan,
                            .kind = WEFT_SCAN,
                            .input = &etypes,
                            .input_blocks = {.count = 1, .layout = weft_layout_of(WEFT_INT64)},
                            .output = &sum,
                            .op = WEFT_SUM};
    int code = weft_mpi_file_drain(file);
    if (!code) code = weft_mpi_code(weft_collective_run(file->team, &scan));
    int last = file->size - 1;
    int64_t start = 0;
    if (!code && file->rank == last) code = weft_mpi_shared_update(file, WEFT_SUM, sum, &start);
    if (!code) code = weft_mpi_code(weft_broadcast(file->team, last, &start, sizeof start));
    *offset = start + sum - etypes;
    return code;
}

int weft_mpi_shared_prepare_reset(struct weft_mpi_file *file) {
    if (!file->shared.window || file->rank != HOME) return MPI_SUCCESS;
    return update(&file->shared, (file->shared.slot + 1) % SLOTS, WEFT_REPLACE, 0, &(int64_t){0});
}

void weft_mpi_shared_reset(struct weft_mpi_file *file) {
    file->shared.slot = (file->shared.slot + 1) % SLOTS;
    file->shared.alone = 0;
}

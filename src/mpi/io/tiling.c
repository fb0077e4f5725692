#include "io/tiling.h"

void weft_mpi_tiling_set(struct weft_mpi_tiling *tiling, int64_t displacement,
                         const weft_layout *layout) {
    *tiling = (struct weft_mpi_tiling){.displacement = displacement, .layout = layout};
    weft_layout_describe(layout, &tiling->tile);
    weft_layout_sequence(layout, &tiling->sequence);
}

bool weft_mpi_tiling_reaches(const struct weft_mpi_tiling *tiling, size_t end) {
    const weft_layout_info *tile = &tiling->tile;
    if (tile->size == 0) return true;
    int64_t reach;
    return end <= WEFT_MPI_LAST_OFFSET &&
           !__builtin_mul_overflow(end / tile->size, tile->extent, &reach) &&
           !__builtin_add_overflow(reach, tile->data_offset + tile->data_extent, &reach) &&
           !__builtin_add_overflow(reach, tiling->displacement, &reach) &&
           reach <= WEFT_MPI_LAST_OFFSET;
}

int64_t weft_mpi_tiling_offset(const struct weft_mpi_tiling *tiling, size_t position) {
    weft_run run = {.offset = tiling->displacement};
    if (tiling->tile.size > 0) weft_mpi_tiling_runs(tiling, position, 1, &run, &(size_t){1});
    return run.offset;
}

bool weft_mpi_tiling_ascends(const struct weft_mpi_tiling *tiling, size_t position, size_t bytes) {
    const weft_layout_info *tile = &tiling->tile;
    bool is_one_tile = position / tile->size == (position + bytes - 1) / tile->size;
    return tiling->sequence == WEFT_ASCENDING && (is_one_tile || tile->extent >= tile->data_extent);
}

size_t weft_mpi_tiling_find(const struct weft_mpi_tiling *tiling, size_t first, size_t end,
                            int64_t offset) {
    if (first == end || weft_mpi_tiling_offset(tiling, first) >= offset) return first;
    if (weft_mpi_tiling_offset(tiling, end - 1) < offset) return end;
    while (first < end) {
        size_t middle = first + (end - first) / 2;
        if (weft_mpi_tiling_offset(tiling, middle) < offset)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

static bool adjoins(const weft_run *last, const weft_run *next) {
    return last->count == 1 && next->count == 1 &&
           last->offset + (int64_t)last->block == next->offset;
}

size_t weft_mpi_tiling_runs(const struct weft_mpi_tiling *tiling, size_t position, size_t bytes,
                            weft_run *runs, size_t *count) {
    if (tiling->tile.contiguous) {
        int64_t offset = tiling->displacement + tiling->tile.data_offset + (int64_t)position;
        runs[0] = (weft_run){.offset = offset, .block = bytes, .count = 1};
        *count = 1;
        return bytes;
    }
    weft_layout_runs(tiling->layout, position, bytes, runs, count);
    size_t covered = 0;
    size_t kept = 0;
    for (size_t i = 0; i < *count; i++) {
        weft_run run = runs[i];
        run.offset += tiling->displacement;
        covered += run.count * run.block;
        if (kept > 0 && adjoins(&runs[kept - 1], &run))
            runs[kept - 1].block += run.block;
        else
            runs[kept++] = run;
    }
    *count = kept;
    return covered;
}

/* Where a view's data lie in the file: copies of one layout, from a displacement on. A position
 * counts the bytes that the view shows, and an offset all bytes of the file. */
#ifndef WEFT_MPI_IO_TILING_H
#define WEFT_MPI_IO_TILING_H

#include <weft.h>

#pragma GCC visibility push(hidden)

/* No access goes beyond this offset, so sums of offsets and buffer sizes cannot overflow. */
#define WEFT_MPI_LAST_OFFSET (INT64_C(1) << 62)

struct weft_mpi_tiling {
    int64_t displacement;
    const weft_layout *layout;
    weft_layout_info tile;
    weft_sequence sequence; /* within a tile */
};

void weft_mpi_tiling_set(struct weft_mpi_tiling *tiling, int64_t displacement,
                         const weft_layout *layout);

/* Whether all positions up to `end` have offsets. The functions below take only such positions. */
bool weft_mpi_tiling_reaches(const struct weft_mpi_tiling *tiling, size_t end);

int64_t weft_mpi_tiling_offset(const struct weft_mpi_tiling *tiling, size_t position);

/* Whether these bytes, at least one, have ascending offsets. */
bool weft_mpi_tiling_ascends(const struct weft_mpi_tiling *tiling, size_t position, size_t bytes);

/* Among ascending positions from `first` up to `end`, the first at or after the offset, or `end`.
 */
size_t weft_mpi_tiling_find(const struct weft_mpi_tiling *tiling, size_t first, size_t end,
                            int64_t offset);

/* Lists runs for as many of the bytes as `*count` of them hold, and returns how many that is. */
size_t weft_mpi_tiling_runs(const struct weft_mpi_tiling *tiling, size_t position, size_t bytes,
                            weft_run *runs, size_t *count);

#pragma GCC visibility pop

#endif

/* Which bytes of a buffer have been filled, with one bit for each. */
#ifndef WEFT_MPI_IO_COVERAGE_H
#define WEFT_MPI_IO_COVERAGE_H

#include <weft.h>

#pragma GCC visibility push(hidden)

struct weft_mpi_coverage {
    uint64_t *words;
    int64_t begin; /* the offset of the first bit */
    int64_t end;
};

/* How much memory `words` needs for a buffer of this size. */
static inline size_t weft_mpi_coverage_size(size_t bytes) {
    return (bytes + 63) / 64 * sizeof(uint64_t);
}

void weft_mpi_coverage_reset(struct weft_mpi_coverage *coverage, int64_t begin, int64_t end);
void weft_mpi_coverage_add(struct weft_mpi_coverage *coverage, const weft_run *runs, size_t count);

/* The first offset from `offset` on that is covered, or is not; `end` if there is none. */
int64_t weft_mpi_coverage_find(const struct weft_mpi_coverage *coverage, int64_t offset,
                               bool is_covered);

#pragma GCC visibility pop

#endif

/* A program's array of counts or displacements, which are ints or, in a large-count form, longs. */
#ifndef WEFT_MPI_NUMBERS_H
#define WEFT_MPI_NUMBERS_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>

struct weft_mpi_numbers {
    const void *values;
    bool are_long;
};

static inline struct weft_mpi_numbers weft_mpi_ints(const int *values) {
    return (struct weft_mpi_numbers){values, false};
}

static inline struct weft_mpi_numbers weft_mpi_longs(const MPI_Count *values) {
    return (struct weft_mpi_numbers){values, true};
}

static inline MPI_Count weft_mpi_number_at(struct weft_mpi_numbers numbers, size_t index) {
    return numbers.are_long ? ((const MPI_Count *)numbers.values)[index]
                            : ((const int *)numbers.values)[index];
}

#endif

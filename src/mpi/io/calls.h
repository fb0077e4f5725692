/* The cores of MPI's reading and writing functions, which differ in these flags. */
#ifndef WEFT_MPI_IO_CALLS_H
#define WEFT_MPI_IO_CALLS_H

#include "io/file.h"

#pragma GCC visibility push(hidden)

struct weft_mpi_request;

enum {
    WEFT_MPI_READ = 0,
    WEFT_MPI_WRITE = 1,
    WEFT_MPI_AT = 2,     /* at the offset, and not at the individual pointer */
    WEFT_MPI_SHARED = 4, /* at the shared pointer */
    WEFT_MPI_ALL = 8,    /* collective */
    WEFT_MPI_ORDERED = WEFT_MPI_SHARED | WEFT_MPI_ALL
};

int weft_mpi_file_access(struct weft_mpi_file *file, unsigned kind, MPI_Offset offset,
                         const struct weft_mpi_data *data, MPI_Status *status);
int weft_mpi_file_start(struct weft_mpi_file *file, unsigned kind, MPI_Offset offset,
                        const struct weft_mpi_data *data, struct weft_mpi_request **request);

/* The halves of a split collective. */
int weft_mpi_file_begin(struct weft_mpi_file *file, unsigned kind, MPI_Offset offset,
                        const struct weft_mpi_data *data);
int weft_mpi_file_end(struct weft_mpi_file *file, unsigned kind, MPI_Status *status);

#pragma GCC visibility pop

#endif

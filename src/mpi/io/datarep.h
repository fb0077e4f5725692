/* Data representations: MPI's own, and those that the program registers. All last until
 * MPI_Finalize. The functions return codes, and may run the program's callbacks. */
#ifndef WEFT_MPI_IO_DATAREP_H
#define WEFT_MPI_IO_DATAREP_H

#include "datatype/data.h"

#pragma GCC visibility push(hidden)

struct weft_mpi_datarep;

/* Null for an unknown name. */
const struct weft_mpi_datarep *weft_mpi_datarep_find(const char *name);
const char *weft_mpi_datarep_name(const struct weft_mpi_datarep *datarep);

/* A type's layout in a file. It is null if that is the type's own. */
int weft_mpi_datarep_layout(const struct weft_mpi_datarep *datarep,
                            const struct weft_mpi_type *type, weft_layout **layout);

/* How many bytes the data have in a file. */
int weft_mpi_datarep_size(const struct weft_mpi_datarep *datarep, const struct weft_mpi_data *data,
                          size_t *bytes);

/* Whether reading or writing needs the next two. */
bool weft_mpi_datarep_converts(const struct weft_mpi_datarep *datarep, bool is_write);
int weft_mpi_datarep_encode(const struct weft_mpi_datarep *datarep,
                            const struct weft_mpi_data *data, char *stored);

/* Converts the whole elements among the first `bytes` of the stored form, and gives their size in
 * memory. Without `stored`, it only gives that. */
int weft_mpi_datarep_decode(const struct weft_mpi_datarep *datarep, char *stored, size_t bytes,
                            const struct weft_mpi_data *data, size_t *native_bytes);

void weft_mpi_datareps_stop(void);

#pragma GCC visibility pop

#endif

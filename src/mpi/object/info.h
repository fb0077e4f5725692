/* Info objects, which work whether or not MPI is running. */
#ifndef WEFT_MPI_INFO_H
#define WEFT_MPI_INFO_H

#include "object/object.h"

#pragma GCC visibility push(hidden)

struct weft_mpi_info *weft_mpi_info_of(MPI_Info handle);

/* Copies a key's value, cut to fit `room` bytes. False if `info` is null or lacks the key. */
bool weft_mpi_info_read(const struct weft_mpi_info *info, const char *key, char *value,
                        size_t room);

/* Makes an info object from keys and values in turn, which end with a null key. */
int weft_mpi_info_from(const char *const *pairs, struct weft_mpi_info **info);

/* Fills MPI_INFO_ENV. */
int weft_mpi_infos_start(void);

#pragma GCC visibility pop

#endif

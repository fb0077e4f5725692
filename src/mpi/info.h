/* Info objects, which work whether or not MPI is running. The functions return codes that are not
 * yet raised. */
#ifndef WEFT_MPI_INFO_H
#define WEFT_MPI_INFO_H

#include "object.h"

#pragma GCC visibility push(hidden)

/* MPI_INFO_NULL passes. */
int weft_mpi_check_info(MPI_Info handle);

/* Copies a key's value, cut to fit `room` bytes. False if the handle is null or lacks the key. */
bool weft_mpi_info_read(MPI_Info handle, const char *key, char *value, size_t room);

int weft_mpi_info_create(MPI_Info *handle);
int weft_mpi_info_set(MPI_Info handle, const char *key, const char *value);

/* Fills MPI_INFO_ENV. */
int weft_mpi_infos_start(void);

#pragma GCC visibility pop

#endif

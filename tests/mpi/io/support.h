/* What the tests of file I/O share. */
#ifndef TESTS_MPI_IO_SUPPORT_H
#define TESTS_MPI_IO_SUPPORT_H

#include <stddef.h>

#include "mpi/check.h"

extern const struct mpi_case file_cases[], pointer_cases[], model_cases[], nonblocking_cases[],
    fault_cases[], representation_cases[];

/* Collective. A name in the working directory that only this job uses, and that no file has. */
const char *new_path(void);

/* Collective. Opens a new file for reading and writing, which goes at its close. `hints` is null,
 * or keys and values in turn that end with a null pointer. */
MPI_File open_new(const char *const *hints, const char **path);

MPI_Info info_of(const char *const *hints);

/* Collective. The ranks take turns with `block` ints each. */
void view_in_turns(MPI_File file, int block);

/* Collective. What all ranks have written is then in the file; reads it without MPI. */
size_t contents(const char *path, void *bytes, size_t room);

int count_of(const MPI_Status *status, MPI_Datatype type);

#endif

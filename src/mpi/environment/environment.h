/* Starting and ending the front end, which the world model and sessions share. */
#ifndef WEFT_MPI_ENVIRONMENT_H
#define WEFT_MPI_ENVIRONMENT_H

#include "object/object.h"

#pragma GCC visibility push(hidden)

enum { WEFT_MPI_TAG_UB = INT_MAX };

/* The kinds of memory that buffers may lie in, as the hint "mpi_memory_alloc_kinds" names them. */
#define WEFT_MPI_MEMORY_KINDS "mpi,system"

/* `provided` may be null. */
int weft_mpi_init(int required, int *provided);
int weft_mpi_abort(int code);

/* A session holds the front end from its start to its end. If that is not running yet, it is
 * started for any number of threads. */
int weft_mpi_hold_for_session(void);
int weft_mpi_release_for_session(void);

/* Whether a session has ever held it, so that it runs until the process exits. */
bool weft_mpi_ends_at_exit(void);

/* Whether the key is one of those predefined on communicators; if so, gives its value. */
bool weft_mpi_environment_attribute(int key, void **value);

int weft_mpi_alloc_mem(MPI_Aint size, void *baseptr);

#pragma GCC visibility pop

#endif

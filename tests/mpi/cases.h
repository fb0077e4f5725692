#ifndef TESTS_MPI_CASES_H
#define TESTS_MPI_CASES_H

#include "mpi/check.h"

extern const struct mpi_case object_cases[], communicator_cases[], datatype_cases[], window_cases[],
    onesided_cases[], topology_cases[], form_cases[];

static inline int next_rank(void) { return (world_rank + 1) % world_size; }
static inline int previous_rank(void) { return (world_rank + world_size - 1) % world_size; }

#endif

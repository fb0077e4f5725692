/* Jobs whose cost must be in proportion to their size. */
#ifndef TESTS_MPI_GROWTH_GROWTH_H
#define TESTS_MPI_GROWTH_GROWTH_H

#include <stdlib.h>

#include "mpi/check.h"

struct growth_case {
    const char *name;
    void (*run)(int size);
    int size; /* it also runs at ten times this */
};

/* Each list ends with a null name. */
extern const struct growth_case datatype_growth[], object_growth[], group_growth[],
    request_growth[];

size_t allocated_bytes(void);

/* A case calls this when it holds the most memory. */
void note_memory(void);

/* Zeroed, from malloc. */
int *new_ints(int count);

#endif

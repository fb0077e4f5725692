/* What every generated binding uses. */
#ifndef WEFT_MPI_BINDING_H
#define WEFT_MPI_BINDING_H

#include "collective/op.h"
#include "datatype/data.h"
#include "environment/errhandler.h"
#include "object/info.h"
#include "request/request.h"

/* An output count in a form that is not large. */
static inline int weft_mpi_narrow(MPI_Count count) {
    return count > INT_MAX ? MPI_UNDEFINED : (int)count;
}

/* The core of a function that only reports a value. */
static inline int weft_mpi_give(int *result, int value) {
    *result = value;
    return MPI_SUCCESS;
}

static inline int weft_mpi_give_count(MPI_Count *result, MPI_Count value) {
    *result = value;
    return MPI_SUCCESS;
}

#endif

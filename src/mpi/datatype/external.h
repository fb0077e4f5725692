/* The representation "external32": big-endian, IEEE, with fixed sizes and no padding. */
#ifndef WEFT_MPI_DATATYPE_EXTERNAL_H
#define WEFT_MPI_DATATYPE_EXTERNAL_H

#include "datatype/signature.h"

#pragma GCC visibility push(hidden)

extern const struct weft_mpi_sizer weft_mpi_external_sizer;

/* A value that is too large for its external type gives MPI_ERR_CONVERSION. */
int weft_mpi_external_encode(const struct weft_mpi_data *data, void *external);

/* Fills the first `bytes` of the data, which end with a predefined item. */
int weft_mpi_external_decode(const void *external, const struct weft_mpi_data *data, size_t bytes);

#pragma GCC visibility pop

#endif

/* The datatype constructors. `is_large` says that the program used a large-count form, which
 * MPI_Type_get_contents must report. */
#ifndef WEFT_MPI_CONSTRUCTORS_H
#define WEFT_MPI_CONSTRUCTORS_H

#include "datatype/datatype.h"

#pragma GCC visibility push(hidden)

int weft_mpi_type_contiguous(bool is_large, MPI_Count count, struct weft_mpi_type *item,
                             struct weft_mpi_type **type);
int weft_mpi_type_strided(int combiner, bool is_large, MPI_Count count, MPI_Count length,
                          MPI_Count stride, struct weft_mpi_type *item,
                          struct weft_mpi_type **type);
int weft_mpi_type_indexed(int combiner, bool is_large, MPI_Count count,
                          struct weft_mpi_numbers lengths, struct weft_mpi_numbers displacements,
                          struct weft_mpi_type *item, struct weft_mpi_type **type);
int weft_mpi_type_blocks(int combiner, bool is_large, MPI_Count count, MPI_Count length,
                         struct weft_mpi_numbers displacements, struct weft_mpi_type *item,
                         struct weft_mpi_type **type);
int weft_mpi_type_struct(bool is_large, MPI_Count count, struct weft_mpi_numbers lengths,
                         struct weft_mpi_numbers displacements, const MPI_Datatype *handles,
                         struct weft_mpi_type **type);
int weft_mpi_type_subarray(bool is_large, int dimensions, struct weft_mpi_numbers sizes,
                           struct weft_mpi_numbers subsizes, struct weft_mpi_numbers starts,
                           int order, struct weft_mpi_type *item, struct weft_mpi_type **type);
int weft_mpi_type_darray(bool is_large, int size, int rank, int dimensions,
                         struct weft_mpi_numbers sizes, const int *distributions,
                         const int *arguments, const int *ranks, int order,
                         struct weft_mpi_type *item, struct weft_mpi_type **type);
int weft_mpi_type_resized(bool is_large, struct weft_mpi_type *item, MPI_Count lower_bound,
                          MPI_Count extent, struct weft_mpi_type **type);

#pragma GCC visibility pop

#endif

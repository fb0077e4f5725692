/* A datatype's signature: the predefined types that it consists of, in order. */
#ifndef WEFT_MPI_DATATYPE_SIGNATURE_H
#define WEFT_MPI_DATATYPE_SIGNATURE_H

#include "datatype/data.h"

#pragma GCC visibility push(hidden)

/* What a visitor returns to end the walk without an error. */
enum { WEFT_MPI_STOP_WALK = -1 };

/* Gets `count` consecutive items of a predefined type. A code other than MPI_SUCCESS ends the walk.
 */
typedef int weft_mpi_visitor(const struct weft_mpi_type *leaf, size_t count, void *context);

int weft_mpi_signature_walk(const struct weft_mpi_type *type, size_t count, weft_mpi_visitor *visit,
                            void *context);

/* The sizes of the predefined types in another representation. None is 0. */
struct weft_mpi_sizer {
    int (*size)(const struct weft_mpi_type *leaf, const void *context, size_t *bytes);
    const void *context;
};

/* The beginning of some data, in bytes of both representations and in predefined items. */
struct weft_mpi_prefix {
    size_t foreign;
    size_t native;
    size_t leaves;
};

/* The longest prefix of `count` items that has at most `limit` foreign bytes. SIZE_MAX asks for all
 * of them, and is an error if they exceed 63 bits. */
int weft_mpi_signature_measure(const struct weft_mpi_type *type, size_t count,
                               const struct weft_mpi_sizer *sizer, size_t limit,
                               struct weft_mpi_prefix *prefix);

/* The layout that the type would have if its predefined types had these sizes and needed no
 * alignment. Displacements that were given in bytes stay as they are. */
int weft_mpi_foreign_layout(const struct weft_mpi_type *type, const struct weft_mpi_sizer *sizer,
                            weft_layout **layout);

#pragma GCC visibility pop

#endif

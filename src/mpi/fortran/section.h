/* Array sections. MPI treats one as if its elements lay side by side, in Fortran's order. */
#ifndef WEFT_FORTRAN_SECTION_H
#define WEFT_FORTRAN_SECTION_H

#include <mpi.h>
#include <stddef.h>

enum { WEFT_FORTRAN_MAX_RANK = 15 };

/* Runs of adjacent bytes, repeated with strides. sections.f90 declares the same type. */
struct weft_fortran_section {
    char *base;
    ptrdiff_t element_size;
    ptrdiff_t run;
    ptrdiff_t rank; /* 0 if all is contiguous; then the size may be unknown, and `run` is not set */
    ptrdiff_t extents[WEFT_FORTRAN_MAX_RANK];
    ptrdiff_t strides[WEFT_FORTRAN_MAX_RANK]; /* in bytes */
};

/* Reads a C descriptor, as a procedure with BIND(C) gets it. */
void weft_fortran_describe(const void *descriptor, struct weft_fortran_section *section);

/* These are for noncontiguous sections. */
ptrdiff_t weft_fortran_section_size(const struct weft_fortran_section *section);

/* Where the run with this number begins. */
char *weft_fortran_section_run(const struct weft_fortran_section *section, ptrdiff_t number);

/* A committed datatype that picks the section's first `count` items of `type`, which must fit.
 * MPI_DATATYPE_NULL if the items do not lie alike in each run. */
int weft_fortran_section_type(const struct weft_fortran_section *section, MPI_Count count,
                              MPI_Datatype type, MPI_Datatype *result);

#endif

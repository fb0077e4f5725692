/* A contiguous copy that stands in for a noncontiguous section. */
#ifndef WEFT_FORTRAN_COPY_H
#define WEFT_FORTRAN_COPY_H

#include <stdbool.h>

#include "section.h"

struct weft_fortran_copy {
    struct weft_fortran_copy *next; /* of the same call */
    struct weft_fortran_section section;
    size_t size;
    char *data;
    char *original; /* null unless MPI may write to the data */
};

/* Of the section's first `size` bytes, and already read. Null without memory. */
struct weft_fortran_copy *weft_fortran_copy_new(const struct weft_fortran_section *section,
                                                size_t size, bool is_written);

/* These take a list of copies, which may be empty. */
void weft_fortran_copies_read(struct weft_fortran_copy *copies);
void weft_fortran_copies_write_back(struct weft_fortran_copy *copies);
void weft_fortran_copies_free(struct weft_fortran_copy *copies);

#endif

/* Sessions. They all share the process's one instance of Weft. */
#ifndef WEFT_MPI_SESSION_H
#define WEFT_MPI_SESSION_H

#include "object/object.h"

struct weft_mpi_session {
    struct weft_mpi_object object;
    struct weft_mpi_buffer *buffer; /* for buffered sends, or null */
    atomic_size_t freed_sends;      /* that are still under way */
};

#endif

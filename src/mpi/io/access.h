/* One rank's part in one read or write. Functions that return a code have not raised it. */
#ifndef WEFT_MPI_IO_ACCESS_H
#define WEFT_MPI_IO_ACCESS_H

#include "io/file.h"

#pragma GCC visibility push(hidden)

struct weft_mpi_access {
    struct weft_mpi_file *file;
    bool is_write;
    struct weft_mpi_data data; /* the program's; it holds its type */
    size_t position;           /* in the view */
    size_t bytes;              /* in the file */

    /* The file's bytes in memory: the program's data, or a copy in another representation. */
    char *memory;
    const weft_layout *layout; /* null if they are consecutive */
    bool is_converted;

    struct weft_mpi_moved moved;
    bool corrects_pointer; /* its end takes the individual pointer back over what was not moved */
};

/* Leaves the position to the caller. An access that fails here is empty, and still needs its end.
 */
int weft_mpi_access_begin(struct weft_mpi_access *access, struct weft_mpi_file *file, bool is_write,
                          const struct weft_mpi_data *data);

/* Moves the data with this rank's own system calls. Any thread may do it. */
void weft_mpi_access_directly(struct weft_mpi_access *access);

/* Returns the outcome, and gives how many bytes of the program's data were moved. */
int weft_mpi_access_end(struct weft_mpi_access *access, size_t *bytes);

/* For some bytes of an access, from a position in the view: where they lie consecutively, which is
 * in the access's own memory if possible and else in `staging`. For a write they are there on
 * return. A read puts them there, and then delivers as many as it got. */
char *weft_mpi_access_stage(const struct weft_mpi_access *access, size_t position, size_t bytes,
                            char *staging);
void weft_mpi_access_deliver(const struct weft_mpi_access *access, size_t position, size_t bytes,
                             const char *staged);

/* operation.c: starts an access, and takes it over. The request's bytes are those of the program's
 * data, and its callback error is a code. */
int weft_mpi_operation_start(struct weft_mpi_access *access, bool is_collective, bool is_blocking,
                             weft_request **request);

#pragma GCC visibility pop

#endif

/* Errors. A failure first becomes a code that remembers its cause, which inner functions return.
 * The MPI function then raises it, once, through the handler of its communicator or window. */
#ifndef WEFT_MPI_ERROR_H
#define WEFT_MPI_ERROR_H

#include <mpi.h>
#include <weft.h>

#pragma GCC visibility push(hidden)

struct weft_mpi_comm;

/* A code of this class. It is never MPI_SUCCESS. */
__attribute__((cold, format(printf, 2, 3))) int weft_mpi_error(int error_class, const char *format,
                                                               ...);

/* The code for a failed call of Weft, with weft_error_detail as its cause. */
__attribute__((cold)) int weft_mpi_weft_error(weft_status status);

__attribute__((cold)) int weft_mpi_no_memory(void);

/* MPI_ERR_ARG, for a pointer argument of this name. */
__attribute__((cold)) int weft_mpi_null_argument(const char *name);

static inline int weft_mpi_code(weft_status status) {
    return status == WEFT_OK ? MPI_SUCCESS : weft_mpi_weft_error(status);
}

/* The class of any code; -1 if it is not one. */
int weft_mpi_error_class(int code);

/* Writes up to MPI_MAX_ERROR_STRING bytes. */
void weft_mpi_error_describe(int code, char *text);

/* Puts the function's name into a code's description, unless that has one. */
void weft_mpi_error_attribute(int code, const char *function);

/* The value of MPI_LASTUSEDCODE. */
int *weft_mpi_last_used_code(void);

__attribute__((cold)) int weft_mpi_raise_failure(const struct weft_mpi_comm *comm,
                                                 const char *function, int code);

/* Returns the code, after calling the communicator's handler unless it is MPI_SUCCESS. Errors that
 * belong to no communicator pass null, and go to MPI_COMM_WORLD. */
static inline int weft_mpi_raise(const struct weft_mpi_comm *comm, const char *function, int code) {
    return code == MPI_SUCCESS ? code : weft_mpi_raise_failure(comm, function, code);
}

#pragma GCC visibility pop

#endif

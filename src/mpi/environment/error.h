/* Errors. A failure first becomes a code that remembers its cause, which the core returns. The
 * binding then raises it, once, through the handler of the call's object. */
#ifndef WEFT_MPI_ERROR_H
#define WEFT_MPI_ERROR_H

#include <mpi.h>
#include <weft.h>

#pragma GCC visibility push(hidden)

/* A code of this class. It is never MPI_SUCCESS. */
__attribute__((cold, format(printf, 2, 3))) int weft_mpi_error(int error_class, const char *format,
                                                               ...);

/* The code for a failed call of Weft, with weft_error_detail as its cause. */
__attribute__((cold)) int weft_mpi_weft_error(weft_status status);

__attribute__((cold)) int weft_mpi_no_memory(void);

/* MPI_ERR_ARG, for a pointer argument of this name. */
__attribute__((cold)) int weft_mpi_null_argument(const char *name);

/* For a negative argument of this name. */
__attribute__((cold)) int weft_mpi_negative(int error_class, const char *name, MPI_Count value);

__attribute__((cold)) int weft_mpi_unsupported(void);

static inline int weft_mpi_code(weft_status status) {
    return status == WEFT_OK ? MPI_SUCCESS : weft_mpi_weft_error(status);
}

/* The class of any code; -1 if it is not one. */
int weft_mpi_error_class(int code);

/* The same with MPI_ERR_UNKNOWN for -1. */
int weft_mpi_classify(int code, int *error_class);

/* Writes up to MPI_MAX_ERROR_STRING bytes. */
void weft_mpi_error_describe(int code, char *text);

/* Puts the function's name into a code's description, unless that has one. */
void weft_mpi_error_attribute(int code, const char *function);

/* The value of MPI_LASTUSEDCODE. */
int *weft_mpi_last_used_code(void);

__attribute__((cold)) int weft_mpi_raise_failure(const void *owner, const char *function, int code);

/* Returns the code, after calling the owner's handler unless it is MPI_SUCCESS. The owner is a
 * communicator, window, file or session, or null for an error that belongs to none. */
static inline int weft_mpi_raise(const void *owner, const char *function, int code) {
    return code == MPI_SUCCESS ? code : weft_mpi_raise_failure(owner, function, code);
}

__attribute__((cold)) int weft_mpi_raise_weft_error(const void *owner, const char *function,
                                                    weft_status status);

/* The same for the status of a call of Weft. */
static inline int weft_mpi_raise_status(const void *owner, const char *function,
                                        weft_status status) {
    return status == WEFT_OK ? MPI_SUCCESS : weft_mpi_raise_weft_error(owner, function, status);
}

#pragma GCC visibility pop

#endif

/* Fortran's arguments as C takes them. Handles, statuses and logicals need no conversion. */
#ifndef WEFT_FORTRAN_ARGUMENTS_H
#define WEFT_FORTRAN_ARGUMENTS_H

#include <mpi.h>
#include <stdlib.h>

typedef void weft_fortran_procedure(void);

/* The constants that are known by their addresses. The program's common blocks and the modules'
 * variables are these same objects. */
WEFT_MPI_API extern int weft_fortran_bottom_, weft_fortran_in_place_,
    weft_fortran_buffer_automatic_, weft_fortran_errcodes_ignore_, weft_fortran_unweighted_,
    weft_fortran_weights_empty_;
WEFT_MPI_API extern char weft_fortran_argv_null_, weft_fortran_argvs_null_;
WEFT_MPI_API extern MPI_F08_status weft_fortran_status_ignore_, weft_fortran_statuses_ignore_,
    weft_fortran_f08_status_ignore, weft_fortran_f08_statuses_ignore;

static inline void *weft_fortran_buffer(void *buffer) {
    if (buffer == &weft_fortran_bottom_) return MPI_BOTTOM;
    if (buffer == &weft_fortran_in_place_) return MPI_IN_PLACE;
    return buffer == &weft_fortran_buffer_automatic_ ? MPI_BUFFER_AUTOMATIC : buffer;
}

/* The way back, for a buffer that has been detached. */
static inline void *weft_fortran_address(void *buffer) {
    return buffer == MPI_BUFFER_AUTOMATIC ? &weft_fortran_buffer_automatic_ : buffer;
}

/* One status, or an array of them. */
static inline MPI_Status *weft_fortran_status(void *status) {
    if (status == &weft_fortran_status_ignore_ || status == &weft_fortran_f08_status_ignore)
        return MPI_STATUS_IGNORE;
    if (status == &weft_fortran_statuses_ignore_ || status == &weft_fortran_f08_statuses_ignore)
        return MPI_STATUSES_IGNORE;
    return status;
}

/* Weights or error codes. */
static inline int *weft_fortran_list(const int *list) {
    if (list == &weft_fortran_unweighted_) return MPI_UNWEIGHTED;
    if (list == &weft_fortran_weights_empty_) return MPI_WEIGHTS_EMPTY;
    return list == &weft_fortran_errcodes_ignore_ ? MPI_ERRCODES_IGNORE : (int *)list;
}

/* In mpi_f08, `ierror` is optional. */
static inline void weft_fortran_return(int *ierror, int code) {
    if (ierror) *ierror = code;
}

/* A new string without the trailing blanks, or for a word without the leading ones too. Without
 * memory it is null, which C's function then refuses. */
char *weft_fortran_read_name(const char *text, size_t length);
char *weft_fortran_read_word(const char *text, size_t length);

/* Cuts `text` to the length, or pads it with blanks. */
void weft_fortran_write(char *to, size_t length, const char *text);

/* Raises an error that this layer has found. Each returns the code. */
int weft_fortran_raise_on_comm(int comm, int code);
int weft_fortran_raise_on_win(int win, int code);
int weft_fortran_raise_on_file(int file, int code);
int weft_fortran_raise_on_session(int session, int code);
int weft_fortran_raise_on_none(int unused, int code);

#endif

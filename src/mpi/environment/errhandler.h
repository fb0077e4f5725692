/* Error handlers. */
#ifndef WEFT_MPI_ERRHANDLER_H
#define WEFT_MPI_ERRHANDLER_H

#include "object/object.h"

#pragma GCC visibility push(hidden)

struct weft_mpi_errhandler *weft_mpi_errhandler_of(MPI_Errhandler handle);

/* The program's function, of the type that goes with the kind of object. */
struct weft_mpi_error_callback {
    enum weft_mpi_kind kind;
    void (*function)(void);
    bool takes_state; /* it is of one of the _x types */
    void *state;
    MPIX_Destructor_function *destructor; /* of the state, or null */
};

int weft_mpi_errhandler_create(struct weft_mpi_error_callback callback,
                               struct weft_mpi_errhandler **errhandler);

/* For a language binding that puts a function of its own in front of the program's. */
struct weft_mpi_error_callback *
weft_mpi_errhandler_callback(struct weft_mpi_errhandler *errhandler);

int weft_mpi_errhandler_set(struct weft_mpi_object *object, struct weft_mpi_errhandler *errhandler);
int weft_mpi_errhandler_get(const struct weft_mpi_object *object,
                            struct weft_mpi_errhandler **errhandler);
int weft_mpi_errhandler_call(const struct weft_mpi_object *object, const char *function, int code);

/* MPI's name for the handler that mpiexec was asked to start the process with. */
const char *weft_mpi_initial_errhandler_name(void);

/* Gives a new object the parent's handler. Without a parent, a window gets MPI_ERRORS_ARE_FATAL and
 * any other object the initial handler. */
void weft_mpi_errhandler_inherit(struct weft_mpi_object *object,
                                 const struct weft_mpi_object *parent);
void weft_mpi_errhandler_release(struct weft_mpi_errhandler *errhandler);

/* A file's object. Null gives that of MPI_FILE_NULL, which has the default handler for files. */
struct weft_mpi_object *weft_mpi_file_object(struct weft_mpi_file *file);

/* Owners for the errors of a call that makes an object, and is given that object's handler. */
#define WEFT_MPI_NO_COMM_YET(handler)                                                              \
    (&(struct weft_mpi_object){WEFT_MPI_NUMBER(MPI_COMM_NULL), WEFT_MPI_COMM,                      \
                               .errhandler = (handler)})
#define WEFT_MPI_NO_SESSION_YET(handler)                                                           \
    (&(struct weft_mpi_object){WEFT_MPI_NUMBER(MPI_SESSION_NULL), WEFT_MPI_SESSION,                \
                               .errhandler = (handler)})

#pragma GCC visibility pop

#endif

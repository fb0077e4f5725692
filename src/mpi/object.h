/* What communicators, windows and datatypes have in common. */
#ifndef WEFT_MPI_OBJECT_H
#define WEFT_MPI_OBJECT_H

#include "abi.h"
#include "error.h"
#include "handle.h"

#pragma GCC visibility push(hidden)

struct weft_mpi_attribute;
struct weft_mpi_errhandler;

struct weft_mpi_object {
    int handle;
    enum weft_mpi_kind kind;
    struct weft_mpi_attribute *attributes;  /* the newest first */
    void *attributes_by_key;                /* a search tree of the same */
    struct weft_mpi_errhandler *errhandler; /* null for a datatype */
    char name[MPI_MAX_OBJECT_NAME];
};

/* The code for a handle that has no object: the class of its kind, or MPI_ERR_OTHER if the cause
 * is that MPI is not running. */
__attribute__((cold)) int weft_mpi_bad_handle(enum weft_mpi_kind kind, int handle);

/* The same, raised on MPI_COMM_WORLD. */
__attribute__((cold)) int weft_mpi_raise_bad_handle(const char *function, enum weft_mpi_kind kind,
                                                    int handle);

/* True from MPI_Init until MPI_Finalize begins to free communicators and datatypes. */
bool weft_mpi_is_running(void);
bool weft_mpi_is_finalized(void);

/* MPI_SUCCESS between MPI_Init and MPI_Finalize, and otherwise a code that says which is amiss. */
int weft_mpi_check_running(void);

/* Raises a code, unless it is MPI_SUCCESS, on a communicator or window. Null or a datatype means
 * MPI_COMM_WORLD. */
int weft_mpi_raise_on(const struct weft_mpi_object *object, const char *function, int code);

/* Raises weft_mpi_null_argument there. */
__attribute__((cold)) int weft_mpi_raise_null(const struct weft_mpi_object *object,
                                              const char *function, const char *argument);

/* The communicator, window or datatype with this handle, or null. */
struct weft_mpi_object *weft_mpi_object_of(enum weft_mpi_kind kind, int handle);

/* These two run the program's callbacks, and stop at the first that fails. */
int weft_mpi_attributes_copy(struct weft_mpi_object *from, struct weft_mpi_object *to);
int weft_mpi_attributes_delete(struct weft_mpi_object *object);

/* Drops the attributes without callbacks, and the error handler. */
void weft_mpi_object_clear(struct weft_mpi_object *object);

/* Gives a new object the parent's handler, or MPI_ERRORS_ARE_FATAL if that is null. */
void weft_mpi_errhandler_inherit(struct weft_mpi_object *object,
                                 const struct weft_mpi_object *parent);
void weft_mpi_errhandler_release(struct weft_mpi_errhandler *errhandler);

void weft_mpi_keyvals_stop(void);

/* For tdestroy, on a search tree that does not own its items. */
static inline void weft_mpi_keep_item(void *item) { (void)item; }

#pragma GCC visibility pop

#endif

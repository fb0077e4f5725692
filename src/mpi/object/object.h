/* What the objects behind handles have in common. */
#ifndef WEFT_MPI_OBJECT_H
#define WEFT_MPI_OBJECT_H

#include <limits.h>

#include "abi.h"
#include "core.h"
#include "environment/error.h"
#include "object/handle.h"

#pragma GCC visibility push(hidden)

/* Begins a function that a binding tries before its checks, and that must become part of it. */
#define WEFT_MPI_SHORTCUT __attribute__((always_inline)) static inline bool

struct weft_mpi_attribute;

/* The first member of communicators, datatypes, windows, files and sessions. */
struct weft_mpi_object {
    int handle;
    enum weft_mpi_kind kind;
    struct weft_mpi_attribute *attributes;  /* the newest first */
    void *attributes_by_key;                /* a search tree of the same */
    struct weft_mpi_errhandler *errhandler; /* null for a datatype */
    char name[MPI_MAX_OBJECT_NAME];
};

/* Each is null for a handle without an object. The other kinds' are in their own headers. */
static inline struct weft_mpi_comm *weft_mpi_comm_of(MPI_Comm handle) {
    return weft_mpi_handle_object(WEFT_MPI_COMM, WEFT_MPI_NUMBER(handle));
}

static inline struct weft_mpi_group *weft_mpi_group_of(MPI_Group handle) {
    return weft_mpi_handle_object(WEFT_MPI_GROUP, WEFT_MPI_NUMBER(handle));
}

static inline struct weft_mpi_window *weft_mpi_window_of(MPI_Win handle) {
    return weft_mpi_handle_object(WEFT_MPI_WINDOW, WEFT_MPI_NUMBER(handle));
}

static inline struct weft_mpi_file *weft_mpi_file_of(MPI_File handle) {
    return weft_mpi_handle_object(WEFT_MPI_FILE, WEFT_MPI_NUMBER(handle));
}

static inline struct weft_mpi_session *weft_mpi_session_of(MPI_Session handle) {
    return weft_mpi_handle_object(WEFT_MPI_SESSION, WEFT_MPI_NUMBER(handle));
}

static inline struct weft_mpi_message *weft_mpi_message_of(MPI_Message handle) {
    return weft_mpi_handle_object(WEFT_MPI_MESSAGE, WEFT_MPI_NUMBER(handle));
}

/* The code for a handle that has no object: the class of its kind, or MPI_ERR_OTHER if the cause
 * is that MPI is not running. */
__attribute__((cold)) int weft_mpi_bad_handle(enum weft_mpi_kind kind, int handle);

/* The same where only the null pointer for the object is left. */
__attribute__((cold)) int weft_mpi_no_object(enum weft_mpi_kind kind);

/* True from the first MPI_Init or MPI_Session_init until the objects are freed at the end. */
bool weft_mpi_is_running(void);
bool weft_mpi_has_stopped(void);

/* MPI_SUCCESS while MPI is running, and otherwise a code that says what is amiss. */
int weft_mpi_check_running(void);

/* Drops the attributes without callbacks, and the error handler. */
void weft_mpi_object_clear(struct weft_mpi_object *object);

int weft_mpi_name_set(struct weft_mpi_object *object, const char *name);
int weft_mpi_name_get(const void *object, const char *name_if_null, char *name, int *length);

/* For tdestroy, on a search tree that does not own its items. */
static inline void weft_mpi_keep_item(void *item) { (void)item; }

#pragma GCC visibility pop

#endif

/* Finding communicators, windows and datatypes alike, and their names. */
#include "object.h"

#include <stdio.h>
#include <string.h>

#include "comm.h"
#include "datatype.h"
#include "window.h"

static const struct {
    const char *noun;
    int error_class;
    int null_handle;
} kinds[WEFT_MPI_KIND_COUNT] = {
    [WEFT_MPI_COMM] = {"communicator", MPI_ERR_COMM, MPI_COMM_NULL},
    [WEFT_MPI_GROUP] = {"group", MPI_ERR_GROUP, MPI_GROUP_NULL},
    [WEFT_MPI_DATATYPE] = {"datatype", MPI_ERR_TYPE, MPI_DATATYPE_NULL},
    [WEFT_MPI_OP] = {"operation", MPI_ERR_OP, MPI_OP_NULL},
    [WEFT_MPI_WINDOW] = {"window", MPI_ERR_WIN, MPI_WIN_NULL},
    [WEFT_MPI_REQUEST] = {"request", MPI_ERR_REQUEST, MPI_REQUEST_NULL},
    [WEFT_MPI_MESSAGE] = {"message", MPI_ERR_REQUEST, MPI_MESSAGE_NULL},
    [WEFT_MPI_INFO] = {"info object", MPI_ERR_INFO, MPI_INFO_NULL},
    [WEFT_MPI_ERRHANDLER] = {"error handler", MPI_ERR_ARG, MPI_ERRHANDLER_NULL},
    [WEFT_MPI_KEYVAL] = {"attribute key", MPI_ERR_KEYVAL, MPI_KEYVAL_INVALID},
};

int weft_mpi_bad_handle(enum weft_mpi_kind kind, int handle) {
    bool works_any_time = kind == WEFT_MPI_INFO || kind == WEFT_MPI_ERRHANDLER;
    int code = works_any_time ? MPI_SUCCESS : weft_mpi_check_running();
    if (code) return code;
    if (handle == kinds[kind].null_handle)
        return weft_mpi_error(kinds[kind].error_class, "the %s is null", kinds[kind].noun);
    return weft_mpi_error(kinds[kind].error_class, "no %s has the handle %#x; was it freed?",
                          kinds[kind].noun, (unsigned)handle);
}

int weft_mpi_raise_bad_handle(const char *function, enum weft_mpi_kind kind, int handle) {
    return weft_mpi_raise_on(NULL, function, weft_mpi_bad_handle(kind, handle));
}

int weft_mpi_raise_null(const struct weft_mpi_object *object, const char *function,
                        const char *argument) {
    return weft_mpi_raise_on(object, function, weft_mpi_null_argument(argument));
}

struct weft_mpi_object *weft_mpi_object_of(enum weft_mpi_kind kind, int handle) {
    if (kind == WEFT_MPI_COMM) {
        struct weft_mpi_comm *comm = weft_mpi_comm_of(handle);
        return comm ? &comm->object : NULL;
    }
    if (kind == WEFT_MPI_WINDOW) {
        struct weft_mpi_window *window = weft_mpi_window_of(handle);
        return window ? &window->object : NULL;
    }
    struct weft_mpi_type *type = weft_mpi_type_of(handle);
    return type ? &type->object : NULL;
}

static int set_name(const char *function, enum weft_mpi_kind kind, int handle, const char *name) {
    struct weft_mpi_object *object = weft_mpi_object_of(kind, handle);
    if (!object) return weft_mpi_raise_bad_handle(function, kind, handle);
    if (!name) return weft_mpi_raise_null(object, function, "name");
    weft_mpi_lock();
    snprintf(object->name, sizeof object->name, "%s", name);
    weft_mpi_unlock();
    return MPI_SUCCESS;
}

static int get_name(const char *function, enum weft_mpi_kind kind, int handle, char *name,
                    int *length) {
    const struct weft_mpi_object *object = weft_mpi_object_of(kind, handle);
    if (!object) return weft_mpi_raise_bad_handle(function, kind, handle);
    if (!name || !length) return weft_mpi_raise_null(object, function, "name or resultlen");
    weft_mpi_lock();
    *length = snprintf(name, MPI_MAX_OBJECT_NAME, "%s", object->name);
    weft_mpi_unlock();
    return MPI_SUCCESS;
}

int MPI_Comm_set_name(MPI_Comm comm, const char *name) {
    return set_name(__func__, WEFT_MPI_COMM, comm, name);
}

int MPI_Type_set_name(MPI_Datatype datatype, const char *name) {
    return set_name(__func__, WEFT_MPI_DATATYPE, datatype, name);
}

int MPI_Win_set_name(MPI_Win win, const char *name) {
    int code = set_name(__func__, WEFT_MPI_WINDOW, win, name);
    if (code) return code;
    const struct weft_mpi_window *window = weft_mpi_window_of(win);
    return weft_mpi_window_result(window, __func__, weft_window_set_name(window->window, name));
}

int MPI_Comm_get_name(MPI_Comm comm, char *name, int *resultlen) {
    return get_name(__func__, WEFT_MPI_COMM, comm, name, resultlen);
}

int MPI_Type_get_name(MPI_Datatype datatype, char *name, int *resultlen) {
    return get_name(__func__, WEFT_MPI_DATATYPE, datatype, name, resultlen);
}

int MPI_Win_get_name(MPI_Win win, char *name, int *resultlen) {
    return get_name(__func__, WEFT_MPI_WINDOW, win, name, resultlen);
}

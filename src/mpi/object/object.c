/* The errors for handles without objects, and objects' names. */
#include "object/object.h"

#include <stdio.h>

#include "environment/errhandler.h"
#include "object/attribute.h"

static const struct {
    const char *noun;
    int error_class;
    int null_handle;
} kinds[WEFT_MPI_KIND_COUNT] = {
    [WEFT_MPI_COMM] = {"communicator", MPI_ERR_COMM, WEFT_MPI_NUMBER(MPI_COMM_NULL)},
    [WEFT_MPI_GROUP] = {"group", MPI_ERR_GROUP, WEFT_MPI_NUMBER(MPI_GROUP_NULL)},
    [WEFT_MPI_DATATYPE] = {"datatype", MPI_ERR_TYPE, WEFT_MPI_NUMBER(MPI_DATATYPE_NULL)},
    [WEFT_MPI_OP] = {"operation", MPI_ERR_OP, WEFT_MPI_NUMBER(MPI_OP_NULL)},
    [WEFT_MPI_WINDOW] = {"window", MPI_ERR_WIN, WEFT_MPI_NUMBER(MPI_WIN_NULL)},
    [WEFT_MPI_FILE] = {"file", MPI_ERR_FILE, WEFT_MPI_NUMBER(MPI_FILE_NULL)},
    [WEFT_MPI_SESSION] = {"session", MPI_ERR_SESSION, WEFT_MPI_NUMBER(MPI_SESSION_NULL)},
    [WEFT_MPI_REQUEST] = {"request", MPI_ERR_REQUEST, WEFT_MPI_NUMBER(MPI_REQUEST_NULL)},
    [WEFT_MPI_MESSAGE] = {"message", MPI_ERR_REQUEST, WEFT_MPI_NUMBER(MPI_MESSAGE_NULL)},
    [WEFT_MPI_INFO] = {"info object", MPI_ERR_INFO, WEFT_MPI_NUMBER(MPI_INFO_NULL)},
    [WEFT_MPI_ERRHANDLER] = {"error handler", MPI_ERR_ARG, WEFT_MPI_NUMBER(MPI_ERRHANDLER_NULL)},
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

int weft_mpi_no_object(enum weft_mpi_kind kind) {
    int code = weft_mpi_check_running();
    if (code) return code;
    return weft_mpi_error(kinds[kind].error_class, "the %s is null, or has been freed",
                          kinds[kind].noun);
}

void weft_mpi_object_clear(struct weft_mpi_object *object) {
    weft_mpi_attributes_drop(object);
    weft_mpi_errhandler_release(object->errhandler);
    object->errhandler = NULL;
}

int weft_mpi_name_set(struct weft_mpi_object *object, const char *name) {
    weft_mpi_lock();
    snprintf(object->name, sizeof object->name, "%s", name);
    weft_mpi_unlock();
    return MPI_SUCCESS;
}

int weft_mpi_name_get(const void *object, const char *name_if_null, char *name, int *length) {
    const struct weft_mpi_object *named = object;
    weft_mpi_lock();
    *length = snprintf(name, MPI_MAX_OBJECT_NAME, "%s", named ? named->name : name_if_null);
    weft_mpi_unlock();
    return MPI_SUCCESS;
}

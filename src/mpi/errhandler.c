/* Error handlers, and raising an error through one. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "comm.h"

struct weft_mpi_errhandler {
    MPI_Errhandler handle;
    enum weft_mpi_kind kind;                /* of the objects that it may be set on */
    MPI_Comm_errhandler_function *function; /* null if predefined; windows' have the same type */
    atomic_int references;
};

static struct weft_mpi_errhandler errors_are_fatal = {.handle = MPI_ERRORS_ARE_FATAL};
static struct weft_mpi_errhandler errors_return = {.handle = MPI_ERRORS_RETURN};
static struct weft_mpi_errhandler errors_abort = {.handle = MPI_ERRORS_ABORT};

static struct weft_mpi_errhandler *errhandler_of(MPI_Errhandler handle) {
    if (handle == MPI_ERRORS_ARE_FATAL) return &errors_are_fatal;
    if (handle == MPI_ERRORS_RETURN) return &errors_return;
    if (handle == MPI_ERRORS_ABORT) return &errors_abort;
    return weft_mpi_handle_object(WEFT_MPI_ERRHANDLER, handle);
}

/* Returns a new reference. The lock keeps another thread from replacing and freeing it first. */
static struct weft_mpi_errhandler *hold_errhandler(const struct weft_mpi_object *object) {
    if (!object) return &errors_are_fatal;
    weft_mpi_lock();
    struct weft_mpi_errhandler *errhandler = object->errhandler;
    if (errhandler->function) errhandler->references++;
    weft_mpi_unlock();
    return errhandler;
}

void weft_mpi_errhandler_release(struct weft_mpi_errhandler *errhandler) {
    if (errhandler && errhandler->function && --errhandler->references == 0)
        weft_mpi_handle_destroy(WEFT_MPI_ERRHANDLER, errhandler->handle);
}

void weft_mpi_errhandler_inherit(struct weft_mpi_object *object,
                                 const struct weft_mpi_object *parent) {
    object->errhandler = hold_errhandler(parent);
}

static _Noreturn void end_job(const char *function, int code) {
    char text[MPI_MAX_ERROR_STRING];
    weft_mpi_error_describe(code, text);
    char rank[32] = "";
    if (weft_is_running()) snprintf(rank, sizeof rank, "rank %d: ", weft_rank());
    bool is_named = strncmp(text, function, strlen(function)) == 0;
    fprintf(stderr, "weft: %sfatal error in %s%s%s\n", rank, is_named ? "" : function,
            is_named ? "" : ": ", text);
    if (weft_is_running()) weft_exit(EXIT_FAILURE);
    exit(EXIT_FAILURE);
}

static void call_errhandler(const struct weft_mpi_object *object, const char *function, int code) {
    struct weft_mpi_errhandler *errhandler = hold_errhandler(object);
    if (errhandler->function) {
        int handle = object->handle;
        errhandler->function(&handle, &code);
    } else if (errhandler != &errors_return) {
        end_job(function, code);
    }
    weft_mpi_errhandler_release(errhandler);
}

int weft_mpi_raise_on(const struct weft_mpi_object *object, const char *function, int code) {
    if (code == MPI_SUCCESS) return code;
    if (!object || !object->errhandler) object = weft_mpi_object_of(WEFT_MPI_COMM, MPI_COMM_WORLD);
    weft_mpi_error_attribute(code, function);
    call_errhandler(object, function, code);
    return code;
}

int weft_mpi_raise_failure(const struct weft_mpi_comm *comm, const char *function, int code) {
    return weft_mpi_raise_on(comm ? &comm->object : NULL, function, code);
}

static int create(enum weft_mpi_kind kind, MPI_Comm_errhandler_function *function,
                  MPI_Errhandler *handle) {
    if (!function || !handle) return weft_mpi_null_argument("errhandler_fn or errhandler");
    struct weft_mpi_errhandler *errhandler = malloc(sizeof *errhandler);
    int code = weft_mpi_handle_adopt(WEFT_MPI_ERRHANDLER, errhandler, handle);
    if (!code) *errhandler = (struct weft_mpi_errhandler){*handle, kind, function, 1};
    return code;
}

static int set(const char *function, enum weft_mpi_kind kind, int handle, MPI_Errhandler chosen) {
    struct weft_mpi_object *object = weft_mpi_object_of(kind, handle);
    if (!object) return weft_mpi_raise_bad_handle(function, kind, handle);
    struct weft_mpi_errhandler *errhandler = errhandler_of(chosen);
    if (!errhandler)
        return weft_mpi_raise_on(object, function,
                                 weft_mpi_bad_handle(WEFT_MPI_ERRHANDLER, chosen));
    if (errhandler->function && errhandler->kind != kind) {
        int code = weft_mpi_error(MPI_ERR_ARG, "the handler was made for another kind of object");
        return weft_mpi_raise_on(object, function, code);
    }
    if (errhandler->function) errhandler->references++;
    weft_mpi_lock();
    struct weft_mpi_errhandler *former = object->errhandler;
    object->errhandler = errhandler;
    weft_mpi_unlock();
    weft_mpi_errhandler_release(former);
    return MPI_SUCCESS;
}

static int get(const char *function, enum weft_mpi_kind kind, int handle, MPI_Errhandler *result) {
    const struct weft_mpi_object *object = weft_mpi_object_of(kind, handle);
    if (!object) return weft_mpi_raise_bad_handle(function, kind, handle);
    if (!result) return weft_mpi_raise_null(object, function, "errhandler");
    *result = hold_errhandler(object)->handle;
    return MPI_SUCCESS;
}

static int call(const char *function, enum weft_mpi_kind kind, int handle, int code) {
    const struct weft_mpi_object *object = weft_mpi_object_of(kind, handle);
    if (!object) return weft_mpi_raise_bad_handle(function, kind, handle);
    call_errhandler(object, function, code);
    return MPI_SUCCESS;
}

int MPI_Comm_create_errhandler(MPI_Comm_errhandler_function *errhandler_fn,
                               MPI_Errhandler *errhandler) {
    return weft_mpi_raise(NULL, __func__, create(WEFT_MPI_COMM, errhandler_fn, errhandler));
}

int MPI_Win_create_errhandler(MPI_Win_errhandler_function *errhandler_fn,
                              MPI_Errhandler *errhandler) {
    return weft_mpi_raise(NULL, __func__, create(WEFT_MPI_WINDOW, errhandler_fn, errhandler));
}

int MPI_Comm_set_errhandler(MPI_Comm comm, MPI_Errhandler errhandler) {
    return set(__func__, WEFT_MPI_COMM, comm, errhandler);
}

int MPI_Win_set_errhandler(MPI_Win win, MPI_Errhandler errhandler) {
    return set(__func__, WEFT_MPI_WINDOW, win, errhandler);
}

int MPI_Comm_get_errhandler(MPI_Comm comm, MPI_Errhandler *errhandler) {
    return get(__func__, WEFT_MPI_COMM, comm, errhandler);
}

int MPI_Win_get_errhandler(MPI_Win win, MPI_Errhandler *errhandler) {
    return get(__func__, WEFT_MPI_WINDOW, win, errhandler);
}

int MPI_Comm_call_errhandler(MPI_Comm comm, int errorcode) {
    return call(__func__, WEFT_MPI_COMM, comm, errorcode);
}

int MPI_Win_call_errhandler(MPI_Win win, int errorcode) {
    return call(__func__, WEFT_MPI_WINDOW, win, errorcode);
}

int MPI_Errhandler_free(MPI_Errhandler *errhandler) {
    if (!errhandler) return weft_mpi_raise_null(NULL, __func__, "errhandler");
    struct weft_mpi_errhandler *found = errhandler_of(*errhandler);
    if (!found) return weft_mpi_raise_bad_handle(__func__, WEFT_MPI_ERRHANDLER, *errhandler);
    weft_mpi_errhandler_release(found);
    *errhandler = MPI_ERRHANDLER_NULL;
    return MPI_SUCCESS;
}

/* Error handlers, and raising an error through one. */
#include "environment/errhandler.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "communicator/comm.h"

struct weft_mpi_errhandler {
    int handle;
    struct weft_mpi_error_callback callback; /* without a function if the handler is predefined */
    atomic_int references;
};

static struct weft_mpi_errhandler are_fatal = {.handle = WEFT_MPI_NUMBER(MPI_ERRORS_ARE_FATAL)};
static struct weft_mpi_errhandler do_return = {.handle = WEFT_MPI_NUMBER(MPI_ERRORS_RETURN)};
static struct weft_mpi_errhandler do_abort = {.handle = WEFT_MPI_NUMBER(MPI_ERRORS_ABORT)};

struct weft_mpi_errhandler *weft_mpi_errhandler_of(MPI_Errhandler handle) {
    if (handle == MPI_ERRORS_ARE_FATAL) return &are_fatal;
    if (handle == MPI_ERRORS_RETURN) return &do_return;
    if (handle == MPI_ERRORS_ABORT) return &do_abort;
#ifdef MPIR_ERRORS_THROW_EXCEPTIONS
    /* It returns the error, which MPICH's C++ library then throws. */
    static struct weft_mpi_errhandler do_throw = {.handle = MPIR_ERRORS_THROW_EXCEPTIONS};
    if (handle == MPIR_ERRORS_THROW_EXCEPTIONS) return &do_throw;
#endif
    return weft_mpi_handle_object(WEFT_MPI_ERRHANDLER, WEFT_MPI_NUMBER(handle));
}

struct weft_mpi_object *weft_mpi_file_object(struct weft_mpi_file *file) {
    static struct weft_mpi_object no_file = {WEFT_MPI_NUMBER(MPI_FILE_NULL), WEFT_MPI_FILE,
                                             .errhandler = &do_return};
    return file ? (struct weft_mpi_object *)file : &no_file;
}

const char *weft_mpi_initial_errhandler_name(void) {
    const char *name = getenv("WEFTRUN_INITIAL_ERRHANDLER");
    return name ? name : "mpi_errors_are_fatal";
}

static struct weft_mpi_errhandler *initial_errhandler(void) {
    const char *name = weft_mpi_initial_errhandler_name();
    if (strcasecmp(name, "mpi_errors_return") == 0) return &do_return;
    return strcasecmp(name, "mpi_errors_abort") == 0 ? &do_abort : &are_fatal;
}

/* Returns a new reference. The lock keeps another thread from replacing and freeing it first. */
static struct weft_mpi_errhandler *hold_errhandler(const struct weft_mpi_object *object) {
    if (!object) return initial_errhandler();
    weft_mpi_lock();
    struct weft_mpi_errhandler *errhandler = object->errhandler;
    if (errhandler->callback.function) errhandler->references++;
    weft_mpi_unlock();
    return errhandler;
}

void weft_mpi_errhandler_release(struct weft_mpi_errhandler *errhandler) {
    if (!errhandler || !errhandler->callback.function || --errhandler->references > 0) return;
    if (errhandler->callback.destructor)
        errhandler->callback.destructor(errhandler->callback.state);
    weft_mpi_handle_destroy(WEFT_MPI_ERRHANDLER, errhandler->handle);
}

void weft_mpi_errhandler_inherit(struct weft_mpi_object *object,
                                 const struct weft_mpi_object *parent) {
    bool has_own_default = !parent && object->kind == WEFT_MPI_WINDOW;
    object->errhandler = has_own_default ? &are_fatal : hold_errhandler(parent);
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

/* In both binary interfaces, the handles of all kinds but files have one representation. */
static int run_callback(const struct weft_mpi_error_callback *callback, intptr_t handle, int code) {
    MPI_File file = (MPI_File)handle;
    MPI_Comm other = (MPI_Comm)handle;
    if (callback->kind == WEFT_MPI_FILE && callback->takes_state)
        ((MPIX_File_errhandler_function_x *)callback->function)(file, code, callback->state);
    else if (callback->kind == WEFT_MPI_FILE)
        ((MPI_File_errhandler_function *)callback->function)(&file, &code);
    else if (callback->takes_state)
        ((MPIX_Comm_errhandler_function_x *)callback->function)(other, code, callback->state);
    else
        ((MPI_Comm_errhandler_function *)callback->function)(&other, &(int){code});
    return code;
}

/* Returns the code, which a file's handler may have changed, as MPICH lets it. */
static int handle_error(const struct weft_mpi_object *object, const char *function, int code) {
    struct weft_mpi_errhandler *errhandler = hold_errhandler(object);
    if (errhandler->callback.function)
        code = run_callback(&errhandler->callback, object->handle, code);
    else if (errhandler == &are_fatal || errhandler == &do_abort)
        end_job(function, code);
    weft_mpi_errhandler_release(errhandler);
    return code;
}

int weft_mpi_errhandler_call(const struct weft_mpi_object *object, const char *function, int code) {
    handle_error(object, function, code);
    return MPI_SUCCESS;
}

/* MPI 3 raises errors without an object on MPI_COMM_WORLD, and MPI 4 on MPI_COMM_SELF. A program
 * that has changed the first one's handler expects them there. */
static const struct weft_mpi_object *default_owner(void) {
    const struct weft_mpi_comm *world = weft_mpi_comm_of(MPI_COMM_WORLD);
    const struct weft_mpi_comm *self = weft_mpi_comm_of(MPI_COMM_SELF);
    if (!world || !self) return NULL;
    weft_mpi_lock();
    bool is_changed = world->object.errhandler != &are_fatal;
    weft_mpi_unlock();
    return is_changed ? &world->object : &self->object;
}

int weft_mpi_raise_failure(const void *owner, const char *function, int code) {
    const struct weft_mpi_object *object = owner;
    if (!object || !object->errhandler) object = default_owner();
    weft_mpi_error_attribute(code, function);
    return handle_error(object, function, code);
}

int weft_mpi_raise_weft_error(const void *owner, const char *function, weft_status status) {
    return weft_mpi_raise_failure(owner, function, weft_mpi_weft_error(status));
}

int weft_mpi_errhandler_create(struct weft_mpi_error_callback callback,
                               struct weft_mpi_errhandler **errhandler) {
    if (!callback.function) return weft_mpi_null_argument("errhandler_fn");
    struct weft_mpi_errhandler *made = malloc(sizeof *made);
    if (made) *made = (struct weft_mpi_errhandler){.callback = callback, .references = 1};
    int code = weft_mpi_handle_adopt(WEFT_MPI_ERRHANDLER, made);
    if (!code) *errhandler = made;
    return code;
}

struct weft_mpi_error_callback *
weft_mpi_errhandler_callback(struct weft_mpi_errhandler *errhandler) {
    return &errhandler->callback;
}

static int create_plain(enum weft_mpi_kind kind, void (*function)(void),
                        struct weft_mpi_errhandler **errhandler) {
    struct weft_mpi_error_callback callback = {.kind = kind, .function = function};
    return weft_mpi_errhandler_create(callback, errhandler);
}

int weft_mpi_comm_create_errhandler(MPI_Comm_errhandler_function *function,
                                    struct weft_mpi_errhandler **errhandler) {
    return create_plain(WEFT_MPI_COMM, (void (*)(void))function, errhandler);
}

int weft_mpi_win_create_errhandler(MPI_Win_errhandler_function *function,
                                   struct weft_mpi_errhandler **errhandler) {
    return create_plain(WEFT_MPI_WINDOW, (void (*)(void))function, errhandler);
}

int weft_mpi_file_create_errhandler(MPI_File_errhandler_function *function,
                                    struct weft_mpi_errhandler **errhandler) {
    return create_plain(WEFT_MPI_FILE, (void (*)(void))function, errhandler);
}

int weft_mpi_session_create_errhandler(MPI_Session_errhandler_function *function,
                                       struct weft_mpi_errhandler **errhandler) {
    return create_plain(WEFT_MPI_SESSION, (void (*)(void))function, errhandler);
}

int weft_mpi_errhandler_set(struct weft_mpi_object *object,
                            struct weft_mpi_errhandler *errhandler) {
    if (errhandler->callback.function && errhandler->callback.kind != object->kind)
        return weft_mpi_error(MPI_ERR_ARG, "the handler was made for another kind of object");
    if (errhandler->callback.function) errhandler->references++;
    weft_mpi_lock();
    struct weft_mpi_errhandler *former = object->errhandler;
    object->errhandler = errhandler;
    weft_mpi_unlock();
    weft_mpi_errhandler_release(former);
    return MPI_SUCCESS;
}

int weft_mpi_errhandler_get(const struct weft_mpi_object *object,
                            struct weft_mpi_errhandler **errhandler) {
    *errhandler = hold_errhandler(object);
    return MPI_SUCCESS;
}

int weft_mpi_errhandler_free(struct weft_mpi_errhandler **errhandler) {
    weft_mpi_errhandler_release(*errhandler);
    *errhandler = NULL;
    return MPI_SUCCESS;
}

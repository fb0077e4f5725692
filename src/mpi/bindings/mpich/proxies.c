/* MPICH's libraries for other languages first make an object with the program's callback as if that
 * were a C function, and then say how it is really called. */
#include <stdlib.h>

#include "collective/op.h"
#include "environment/errhandler.h"
#include "request/request.h"

/* A C++ function of the program, and the C function in libmpicxx that calls it. */
struct proxied {
    void (*proxy)(void);
    void (*function)(void);
    int kind; /* of an error handler's objects */
};

typedef void op_proxy(void *in, void *inout, int length, MPI_Datatype type, void (*function)(void));
typedef void errhandler_proxy(int kind, void *handle, int *code, void (*function)(void));
enum { PROXY_COMM, PROXY_FILE, PROXY_WINDOW };

static struct proxied *proxied_new(void (*proxy)(void), void (*function)(void), int kind) {
    struct proxied *proxied = malloc(sizeof *proxied);
    if (proxied) *proxied = (struct proxied){proxy, function, kind};
    return proxied;
}

static void reduce_in_cxx(void *in, void *inout, MPI_Count count, MPI_Datatype type, void *state) {
    const struct proxied *proxied = state;
    MPI_Count extent = weft_mpi_type_of(type)->extent;
    for (MPI_Count done = 0; done < count; done += INT_MAX)
        ((op_proxy *)proxied->proxy)(
            weft_mpi_offset(in, done * extent), weft_mpi_offset(inout, done * extent),
            count - done < INT_MAX ? (int)(count - done) : INT_MAX, type, proxied->function);
}

int weft_mpi_op_set_cxx(struct weft_mpi_op *op, void (*proxy)(void)) {
    if (!op->function.plain) return weft_mpi_error(MPI_ERR_OP, "it is not from MPI_Op_create");
    struct proxied *proxied = proxied_new(proxy, (void (*)(void))op->function.plain, 0);
    if (!proxied) return weft_mpi_no_memory();
    op->function = (struct weft_mpi_user_function){
        .with_state = reduce_in_cxx, .state = proxied, .destructor = free};
    return MPI_SUCCESS;
}

static void handle_in_cxx(MPI_Comm comm_or_window, int code, void *state) {
    const struct proxied *proxied = state;
    ((errhandler_proxy *)proxied->proxy)(proxied->kind, &comm_or_window, &code, proxied->function);
}

static void handle_file_in_cxx(MPI_File file, int code, void *state) {
    const struct proxied *proxied = state;
    ((errhandler_proxy *)proxied->proxy)(PROXY_FILE, &file, &code, proxied->function);
}

int weft_mpi_errhandler_set_cxx(struct weft_mpi_errhandler *errhandler, void (*proxy)(void)) {
    struct weft_mpi_error_callback *callback = weft_mpi_errhandler_callback(errhandler);
    if (!callback->function || callback->takes_state)
        return weft_mpi_error(MPI_ERR_ERRHANDLER, "it has no plain function");
    enum weft_mpi_kind kind = callback->kind;
    struct proxied *proxied =
        proxied_new(proxy, callback->function, kind == WEFT_MPI_WINDOW ? PROXY_WINDOW : PROXY_COMM);
    if (!proxied) return weft_mpi_no_memory();
    void (*function)(void) =
        kind == WEFT_MPI_FILE ? (void (*)(void))handle_file_in_cxx : (void (*)(void))handle_in_cxx;
    *callback = (struct weft_mpi_error_callback){kind, function, true, proxied, free};
    return MPI_SUCCESS;
}

/* A generalized request's Fortran callbacks. The state is the address of the program's variable. */
struct in_fortran {
    void (*query)(void *state, MPI_Status *status, int *ierror);
    void (*release)(void *state, int *ierror);
    void (*cancel)(void *state, int *complete, int *ierror);
    void *state;
};

static int query_in_fortran(void *context, MPI_Status *status) {
    const struct in_fortran *callbacks = context;
    int code = MPI_SUCCESS;
    callbacks->query(callbacks->state, status, &code);
    return code;
}

static int free_in_fortran(void *context) {
    struct in_fortran *callbacks = context;
    int code = MPI_SUCCESS;
    callbacks->release(callbacks->state, &code);
    free(callbacks);
    return code;
}

static int cancel_in_fortran(void *context, int complete) {
    const struct in_fortran *callbacks = context;
    int code = MPI_SUCCESS;
    callbacks->cancel(callbacks->state, &complete, &code);
    return code;
}

int weft_mpi_grequest_set_lang_f77(struct weft_mpi_request *request) {
    if (request->kind != WEFT_MPI_GENERALIZED_REQUEST)
        return weft_mpi_error(MPI_ERR_REQUEST, "the request is not a generalized one");
    struct in_fortran *callbacks = malloc(sizeof *callbacks);
    if (!callbacks) return weft_mpi_no_memory();
    struct weft_mpi_callbacks *own = &request->callbacks;
    *callbacks = (struct in_fortran){(__typeof__(callbacks->query))(void (*)(void))own->query,
                                     (__typeof__(callbacks->release))(void (*)(void))own->free,
                                     (__typeof__(callbacks->cancel))(void (*)(void))own->cancel,
                                     own->extra_state};
    own->query = query_in_fortran;
    own->free = free_in_fortran;
    own->cancel = cancel_in_fortran;
    own->extra_state = callbacks;
    return MPI_SUCCESS;
}

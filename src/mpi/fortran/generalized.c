/* Generalized requests, whose Fortran callbacks take all by reference and return no value. */
#include "procedures.h"

struct callbacks {
    void (*query)(MPI_Aint *extra_state, MPI_Status *status, int *ierror);
    void (*release)(MPI_Aint *extra_state, int *ierror);
    void (*cancel)(MPI_Aint *extra_state, int *complete, int *ierror);
    MPI_Aint extra_state;
    MPI_Aint *variable; /* the program's argument */
};

/* A callback gets the value that the request was started with. Other libraries pass the variable
 * itself, and programs report back through it, so a callback's change goes there too. */
static void pass_on(struct callbacks *callbacks, MPI_Aint state) {
    if (state != callbacks->extra_state) *callbacks->variable = callbacks->extra_state = state;
}

static int on_query(void *context, MPI_Status *status) {
    struct callbacks *callbacks = context;
    MPI_Aint state = callbacks->extra_state;
    int code = MPI_SUCCESS;
    callbacks->query(&state, status, &code);
    pass_on(callbacks, state);
    return code;
}

static int on_free(void *context) {
    struct callbacks *callbacks = context;
    MPI_Aint state = callbacks->extra_state;
    int code = MPI_SUCCESS;
    callbacks->release(&state, &code);
    pass_on(callbacks, state);
    free(callbacks);
    return code;
}

static int on_cancel(void *context, int complete) {
    struct callbacks *callbacks = context;
    MPI_Aint state = callbacks->extra_state;
    int code = MPI_SUCCESS;
    callbacks->cancel(&state, &complete, &code);
    pass_on(callbacks, state);
    return code;
}

void mpi_grequest_start_(weft_fortran_procedure *query_fn, weft_fortran_procedure *free_fn,
                         weft_fortran_procedure *cancel_fn, const MPI_Aint *extra_state,
                         int *request, int *ierror) {
    struct callbacks *callbacks = malloc(sizeof *callbacks);
    if (!callbacks) {
        weft_fortran_return(ierror, weft_fortran_raise_on_none(0, MPI_ERR_NO_MEM));
        return;
    }
    *callbacks = (struct callbacks){
        (__typeof__(callbacks->query))query_fn, (__typeof__(callbacks->release))free_fn,
        (__typeof__(callbacks->cancel))cancel_fn, *extra_state, (MPI_Aint *)extra_state};
    int code = PMPI_Grequest_start(on_query, on_free, on_cancel, callbacks, request);
    if (code) free(callbacks);
    weft_fortran_return(ierror, code);
}

/* The cores of MPICH's extensions. */
#ifndef WEFT_MPI_EXTENSIONS_H
#define WEFT_MPI_EXTENSIONS_H

#include "bindings/binding.h"

#pragma GCC visibility push(hidden)

static inline int weft_mpi_op_with_state(MPIX_User_function_x *function,
                                         MPIX_Destructor_function *destructor, int commutes,
                                         void *state, struct weft_mpi_op **op) {
    struct weft_mpi_user_function user = {
        .with_state = function, .state = state, .destructor = destructor};
    return weft_mpi_op_from(user, commutes, op);
}

static inline int weft_mpi_errhandler_with_state(enum weft_mpi_kind kind, void (*function)(void),
                                                 MPIX_Destructor_function *destructor, void *state,
                                                 struct weft_mpi_errhandler **errhandler) {
    struct weft_mpi_error_callback callback = {kind, function, true, state, destructor};
    return weft_mpi_errhandler_create(callback, errhandler);
}

/* mpich/polled.c. Waits poll too, so these need no wait callback. */
int weft_mpi_polled_start(MPI_Grequest_query_function *query, MPI_Grequest_free_function *release,
                          MPI_Grequest_cancel_function *cancel, int (*poll)(void *, MPI_Status *),
                          void *state, struct weft_mpi_request **request);
int weft_mpi_request_class_create(MPI_Grequest_query_function *query,
                                  MPI_Grequest_free_function *release,
                                  MPI_Grequest_cancel_function *cancel,
                                  int (*poll)(void *, MPI_Status *), int *number);

#pragma GCC visibility pop

#endif

/* MPICH's generalized requests that are polled, and classes of them. */
#include <stdlib.h>

#include "bindings/extensions.h"

/* Guarded by weft_mpi_lock. A class cannot be freed, and a library makes one or two. */
static struct weft_mpi_callbacks *classes;
static int class_count;

int weft_mpi_polled_start(MPI_Grequest_query_function *query, MPI_Grequest_free_function *release,
                          MPI_Grequest_cancel_function *cancel, int (*poll)(void *, MPI_Status *),
                          void *state, struct weft_mpi_request **request) {
    struct weft_mpi_callbacks callbacks = {query, release, cancel, poll, .extra_state = state};
    return weft_mpi_generalized_start(&callbacks, request);
}

int weft_mpi_request_class_create(MPI_Grequest_query_function *query,
                                  MPI_Grequest_free_function *release,
                                  MPI_Grequest_cancel_function *cancel,
                                  int (*poll)(void *, MPI_Status *), int *number) {
    weft_mpi_lock();
    struct weft_mpi_callbacks *grown =
        reallocarray(classes, (size_t)class_count + 1, sizeof *grown);
    if (grown) {
        classes = grown;
        classes[class_count] = (struct weft_mpi_callbacks){query, release, cancel, .poll = poll};
        *number = ++class_count;
    }
    weft_mpi_unlock();
    return grown ? MPI_SUCCESS : weft_mpi_no_memory();
}

int weft_mpi_grequest_class_allocate(int number, void *state, struct weft_mpi_request **request) {
    struct weft_mpi_callbacks callbacks;
    weft_mpi_lock();
    bool exists = number >= 1 && number <= class_count;
    if (exists) callbacks = classes[number - 1];
    weft_mpi_unlock();
    if (!exists) return weft_mpi_error(MPI_ERR_ARG, "%d is not a class of requests", number);
    callbacks.extra_state = state;
    return weft_mpi_generalized_start(&callbacks, request);
}

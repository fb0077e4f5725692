/* Windows. */
#ifndef WEFT_MPI_WINDOW_H
#define WEFT_MPI_WINDOW_H

#include "object.h"

#pragma GCC visibility push(hidden)

enum { WEFT_MPI_HINT_COUNT = 7, WEFT_MPI_HINT_ROOM = 24 };

struct weft_mpi_window {
    weft_window *window;
    struct weft_mpi_comm *comm; /* holds a reference */
    int *ranks;                 /* by job rank, or null if each rank is its job rank */
    void *base;
    MPI_Aint size;
    int displacement_unit;
    int flavor;
    char hints[WEFT_MPI_HINT_COUNT][WEFT_MPI_HINT_ROOM];
    struct weft_mpi_object object;
};

static inline struct weft_mpi_window *weft_mpi_window_of(MPI_Win handle) {
    return weft_mpi_handle_object(WEFT_MPI_WINDOW, handle);
}

/* Raises the error for a handle that weft_mpi_window_of does not know. */
static inline int weft_mpi_raise_bad_window(const char *function, MPI_Win handle) {
    return weft_mpi_raise_bad_handle(function, WEFT_MPI_WINDOW, handle);
}

__attribute__((cold)) int weft_mpi_window_failure(const struct weft_mpi_window *window,
                                                  const char *function, weft_status status);

/* What an MPI function returns after its call of Weft; a failure is raised on the window. */
static inline int weft_mpi_window_result(const struct weft_mpi_window *window, const char *function,
                                         weft_status status) {
    return status == WEFT_OK ? MPI_SUCCESS : weft_mpi_window_failure(window, function, status);
}

/* Whether the key is one of those predefined on windows; if so, gives its value. */
bool weft_mpi_window_attribute(MPI_Win handle, int key, void **value);

void weft_mpi_windows_stop(void);

#pragma GCC visibility pop

#endif

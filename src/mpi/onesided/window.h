/* Windows, their epochs and their operations. */
#ifndef WEFT_MPI_WINDOW_H
#define WEFT_MPI_WINDOW_H

#include "datatype/data.h"

#pragma GCC visibility push(hidden)

enum { WEFT_MPI_HINT_COUNT = 9, WEFT_MPI_HINT_ROOM = 24 };

struct weft_mpi_window {
    struct weft_mpi_object object;
    weft_window *window;
    struct weft_mpi_comm *comm;   /* holds a reference */
    struct weft_mpi_group *group; /* null if each rank is its job rank */
    void *base;
    MPI_Aint size;
    int displacement_unit; /* MPI_UNDEFINED if it is too large */
    int flavor;
    char hints[WEFT_MPI_HINT_COUNT][WEFT_MPI_HINT_ROOM];
};

/* window.c. Whether the key is one of those predefined on windows; if so, gives its value. */
bool weft_mpi_window_attribute(struct weft_mpi_window *window, int key, void **value);
void weft_mpi_windows_stop(void);

/* Epochs. Calls that name MPI_PROC_NULL do nothing. The short ones are here to be inlined. */

__attribute__((cold)) int weft_mpi_bad_assertion(int assertion);

static inline unsigned weft_mpi_epoch_flags(int assertion) {
    if (assertion == 0) return 0;
    return (assertion & MPI_MODE_NOCHECK ? WEFT_NO_CHECK : 0U) |
           (assertion & MPI_MODE_NOSTORE ? WEFT_NO_STORE : 0U) |
           (assertion & MPI_MODE_NOPUT ? WEFT_NO_PUT : 0U) |
           (assertion & MPI_MODE_NOPRECEDE ? WEFT_NO_PRECEDE : 0U) |
           (assertion & MPI_MODE_NOSUCCEED ? WEFT_NO_SUCCEED : 0U);
}

static inline int weft_mpi_on_target(const struct weft_mpi_window *window, int rank,
                                     weft_status (*call)(weft_window *window, int target)) {
    return rank == MPI_PROC_NULL ? MPI_SUCCESS : weft_mpi_code(call(window->window, rank));
}

static inline int weft_mpi_lock_one(const struct weft_mpi_window *window, int type, int rank,
                                    int assertion) {
    if (type != MPI_LOCK_EXCLUSIVE && type != MPI_LOCK_SHARED)
        return weft_mpi_error(MPI_ERR_LOCKTYPE, "no lock type %d", type);
    if (assertion & ~MPI_MODE_NOCHECK) return weft_mpi_bad_assertion(assertion);
    if (rank == MPI_PROC_NULL) return MPI_SUCCESS;
    weft_lock_mode mode = type == MPI_LOCK_SHARED ? WEFT_LOCK_SHARED : WEFT_LOCK_EXCLUSIVE;
    return weft_mpi_code(weft_lock(window->window, rank, mode, assertion ? WEFT_NO_CHECK : 0));
}

static inline int weft_mpi_lock_all(const struct weft_mpi_window *window, int assertion) {
    if (assertion & ~MPI_MODE_NOCHECK) return weft_mpi_bad_assertion(assertion);
    return weft_mpi_code(weft_lock_all(window->window, assertion ? WEFT_NO_CHECK : 0));
}

static inline int weft_mpi_fence(const struct weft_mpi_window *window, int assertion) {
    int known = MPI_MODE_NOSTORE | MPI_MODE_NOPUT | MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED;
    if (assertion & ~known) return weft_mpi_bad_assertion(assertion);
    return weft_mpi_code(weft_fence(window->window, weft_mpi_epoch_flags(assertion)));
}

/* operation.c. `request` is null for the forms without one. */

struct weft_mpi_target {
    struct weft_mpi_window *window;
    int rank;
    MPI_Aint displacement;
    MPI_Count count;
    struct weft_mpi_type *type;
};

static inline struct weft_mpi_target weft_mpi_target(struct weft_mpi_window *window, int rank,
                                                     MPI_Aint displacement, MPI_Count count,
                                                     struct weft_mpi_type *type) {
    return (struct weft_mpi_target){window, rank, displacement, count, type};
}

int weft_mpi_put(const struct weft_mpi_data *source, struct weft_mpi_target target,
                 struct weft_mpi_request **request);
int weft_mpi_get(const struct weft_mpi_data *result, struct weft_mpi_target target,
                 struct weft_mpi_request **request);
int weft_mpi_accumulate(const struct weft_mpi_data *source, struct weft_mpi_target target,
                        const struct weft_mpi_op *op, struct weft_mpi_request **request);

/* With MPI_NO_OP the first three mean nothing. */
int weft_mpi_get_accumulate(const void *buffer, MPI_Count count, struct weft_mpi_type *type,
                            const struct weft_mpi_data *result, struct weft_mpi_target target,
                            const struct weft_mpi_op *op, struct weft_mpi_request **request);

/* Integers, logicals and bytes. */
static inline bool weft_mpi_is_comparable(const struct weft_mpi_type *type) {
    return type->is_predefined && type->operations & (1 << WEFT_BIT_AND | 1 << WEFT_LOGICAL_AND);
}

#pragma GCC visibility pop

#endif

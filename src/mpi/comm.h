/* Communicators. Each has a team of its own, on which MPI's tags are Weft's tags. The front end's
 * own messages use tags below WEFT_ANY_TAG, which no wildcard matches. */
#ifndef WEFT_MPI_COMM_H
#define WEFT_MPI_COMM_H

#include "object.h"

#pragma GCC visibility push(hidden)

struct weft_mpi_cartesian;

struct weft_mpi_comm {
    /* An intercommunicator's team holds both groups, one after the other, in the same order on
     * both sides. */
    weft_team *team;
    weft_team *local_team; /* this rank's group alone; `team` itself in an intracommunicator */
    int rank;
    int size;         /* of this rank's group */
    int local_offset; /* the rank in `team` of this group's rank 0 */
    int peer_count;   /* of the group that messages address: the remote one, or else this one */
    int peer_offset;  /* the rank in `team` of that group's rank 0 */
    bool is_inter;
    bool is_predefined;
    atomic_int references;
    struct weft_mpi_cartesian *cartesian; /* one block from malloc, or null */
    struct weft_mpi_object object;
};

static inline struct weft_mpi_comm *weft_mpi_comm_of(MPI_Comm handle) {
    return weft_mpi_handle_object(WEFT_MPI_COMM, handle);
}

/* Raises the error for a handle that weft_mpi_comm_of does not know. */
static inline int weft_mpi_raise_bad_comm(const char *function, MPI_Comm handle) {
    return weft_mpi_raise_bad_handle(function, WEFT_MPI_COMM, handle);
}

/* A reference keeps the structure and its teams past MPI_Comm_free. */
void weft_mpi_comm_retain(struct weft_mpi_comm *comm);
void weft_mpi_comm_release(struct weft_mpi_comm *comm);

/* Makes a communicator that inherits the parent's error handler. It takes over the teams, even if
 * it fails. `local_team` is null for an intracommunicator. */
int weft_mpi_comm_wrap(const struct weft_mpi_comm *parent, weft_team *team, weft_team *local_team,
                       MPI_Comm *handle);

/* Frees the handle, without running attribute callbacks, and sets it to MPI_COMM_NULL. */
void weft_mpi_comm_discard(MPI_Comm *handle);

/* Whether the key is one of those predefined on communicators; if so, gives its value. */
bool weft_mpi_environment_attribute(int key, void **value);

/* A code of class MPI_ERR_COMM, not yet raised, for the wrong kind of communicator. */
int weft_mpi_check_intra(const struct weft_mpi_comm *comm);
int weft_mpi_check_inter(const struct weft_mpi_comm *comm);

/* Collective. MPI_Comm_split, for a parent of either kind. */
int weft_mpi_comm_split(const struct weft_mpi_comm *parent, int color, int key, MPI_Comm *handle);
int weft_mpi_intercomm_split(const struct weft_mpi_comm *parent, int color, int key,
                             MPI_Comm *handle);

/* A code of class MPI_ERR_TOPOLOGY, not yet raised, unless the communicator has a grid. */
int weft_mpi_check_cartesian(const struct weft_mpi_comm *comm);

/* These two need a grid. The rank so many steps along an axis may be MPI_PROC_NULL. */
int weft_mpi_axis_count(const struct weft_mpi_comm *comm);
int weft_mpi_neighbor(const struct weft_mpi_comm *comm, int axis, long steps);

/* A copy from malloc, or null. */
struct weft_mpi_cartesian *weft_mpi_cartesian_copy(const struct weft_mpi_cartesian *grid);

int weft_mpi_comms_start(void);
void weft_mpi_comms_stop(void);

#pragma GCC visibility pop

#endif

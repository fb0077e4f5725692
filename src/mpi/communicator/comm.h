/* Communicators. Each has a team of its own, on which MPI's tags are Weft's tags. The front end's
 * own messages use tags below WEFT_ANY_TAG, which no wildcard matches. */
#ifndef WEFT_MPI_COMM_H
#define WEFT_MPI_COMM_H

#include "object/object.h"

#pragma GCC visibility push(hidden)

struct weft_mpi_buffer;
struct weft_mpi_topology;

struct weft_mpi_comm {
    struct weft_mpi_object object;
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
    bool leads_to_parents; /* it is the one of MPI_Comm_get_parent */
    unsigned assertions;   /* one bit for each of the hints in hints.c */
    atomic_int references;
    MPI_Session session;                /* that it stems from, or the null handle */
    struct weft_mpi_topology *topology; /* one block from malloc, or null */
    struct weft_mpi_buffer *buffer;     /* for buffered sends, or null */
};

/* A reference keeps the structure and its teams past MPI_Comm_free. */
void weft_mpi_comm_retain(struct weft_mpi_comm *comm);
void weft_mpi_comm_release(struct weft_mpi_comm *comm);

/* The communicator while its handle leads to it, and null once the program has freed it. */
static inline const struct weft_mpi_comm *weft_mpi_comm_if_live(const struct weft_mpi_comm *comm,
                                                                int handle) {
    return weft_mpi_handle_object(WEFT_MPI_COMM, handle) == comm ? comm : NULL;
}

/* Makes a communicator that inherits the parent's error handler and session. It takes over the
 * teams, even if it fails. `local_team` is null for an intracommunicator. */
int weft_mpi_comm_wrap(const struct weft_mpi_comm *parent, weft_team *team, weft_team *local_team,
                       struct weft_mpi_comm **comm);

/* The same with the parent's shape, and null teams for the caller to fill in. */
int weft_mpi_comm_without_teams(const struct weft_mpi_comm *parent, struct weft_mpi_comm **comm);

/* Frees the handle, without running attribute callbacks, and sets the pointer to null. */
void weft_mpi_comm_discard(struct weft_mpi_comm **comm);

/* A code of class MPI_ERR_COMM for the wrong kind of communicator. */
int weft_mpi_check_intra(const struct weft_mpi_comm *comm);
int weft_mpi_check_inter(const struct weft_mpi_comm *comm);

/* For the calls in which one rank of an intracommunicator leads the others to a second group. The
 * first checks that rank. The second is collective, and gives all ranks the leader's failure. The
 * third is collective too, and takes over the team that has both groups. */
int weft_mpi_check_leader(const struct weft_mpi_comm *comm, int leader, int error_class);
int weft_mpi_follow_leader(const struct weft_mpi_comm *comm, int leader, int leader_code);
int weft_mpi_intercomm_wrap(const struct weft_mpi_comm *local, weft_team *team,
                            struct weft_mpi_comm **result);

/* Collective. weft_mpi_comm_split for an intercommunicator, with one of Weft's colors. */
int weft_mpi_intercomm_split(const struct weft_mpi_comm *parent, int color, int key,
                             struct weft_mpi_comm **result);

/* Collective. weft_mpi_comm_split_type for the guided and unguided types. */
int weft_mpi_comm_split_resource(struct weft_mpi_comm *parent, int type, int key,
                                 struct weft_mpi_info *info, struct weft_mpi_comm **comm);

int weft_mpi_comms_start(void);
void weft_mpi_comms_stop(void);

#pragma GCC visibility pop

#endif

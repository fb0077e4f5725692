/* Groups: immutable lists of job ranks, each one block from malloc. A process of another job is
 * listed by its number here, which means nothing elsewhere. */
#ifndef WEFT_MPI_GROUP_H
#define WEFT_MPI_GROUP_H

#include "object/object.h"

#pragma GCC visibility push(hidden)

struct weft_mpi_group {
    int handle;
    int size;
    MPI_Session session; /* that it stems from, or the null handle */
    size_t slot_count;
    int *slots; /* follows the members: a hash table by job rank, of ranks plus one, or 0 */
    int members[];
};

/* An empty group with room for members, or null. */
struct weft_mpi_group *weft_mpi_group_allocate(int room);

/* Appends a job rank, if it is not a member already, and returns whether it did. */
bool weft_mpi_group_add(struct weft_mpi_group *group, int job_rank);

/* The rank in the group of a job rank, or MPI_UNDEFINED. It takes constant time. */
int weft_mpi_group_rank_of(const struct weft_mpi_group *group, int job_rank);

/* The team's ranks from `first` on, or null. */
struct weft_mpi_group *weft_mpi_group_of_team(const weft_team *team, int first, int count);

/* Gives a handle to the group, which may be null, or else frees it. */
int weft_mpi_group_adopt(struct weft_mpi_group *group, struct weft_mpi_group **result);

int weft_mpi_groups_start(void);
void weft_mpi_groups_stop(void);

#pragma GCC visibility pop

#endif

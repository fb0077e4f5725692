/* Pairs partitioned sends with their receives. MPI pairs them once, in the order in which they were
 * made, and apart from other messages. So a send announces itself, and names the tags that its
 * partitions will have. */
#ifndef WEFT_MPI_PAIRING_H
#define WEFT_MPI_PAIRING_H

#include "message/message.h"

#pragma GCC visibility push(hidden)

struct weft_mpi_announcement {
    int tag;
    int first_tag; /* partition i has the tag first_tag - i */
    int64_t partitions;
    uint64_t partition_bytes;
};

/* Chooses `first_tag` and sends the announcement, without waiting. The tags are the caller's until
 * it gives the lease back. */
struct weft_mpi_lease;
int weft_mpi_announce(const struct weft_mpi_comm *comm, int rank,
                      struct weft_mpi_announcement *announcement, struct weft_mpi_lease **lease);
void weft_mpi_lease_return(struct weft_mpi_lease *lease);

/* Gets the announcement, or null and a code if none will come. */
typedef void weft_mpi_paired(void *context, const struct weft_mpi_announcement *announcement,
                             int code);

/* Unless this fails, the callback runs once: now, or in a later call of the program. */
int weft_mpi_await_announcement(struct weft_mpi_comm *comm, int rank, int tag,
                                weft_mpi_paired *callback, void *context);

/* At the end, while the communicators still work. */
void weft_mpi_pairing_stop(void);

#pragma GCC visibility pop

#endif

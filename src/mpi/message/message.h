/* Point-to-point messages. */
#ifndef WEFT_MPI_MESSAGE_H
#define WEFT_MPI_MESSAGE_H

#include "communicator/comm.h"
#include "datatype/data.h"

#pragma GCC visibility push(hidden)

enum weft_mpi_mode { WEFT_MPI_STANDARD, WEFT_MPI_SYNCHRONOUS, WEFT_MPI_BUFFERED, WEFT_MPI_RECEIVE };

/* A send or a receive whose arguments have been checked. */
struct weft_mpi_transfer {
    enum weft_mpi_mode mode;
    struct weft_mpi_comm *comm;
    struct weft_mpi_data data;
    int rank; /* as the program gave it */
    int tag;
};

__attribute__((cold)) int weft_mpi_bad_address(const struct weft_mpi_comm *comm, int rank, int tag,
                                               bool receives);

static inline int weft_mpi_check_address(const struct weft_mpi_comm *comm, int rank, int tag,
                                         bool receives) {
    bool rank_is_good = (unsigned)rank < (unsigned)comm->peer_count || rank == MPI_PROC_NULL ||
                        (receives && rank == MPI_ANY_SOURCE);
    if (rank_is_good && (tag >= 0 || (receives && tag == MPI_ANY_TAG))) return MPI_SUCCESS;
    return weft_mpi_bad_address(comm, rank, tag, receives);
}

static inline int weft_mpi_team_rank(const struct weft_mpi_comm *comm, int rank) {
    return rank == MPI_ANY_SOURCE ? WEFT_ANY_SOURCE : comm->peer_offset + rank;
}

static inline int weft_mpi_weft_tag(int tag) { return tag == MPI_ANY_TAG ? WEFT_ANY_TAG : tag; }

/* message.c. The blocking, nonblocking and persistent forms. */
int weft_mpi_send(enum weft_mpi_mode mode, const struct weft_mpi_data *data, int rank, int tag,
                  struct weft_mpi_comm *comm);
int weft_mpi_transfer_begin(enum weft_mpi_mode mode, const struct weft_mpi_data *data, int rank,
                            int tag, struct weft_mpi_comm *comm, struct weft_mpi_request **request);
int weft_mpi_transfer_prepare(enum weft_mpi_mode mode, const struct weft_mpi_data *data, int rank,
                              int tag, struct weft_mpi_comm *comm,
                              struct weft_mpi_request **request);

/* Leaves `request` null if the transfer is complete at once. */
int weft_mpi_transfer_start(const struct weft_mpi_transfer *transfer, weft_request **request);

/* The data as bytes, in a buffer from malloc, which the caller frees even if this fails. */
int weft_mpi_packed_copy(const struct weft_mpi_data *data, struct weft_mpi_data *copy);

/* probe.c. It waits if `flag` is null, and takes the message unless `message` is. */
int weft_mpi_probe(int source, int tag, struct weft_mpi_comm *comm, int *flag,
                   struct weft_mpi_message **message, MPI_Status *status);

/* Where the errors of its receive go. */
const struct weft_mpi_comm *weft_mpi_message_comm(const struct weft_mpi_message *message);

int weft_mpi_messages_start(void);
void weft_mpi_messages_stop(void);

#pragma GCC visibility pop

#endif

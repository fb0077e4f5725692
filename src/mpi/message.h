/* Point-to-point messages. Functions that return a code have not raised it. */
#ifndef WEFT_MPI_MESSAGE_H
#define WEFT_MPI_MESSAGE_H

#include "comm.h"
#include "datatype.h"

#pragma GCC visibility push(hidden)

struct weft_mpi_data {
    void *buffer;
    int count;
    struct weft_mpi_type *type;
};

static inline int weft_mpi_data_from(struct weft_mpi_data *data, const void *buffer, int count,
                                     MPI_Datatype datatype) {
    *data = (struct weft_mpi_data){(void *)buffer, count, weft_mpi_basic_type_of(datatype)};
    if (buffer == MPI_IN_PLACE && count > 0)
        return weft_mpi_error(MPI_ERR_BUFFER, "MPI_IN_PLACE is not allowed for this buffer");
    if (data->type && count >= 0 && buffer) return MPI_SUCCESS;
    /* As in MPICH, no data need no datatype. */
    if (count == 0 && datatype == MPI_DATATYPE_NULL) datatype = MPI_BYTE;
    return weft_mpi_check_data(buffer, count, datatype, &data->type);
}

static inline size_t weft_mpi_bytes(const struct weft_mpi_data *data) {
    return (size_t)data->count * data->type->size;
}

/* `buffer` may be MPI_BOTTOM. */
static inline void *weft_mpi_offset(const void *buffer, MPI_Aint offset) {
    return (void *)((uintptr_t)buffer + (uintptr_t)offset);
}

/* Where the bytes of contiguous data begin. */
static inline void *weft_mpi_block(const struct weft_mpi_data *data) {
    return weft_mpi_offset(data->buffer, data->type->data_offset);
}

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

/* Leaves `request` null if the transfer is complete at once. */
int weft_mpi_transfer_start(const struct weft_mpi_transfer *transfer, weft_request **request);

/* buffered.c */
int weft_mpi_send_buffered(const struct weft_mpi_transfer *send);
void weft_mpi_buffer_stop(void);

/* probe.c */
void weft_mpi_messages_stop(void);

#pragma GCC visibility pop

#endif

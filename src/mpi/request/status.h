/* Filling in statuses. */
#ifndef WEFT_MPI_STATUS_H
#define WEFT_MPI_STATUS_H

#include "object/object.h"

#pragma GCC visibility push(hidden)

/* Fills all but MPI_ERROR, unless the status is MPI_STATUS_IGNORE. */
static inline void weft_mpi_status_fill(MPI_Status *status, int source, int tag, size_t bytes,
                                        bool cancelled) {
    if (status == MPI_STATUS_IGNORE) return;
    status->MPI_SOURCE = source;
    status->MPI_TAG = tag;
    weft_mpi_status_set_private(status, bytes, cancelled);
}

static inline void weft_mpi_status_fill_empty(MPI_Status *status) {
    weft_mpi_status_fill(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0, false);
    if (status != MPI_STATUS_IGNORE) status->MPI_ERROR = MPI_SUCCESS;
}

static inline MPI_Status *weft_mpi_status_at(MPI_Status *statuses, size_t index) {
    return statuses == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : &statuses[index];
}

/* For a receive from MPI_PROC_NULL. */
static inline void weft_mpi_status_fill_none(MPI_Status *status) {
    weft_mpi_status_fill(status, MPI_PROC_NULL, MPI_ANY_TAG, 0, false);
}

/* Reports a blocking receive and returns its code. A truncated message has a status too. */
static inline int weft_mpi_status_of_receive(weft_status outcome, const weft_request_info *info,
                                             int peer_offset, MPI_Status *status) {
    if (outcome == WEFT_OK || outcome == WEFT_ERR_TRUNCATED)
        weft_mpi_status_fill(status, info->source - peer_offset, info->tag, info->bytes, false);
    return weft_mpi_code(outcome);
}

/* In the standard interface, a null pointer is MPI_STATUS_IGNORE. */
static inline bool weft_mpi_status_is_missing(const MPI_Status *status) {
    return status != MPI_STATUS_IGNORE && !status;
}

/* The code for a status that is needed and not there. */
__attribute__((cold)) int weft_mpi_no_status(void);

/* Between C and Fortran, whose statuses are alike. */
int weft_mpi_status_copy(const void *from, void *to);

#pragma GCC visibility pop

#endif

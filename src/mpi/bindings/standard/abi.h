/* What the core knows about the standard binary interface beyond the names in mpi.h. Its twin in
 * ../mpich explains each name. */
#ifndef WEFT_MPI_ABI_H
#define WEFT_MPI_ABI_H

#include <mpi.h>
#include <string.h>
#include <weft.h>

#define WEFT_MPI_RESERVED_HANDLES 4096
#define WEFT_MPI_BASIC_TYPE_SLOTS 256
#define WEFT_MPI_LAST_CLASS MPI_ERR_ABI
#define WEFT_MPI_FIRST_OP MPI_SUM

/* The interface leaves gaps between its groups of operations. No type has this one. */
enum { WEFT_MPI_GAP = WEFT_NO_OP + 1 };

/* clang-format off */
static const uint8_t weft_mpi_op_slots[] = {
    WEFT_SUM, WEFT_MIN, WEFT_MAX, WEFT_PRODUCT, WEFT_MPI_GAP, WEFT_MPI_GAP, WEFT_MPI_GAP,
    WEFT_BIT_AND, WEFT_BIT_OR, WEFT_BIT_XOR,
    WEFT_MPI_GAP, WEFT_MPI_GAP, WEFT_MPI_GAP, WEFT_MPI_GAP, WEFT_MPI_GAP,
    WEFT_LOGICAL_AND, WEFT_LOGICAL_OR, WEFT_LOGICAL_XOR,
    WEFT_MPI_GAP, WEFT_MPI_GAP, WEFT_MPI_GAP, WEFT_MPI_GAP, WEFT_MPI_GAP,
    WEFT_MIN_LOCATION, WEFT_MAX_LOCATION, WEFT_MPI_GAP, WEFT_MPI_GAP,
    WEFT_REPLACE, WEFT_NO_OP};
/* clang-format on */

/* Of a status's private fields, two hold the bytes and the third the mark of cancellation. */
static inline size_t weft_mpi_status_bytes(const MPI_Status *status) {
    size_t bytes;
    memcpy(&bytes, status->MPI_internal, sizeof bytes);
    return bytes;
}

static inline bool weft_mpi_status_cancelled(const MPI_Status *status) {
    return status->MPI_internal[2];
}

static inline void weft_mpi_status_set_private(MPI_Status *status, size_t bytes, bool cancelled) {
    memcpy(status->MPI_internal, &bytes, sizeof bytes);
    status->MPI_internal[2] = cancelled;
}

#endif

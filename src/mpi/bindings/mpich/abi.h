/* What the core knows about MPICH's binary interface beyond the names in mpi.h. */
#ifndef WEFT_MPI_ABI_H
#define WEFT_MPI_ABI_H

#include <mpi.h>
#include <weft.h>

/* The handles of a kind that are kept for predefined ones, counted from the first of those. */
#define WEFT_MPI_RESERVED_HANDLES 32

/* The predefined datatypes, but for the pairs of unlike members, differ in so many lowest bits. */
#define WEFT_MPI_BASIC_TYPE_SLOTS 128

#define WEFT_MPI_LAST_CLASS MPI_ERR_ABI
#define WEFT_MPI_FIRST_OP MPI_MAX

/* The predefined operations, from the first on. */
static const uint8_t weft_mpi_op_slots[] = {
    WEFT_MAX,          WEFT_MIN,          WEFT_SUM,     WEFT_PRODUCT,     WEFT_LOGICAL_AND,
    WEFT_BIT_AND,      WEFT_LOGICAL_OR,   WEFT_BIT_OR,  WEFT_LOGICAL_XOR, WEFT_BIT_XOR,
    WEFT_MIN_LOCATION, WEFT_MAX_LOCATION, WEFT_REPLACE, WEFT_NO_OP};

/* A status keeps 63 bits of byte count and the mark of cancellation in its two private fields. */
static inline size_t weft_mpi_status_bytes(const MPI_Status *status) {
    return (size_t)((uint32_t)status->count_hi_and_cancelled >> 1) << 32 |
           (uint32_t)status->count_lo;
}

static inline bool weft_mpi_status_cancelled(const MPI_Status *status) {
    return status->count_hi_and_cancelled & 1;
}

static inline void weft_mpi_status_set_private(MPI_Status *status, size_t bytes, bool cancelled) {
    status->count_lo = (int)(uint32_t)bytes;
    status->count_hi_and_cancelled = (int)((uint32_t)(bytes >> 32) << 1 | cancelled);
}

#endif

/* What the front end knows about the binary interface beyond the names in mpi.h: how handles are
 * numbered, what a status holds, and how constants map to Weft's. Another binary interface needs
 * another mpi.h, this file and the first handles in handle.c. */
#ifndef WEFT_MPI_ABI_H
#define WEFT_MPI_ABI_H

#include <limits.h>
#include <mpi.h>
#include <weft.h>

/* Kinds of handle that have no predefined member to count from. */
#define WEFT_MPI_FIRST_WINDOW 0xa0000000U
#define WEFT_MPI_FIRST_KEYVAL 0xa4000000U
#define WEFT_MPI_FIRST_REQUEST 0xac000000U

enum { WEFT_MPI_TAG_UB = INT_MAX, WEFT_MPI_BASIC_TYPE_SLOTS = 128, WEFT_MPI_OP_COUNT = 14 };

/* The operations before MPI_REPLACE and MPI_NO_OP, which are the last two. */
enum { WEFT_MPI_REDUCTION_COUNT = WEFT_MPI_OP_COUNT - 2 };

/* Programs built for a newer MPICH know error classes up to this one. */
enum { WEFT_MPI_LAST_CLASS = 81 };

/* The predefined datatypes, but for the pairs of unlike members, differ in their lowest bits. */
static inline unsigned weft_mpi_basic_type_slot(MPI_Datatype handle) {
    return (unsigned)handle % WEFT_MPI_BASIC_TYPE_SLOTS;
}

/* Below WEFT_MPI_OP_COUNT for a predefined operation. */
static inline unsigned weft_mpi_op_slot(MPI_Op handle) { return (unsigned)handle - MPI_MAX; }

static inline weft_op weft_mpi_op_in_slot(unsigned slot) {
    static const uint8_t ops[WEFT_MPI_OP_COUNT] = {
        WEFT_MAX,          WEFT_MIN,          WEFT_SUM,     WEFT_PRODUCT,     WEFT_LOGICAL_AND,
        WEFT_BIT_AND,      WEFT_LOGICAL_OR,   WEFT_BIT_OR,  WEFT_LOGICAL_XOR, WEFT_BIT_XOR,
        WEFT_MIN_LOCATION, WEFT_MAX_LOCATION, WEFT_REPLACE, WEFT_NO_OP};
    return (weft_op)ops[slot];
}

/* The assertions have the order of Weft's flags. */
static inline unsigned weft_mpi_epoch_flags(int assertion) {
    _Static_assert(MPI_MODE_NOSTORE == WEFT_NO_STORE * MPI_MODE_NOCHECK &&
                       MPI_MODE_NOPUT == WEFT_NO_PUT * MPI_MODE_NOCHECK &&
                       MPI_MODE_NOPRECEDE == WEFT_NO_PRECEDE * MPI_MODE_NOCHECK &&
                       MPI_MODE_NOSUCCEED == WEFT_NO_SUCCEED * MPI_MODE_NOCHECK,
                   "assertions are shifted flags");
    return (unsigned)assertion / MPI_MODE_NOCHECK;
}

static inline weft_thread_level weft_mpi_weft_thread_level(int level) {
    return (weft_thread_level)level;
}

static inline int weft_mpi_thread_level(weft_thread_level level) { return (int)level; }

static inline int weft_mpi_weft_tag(int tag) { return tag == MPI_ANY_TAG ? WEFT_ANY_TAG : tag; }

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

/* Fills all but MPI_ERROR, unless the status is MPI_STATUS_IGNORE. */
static inline void weft_mpi_status_fill(MPI_Status *status, int source, int tag, size_t bytes,
                                        bool cancelled) {
    if (status == MPI_STATUS_IGNORE) return;
    status->MPI_SOURCE = source;
    status->MPI_TAG = tag;
    weft_mpi_status_set_private(status, bytes, cancelled);
}

#endif

/* The program's data: a buffer, a count and a datatype. */
#ifndef WEFT_MPI_DATA_H
#define WEFT_MPI_DATA_H

#include "datatype/datatype.h"

#pragma GCC visibility push(hidden)

struct weft_mpi_data {
    void *buffer;
    MPI_Count count;
    struct weft_mpi_type *type;
};

/* Returns a code of class MPI_ERR_COUNT, MPI_ERR_TYPE (null or not committed) or MPI_ERR_BUFFER.
 * MPI_BOTTOM passes with a type of absolute addresses, and a count of 0 without a type. */
int weft_mpi_check_data(struct weft_mpi_data *data);

/* The same for data that have no buffer in this process. */
int weft_mpi_check_items(MPI_Count count, const struct weft_mpi_type *type);

static inline bool weft_mpi_is_address(const void *buffer) {
    return buffer && buffer != MPI_IN_PLACE;
}

/* Whether the count is valid, and so small that no product with a basic type's size overflows. */
static inline bool weft_mpi_is_small(MPI_Count count) { return count >= 0 && count <= INT_MAX; }

/* Fills in the data and checks them. */
static inline int weft_mpi_data_from(struct weft_mpi_data *data, const void *buffer,
                                     MPI_Count count, struct weft_mpi_type *type) {
    *data = (struct weft_mpi_data){(void *)buffer, count, type};
    bool is_usual = type && type->is_committed && type->size <= INT_MAX &&
                    weft_mpi_is_small(count) && weft_mpi_is_address(buffer);
    return is_usual ? MPI_SUCCESS : weft_mpi_check_data(data);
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

/* A code unless a buffer of `size` bytes has `bytes` more from the position on. */
int weft_mpi_check_packed_room(const void *packed, MPI_Count size, MPI_Count position,
                               size_t bytes);

/* MPI_Pack, MPI_Unpack and MPI_Pack_size. */
int weft_mpi_pack(const struct weft_mpi_data *data, void *packed, MPI_Count size,
                  MPI_Count *position);
int weft_mpi_unpack(const void *packed, MPI_Count size, MPI_Count *position,
                    const struct weft_mpi_data *data);
int weft_mpi_pack_size(MPI_Count count, const struct weft_mpi_type *type, MPI_Count *size);

#pragma GCC visibility pop

#endif

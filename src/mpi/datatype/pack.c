/* Packing. Packed data is the elements' bytes with no header, as it is in a message. */
#include "datatype/data.h"

int weft_mpi_check_packed_room(const void *packed, MPI_Count size, MPI_Count position,
                               size_t bytes) {
    if (position < 0 || position > size)
        return weft_mpi_error(MPI_ERR_ARG, "position %ld lies outside a buffer of %ld bytes",
                              position, size);
    if (bytes > (size_t)(size - position))
        return weft_mpi_error(MPI_ERR_TRUNCATE,
                              "%zu bytes from position %ld exceed a buffer of %ld", bytes, position,
                              size);
    if (packed || bytes == 0) return MPI_SUCCESS;
    return weft_mpi_error(MPI_ERR_BUFFER, "the packed buffer is a null pointer");
}

int weft_mpi_pack(const struct weft_mpi_data *data, void *packed, MPI_Count size,
                  MPI_Count *position) {
    size_t bytes = weft_mpi_bytes(data);
    int code = weft_mpi_check_packed_room(packed, size, *position, bytes);
    if (!code && bytes > 0)
        code = weft_mpi_code(weft_pack(data->buffer, (size_t)data->count, data->type->layout,
                                       (char *)packed + *position));
    if (!code) *position += (MPI_Count)bytes;
    return code;
}

int weft_mpi_unpack(const void *packed, MPI_Count size, MPI_Count *position,
                    const struct weft_mpi_data *data) {
    size_t bytes = weft_mpi_bytes(data);
    int code = weft_mpi_check_packed_room(packed, size, *position, bytes);
    if (!code && bytes > 0)
        code = weft_mpi_code(weft_unpack((const char *)packed + *position, data->buffer,
                                         (size_t)data->count, data->type->layout));
    if (!code) *position += (MPI_Count)bytes;
    return code;
}

int weft_mpi_pack_size(MPI_Count count, const struct weft_mpi_type *type, MPI_Count *size) {
    if (__builtin_mul_overflow(count, type->size, size)) *size = MPI_UNDEFINED;
    return MPI_SUCCESS;
}

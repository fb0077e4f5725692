/* Packing. Packed data is the elements' bytes with no header, as it is in a message. */
#include "comm.h"
#include "datatype.h"

static int check_room(const void *packed, int size, const int *position, size_t bytes) {
    if (!position) return weft_mpi_null_argument("position");
    if (*position < 0 || *position > size)
        return weft_mpi_error(MPI_ERR_ARG, "position %d lies outside a buffer of %d bytes",
                              *position, size);
    if (bytes > (size_t)(size - *position))
        return weft_mpi_error(MPI_ERR_TRUNCATE, "%zu bytes from position %d exceed a buffer of %d",
                              bytes, *position, size);
    if (packed || bytes == 0) return MPI_SUCCESS;
    return weft_mpi_error(MPI_ERR_BUFFER, "the packed buffer is a null pointer");
}

int MPI_Pack(const void *inbuf, int incount, MPI_Datatype datatype, void *outbuf, int outsize,
             int *position, MPI_Comm comm) {
    const struct weft_mpi_comm *found = weft_mpi_comm_of(comm);
    if (!found) return weft_mpi_raise_bad_comm(__func__, comm);
    struct weft_mpi_type *type = NULL;
    int code = weft_mpi_check_data(inbuf, incount, datatype, &type);
    size_t bytes = code ? 0 : (size_t)incount * type->size;
    if (!code) code = check_room(outbuf, outsize, position, bytes);
    if (!code && bytes > 0)
        code = weft_mpi_code(
            weft_pack(inbuf, (size_t)incount, type->layout, (char *)outbuf + *position));
    if (!code) *position += (int)bytes;
    return weft_mpi_raise(found, __func__, code);
}

int MPI_Unpack(const void *inbuf, int insize, int *position, void *outbuf, int outcount,
               MPI_Datatype datatype, MPI_Comm comm) {
    const struct weft_mpi_comm *found = weft_mpi_comm_of(comm);
    if (!found) return weft_mpi_raise_bad_comm(__func__, comm);
    struct weft_mpi_type *type = NULL;
    int code = weft_mpi_check_data(outbuf, outcount, datatype, &type);
    size_t bytes = code ? 0 : (size_t)outcount * type->size;
    if (!code) code = check_room(inbuf, insize, position, bytes);
    if (!code && bytes > 0)
        code = weft_mpi_code(
            weft_unpack((const char *)inbuf + *position, outbuf, (size_t)outcount, type->layout));
    if (!code) *position += (int)bytes;
    return weft_mpi_raise(found, __func__, code);
}

int MPI_Pack_size(int incount, MPI_Datatype datatype, MPI_Comm comm, int *size) {
    const struct weft_mpi_comm *found = weft_mpi_comm_of(comm);
    if (!found) return weft_mpi_raise_bad_comm(__func__, comm);
    if (!size) return weft_mpi_raise_null(&found->object, __func__, "size");
    const struct weft_mpi_type *type = weft_mpi_type_of(datatype);
    int code = MPI_SUCCESS;
    if (!type)
        code = weft_mpi_bad_handle(WEFT_MPI_DATATYPE, datatype);
    else if (incount < 0)
        code = weft_mpi_error(MPI_ERR_COUNT, "the count %d is negative", incount);
    else if (__builtin_mul_overflow(incount, type->size, size))
        *size = MPI_UNDEFINED;
    return weft_mpi_raise(found, __func__, code);
}

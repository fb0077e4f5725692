#include "datatype/external.h"

#include <endian.h>
#include <float.h>
#include <string.h>

#if LDBL_MANT_DIG == 113
typedef long double quadruple;
#else
typedef __float128 quadruple;
#endif

enum conversion { SAME_BITS, SIGNED_LONG, UNSIGNED_LONG, WIDE_CHARACTER, LONG_DOUBLE };

struct field {
    enum conversion conversion;
    size_t native;
    size_t external;
};

/* A predefined type has one field, or two if it is complex or a pair. */
struct fields {
    struct field first;
    struct field second;
};

static struct field plain(size_t bytes) { return (struct field){SAME_BITS, bytes, bytes}; }

static bool is(const struct weft_mpi_type *leaf, MPI_Datatype handle) {
    return leaf == weft_mpi_type_of(handle);
}

static struct fields fields_of(const struct weft_mpi_type *leaf) {
    const struct field signed_long = {SIGNED_LONG, sizeof(long), 4};
    const struct field long_double = {LONG_DOUBLE, sizeof(long double), 16};
    switch (leaf->element) {
    case WEFT_LONG_DOUBLE:
        return (struct fields){long_double, {0}};
    case WEFT_LONG_DOUBLE_COMPLEX:
        return (struct fields){long_double, long_double};
    case WEFT_LONG_DOUBLE_INT:
        return (struct fields){long_double, plain(sizeof(int))};
    case WEFT_LONG_INT:
        return (struct fields){signed_long, plain(sizeof(int))};
    case WEFT_SHORT_INT:
    case WEFT_FLOAT_INT:
    case WEFT_DOUBLE_INT:
        return (struct fields){plain(leaf->size - sizeof(int)), plain(sizeof(int))};
    case WEFT_INT_INT:
    case WEFT_FLOAT_FLOAT:
    case WEFT_DOUBLE_DOUBLE:
    case WEFT_FLOAT_COMPLEX:
    case WEFT_DOUBLE_COMPLEX:
    case WEFT_FLOAT128_COMPLEX:
        return (struct fields){plain(leaf->size / 2), plain(leaf->size / 2)};
    default:
        break;
    }
    if (is(leaf, MPI_LONG)) return (struct fields){signed_long, {0}};
    if (is(leaf, MPI_UNSIGNED_LONG)) return (struct fields){{UNSIGNED_LONG, sizeof(long), 4}, {0}};
    if (is(leaf, MPI_WCHAR)) return (struct fields){{WIDE_CHARACTER, sizeof(wchar_t), 2}, {0}};
    return (struct fields){plain(leaf->size), {0}};
}

static int external_size(const struct weft_mpi_type *leaf, const void *context, size_t *bytes) {
    (void)context;
    struct fields fields = fields_of(leaf);
    *bytes = fields.first.external + fields.second.external;
    return MPI_SUCCESS;
}

const struct weft_mpi_sizer weft_mpi_external_sizer = {.size = external_size};

/* Copies a number between the machine's byte order and big-endian, either way. */
static inline void reorder(void *to, const void *from, size_t bytes) {
    uint64_t word = 0;
    if (bytes == 8) {
        memcpy(&word, from, 8);
        memcpy(to, &(uint64_t){htobe64(word)}, 8);
    } else if (bytes == 4) {
        uint32_t half;
        memcpy(&half, from, 4);
        memcpy(to, &(uint32_t){htobe32(half)}, 4);
    } else {
        for (size_t i = 0; i < bytes; i++)
            ((char *)to)[i] = ((const char *)from)[BYTE_ORDER == BIG_ENDIAN ? i : bytes - 1 - i];
    }
}

/* False if the value does not fit. */
static bool encode_field(struct field field, char *external, const char *native) {
    union {
        long integer;
        wchar_t character;
        long double real;
    } value;
    if (field.conversion == SAME_BITS) {
        reorder(external, native, field.native);
        return true;
    }
    memcpy(&value, native, field.native);
    if (field.conversion == LONG_DOUBLE) {
        reorder(external, &(quadruple){value.real}, sizeof(quadruple));
        return true;
    }
    if (field.conversion == WIDE_CHARACTER) {
        reorder(external, &(uint16_t){(uint16_t)value.character}, 2);
        return value.character == (uint16_t)value.character;
    }
    reorder(external, &(uint32_t){(uint32_t)value.integer}, 4);
    return value.integer == (field.conversion == SIGNED_LONG ? (long)(int32_t)value.integer
                                                             : (uint32_t)value.integer);
}

static void decode_field(struct field field, char *native, const char *external) {
    union {
        uint32_t integer;
        uint16_t character;
        quadruple real;
    } value = {.real = 0};
    reorder(field.conversion == SAME_BITS ? (void *)native : &value, external, field.external);
    if (field.conversion == SIGNED_LONG)
        memcpy(native, &(long){(int32_t)value.integer}, sizeof(long));
    else if (field.conversion == UNSIGNED_LONG)
        memcpy(native, &(unsigned long){value.integer}, sizeof(long));
    else if (field.conversion == WIDE_CHARACTER)
        memcpy(native, &(wchar_t){value.character}, sizeof(wchar_t));
    else if (field.conversion == LONG_DOUBLE)
        memcpy(native, &(long double){(long double)value.real}, sizeof(long double));
}

/* The program's data pass through `packed`, which holds their bytes from `position` on. */
struct stream {
    const struct weft_mpi_data *data;
    char *external;
    size_t position;
    size_t end;    /* of the data */
    size_t used;   /* bytes of `packed` */
    size_t filled; /* when encoding */
    char packed[8 << 10];
};

static int encode_leaves(const struct weft_mpi_type *leaf, size_t count, void *context) {
    struct stream *stream = context;
    struct fields fields = fields_of(leaf);
    for (; count > 0; count--) {
        if (stream->used + leaf->size > stream->filled) {
            stream->position += stream->used;
            stream->used = 0;
            size_t left = stream->end - stream->position;
            stream->filled = left < sizeof stream->packed ? left : sizeof stream->packed;
            weft_status status = weft_pack_slice(stream->data->buffer, stream->data->type->layout,
                                                 stream->position, stream->filled, stream->packed);
            if (status != WEFT_OK) return weft_mpi_code(status);
        }
        const char *native = stream->packed + stream->used;
        if (!encode_field(fields.first, stream->external, native))
            return weft_mpi_error(
                MPI_ERR_CONVERSION,
                "a value of %s does not fit the %zu bytes that external32 gives it",
                leaf->object.name, fields.first.external);
        stream->external += fields.first.external;
        encode_field(fields.second, stream->external, native + fields.first.native);
        stream->external += fields.second.external;
        stream->used += leaf->size;
    }
    return MPI_SUCCESS;
}

static int flush(struct stream *stream) {
    weft_status status =
        weft_unpack_slice(stream->packed, stream->data->buffer, stream->data->type->layout,
                          stream->position, stream->used);
    stream->position += stream->used;
    stream->used = 0;
    return weft_mpi_code(status);
}

static int decode_leaves(const struct weft_mpi_type *leaf, size_t count, void *context) {
    struct stream *stream = context;
    struct fields fields = fields_of(leaf);
    for (; count > 0; count--) {
        if (stream->position + stream->used == stream->end) return WEFT_MPI_STOP_WALK;
        int code = stream->used + leaf->size > sizeof stream->packed ? flush(stream) : MPI_SUCCESS;
        if (code) return code;
        char *native = stream->packed + stream->used;
        decode_field(fields.first, native, stream->external);
        stream->external += fields.first.external;
        decode_field(fields.second, native + fields.first.native, stream->external);
        stream->external += fields.second.external;
        stream->used += leaf->size;
    }
    return MPI_SUCCESS;
}

int weft_mpi_external_encode(const struct weft_mpi_data *data, void *external) {
    struct stream stream = {.data = data, .external = external, .end = weft_mpi_bytes(data)};
    return weft_mpi_signature_walk(data->type, (size_t)data->count, encode_leaves, &stream);
}

int weft_mpi_external_decode(const void *external, const struct weft_mpi_data *data, size_t bytes) {
    struct stream stream = {.data = data, .external = (char *)external, .end = bytes};
    int code = weft_mpi_signature_walk(data->type, (size_t)data->count, decode_leaves, &stream);
    return code ? code : flush(&stream);
}

int weft_mpi_pack_external_size(const char *datarep, MPI_Count count, struct weft_mpi_type *type,
                                MPI_Count *size) {
    if (strcasecmp(datarep, "external32") != 0)
        return weft_mpi_error(MPI_ERR_UNSUPPORTED_DATAREP,
                              "data can be packed as external32, but not as '%.100s'", datarep);
    struct weft_mpi_prefix all;
    int code =
        weft_mpi_signature_measure(type, (size_t)count, &weft_mpi_external_sizer, SIZE_MAX, &all);
    *size = (MPI_Count)all.foreign;
    return code;
}

int weft_mpi_pack_external(const char *datarep, const struct weft_mpi_data *data, void *packed,
                           MPI_Count size, MPI_Count *position) {
    MPI_Count bytes = 0;
    int code = weft_mpi_pack_external_size(datarep, data->count, data->type, &bytes);
    if (!code) code = weft_mpi_check_packed_room(packed, size, *position, (size_t)bytes);
    if (!code && bytes > 0) code = weft_mpi_external_encode(data, (char *)packed + *position);
    if (!code) *position += bytes;
    return code;
}

int weft_mpi_unpack_external(const char *datarep, const void *packed, MPI_Count size,
                             MPI_Count *position, const struct weft_mpi_data *data) {
    MPI_Count bytes = 0;
    int code = weft_mpi_pack_external_size(datarep, data->count, data->type, &bytes);
    if (!code) code = weft_mpi_check_packed_room(packed, size, *position, (size_t)bytes);
    if (!code && bytes > 0)
        code =
            weft_mpi_external_decode((const char *)packed + *position, data, weft_mpi_bytes(data));
    if (!code) *position += bytes;
    return code;
}

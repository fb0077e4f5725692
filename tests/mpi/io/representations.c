/* external32, in buffers and in files, and a representation of the program's own. */
#include <complex.h>
#include <string.h>
#include <wchar.h>

#include "mpi/io/support.h"

/* Packs one value, compares the bytes, and checks that unpacking gives a value that packs alike. */
static void check_packed(const void *value, MPI_Datatype type, const char *expected,
                         MPI_Aint size) {
    char packed[40];
    long double unpacked[4] = {0};
    MPI_Aint position;
    OK(MPI_Pack_external_size("external32", 3, type, &position));
    CHECK_EQUAL(position, 3 * size);
    for (int pass = 0; pass < 2; pass++) {
        position = 1;
        OK(MPI_Pack_external("external32", pass ? unpacked : value, 1, type, packed, size + 1,
                             &position));
        CHECK(position == size + 1 && memcmp(packed + 1, expected, (size_t)size) == 0);
        position = 1;
        OK(MPI_Unpack_external("external32", packed, size + 1, &position, unpacked, 1, type));
        CHECK_EQUAL(position, size + 1);
    }
}

static void external_values(void) {
    check_packed("a", MPI_CHAR, "a", 1);
    check_packed(&(short){0x102}, MPI_SHORT, "\1\2", 2);
    check_packed(&(int){0x1020304}, MPI_INT, "\1\2\3\4", 4);
    check_packed(&(long){-2}, MPI_LONG, "\xff\xff\xff\xfe", 4);
    check_packed(&(unsigned long){0xfffffffe}, MPI_UNSIGNED_LONG, "\xff\xff\xff\xfe", 4);
    check_packed(&(long long){0x102}, MPI_LONG_LONG, "\0\0\0\0\0\0\1\2", 8);
    check_packed(&(wchar_t){0xf102}, MPI_WCHAR, "\xf1\2", 2);
    check_packed(&(double){-2}, MPI_DOUBLE, "\xc0\0\0\0\0\0\0\0", 8);
    check_packed(&(float complex){1 + 2 * I}, MPI_C_FLOAT_COMPLEX, "\x3f\x80\0\0\x40\0\0\0", 8);
    check_packed(&(long double){1.5L + 0x1p-63L}, MPI_LONG_DOUBLE,
                 "\x3f\xff\x80\0\0\0\0\0\0\2\0\0\0\0\0\0", 16);
    struct {
        short value;
        int index;
    } pair = {1, 2};
    check_packed(&pair, MPI_SHORT_INT, "\0\1\0\0\0\2", 6);
    char packed[8];
    FAILS(
        MPI_Pack_external("external32", &(long){1L << 31}, 1, MPI_LONG, packed, 8, &(MPI_Aint){0}),
        MPI_ERR_CONVERSION, "MPI_LONG");
    FAILS(MPI_Pack_external("external32", &pair, 1, MPI_SHORT_INT, packed, 8, &(MPI_Aint){3}),
          MPI_ERR_TRUNCATE, "");
    FAILS(MPI_Pack_external_size("native", 1, MPI_INT, &(MPI_Aint){0}), MPI_ERR_UNSUPPORTED_DATAREP,
          "native");
}

struct record {
    char letter;
    long numbers[2];
    double real;
};

static MPI_Datatype record_type(void) {
    MPI_Datatype type;
    MPI_Aint offsets[] = {0, offsetof(struct record, numbers), offsetof(struct record, real)};
    OK(MPI_Type_create_struct(3, (int[]){1, 2, 1}, offsets,
                              (MPI_Datatype[]){MPI_CHAR, MPI_LONG, MPI_DOUBLE}, &type));
    OK(MPI_Type_commit(&type));
    return type;
}

static void external_records(void) {
    enum { COUNT = 2000, STORED = 17 };
    static struct record out[COUNT], in[COUNT];
    for (int i = 0; i < COUNT; i++) out[i] = (struct record){(char)i, {-i, world_rank}, i / 4.0};
    MPI_Datatype type = record_type();
    MPI_File file = open_new(NULL, NULL);
    OK(MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "external32", MPI_INFO_NULL));
    MPI_Status status;
    OK(MPI_File_write_ordered(file, out, COUNT, type, &status));
    CHECK_EQUAL(count_of(&status, type), COUNT);
    OK(MPI_File_set_size(file, 4 * COUNT * STORED - 9));
    MPI_Request request;
    OK(MPI_File_iread_at(file, world_rank * COUNT * STORED, in, COUNT, type, &request));
    OK(MPI_Wait(&request, &status));
    int elements;
    OK(MPI_Get_elements(&status, type, &elements));
    CHECK_EQUAL(elements, 4 * COUNT - (world_rank == 3 ? 2 : 0));
    if (world_rank == 3) out[COUNT - 1].numbers[1] = 0, out[COUNT - 1].real = 0;
    for (int i = 0; i < COUNT; i++)
        CHECK(in[i].letter == out[i].letter && in[i].numbers[0] == -i &&
              in[i].numbers[1] == out[i].numbers[1] && in[i].real == out[i].real);
    OK(MPI_Type_free(&type));
    OK(MPI_File_close(&file));
}

/* A column of a table of longs, whose strides shrink with its elements. */
static void view_column(MPI_File file, const char *datarep, MPI_Aint element_size) {
    MPI_Datatype column;
    MPI_Aint extent;
    OK(MPI_Type_create_subarray(2, (int[]){2, 4}, (int[]){2, 1}, (int[]){0, world_rank},
                                MPI_ORDER_C, MPI_LONG, &column));
    OK(MPI_Type_commit(&column));
    OK(MPI_File_set_view(file, 0, MPI_LONG, column, datarep, MPI_INFO_NULL));
    OK(MPI_File_get_type_extent(file, column, &extent));
    CHECK_EQUAL(extent, 8 * element_size);
    OK(MPI_Type_free(&column));
}

static void check_column(const char *datarep, MPI_Aint element_size) {
    const char *path;
    MPI_File file = open_new(NULL, &path);
    view_column(file, datarep, element_size);
    long out[] = {world_rank, world_rank + 4, world_rank + 8, world_rank + 12}, in[5] = {0};
    MPI_Status status;
    OK(MPI_File_write_all(file, out, 4, MPI_LONG, &status));
    char stored[100];
    CHECK_EQUAL(contents(path, stored, sizeof stored), 16 * element_size);
    for (int i = 0; i < 16; i++) CHECK_EQUAL(stored[(i + 1) * element_size - 1], i);
    OK(MPI_File_read_at_all(file, 0, in, 5, MPI_LONG, &status));
    CHECK(count_of(&status, MPI_LONG) == 4 && memcmp(in, out, sizeof out) == 0);
    FAILS(MPI_File_write(file, &(long){1L << 40}, 1, MPI_LONG, &status), MPI_ERR_CONVERSION,
          datarep);
    OK(MPI_File_close(&file));
}

static void external_view(void) { check_column("external32", 4); }

/* Each level is a structure of the one before and a long, so recursion would exhaust the stack. */
static void external_nesting(void) {
    enum { DEPTH = 50000 };
    static long out[DEPTH + 1], in[DEPTH + 1];
    MPI_Datatype type;
    OK(MPI_Type_dup(MPI_LONG, &type));
    for (int depth = 1; depth <= DEPTH; depth++) {
        MPI_Datatype members[] = {type, MPI_LONG};
        OK(MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 8L * depth}, members, &type));
        OK(MPI_Type_free(&members[0]));
        out[depth] = -depth;
    }
    OK(MPI_Type_commit(&type));
    MPI_File file = open_new(NULL, NULL);
    MPI_Aint extent;
    OK(MPI_File_set_view(file, 0, MPI_LONG, type, "external32", MPI_INFO_NULL));
    OK(MPI_File_get_type_extent(file, type, &extent));
    CHECK_EQUAL(extent, 8L * DEPTH + 4); /* displacements in bytes do not shrink */
    OK(MPI_File_write_at_all(file, world_rank * (DEPTH + 1L), out, 1, type, MPI_STATUS_IGNORE));
    OK(MPI_File_read_at_all(file, 0, in, DEPTH + 1, MPI_LONG, MPI_STATUS_IGNORE));
    CHECK(memcmp(in, out, sizeof in) == 0);
    OK(MPI_Type_free(&type));
    OK(MPI_File_close(&file));
}

static int widen(void *memory, MPI_Datatype type, int count, void *stored, MPI_Offset position,
                 void *state) {
    CHECK(type == MPI_LONG && strcmp(state, "state") == 0);
    for (int i = 0; i < count; i++) ((long *)memory)[position + i] = ((unsigned char *)stored)[i];
    return MPI_SUCCESS;
}

static int narrow(void *memory, MPI_Datatype type, int count, void *stored, MPI_Offset position,
                  void *state) {
    CHECK(type == MPI_LONG && strcmp(state, "state") == 0);
    for (int i = 0; i < count; i++) {
        long value = ((long *)memory)[position + i];
        if (value > 255) return MPI_ERR_OTHER;
        ((unsigned char *)stored)[i] = (unsigned char)value;
    }
    return MPI_SUCCESS;
}

static int one_byte(MPI_Datatype type, MPI_Aint *extent, void *state) {
    (void)state;
    *extent = 1;
    return type == MPI_LONG || type == MPI_CHAR ? MPI_SUCCESS : MPI_ERR_TYPE;
}

static void own_representation(void) {
    OK(MPI_Register_datarep("tiny", widen, narrow, one_byte, "state"));
    FAILS(MPI_Register_datarep("tiny", widen, narrow, one_byte, NULL), MPI_ERR_DUP_DATAREP, "tiny");
    check_column("tiny", 1);
    OK(MPI_Register_datarep("as is", MPI_CONVERSION_FN_NULL, MPI_CONVERSION_FN_NULL, one_byte,
                            NULL));
    MPI_File file = open_new(NULL, NULL);
    FAILS(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "as is", MPI_INFO_NULL), MPI_ERR_CONVERSION,
          "MPI_INT");
    OK(MPI_File_set_view(file, 0, MPI_CHAR, MPI_CHAR, "as is", MPI_INFO_NULL));
    OK(MPI_File_write(file, "a", 1, MPI_CHAR, MPI_STATUS_IGNORE));
    FAILS(MPI_File_write(file, &(long){0}, 1, MPI_LONG, MPI_STATUS_IGNORE), MPI_ERR_CONVERSION,
          "sizes");
    OK(MPI_File_close(&file));
}

const struct mpi_case representation_cases[] = {
    {"external_values", external_values},       {"external_records", external_records},
    {"external_view", external_view},           {"external_nesting", external_nesting},
    {"own_representation", own_representation}, {NULL, NULL}};

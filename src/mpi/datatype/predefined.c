/* The predefined datatypes. */
#include <stdio.h>

#include "datatype/datatype.h"

enum {
    MOVES = 1 << WEFT_REPLACE | 1 << WEFT_NO_OP,
    BITS = MOVES | 1 << WEFT_BIT_AND | 1 << WEFT_BIT_OR | 1 << WEFT_BIT_XOR,
    LOGICAL = MOVES | 1 << WEFT_LOGICAL_AND | 1 << WEFT_LOGICAL_OR | 1 << WEFT_LOGICAL_XOR,
    COMPLEX = MOVES | 1 << WEFT_SUM | 1 << WEFT_PRODUCT,
    REAL = COMPLEX | 1 << WEFT_MIN | 1 << WEFT_MAX,
    INTEGER = REAL | BITS | LOGICAL,
    PAIR = MOVES | 1 << WEFT_MIN_LOCATION | 1 << WEFT_MAX_LOCATION
};

struct row {
    const char *name;
    MPI_Datatype handle;
    weft_type element;
    unsigned operations;
};

#define NAMED(handle) #handle, handle

/* Bytes and characters count as small integers, which the standard does not ask for. */
static const struct row rows[] = {
    {NAMED(MPI_BYTE), WEFT_UINT8, INTEGER},
    {NAMED(MPI_PACKED), WEFT_BYTE, MOVES},
    {NAMED(MPI_CHAR), CHAR_MIN < 0 ? WEFT_INT8 : WEFT_UINT8, INTEGER},
    {NAMED(MPI_SIGNED_CHAR), WEFT_INT8, INTEGER},
    {NAMED(MPI_UNSIGNED_CHAR), WEFT_UINT8, INTEGER},
    {NAMED(MPI_WCHAR), WEFT_INT32, MOVES},
    {NAMED(MPI_SHORT), WEFT_INT16, INTEGER},
    {NAMED(MPI_UNSIGNED_SHORT), WEFT_UINT16, INTEGER},
    {NAMED(MPI_INT), WEFT_INT32, INTEGER},
    {NAMED(MPI_UNSIGNED), WEFT_UINT32, INTEGER},
    {NAMED(MPI_LONG), WEFT_INT64, INTEGER},
    {NAMED(MPI_UNSIGNED_LONG), WEFT_UINT64, INTEGER},
    {NAMED(MPI_LONG_LONG_INT), WEFT_INT64, INTEGER},
    {NAMED(MPI_UNSIGNED_LONG_LONG), WEFT_UINT64, INTEGER},
    {NAMED(MPI_INT8_T), WEFT_INT8, INTEGER},
    {NAMED(MPI_INT16_T), WEFT_INT16, INTEGER},
    {NAMED(MPI_INT32_T), WEFT_INT32, INTEGER},
    {NAMED(MPI_INT64_T), WEFT_INT64, INTEGER},
    {NAMED(MPI_UINT8_T), WEFT_UINT8, INTEGER},
    {NAMED(MPI_UINT16_T), WEFT_UINT16, INTEGER},
    {NAMED(MPI_UINT32_T), WEFT_UINT32, INTEGER},
    {NAMED(MPI_UINT64_T), WEFT_UINT64, INTEGER},
    {NAMED(MPI_AINT), WEFT_INT64, INTEGER},
    {NAMED(MPI_OFFSET), WEFT_INT64, INTEGER},
    {NAMED(MPI_COUNT), WEFT_INT64, INTEGER},
    {NAMED(MPI_FLOAT), WEFT_FLOAT, REAL},
    {NAMED(MPI_DOUBLE), WEFT_DOUBLE, REAL},
    {NAMED(MPI_LONG_DOUBLE), WEFT_LONG_DOUBLE, REAL},
    {NAMED(MPI_C_BOOL), WEFT_BOOL, LOGICAL},
    {NAMED(MPI_C_COMPLEX), WEFT_FLOAT_COMPLEX, COMPLEX},
    {NAMED(MPI_C_DOUBLE_COMPLEX), WEFT_DOUBLE_COMPLEX, COMPLEX},
    {NAMED(MPI_C_LONG_DOUBLE_COMPLEX), WEFT_LONG_DOUBLE_COMPLEX, COMPLEX},
    {NAMED(MPI_CXX_BOOL), WEFT_BOOL, LOGICAL},
    {NAMED(MPI_CXX_FLOAT_COMPLEX), WEFT_FLOAT_COMPLEX, COMPLEX},
    {NAMED(MPI_CXX_DOUBLE_COMPLEX), WEFT_DOUBLE_COMPLEX, COMPLEX},
    {NAMED(MPI_CXX_LONG_DOUBLE_COMPLEX), WEFT_LONG_DOUBLE_COMPLEX, COMPLEX},
    {NAMED(MPI_CHARACTER), WEFT_INT8, INTEGER},
    {NAMED(MPI_LOGICAL), WEFT_INT32, LOGICAL},
    {NAMED(MPI_LOGICAL1), WEFT_INT8, LOGICAL},
    {NAMED(MPI_LOGICAL2), WEFT_INT16, LOGICAL},
    {NAMED(MPI_LOGICAL4), WEFT_INT32, LOGICAL},
    {NAMED(MPI_LOGICAL8), WEFT_INT64, LOGICAL},
    {NAMED(MPI_LOGICAL16), WEFT_INT128, LOGICAL},
    {NAMED(MPI_INTEGER), WEFT_INT32, INTEGER},
    {NAMED(MPI_INTEGER1), WEFT_INT8, INTEGER},
    {NAMED(MPI_INTEGER2), WEFT_INT16, INTEGER},
    {NAMED(MPI_INTEGER4), WEFT_INT32, INTEGER},
    {NAMED(MPI_INTEGER8), WEFT_INT64, INTEGER},
    {NAMED(MPI_INTEGER16), WEFT_INT128, INTEGER},
    {NAMED(MPI_REAL), WEFT_FLOAT, REAL},
    {NAMED(MPI_REAL4), WEFT_FLOAT, REAL},
    {NAMED(MPI_REAL8), WEFT_DOUBLE, REAL},
    {NAMED(MPI_REAL16), WEFT_FLOAT128, REAL},
    {NAMED(MPI_DOUBLE_PRECISION), WEFT_DOUBLE, REAL},
    {NAMED(MPI_COMPLEX), WEFT_FLOAT_COMPLEX, COMPLEX},
    {NAMED(MPI_COMPLEX8), WEFT_FLOAT_COMPLEX, COMPLEX},
    {NAMED(MPI_COMPLEX16), WEFT_DOUBLE_COMPLEX, COMPLEX},
    {NAMED(MPI_COMPLEX32), WEFT_FLOAT128_COMPLEX, COMPLEX},
    {NAMED(MPI_DOUBLE_COMPLEX), WEFT_DOUBLE_COMPLEX, COMPLEX},
    {NAMED(MPI_2INT), WEFT_INT_INT, PAIR},
    {NAMED(MPI_2INTEGER), WEFT_INT_INT, PAIR},
    {NAMED(MPI_2REAL), WEFT_FLOAT_FLOAT, PAIR},
    {NAMED(MPI_2DOUBLE_PRECISION), WEFT_DOUBLE_DOUBLE, PAIR},
#ifdef MPI_LB
    {NAMED(MPIX_C_FLOAT16), WEFT_UINT16, MOVES},
    {NAMED(MPIX_BFLOAT16), WEFT_UINT16, MOVES},
    {NAMED(MPI_LB), WEFT_MIXED, 0},
    {NAMED(MPI_UB), WEFT_MIXED, 0},
#endif
};

/* These may have gaps, and have handles like those of derived types. */
static const struct row unlike_pair_rows[] = {
    {NAMED(MPI_FLOAT_INT), WEFT_FLOAT_INT, PAIR},
    {NAMED(MPI_DOUBLE_INT), WEFT_DOUBLE_INT, PAIR},
    {NAMED(MPI_LONG_INT), WEFT_LONG_INT, PAIR},
    {NAMED(MPI_SHORT_INT), WEFT_SHORT_INT, PAIR},
    {NAMED(MPI_LONG_DOUBLE_INT), WEFT_LONG_DOUBLE_INT, PAIR},
};

enum { UNLIKE_PAIR_COUNT = sizeof unlike_pair_rows / sizeof *unlike_pair_rows };

/* No unused slot may match a handle, and 0 would match the first. */
struct weft_mpi_type weft_mpi_basic_types[WEFT_MPI_BASIC_TYPE_SLOTS] = {{.basic_handle = -1}};
static struct weft_mpi_type unlike_pairs[UNLIKE_PAIR_COUNT];

/* The layout of MPI_LB and MPI_UB. */
static weft_layout *empty;

static void define(struct weft_mpi_type *type, const struct row *row) {
    weft_mpi_type_describe(type, row->element == WEFT_MIXED ? empty : weft_layout_of(row->element));
    type->operations = row->operations;
    type->element_count = row->operations == PAIR ? 2 : type->size > 0;
    type->is_committed = true;
    type->is_predefined = true;
    type->recipe.combiner = MPI_COMBINER_NAMED;
    type->object.handle = WEFT_MPI_NUMBER(row->handle);
    type->object.kind = WEFT_MPI_DATATYPE;
    snprintf(type->object.name, sizeof type->object.name, "%s", row->name);
}

int weft_mpi_types_start(void) {
    int code = weft_mpi_code(weft_layout_contiguous(0, weft_layout_of(WEFT_BYTE), &empty));
    for (size_t i = 0; !code && i < sizeof rows / sizeof *rows; i++) {
        struct weft_mpi_type *type = weft_mpi_basic_slot(rows[i].handle);
        define(type, &rows[i]);
        type->basic_handle = type->object.handle;
    }
    for (size_t i = 0; !code && i < UNLIKE_PAIR_COUNT; i++) {
        define(&unlike_pairs[i], &unlike_pair_rows[i]);
        code = weft_mpi_handle_predefine(WEFT_MPI_DATATYPE, &unlike_pairs[i]);
    }
    return code;
}

/* The basic types own no memory, so a program can still ask for their sizes afterwards. */
void weft_mpi_predefined_types_stop(void) {
    for (int slot = 0; slot < WEFT_MPI_BASIC_TYPE_SLOTS; slot++)
        weft_mpi_object_clear(&weft_mpi_basic_types[slot].object);
    weft_layout_free(&empty);
}

size_t weft_mpi_pair_head(const struct weft_mpi_type *type) {
    if (type->recipe.combiner != MPI_COMBINER_NAMED || type->operations != PAIR) return 0;
    return type->basic_handle ? type->size / 2 : type->size - sizeof(int);
}

int weft_mpi_marked_bound(const struct weft_mpi_type *type) {
#ifdef MPI_LB
    return (type->basic_handle == MPI_UB) - (type->basic_handle == MPI_LB);
#else
    (void)type;
    return 0;
#endif
}

int weft_mpi_type_get_value_index(struct weft_mpi_type *value, struct weft_mpi_type *index,
                                  struct weft_mpi_type **pair) {
    static const MPI_Datatype pairs[][3] = {
        {MPI_FLOAT, MPI_INT, MPI_FLOAT_INT},
        {MPI_DOUBLE, MPI_INT, MPI_DOUBLE_INT},
        {MPI_LONG, MPI_INT, MPI_LONG_INT},
        {MPI_INT, MPI_INT, MPI_2INT},
        {MPI_SHORT, MPI_INT, MPI_SHORT_INT},
        {MPI_LONG_DOUBLE, MPI_INT, MPI_LONG_DOUBLE_INT},
        {MPI_INTEGER, MPI_INTEGER, MPI_2INTEGER},
        {MPI_REAL, MPI_REAL, MPI_2REAL},
        {MPI_DOUBLE_PRECISION, MPI_DOUBLE_PRECISION, MPI_2DOUBLE_PRECISION}};
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++)
        if (weft_mpi_type_of(pairs[i][0]) == value && weft_mpi_type_of(pairs[i][1]) == index)
            *pair = weft_mpi_type_of(pairs[i][2]);
    return MPI_SUCCESS;
}

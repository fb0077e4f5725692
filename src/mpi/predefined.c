/* The predefined datatypes, and finding one by size or precision. */
#include <float.h>
#include <search.h>
#include <stdio.h>
#include <string.h>

#include "datatype.h"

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

/* As in MPICH, bytes and characters count as small integers, which the standard does not ask for.
 */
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
    {NAMED(MPIX_C_FLOAT16), WEFT_UINT16, MOVES},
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
    {NAMED(MPI_INTEGER), WEFT_INT32, INTEGER},
    {NAMED(MPI_INTEGER1), WEFT_INT8, INTEGER},
    {NAMED(MPI_INTEGER2), WEFT_INT16, INTEGER},
    {NAMED(MPI_INTEGER4), WEFT_INT32, INTEGER},
    {NAMED(MPI_INTEGER8), WEFT_INT64, INTEGER},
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

/* A search tree of the types made for Fortran's kinds. They cannot be freed, so asking again must
 * not make another. */
static void *kind_types;

static void define(struct weft_mpi_type *type, const struct row *row) {
    weft_mpi_type_describe(type, weft_layout_of(row->element));
    type->operations = row->operations;
    type->element_count = row->operations == PAIR ? 2 : 1;
    type->is_committed = true;
    type->is_predefined = true;
    type->recipe.combiner = MPI_COMBINER_NAMED;
    type->object.handle = row->handle;
    type->object.kind = WEFT_MPI_DATATYPE;
    snprintf(type->object.name, sizeof type->object.name, "%s", row->name);
}

int weft_mpi_types_start(void) {
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        struct weft_mpi_type *type =
            &weft_mpi_basic_types[weft_mpi_basic_type_slot(rows[i].handle)];
        define(type, &rows[i]);
        type->basic_handle = rows[i].handle;
    }
    int code = MPI_SUCCESS;
    for (size_t i = 0; !code && i < UNLIKE_PAIR_COUNT; i++) {
        define(&unlike_pairs[i], &unlike_pair_rows[i]);
        code = weft_mpi_handle_predefine(WEFT_MPI_DATATYPE, &unlike_pairs[i],
                                         unlike_pair_rows[i].handle);
    }
    return code;
}

/* The basic types own no memory, so a program can still ask for their sizes afterwards. */
void weft_mpi_predefined_types_stop(void) {
    for (int slot = 0; slot < WEFT_MPI_BASIC_TYPE_SLOTS; slot++)
        weft_mpi_object_clear(&weft_mpi_basic_types[slot].object);
    tdestroy(kind_types, weft_mpi_keep_item);
    kind_types = NULL;
}

size_t weft_mpi_pair_head(const struct weft_mpi_type *type) {
    if (type->recipe.combiner != MPI_COMBINER_NAMED || type->operations != PAIR) return 0;
    return type->basic_handle ? type->size / 2 : type->size - sizeof(int);
}

/* Fortran's kinds, the smallest of each class first. */
static const struct kind {
    int type_class;
    MPI_Datatype handle;
    int precision;
    int range;
} kinds[] = {
    {MPI_TYPECLASS_INTEGER, MPI_INTEGER1, 0, 2},
    {MPI_TYPECLASS_INTEGER, MPI_INTEGER2, 0, 4},
    {MPI_TYPECLASS_INTEGER, MPI_INTEGER4, 0, 9},
    {MPI_TYPECLASS_INTEGER, MPI_INTEGER8, 0, 18},
    {MPI_TYPECLASS_REAL, MPI_REAL4, FLT_DIG, -FLT_MIN_10_EXP},
    {MPI_TYPECLASS_REAL, MPI_REAL8, DBL_DIG, -DBL_MIN_10_EXP},
    {MPI_TYPECLASS_REAL, MPI_LONG_DOUBLE, LDBL_DIG, -LDBL_MIN_10_EXP},
    {MPI_TYPECLASS_REAL, MPI_REAL16, 33, 4931},
    {MPI_TYPECLASS_COMPLEX, MPI_COMPLEX8, FLT_DIG, -FLT_MIN_10_EXP},
    {MPI_TYPECLASS_COMPLEX, MPI_COMPLEX16, DBL_DIG, -DBL_MIN_10_EXP},
    {MPI_TYPECLASS_COMPLEX, MPI_C_LONG_DOUBLE_COMPLEX, LDBL_DIG, -LDBL_MIN_10_EXP},
    {MPI_TYPECLASS_COMPLEX, MPI_COMPLEX32, 33, 4931},
};

enum { KIND_COUNT = sizeof kinds / sizeof *kinds };

/* Searches from the end, so that 16 bytes mean quadruple precision rather than long double. */
int MPI_Type_match_size(int typeclass, int size, MPI_Datatype *datatype) {
    if (!datatype) return weft_mpi_raise_null(NULL, __func__, "datatype");
    int code = weft_mpi_check_running();
    for (int i = KIND_COUNT - 1; !code && i >= 0; i--) {
        if (kinds[i].type_class != typeclass) continue;
        if (weft_mpi_type_of(kinds[i].handle)->size != (size_t)size) continue;
        *datatype = kinds[i].handle;
        return MPI_SUCCESS;
    }
    if (!code)
        code = weft_mpi_error(MPI_ERR_ARG, "no type of class %d has size %d", typeclass, size);
    return weft_mpi_raise(NULL, __func__, code);
}

static const struct kind *smallest_kind(int type_class, int precision, int range) {
    if (precision == MPI_UNDEFINED && range == MPI_UNDEFINED) return NULL;
    for (const struct kind *kind = kinds; kind < kinds + KIND_COUNT; kind++)
        if (kind->type_class == type_class && kind->precision >= precision && kind->range >= range)
            return kind;
    return NULL;
}

static int compare_kind_types(const void *left, const void *right) {
    const struct weft_mpi_recipe *a = &((const struct weft_mpi_type *)left)->recipe;
    const struct weft_mpi_recipe *b = &((const struct weft_mpi_type *)right)->recipe;
    if (a->combiner != b->combiner) return a->combiner - b->combiner;
    return memcmp(a->integers, b->integers, (size_t)a->integer_count * sizeof(int));
}

static bool find_kind_type(const struct weft_mpi_recipe *recipe, MPI_Datatype *handle) {
    struct weft_mpi_type wanted = {.recipe = *recipe};
    weft_mpi_lock();
    struct weft_mpi_type **node = tfind(&wanted, &kind_types, compare_kind_types);
    if (node) *handle = (*node)->object.handle;
    weft_mpi_unlock();
    return node != NULL;
}

/* The standard makes these types predefined: committed, and never freed. */
static int create_kind(int combiner, int type_class, int precision, int range,
                       MPI_Datatype *handle) {
    int code = weft_mpi_check_running();
    if (code) return code;
    const struct kind *kind = smallest_kind(type_class, precision, range);
    if (!kind) return weft_mpi_error(MPI_ERR_ARG, "no type has this precision and range");
    const struct weft_mpi_type *model = weft_mpi_type_of(kind->handle);
    bool is_integer = type_class == MPI_TYPECLASS_INTEGER;
    int integers[] = {is_integer ? range : precision, range};
    struct weft_mpi_recipe recipe = {
        .combiner = combiner, .integer_count = is_integer ? 1 : 2, .integers = integers};
    if (handle && find_kind_type(&recipe, handle)) return MPI_SUCCESS;
    weft_layout *layout = NULL;
    code = weft_mpi_code(weft_layout_contiguous(1, model->layout, &layout));
    if (!code) code = weft_mpi_type_create(layout, &recipe, handle);
    if (code) return code;
    struct weft_mpi_type *type = weft_mpi_type_of(*handle);
    type->operations = model->operations;
    type->element_count = 1;
    type->is_committed = true;
    type->is_predefined = true;
    weft_mpi_lock();
    tsearch(type, &kind_types, compare_kind_types); /* if it fails, the type is only not reused */
    weft_mpi_unlock();
    return MPI_SUCCESS;
}

int MPI_Type_create_f90_integer(int r, MPI_Datatype *newtype) {
    int code =
        create_kind(MPI_COMBINER_F90_INTEGER, MPI_TYPECLASS_INTEGER, MPI_UNDEFINED, r, newtype);
    return weft_mpi_raise(NULL, __func__, code);
}

int MPI_Type_create_f90_real(int p, int r, MPI_Datatype *newtype) {
    int code = create_kind(MPI_COMBINER_F90_REAL, MPI_TYPECLASS_REAL, p, r, newtype);
    return weft_mpi_raise(NULL, __func__, code);
}

int MPI_Type_create_f90_complex(int p, int r, MPI_Datatype *newtype) {
    int code = create_kind(MPI_COMBINER_F90_COMPLEX, MPI_TYPECLASS_COMPLEX, p, r, newtype);
    return weft_mpi_raise(NULL, __func__, code);
}

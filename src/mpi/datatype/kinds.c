/* Finding the datatype for one of Fortran's kinds, by size or by precision and range. */
#include <float.h>
#include <search.h>
#include <string.h>

#include "datatype/datatype.h"

/* A search tree of the types made for kinds. They cannot be freed, so asking again must not make
 * another. */
static void *kind_types;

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
    {MPI_TYPECLASS_INTEGER, MPI_INTEGER16, 0, 38},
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
int weft_mpi_type_match_size(int type_class, int size, struct weft_mpi_type **type) {
    for (int i = KIND_COUNT - 1; i >= 0; i--) {
        if (kinds[i].type_class != type_class) continue;
        if (weft_mpi_type_of(kinds[i].handle)->size != (size_t)size) continue;
        *type = weft_mpi_type_of(kinds[i].handle);
        return MPI_SUCCESS;
    }
    return weft_mpi_error(MPI_ERR_ARG, "no type of class %d has size %d", type_class, size);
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
    return memcmp(a->values, b->values, a->value_count * sizeof *a->values);
}

static struct weft_mpi_type *find_kind_type(const struct weft_mpi_recipe *recipe) {
    struct weft_mpi_type wanted = {.recipe = *recipe};
    weft_mpi_lock();
    struct weft_mpi_type **node = tfind(&wanted, &kind_types, compare_kind_types);
    struct weft_mpi_type *found = node ? *node : NULL;
    weft_mpi_unlock();
    return found;
}

/* The standard makes these types predefined: committed, and never freed. */
static int create_kind(int combiner, int type_class, int precision, int range,
                       struct weft_mpi_type **type) {
    const struct kind *kind = smallest_kind(type_class, precision, range);
    if (!kind) return weft_mpi_error(MPI_ERR_ARG, "no type has this precision and range");
    const struct weft_mpi_type *model = weft_mpi_type_of(kind->handle);
    bool is_integer = type_class == MPI_TYPECLASS_INTEGER;
    MPI_Count values[] = {is_integer ? range : precision, range};
    struct weft_mpi_recipe recipe = {combiner, .value_count = is_integer ? 1 : 2, .values = values};
    *type = find_kind_type(&recipe);
    if (*type) return MPI_SUCCESS;
    weft_layout *layout = NULL;
    int code = weft_mpi_code(weft_layout_contiguous(1, model->layout, &layout));
    if (!code) code = weft_mpi_type_create(layout, &recipe, type);
    if (code) return code;
    (*type)->operations = model->operations;
    (*type)->element_count = 1;
    (*type)->is_committed = true;
    (*type)->is_predefined = true;
    weft_mpi_lock();
    tsearch(*type, &kind_types, compare_kind_types); /* if it fails, the type is only not reused */
    weft_mpi_unlock();
    return MPI_SUCCESS;
}

int weft_mpi_type_create_f90_integer(int range, struct weft_mpi_type **type) {
    return create_kind(MPI_COMBINER_F90_INTEGER, MPI_TYPECLASS_INTEGER, MPI_UNDEFINED, range, type);
}

int weft_mpi_type_create_f90_real(int precision, int range, struct weft_mpi_type **type) {
    return create_kind(MPI_COMBINER_F90_REAL, MPI_TYPECLASS_REAL, precision, range, type);
}

int weft_mpi_type_create_f90_complex(int precision, int range, struct weft_mpi_type **type) {
    return create_kind(MPI_COMBINER_F90_COMPLEX, MPI_TYPECLASS_COMPLEX, precision, range, type);
}

void weft_mpi_kind_types_stop(void) {
    tdestroy(kind_types, weft_mpi_keep_item);
    kind_types = NULL;
}

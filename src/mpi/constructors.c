/* The datatype constructors. Each writes its arguments down as a recipe, from which the layout is
 * then built. */
#include <stdlib.h>

#include "datatype.h"

enum { MAX_RUNS = 8 };

/* One argument's share of a recipe's integers. */
struct run {
    const int *values;
    int count;
};

/* The arguments of a constructor. */
struct arguments {
    int combiner;
    struct run runs[MAX_RUNS];
    const MPI_Aint *addresses;
    int address_count;
    const MPI_Datatype *types;
    int type_count;
};

static int check_array(const void *array, int count) {
    if (count < 0) return weft_mpi_error(MPI_ERR_COUNT, "the count %d is negative", count);
    return array || count == 0 ? MPI_SUCCESS : weft_mpi_null_argument("for an array");
}

static int check_arguments(const struct arguments *arguments, long *integer_count) {
    int code = check_array(arguments->addresses, arguments->address_count);
    if (!code) code = check_array(arguments->types, arguments->type_count);
    for (int i = 0; !code && i < MAX_RUNS; i++) {
        code = check_array(arguments->runs[i].values, arguments->runs[i].count);
        *integer_count += arguments->runs[i].count;
    }
    if (!code && *integer_count > INT_MAX)
        code = weft_mpi_error(MPI_ERR_COUNT, "the datatype has too many blocks");
    for (int i = 0; !code && i < arguments->type_count; i++)
        if (!weft_mpi_type_of(arguments->types[i]))
            code = weft_mpi_bad_handle(WEFT_MPI_DATATYPE, arguments->types[i]);
    return code;
}

static int construct(const char *function, const struct arguments *arguments,
                     MPI_Datatype *handle) {
    long integer_count = 0;
    int code = check_arguments(arguments, &integer_count);
    int *integers = code ? NULL : calloc((size_t)integer_count + 1, sizeof *integers);
    if (!integers) return weft_mpi_raise(NULL, function, code ? code : weft_mpi_no_memory());
    int *end = integers;
    for (const struct run *run = arguments->runs; run < arguments->runs + MAX_RUNS; run++)
        for (int i = 0; i < run->count; i++) *end++ = run->values[i];
    struct weft_mpi_recipe recipe = {.combiner = arguments->combiner,
                                     .integer_count = (int)integer_count,
                                     .address_count = arguments->address_count,
                                     .type_count = arguments->type_count,
                                     .integers = integers,
                                     .addresses = (MPI_Aint *)arguments->addresses,
                                     .types = (MPI_Datatype *)arguments->types};
    weft_layout *layout = NULL;
    code = weft_mpi_recipe_layout(&recipe, &layout);
    if (!code) code = weft_mpi_type_create(layout, &recipe, handle);
    free(integers);
    return weft_mpi_raise(NULL, function, code);
}

int MPI_Type_contiguous(int count, MPI_Datatype oldtype, MPI_Datatype *newtype) {
    struct arguments arguments = {.combiner = MPI_COMBINER_CONTIGUOUS,
                                  .runs = {{&count, 1}},
                                  .types = &oldtype,
                                  .type_count = 1};
    return construct(__func__, &arguments, newtype);
}

int MPI_Type_vector(int count, int blocklength, int stride, MPI_Datatype oldtype,
                    MPI_Datatype *newtype) {
    struct arguments arguments = {.combiner = MPI_COMBINER_VECTOR,
                                  .runs = {{&count, 1}, {&blocklength, 1}, {&stride, 1}},
                                  .types = &oldtype,
                                  .type_count = 1};
    return construct(__func__, &arguments, newtype);
}

int MPI_Type_create_hvector(int count, int blocklength, MPI_Aint stride, MPI_Datatype oldtype,
                            MPI_Datatype *newtype) {
    struct arguments arguments = {.combiner = MPI_COMBINER_HVECTOR,
                                  .runs = {{&count, 1}, {&blocklength, 1}},
                                  .addresses = &stride,
                                  .address_count = 1,
                                  .types = &oldtype,
                                  .type_count = 1};
    return construct(__func__, &arguments, newtype);
}

int MPI_Type_indexed(int count, const int blocklengths[], const int displacements[],
                     MPI_Datatype oldtype, MPI_Datatype *newtype) {
    struct arguments arguments = {
        .combiner = MPI_COMBINER_INDEXED,
        .runs = {{&count, 1}, {blocklengths, count}, {displacements, count}},
        .types = &oldtype,
        .type_count = 1};
    return construct(__func__, &arguments, newtype);
}

int MPI_Type_create_hindexed(int count, const int blocklengths[], const MPI_Aint displacements[],
                             MPI_Datatype oldtype, MPI_Datatype *newtype) {
    struct arguments arguments = {.combiner = MPI_COMBINER_HINDEXED,
                                  .runs = {{&count, 1}, {blocklengths, count}},
                                  .addresses = displacements,
                                  .address_count = count,
                                  .types = &oldtype,
                                  .type_count = 1};
    return construct(__func__, &arguments, newtype);
}

int MPI_Type_create_indexed_block(int count, int blocklength, const int displacements[],
                                  MPI_Datatype oldtype, MPI_Datatype *newtype) {
    struct arguments arguments = {.combiner = MPI_COMBINER_INDEXED_BLOCK,
                                  .runs = {{&count, 1}, {&blocklength, 1}, {displacements, count}},
                                  .types = &oldtype,
                                  .type_count = 1};
    return construct(__func__, &arguments, newtype);
}

int MPI_Type_create_hindexed_block(int count, int blocklength, const MPI_Aint displacements[],
                                   MPI_Datatype oldtype, MPI_Datatype *newtype) {
    struct arguments arguments = {.combiner = MPI_COMBINER_HINDEXED_BLOCK,
                                  .runs = {{&count, 1}, {&blocklength, 1}},
                                  .addresses = displacements,
                                  .address_count = count,
                                  .types = &oldtype,
                                  .type_count = 1};
    return construct(__func__, &arguments, newtype);
}

int MPI_Type_create_struct(int count, const int blocklengths[], const MPI_Aint displacements[],
                           const MPI_Datatype types[], MPI_Datatype *newtype) {
    struct arguments arguments = {.combiner = MPI_COMBINER_STRUCT,
                                  .runs = {{&count, 1}, {blocklengths, count}},
                                  .addresses = displacements,
                                  .address_count = count,
                                  .types = types,
                                  .type_count = count};
    return construct(__func__, &arguments, newtype);
}

int MPI_Type_create_subarray(int ndims, const int sizes[], const int subsizes[], const int starts[],
                             int order, MPI_Datatype oldtype, MPI_Datatype *newtype) {
    struct arguments arguments = {
        .combiner = MPI_COMBINER_SUBARRAY,
        .runs = {{&ndims, 1}, {sizes, ndims}, {subsizes, ndims}, {starts, ndims}, {&order, 1}},
        .types = &oldtype,
        .type_count = 1};
    return construct(__func__, &arguments, newtype);
}

int MPI_Type_create_darray(int size, int rank, int ndims, const int gsizes[], const int distribs[],
                           const int dargs[], const int psizes[], int order, MPI_Datatype oldtype,
                           MPI_Datatype *newtype) {
    struct arguments arguments = {.combiner = MPI_COMBINER_DARRAY,
                                  .runs = {{&size, 1},
                                           {&rank, 1},
                                           {&ndims, 1},
                                           {gsizes, ndims},
                                           {distribs, ndims},
                                           {dargs, ndims},
                                           {psizes, ndims},
                                           {&order, 1}},
                                  .types = &oldtype,
                                  .type_count = 1};
    return construct(__func__, &arguments, newtype);
}

int MPI_Type_create_resized(MPI_Datatype oldtype, MPI_Aint lb, MPI_Aint extent,
                            MPI_Datatype *newtype) {
    MPI_Aint bounds[] = {lb, extent};
    struct arguments arguments = {.combiner = MPI_COMBINER_RESIZED,
                                  .addresses = bounds,
                                  .address_count = 2,
                                  .types = &oldtype,
                                  .type_count = 1};
    return construct(__func__, &arguments, newtype);
}

int MPI_Type_dup(MPI_Datatype oldtype, MPI_Datatype *newtype) {
    struct arguments arguments = {.combiner = MPI_COMBINER_DUP, .types = &oldtype, .type_count = 1};
    int code = construct(__func__, &arguments, newtype);
    if (code) return code;
    struct weft_mpi_type *original = weft_mpi_type_of(oldtype);
    struct weft_mpi_type *copy = weft_mpi_type_of(*newtype);
    copy->is_committed = original->is_committed;
    code = weft_mpi_attributes_copy(&original->object, &copy->object);
    if (code) {
        weft_mpi_type_release(copy);
        *newtype = MPI_DATATYPE_NULL;
    }
    return weft_mpi_raise(NULL, __func__, code);
}

/* Each constructor writes its arguments down as a recipe, from which the layout is then built. */
#include "datatype/constructors.h"

#include <stdlib.h>

#include "object/attribute.h"

/* One argument's share of a recipe's values. A list of them ends with a negative length. */
struct run {
    struct weft_mpi_numbers numbers;
    MPI_Count length;
};

static const struct run end = {.length = -1};

static struct run one(const MPI_Count *value) { return (struct run){weft_mpi_longs(value), 1}; }

static struct run ints(const int *values, int length) {
    return (struct run){weft_mpi_ints(values), length};
}

static struct weft_mpi_recipe of_item(int combiner, bool is_large, struct weft_mpi_type **item) {
    bool in_bytes = combiner == MPI_COMBINER_HVECTOR;
    return (struct weft_mpi_recipe){combiner, is_large, .address_count = in_bytes, .type_count = 1,
                                    .types = item};
}

static int construct(struct weft_mpi_recipe recipe, const struct run *runs,
                     struct weft_mpi_type **type) {
    for (const struct run *run = runs; run->length >= 0; run++)
        if (__builtin_add_overflow(recipe.value_count, run->length, &recipe.value_count))
            return weft_mpi_no_memory();
    MPI_Count *next = recipe.values = calloc(recipe.value_count | 1, sizeof *recipe.values);
    if (!next) return weft_mpi_no_memory();
    for (const struct run *run = runs; run->length >= 0; run++)
        for (size_t i = 0; i < (size_t)run->length; i++)
            *next++ = weft_mpi_number_at(run->numbers, i);
    weft_layout *layout = NULL;
    int code = weft_mpi_recipe_layout(&recipe, &layout);
    if (!code) code = weft_mpi_type_create(layout, &recipe, type);
    free(recipe.values);
    return code;
}

int weft_mpi_type_contiguous(bool is_large, MPI_Count count, struct weft_mpi_type *item,
                             struct weft_mpi_type **type) {
    struct run runs[] = {one(&count), end};
    return construct(of_item(MPI_COMBINER_CONTIGUOUS, is_large, &item), runs, type);
}

int weft_mpi_type_strided(int combiner, bool is_large, MPI_Count count, MPI_Count length,
                          MPI_Count stride, struct weft_mpi_type *item,
                          struct weft_mpi_type **type) {
    struct run runs[] = {one(&count), one(&length), one(&stride), end};
    return construct(of_item(combiner, is_large, &item), runs, type);
}

int weft_mpi_type_indexed(int combiner, bool is_large, MPI_Count count,
                          struct weft_mpi_numbers lengths, struct weft_mpi_numbers displacements,
                          struct weft_mpi_type *item, struct weft_mpi_type **type) {
    struct weft_mpi_recipe recipe = of_item(combiner, is_large, &item);
    if (combiner == MPI_COMBINER_HINDEXED) recipe.address_count = (size_t)count;
    struct run runs[] = {one(&count), {lengths, count}, {displacements, count}, end};
    return construct(recipe, runs, type);
}

int weft_mpi_type_blocks(int combiner, bool is_large, MPI_Count count, MPI_Count length,
                         struct weft_mpi_numbers displacements, struct weft_mpi_type *item,
                         struct weft_mpi_type **type) {
    struct weft_mpi_recipe recipe = of_item(combiner, is_large, &item);
    if (combiner == MPI_COMBINER_HINDEXED_BLOCK) recipe.address_count = (size_t)count;
    struct run runs[] = {one(&count), one(&length), {displacements, count}, end};
    return construct(recipe, runs, type);
}

int weft_mpi_type_struct(bool is_large, MPI_Count count, struct weft_mpi_numbers lengths,
                         struct weft_mpi_numbers displacements, const MPI_Datatype *handles,
                         struct weft_mpi_type **type) {
    struct weft_mpi_recipe recipe = {MPI_COMBINER_STRUCT, is_large, .address_count = (size_t)count,
                                     .type_count = (size_t)count,
                                     .types = calloc((size_t)count + 1, sizeof *type)};
    int code = recipe.types ? MPI_SUCCESS : weft_mpi_no_memory();
    for (size_t i = 0; !code && i < recipe.type_count; i++) {
        recipe.types[i] = weft_mpi_type_of(handles[i]);
        if (!recipe.types[i])
            code = weft_mpi_bad_handle(WEFT_MPI_DATATYPE, WEFT_MPI_NUMBER(handles[i]));
    }
    struct run runs[] = {one(&count), {lengths, count}, {displacements, count}, end};
    if (!code) code = construct(recipe, runs, type);
    free(recipe.types);
    return code;
}

int weft_mpi_type_subarray(bool is_large, int dimensions, struct weft_mpi_numbers sizes,
                           struct weft_mpi_numbers subsizes, struct weft_mpi_numbers starts,
                           int order, struct weft_mpi_type *item, struct weft_mpi_type **type) {
    struct run runs[] = {ints(&dimensions, 1), {sizes, dimensions}, {subsizes, dimensions},
                         {starts, dimensions}, ints(&order, 1),     end};
    return construct(of_item(MPI_COMBINER_SUBARRAY, is_large, &item), runs, type);
}

int weft_mpi_type_darray(bool is_large, int size, int rank, int dimensions,
                         struct weft_mpi_numbers sizes, const int *distributions,
                         const int *arguments, const int *ranks, int order,
                         struct weft_mpi_type *item, struct weft_mpi_type **type) {
    int head[] = {size, rank, dimensions};
    struct run runs[] = {ints(head, 3),
                         {sizes, dimensions},
                         ints(distributions, dimensions),
                         ints(arguments, dimensions),
                         ints(ranks, dimensions),
                         ints(&order, 1),
                         end};
    return construct(of_item(MPI_COMBINER_DARRAY, is_large, &item), runs, type);
}

int weft_mpi_type_resized(bool is_large, struct weft_mpi_type *item, MPI_Count lower_bound,
                          MPI_Count extent, struct weft_mpi_type **type) {
    struct weft_mpi_recipe recipe = of_item(MPI_COMBINER_RESIZED, is_large, &item);
    recipe.address_count = 2;
    struct run runs[] = {one(&lower_bound), one(&extent), end};
    return construct(recipe, runs, type);
}

int weft_mpi_type_dup(struct weft_mpi_type *original, struct weft_mpi_type **copy) {
    int code = construct(of_item(MPI_COMBINER_DUP, false, &original), &end, copy);
    if (code) return code;
    (*copy)->is_committed = original->is_committed;
    code = weft_mpi_attributes_copy(&original->object, &(*copy)->object);
    if (code) {
        weft_mpi_type_release(*copy);
        *copy = NULL;
    }
    return code;
}

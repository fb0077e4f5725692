/* Reporting how a datatype was made. MPI deals a recipe's values out to three arrays. */
#include "datatype/datatype.h"

enum array { ADDRESSES, LARGE_COUNTS };

/* The values from `first` on that go to the addresses or large counts; all others are integers. */
struct wide_values {
    enum array array;
    size_t first;
    size_t count;
};

static struct wide_values wide_values_of(const struct weft_mpi_recipe *recipe) {
    if (!recipe->is_large)
        return (struct wide_values){ADDRESSES, recipe->value_count - recipe->address_count,
                                    recipe->address_count};
    if (recipe->combiner == MPI_COMBINER_SUBARRAY)
        return (struct wide_values){LARGE_COUNTS, 1, recipe->value_count - 2};
    if (recipe->combiner == MPI_COMBINER_DARRAY)
        return (struct wide_values){LARGE_COUNTS, 3, (size_t)recipe->values[2]};
    return (struct wide_values){LARGE_COUNTS, 0, recipe->value_count};
}

int weft_mpi_type_get_envelope_c(struct weft_mpi_type *type, MPI_Count *integers,
                                 MPI_Count *addresses, MPI_Count *large_counts,
                                 MPI_Count *datatypes, int *combiner) {
    struct wide_values wide = wide_values_of(&type->recipe);
    *integers = (MPI_Count)(type->recipe.value_count - wide.count);
    *addresses = wide.array == ADDRESSES ? (MPI_Count)wide.count : 0;
    *large_counts = wide.array == LARGE_COUNTS ? (MPI_Count)wide.count : 0;
    *datatypes = (MPI_Count)type->recipe.type_count;
    *combiner = type->recipe.combiner;
    return MPI_SUCCESS;
}

static int check_not_large(const struct weft_mpi_recipe *recipe) {
    if (!recipe->is_large && recipe->value_count <= INT_MAX) return MPI_SUCCESS;
    return weft_mpi_error(MPI_ERR_TYPE,
                          "the datatype has large counts; use the function's _c form");
}

int weft_mpi_type_get_envelope(struct weft_mpi_type *type, int *integers, int *addresses,
                               int *datatypes, int *combiner) {
    const struct weft_mpi_recipe *recipe = &type->recipe;
    int code = check_not_large(recipe);
    if (code) return code;
    *integers = (int)(recipe->value_count - recipe->address_count);
    *addresses = (int)recipe->address_count;
    *datatypes = (int)recipe->type_count;
    *combiner = recipe->combiner;
    return MPI_SUCCESS;
}

static int check_room(const char *name, const void *array, MPI_Count room, size_t needed) {
    if (needed == 0 || (array && room >= (MPI_Count)needed)) return MPI_SUCCESS;
    return weft_mpi_error(MPI_ERR_ARG, "the array of %s needs room for %zu", name, needed);
}

int weft_mpi_type_get_contents_c(struct weft_mpi_type *type, MPI_Count integer_room,
                                 MPI_Count address_room, MPI_Count large_room, MPI_Count type_room,
                                 int *integers, MPI_Aint *addresses, MPI_Count *large_counts,
                                 MPI_Datatype *datatypes) {
    const struct weft_mpi_recipe *recipe = &type->recipe;
    if (recipe->combiner == MPI_COMBINER_NAMED)
        return weft_mpi_error(MPI_ERR_TYPE, "a named datatype has no contents");
    struct wide_values wide = wide_values_of(recipe);
    MPI_Count *wides = wide.array == ADDRESSES ? addresses : large_counts;
    int code = check_room("integers", integers, integer_room, recipe->value_count - wide.count);
    if (!code)
        code = wide.array == ADDRESSES ? check_room("addresses", wides, address_room, wide.count)
                                       : check_room("large counts", wides, large_room, wide.count);
    if (!code) code = check_room("datatypes", datatypes, type_room, recipe->type_count);
    if (code) return code;
    for (size_t i = 0; i < recipe->value_count; i++) {
        if (i - wide.first < wide.count)
            *wides++ = recipe->values[i];
        else
            *integers++ = (int)recipe->values[i];
    }
    for (size_t i = 0; i < recipe->type_count; i++) {
        datatypes[i] = (MPI_Datatype)weft_mpi_handle_of(recipe->types[i]);
        weft_mpi_type_share(recipe->types[i]);
    }
    return MPI_SUCCESS;
}

int weft_mpi_type_get_contents(struct weft_mpi_type *type, int integer_room, int address_room,
                               int type_room, int *integers, MPI_Aint *addresses,
                               MPI_Datatype *datatypes) {
    int code = check_not_large(&type->recipe);
    if (code) return code;
    return weft_mpi_type_get_contents_c(type, integer_room, address_room, 0, type_room, integers,
                                        addresses, NULL, datatypes);
}

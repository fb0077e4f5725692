/* The life of a datatype, and what a program can ask about one. */
#include "datatype.h"

#include <stdlib.h>
#include <string.h>

void weft_mpi_type_describe(struct weft_mpi_type *type, const weft_layout *layout) {
    weft_layout_info info = {0};
    weft_layout_describe(layout, &info);
    type->layout = layout;
    type->element = info.type;
    type->size = info.size;
    type->is_contiguous = info.contiguous;
    type->lower_bound = info.lower_bound;
    type->extent = info.extent;
    type->data_offset = info.data_offset;
    type->data_extent = info.data_extent;
}

size_t weft_mpi_member_items(const struct weft_mpi_type *type, int member) {
    const struct weft_mpi_recipe *recipe = &type->recipe;
    if (recipe->combiner == MPI_COMBINER_STRUCT) return (size_t)recipe->integers[1 + member];
    size_t item_size = weft_mpi_type_of(recipe->types[0])->size;
    return item_size ? type->size / item_size : 0;
}

/* Takes from the members what the layout does not know. */
static void adopt_members(struct weft_mpi_type *type) {
    type->operations = ~0U;
    for (int i = 0; i < type->recipe.type_count; i++) {
        struct weft_mpi_type *member = weft_mpi_type_of(type->recipe.types[i]);
        weft_mpi_type_retain(member);
        size_t elements = weft_mpi_member_items(type, i) * member->element_count;
        type->element_count += elements;
        if (elements > 0) type->operations &= member->operations;
    }
    if (type->element == WEFT_MIXED) type->operations = 0;
}

static void *append(char **end, const void *array, int count, size_t width) {
    char *start = *end;
    if (count > 0) memcpy(start, array, (size_t)count * width);
    *end += (size_t)count * width;
    return start;
}

/* The recipe's arrays follow the structure, in one block. */
static struct weft_mpi_type *allocate(const struct weft_mpi_recipe *recipe) {
    size_t bytes = sizeof(struct weft_mpi_type) + (size_t)recipe->address_count * sizeof(MPI_Aint) +
                   (size_t)recipe->type_count * sizeof(MPI_Datatype) +
                   (size_t)recipe->integer_count * sizeof(int);
    struct weft_mpi_type *type = malloc(bytes);
    if (!type) return NULL;
    *type = (struct weft_mpi_type){
        .references = 1, .handle_count = 1, .recipe = *recipe, .object.kind = WEFT_MPI_DATATYPE};
    char *end = (char *)(type + 1);
    type->recipe.addresses =
        append(&end, recipe->addresses, recipe->address_count, sizeof(MPI_Aint));
    type->recipe.types = append(&end, recipe->types, recipe->type_count, sizeof(MPI_Datatype));
    type->recipe.integers = append(&end, recipe->integers, recipe->integer_count, sizeof(int));
    return type;
}

int weft_mpi_type_create(weft_layout *layout, const struct weft_mpi_recipe *recipe,
                         MPI_Datatype *handle) {
    struct weft_mpi_type *type = handle ? allocate(recipe) : NULL;
    int code = handle ? weft_mpi_handle_adopt(WEFT_MPI_DATATYPE, type, handle)
                      : weft_mpi_null_argument("newtype");
    if (code) {
        weft_layout_free(&layout);
        return code;
    }
    type->object.handle = *handle;
    weft_mpi_type_describe(type, layout);
    adopt_members(type);
    return MPI_SUCCESS;
}

static void destroy(void *object) {
    struct weft_mpi_type *type = object;
    weft_mpi_object_clear(&type->object);
    if (type->recipe.combiner == MPI_COMBINER_NAMED) return;
    weft_layout *layout = (weft_layout *)type->layout;
    weft_layout_free(&layout);
    free(type);
}

void weft_mpi_type_retain(struct weft_mpi_type *type) {
    if (!type->is_predefined) type->references++;
}

/* Drops a reference. If it was the last, the type goes to the front of the list. */
static void drop_reference(struct weft_mpi_type *type, struct weft_mpi_type **unused) {
    if (type->is_predefined || --type->references > 0) return;
    type->next_unused = *unused;
    *unused = type;
}

/* A list takes the place of recursion, since types nest deeper than the stack would allow. */
void weft_mpi_type_release(struct weft_mpi_type *type) {
    struct weft_mpi_type *unused = NULL;
    drop_reference(type, &unused);
    while (unused) {
        type = unused;
        unused = type->next_unused;
        for (int i = 0; i < type->recipe.type_count; i++)
            drop_reference(weft_mpi_type_of(type->recipe.types[i]), &unused);
        weft_mpi_handle_free(WEFT_MPI_DATATYPE, type->object.handle);
        destroy(type);
    }
}

void weft_mpi_types_stop(void) {
    weft_mpi_predefined_types_stop();
    weft_mpi_handles_clear(WEFT_MPI_DATATYPE, destroy);
}

int weft_mpi_check_items(int count, MPI_Datatype handle, struct weft_mpi_type **type) {
    *type = weft_mpi_type_of(handle);
    if (count < 0) return weft_mpi_error(MPI_ERR_COUNT, "the count %d is negative", count);
    if (!*type) return weft_mpi_bad_handle(WEFT_MPI_DATATYPE, handle);
    if (!(*type)->is_committed)
        return weft_mpi_error(MPI_ERR_TYPE, "the datatype is not committed");
    MPI_Aint bytes = 0;
    if (__builtin_mul_overflow(count, (*type)->size, &bytes))
        return weft_mpi_error(MPI_ERR_COUNT, "%d items of the datatype exceed 63 bits", count);
    return MPI_SUCCESS;
}

int weft_mpi_check_data(const void *buffer, int count, MPI_Datatype handle,
                        struct weft_mpi_type **type) {
    int code = weft_mpi_check_items(count, handle, type);
    if (code || count == 0 || (*type)->size == 0) return code;
    if (buffer == MPI_IN_PLACE)
        return weft_mpi_error(MPI_ERR_BUFFER, "MPI_IN_PLACE is not allowed for this buffer");
    if (buffer || (*type)->data_offset != 0) return MPI_SUCCESS;
    return weft_mpi_error(MPI_ERR_BUFFER, "the buffer for %d items is a null pointer", count);
}

/* Finds the type, or raises an error; also if `has_outputs` is false. */
static int find(const char *function, MPI_Datatype handle, bool has_outputs,
                struct weft_mpi_type **type) {
    *type = weft_mpi_type_of(handle);
    if (!*type) return weft_mpi_raise_bad_handle(function, WEFT_MPI_DATATYPE, handle);
    return has_outputs ? MPI_SUCCESS : weft_mpi_raise_null(NULL, function, "for a result");
}

int MPI_Type_commit(MPI_Datatype *datatype) {
    if (!datatype) return weft_mpi_raise_null(NULL, __func__, "datatype");
    struct weft_mpi_type *type = NULL;
    int code = find(__func__, *datatype, true, &type);
    if (!code && !type->is_committed) type->is_committed = true;
    return code;
}

int MPI_Type_free(MPI_Datatype *datatype) {
    if (!datatype) return weft_mpi_raise_null(NULL, __func__, "datatype");
    struct weft_mpi_type *type = NULL;
    int code = find(__func__, *datatype, true, &type);
    if (code) return code;
    if (type->is_predefined)
        code = weft_mpi_error(MPI_ERR_TYPE, "a predefined datatype cannot be freed");
    else if (type->handle_count == 0)
        code = weft_mpi_bad_handle(WEFT_MPI_DATATYPE, *datatype);
    else if (type->handle_count == 1)
        code = weft_mpi_attributes_delete(&type->object);
    if (code) return weft_mpi_raise(NULL, __func__, code);
    type->handle_count--;
    weft_mpi_type_release(type);
    *datatype = MPI_DATATYPE_NULL;
    return MPI_SUCCESS;
}

int MPI_Type_size(MPI_Datatype datatype, int *size) {
    struct weft_mpi_type *type = NULL;
    int code = find(__func__, datatype, size, &type);
    if (!code) *size = type->size > INT_MAX ? MPI_UNDEFINED : (int)type->size;
    return code;
}

int MPI_Type_size_x(MPI_Datatype datatype, MPI_Count *size) {
    struct weft_mpi_type *type = NULL;
    int code = find(__func__, datatype, size, &type);
    if (!code) *size = (MPI_Count)type->size;
    return code;
}

static int get_extent(const char *function, MPI_Datatype handle, bool of_data, MPI_Aint *start,
                      MPI_Aint *extent) {
    struct weft_mpi_type *type = NULL;
    int code = find(function, handle, start && extent, &type);
    if (code) return code;
    *start = of_data ? type->data_offset : type->lower_bound;
    *extent = of_data ? type->data_extent : type->extent;
    return MPI_SUCCESS;
}

int MPI_Type_get_extent(MPI_Datatype datatype, MPI_Aint *lb, MPI_Aint *extent) {
    return get_extent(__func__, datatype, false, lb, extent);
}

int MPI_Type_get_extent_x(MPI_Datatype datatype, MPI_Count *lb, MPI_Count *extent) {
    return get_extent(__func__, datatype, false, lb, extent);
}

int MPI_Type_get_true_extent(MPI_Datatype datatype, MPI_Aint *true_lb, MPI_Aint *true_extent) {
    return get_extent(__func__, datatype, true, true_lb, true_extent);
}

int MPI_Type_get_true_extent_x(MPI_Datatype datatype, MPI_Count *true_lb, MPI_Count *true_extent) {
    return get_extent(__func__, datatype, true, true_lb, true_extent);
}

int MPI_Type_get_envelope(MPI_Datatype datatype, int *num_integers, int *num_addresses,
                          int *num_datatypes, int *combiner) {
    struct weft_mpi_type *type = NULL;
    bool has_outputs = num_integers && num_addresses && num_datatypes && combiner;
    int code = find(__func__, datatype, has_outputs, &type);
    if (code) return code;
    *num_integers = type->recipe.integer_count;
    *num_addresses = type->recipe.address_count;
    *num_datatypes = type->recipe.type_count;
    *combiner = type->recipe.combiner;
    return MPI_SUCCESS;
}

static int check_room(const char *name, const void *array, int room, int needed) {
    if (needed == 0 || (array && room >= needed)) return MPI_SUCCESS;
    return weft_mpi_error(MPI_ERR_ARG, "the array of %s needs room for %d", name, needed);
}

int MPI_Type_get_contents(MPI_Datatype datatype, int max_integers, int max_addresses,
                          int max_datatypes, int integers[], MPI_Aint addresses[],
                          MPI_Datatype datatypes[]) {
    struct weft_mpi_type *type = NULL;
    int code = find(__func__, datatype, true, &type);
    if (code) return code;
    const struct weft_mpi_recipe *recipe = &type->recipe;
    if (recipe->combiner == MPI_COMBINER_NAMED)
        code = weft_mpi_error(MPI_ERR_TYPE, "a named datatype has no contents");
    if (!code) code = check_room("integers", integers, max_integers, recipe->integer_count);
    if (!code) code = check_room("addresses", addresses, max_addresses, recipe->address_count);
    if (!code) code = check_room("datatypes", datatypes, max_datatypes, recipe->type_count);
    if (code) return weft_mpi_raise(NULL, __func__, code);
    for (int i = 0; i < recipe->integer_count; i++) integers[i] = recipe->integers[i];
    for (int i = 0; i < recipe->address_count; i++) addresses[i] = recipe->addresses[i];
    for (int i = 0; i < recipe->type_count; i++) {
        datatypes[i] = recipe->types[i];
        struct weft_mpi_type *member = weft_mpi_type_of(datatypes[i]);
        if (!member->is_predefined) member->handle_count++;
        weft_mpi_type_retain(member);
    }
    return MPI_SUCCESS;
}

int MPI_Get_address(const void *location, MPI_Aint *address) {
    if (!address) return weft_mpi_raise_null(NULL, __func__, "address");
    *address = (MPI_Aint)location;
    return MPI_SUCCESS;
}

MPI_Aint MPI_Aint_add(MPI_Aint base, MPI_Aint disp) {
    return (MPI_Aint)((uintptr_t)base + (uintptr_t)disp);
}

MPI_Aint MPI_Aint_diff(MPI_Aint addr1, MPI_Aint addr2) {
    return (MPI_Aint)((uintptr_t)addr1 - (uintptr_t)addr2);
}

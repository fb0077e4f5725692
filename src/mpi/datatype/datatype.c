/* The life of a datatype, and what a program can ask about one. */
#include "datatype/data.h"

#include <stdlib.h>

#include "object/attribute.h"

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

size_t weft_mpi_member_items(const struct weft_mpi_type *type, size_t member) {
    const struct weft_mpi_recipe *recipe = &type->recipe;
    if (recipe->combiner == MPI_COMBINER_STRUCT) return (size_t)recipe->values[1 + member];
    size_t item_size = recipe->types[0]->size;
    return item_size ? type->size / item_size : 0;
}

/* Takes from the members what the layout does not know. */
static void adopt_members(struct weft_mpi_type *type) {
    type->operations = ~0U;
    for (size_t i = 0; i < type->recipe.type_count; i++) {
        struct weft_mpi_type *member = type->recipe.types[i];
        weft_mpi_type_retain(member);
        size_t elements = weft_mpi_member_items(type, i) * member->element_count;
        type->element_count += elements;
        if (elements > 0) type->operations &= member->operations;
    }
    if (type->element == WEFT_MIXED) type->operations = 0;
}

/* The recipe's arrays follow the structure, in one block. */
static struct weft_mpi_type *allocate(const struct weft_mpi_recipe *recipe) {
    struct weft_mpi_type *type = malloc(sizeof *type + recipe->value_count * sizeof(MPI_Count) +
                                        recipe->type_count * sizeof type);
    if (!type) return NULL;
    *type = (struct weft_mpi_type){
        .references = 1, .handle_count = 1, .recipe = *recipe, .object.kind = WEFT_MPI_DATATYPE};
    struct weft_mpi_recipe *own = &type->recipe;
    own->values = (MPI_Count *)(type + 1);
    own->types = (struct weft_mpi_type **)(own->values + own->value_count);
    for (size_t i = 0; i < own->value_count; i++) own->values[i] = recipe->values[i];
    for (size_t i = 0; i < own->type_count; i++) own->types[i] = recipe->types[i];
    return type;
}

int weft_mpi_type_create(weft_layout *layout, const struct weft_mpi_recipe *recipe,
                         struct weft_mpi_type **type) {
    struct weft_mpi_type *made = allocate(recipe);
    int code = weft_mpi_handle_adopt(WEFT_MPI_DATATYPE, made);
    if (code) {
        weft_layout_free(&layout);
        return code;
    }
    weft_mpi_type_describe(made, layout);
    adopt_members(made);
    *type = made;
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

void weft_mpi_type_share(struct weft_mpi_type *type) {
    if (!type->is_predefined) type->handle_count++;
    weft_mpi_type_retain(type);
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
        for (size_t i = 0; i < type->recipe.type_count; i++)
            drop_reference(type->recipe.types[i], &unused);
        weft_mpi_handle_free(WEFT_MPI_DATATYPE, type->object.handle);
        destroy(type);
    }
}

void weft_mpi_types_stop(void) {
    weft_mpi_predefined_types_stop();
    weft_mpi_kind_types_stop();
    weft_mpi_handles_clear(WEFT_MPI_DATATYPE, destroy);
}

int weft_mpi_check_items(MPI_Count count, const struct weft_mpi_type *type) {
    if (count < 0) return weft_mpi_negative(MPI_ERR_COUNT, "count", count);
    if (!type) return weft_mpi_no_object(WEFT_MPI_DATATYPE);
    if (!type->is_committed) return weft_mpi_error(MPI_ERR_TYPE, "the datatype is not committed");
    MPI_Aint bytes = 0;
    if (__builtin_mul_overflow(count, type->size, &bytes))
        return weft_mpi_error(MPI_ERR_COUNT, "%ld items of the datatype exceed 63 bits", count);
    return MPI_SUCCESS;
}

int weft_mpi_check_data(struct weft_mpi_data *data) {
    /* As in MPICH, no data need no datatype. */
    if (data->count == 0 && !data->type) data->type = weft_mpi_basic_type_of(MPI_BYTE);
    int code = weft_mpi_check_items(data->count, data->type);
    if (code || data->count == 0) return code;
    if (data->buffer == MPI_IN_PLACE)
        return weft_mpi_error(MPI_ERR_BUFFER, "MPI_IN_PLACE is not allowed for this buffer");
    if (data->buffer || data->type->size == 0 || data->type->data_offset != 0) return MPI_SUCCESS;
    return weft_mpi_error(MPI_ERR_BUFFER, "the buffer for %ld items is a null pointer",
                          data->count);
}

int weft_mpi_type_commit(struct weft_mpi_type **type) {
    if (!(*type)->is_committed) (*type)->is_committed = true;
    return MPI_SUCCESS;
}

int weft_mpi_type_free(struct weft_mpi_type **type) {
    struct weft_mpi_type *freed = *type;
    if (freed->is_predefined)
        return weft_mpi_error(MPI_ERR_TYPE, "a predefined datatype cannot be freed");
    if (freed->handle_count == 0)
        return weft_mpi_bad_handle(WEFT_MPI_DATATYPE, freed->object.handle);
    int code = freed->handle_count == 1 ? weft_mpi_attributes_delete(&freed->object) : MPI_SUCCESS;
    if (code) return code;
    freed->handle_count--;
    weft_mpi_type_release(freed);
    *type = NULL;
    return MPI_SUCCESS;
}

int weft_mpi_type_size(struct weft_mpi_type *type, MPI_Count *size) {
    *size = (MPI_Count)type->size;
    return MPI_SUCCESS;
}

int weft_mpi_type_get_extent(struct weft_mpi_type *type, MPI_Count *start, MPI_Count *extent) {
    *start = type->lower_bound;
    *extent = type->extent;
    return MPI_SUCCESS;
}

int weft_mpi_type_get_true_extent(struct weft_mpi_type *type, MPI_Count *start, MPI_Count *extent) {
    *start = type->data_offset;
    *extent = type->data_extent;
    return MPI_SUCCESS;
}

int weft_mpi_get_address(const void *location, MPI_Aint *address) {
    *address = (MPI_Aint)location;
    return MPI_SUCCESS;
}

MPI_Aint weft_mpi_aint_add(MPI_Aint base, MPI_Aint displacement) {
    return (MPI_Aint)((uintptr_t)base + (uintptr_t)displacement);
}

MPI_Aint weft_mpi_aint_diff(MPI_Aint first, MPI_Aint second) {
    return (MPI_Aint)((uintptr_t)first - (uintptr_t)second);
}

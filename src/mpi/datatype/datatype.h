/* Datatypes: a Weft layout, and what MPI can ask about it. */
#ifndef WEFT_MPI_DATATYPE_H
#define WEFT_MPI_DATATYPE_H

#include "object/object.h"

#pragma GCC visibility push(hidden)

/* The arguments that a derived type was made from, in the constructor's order. */
struct weft_mpi_recipe {
    int combiner;
    bool is_large; /* they were those of a large-count form */
    size_t value_count;
    size_t address_count; /* so many values at the end are in bytes */
    size_t type_count;
    MPI_Count *values;
    struct weft_mpi_type **types; /* each holds a reference, which keeps its handle valid */
};

struct weft_mpi_type {
    struct weft_mpi_object object;
    int basic_handle;    /* set only in weft_mpi_basic_types */
    weft_type element;   /* what all its data consists of, or WEFT_MIXED */
    unsigned operations; /* bit i: weft_op i is defined on the elements */
    bool is_committed;
    bool is_predefined;
    bool is_contiguous; /* any number of items is one block, which starts at data_offset */
    size_t size;
    const weft_layout *layout; /* has the same size, bounds and extent */
    MPI_Aint lower_bound;
    MPI_Aint extent;
    MPI_Aint data_offset;
    MPI_Aint data_extent;
    size_t element_count; /* as MPI_Get_elements counts: a pair is two */
    atomic_int references;
    atomic_int handle_count; /* the program's share of the references */
    struct weft_mpi_recipe recipe;
    struct weft_mpi_type *next_unused; /* while weft_mpi_type_release frees it */
};

/* The predefined types without gaps, by the lowest bits of their handles. */
extern struct weft_mpi_type weft_mpi_basic_types[WEFT_MPI_BASIC_TYPE_SLOTS];

static inline struct weft_mpi_type *weft_mpi_basic_slot(MPI_Datatype handle) {
    return weft_mpi_basic_types + (unsigned)WEFT_MPI_NUMBER(handle) % WEFT_MPI_BASIC_TYPE_SLOTS;
}

/* Null unless `count` items of the type are simply count * size bytes at the buffer's address. */
static inline struct weft_mpi_type *weft_mpi_basic_type_of(MPI_Datatype handle) {
    struct weft_mpi_type *type = weft_mpi_basic_slot(handle);
    return type->basic_handle == WEFT_MPI_NUMBER(handle) ? type : NULL;
}

__attribute__((always_inline)) static inline struct weft_mpi_type *
weft_mpi_other_type_of(MPI_Datatype handle) {
    return weft_mpi_handle_object(WEFT_MPI_DATATYPE, WEFT_MPI_NUMBER(handle));
}

static inline struct weft_mpi_type *weft_mpi_type_of(MPI_Datatype handle) {
    struct weft_mpi_type *type = weft_mpi_basic_type_of(handle);
    return type ? type : weft_mpi_other_type_of(handle);
}

/* A reference keeps the structure and its layout past MPI_Type_free. */
void weft_mpi_type_retain(struct weft_mpi_type *type);
void weft_mpi_type_release(struct weft_mpi_type *type);

/* Takes a reference for the program, which will free the handle. */
void weft_mpi_type_share(struct weft_mpi_type *type);

/* Checks the values in a recipe whose types exist, and builds its layout. */
int weft_mpi_recipe_layout(const struct weft_mpi_recipe *recipe, weft_layout **layout);

/* Makes a derived type. It takes over the layout even if it fails, and copies the recipe. */
int weft_mpi_type_create(weft_layout *layout, const struct weft_mpi_recipe *recipe,
                         struct weft_mpi_type **type);

/* Fills in what the layout knows. */
void weft_mpi_type_describe(struct weft_mpi_type *type, const weft_layout *layout);

/* How many items of the recipe's type `member` one item of a derived type holds. */
size_t weft_mpi_member_items(const struct weft_mpi_type *type, size_t member);

/* For a predefined pair, the size of its first member; otherwise 0. */
size_t weft_mpi_pair_head(const struct weft_mpi_type *type);

/* -1 for MPI_LB, 1 for MPI_UB, and 0 for any other type. */
int weft_mpi_marked_bound(const struct weft_mpi_type *type);

int weft_mpi_types_start(void);
void weft_mpi_types_stop(void);
void weft_mpi_predefined_types_stop(void);
void weft_mpi_kind_types_stop(void);

#pragma GCC visibility pop

#endif

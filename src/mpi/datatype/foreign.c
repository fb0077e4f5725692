/* A datatype's layout in another representation: its recipe is followed again, from the leaves up.
 */
#include <search.h>
#include <stdlib.h>

#include "datatype/signature.h"

/* Stands in for a type in the recipes that use it. */
struct twin {
    const struct weft_mpi_type *original;
    struct twin *parent; /* the one that waits for it, which saves a recursion */
    size_t members_made;
    struct weft_mpi_type type; /* only what its layout tells */
    struct weft_mpi_type *members[];
};

static int compare_twins(const void *left, const void *right) {
    uintptr_t a = (uintptr_t)((const struct twin *)left)->original;
    uintptr_t b = (uintptr_t)((const struct twin *)right)->original;
    return (a > b) - (a < b);
}

static void free_twin(void *item) {
    struct twin *twin = item;
    weft_layout *layout = (weft_layout *)twin->type.layout;
    if (layout) weft_layout_free(&layout);
    free(twin);
}

/* A type that is used many times gets one twin. Null for lack of memory. */
static struct twin *twin_of(void **twins, const struct weft_mpi_type *type, struct twin *parent) {
    struct twin **found = tfind(&(struct twin){.original = type}, twins, compare_twins);
    if (found) return *found;
    struct twin *twin = calloc(1, sizeof *twin + type->recipe.type_count * sizeof *twin->members);
    if (!twin) return NULL;
    twin->original = type;
    twin->parent = parent;
    if (tsearch(twin, twins, compare_twins)) return twin;
    free(twin);
    return NULL;
}

static int build(struct twin *twin, const struct weft_mpi_sizer *sizer) {
    const struct weft_mpi_type *original = twin->original;
    weft_layout *layout = NULL;
    int code;
    if (original->recipe.type_count > 0) {
        struct weft_mpi_recipe recipe = original->recipe;
        recipe.types = twin->members;
        code = weft_mpi_recipe_layout(&recipe, &layout);
    } else if (original->size == 0) {
        twin->type.basic_handle = original->basic_handle; /* tells MPI_LB from MPI_UB */
        code = weft_mpi_code(weft_layout_contiguous(1, original->layout, &layout));
    } else {
        size_t bytes = 0;
        code = sizer->size(original, sizer->context, &bytes);
        if (!code)
            code = weft_mpi_code(weft_layout_contiguous(bytes, weft_layout_of(WEFT_BYTE), &layout));
    }
    if (!code) weft_mpi_type_describe(&twin->type, layout);
    return code;
}

int weft_mpi_foreign_layout(const struct weft_mpi_type *type, const struct weft_mpi_sizer *sizer,
                            weft_layout **layout) {
    void *twins = NULL;
    struct twin *root = twin_of(&twins, type, NULL);
    int code = root ? MPI_SUCCESS : weft_mpi_no_memory();
    for (struct twin *twin = root; twin && !code;) {
        const struct weft_mpi_recipe *recipe = &twin->original->recipe;
        if (twin->members_made == recipe->type_count) {
            code = build(twin, sizer);
            twin = twin->parent;
            continue;
        }
        struct twin *member = twin_of(&twins, recipe->types[twin->members_made], twin);
        if (!member)
            code = weft_mpi_no_memory();
        else if (member->type.layout)
            twin->members[twin->members_made++] = &member->type;
        else
            twin = member;
    }
    if (root && !code) {
        *layout = (weft_layout *)root->type.layout;
        root->type.layout = NULL;
    }
    tdestroy(twins, free_twin);
    return code;
}

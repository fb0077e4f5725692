#include "datatype/signature.h"

#include <stdlib.h>

/* The rest of some items of a structure. A list of these takes the place of recursion, since types
 * nest deeper than the stack would allow. */
struct level {
    const struct weft_mpi_type *type;
    size_t items; /* the current one included */
    size_t member;
};

struct walk {
    struct level *levels;
    size_t depth;
    size_t capacity;
    weft_mpi_visitor *visit;
    void *context;
};

static int enter(struct walk *walk, const struct weft_mpi_type *type, size_t count) {
    if (count == 0 || type->size == 0) return MPI_SUCCESS;
    for (; type->recipe.type_count == 1; type = type->recipe.types[0])
        count *= weft_mpi_member_items(type, 0);
    if (type->recipe.type_count == 0) return walk->visit(type, count, walk->context);
    if (walk->depth == walk->capacity) {
        size_t capacity = 2 * walk->capacity + 4;
        struct level *levels = reallocarray(walk->levels, capacity, sizeof *levels);
        if (!levels) return weft_mpi_no_memory();
        walk->levels = levels;
        walk->capacity = capacity;
    }
    walk->levels[walk->depth++] = (struct level){.type = type, .items = count};
    return MPI_SUCCESS;
}

int weft_mpi_signature_walk(const struct weft_mpi_type *type, size_t count, weft_mpi_visitor *visit,
                            void *context) {
    struct walk walk = {.visit = visit, .context = context};
    int code = enter(&walk, type, count);
    while (!code && walk.depth > 0) {
        struct level *level = &walk.levels[walk.depth - 1];
        const struct weft_mpi_type *structure = level->type;
        size_t member = level->member++;
        if (level->member == structure->recipe.type_count) {
            level->member = 0;
            if (--level->items == 0) walk.depth--;
        }
        code =
            enter(&walk, structure->recipe.types[member], weft_mpi_member_items(structure, member));
    }
    free(walk.levels);
    return code == WEFT_MPI_STOP_WALK ? MPI_SUCCESS : code;
}

struct measurement {
    const struct weft_mpi_sizer *sizer;
    size_t limit;
    struct weft_mpi_prefix prefix;
};

/* Returns whether all of them fit. */
static bool add_items(struct measurement *measurement, struct weft_mpi_prefix item, size_t count) {
    struct weft_mpi_prefix *prefix = &measurement->prefix;
    size_t fitting = item.foreign ? (measurement->limit - prefix->foreign) / item.foreign : count;
    size_t taken = fitting < count ? fitting : count;
    prefix->foreign += taken * item.foreign;
    prefix->native += taken * item.native;
    prefix->leaves += taken * item.leaves;
    return taken == count;
}

static int add_leaves(const struct weft_mpi_type *leaf, size_t count, void *context) {
    struct measurement *measurement = context;
    struct weft_mpi_prefix item = {.native = leaf->size, .leaves = 1};
    int code = measurement->sizer->size(leaf, measurement->sizer->context, &item.foreign);
    return code || add_items(measurement, item, count) ? code : WEFT_MPI_STOP_WALK;
}

int weft_mpi_signature_measure(const struct weft_mpi_type *type, size_t count,
                               const struct weft_mpi_sizer *sizer, size_t limit,
                               struct weft_mpi_prefix *prefix) {
    struct measurement item = {sizer, limit < INT64_MAX ? limit : INT64_MAX, {0}};
    struct measurement all = item;
    int code = weft_mpi_signature_walk(type, count > 0, add_leaves, &item);
    bool fits = count == 0 || item.prefix.native == type->size;
    if (!fits) {
        all = item;
    } else if (!code && !add_items(&all, item.prefix, count)) {
        fits = false;
        code = weft_mpi_signature_walk(type, 1, add_leaves, &all);
    }
    *prefix = all.prefix;
    if (code || fits || limit != SIZE_MAX) return code;
    return weft_mpi_error(MPI_ERR_COUNT, "%zu items of the datatype exceed 63 bits", count);
}

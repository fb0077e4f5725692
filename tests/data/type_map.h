/* Random layouts, each with its type map as MPI defines it: every element and bound listed. */
#ifndef TESTS_DATA_TYPE_MAP_H
#define TESTS_DATA_TYPE_MAP_H

#include <weft.h>

struct entry {
    enum { ELEMENT, LOWER_MARK, UPPER_MARK } kind;
    weft_type type;
    int64_t offset;
};

struct type_map {
    weft_layout *layout;
    size_t count;
    struct entry *entries;
    /* The bounds that count if there is no mark. They take in the padding of structs. */
    bool has_plain_bounds;
    int64_t plain_low;
    int64_t plain_high;
};

/* Nested `depth` deep, with elements of `type`, or of any if that is WEFT_MIXED. */
struct type_map type_map_random(uint64_t *seed, weft_type type, int depth);
void type_map_free(struct type_map *map);
void type_map_bounds(const struct type_map *map, int64_t *lower_bound, int64_t *extent);

/* Lists the offset of each data byte of `count` items in order, and returns how many there are.
 * With `whole`, the hole in an element counts as data. */
size_t type_map_bytes(const struct type_map *map, size_t count, bool whole, int64_t **offsets);

#endif

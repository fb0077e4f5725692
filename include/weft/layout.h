/* Element types, reduction operations, and layouts of elements in memory. */
#ifndef WEFT_LAYOUT_H
#define WEFT_LAYOUT_H

#include "common.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum weft_type {
    WEFT_BYTE,
    WEFT_BOOL,
    WEFT_INT8,
    WEFT_UINT8,
    WEFT_INT16,
    WEFT_UINT16,
    WEFT_INT32,
    WEFT_UINT32,
    WEFT_INT64,
    WEFT_UINT64,
    WEFT_INT128,
    WEFT_FLOAT,
    WEFT_DOUBLE,
    WEFT_LONG_DOUBLE,
    WEFT_FLOAT128,
    WEFT_FLOAT_COMPLEX,
    WEFT_DOUBLE_COMPLEX,
    WEFT_LONG_DOUBLE_COMPLEX,
    WEFT_FLOAT128_COMPLEX,
    /* Pairs of a value and its index, laid out as a C struct. */
    WEFT_SHORT_INT,
    WEFT_INT_INT,
    WEFT_LONG_INT,
    WEFT_FLOAT_INT,
    WEFT_DOUBLE_INT,
    WEFT_LONG_DOUBLE_INT,
    WEFT_FLOAT_FLOAT,
    WEFT_DOUBLE_DOUBLE,
    /* What a layout of several types reports; not a type of its own. */
    WEFT_MIXED = 255
} weft_type;

typedef enum weft_op {
    WEFT_SUM,
    WEFT_PRODUCT,
    WEFT_MIN,
    WEFT_MAX,
    WEFT_LOGICAL_AND,
    WEFT_LOGICAL_OR,
    WEFT_LOGICAL_XOR,
    WEFT_BIT_AND,
    WEFT_BIT_OR,
    WEFT_BIT_XOR,
    WEFT_MIN_LOCATION,
    WEFT_MAX_LOCATION,
    WEFT_REPLACE,
    WEFT_NO_OP
} weft_op;

typedef enum weft_order { WEFT_ROW_MAJOR, WEFT_COLUMN_MAJOR } weft_order;

typedef struct weft_layout_info {
    size_t size;          /* bytes of data in one item */
    int64_t lower_bound;  /* where an item begins */
    int64_t extent;       /* bytes from one item to the next */
    int64_t data_offset;  /* the lowest byte of data */
    int64_t data_extent;  /* bytes from there to the end of the highest */
    size_t element_count; /* elements in one item */
    weft_type type;
    bool contiguous; /* any number of items is one block, from data_offset */
    uint32_t reserved[4];
} weft_layout_info;

/* Layouts are immutable and need no running job. Strides and offsets are in bytes, and lengths
 * count items of the inner layout. Bounds follow MPI's rules: a struct's extent is padded to its
 * strictest element's alignment, and resized items alone decide the bounds of what holds them.
 * Nesting is unlimited for items of up to 4 GiB; above that, to 32 levels that do not merge. */

/* One element of a type; null for an unknown type. It need not be freed. */
WEFT_API const weft_layout *weft_layout_of(weft_type type);

WEFT_API weft_status weft_layout_contiguous(size_t count, const weft_layout *item,
                                            weft_layout **layout);
WEFT_API weft_status weft_layout_strided(size_t count, size_t length, int64_t stride,
                                         const weft_layout *item, weft_layout **layout);
WEFT_API weft_status weft_layout_indexed(size_t count, const size_t *lengths,
                                         const int64_t *offsets, const weft_layout *item,
                                         weft_layout **layout);
WEFT_API weft_status weft_layout_struct(size_t count, const size_t *lengths, const int64_t *offsets,
                                        const weft_layout *const *items, weft_layout **layout);
WEFT_API weft_status weft_layout_subarray(size_t dimensions, const size_t *sizes,
                                          const size_t *subsizes, const size_t *starts,
                                          weft_order order, const weft_layout *item,
                                          weft_layout **layout);
WEFT_API weft_status weft_layout_resized(const weft_layout *item, int64_t lower_bound,
                                         int64_t extent, weft_layout **layout);

/* Operations under way, and layouts built from this one, are not affected. */
WEFT_API weft_status weft_layout_free(weft_layout **layout);
WEFT_API weft_status weft_layout_describe(const weft_layout *layout, weft_layout_info *info);

/* Copy `count` items to and from count * size consecutive bytes. */
WEFT_API weft_status weft_pack(const void *data, size_t count, const weft_layout *layout,
                               void *packed);
WEFT_API weft_status weft_unpack(const void *packed, void *data, size_t count,
                                 const weft_layout *layout);

/* The next three work on a slice of an array of items: the `bytes` bytes that would lie at
 * `position` if the array were packed. A slice may begin and end anywhere, and finding its
 * beginning does not take longer for a larger position. */
WEFT_API weft_status weft_pack_slice(const void *data, const weft_layout *layout, size_t position,
                                     size_t bytes, void *packed);
WEFT_API weft_status weft_unpack_slice(const void *packed, void *data, const weft_layout *layout,
                                       size_t position, size_t bytes);

/* `count` blocks of `block` bytes, `stride` apart, from `offset`. */
typedef struct weft_run {
    int64_t offset;
    size_t block;
    size_t count;
    int64_t stride;
} weft_run;

/* Says where the slice lies, in packing order. `run_count` gives the room in `runs` and receives
 * how many were written. If they fill the room, they may cover only the slice's beginning. */
WEFT_API weft_status weft_layout_runs(const weft_layout *layout, size_t position, size_t bytes,
                                      weft_run *runs, size_t *run_count);

/* How the blocks of one item follow each other, in packing order. */
typedef enum weft_sequence {
    WEFT_ASCENDING,   /* each begins at or after the end of the one before */
    WEFT_OVERLAPPING, /* some overlap, but none begins before the one before */
    WEFT_UNSORTED
} weft_sequence;

WEFT_API weft_status weft_layout_sequence(const weft_layout *layout, weft_sequence *sequence);

/* Copies between consecutive bytes and the runs, whose offsets count from `data`. */
WEFT_API void weft_pack_runs(const void *data, const weft_run *runs, size_t run_count,
                             void *packed);
WEFT_API void weft_unpack_runs(const void *packed, void *data, const weft_run *runs,
                               size_t run_count);

/* target[i] = target[i] op source[i], on arrays in this process. */
WEFT_API weft_status weft_reduce_local(const void *source, void *target, size_t count,
                                       weft_type type, weft_op op);

#ifdef __cplusplus
}
#endif

#endif

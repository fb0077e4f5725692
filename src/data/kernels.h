/* Reduction kernels, and the facts about element types that they need. */
#ifndef WEFT_DATA_KERNELS_H
#define WEFT_DATA_KERNELS_H

#include "weft/layout.h"

enum { WEFT_TYPES = WEFT_DOUBLE_DOUBLE + 1, WEFT_OPS = WEFT_NO_OP + 1, WEFT_WIDEST_ELEMENT = 32 };

struct weft_type_facts {
    const char *name;
    uint8_t width;  /* from an element's first byte to the end of its last field */
    uint8_t extent; /* its sizeof: more than the width for pairs that end in padding */
    uint8_t alignment;
    bool swappable; /* compare-and-swap takes it */
};

extern const struct weft_type_facts weft_types[WEFT_TYPES] __attribute__((visibility("hidden")));

/* result[i] = left[i] op right[i], for elements `width` bytes apart and aligned or not. The result
 * may be either operand; for WEFT_NO_OP it must be the left. */
typedef void (*weft_kernel)(void *result, const void *left, const void *right, size_t count);

/* Null where the operation does not fit the type. Filled when the library loads, and again by
 * weft_kernels_select, which obeys WEFT_VECTOR_INSTRUCTIONS. */
extern weft_kernel weft_kernels[WEFT_TYPES][WEFT_OPS] __attribute__((visibility("hidden")));
void weft_kernels_select(void);

static inline weft_kernel weft_kernel_for(weft_type type, weft_op op) {
    return (unsigned)type < WEFT_TYPES && (unsigned)op < WEFT_OPS ? weft_kernels[type][op] : NULL;
}

/* The error for a pair that has no kernel. */
weft_status weft_fail_kernel(const char *call, weft_type type, weft_op op);

#endif

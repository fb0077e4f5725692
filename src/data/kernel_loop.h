/* What the kernel templates share. Their includer defines INSTRUCTIONS, an attribute that names
 * the instruction set to compile for. */
#ifndef WEFT_DATA_KERNEL_LOOP_H
#define WEFT_DATA_KERNEL_LOOP_H

#include "data/kernels.h"

#include <string.h>

/* At -O2, GCC leaves loops of unknown length scalar. */
#ifndef __clang__
#pragma GCC optimize("tree-vectorize", "vect-cost-model=dynamic")
#endif

/* Defines a kernel that sets each target element `a` to `result`, given the source element `b`. */
#define KERNEL(name, type, result)                                                                 \
    INSTRUCTIONS static void name(void *target, const void *source, size_t count) {                \
        typedef __typeof__(type) element __attribute__((aligned(1), may_alias));                   \
        for (size_t i = 0; i < count; i++) {                                                       \
            type a = ((element *)target)[i];                                                       \
            type b = ((const element *)source)[i];                                                 \
            ((element *)target)[i] = (type)(result);                                               \
        }                                                                                          \
    }

/* Each fills in the kernels that gain from its instruction set. */
void weft_kernels_fill_scalar(void);
void weft_kernels_fill_baseline(void);
void weft_kernels_fill_avx2(void);
void weft_kernels_fill_avx512(void);

#endif

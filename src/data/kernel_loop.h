/* What the kernel templates share. Their includer defines INSTRUCTIONS, an attribute that names
 * the instruction set to compile for. */
#ifndef WEFT_DATA_KERNEL_LOOP_H
#define WEFT_DATA_KERNEL_LOOP_H

#include "data/kernels.h"

#include <string.h>

/* At -O2, GCC leaves loops of unknown length scalar. Clang would do so where the result is an
 * operand, and would warn of each type that has no vectors. */
#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed"
#define VECTORIZED _Pragma("clang loop vectorize(assume_safety)")
#else
#pragma GCC optimize("tree-vectorize", "vect-cost-model=dynamic")
#define VECTORIZED _Pragma("GCC ivdep")
#endif

/* Defines a kernel that computes `formula` from each left element `a` and right element `b`. */
#define KERNEL(name, type, formula)                                                                \
    INSTRUCTIONS static void name(void *result, const void *left, const void *right,               \
                                  size_t count) {                                                  \
        typedef __typeof__(type) element __attribute__((aligned(1), may_alias));                   \
        VECTORIZED                                                                                 \
        for (size_t i = 0; i < count; i++) {                                                       \
            type a = ((const element *)left)[i];                                                   \
            type b = ((const element *)right)[i];                                                  \
            ((element *)result)[i] = (type)(formula);                                              \
        }                                                                                          \
    }

/* Each fills in the kernels that gain from its instruction set. */
void weft_kernels_fill_scalar(void);
void weft_kernels_fill_baseline(void);
void weft_kernels_fill_avx2(void);
void weft_kernels_fill_avx512(void);

#endif

/* Copying regular runs of blocks. */
#include "data/cursor.h"

#include <string.h>

/* Inlined with a constant `block`, so that each copy is a load and a store. */
static inline __attribute__((always_inline)) void copy_each(char *to, int64_t to_stride,
                                                            const char *from, int64_t from_stride,
                                                            size_t block, size_t count) {
#pragma GCC unroll 4
    for (; count > 0; count--) {
        memmove(to, from, block);
        to = weft_at(to, to_stride);
        from = weft_at(from, from_stride);
    }
}

/* For blocks of `half` to twice `half` bytes. Two copies of a constant size, one of the first and
 * one of the last `half` bytes, cover such a block without a call of memmove. */
static inline __attribute__((always_inline)) void copy_ends(char *to, int64_t to_stride,
                                                            const char *from, int64_t from_stride,
                                                            size_t block, size_t count,
                                                            size_t half) {
    for (; count > 0; count--) {
        char head[16];
        char tail[16];
        memcpy(head, from, half);
        memcpy(tail, from + block - half, half);
        memcpy(to, head, half);
        memcpy(to + block - half, tail, half);
        to = weft_at(to, to_stride);
        from = weft_at(from, from_stride);
    }
}

void weft_copy_blocks(void *to, int64_t to_stride, const void *from, int64_t from_stride,
                      size_t block, size_t count) {
    if (block == 8)
        copy_each(to, to_stride, from, from_stride, 8, count);
    else if (block == 4)
        copy_each(to, to_stride, from, from_stride, 4, count);
    else if (block > 32)
        copy_each(to, to_stride, from, from_stride, block, count);
    else if (block > 16)
        copy_ends(to, to_stride, from, from_stride, block, count, 16);
    else if (block == 16)
        copy_each(to, to_stride, from, from_stride, 16, count);
    else if (block > 8)
        copy_ends(to, to_stride, from, from_stride, block, count, 8);
    else if (block > 4)
        copy_ends(to, to_stride, from, from_stride, block, count, 4);
    else if (block > 1)
        copy_ends(to, to_stride, from, from_stride, block, count, 2);
    else if (block == 1)
        copy_each(to, to_stride, from, from_stride, 1, count);
}

/* Bytes that tell where they came from and where in a buffer they belong. */
#ifndef TESTS_SUPPORT_PATTERN_H
#define TESTS_SUPPORT_PATTERN_H

#include "support/ranks.h"

#include <stdlib.h>

static inline unsigned char pattern_byte(size_t index, int seed) {
    return (unsigned char)(index + (index >> 8) * 7 + (index >> 16) * 13 + (size_t)seed * 31);
}

static inline void *zeroed(size_t bytes) {
    void *memory = calloc(bytes + 1, 1);
    if (!memory) abort();
    return memory;
}

static inline unsigned char *new_pattern(size_t bytes, int seed) {
    unsigned char *data = zeroed(bytes);
    for (size_t i = 0; i < bytes; i++) data[i] = pattern_byte(i, seed);
    return data;
}

static inline bool has_pattern(const unsigned char *data, size_t bytes, int seed) {
    for (size_t i = 0; i < bytes; i++)
        if (data[i] != pattern_byte(i, seed)) return false;
    return true;
}

#endif

/* What the fuzz targets share: the entry point, a check, and a reader of the input. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include "base/bytes.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

#define REQUIRE(condition) require(condition, #condition, __FILE__, __LINE__)

static inline void require(bool holds, const char *condition, const char *file, int line) {
    if (holds) return;
    fprintf(stderr, "%s:%d: %s is false\n", file, line, condition);
    abort();
}

/* Past its end, an input reads as zeros. */
struct input {
    const uint8_t *next;
    size_t left;
};

/* A copy on the heap, so that ASan sees a read past its `size` bytes and the `spare` zeros. */
static inline void *take_copy(struct input *input, size_t size, size_t spare) {
    char *copy = calloc(weft_max(size + spare, 1), 1);
    REQUIRE(copy != NULL);
    size = weft_min(size, input->left);
    if (size > 0) memcpy(copy, input->next, size);
    input->next += size;
    input->left -= size;
    return copy;
}

/* Little-endian. */
static inline uint64_t take_number(struct input *input, size_t bytes) {
    uint64_t number = 0;
    for (size_t i = 0; i < bytes && input->left > 0; i++, input->left--)
        number |= (uint64_t)*input->next++ << 8 * i;
    return number;
}

static inline unsigned take_below(struct input *input, unsigned bound) {
    return (unsigned)take_number(input, 1) % bound;
}

/* The bytes before the next `end`, which is skipped, with a terminator. */
static inline char *take_text(struct input *input, char end) {
    const uint8_t *found = input->left > 0 ? memchr(input->next, end, input->left) : NULL;
    char *text = take_copy(input, found ? (size_t)(found - input->next) : input->left, 1);
    take_number(input, 1);
    return text;
}

#endif

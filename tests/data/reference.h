/* A plain model of the element types and operations that shares no code with the library. */
#ifndef TESTS_DATA_REFERENCE_H
#define TESTS_DATA_REFERENCE_H

#include <weft.h>

enum { TYPES = WEFT_DOUBLE_DOUBLE + 1, OPS = WEFT_NO_OP + 1, WIDEST = 32 };

enum family { RAW, TRUTH, SIGNED, UNSIGNED, FLOATING, COMPLEX, PAIR };

/* An element is one scalar field, or two: real and imaginary, or value and index. */
struct element {
    enum family family;
    size_t extent;
    size_t alignment;
    size_t field_count;
    weft_type field_types[2];
    size_t field_offsets[2];
};

extern const struct element elements[TYPES];

bool reference_fits(weft_type type, weft_op op);

/* On one element, aligned or not. */
void reference_apply(weft_type type, weft_op op, void *target, const void *source);
bool reference_equal(weft_type type, const void *a, const void *b);

/* Sets the fields to small whole numbers, or for integers sometimes to any bits. */
void reference_random(weft_type type, uint64_t *seed, void *element);

#endif

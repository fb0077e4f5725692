/* The kernels of one floating type. Included with REAL and NAME(op) defined. */
KERNEL(NAME(sum), REAL, a + b)
KERNEL(NAME(product), REAL, (a * b))
KERNEL(NAME(min), REAL, b < a ? b : a)
KERNEL(NAME(max), REAL, b > a ? b : a)
KERNEL(NAME(logical_and), REAL, (a != 0) & (b != 0))
KERNEL(NAME(logical_or), REAL, (a != 0) | (b != 0))
KERNEL(NAME(logical_xor), REAL, (a != 0) != (b != 0))

static void NAME(complex_sum)(void *result, const void *left, const void *right, size_t count) {
    NAME(sum)(result, left, right, 2 * count);
}

/* Always baseline code: a fused multiply-add would round differently from machine to machine. */
static void NAME(complex_product)(void *result, const void *left, const void *right, size_t count) {
    REAL a[2];
    REAL b[2];
    for (size_t at = 0; at < count * sizeof a; at += sizeof a) {
        memcpy(a, (const char *)left + at, sizeof a);
        memcpy(b, (const char *)right + at, sizeof b);
        REAL real = a[0] * b[0] - a[1] * b[1];
        a[1] = a[0] * b[1] + a[1] * b[0];
        a[0] = real;
        memcpy((char *)result + at, a, sizeof a);
    }
}

static void NAME(fill)(weft_type type, weft_type complex_type) {
    weft_kernel *row = weft_kernels[type];
    row[WEFT_SUM] = NAME(sum);
    row[WEFT_PRODUCT] = NAME(product);
    row[WEFT_MIN] = NAME(min);
    row[WEFT_MAX] = NAME(max);
    row[WEFT_LOGICAL_AND] = NAME(logical_and);
    row[WEFT_LOGICAL_OR] = NAME(logical_or);
    row[WEFT_LOGICAL_XOR] = NAME(logical_xor);
    weft_kernels[complex_type][WEFT_SUM] = NAME(complex_sum);
    weft_kernels[complex_type][WEFT_PRODUCT] = NAME(complex_product);
}

#undef REAL
#undef NAME

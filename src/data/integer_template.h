/* The kernels of one integer width. Included with SIGNED, UNSIGNED and NAME(op) defined.
 * Arithmetic is unsigned, and at least as wide as an int, so that overflow wraps. */
KERNEL(NAME(sum), UNSIGNED, a + b)
KERNEL(NAME(product), UNSIGNED, 1U * a * b)
KERNEL(NAME(min), UNSIGNED, b < a ? b : a)
KERNEL(NAME(max), UNSIGNED, b > a ? b : a)
KERNEL(NAME(signed_min), SIGNED, b < a ? b : a)
KERNEL(NAME(signed_max), SIGNED, b > a ? b : a)
KERNEL(NAME(logical_and), UNSIGNED, (a != 0) & (b != 0))
KERNEL(NAME(logical_or), UNSIGNED, (a | b) != 0)
KERNEL(NAME(logical_xor), UNSIGNED, (a != 0) != (b != 0))
KERNEL(NAME(bit_and), UNSIGNED, (a & b))
KERNEL(NAME(bit_or), UNSIGNED, a | b)
KERNEL(NAME(bit_xor), UNSIGNED, a ^ b)

static void NAME(fill)(weft_type type, bool is_signed) {
    weft_kernel *row = weft_kernels[type];
    row[WEFT_SUM] = NAME(sum);
    row[WEFT_PRODUCT] = NAME(product);
    row[WEFT_MIN] = is_signed ? NAME(signed_min) : NAME(min);
    row[WEFT_MAX] = is_signed ? NAME(signed_max) : NAME(max);
    row[WEFT_LOGICAL_AND] = NAME(logical_and);
    row[WEFT_LOGICAL_OR] = NAME(logical_or);
    row[WEFT_LOGICAL_XOR] = NAME(logical_xor);
    row[WEFT_BIT_AND] = NAME(bit_and);
    row[WEFT_BIT_OR] = NAME(bit_or);
    row[WEFT_BIT_XOR] = NAME(bit_xor);
}

#undef SIGNED
#undef UNSIGNED
#undef NAME

/* Choosing the kernels. */
#include "base/error.h"
#include "base/settings.h"
#include "data/kernel_loop.h"

weft_kernel weft_kernels[WEFT_TYPES][WEFT_OPS];

static const char *const op_names[WEFT_OPS] = {
    [WEFT_SUM] = "WEFT_SUM",
    [WEFT_PRODUCT] = "WEFT_PRODUCT",
    [WEFT_MIN] = "WEFT_MIN",
    [WEFT_MAX] = "WEFT_MAX",
    [WEFT_LOGICAL_AND] = "WEFT_LOGICAL_AND",
    [WEFT_LOGICAL_OR] = "WEFT_LOGICAL_OR",
    [WEFT_LOGICAL_XOR] = "WEFT_LOGICAL_XOR",
    [WEFT_BIT_AND] = "WEFT_BIT_AND",
    [WEFT_BIT_OR] = "WEFT_BIT_OR",
    [WEFT_BIT_XOR] = "WEFT_BIT_XOR",
    [WEFT_MIN_LOCATION] = "WEFT_MIN_LOCATION",
    [WEFT_MAX_LOCATION] = "WEFT_MAX_LOCATION",
    [WEFT_REPLACE] = "WEFT_REPLACE",
    [WEFT_NO_OP] = "WEFT_NO_OP",
};

static void keep(void *result, const void *left, const void *right, size_t count) {
    (void)result;
    (void)left;
    (void)right;
    (void)count;
}

/* A single element is the common case, and its constant size needs no call of memmove. */
#define REPLACE_KERNEL(width)                                                                      \
    static void replace_##width(void *result, const void *left, const void *right, size_t count) { \
        (void)left;                                                                                \
        if (count == 1)                                                                            \
            memmove(result, right, width);                                                         \
        else if (count > 1)                                                                        \
            memmove(result, right, (width)*count);                                                 \
    }

REPLACE_KERNEL(1)
REPLACE_KERNEL(2)
REPLACE_KERNEL(4)
REPLACE_KERNEL(8)
REPLACE_KERNEL(16)
REPLACE_KERNEL(32)

static const weft_kernel replace_by_width[WEFT_WIDEST_ELEMENT + 1] = {
    [1] = replace_1, [2] = replace_2,   [4] = replace_4,
    [8] = replace_8, [16] = replace_16, [32] = replace_32};

static void fill_vector_kernels(int allowed) {
    weft_kernels_fill_baseline();
#ifdef __x86_64__
    __builtin_cpu_init();
    if (allowed == WEFT_VECTORS_BASELINE) return;
    if (__builtin_cpu_supports("avx2")) weft_kernels_fill_avx2();
    if (allowed == WEFT_VECTORS_AVX2) return;
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
        weft_kernels_fill_avx512();
#else
    (void)allowed;
#endif
}

void weft_kernels_select(void) {
    fill_vector_kernels(weft_settings.vector_instructions);
    for (int op = WEFT_LOGICAL_AND; op <= WEFT_LOGICAL_XOR; op++)
        weft_kernels[WEFT_BOOL][op] = weft_kernels[WEFT_UINT8][op];
    for (int op = WEFT_BIT_AND; op <= WEFT_BIT_XOR; op++)
        weft_kernels[WEFT_BYTE][op] = weft_kernels[WEFT_UINT8][op];
}

/* The priority puts this before the program's own constructors when it links statically. */
__attribute__((constructor(101))) static void fill_kernels(void) {
    for (int type = 0; type < WEFT_TYPES; type++) {
        weft_kernels[type][WEFT_REPLACE] = replace_by_width[weft_types[type].width];
        weft_kernels[type][WEFT_NO_OP] = keep;
    }
    weft_kernels_fill_scalar();
    weft_kernels_select();
}

weft_status weft_fail_kernel(const char *call, weft_type type, weft_op op) {
    if (type == WEFT_MIXED)
        return weft_fail(WEFT_ERR_TYPE, "%s: the layout's elements are not all of one type", call);
    if ((unsigned)type >= WEFT_TYPES)
        return weft_fail(WEFT_ERR_TYPE, "%s: %d is not a type", call, (int)type);
    if ((unsigned)op >= WEFT_OPS)
        return weft_fail(WEFT_ERR_OPERATION, "%s: %d is not an operation", call, (int)op);
    return weft_fail(WEFT_ERR_OPERATION, "%s: %s does not apply to %s", call, op_names[op],
                     weft_types[type].name);
}

weft_status weft_reduce_local(const void *source, void *target, size_t count, weft_type type,
                              weft_op op) {
    weft_kernel kernel = weft_kernel_for(type, op);
    if (!kernel) return weft_fail_kernel(__func__, type, op);
    if (count == 0 || op == WEFT_NO_OP) return WEFT_OK;
    if (!source || !target)
        return weft_fail(WEFT_ERR_ARGUMENT, "%s: the %s is null", __func__,
                         source ? "target" : "source");
    size_t extent = weft_types[type].extent;
    /* Where the arrays overlap in part, each element sees those before it. */
    uintptr_t from = (uintptr_t)source, to = (uintptr_t)target;
    bool overlaps = from != to && (from < to ? to - from : from - to) < count * extent;
    if (extent == weft_types[type].width && (!overlaps || op == WEFT_REPLACE))
        kernel(target, target, source, count);
    else
        for (size_t at = 0; at < count * extent; at += extent)
            kernel((char *)target + at, (char *)target + at, (const char *)source + at, 1);
    return WEFT_OK;
}

/* The kernels that vectorise. Included once per instruction set, with INSTRUCTIONS defined. */
#include "data/kernel_loop.h"

#define SIGNED int8_t
#define UNSIGNED uint8_t
#define NAME(op) op##_8
#include "data/integer_template.h"

#define SIGNED int16_t
#define UNSIGNED uint16_t
#define NAME(op) op##_16
#include "data/integer_template.h"

#define SIGNED int32_t
#define UNSIGNED uint32_t
#define NAME(op) op##_32
#include "data/integer_template.h"

#define SIGNED int64_t
#define UNSIGNED uint64_t
#define NAME(op) op##_64
#include "data/integer_template.h"

#define REAL float
#define NAME(op) op##_float
#include "data/floating_template.h"

#define REAL double
#define NAME(op) op##_double
#include "data/floating_template.h"

static void fill_vector_kernels(void) {
    fill_8(WEFT_INT8, true);
    fill_8(WEFT_UINT8, false);
    fill_16(WEFT_INT16, true);
    fill_16(WEFT_UINT16, false);
    fill_32(WEFT_INT32, true);
    fill_32(WEFT_UINT32, false);
    fill_64(WEFT_INT64, true);
    fill_64(WEFT_UINT64, false);
    fill_float(WEFT_FLOAT, WEFT_FLOAT_COMPLEX);
    fill_double(WEFT_DOUBLE, WEFT_DOUBLE_COMPLEX);
}

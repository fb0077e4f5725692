/* The kernels of the types that no instruction set has vectors for. */
#define INSTRUCTIONS
#include "data/elements.h"
#include "data/kernel_loop.h"

#define SIGNED __int128_t
#define UNSIGNED __uint128_t
#define NAME(op) op##_128
#include "data/integer_template.h"

#define REAL long double
#define NAME(op) op##_long_double
#include "data/floating_template.h"

#define REAL weft_float128
#define NAME(op) op##_float128
#include "data/floating_template.h"

#define PAIR weft_short_int
#define NAME(op) op##_short_int
#include "data/pair_template.h"

#define PAIR weft_int_int
#define NAME(op) op##_int_int
#include "data/pair_template.h"

#define PAIR weft_long_int
#define NAME(op) op##_long_int
#include "data/pair_template.h"

#define PAIR weft_float_int
#define NAME(op) op##_float_int
#include "data/pair_template.h"

#define PAIR weft_double_int
#define NAME(op) op##_double_int
#include "data/pair_template.h"

#define PAIR weft_long_double_int
#define NAME(op) op##_long_double_int
#include "data/pair_template.h"

#define PAIR weft_float_float
#define NAME(op) op##_float_float
#include "data/pair_template.h"

#define PAIR weft_double_double
#define NAME(op) op##_double_double
#include "data/pair_template.h"

void weft_kernels_fill_scalar(void) {
    fill_128(WEFT_INT128, true);
    fill_long_double(WEFT_LONG_DOUBLE, WEFT_LONG_DOUBLE_COMPLEX);
    fill_float128(WEFT_FLOAT128, WEFT_FLOAT128_COMPLEX);
    fill_short_int(WEFT_SHORT_INT);
    fill_int_int(WEFT_INT_INT);
    fill_long_int(WEFT_LONG_INT);
    fill_float_int(WEFT_FLOAT_INT);
    fill_double_int(WEFT_DOUBLE_INT);
    fill_long_double_int(WEFT_LONG_DOUBLE_INT);
    fill_float_float(WEFT_FLOAT_FLOAT);
    fill_double_double(WEFT_DOUBLE_DOUBLE);
}

/* The element types that C has no single name for. */
#ifndef WEFT_DATA_ELEMENTS_H
#define WEFT_DATA_ELEMENTS_H

#ifdef __SIZEOF_FLOAT128__
typedef __float128 weft_float128;
#else
typedef long double weft_float128;
#endif

#define WEFT_PAIR(value_type, index_type)                                                          \
    struct {                                                                                       \
        value_type value;                                                                          \
        index_type index;                                                                          \
    }

typedef WEFT_PAIR(short, int) weft_short_int;
typedef WEFT_PAIR(int, int) weft_int_int;
typedef WEFT_PAIR(long, int) weft_long_int;
typedef WEFT_PAIR(float, int) weft_float_int;
typedef WEFT_PAIR(double, int) weft_double_int;
typedef WEFT_PAIR(long double, int) weft_long_double_int;
typedef WEFT_PAIR(float, float) weft_float_float;
typedef WEFT_PAIR(double, double) weft_double_double;

#endif

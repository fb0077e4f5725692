#include "data/reference.h"

#include "data/random.h"

#include <string.h>

#ifdef __SIZEOF_FLOAT128__
typedef __float128 quad;
#else
typedef long double quad;
#endif

#define ONE(id, family, type) [id] = {family, sizeof(type), _Alignof(type), 1, {id}, {0}}
#define BOTH(first, second)                                                                        \
    struct {                                                                                       \
        first a;                                                                                   \
        second b;                                                                                  \
    }
#define TWO(id, family, first, first_id, second, second_id)                                        \
    [id] = {family, sizeof(BOTH(first, second)), _Alignof(BOTH(first, second)),                    \
            2,      {first_id, second_id},       {0, offsetof(BOTH(first, second), b)}}

const struct element elements[TYPES] = {
    ONE(WEFT_BYTE, RAW, char),
    ONE(WEFT_BOOL, TRUTH, bool),
    ONE(WEFT_INT8, SIGNED, int8_t),
    ONE(WEFT_UINT8, UNSIGNED, uint8_t),
    ONE(WEFT_INT16, SIGNED, int16_t),
    ONE(WEFT_UINT16, UNSIGNED, uint16_t),
    ONE(WEFT_INT32, SIGNED, int32_t),
    ONE(WEFT_UINT32, UNSIGNED, uint32_t),
    ONE(WEFT_INT64, SIGNED, int64_t),
    ONE(WEFT_UINT64, UNSIGNED, uint64_t),
    ONE(WEFT_INT128, SIGNED, __int128_t),
    ONE(WEFT_FLOAT, FLOATING, float),
    ONE(WEFT_DOUBLE, FLOATING, double),
    ONE(WEFT_LONG_DOUBLE, FLOATING, long double),
    ONE(WEFT_FLOAT128, FLOATING, quad),
    TWO(WEFT_FLOAT_COMPLEX, COMPLEX, float, WEFT_FLOAT, float, WEFT_FLOAT),
    TWO(WEFT_DOUBLE_COMPLEX, COMPLEX, double, WEFT_DOUBLE, double, WEFT_DOUBLE),
    TWO(WEFT_LONG_DOUBLE_COMPLEX, COMPLEX, long double, WEFT_LONG_DOUBLE, long double,
        WEFT_LONG_DOUBLE),
    TWO(WEFT_FLOAT128_COMPLEX, COMPLEX, quad, WEFT_FLOAT128, quad, WEFT_FLOAT128),
    TWO(WEFT_SHORT_INT, PAIR, short, WEFT_INT16, int, WEFT_INT32),
    TWO(WEFT_INT_INT, PAIR, int, WEFT_INT32, int, WEFT_INT32),
    TWO(WEFT_LONG_INT, PAIR, long, WEFT_INT64, int, WEFT_INT32),
    TWO(WEFT_FLOAT_INT, PAIR, float, WEFT_FLOAT, int, WEFT_INT32),
    TWO(WEFT_DOUBLE_INT, PAIR, double, WEFT_DOUBLE, int, WEFT_INT32),
    TWO(WEFT_LONG_DOUBLE_INT, PAIR, long double, WEFT_LONG_DOUBLE, int, WEFT_INT32),
    TWO(WEFT_FLOAT_FLOAT, PAIR, float, WEFT_FLOAT, float, WEFT_FLOAT),
    TWO(WEFT_DOUBLE_DOUBLE, PAIR, double, WEFT_DOUBLE, double, WEFT_DOUBLE),
};

bool reference_fits(weft_type type, weft_op op) {
    enum family family = elements[type].family;
    bool is_integer = family == SIGNED || family == UNSIGNED;
    bool is_real = is_integer || family == FLOATING;
    if (op <= WEFT_PRODUCT) return is_real || family == COMPLEX;
    if (op <= WEFT_MAX) return is_real;
    if (op <= WEFT_LOGICAL_XOR) return is_real || family == TRUTH;
    if (op <= WEFT_BIT_XOR) return is_integer || family == RAW;
    return op >= WEFT_REPLACE || family == PAIR;
}

static __int128_t load_integer(weft_type type, const void *from) {
    __uint128_t bits = 0;
    size_t spare = 128 - 8 * elements[type].extent;
    memcpy(&bits, from, elements[type].extent);
    return elements[type].family == SIGNED ? (__int128_t)(bits << spare) >> spare
                                           : (__int128_t)bits;
}

union real {
    float single;
    double twice;
    long double extended;
    quad quadruple;
};

static quad load_field(weft_type type, const void *element, size_t field) {
    const char *from = (const char *)element + elements[type].field_offsets[field];
    type = elements[type].field_types[field];
    if (elements[type].family != FLOATING) return (quad)load_integer(type, from);
    union real real;
    memcpy(&real, from, elements[type].extent);
    if (type == WEFT_FLOAT) return real.single;
    if (type == WEFT_DOUBLE) return real.twice;
    return type == WEFT_LONG_DOUBLE ? (quad)real.extended : real.quadruple;
}

static void store_field(weft_type type, void *element, size_t field, quad value) {
    char *to = (char *)element + elements[type].field_offsets[field];
    type = elements[type].field_types[field];
    union real real = {.quadruple = value};
    if (type == WEFT_FLOAT) real.single = (float)value;
    if (type == WEFT_DOUBLE) real.twice = (double)value;
    if (type == WEFT_LONG_DOUBLE) real.extended = (long double)value;
    if (elements[type].family == FLOATING)
        memcpy(to, &real, elements[type].extent);
    else
        memcpy(to, &(__int128_t){(__int128_t)value}, elements[type].extent);
}

static __uint128_t combine_integers(weft_op op, __int128_t a, __int128_t b) {
    const __uint128_t results[OPS] = {
        [WEFT_SUM] = (__uint128_t)a + (__uint128_t)b,
        [WEFT_PRODUCT] = (__uint128_t)a * (__uint128_t)b,
        [WEFT_MIN] = (__uint128_t)(a < b ? a : b),
        [WEFT_MAX] = (__uint128_t)(a > b ? a : b),
        [WEFT_LOGICAL_AND] = a && b,
        [WEFT_LOGICAL_OR] = a || b,
        [WEFT_LOGICAL_XOR] = !a != !b,
        [WEFT_BIT_AND] = (__uint128_t)(a & b),
        [WEFT_BIT_OR] = (__uint128_t)(a | b),
        [WEFT_BIT_XOR] = (__uint128_t)(a ^ b),
    };
    return results[op];
}

static quad combine_reals(weft_op op, quad a, quad b) {
    if (op == WEFT_SUM) return a + b;
    if (op == WEFT_PRODUCT) return a * b;
    if (op == WEFT_MIN) return a < b ? a : b;
    if (op == WEFT_MAX) return a > b ? a : b;
    return (quad)combine_integers(op, a != 0, b != 0);
}

static void combine_two_fields(weft_type type, weft_op op, void *target, const void *source) {
    quad a[2] = {load_field(type, target, 0), load_field(type, target, 1)};
    quad b[2] = {load_field(type, source, 0), load_field(type, source, 1)};
    quad result[2] = {a[0] + b[0], a[1] + b[1]};
    if (op == WEFT_PRODUCT) {
        result[0] = a[0] * b[0] - a[1] * b[1];
        result[1] = a[0] * b[1] + a[1] * b[0];
    } else if (op != WEFT_SUM) {
        result[0] = combine_reals(op == WEFT_MIN_LOCATION ? WEFT_MIN : WEFT_MAX, a[0], b[0]);
        result[1] = result[0] == a[0] ? a[1] : b[1];
        if (a[0] == b[0]) result[1] = combine_reals(WEFT_MIN, a[1], b[1]);
    }
    store_field(type, target, 0, result[0]);
    store_field(type, target, 1, result[1]);
}

void reference_apply(weft_type type, weft_op op, void *target, const void *source) {
    const struct element *element = &elements[type];
    if (op == WEFT_NO_OP) return;
    if (op == WEFT_REPLACE) {
        for (size_t i = 0; i < element->field_count; i++)
            memcpy((char *)target + element->field_offsets[i],
                   (const char *)source + element->field_offsets[i],
                   elements[element->field_types[i]].extent);
    } else if (element->field_count == 2) {
        combine_two_fields(type, op, target, source);
    } else if (element->family == FLOATING) {
        store_field(type, target, 0,
                    combine_reals(op, load_field(type, target, 0), load_field(type, source, 0)));
    } else {
        __uint128_t bits =
            combine_integers(op, load_integer(type, target), load_integer(type, source));
        memcpy(target, &bits, element->extent);
    }
}

bool reference_equal(weft_type type, const void *a, const void *b) {
    if (elements[type].family < FLOATING) return memcmp(a, b, elements[type].extent) == 0;
    for (size_t i = 0; i < elements[type].field_count; i++)
        if (load_field(type, a, i) != load_field(type, b, i)) return false;
    return true;
}

void reference_random(weft_type type, uint64_t *seed, void *element) {
    enum family family = elements[type].family;
    if (family == TRUTH) {
        store_field(type, element, 0, (int)random_below(seed, 2));
    } else if (family < FLOATING && random_below(seed, 2)) {
        uint64_t bits[2] = {random_next(seed)};
        bits[1] = random_next(seed);
        memcpy(element, bits, elements[type].extent);
    } else {
        for (size_t i = 0; i < elements[type].field_count; i++)
            store_field(type, element, i, (int)random_between(seed, -3, 3));
    }
}

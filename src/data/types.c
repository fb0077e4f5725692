/* The element types and their layouts. */
#include "data/elements.h"
#include "data/kernels.h"
#include "data/layout.h"

#define INTEGER(text, type)                                                                        \
    { text, sizeof(type), sizeof(type), _Alignof(type), true }
#define FLOATING(text, type)                                                                       \
    { text, sizeof(type), sizeof(type), _Alignof(type), false }
#define PAIR(text, type, index_type)                                                               \
    { text, offsetof(type, index) + sizeof(index_type), sizeof(type), _Alignof(type), false }

const struct weft_type_facts weft_types[WEFT_TYPES] = {
    [WEFT_BYTE] = INTEGER("WEFT_BYTE", char),
    [WEFT_BOOL] = INTEGER("WEFT_BOOL", bool),
    [WEFT_INT8] = INTEGER("WEFT_INT8", int8_t),
    [WEFT_UINT8] = INTEGER("WEFT_UINT8", uint8_t),
    [WEFT_INT16] = INTEGER("WEFT_INT16", int16_t),
    [WEFT_UINT16] = INTEGER("WEFT_UINT16", uint16_t),
    [WEFT_INT32] = INTEGER("WEFT_INT32", int32_t),
    [WEFT_UINT32] = INTEGER("WEFT_UINT32", uint32_t),
    [WEFT_INT64] = INTEGER("WEFT_INT64", int64_t),
    [WEFT_UINT64] = INTEGER("WEFT_UINT64", uint64_t),
    [WEFT_INT128] = INTEGER("WEFT_INT128", __int128_t),
    [WEFT_FLOAT] = FLOATING("WEFT_FLOAT", float),
    [WEFT_DOUBLE] = FLOATING("WEFT_DOUBLE", double),
    [WEFT_LONG_DOUBLE] = FLOATING("WEFT_LONG_DOUBLE", long double),
    [WEFT_FLOAT128] = FLOATING("WEFT_FLOAT128", weft_float128),
    [WEFT_FLOAT_COMPLEX] = FLOATING("WEFT_FLOAT_COMPLEX", float[2]),
    [WEFT_DOUBLE_COMPLEX] = FLOATING("WEFT_DOUBLE_COMPLEX", double[2]),
    [WEFT_LONG_DOUBLE_COMPLEX] = FLOATING("WEFT_LONG_DOUBLE_COMPLEX", long double[2]),
    [WEFT_FLOAT128_COMPLEX] = FLOATING("WEFT_FLOAT128_COMPLEX", weft_float128[2]),
    [WEFT_SHORT_INT] = PAIR("WEFT_SHORT_INT", weft_short_int, int),
    [WEFT_INT_INT] = PAIR("WEFT_INT_INT", weft_int_int, int),
    [WEFT_LONG_INT] = PAIR("WEFT_LONG_INT", weft_long_int, int),
    [WEFT_FLOAT_INT] = PAIR("WEFT_FLOAT_INT", weft_float_int, int),
    [WEFT_DOUBLE_INT] = PAIR("WEFT_DOUBLE_INT", weft_double_int, int),
    [WEFT_LONG_DOUBLE_INT] = PAIR("WEFT_LONG_DOUBLE_INT", weft_long_double_int, int),
    [WEFT_FLOAT_FLOAT] = PAIR("WEFT_FLOAT_FLOAT", weft_float_float, float),
    [WEFT_DOUBLE_DOUBLE] = PAIR("WEFT_DOUBLE_DOUBLE", weft_double_double, double),
};

static struct weft_part whole_parts[WEFT_TYPES];
static struct weft_pattern whole_patterns[WEFT_TYPES];
static weft_layout layouts[WEFT_TYPES];

/* The one type with a hole between its fields. */
static struct weft_part short_int_parts[] = {
    {.count = 1, .block = sizeof(short)},
    {.offset = offsetof(weft_short_int, index), .count = 1, .block = sizeof(int)},
};
static const struct weft_pattern short_int_fields = {
    .bytes = sizeof(short) + sizeof(int), .levels = 1, .part_count = 2, .parts = short_int_parts};

/* The priority puts this before the program's own constructors when it links statically. */
__attribute__((constructor(101))) static void describe_types(void) {
    for (weft_type type = 0; (unsigned)type < WEFT_TYPES; type++) {
        const struct weft_type_facts *facts = &weft_types[type];
        struct weft_pattern *whole = &whole_patterns[type];
        whole_parts[type] = (struct weft_part){.count = 1, .block = facts->width};
        *whole = (struct weft_pattern){
            .bytes = facts->width, .levels = 1, .part_count = 1, .parts = &whole_parts[type]};
        const struct weft_pattern *fields = type == WEFT_SHORT_INT ? &short_int_fields : whole;
        layouts[type] = (weft_layout){
            .info = {.size = fields->bytes,
                     .extent = facts->extent,
                     .data_extent = facts->width,
                     .element_count = 1,
                     .type = type,
                     .contiguous = fields->bytes == facts->extent},
            .patterns = {[WEFT_BY_BYTE] = fields, [WEFT_BY_ELEMENT] = whole},
            .alignment = facts->alignment,
        };
    }
}

const weft_layout *weft_layout_of(weft_type type) {
    return (unsigned)type < WEFT_TYPES ? &layouts[type] : NULL;
}

#include "base/parse.h"

#include "base/bytes.h"

#include <inttypes.h>
#include <stdio.h>

__extension__ typedef unsigned __int128 wide;

/* Lists of units start with the largest and end with a factor of 0. */
struct unit {
    uint64_t factor;
    const char *spellings[4]; /* the first is the one that is printed */
};

static const struct unit size_units[] = {
    {1ULL << 40, {"T", "TB", "TiB"}},
    {1ULL << 30, {"G", "GB", "GiB"}},
    {1ULL << 20, {"M", "MB", "MiB"}},
    {1ULL << 10, {"K", "KB", "KiB"}},
    {1, {"", "B"}},
    {0},
};

static const struct unit time_units[] = {
    {3600000000000, {"h"}},
    {60000000000, {"min", "m"}},
    {1000000000, {"s", "sec"}},
    {1000000, {"ms"}},
    {1000, {"us", "\u00b5s"}},
    {1, {"ns"}},
    {0},
};

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static int lower(char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; }

static const char *skip_spaces(const char *text) { return text + strspn(text, " \t\r\n"); }

bool weft_parse_word(const char *text, const char *word) {
    for (text = skip_spaces(text); *word; text++, word++)
        if (lower(*text) != lower(*word)) return false;
    return !*skip_spaces(text);
}

bool weft_parse_bool(const char *text, bool *value) {
    static const char *const pairs[][2] = {{"no", "yes"}, {"n", "y"},    {"false", "true"},
                                           {"f", "t"},    {"off", "on"}, {"0", "1"}};
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        bool yes = weft_parse_word(text, pairs[i][1]);
        if (!yes && !weft_parse_word(text, pairs[i][0])) continue;
        *value = yes;
        return true;
    }
    return false;
}

/* Returns what follows the digits, or null if there are none or too many. */
static const char *read_digits(const char *text, uint64_t *value) {
    if (!is_digit(*text)) return NULL;
    for (*value = 0; is_digit(*text); text++)
        if (__builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, *text - '0', value))
            return NULL;
    return text;
}

bool weft_parse_integer(const char *text, int64_t min, int64_t max, int64_t *value) {
    text = skip_spaces(text);
    int sign = *text == '-' ? -1 : 1;
    uint64_t magnitude;
    int64_t number;
    text = read_digits(text + (*text == '-' || *text == '+'), &magnitude);
    if (!text || *skip_spaces(text) || __builtin_mul_overflow(magnitude, sign, &number))
        return false;
    if (number < min || number > max) return false;
    *value = number;
    return true;
}

static uint64_t factor_of(const char *text, const struct unit *units) {
    for (; units->factor; units++)
        for (const char *const *spelling = units->spellings; *spelling; spelling++)
            if (weft_parse_word(text, *spelling)) return units->factor;
    return 0;
}

static bool parse_quantity(const char *text, const struct unit *units, uint64_t *value) {
    enum { MAX_DECIMALS = 18 };
    uint64_t whole;
    uint64_t fraction = 0;
    uint64_t scale = 1;
    text = read_digits(skip_spaces(text), &whole);
    if (text && *text == '.') {
        const char *decimals = text + 1;
        text = read_digits(decimals, &fraction);
        if (!text || text - decimals > MAX_DECIMALS) return false;
        for (; decimals < text; decimals++) scale *= 10;
    }
    if (!text) return false;
    uint64_t factor = whole == 0 && !*skip_spaces(text) ? 1 : factor_of(text, units);
    if (factor == 0 || (factor == 1 && fraction > 0)) return false;
    wide total = (wide)whole * factor + (wide)fraction * factor / scale;
    if (total > UINT64_MAX) return false;
    *value = (uint64_t)total;
    return true;
}

bool weft_parse_size(const char *text, uint64_t *value) {
    return parse_quantity(text, size_units, value);
}

bool weft_parse_time(const char *text, uint64_t *value) {
    return parse_quantity(text, time_units, value);
}

static const char *format_quantity(uint64_t value, const struct unit *unit, char *text) {
    while (value % unit->factor != 0) unit++;
    snprintf(text, WEFT_NUMBER_SIZE, "%" PRIu64 "%s", value / unit->factor,
             value ? unit->spellings[0] : "");
    return text;
}

const char *weft_format_size(uint64_t bytes, char text[WEFT_NUMBER_SIZE]) {
    return format_quantity(bytes, size_units, text);
}

const char *weft_format_time(uint64_t nanoseconds, char text[WEFT_NUMBER_SIZE]) {
    return format_quantity(nanoseconds, time_units, text);
}

unsigned weft_edit_distance(const char *a, const char *b) {
    enum { LONGEST = 63 };
    size_t a_length = strnlen(a, LONGEST);
    size_t b_length = strnlen(b, LONGEST);
    size_t row[LONGEST + 1];
    for (size_t j = 0; j <= b_length; j++) row[j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t diagonal = row[0];
        row[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            size_t replaced = diagonal + (lower(a[i - 1]) != lower(b[j - 1]));
            diagonal = row[j];
            row[j] = weft_min(replaced, weft_min(row[j], row[j - 1]) + 1);
        }
    }
    return (unsigned)row[b_length];
}

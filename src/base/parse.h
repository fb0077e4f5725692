/* Values as users write them. Case, surrounding spaces and the locale do not matter. A parser
 * returns false for anything else, overflow included, and then leaves `value` alone. */
#ifndef WEFT_BASE_PARSE_H
#define WEFT_BASE_PARSE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* yes, y, true, t, on, 1; no, n, false, f, off, 0. */
bool weft_parse_bool(const char *text, bool *value);

/* Decimal, from `min` to `max`. */
bool weft_parse_integer(const char *text, int64_t min, int64_t max, int64_t *value);

/* Bytes: "4096", "64K", "1.5 MiB". K, M, G and T are powers of 1024. */
bool weft_parse_size(const char *text, uint64_t *value);

/* Nanoseconds: "200us", "1.5s", in ns, us, ms, s, min or h. Only 0 needs no unit. */
bool weft_parse_time(const char *text, uint64_t *value);

/* Whether `text` is this word. */
bool weft_parse_word(const char *text, const char *word);

/* Each writes what its parser reads back exactly, and returns `text`. */
enum { WEFT_NUMBER_SIZE = 32 };
const char *weft_format_size(uint64_t bytes, char text[WEFT_NUMBER_SIZE]);
const char *weft_format_time(uint64_t nanoseconds, char text[WEFT_NUMBER_SIZE]);

/* Insertions, deletions and replacements between the first 63 characters of two names. */
unsigned weft_edit_distance(const char *a, const char *b);

#endif

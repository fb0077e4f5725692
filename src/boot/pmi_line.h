/* The lines of PMI-1: "cmd=NAME key=value ...\n". Pure functions, used by both ends. */
#ifndef WEFT_BOOT_PMI_LINE_H
#define WEFT_BOOT_PMI_LINE_H

#include <stdbool.h>
#include <stddef.h>

enum {
    WEFT_PMI_GATHER_MAX = 2048, /* bytes per rank in weftrun's own cmd=weft_allgather */
    WEFT_PMI_LINE_MAX = 2 * WEFT_PMI_GATHER_MAX + 512,
    WEFT_PMI_FIELDS_MAX = 16
};

struct weft_pmi_line {
    const char *command;
    size_t count;
    struct {
        const char *key;
        const char *value;
    } fields[WEFT_PMI_FIELDS_MAX];
};

/* Splits one line, with or without its newline, in place. Words without "=" are skipped. Returns
 * false if the line does not begin with "cmd=" or has too many fields. */
bool weft_pmi_parse(char *text, struct weft_pmi_line *line);

/* Null if the line has no such field. */
const char *weft_pmi_field(const struct weft_pmi_line *line, const char *key);

/* False if the field is missing, or is not a decimal number from `low` to `high`. */
bool weft_pmi_number(const struct weft_pmi_line *line, const char *key, long low, long high,
                     long *number);

/* The same for text, which may be null. */
bool weft_parse_decimal(const char *text, long low, long high, long *number);

/* Writes 2 * size digits and a terminator. */
void weft_hex_encode(const void *bytes, size_t size, char *text);

/* False unless `text` is exactly 2 * size hexadecimal digits. */
bool weft_hex_decode(const char *text, void *bytes, size_t size);

#endif

#include "boot/pmi_line.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

bool weft_pmi_parse(char *text, struct weft_pmi_line *line) {
    static const char spaces[] = " \t\r\n";
    line->command = NULL;
    line->count = 0;
    char *rest = NULL;
    char *word = strtok_r(text, spaces, &rest);
    if (!word || strncmp(word, "cmd=", 4) != 0) return false;
    line->command = word + 4;
    while ((word = strtok_r(NULL, spaces, &rest))) {
        char *equals = strchr(word, '=');
        if (!equals) continue;
        if (line->count == WEFT_PMI_FIELDS_MAX) return false;
        *equals = '\0';
        line->fields[line->count].key = word;
        line->fields[line->count++].value = equals + 1;
    }
    return true;
}

const char *weft_pmi_field(const struct weft_pmi_line *line, const char *key) {
    for (size_t i = 0; i < line->count; i++)
        if (strcmp(line->fields[i].key, key) == 0) return line->fields[i].value;
    return NULL;
}

bool weft_pmi_number(const struct weft_pmi_line *line, const char *key, long low, long high,
                     long *number) {
    return weft_parse_decimal(weft_pmi_field(line, key), low, high, number);
}

bool weft_parse_decimal(const char *text, long low, long high, long *number) {
    if (!text) return false;
    char *end = NULL;
    errno = 0;
    long value = strtol(text, &end, 10);
    if (end == text || *end || errno || value < low || value > high) return false;
    *number = value;
    return true;
}

void weft_hex_encode(const void *bytes, size_t size, char *text) {
    static const char digits[] = "0123456789abcdef";
    const unsigned char *from = bytes;
    for (size_t i = 0; i < size; i++) {
        *text++ = digits[from[i] >> 4];
        *text++ = digits[from[i] & 15];
    }
    *text = '\0';
}

static int digit_value(char digit) {
    if (digit >= '0' && digit <= '9') return digit - '0';
    if (digit >= 'a' && digit <= 'f') return digit - 'a' + 10;
    if (digit >= 'A' && digit <= 'F') return digit - 'A' + 10;
    return -1;
}

bool weft_hex_decode(const char *text, void *bytes, size_t size) {
    if (strlen(text) != 2 * size) return false;
    unsigned char *to = bytes;
    for (size_t i = 0; i < size; i++) {
        int high = digit_value(text[2 * i]);
        int low = digit_value(text[2 * i + 1]);
        if (high < 0 || low < 0) return false;
        to[i] = (unsigned char)(high << 4 | low);
    }
    return true;
}

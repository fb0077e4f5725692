/* One setting's value, from text and to text. */
#include "base/settings_table.h"

#include "base/allocate.h"
#include "base/parse.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool read_number(enum weft_setting_kind kind, const char *text, uint64_t *value) {
    if (kind == WEFT_SETTING_SIZE) return weft_parse_size(text, value);
    if (kind == WEFT_SETTING_TIME) return weft_parse_time(text, value);
    int64_t count;
    if (!weft_parse_integer(text, 0, INT64_MAX, &count)) return false;
    *value = (uint64_t)count;
    return true;
}

static bool parse_number(const struct weft_setting *setting, const char *text, uint64_t *field) {
    uint64_t value;
    uint64_t min;
    uint64_t max;
    if (!read_number(setting->kind, text, &value) ||
        !read_number(setting->kind, setting->min, &min) ||
        !read_number(setting->kind, setting->max, &max) || value < min || value > max)
        return false;
    *field = value;
    return true;
}

static bool parse_choice(const struct weft_choice *choice, const char *text, int *field) {
    while (choice->word && !weft_parse_word(text, choice->word)) choice++;
    if (choice->word) *field = choice->value;
    return choice->word;
}

static bool parse_rank(const char *text, int *field) {
    int64_t rank = -1;
    if (!weft_parse_word(text, "none") && !weft_parse_integer(text, 0, INT_MAX, &rank))
        return false;
    *field = (int)rank;
    return true;
}

static bool parse_text(const char *text, char field[WEFT_SETTING_TEXT_SIZE]) {
    static const char spaces[] = " \t\r\n";
    text += strspn(text, spaces);
    size_t length = strlen(text);
    while (length > 0 && strchr(spaces, text[length - 1])) length--;
    if (length >= WEFT_SETTING_TEXT_SIZE) return false;
    memcpy(field, text, length);
    field[length] = '\0';
    return true;
}

static bool parse_ports(const char *text, struct weft_port_range *field) {
    int64_t low = 0;
    int64_t high = 0;
    if (!weft_parse_word(text, "any")) {
        char first[WEFT_NUMBER_SIZE] = "";
        size_t length = strcspn(text, "-:");
        if (length >= sizeof first) return false;
        memcpy(first, text, length);
        if (!weft_parse_integer(first, 1, UINT16_MAX, &low) ||
            !weft_parse_integer(text[length] ? text + length + 1 : first, low, UINT16_MAX, &high))
            return false;
    }
    *field = (struct weft_port_range){(uint16_t)low, (uint16_t)high};
    return true;
}

bool weft_setting_parse_into(const struct weft_setting *setting, const char *text,
                             union weft_setting_value *value) {
    switch (setting->kind) {
    case WEFT_SETTING_BOOL:
        return weft_parse_bool(text, &value->flag);
    case WEFT_SETTING_CHOICE:
        return parse_choice(setting->choices, text, &value->integer);
    case WEFT_SETTING_RANK:
        return parse_rank(text, &value->integer);
    case WEFT_SETTING_TEXT:
        return parse_text(text, value->text);
    case WEFT_SETTING_PORTS:
        return parse_ports(text, &value->ports);
    default:
        return parse_number(setting, text, &value->amount);
    }
}

/* Of any kind but text. */
static size_t field_size(enum weft_setting_kind kind) {
    if (kind == WEFT_SETTING_BOOL) return sizeof(bool);
    if (kind == WEFT_SETTING_PORTS) return sizeof(struct weft_port_range);
    if (kind == WEFT_SETTING_CHOICE || kind == WEFT_SETTING_RANK) return sizeof(int);
    return sizeof(uint64_t);
}

static void store_text(const struct weft_setting *setting, const char *text) {
    static char *copies[WEFT_MAX_SETTINGS];
    char **copy = &copies[setting - weft_setting_table];
    size_t size = strlen(text) + 1;
    free(*copy);
    *copy = memcpy(weft_allocate_or_die(size, setting->name), text, size);
    *(const char **)setting->field = *copy;
}

bool weft_setting_parse(const struct weft_setting *setting, const char *text) {
    union weft_setting_value value;
    if (!weft_setting_parse_into(setting, text, &value)) return false;
    if (setting->kind == WEFT_SETTING_TEXT) {
        store_text(setting, value.text);
    } else {
        memcpy(setting->field, &value, field_size(setting->kind));
    }
    return true;
}

void weft_setting_fetch(const struct weft_setting *setting, union weft_setting_value *value) {
    if (setting->kind == WEFT_SETTING_TEXT) {
        weft_setting_format(setting, setting->field, value->text, sizeof value->text);
    } else {
        memcpy(value, setting->field, field_size(setting->kind));
    }
}

static const char *word_of(const struct weft_choice *choice, int value) {
    while (choice->word && choice->value != value) choice++;
    return choice->word ? choice->word : "unknown";
}

static const char *as_text(const struct weft_setting *setting, const void *field,
                           char buffer[WEFT_NUMBER_SIZE]) {
    const struct weft_port_range *ports = field;
    switch (setting->kind) {
    case WEFT_SETTING_BOOL:
        return *(const unsigned char *)field ? "yes" : "no";
    case WEFT_SETTING_SIZE:
        return weft_format_size(*(const uint64_t *)field, buffer);
    case WEFT_SETTING_TIME:
        return weft_format_time(*(const uint64_t *)field, buffer);
    case WEFT_SETTING_CHOICE:
        return word_of(setting->choices, *(const int *)field);
    case WEFT_SETTING_TEXT:
        return *(const char *const *)field;
    case WEFT_SETTING_RANK:
        snprintf(buffer, WEFT_NUMBER_SIZE, "%d", *(const int *)field);
        return *(const int *)field < 0 ? "none" : buffer;
    case WEFT_SETTING_PORTS:
        snprintf(buffer, WEFT_NUMBER_SIZE, "%d-%d", ports->low, ports->high);
        return ports->low ? buffer : "any";
    default:
        snprintf(buffer, WEFT_NUMBER_SIZE, "%" PRIu64, *(const uint64_t *)field);
        return buffer;
    }
}

void weft_setting_format(const struct weft_setting *setting, const void *field, char *text,
                         size_t size) {
    char buffer[WEFT_NUMBER_SIZE];
    snprintf(text, size, "%s", as_text(setting, field, buffer));
}

static void list_choices(const struct weft_choice *choices, char *text, size_t size) {
    size_t length = 0;
    for (const struct weft_choice *choice = choices; choice->word && length < size; choice++) {
        const char *joint = choice == choices ? "" : choice[1].word ? ", " : " or ";
        length += (size_t)snprintf(text + length, size - length, "%s%s", joint, choice->word);
    }
}

void weft_setting_allowed(const struct weft_setting *setting, char *text, size_t size) {
    static const char *const phrases[] = {
        [WEFT_SETTING_BOOL] = "yes or no",
        [WEFT_SETTING_COUNT] = "a whole number",
        [WEFT_SETTING_SIZE] = "a size",
        [WEFT_SETTING_TIME] = "a time with its unit",
        [WEFT_SETTING_RANK] = "a rank or none",
        [WEFT_SETTING_TEXT] = "text of up to 1023 bytes",
        [WEFT_SETTING_PORTS] = "any, a port, or a range such as 50000-50100",
    };
    if (setting->choices) {
        list_choices(setting->choices, text, size);
    } else if (setting->min) {
        snprintf(text, size, "%s from %s to %s", phrases[setting->kind], setting->min,
                 setting->max);
    } else {
        snprintf(text, size, "%s", phrases[setting->kind]);
    }
}

/* The table of settings, for the code that parses, lists and documents them. */
#ifndef WEFT_BASE_SETTINGS_TABLE_H
#define WEFT_BASE_SETTINGS_TABLE_H

#include "base/settings.h"

/* Each with the type of its field. */
enum weft_setting_kind {
    WEFT_SETTING_BOOL,   /* bool */
    WEFT_SETTING_COUNT,  /* uint64_t */
    WEFT_SETTING_SIZE,   /* uint64_t */
    WEFT_SETTING_TIME,   /* uint64_t */
    WEFT_SETTING_CHOICE, /* int */
    WEFT_SETTING_RANK,   /* int */
    WEFT_SETTING_TEXT,   /* const char * */
    WEFT_SETTING_PORTS   /* struct weft_port_range */
};

struct weft_choice {
    const char *word;
    int value;
};

struct weft_setting {
    const char *name;
    void *field;
    enum weft_setting_kind kind;
    const char *preset;                /* the default, as a user would write it */
    const char *min;                   /* of a count, a size or a time */
    const char *max;                   /* likewise */
    const struct weft_choice *choices; /* ends with a null word */
    bool must_agree;
    const char *help;
    const char *group; /* set on the first row of each */
};

enum { WEFT_MAX_SETTINGS = 64, WEFT_SETTING_TEXT_SIZE = 1024 };

extern const struct weft_setting weft_setting_table[];
extern const size_t weft_setting_count;

/* Stores a value in the setting's field, or returns false if it is not allowed. */
bool weft_setting_parse(const struct weft_setting *setting, const char *text);

/* Writes the value at `field`, which has the setting's type, as a user would. */
void weft_setting_format(const struct weft_setting *setting, const void *field, char *text,
                         size_t size);

/* Writes what is allowed, such as "a size from 128K to 1G". */
void weft_setting_allowed(const struct weft_setting *setting, char *text, size_t size);

const struct weft_setting *weft_setting_nearest(const char *name);

#endif

/* The table of settings, for the code that parses, lists and documents them. */
#ifndef WEFT_BASE_SETTINGS_TABLE_H
#define WEFT_BASE_SETTINGS_TABLE_H

#include "base/settings.h"
#include "weft/settings.h"

struct weft_setting {
    const char *name;
    void *field; /* see union weft_setting_value; for text, a const char * */
    enum weft_setting_kind kind;
    const char *preset;                /* the default, as a user would write it */
    const char *min;                   /* of a count, a size or a time */
    const char *max;                   /* likewise */
    const struct weft_choice *choices; /* ends with a null word */
    bool must_agree;
    const char *help;
    const char *group; /* set on the first row of each */
};

/* A value outside weft_settings. */
union weft_setting_value {
    bool flag;
    uint64_t amount; /* a count, a size or a time */
    int integer;     /* a choice or a rank */
    struct weft_port_range ports;
    char text[WEFT_SETTING_TEXT_SIZE];
};

enum { WEFT_MAX_SETTINGS = 64 };

extern const struct weft_setting weft_setting_table[];
extern const size_t weft_setting_count;

/* Stores a value in the setting's field, or returns false if it is not allowed. */
bool weft_setting_parse(const struct weft_setting *setting, const char *text);

/* The same into `value`, leaving the field alone. */
bool weft_setting_parse_into(const struct weft_setting *setting, const char *text,
                             union weft_setting_value *value);

/* These take empty text for the default, and a failure says what is allowed. The first also notes
 * whether the setting was given. */
weft_status weft_setting_store(const struct weft_setting *setting, const char *text);
weft_status weft_setting_evaluate(const struct weft_setting *setting, const char *text,
                                  union weft_setting_value *value);

/* Copies the value in the setting's field. */
void weft_setting_fetch(const struct weft_setting *setting, union weft_setting_value *value);

/* Writes the value at `field`, which has the setting's type, as a user would. */
void weft_setting_format(const struct weft_setting *setting, const void *field, char *text,
                         size_t size);

/* Writes what is allowed, such as "a size from 128K to 1G". */
void weft_setting_allowed(const struct weft_setting *setting, char *text, size_t size);

const struct weft_setting *weft_setting_nearest(const char *name);

#endif

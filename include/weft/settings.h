/* The WEFT_* settings of this rank, by the names of their variables. These calls work at any time
 * and from any thread. */
#ifndef WEFT_SETTINGS_H
#define WEFT_SETTINGS_H

#include "common.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Each with what its value is as a number. */
typedef enum weft_setting_kind {
    WEFT_SETTING_BOOL,   /* 0 or 1 */
    WEFT_SETTING_COUNT,  /* itself */
    WEFT_SETTING_SIZE,   /* bytes */
    WEFT_SETTING_TIME,   /* nanoseconds */
    WEFT_SETTING_CHOICE, /* the value of a choice */
    WEFT_SETTING_RANK,   /* a rank, or -1 for none */
    WEFT_SETTING_TEXT,   /* not a number */
    WEFT_SETTING_PORTS   /* not a number */
} weft_setting_kind;

/* Room for any value as text, with its null byte. */
enum { WEFT_SETTING_TEXT_SIZE = 1024 };

typedef struct weft_choice {
    const char *word;
    int value;
} weft_choice;

/* What it points to lasts as long as the library. */
typedef struct weft_setting_info {
    size_t struct_size;
    weft_setting_kind kind;
    bool must_agree;  /* all ranks need the same value */
    bool is_writable; /* weft_init has not been called */
    const char *group;
    const char *help;
    const char *default_value;
    const weft_choice *choices; /* of a choice; ends with a null word, and may have synonyms */
} weft_setting_info;

/* Null past the last setting. Names stay the same between releases; indices may not. */
WEFT_API const char *weft_setting_name(size_t index);

/* Set info->struct_size first. */
WEFT_API weft_status weft_setting_describe(const char *name, weft_setting_info *info);

/* The value in force, or before weft_init the one that it would find. Text is as a user would
 * write it. */
WEFT_API weft_status weft_setting_read(const char *name, char *text, size_t size);
WEFT_API weft_status weft_setting_read_number(const char *name, int64_t *number);

/* Replaces what the environment says; empty text stands for the default. A value that is not
 * allowed fails with WEFT_ERR_SETTING, and from weft_init on any value with WEFT_ERR_STATE. */
WEFT_API weft_status weft_setting_write(const char *name, const char *text);
WEFT_API weft_status weft_setting_write_number(const char *name, int64_t number);

#ifdef __cplusplus
}
#endif

#endif

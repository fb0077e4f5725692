/* The settings as a whole: loading them, and comparing them between ranks. */
#include "base/settings.h"

#include "base/error.h"
#include "base/log.h"
#include "base/parse.h"
#include "base/settings_table.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { DIGEST_VALUES = sizeof(struct weft_settings_digest) / sizeof(uint64_t) };

struct weft_settings weft_settings;

static bool given[WEFT_MAX_SETTINGS];

/* Early, so that the defaults hold in a program's own constructors too. */
__attribute__((constructor(101))) static void set_defaults(void) {
    for (size_t i = 0; i < weft_setting_count; i++) {
        weft_setting_parse(&weft_setting_table[i], weft_setting_table[i].preset);
        given[i] = false;
    }
}

/* The setting that "NAME=value" names, or null. */
static const struct weft_setting *find(const char *entry) {
    for (size_t i = 0; i < weft_setting_count; i++) {
        size_t length = strlen(weft_setting_table[i].name);
        if (strncmp(entry, weft_setting_table[i].name, length) == 0 && entry[length] == '=')
            return &weft_setting_table[i];
    }
    return NULL;
}

static weft_status refuse(const struct weft_setting *setting, const char *value) {
    enum { SHOWN = 80 };
    char allowed[WEFT_DETAIL_SIZE];
    weft_setting_allowed(setting, allowed, sizeof allowed);
    return weft_fail(WEFT_ERR_SETTING, "%s is \"%.*s%s\", but must be %s", setting->name, SHOWN,
                     value, strlen(value) > SHOWN ? "..." : "", allowed);
}

weft_status weft_setting_evaluate(const struct weft_setting *setting, const char *text,
                                  union weft_setting_value *value) {
    if (weft_parse_word(text, "")) text = setting->preset;
    return weft_setting_parse_into(setting, text, value) ? WEFT_OK : refuse(setting, text);
}

weft_status weft_setting_store(const struct weft_setting *setting, const char *text) {
    bool is_given = !weft_parse_word(text, "");
    if (!weft_setting_parse(setting, is_given ? text : setting->preset))
        return refuse(setting, text);
    given[setting - weft_setting_table] = is_given;
    return WEFT_OK;
}

weft_status weft_settings_load_from(char *const *environment) {
    set_defaults();
    for (; environment && *environment; environment++) {
        const struct weft_setting *setting = find(*environment);
        if (!setting) continue;
        weft_status status = weft_setting_store(setting, strchr(*environment, '=') + 1);
        if (status != WEFT_OK) return status;
    }
    return WEFT_OK;
}

weft_status weft_settings_load(void) { return weft_settings_load_from(environ); }

bool weft_setting_given(const void *field) {
    for (size_t i = 0; i < weft_setting_count; i++)
        if (weft_setting_table[i].field == field) return given[i];
    return false;
}

const struct weft_setting *weft_setting_nearest(const char *name) {
    const struct weft_setting *nearest = weft_setting_table;
    for (size_t i = 1; i < weft_setting_count; i++)
        if (weft_edit_distance(name, weft_setting_table[i].name) <
            weft_edit_distance(name, nearest->name))
            nearest = &weft_setting_table[i];
    return nearest;
}

void weft_settings_warn_unknown(void) {
    static const char prefix[] = "WEFT_";
    for (char **entry = environ; entry && *entry; entry++) {
        if (strncmp(*entry, prefix, strlen(prefix)) != 0 || find(*entry)) continue;
        char name[128];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(*entry, "="), *entry);
        weft_log(WEFT_LOG_WARNING, "%s is not a setting and is ignored; did you mean %s?", name,
                 weft_setting_nearest(name)->name);
    }
}

/* The setting at this place in a digest, or null. */
static const struct weft_setting *agreed(size_t place) {
    for (size_t i = 0; i < weft_setting_count; i++)
        if (weft_setting_table[i].must_agree && place-- == 0) return &weft_setting_table[i];
    return NULL;
}

static uint64_t hash_of(const char *text) {
    uint64_t hash = 0;
    while (*text) hash = (hash + (unsigned char)*text++) * 0x9e3779b97f4a7c15u;
    return hash;
}

void weft_settings_digest(struct weft_settings_digest *digest) {
    *digest = (struct weft_settings_digest){0};
    for (size_t i = 0; i < DIGEST_VALUES && agreed(i); i++) {
        union weft_setting_value value = {.amount = 0};
        weft_setting_fetch(agreed(i), &value);
        digest->values[i] =
            agreed(i)->kind == WEFT_SETTING_TEXT ? hash_of(value.text) : value.amount;
    }
}

weft_status weft_settings_compare(int rank_a, const struct weft_settings_digest *a, int rank_b,
                                  const struct weft_settings_digest *b) {
    for (size_t i = 0; i < DIGEST_VALUES; i++) {
        if (a->values[i] == b->values[i] || !agreed(i)) continue;
        if (agreed(i)->kind == WEFT_SETTING_TEXT)
            return weft_fail(WEFT_ERR_MISMATCH,
                             "%s must be the same on all ranks, but differs on ranks %d and %d",
                             agreed(i)->name, rank_a, rank_b);
        char text_a[WEFT_NUMBER_SIZE];
        char text_b[WEFT_NUMBER_SIZE];
        weft_setting_format(agreed(i), &a->values[i], text_a, sizeof text_a);
        weft_setting_format(agreed(i), &b->values[i], text_b, sizeof text_b);
        return weft_fail(WEFT_ERR_MISMATCH,
                         "%s must be the same on all ranks, but is %s on rank %d and %s on rank %d",
                         agreed(i)->name, text_a, rank_a, text_b, rank_b);
    }
    return WEFT_OK;
}

/* The calls of weft/settings.h. Until start-up they leave weft_settings alone, since other calls
 * read it without a lock, and keep what is written as text. */
#include "base/allocate.h"
#include "base/error.h"
#include "base/settings_table.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct {
    pthread_mutex_t lock;
    bool is_settled;
    char *written[WEFT_MAX_SETTINGS];
} by_program = {.lock = PTHREAD_MUTEX_INITIALIZER};

weft_status weft_settings_settle(unsigned network_depth) {
    pthread_mutex_lock(&by_program.lock);
    weft_status status = weft_settings_load();
    for (size_t i = 0; i < weft_setting_count && status == WEFT_OK; i++)
        if (by_program.written[i])
            status = weft_setting_store(&weft_setting_table[i], by_program.written[i]);
    if (network_depth && !weft_setting_given(&weft_settings.network_depth))
        weft_settings.network_depth = network_depth;
    by_program.is_settled = true;
    pthread_mutex_unlock(&by_program.lock);
    return status;
}

/* Null after a failure with WEFT_ERR_ARGUMENT. */
static const struct weft_setting *find(const char *call, const char *name, const void *value) {
    if (!name || !value) {
        weft_fail(WEFT_ERR_ARGUMENT, "%s: the name or the value is null", call);
        return NULL;
    }
    for (size_t i = 0; i < weft_setting_count; i++)
        if (strcmp(name, weft_setting_table[i].name) == 0) return &weft_setting_table[i];
    weft_fail(WEFT_ERR_ARGUMENT, "%s: there is no setting \"%s\"; did you mean %s?", call, name,
              weft_setting_nearest(name)->name);
    return NULL;
}

static const struct weft_setting *find_number(const char *call, const char *name,
                                              const void *value) {
    const struct weft_setting *setting = find(call, name, value);
    if (!setting || (setting->kind != WEFT_SETTING_TEXT && setting->kind != WEFT_SETTING_PORTS))
        return setting;
    weft_fail(WEFT_ERR_ARGUMENT, "%s: %s is not a number", call, name);
    return NULL;
}

const char *weft_setting_name(size_t index) {
    return index < weft_setting_count ? weft_setting_table[index].name : NULL;
}

weft_status weft_setting_describe(const char *name, weft_setting_info *info) {
    const struct weft_setting *setting = find(__func__, name, info);
    if (!setting) return WEFT_ERR_ARGUMENT;
    if (info->struct_size < sizeof *info)
        return weft_fail(WEFT_ERR_ARGUMENT, "%s: struct_size is %zu; set it to the struct's sizeof",
                         __func__, info->struct_size);
    const struct weft_setting *first_of_group = setting;
    while (!first_of_group->group) first_of_group--;
    pthread_mutex_lock(&by_program.lock);
    bool is_writable = !by_program.is_settled;
    pthread_mutex_unlock(&by_program.lock);
    *info = (weft_setting_info){.struct_size = info->struct_size,
                                .kind = setting->kind,
                                .must_agree = setting->must_agree,
                                .is_writable = is_writable,
                                .group = first_of_group->group,
                                .help = setting->help,
                                .default_value = setting->preset,
                                .choices = setting->choices};
    return WEFT_OK;
}

static weft_status read_value(const struct weft_setting *setting, union weft_setting_value *value) {
    weft_status status = WEFT_OK;
    pthread_mutex_lock(&by_program.lock);
    if (by_program.is_settled) {
        weft_setting_fetch(setting, value);
    } else {
        const char *text = by_program.written[setting - weft_setting_table];
        if (!text) text = getenv(setting->name);
        status = weft_setting_evaluate(setting, text ? text : "", value);
    }
    pthread_mutex_unlock(&by_program.lock);
    return status;
}

weft_status weft_setting_read(const char *name, char *text, size_t size) {
    const struct weft_setting *setting = find(__func__, name, text);
    if (!setting) return WEFT_ERR_ARGUMENT;
    union weft_setting_value value;
    weft_status status = read_value(setting, &value);
    if (status != WEFT_OK) return status;
    char formatted[WEFT_SETTING_TEXT_SIZE];
    const char *whole = value.text;
    if (setting->kind != WEFT_SETTING_TEXT) {
        weft_setting_format(setting, &value, formatted, sizeof formatted);
        whole = formatted;
    }
    if ((size_t)snprintf(text, size, "%s", whole) < size) return WEFT_OK;
    return weft_fail(WEFT_ERR_TRUNCATED, "%s: the value of %s needs %zu bytes, but has %zu",
                     __func__, name, strlen(whole) + 1, size);
}

weft_status weft_setting_read_number(const char *name, int64_t *number) {
    const struct weft_setting *setting = find_number(__func__, name, number);
    if (!setting) return WEFT_ERR_ARGUMENT;
    union weft_setting_value value;
    weft_status status = read_value(setting, &value);
    if (status != WEFT_OK) return status;
    if (setting->kind == WEFT_SETTING_BOOL) {
        *number = value.flag;
    } else if (setting->kind == WEFT_SETTING_CHOICE || setting->kind == WEFT_SETTING_RANK) {
        *number = value.integer;
    } else {
        *number = (int64_t)value.amount;
    }
    return WEFT_OK;
}

static weft_status write_text(const struct weft_setting *setting, const char *text) {
    union weft_setting_value unused;
    pthread_mutex_lock(&by_program.lock);
    weft_status status =
        by_program.is_settled
            ? weft_fail(WEFT_ERR_STATE, "%s cannot be changed once Weft has started", setting->name)
            : weft_setting_evaluate(setting, text, &unused);
    if (status == WEFT_OK) {
        char **written = &by_program.written[setting - weft_setting_table];
        free(*written);
        size_t size = strlen(text) + 1;
        *written = memcpy(weft_allocate_or_die(size, setting->name), text, size);
    }
    pthread_mutex_unlock(&by_program.lock);
    return status;
}

weft_status weft_setting_write(const char *name, const char *text) {
    const struct weft_setting *setting = find(__func__, name, text);
    return setting ? write_text(setting, text) : WEFT_ERR_ARGUMENT;
}

weft_status weft_setting_write_number(const char *name, int64_t number) {
    const struct weft_setting *setting = find_number(__func__, name, &number);
    if (!setting) return WEFT_ERR_ARGUMENT;
    if (setting->kind == WEFT_SETTING_RANK && number == -1) return write_text(setting, "none");
    for (const weft_choice *choice = setting->choices; choice && choice->word; choice++)
        if (choice->value == number) return write_text(setting, choice->word);
    char text[sizeof "-9223372036854775808ns"];
    snprintf(text, sizeof text, "%" PRId64 "%s", number,
             setting->kind == WEFT_SETTING_TIME ? "ns" : "");
    return write_text(setting, text);
}

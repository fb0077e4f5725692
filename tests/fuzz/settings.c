/* A value for the setting that the first byte picks. One that is accepted must read back from the
 * way that it is shown, and a refusal must name the setting. */
#include "base/settings_table.h"
#include "fuzz.h"

static void require_reads_back(const struct weft_setting *setting) {
    char shown[WEFT_SETTING_TEXT_SIZE], again[WEFT_SETTING_TEXT_SIZE];
    weft_setting_format(setting, setting->field, shown, sizeof shown);
    REQUIRE(weft_setting_parse(setting, shown));
    weft_setting_format(setting, setting->field, again, sizeof again);
    REQUIRE(strcmp(shown, again) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    struct input input = {bytes, size};
    const struct weft_setting *setting =
        &weft_setting_table[take_below(&input, (unsigned)weft_setting_count)];
    char *value = take_text(&input, '\0');
    char *environment[2] = {NULL, NULL};
    REQUIRE(asprintf(&environment[0], "%s=%s", setting->name, value) > 0);
    if (weft_settings_load_from(environment) != WEFT_OK) {
        REQUIRE(strstr(weft_error_detail(), setting->name) != NULL);
    } else if (weft_setting_given(setting->field)) {
        require_reads_back(setting);
    }
    /* The search for a misspelt name is slow, so only an input with a second text gets it. */
    if (input.left > 0) REQUIRE(weft_setting_nearest(value) != NULL);
    free(environment[0]);
    free(value);
    return 0;
}

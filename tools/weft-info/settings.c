/* The settings table, for a terminal and as the manual's page. */
#include "base/settings_table.h"
#include "sections.h"
#include "weft/counters.h"

#include <stdio.h>

static const char introduction[] =
    "# Settings\n"
    "\n"
    "Settings are environment variables, read once at start-up. `weftrun` passes them to every\n"
    "rank, and `weft-info` shows their values. This page is the output of `weft-info --markdown`.\n"
    "\n"
    "```\n"
    "WEFT_NETWORK_DEPTH=64 WEFT_SPIN_TIME=1ms weftrun -n 4 ./app\n"
    "```\n"
    "\n"
    "| Kind | How to write it |\n"
    "|---|---|\n"
    "| yes or no | `yes`, `y`, `true`, `t`, `on`, `1`; `no`, `n`, `false`, `f`, `off`, `0` |\n"
    "| size | `4096`, `64K`, `1.5MiB`. K, M, G and T are powers of 1024 |\n"
    "| time | `200us`, `1.5s`, in ns, us, ms, s, min or h. Only `0` needs no unit |\n"
    "\n"
    "Surrounding spaces do not matter, nor does case outside free text. An empty value means the\n"
    "default. A bad value stops start-up. An unknown `WEFT_*` name gets one warning per job, with\n"
    "the nearest real name.";

static const char agreement[] = " Must be the same on all ranks.";

static const char *or_unset(const char *text) { return *text ? text : "unset"; }

void print_settings(void) {
    for (size_t i = 0; i < weft_setting_count; i++) {
        const struct weft_setting *setting = &weft_setting_table[i];
        char text[WEFT_SETTING_TEXT_SIZE];
        if (setting->group) printf("\nSettings: %s\n", setting->group);
        weft_setting_format(setting, setting->field, text, sizeof text);
        printf("  %s=%s (%sdefault %s)\n", setting->name, text,
               weft_setting_given(setting->field) ? "set; " : "", or_unset(setting->preset));
        printf("      %s%s\n", setting->help, setting->must_agree ? agreement : "");
    }
}

static void print_counters_table(void) {
    puts(
        "\n## Counters\n\n"
        "`weft_counter_read` reads these for one rank, and `WEFT_REPORT_COUNTERS=yes` prints them\n"
        "for the job.\n\n| Name | Meaning |\n|---|---|");
    for (size_t i = 0; i < weft_counter_count(); i++)
        printf("| `%s` | %s |\n", weft_counter_name(i), weft_counter_description(i));
}

void print_settings_page(void) {
    puts(introduction);
    for (size_t i = 0; i < weft_setting_count; i++) {
        const struct weft_setting *setting = &weft_setting_table[i];
        char allowed[WEFT_SETTING_TEXT_SIZE];
        if (setting->group)
            printf("\n## %s\n\n| Name | Default | Allowed | Meaning |\n|---|---|---|---|\n",
                   setting->group);
        weft_setting_allowed(setting, allowed, sizeof allowed);
        printf("| `%s` | %s | %s | %s%s |\n", setting->name, or_unset(setting->preset), allowed,
               setting->help, setting->must_agree ? agreement : "");
    }
    print_counters_table();
}

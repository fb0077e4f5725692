#include "report/run.h"

#include "base/settings_table.h"
#include "support.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define FIELD(type, member, kind)                                                                  \
    { #member, kind, offsetof(struct type, member), sizeof((struct type *)0)->member }

const struct field result_fields[] = {
    FIELD(result, test, FIELD_TEXT),
    FIELD(result, transport, FIELD_TEXT),
    FIELD(result, window, FIELD_TEXT),
    FIELD(result, bytes, FIELD_COUNT),
    FIELD(result, ranks, FIELD_COUNT),
    FIELD(result, threads, FIELD_COUNT),
    FIELD(result, samples, FIELD_COUNT),
    FIELD(result, operations_per_sample, FIELD_COUNT),
    FIELD(result, median_us, FIELD_REAL),
    FIELD(result, p99_us, FIELD_REAL),
    FIELD(result, operations_per_s, FIELD_REAL),
    FIELD(result, bytes_per_s, FIELD_REAL),
    FIELD(result, frames_sent, FIELD_REAL),
    FIELD(result, frames_received, FIELD_REAL),
    FIELD(result, floor, FIELD_TEXT),
    FIELD(result, floor_us, FIELD_REAL),
    FIELD(result, floor_bytes_per_s, FIELD_REAL),
    FIELD(result, extra, FIELD_TEXT),
    FIELD(result, extra_value, FIELD_REAL),
    {0},
};

const struct field run_fields[] = {
    FIELD(run, weft_version, FIELD_TEXT), FIELD(run, date, FIELD_TEXT),
    FIELD(run, host, FIELD_TEXT),         FIELD(run, processor, FIELD_TEXT),
    FIELD(run, settings, FIELD_TEXT),     FIELD(run, ranks, FIELD_COUNT),
    FIELD(run, nodes, FIELD_COUNT),       {0},
};

const char *const format_names[FORMATS] = {"table", "csv", "json", "html"};

static void describe_processor(struct run *run) {
    strcpy(run->processor, "unknown processor");
    FILE *file = fopen("/proc/cpuinfo", "re");
    if (!file) return;
    char line[256];
    while (fgets(line, sizeof line, file))
        if (sscanf(line, "model name : %127[^\n]", run->processor) == 1) break;
    fclose(file);
}

static void describe_settings(struct run *run) {
    for (size_t i = 0; i < weft_setting_count; i++) {
        const struct weft_setting *setting = &weft_setting_table[i];
        if (!weft_setting_given(setting->field)) continue;
        char value[WEFT_SETTING_TEXT_SIZE];
        weft_setting_format(setting, setting->field, value, sizeof value);
        size_t used = strlen(run->settings);
        snprintf(run->settings + used, sizeof run->settings - used, "%s%s=%s", used ? " " : "",
                 setting->name, value);
    }
}

void run_describe(struct run *run) {
    time_t now = time(NULL);
    struct tm parts;
    strftime(run->date, sizeof run->date, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &parts));
    snprintf(run->weft_version, sizeof run->weft_version, "%s", weft_version());
    gethostname(run->host, sizeof run->host - 1);
    describe_processor(run);
    describe_settings(run);
    run->ranks = (uint64_t)weft_size();
    run->nodes = (uint64_t)weft_node_count();
}

void run_add(struct run *run, const struct result *result) {
    struct result *grown = realloc(run->results, (run->count + 1) * sizeof *result);
    if (!grown) die("no memory for %zu results", run->count + 1);
    run->results = grown;
    run->results[run->count++] = *result;
}

bool same_series(const struct result *a, const struct result *b) {
    return strcmp(a->test, b->test) == 0 && strcmp(a->transport, b->transport) == 0 &&
           strcmp(a->window, b->window) == 0 && a->ranks == b->ranks && a->threads == b->threads;
}

enum format format_of_file(const char *path) {
    const char *dot = strrchr(path, '.');
    if (!dot) return FORMATS;
    if (strcasecmp(dot, ".txt") == 0) return FORMAT_TABLE;
    enum format format = FORMAT_CSV;
    while (format < FORMATS && strcasecmp(dot + 1, format_names[format]) != 0) format++;
    return format;
}

void run_write(FILE *out, const struct run *run, enum format format) {
    if (format == FORMAT_CSV) write_csv(out, run);
    if (format == FORMAT_JSON) write_json(out, run);
    if (format == FORMAT_HTML) write_html(out, run);
    if (format != FORMAT_TABLE) return;
    write_table_head(out, run);
    for (size_t i = 0; i < run->count; i++) write_table_row(out, &run->results[i]);
}

void run_save(const char *path, const struct run *run) {
    FILE *out = fopen(path, "we");
    if (out) run_write(out, run, format_of_file(path));
    if (!out || ferror(out) || fclose(out) != 0) die("cannot write %s: %s", path, strerror(errno));
}

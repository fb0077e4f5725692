/* Tables for a terminal: one run, and two runs side by side. */
#include "base/parse.h"
#include "report/run.h"

#include <inttypes.h>
#include <math.h>

const char *format_figure(double value, char text[FIGURE_SIZE]) {
    int decimals = value >= 100 ? 0 : value >= 10 ? 1 : value >= 1 ? 2 : value >= 0.1 ? 3 : 4;
    snprintf(text, FIGURE_SIZE, value > 0 ? "%.*f" : "-", decimals, value);
    return text;
}

static void write_description(FILE *out, const char *label, const struct run *run) {
    fprintf(out, "# %sWeft %s, %" PRIu64 " ranks on %" PRIu64 " node%s, %s, %s\n", label,
            run->weft_version, run->ranks, run->nodes, run->nodes == 1 ? "" : "s", run->processor,
            run->date);
    if (*run->settings) fprintf(out, "# %s%s\n", label, run->settings);
}

static void write_case_head(FILE *out) {
    fprintf(out, "%-15s %-15s %-9s %5s %7s", "test", "transport", "window", "ranks", "bytes");
}

static void write_case(FILE *out, const struct result *result) {
    char ranks[48], bytes[WEFT_NUMBER_SIZE];
    snprintf(ranks, sizeof ranks, result->threads > 1 ? "%" PRIu64 "x%" PRIu64 : "%" PRIu64,
             result->ranks, result->threads);
    fprintf(out, "%-15s %-15s %-9s %5s %7s", result->test, result->transport,
            *result->window ? result->window : "-", ranks, weft_format_size(result->bytes, bytes));
}

static void write_figure(FILE *out, double value) {
    char text[FIGURE_SIZE];
    fprintf(out, " %9s", format_figure(value, text));
}

void write_table_head(FILE *out, const struct run *run) {
    write_description(out, "", run);
    write_case_head(out);
    fprintf(out, " %9s %9s %9s %9s %9s\n", "median us", "p99 us", "Mop/s", "MB/s", "floor us");
}

void write_table_row(FILE *out, const struct result *result) {
    write_case(out, result);
    write_figure(out, result->median_us);
    write_figure(out, result->p99_us);
    write_figure(out, result->operations_per_s / 1e6);
    write_figure(out, result->bytes_per_s / 1e6);
    write_figure(out, result->floor_us);
    if (*result->floor) fprintf(out, " %s", result->floor);
    if (*result->extra) fprintf(out, "  %s %.2f", result->extra, result->extra_value);
    fputc('\n', out);
}

static const struct result *find_match(const struct run *run, const struct result *wanted) {
    for (size_t i = 0; i < run->count; i++)
        if (same_series(&run->results[i], wanted) && run->results[i].bytes == wanted->bytes)
            return &run->results[i];
    return NULL;
}

static double ratio(double before, double after) { return after > 0 ? before / after : 0; }

static void write_pair(FILE *out, const struct result *before, const struct result *after) {
    static const struct result absent;
    write_case(out, before ? before : after);
    if (!before) before = &absent;
    if (!after) after = &absent;
    write_figure(out, before->median_us);
    write_figure(out, after->median_us);
    write_figure(out, ratio(before->median_us, after->median_us));
    write_figure(out, ratio(before->p99_us, after->p99_us));
    write_figure(out, ratio(before->floor_us, after->floor_us));
    fputc('\n', out);
}

void write_comparison(FILE *out, const struct run *before, const struct run *after) {
    write_description(out, "before: ", before);
    write_description(out, "after: ", after);
    write_case_head(out);
    fprintf(out, " %9s %9s %9s %9s %9s\n", "before us", "after us", "speed-up", "of p99",
            "of floor");
    double sum_of_logs = 0;
    size_t shared = 0;
    for (size_t i = 0; i < before->count; i++) {
        const struct result *old = &before->results[i], *new = find_match(after, old);
        write_pair(out, old, new);
        if (!new || ratio(old->median_us, new->median_us) <= 0) continue;
        sum_of_logs += log(old->median_us / new->median_us);
        shared++;
    }
    for (size_t i = 0; i < after->count; i++)
        if (!find_match(before, &after->results[i])) write_pair(out, NULL, &after->results[i]);
    if (shared)
        fprintf(out, "# speed-up %.2f, the geometric mean of %zu\n",
                exp(sum_of_logs / (double)shared), shared);
    else
        fputs("# the runs have no measurement in common\n", out);
}

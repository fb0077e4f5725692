/* A report in one file, with no script and nothing to fetch. */
#include "base/parse.h"
#include "bench/test.h"
#include "report/plot.h"

#include <inttypes.h>
#include <string.h>

static const char head[] =
    "<!DOCTYPE html>\n<html lang='en'>\n<meta charset='utf-8'>\n"
    "<meta name='viewport' content='width=device-width, initial-scale=1'>\n"
    "<title>weft-perf report</title>\n<style>\n"
    ":root { color-scheme: light dark }\n"
    "body { font: 15px/1.45 system-ui, sans-serif; max-width: 1120px; margin: auto; "
    "padding: 1em }\n"
    "h2 { margin: 1.6em 0 0; padding-top: .6em; border-top: 1px solid #8885 }\n"
    "p { margin: .4em 0 } nav a, .legend span { margin-right: 1em; display: inline-block }\n"
    "svg { width: 540px; max-width: 100% } svg text { font-size: 12px; fill: currentColor }\n"
    "svg .title { font-size: 14px; font-weight: 600 } .grid { stroke: #8884 }\n"
    "polyline { fill: none; stroke: currentColor; stroke-width: 2 }\n"
    "polyline.floor { stroke-width: 1; stroke-dasharray: 4 3 } circle { fill: currentColor }\n"
    ".c0 { color: #1f77c9 } .c1 { color: #d95f02 } .c2 { color: #1b9e77 } .c3 { color: #c9378a }\n"
    ".c4 { color: #7d6bd0 } .c5 { color: #a6761d } .c6 { color: #1aa3b8 } .c7 { color: #777 }\n"
    "details { overflow-x: auto } summary { cursor: pointer }\n"
    "table { border-collapse: collapse; font-variant-numeric: tabular-nums }\n"
    "th, td { padding: .15em .7em; text-align: right; white-space: nowrap }\n"
    "th { border-bottom: 1px solid #8888 } tr:nth-child(even) { background: #8881 }\n"
    "tr > :first-child, tr > :nth-last-child(-n+2) { text-align: left }\n"
    "</style>\n<h1>weft-perf report</h1>\n";

static void write_text(FILE *out, const char *before, const char *text, const char *after) {
    fputs(before, out);
    for (; *text; text++) fprintf(out, strchr("<>&'\"", *text) ? "&#%d;" : "%c", *text);
    fputs(after, out);
}

static void write_series_name(FILE *out, const struct result *result) {
    write_text(out, "", result->transport, "");
    if (*result->window) write_text(out, ", ", result->window, " window");
    if (result->ranks != 2) fprintf(out, ", %" PRIu64 " ranks", result->ranks);
    if (result->threads > 1) fprintf(out, ", %" PRIu64 " threads each", result->threads);
}

static void write_row(FILE *out, const struct result *result) {
    char size[WEFT_NUMBER_SIZE], text[FIGURE_SIZE];
    const double figures[] = {result->median_us, result->p99_us, result->operations_per_s / 1e6,
                              result->bytes_per_s / 1e6, result->floor_us};
    fputs("<tr><td>", out);
    write_series_name(out, result);
    fprintf(out, "<td>%s", weft_format_size(result->bytes, size));
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        fprintf(out, "<td>%s", format_figure(figures[i], text));
    write_text(out, "<td>", result->floor, "<td>");
    if (*result->extra) fprintf(out, "%.2f", result->extra_value);
    fputc('\n', out);
}

static void write_plots(FILE *out, const struct result *results, size_t count) {
    write_plot(out, PLOT_LATENCY, results, count);
    write_plot(out, PLOT_BANDWIDTH, results, count);
    fputs("<p class='legend'>", out);
    for (size_t first = 0, series = 0; first < count; first = series_end(results, count, first)) {
        fprintf(out, "<span><b class='c%zu'>●</b> ", series++ % PLOT_COLORS);
        write_series_name(out, &results[first]);
        fputs("</span>", out);
    }
    fputs("<span>dashed: the floor</span></p>\n", out);
}

static void write_test(FILE *out, const struct result *results, size_t count) {
    const struct test *test = find_test(results->test);
    bool has_sizes = series_end(results, count, 0) > 1;
    write_text(out, "<h2 id='", results->test, "'>");
    write_text(out, "", results->test, "</h2>\n");
    if (test) write_text(out, "<p>", test->summary, "</p>\n");
    if (has_sizes) write_plots(out, results, count);
    fprintf(out, "<details%s><summary>Figures</summary><table>\n", count <= 8 ? " open" : "");
    write_text(out,
               "<tr><th>case<th>bytes<th>median µs<th>p99 µs<th>Mop/s<th>MB/s<th>floor µs"
               "<th>floor<th>",
               results->extra, "\n");
    for (size_t i = 0; i < count; i++) write_row(out, &results[i]);
    fputs("</table></details>\n", out);
}

static size_t test_end(const struct run *run, size_t first) {
    size_t end = first + 1;
    while (end < run->count && strcmp(run->results[end].test, run->results[first].test) == 0) end++;
    return end;
}

void write_html(FILE *out, const struct run *run) {
    fputs(head, out);
    write_text(out, "<p>Weft ", run->weft_version, ", ");
    fprintf(out, "%" PRIu64 " ranks on %" PRIu64 " node%s", run->ranks, run->nodes,
            run->nodes == 1 ? "" : "s");
    write_text(out, ", ", run->date, "</p>\n");
    write_text(out, "<p>", run->host, ": ");
    write_text(out, "", run->processor, "</p>\n");
    write_text(out, "<p>Settings: ", *run->settings ? run->settings : "the defaults", "</p>\n");
    fputs("<nav>", out);
    for (size_t first = 0; first < run->count; first = test_end(run, first)) {
        write_text(out, "<a href='#", run->results[first].test, "'>");
        write_text(out, "", run->results[first].test, "</a>");
    }
    fputs("</nav>\n", out);
    for (size_t first = 0; first < run->count; first = test_end(run, first))
        write_test(out, &run->results[first], test_end(run, first) - first);
    fputs("</html>\n", out);
}

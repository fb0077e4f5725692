#include "report/plot.h"

#include "base/parse.h"

#include <math.h>

enum { WIDTH = 540, HEIGHT = 300, LEFT = 64, RIGHT = 520, TOP = 30, BOTTOM = 256 };

struct canvas {
    FILE *out;
    enum plot plot;
    double min_x, max_x; /* as powers of 2 */
    double min_y, max_y; /* as powers of 10 */
};

size_t series_end(const struct result *results, size_t count, size_t first) {
    size_t end = first + 1;
    while (end < count && same_series(&results[first], &results[end])) end++;
    return end;
}

/* Zero where there is nothing to draw. */
static double value_of(const struct canvas *canvas, const struct result *result, bool is_floor) {
    if (result->bytes == 0) return 0;
    if (canvas->plot == PLOT_LATENCY) return is_floor ? result->floor_us : result->median_us;
    return (is_floor ? result->floor_bytes_per_s : result->bytes_per_s) / 1e6;
}

static void fit(struct canvas *canvas, const struct result *result, bool is_floor) {
    double value = value_of(canvas, result, is_floor), x = log2((double)result->bytes);
    if (value <= 0) return;
    canvas->min_x = fmin(canvas->min_x, floor(x));
    canvas->max_x = fmax(canvas->max_x, ceil(x));
    canvas->min_y = fmin(canvas->min_y, floor(log10(value)));
    canvas->max_y = fmax(canvas->max_y, floor(log10(value)) + 1);
}

static double place_x(const struct canvas *canvas, double power) {
    return LEFT + (RIGHT - LEFT) * (power - canvas->min_x) / (canvas->max_x - canvas->min_x);
}

static double place_y(const struct canvas *canvas, double power) {
    return BOTTOM - (BOTTOM - TOP) * (power - canvas->min_y) / (canvas->max_y - canvas->min_y);
}

static void write_axes(const struct canvas *canvas) {
    int stride = (int)(canvas->max_x - canvas->min_x) / 10 + 1;
    for (int power = (int)canvas->min_x; power <= canvas->max_x && power < 64; power += stride) {
        char size[WEFT_NUMBER_SIZE];
        double x = place_x(canvas, power);
        fprintf(canvas->out,
                "<path class='grid' d='M%.1f %dV%d'/>"
                "<text x='%.1f' y='%d' text-anchor='middle'>%s</text>\n",
                x, TOP, BOTTOM, x, BOTTOM + 17, weft_format_size(UINT64_C(1) << power, size));
    }
    for (int power = (int)canvas->min_y; power <= canvas->max_y; power++) {
        double y = place_y(canvas, power);
        fprintf(canvas->out,
                "<path class='grid' d='M%d %.1fH%d'/>"
                "<text x='%d' y='%.1f' text-anchor='end'>%.*f</text>\n",
                LEFT, y, RIGHT, LEFT - 7, y + 4, power < 0 ? -power : 0, pow(10, power));
    }
    fprintf(canvas->out, "<text x='%d' y='%d' text-anchor='middle'>bytes</text>\n",
            (LEFT + RIGHT) / 2, HEIGHT - 8);
}

static void write_line(const struct canvas *canvas, const struct result *results, size_t count,
                       bool is_floor) {
    fprintf(canvas->out, "<polyline%s points='", is_floor ? " class='floor'" : "");
    for (size_t i = 0; i < count; i++) {
        double value = value_of(canvas, &results[i], is_floor);
        if (value > 0)
            fprintf(canvas->out, "%.1f,%.1f ", place_x(canvas, log2((double)results[i].bytes)),
                    place_y(canvas, log10(value)));
    }
    fputs("'/>\n", canvas->out);
}

static void write_point(const struct canvas *canvas, const struct result *result) {
    char size[WEFT_NUMBER_SIZE], figure[FIGURE_SIZE];
    double value = value_of(canvas, result, false);
    if (value <= 0) return;
    fprintf(canvas->out, "<circle cx='%.1f' cy='%.1f' r='3'><title>%s: %s</title></circle>\n",
            place_x(canvas, log2((double)result->bytes)), place_y(canvas, log10(value)),
            weft_format_size(result->bytes, size), format_figure(value, figure));
}

void write_plot(FILE *out, enum plot plot, const struct result *results, size_t count) {
    struct canvas canvas = {out, plot, INFINITY, -INFINITY, INFINITY, -INFINITY};
    for (size_t i = 0; i < count; i++) {
        fit(&canvas, &results[i], false);
        fit(&canvas, &results[i], true);
    }
    if (canvas.min_x >= canvas.max_x) return;

    const char *title = plot == PLOT_LATENCY ? "Latency: median µs" : "Bandwidth: MB/s";
    fprintf(out, "<svg viewBox='0 0 %d %d' role='img' aria-label='%s'>\n", WIDTH, HEIGHT, title);
    fprintf(out, "<text class='title' x='%d' y='17'>%s</text>\n", LEFT, title);
    write_axes(&canvas);
    for (size_t first = 0, end, series = 0; first < count; first = end, series++) {
        end = series_end(results, count, first);
        fprintf(out, "<g class='c%zu'>\n", series % PLOT_COLORS);
        write_line(&canvas, results + first, end - first, true);
        write_line(&canvas, results + first, end - first, false);
        for (size_t i = first; i < end; i++) write_point(&canvas, &results[i]);
        fputs("</g>\n", out);
    }
    fputs("</svg>\n", out);
}

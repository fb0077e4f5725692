/* Plots of a figure against the size, as SVG with logarithmic axes. */
#ifndef PERF_REPORT_PLOT_H
#define PERF_REPORT_PLOT_H

#include "report/run.h"

enum plot { PLOT_LATENCY, PLOT_BANDWIDTH };
enum { PLOT_COLORS = 8 };

/* Series are runs of neighbouring results. Returns where the one that begins at `first` ends. */
size_t series_end(const struct result *results, size_t count, size_t first);

/* Series n has the CSS class "cN", with N = n modulo PLOT_COLORS. Writes nothing unless the
 * results cover a range of sizes. */
void write_plot(FILE *out, enum plot plot, const struct result *results, size_t count);

#endif

/* Finding the settings that suit the machines at hand. */
#ifndef PERF_TUNE_H
#define PERF_TUNE_H

#include "options.h"

/* Collective. Returns false, having set `error`, if an operand is not a setting that it tunes. */
bool tune(struct options *options);

/* A value's times against the default's, as fractions. The noise is the wider of their spreads,
 * and never under 3%. */
struct verdict {
    double gain;
    double noise;
};

struct verdict judge(double *default_times, double *times, size_t rounds);

#endif

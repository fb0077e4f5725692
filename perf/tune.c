#include "tune.h"

#include "base/parse.h"
#include "base/settings_table.h"
#include "sweep.h"
#include "trial.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_VALUES = 5 };

static const double MIN_NOISE = 0.03;

/* Each trial measures several cases, so it gives each a part of --time. */
static const double TIME_SHARE = 0.2;

static const struct knob {
    const char *setting;
    const char *values[MAX_VALUES]; /* the first is null, for the default */
    const char *transport;          /* the only one that it affects, or null */
    const char *workload[5];
} knobs[] = {
    {"WEFT_FRAGMENT_SIZE",
     {NULL, "4K", "8K", "16K", "64K"},
     NULL,
     {"put-rate", "accumulate-rate", "--sizes=8,256", "--window=created"}},
    {"WEFT_DIRECT_THRESHOLD",
     {NULL, "16K", "64K", "256K", "1M"},
     "fabric",
     {"put", "get", "--sizes=16K:512K"}},
    {"WEFT_SINGLE_COPY_THRESHOLD",
     {NULL, "2K", "8K", "32K", "128K"},
     "shm",
     {"put", "put-rate", "get-rate", "--sizes=2K,8K,32K,64K", "--window=created"}},
    {"WEFT_EAGER_THRESHOLD", {NULL, "4K", "16K", "64K", "256K"}, NULL, {"send", "--sizes=8K:256K"}},
    {"WEFT_SPIN_TIME",
     {NULL, "0", "20us", "200us", "2ms"},
     NULL,
     {"am", "lock-put", "barrier", "--sizes=8,64K"}},
};

struct verdict judge(double *default_times, double *times, size_t rounds) {
    double usual = quantile(default_times, rounds, 0.5), tried = quantile(times, rounds, 0.5);
    double spread = fmax((default_times[rounds - 1] - default_times[0]) / usual,
                         (times[rounds - 1] - times[0]) / tried);
    return (struct verdict){.gain = usual / tried - 1, .noise = fmax(MIN_NOISE, spread)};
}

static const char *default_of(const struct knob *knob) {
    return weft_setting_nearest(knob->setting)->preset;
}

static bool is_tried(const struct knob *knob, size_t value) {
    return value == 0 || strcmp(knob->values[value], default_of(knob)) != 0;
}

/* The value for --transport, "" for both, or null if the job has no pair that the knob affects. */
static const char *transport_for(const struct knob *knob, const struct options *options) {
    bool shm = options->on_node && weft_node_count() < weft_size();
    bool fabric = options->across_nodes && weft_node_count() > 1;
    if (knob->transport && strcmp(knob->transport, "shm") == 0) fabric = false;
    if (knob->transport && strcmp(knob->transport, "fabric") == 0) shm = false;
    return shm && fabric ? "" : shm ? "shm" : fabric ? "fabric" : NULL;
}

/* On rank 0, the geometric mean of the workload's median times. */
static double time_trial(const struct knob *knob, size_t value, const struct options *options) {
    char time[48], transport[32];
    const char *arguments[16] = {"weft-perf", "--no-floor", "--quiet", time};
    size_t count = 4;
    snprintf(time, sizeof time, "--time=%.0fus", ceil(options->seconds * TIME_SHARE * 1e6));
    snprintf(transport, sizeof transport, "--transport=%s", transport_for(knob, options));
    if (*transport_for(knob, options)) arguments[count++] = transport;
    memcpy(&arguments[count], knob->workload, sizeof knob->workload);

    struct run run = {0};
    double mean_log = 0;
    run_trial(knob->setting, knob->values[value], arguments, &run);
    for (size_t i = 0; i < run.count; i++)
        mean_log += log(run.results[i].median_us) / (double)run.count;
    free(run.results);
    return exp(mean_log);
}

/* Everything but the export lines is a comment, so that a shell can read the output. */
static void advise(const struct knob *knob, double times[MAX_VALUES][MAX_ROUNDS], size_t rounds) {
    char figure[FIGURE_SIZE];
    size_t best = 0;
    double best_gain = 0;
    printf("#\n# %-26s %9s %7s %7s\n", knob->setting, "time us", "gain", "noise");
    printf("#   default, %-15s %9s\n", default_of(knob),
           format_figure(quantile(times[0], rounds, 0.5), figure));
    for (size_t value = 1; value < MAX_VALUES; value++) {
        if (!is_tried(knob, value)) continue;
        struct verdict verdict = judge(times[0], times[value], rounds);
        printf("#   %-24s %9s %+6.0f%% %6.0f%%\n", knob->values[value],
               format_figure(quantile(times[value], rounds, 0.5), figure), 100 * verdict.gain,
               100 * verdict.noise);
        if (verdict.gain <= verdict.noise || verdict.gain <= best_gain) continue;
        best = value;
        best_gain = verdict.gain;
    }
    if (best)
        printf("export %s=%s  # %.0f%% faster than the default\n", knob->setting,
               knob->values[best], 100 * best_gain);
    else
        printf("# Keep the default: no gain is above the noise.\n");
    fflush(stdout);
}

/* The values take turns, so that a slow spell of the machine hits them all. */
static void tune_knob(const struct knob *knob, const struct options *options,
                      struct progress *progress, size_t *done) {
    double times[MAX_VALUES][MAX_ROUNDS];
    for (unsigned round = 0; round < options->rounds; round++) {
        if (weft_rank() == 0 && !options->quiet) report_progress(progress, *done, knob->setting);
        for (size_t value = 0; value < MAX_VALUES; value++)
            if (is_tried(knob, value)) times[value][round] = time_trial(knob, value, options);
        ++*done;
    }
    if (weft_rank() == 0) advise(knob, times, options->rounds);
}

static bool choose_knobs(struct options *options, bool *chosen) {
    for (size_t k = 0; k < COUNT_OF(knobs); k++) chosen[k] = options->operands.count == 0;
    for (size_t i = 0; i < options->operands.count; i++) {
        const char *name = options->operands.values[i];
        size_t k = 0;
        while (k < COUNT_OF(knobs) && !weft_parse_word(name, knobs[k].setting)) k++;
        if (k < COUNT_OF(knobs)) {
            chosen[k] = true;
            continue;
        }
        char *error = options->error;
        snprintf(error, sizeof options->error, "tune does not know '%.100s'; it knows", name);
        for (k = 0; k < COUNT_OF(knobs); k++)
            snprintf(error + strlen(error), sizeof options->error - strlen(error), " %s",
                     knobs[k].setting);
        return false;
    }
    return true;
}

bool tune(struct options *options) {
    bool chosen[COUNT_OF(knobs)];
    if (!choose_knobs(options, chosen)) return false;
    struct progress progress = {0};
    size_t done = 0;
    for (size_t k = 0; k < COUNT_OF(knobs); k++)
        if (chosen[k] && transport_for(&knobs[k], options)) progress.total += options->rounds;
    if (weft_rank() == 0)
        printf("# Settings for %d ranks on %d node%s, from %u rounds of trials\n", weft_size(),
               weft_node_count(), weft_node_count() == 1 ? "" : "s", options->rounds);
    for (size_t k = 0; k < COUNT_OF(knobs); k++) {
        if (chosen[k] && transport_for(&knobs[k], options))
            tune_knob(&knobs[k], options, &progress, &done);
        else if (chosen[k] && weft_rank() == 0)
            printf("#\n# %s affects no pair of ranks in this job.\n", knobs[k].setting);
    }
    return true;
}

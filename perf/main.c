/* weft-perf: measures Weft, and the machine beneath it. */
#include "growth.h"
#include "sweep.h"
#include "trial.h"
#include "tune.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { USAGE_ERROR = 2 };

/* Fails before a long run instead of after it, and leaves an earlier file as it is. */
static void check_writable(const char *path) {
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file >= 0) unlink(path);
    if (file < 0 && errno == EEXIST) file = open(path, O_WRONLY | O_CLOEXEC);
    if (file < 0) die("cannot write %s: %s", path, strerror(errno));
    close(file);
}

static void save_all(const struct options *options, const struct run *run) {
    for (size_t i = 0; i < options->saves.count; i++) run_save(options->saves.values[i], run);
}

static bool measure_and_write(struct options *options) {
    struct run run = {0};
    bool leads = weft_rank() == 0, as_table = options->format == FORMAT_TABLE;
    for (size_t i = 0; leads && i < options->saves.count; i++)
        check_writable(options->saves.values[i]);
    if (leads) run_describe(&run);
    if (!sweep(options, &run, as_table ? stdout : NULL)) return false;
    if (leads && as_table) puts("# All data was verified.");
    if (leads && !as_table) run_write(stdout, &run, options->format);
    if (leads) save_all(options, &run);
    free(run.results);
    return true;
}

/* A mistake on the command line is also reported from here, so that only one rank does it. */
static int run_in_job(struct options *options, bool is_valid) {
    weft_init_options start = {.struct_size = sizeof start};
    if (options->threads > 1) start.thread_level = WEFT_THREAD_MULTIPLE;
    must(weft_init(&start));
    if (is_valid && (weft_size() < 2 || weft_provided_thread_level() < start.thread_level)) {
        snprintf(options->error, sizeof options->error, "%s",
                 weft_size() < 2 ? "it needs two ranks or more, as in: weftrun -n 2 weft-perf"
                                 : "--threads needs WEFT_THREAD_LEVEL to be multiple, or unset");
        is_valid = false;
    }
    if (is_valid)
        is_valid = options->command == COMMAND_TUNE ? tune(options) : measure_and_write(options);
    bool leads = weft_rank() == 0;
    if (!is_valid && leads) fprintf(stderr, "weft-perf: %s\n", options->error);
    must(weft_finalize());
    return is_valid || !leads ? 0 : USAGE_ERROR;
}

static void use_saved_runs(const struct options *options) {
    struct run runs[2] = {0};
    for (size_t i = 0; i < options->operands.count; i++)
        run_load(options->operands.values[i], &runs[i]);
    if (options->command == COMMAND_COMPARE)
        write_comparison(stdout, &runs[0], &runs[1]);
    else
        run_write(stdout, &runs[0], options->format);
    save_all(options, &runs[0]);
    free(runs[0].results);
    free(runs[1].results);
}

static int run_command(struct options *options) {
    switch (options->command) {
    case COMMAND_MEASURE:
    case COMMAND_TUNE:
        return is_trial() ? trial_main(options) : run_in_job(options, true);
    case COMMAND_GROWTH:
        if (is_growth_probe()) return growth_probe_main(options);
        growth(options);
        break;
    case COMMAND_COMPARE:
    case COMMAND_REPORT:
        use_saved_runs(options);
        break;
    case COMMAND_LIST:
        for (size_t i = 0; test_at(i); i++)
            printf("%-16s %s\n", test_at(i)->name, test_at(i)->summary);
        break;
    case COMMAND_HELP:
        write_usage(stdout);
        break;
    case COMMAND_VERSION:
        printf("weft-perf %s\n", weft_version());
        break;
    }
    return 0;
}

int main(int argc, char **argv) {
    static struct options options;
    int status =
        parse_options(argc, argv, &options) ? run_command(&options) : run_in_job(&options, false);
    if (fflush(stdout) != 0 || ferror(stdout)) die("cannot write the output: %s", strerror(errno));
    return status;
}

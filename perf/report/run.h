/* The figures of one run, and the forms in which they are written and read. */
#ifndef PERF_REPORT_RUN_H
#define PERF_REPORT_RUN_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Raised only when a field of the saved forms goes or changes its meaning. */
enum { RUN_FORMAT_VERSION = 1 };

/* Times are for one operation. Rates are the sum over all pairs and threads. */
struct result {
    char test[24];
    char transport[48];
    char window[16]; /* empty for a test without one */
    uint64_t bytes;
    uint64_t ranks;
    uint64_t threads;
    uint64_t samples;
    uint64_t operations_per_sample;
    double median_us;
    double p99_us;
    double operations_per_s;
    double bytes_per_s;
    double frames_sent;
    double frames_received;
    char floor[16]; /* empty if none was measured */
    double floor_us;
    double floor_bytes_per_s;
    char extra[16]; /* the name of a figure that only this test has, or empty */
    double extra_value;
};

struct run {
    char weft_version[32];
    char date[32];
    char host[256];
    char processor[128];
    char settings[4096];
    uint64_t ranks;
    uint64_t nodes;
    struct result *results;
    size_t count;
};

/* A member of one of the two structs, by its name in the saved forms. */
struct field {
    const char *name;
    enum { FIELD_TEXT, FIELD_COUNT, FIELD_REAL } kind;
    size_t offset;
    size_t size;
};

/* Each ends with a null name. */
extern const struct field result_fields[];
extern const struct field run_fields[];

/* Fills in the job and the machine. */
void run_describe(struct run *run);
void run_add(struct run *run, const struct result *result);

/* Whether two results differ at most in their size and their figures. */
bool same_series(const struct result *a, const struct result *b);

enum format { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON, FORMAT_HTML, FORMATS };
extern const char *const format_names[FORMATS];

/* By the file's ending, or FORMATS if that names none. */
enum format format_of_file(const char *path);

void run_write(FILE *out, const struct run *run, enum format format);
void run_save(const char *path, const struct run *run);
void run_load(const char *path, struct run *run);

void write_csv(FILE *out, const struct run *run);
void write_json(FILE *out, const struct run *run);
void write_html(FILE *out, const struct run *run);
void write_table_head(FILE *out, const struct run *run);
void write_table_row(FILE *out, const struct result *result);
void write_comparison(FILE *out, const struct run *before, const struct run *after);

/* Three or more significant digits, without an exponent; "-" for zero. */
enum { FIGURE_SIZE = 32 };
const char *format_figure(double value, char text[FIGURE_SIZE]);

#endif

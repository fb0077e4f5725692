/* The command line. */
#ifndef PERF_OPTIONS_H
#define PERF_OPTIONS_H

#include "bench/test.h"
#include "report/run.h"

enum command {
    COMMAND_MEASURE,
    COMMAND_TUNE,
    COMMAND_GROWTH,
    COMMAND_COMPARE,
    COMMAND_REPORT,
    COMMAND_LIST,
    COMMAND_HELP,
    COMMAND_VERSION
};

enum { MAX_LIST = 256, MAX_ROUNDS = 99 };

/* Ascending, each number once. */
struct numbers {
    uint64_t values[MAX_LIST];
    size_t count;
};

struct words {
    const char *values[MAX_LIST];
    size_t count;
};

struct options {
    enum command command;
    struct words operands; /* tests, settings or files */
    struct numbers sizes;
    unsigned window_kinds; /* a bit for each */
    bool on_node, across_nodes;
    unsigned pairs;
    unsigned threads;
    double seconds;
    bool no_floor;
    bool quiet;
    enum format format;
    struct words saves;
    unsigned rounds;
    struct numbers ranks;
    struct numbers nodes;
    char error[512];
};

/* On failure, `error` says why. The options point into argv. */
bool parse_options(int argc, char **argv, struct options *options);

/* Reads a list such as "8,1K:4K", in which a range doubles at each step. */
bool parse_numbers(const char *text, uint64_t min, uint64_t max, struct numbers *numbers);

void write_usage(FILE *out);

#endif

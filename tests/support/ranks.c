#include "support/ranks.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char *current_case = "start-up";

static void fail(const char *file, int line, const char *text, const char *why) {
    fprintf(stderr, "%s:%d: rank %d, %s: %s %s\n", file, line, weft_rank(), current_case, text,
            why);
    _exit(1);
}

void check_true(bool holds, const char *text, const char *file, int line) {
    if (!holds) fail(file, line, text, "is false");
}

void check_equal(int64_t actual, int64_t expected, const char *text, const char *file, int line) {
    if (actual == expected) return;
    char why[80];
    snprintf(why, sizeof why, "is %" PRId64 ", not %" PRId64, actual, expected);
    fail(file, line, text, why);
}

void check_status(weft_status actual, weft_status expected, const char *words, const char *text,
                  const char *file, int line) {
    const char *detail = actual == WEFT_OK ? "" : weft_error_detail();
    if (actual == expected && strstr(detail, words)) return;
    char why[1024];
    snprintf(why, sizeof why, "gave %s \"%s\", not %s \"%s\"", weft_status_name(actual), detail,
             weft_status_name(expected), words);
    fail(file, line, text, why);
}

static void run_case(const struct rank_case *one) {
    current_case = one->name;
    one->run();
    OK(weft_barrier(weft_world()));
}

int run_rank_cases(int argc, char **argv, const struct rank_case *cases, weft_thread_level level) {
    weft_init_options options = {.struct_size = sizeof options, .thread_level = level};
    OK(weft_init(&options));
    for (const struct rank_case *one = cases; argc == 1 && one->name; one++) run_case(one);
    for (int i = 1; i < argc; i++) {
        const struct rank_case *one = cases;
        while (one->name && strcmp(one->name, argv[i]) != 0) one++;
        if (!one->name) fail(__FILE__, __LINE__, argv[i], "is not a case");
        run_case(one);
    }
    current_case = "finalize";
    OK(weft_finalize());
    return 0;
}

uint64_t counter(const char *name) {
    uint64_t value = 0;
    OK(weft_counter_read(name, &value));
    return value;
}

bool is_on_my_node(int rank) { return weft_node_of(rank) == weft_node(); }

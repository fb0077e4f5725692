/* Every algorithm gives the right result at the cost that its file states, for up to 10,000 ranks
 * and without a job. algorithms.h explains the formulas. */
#include "support/unit.h"
#include "trial.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

struct symbols {
    double nodes, ranks, most, bytes, block;
};

static double value_of(const char *word, const struct symbols *symbols) {
    static const char names[] = "pPmnbhd";
    enum { LEVELS = 3, NEIGHBOURS = 3 };
    double values[] = {symbols->nodes, symbols->ranks, symbols->most, symbols->bytes,
                       symbols->block, LEVELS,         NEIGHBOURS};
    const char *name = word[1] ? NULL : strchr(names, word[0]);
    if (name) return values[name - names];
    char *end;
    double number = strtod(word, &end);
    if (*end) fail_msg("'%s' is no part of a formula", word);
    return number;
}

static double log_of(double count) {
    int log = 0;
    while (1 << log < count) log++;
    return log;
}

/* A sum of products that ends with its unit, such as "n + n log p bytes". */
static void check_formula(const char *name, char *formula, const struct symbols *symbols,
                          const struct machine_cost *cost) {
    char *unit = strrchr(formula, ' '), *rest;
    *unit++ = '\0';
    double sum = 0, product = 1;
    for (char *word = strtok_r(formula, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        if (strcmp(word, "+") == 0) {
            sum += product;
            product = 1;
        } else if (strcmp(word, "log") == 0) {
            product *= log_of(value_of(strtok_r(NULL, " ", &rest), symbols));
        } else {
            product *= value_of(word, symbols);
        }
    }
    size_t measured = strncmp(unit, "round", 5) == 0  ? cost->rounds
                      : strncmp(unit, "post", 4) == 0 ? cost->post_rounds
                      : strcmp(unit, "peers") == 0    ? cost->peers
                      : strcmp(unit, "bytes") == 0    ? cost->bytes
                                                      : cost->work;
    if ((double)measured > sum + product || (measured == 0) != (sum + product == 0))
        fail_msg("%s on %.0f ranks and %.0f nodes: %zu %s, but its file states %.0f", name,
                 symbols->ranks, symbols->nodes, measured, unit, sum + product);
}

/* What a line of a file's first comment is tried with, if not 16-byte blocks on 10,000 ranks. */
static const struct size {
    const char *title;
    size_t bytes;
    int ranks; /* fewer where all ranks' data or steps grow as their square */
} sizes[] = {
    {"broadcast_scatter", 10000, MOST_RANKS},
    {"reduce_circulant", 10000, MOST_RANKS},
    {"allreduce_circulant", 10000, MOST_RANKS},
    {"allreduce_gather", 1, MOST_RANKS},
    {"reduce_scatter_circulant", 1, MOST_RANKS},
    {"reduce_scatter_tree", 1, 2000},
    {"allgather_circulant", 1, MOST_RANKS},
    {"alltoall_leaders, short", 1, 2000},
    {"alltoall_leaders, long", 1, MOST_RANKS},
    {"alltoall_bruck", 1, 2000},
    {"alltoall_survey", 2, 600},
    {"alltoall_direct", 1, 300},
    {"reduce_tree on a node, long", 2 << 20, 0},
    {"allreduce_ring", 1 << 20, 0},
};

static struct size size_for(const char *title) {
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        if (strcmp(sizes[i].title, title) == 0) return sizes[i];
    return (struct size){title, 16, MOST_RANKS};
}

/* Returns the algorithm's bit. */
static uint64_t check_on(const char *title, const char *formulas, enum placement placement,
                         int ranks) {
    char name[64], text[128], *rest;
    snprintf(name, sizeof name, "%.*s", (int)strcspn(title, " ,"), title);
    snprintf(text, sizeof text, "%s", formulas);
    struct trial trial = {{ranks, trial_place(placement, ranks),
                           .slot_bytes = placement == ONE_NODE ? REAL_SLOT : SMALL_SLOT},
                          .root = ranks / 3,
                          .bytes = size_for(title).bytes};
    const struct weft_algorithm *row = trial_force(name, &trial.job.forced);
    trial.kind = row->kind;
    trial.is_vector = strstr(name, "survey") != NULL;
    struct machine_cost cost;
    assert_ptr_equal(trial_run(&trial, &cost), row);
    bool has_blocks = (row->kind >= WEFT_GATHER && row->kind <= WEFT_ALLTOALL) ||
                      row->kind == WEFT_REDUCE_SCATTER;
    struct symbols symbols = {trial.job.node_of[ranks - 1] + 1, ranks,
                              placement == SPREAD       ? 1
                              : placement == THREE_EACH ? 3
                                                        : 128,
                              (double)trial.bytes * (has_blocks ? ranks : 1), (double)trial.bytes};
    if (!strstr(formulas, "P peers") && !strstr(formulas, "d peers") && strstr(formulas, "peers"))
        assert_int_equal(cost.network_ranks_per_node, 1);
    for (char *formula = strtok_r(text, ",", &rest); formula; formula = strtok_r(NULL, ",", &rest))
        check_formula(title, formula, &symbols, &cost);
    return trial.job.forced;
}

static uint64_t check_line(const char *title, const char *formulas) {
    struct size size = size_for(title);
    if (size.ranks > MOST_RANKS) size.ranks = MOST_RANKS;
    if (strstr(formulas, "work")) return check_on(title, formulas, ONE_NODE, 128);
    /* Whether bundles are short depends on the nodes. */
    if (strstr(title, "long")) return check_on(title, formulas, FULL_NODES, size.ranks);
    if (strstr(formulas, "m m")) return check_on(title, formulas, THREE_EACH, size.ranks);
    check_on(title, formulas, FULL_NODES, size.ranks);
    check_on(title, formulas, THREE_EACH, 100);
    return check_on(title, formulas, SPREAD,
                    size.bytes == 16 || size.ranks < 1000 ? size.ranks : 1000);
}

static void every_algorithm_costs_what_its_file_states(void **state) {
    (void)state;
    char pattern[4096], line[256], title[64], formulas[128];
    snprintf(pattern, sizeof pattern, "%s/src/collective/algorithms/*.c", getenv("TEST_SOURCE"));
    glob_t files;
    assert_int_equal(glob(pattern, 0, NULL, &files), 0);
    uint64_t checked = 0;
    for (size_t i = 0; i < files.gl_pathc; i++) {
        FILE *file = fopen(files.gl_pathv[i], "r");
        assert_non_null(file);
        while (fgets(line, sizeof line, file))
            if (sscanf(line, " * - %63[^:]: %127[^\n]", title, formulas) == 2)
                checked |= check_line(title, formulas);
        fclose(file);
    }
    globfree(&files);
    assert_int_equal(checked, ((uint64_t)1 << weft_algorithm_count) - 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_algorithm_costs_what_its_file_states)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

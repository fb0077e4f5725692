#include "sweep.h"

#include "measure.h"

#include <stdlib.h>
#include <string.h>

enum { BURST_BYTES = 4 << 20, PROGRESS_SECONDS = 5 };

static const char SWEEP_SIZES[] = "8:4M", TOUR_SIZES[] = "8,4K,1M";

static const struct {
    const char *test;
    const char *sizes;
} tour[] = {
    {"am", "8"},         {"am-rate", TOUR_SIZES}, {"put", TOUR_SIZES},      {"put-rate", "8"},
    {"get", TOUR_SIZES}, {"get-rate", "8"},       {"accumulate-rate", "8"}, {"fetch-add", "8"},
    {"lock-put", "8"},   {"busy-target", "8"},    {"barrier", "8"},         {"allreduce", "8"},
    {"contention", "8"}, {"lock-mesh", "8"},
};

struct plan {
    struct measurement *items;
    size_t count;
};

static size_t burst_of(const struct test *test, size_t bytes) {
    size_t burst = test->max_burst ? test->max_burst : 1;
    while (burst > 2 && burst * bytes > BURST_BYTES) burst /= 2;
    return burst;
}

static void add(struct plan *plan, struct measurement item, size_t bytes) {
    item.bytes = bytes;
    item.burst = burst_of(item.test, bytes);
    struct measurement *grown = realloc(plan->items, (plan->count + 1) * sizeof item);
    if (!grown) die("no memory for %zu measurements", plan->count + 1);
    plan->items = grown;
    plan->items[plan->count++] = item;
}

static bool takes_size(const struct test *test, uint64_t bytes) {
    return bytes % test->granule == 0 && (!test->max_bytes || bytes <= test->max_bytes);
}

static bool has_route(const struct options *options, const struct test *test, bool across_nodes) {
    if (!is_for_pairs(test)) return across_nodes == (weft_node_count() > 1);
    if (across_nodes)
        return options->across_nodes && weft_node_count() > 1 && !test->needs_one_node;
    return options->on_node && weft_node_count() < weft_size();
}

static bool has_window_kind(const struct options *options, const struct measurement *item) {
    if (!item->test->has_window) return item->window_kind == WEFT_WINDOW_ALLOCATED;
    if (item->window_kind == WEFT_WINDOW_SHARED && item->across_nodes) return false;
    return options->window_kinds & 1U << item->window_kind;
}

/* Returns why the test cannot run at all, or null. */
static const char *plan_test(struct plan *plan, const struct options *options,
                             const struct test *test, const char *usual_sizes) {
    struct numbers sizes = options->sizes;
    if (!sizes.count) parse_numbers(usual_sizes, 1, UINT32_MAX, &sizes);
    size_t before = plan->count, routes = 0, windows = 0;
    struct measurement item = {.test = test,
                               .pairs = options->pairs,
                               .threads = options->threads,
                               .seconds = options->seconds};
    for (int across_nodes = 0; across_nodes < 2; across_nodes++) {
        item.across_nodes = across_nodes;
        if (!has_route(options, test, item.across_nodes)) continue;
        routes++;
        for (item.window_kind = 0; (int)item.window_kind < WINDOW_KINDS; item.window_kind++) {
            if (!has_window_kind(options, &item)) continue;
            windows++;
            if (!test->granule) add(plan, item, test->bytes);
            for (size_t i = 0; test->granule && i < sizes.count; i++)
                if (takes_size(test, sizes.values[i])) add(plan, item, sizes.values[i]);
        }
    }
    if (plan->count > before) return NULL;
    if (!routes && (test->needs_one_node || !options->across_nodes))
        return "needs two ranks on one node";
    if (!routes) return "needs ranks on two nodes; try weftrun --virtual-nodes 2";
    if (!windows) return "cannot use a shared window across nodes";
    return test->max_bytes ? "needs a size that is a multiple of 8, up to 16K"
                           : "needs a size that is a multiple of 8";
}

static bool make_plan(struct plan *plan, struct options *options) {
    const struct words *names = &options->operands;
    const char *name = "the tour", *obstacle = NULL;
    for (size_t i = 0; names->count == 0 && i < COUNT_OF(tour); i++) {
        const char *why = plan_test(plan, options, find_test(tour[i].test), tour[i].sizes);
        if (i == 0) obstacle = why;
    }
    for (size_t i = 0; !obstacle && i < names->count; i++) {
        name = names->values[i];
        if (find_test(name))
            obstacle = plan_test(plan, options, find_test(name), SWEEP_SIZES);
        else
            for (size_t t = 0; test_at(t); t++) plan_test(plan, options, test_at(t), SWEEP_SIZES);
    }
    if (obstacle) snprintf(options->error, sizeof options->error, "%s %s", name, obstacle);
    return !obstacle;
}

void report_progress(struct progress *progress, size_t done, const char *activity) {
    double now = weft_time();
    if (done == 0) progress->start = progress->last_report = now;
    if (now - progress->last_report < PROGRESS_SECONDS) return;
    progress->last_report = now;
    double left = (now - progress->start) / (double)done * (double)(progress->total - done);
    fprintf(stderr, "# %zu of %zu done, now %s, about %.0f s left\n", done, progress->total,
            activity, left);
}

bool sweep(struct options *options, struct run *run, FILE *table) {
    struct plan plan = {0};
    bool is_possible = make_plan(&plan, options), leads = weft_rank() == 0;
    struct progress progress = {.total = plan.count};
    if (is_possible && leads && table) write_table_head(table, run);
    for (size_t i = 0; is_possible && i < plan.count; i++) {
        const struct measurement *item = &plan.items[i];
        struct result result;
        if (leads && !options->quiet && options->operands.count)
            report_progress(&progress, i, item->test->name);
        if (!measure(item, &result)) {
            if (leads) fprintf(stderr, "weft-perf: %s: no connection\n", item->test->name);
            continue;
        }
        if (!options->no_floor) measure_floor(item, &result);
        if (!leads) continue;
        run_add(run, &result);
        if (table) write_table_row(table, &result);
        if (table) fflush(table);
    }
    free(plan.items);
    return is_possible;
}

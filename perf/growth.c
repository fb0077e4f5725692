#include "growth.h"

#include "base/clock.h"
#include "measure.h"

#include <inttypes.h>
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* Marks a rank, and holds the time at which its job was launched. */
static const char MARK[] = "WEFTPERF_LAUNCHED";

enum { REPEATS = 10, POLL_BATCHES = 101, POLLS_IN_BATCH = 100, AM_GREETING = 0 };

enum { GREETING_BYTES = 4096, GREETINGS_RECEIVED = 512 }; /* enough to touch every buffer */

/* Memory is the mean over the ranks, and the rest the highest. */
enum figure {
    START_MS,
    PRIVATE_MIB,
    SHARED_MIB,
    BUSY_MIB,
    POLL_NS,
    YIELD_NS,
    WINDOW_FRAMES,
    BARRIER_FRAMES,
    FIGURES
};

static const char *const columns[FIGURES] = {
    "start_ms", "private_mib", "shared_mib",    "busy_mib",
    "poll_ns",  "yield_ns",    "window_frames", "barrier_frames",
};

static double seconds_on(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* This process's proportional share of one kind of memory. */
static double mebibytes(const char *key) {
    char line[256];
    FILE *file = fopen("/proc/self/smaps_rollup", "re");
    while (file && fgets(line, sizeof line, file)) {
        if (strncmp(line, key, strlen(key)) != 0) continue;
        fclose(file);
        return strtod(line + strlen(key), NULL) / 1024;
    }
    die("growth needs %s in /proc/self/smaps_rollup, which Linux has since 5.3", key);
}

/* Collective. No rank goes on, and changes the others' shares, until all have looked. */
static double mean_mebibytes(const char *key) {
    must(weft_barrier(weft_world()));
    double share = mebibytes(key) / weft_size();
    must(weft_allreduce(weft_world(), &share, &share, 1, WEFT_DOUBLE, WEFT_SUM));
    return share;
}

static void on_greeting(const weft_am *message, void *context) {
    (void)message;
    --*(int *)context;
}

static bool is_zero(void *context) { return *(int *)context == 0; }

static void greet_every_rank(void) {
    static const char greeting[GREETING_BYTES];
    static int awaited;
    int peers = weft_size() - 1, count = peers * (GREETINGS_RECEIVED / peers + 1);
    awaited = count;
    must(weft_am_register(AM_GREETING, on_greeting, &awaited, 0));
    for (int i = 0; i < count; i++)
        must(weft_am_send((weft_rank() + 1 + i % peers) % weft_size(), AM_GREETING, NULL, 0,
                          greeting, sizeof greeting));
    must(weft_progress_until(is_zero, &awaited));
}

static void poll_once(void) { must(weft_progress()); }

/* In the thread's own processor time, since the other ranks may not all be asleep yet. */
static double cost_ns(void (*call)(void)) {
    double times[POLL_BATCHES];
    for (int batch = 0; batch < POLL_BATCHES; batch++) {
        double start = seconds_on(CLOCK_THREAD_CPUTIME_ID);
        for (int i = 0; i < POLLS_IN_BATCH; i++) call();
        times[batch] = seconds_on(CLOCK_THREAD_CPUTIME_ID) - start;
    }
    return 1e9 * quantile(times, POLL_BATCHES, 0.5) / POLLS_IN_BATCH;
}

static void count_frames(double *figures) {
    weft_window *windows[REPEATS];
    void *base;
    uint64_t before = frames("sent");
    for (int i = 0; i < REPEATS; i++)
        must(weft_window_allocate(weft_world(), 64, NULL, &base, &windows[i]));
    uint64_t between = frames("sent");
    for (int i = 0; i < REPEATS; i++) must(weft_barrier(weft_world()));
    figures[WINDOW_FRAMES] = (double)(between - before) / REPEATS;
    figures[BARRIER_FRAMES] = (double)(frames("sent") - between) / REPEATS;
    for (int i = 0; i < REPEATS; i++) must(weft_window_free(&windows[i]));
}

bool is_growth_probe(void) { return getenv(MARK); }

int growth_probe_main(const struct options *options) {
    double figures[FIGURES] = {0};
    must(weft_init(NULL));
    must(weft_barrier(weft_world()));
    figures[START_MS] = 1e3 * (seconds_on(CLOCK_MONOTONIC) - strtod(getenv(MARK), NULL));
    figures[PRIVATE_MIB] = mean_mebibytes("Pss_Anon:");
    figures[SHARED_MIB] = mean_mebibytes("Pss_Shmem:");
    count_frames(figures);
    greet_every_rank();
    figures[BUSY_MIB] = mean_mebibytes("Pss_Anon:");
    figures[BUSY_MIB] += mean_mebibytes("Pss_Shmem:");
    if (weft_rank() == 0) figures[POLL_NS] = cost_ns(poll_once);
    if (weft_rank() == 0) figures[YIELD_NS] = cost_ns(weft_yield);
    must(weft_allreduce(weft_world(), figures, figures, FIGURES, WEFT_DOUBLE, WEFT_MAX));
    if (weft_rank() == 0) {
        bool csv = options->format == FORMAT_CSV;
        printf(csv ? "%d,%d" : "%5d %5d", weft_size(), weft_node_count());
        for (int i = 0; i < FIGURES; i++)
            printf(csv ? ",%*.2f" : "  %*.2f", csv ? 0 : (int)strlen(columns[i]), figures[i]);
        putchar('\n');
    }
    must(weft_finalize());
    return 0;
}

static void launch(uint64_t ranks, uint64_t nodes, enum format format) {
    char weftrun[PATH_MAX + 16], rank_text[24], node_text[24], now[48];
    const char *self = own_path();
    snprintf(weftrun, sizeof weftrun, "%.*s/weftrun", (int)(strrchr(self, '/') - self), self);
    snprintf(rank_text, sizeof rank_text, "%" PRIu64, ranks);
    snprintf(node_text, sizeof node_text, "%" PRIu64, nodes);
    const char *arguments[] = {weftrun, "-n",     rank_text,  "--virtual-nodes",    node_text,
                               self,    "growth", "--format", format_names[format], NULL};
    fflush(stdout);
    snprintf(now, sizeof now, "%.6f", seconds_on(CLOCK_MONOTONIC));
    setenv(MARK, now, 1);

    pid_t launcher;
    int status = 0,
        error = posix_spawn(&launcher, weftrun, NULL, NULL, (char **)arguments, environ);
    if (error) die("cannot start %s: %s", weftrun, strerror(error));
    if (waitpid(launcher, &status, 0) != launcher || status != 0)
        die("the job of %s ranks on %s nodes failed", rank_text, node_text);
}

void growth(const struct options *options) {
    if (getenv("PMI_RANK") || getenv("PMIX_RANK"))
        die("growth launches its own jobs; run it without a launcher");
    bool csv = options->format == FORMAT_CSV;
    fputs(csv ? "ranks,nodes" : "ranks nodes", stdout);
    for (int i = 0; i < FIGURES; i++) printf(csv ? ",%s" : "  %s", columns[i]);
    putchar('\n');
    for (size_t n = 0; n < options->nodes.count; n++) {
        for (size_t r = 0; r < options->ranks.count; r++) {
            uint64_t ranks = options->ranks.values[r], nodes = options->nodes.values[n];
            launch(ranks, nodes < ranks ? nodes : ranks, options->format);
        }
    }
}

#include "measure.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { MIN_SAMPLES = 5, MAX_SAMPLES = 1 << 20, SMALLEST_SLOW_COPY = 4096 };

/* Reading the clock takes about 20 ns, so quicker steps are timed in batches of this length. */
static const double SAMPLE_SECONDS = 2e-6;
static const double BUSY_TARGET_PAUSE = 2e-3;
static const double WARM_UP_SHARE = 0.1, FLOOR_SHARE = 0.3;

/* Samples of `batch` steps each: at least so many, and for at least so long. */
struct round {
    uint64_t batch;
    uint64_t samples;
    double seconds;
};

struct worker {
    struct stream stream;
    const struct round *round;
    pthread_t thread;
    double *times; /* seconds per step in each sample, while there is room */
    size_t room;
    uint64_t samples;
    double seconds;
};

/* This rank's workers; none if it has no part in the measurement. */
struct crew {
    struct worker *workers;
    unsigned count;
    int pairs;
};

uint64_t frames(const char *direction) {
    char name[64];
    uint64_t shm, fabric;
    snprintf(name, sizeof name, "shm_frames_%s", direction);
    must(weft_counter_read(name, &shm));
    snprintf(name, sizeof name, "fabric_frames_%s", direction);
    must(weft_counter_read(name, &fabric));
    return shm + fabric;
}

static void reduce(double *values, size_t count, weft_op op) {
    must(weft_allreduce(weft_world(), values, values, count, WEFT_DOUBLE, op));
}

/* Pairs each free rank with the next free one that fits. Returns this rank's pair, if any. */
static int choose_pairs(const struct measurement *what, int *pairs) {
    int size = weft_size(), mine = WEFT_NO_COLOR;
    bool *taken = allocate((size_t)size * sizeof *taken);
    for (int a = 0; a < size && (unsigned)*pairs < what->pairs; a++) {
        for (int b = a + 1; b < size && !taken[a]; b++) {
            if (taken[b] || (weft_node_of(a) != weft_node_of(b)) != what->across_nodes) continue;
            taken[a] = taken[b] = true;
            if (a == weft_rank() || b == weft_rank()) mine = *pairs;
            ++*pairs;
        }
    }
    free(taken);
    return mine;
}

static struct crew gather_crew(const struct measurement *what) {
    struct crew crew = {.workers = allocate(what->threads * sizeof *crew.workers)};
    int color = is_for_pairs(what->test) ? choose_pairs(what, &crew.pairs) : 0;
    for (unsigned thread = 0; thread < what->threads; thread++) {
        weft_team *team = NULL;
        must(weft_team_split(weft_world(), color, weft_rank(), &team));
        if (!team) continue;
        struct stream *s = &crew.workers[crew.count++].stream;
        *s = (struct stream){.test = what->test,
                             .bytes = what->bytes,
                             .burst = what->burst,
                             .window_kind = what->window_kind,
                             .thread = thread,
                             .team = team,
                             .rank = weft_team_rank(team),
                             .size = weft_team_size(team)};
        if (s->test->prepare) s->test->prepare(s);
    }
    return crew;
}

static bool is_timed(const struct stream *s) { return s->rank == ORIGIN || !is_for_pairs(s->test); }

static void *work(void *argument) {
    struct worker *worker = argument;
    struct stream *s = &worker->stream;
    const struct round round = *worker->round;
    void (*step)(struct stream *) = s->test->step;
    worker->samples = 0;
    worker->seconds = 0;
    if (s->test->cast == CAST_ORIGIN && s->rank == TARGET) {
        if (s->test->busy_target) compute_for(round.seconds);
        return NULL;
    }
    double now = weft_time(), end = now + round.seconds;
    for (; worker->samples < round.samples || now < end; worker->samples++) {
        if (s->test->busy_target && round.seconds > 0) {
            compute_for(BUSY_TARGET_PAUSE);
            now = weft_time();
        }
        double before = now;
        for (uint64_t i = 0; i < round.batch; i++) {
            s->steps++;
            step(s);
        }
        now = weft_time();
        worker->seconds += now - before;
        if (worker->samples < worker->room)
            worker->times[worker->samples] = (now - before) / (double)round.batch;
    }
    s->timed_steps = worker->samples * round.batch;
    return NULL;
}

/* Returns the longest time that any worker of the job took. */
static double play(struct crew *crew, const struct round *round) {
    double longest = 0;
    must(weft_barrier(weft_world()));
    for (unsigned i = crew->count; i-- > 0;) {
        struct worker *worker = &crew->workers[i];
        worker->round = round;
        int error = i ? pthread_create(&worker->thread, NULL, work, worker) : 0;
        if (error) die("cannot start a thread: %s", strerror(error));
    }
    if (crew->count) work(crew->workers);
    for (unsigned i = 0; i < crew->count; i++) {
        if (i) pthread_join(crew->workers[i].thread, NULL);
        longest = fmax(longest, crew->workers[i].seconds);
    }
    reduce(&longest, 1, WEFT_MAX);
    return longest;
}

/* Warms up with rounds of doubling length, and plans the timed round from the last of them. */
static struct round warm_up(const struct measurement *what, struct crew *crew) {
    struct round round = {.batch = 1, .samples = 1};
    double spent = 0;
    play(crew, &round); /* the first step may have to connect */
    while (round.batch < 4 || spent < WARM_UP_SHARE * what->seconds) {
        round.batch *= 2;
        spent = play(crew, &round);
    }
    double step = spent / (double)round.batch;
    double sample = fmax(SAMPLE_SECONDS, 2 * what->seconds / MAX_SAMPLES);
    round.batch = what->test->busy_target ? 1 : (uint64_t)ceil(sample / step);
    round.samples = (uint64_t)fmax(MIN_SAMPLES, what->seconds / (step * (double)round.batch));
    for (unsigned i = 0; i < crew->count; i++) {
        struct worker *worker = &crew->workers[i];
        worker->room = (size_t)fmin(MAX_SAMPLES, MIN_SAMPLES + 2 * what->seconds / SAMPLE_SECONDS);
        worker->times = allocate(worker->room * sizeof *worker->times);
    }
    if (what->test->cast == CAST_ORIGIN || what->test->cast == CAST_CROWD)
        round = (struct round){round.batch, MIN_SAMPLES, what->seconds};
    return round;
}

/* Times are those of the slowest thread; counts and rates are totals. */
static void take_figures(const struct measurement *what, struct crew *crew, struct result *result) {
    enum { SAMPLES, OPERATIONS, RATE, SENT, RECEIVED, TOTALS };
    double totals[TOTALS] = {0}, worst[2] = {0}, burst = (double)what->burst;
    struct round round = warm_up(what, crew);
    uint64_t sent = frames("sent"), received = frames("received");
    play(crew, &round);
    for (unsigned i = 0; i < crew->count && is_timed(&crew->workers[i].stream); i++) {
        struct worker *worker = &crew->workers[i];
        size_t count = worker->samples < worker->room ? worker->samples : worker->room;
        worker->stream.median = quantile(worker->times, count, 0.5);
        worst[0] = fmax(worst[0], worker->stream.median);
        worst[1] = fmax(worst[1], quantile(worker->times, count, 0.99));
        totals[SAMPLES] += (double)count;
        totals[OPERATIONS] += (double)worker->stream.timed_steps * burst;
        totals[RATE] += (double)worker->stream.timed_steps * burst / worker->seconds;
        if (i > 0) continue;
        totals[SENT] = (double)(frames("sent") - sent);
        totals[RECEIVED] = (double)(frames("received") - received);
    }
    reduce(worst, COUNT_OF(worst), WEFT_MAX);
    reduce(totals, TOTALS, WEFT_SUM);
    result->samples = (uint64_t)totals[SAMPLES];
    result->operations_per_sample = round.batch * what->burst;
    result->median_us = 1e6 * worst[0] / burst;
    result->p99_us = 1e6 * worst[1] / burst;
    result->operations_per_s = totals[RATE] / (what->test->cast == CAST_TEAM ? weft_size() : 1);
    result->bytes_per_s = result->operations_per_s * (double)what->bytes;
    result->frames_sent = totals[SENT] / totals[OPERATIONS];
    result->frames_received = totals[RECEIVED] / totals[OPERATIONS];
}

/* Checks the data, and returns the lowest of the streams' extra figures. */
static double dismiss_crew(struct crew *crew) {
    double extra = INFINITY;
    for (unsigned i = 0; i < crew->count; i++) {
        struct stream *s = &crew->workers[i].stream;
        if (s->test->finish) s->test->finish(s);
        if (is_timed(s)) extra = fmin(extra, s->extra);
        stream_close(s);
        free(crew->workers[i].times);
    }
    free(crew->workers);
    reduce(&extra, 1, WEFT_MIN);
    return extra;
}

static void label(const struct measurement *what, int pairs, struct result *result) {
    const struct test *test = what->test;
    int far = 0;
    while (what->across_nodes && weft_node_of(far) == weft_node()) far++;
    bool both = !is_for_pairs(test) && what->across_nodes && weft_node_count() < weft_size();
    const char *transport = what->across_nodes ? weft_transport_name(far) : "shm";
    snprintf(result->transport, sizeof result->transport, "%s%s", both ? "shm+" : "", transport);
    snprintf(result->test, sizeof result->test, "%s", test->name);
    snprintf(result->window, sizeof result->window, "%s",
             test->has_window ? window_names[what->window_kind] : "");
    snprintf(result->extra, sizeof result->extra, "%s", test->extra ? test->extra : "");
    result->bytes = what->bytes;
    result->ranks = (uint64_t)(is_for_pairs(test) ? 2 * pairs : weft_size());
    result->threads = what->threads;
}

bool measure(const struct measurement *what, struct result *result) {
    struct crew crew = gather_crew(what);
    double unavailable = 0;
    for (unsigned i = 0; i < crew.count; i++) unavailable += crew.workers[i].stream.unavailable;
    reduce(&unavailable, 1, WEFT_SUM);
    *result = (struct result){0};
    label(what, crew.pairs, result);
    if (unavailable == 0) take_figures(what, &crew, result);
    result->extra_value = dismiss_crew(&crew);
    return unavailable == 0;
}

/* Gives the result this floor, unless it has a higher one. */
static bool raise_floor(const struct measurement *what, const char *name, struct result *result) {
    struct measurement bare = *what;
    struct result figures;
    bare.test = find_test(name);
    bare.seconds *= FLOOR_SHARE;
    if (!bare.bytes) bare.bytes = 8;
    if (!is_for_pairs(what->test)) bare.pairs = 1;
    if (!measure(&bare, &figures)) return false;
    if (figures.median_us > result->floor_us) {
        snprintf(result->floor, sizeof result->floor, "%s", name);
        result->floor_us = figures.median_us;
        result->floor_bytes_per_s = figures.operations_per_s * (double)what->bytes;
    }
    return true;
}

void measure_floor(const struct measurement *what, struct result *result) {
    static bool tcp_is_blocked; /* each further attempt would wait for its time limit */
    bool round_trip = what->test->floor == FLOOR_ROUND_TRIP;
    if (what->test->floor == FLOOR_NONE) return;
    if (!what->across_nodes) {
        if (round_trip) raise_floor(what, "cache-line", result);
        if (!round_trip || what->bytes >= SMALLEST_SLOW_COPY) raise_floor(what, "memcpy", result);
    } else if (!tcp_is_blocked) {
        tcp_is_blocked = !raise_floor(what, round_trip ? "tcp" : "tcp-one-way", result);
        if (tcp_is_blocked && weft_rank() == 0)
            fputs("weft-perf: no plain TCP connection between the nodes, so no floor for them; "
                  "WEFT_INTERFACE and WEFT_PORT_RANGE apply to it\n",
                  stderr);
    }
}

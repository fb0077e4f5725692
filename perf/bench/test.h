/* What a test is, and what it works on. */
#ifndef PERF_BENCH_TEST_H
#define PERF_BENCH_TEST_H

#include "support.h"

#include <string.h>

enum { ORIGIN, TARGET }; /* the ranks of a pair's team */
enum { MAX_THREADS = 64, WINDOW_KINDS = 4 };

/* One thread's share of a measurement. No two share a team, a window or a buffer. */
struct stream {
    _Alignas(128) const struct test *test;
    size_t bytes;
    size_t burst; /* operations in one step; a power of two */
    weft_window_kind window_kind;
    unsigned thread;
    weft_team *team;
    int rank;
    int size;

    bool unavailable; /* set by `prepare` if the test cannot run here */
    uint64_t steps;   /* so far, counting the one under way */
    uint64_t timed_steps;
    double median; /* seconds per step; set before `finish` */
    double extra;  /* the test's own figure; set by `finish` */

    /* What the functions below make, and stream_close frees. */
    size_t span;
    char *source;
    char *result;
    weft_window *window;
    char *memory;
    uint64_t *bases; /* the displacement at which each rank's memory begins */
    weft_layout *layout;
    weft_persistent *persistent;
    void *state;
};

/* Who takes steps. */
enum cast {
    CAST_ORIGIN, /* each pair's origin; its target waits inside the library */
    CAST_PAIR,   /* both ranks of each pair, the same number */
    CAST_TEAM,   /* all ranks, the same number */
    CAST_CROWD   /* all ranks, as many as each manages */
};

enum floor { FLOOR_NONE, FLOOR_ONE_WAY, FLOOR_ROUND_TRIP };

struct test {
    const char *name;
    const char *summary;
    enum cast cast;
    enum floor floor;
    size_t bytes;     /* its only size, unless it has a granule */
    size_t granule;   /* it takes any multiple of this size */
    size_t max_bytes; /* 0 for no limit of its own */
    size_t max_burst; /* 0 for one operation in a step */
    bool has_window;
    bool needs_one_node;
    bool busy_target;  /* the target computes, and the origin pauses between steps */
    const char *extra; /* the name of its own figure */

    /* All of the team call `prepare` and `finish`. Wrong data ends the job. */
    void (*prepare)(struct stream *s);
    void (*step)(struct stream *s);
    void (*finish)(struct stream *s);
};

/* Each ends with a null name. */
extern const struct test message_tests[], window_tests[], collective_tests[], reduction_tests[],
    pattern_tests[], floor_tests[];

/* All tests in order; null past the last. */
const struct test *test_at(size_t index);
const struct test *find_test(const char *name);

extern const char *const window_names[WINDOW_KINDS];

/* Makes `source`, which holds this rank's pattern, and `result`, which is zero. */
void stream_allocate(struct stream *s, size_t span);

/* Collective. Makes a zeroed window of the stream's kind. */
void stream_open_window(struct stream *s, size_t bytes);
void stream_close(struct stream *s);

/* Collective. Waits until all have ended their epochs, then locks this rank's own memory. */
void stream_inspect(struct stream *s);
void stream_end_inspection(struct stream *s);

/* Collective. */
uint64_t steps_of_origin(struct stream *s);

/* A pattern's words differ by rank and by place. A stamp overwrites its first bytes with the
 * step's number, so that data left by an earlier step does not pass. */
uint64_t pattern_word(int rank, size_t index);
void fill_pattern(void *data, size_t bytes, int rank);
void expect_pattern(const struct stream *s, const void *data, size_t bytes, int rank,
                    uint64_t stamp);
__attribute__((noreturn)) void wrong_data(const struct stream *s, const char *what);

static inline void expect(const struct stream *s, bool holds, const char *what) {
    if (!holds) wrong_data(s, what);
}

static inline void put_stamp(void *data, size_t bytes, uint64_t stamp) {
    if (bytes >= sizeof stamp)
        memcpy(data, &stamp, sizeof stamp);
    else
        *(uint8_t *)data = (uint8_t)stamp;
}

static inline void expect_stamp(const struct stream *s, const void *data, uint64_t stamp) {
    bool holds = s->bytes >= sizeof stamp ? memcmp(data, &stamp, sizeof stamp) == 0
                                          : *(const uint8_t *)data == (uint8_t)stamp;
    expect(s, holds, "the data is not this step's");
}

/* The offset of a burst's operation i. Each place comes once, in a scattered order. */
static inline size_t scattered(const struct stream *s, size_t i) {
    return (i * 40503 & (s->burst - 1)) * s->bytes;
}

/* The root changes at every step, or ranks would run ahead and the figure would be a rate. */
static inline int root_of_step(const struct stream *s) {
    return (int)(s->steps % (uint64_t)s->size);
}

/* Keeps the core busy without calling the library's progress. */
void compute_for(double seconds);

#endif

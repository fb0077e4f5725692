/* One-sided operations from a pair's origin to its target, under each kind of epoch. */
#include "bench/test.h"

#include <string.h>

enum { SIGNAL_ROOM = 128 }; /* a signal, on cache lines of its own, precedes the data */

static void prepare_zero(struct stream *s) {
    stream_allocate(s, s->bytes * s->burst);
    stream_open_window(s, s->span);
}

static void prepare_filled(struct stream *s) {
    prepare_zero(s);
    stream_inspect(s);
    memcpy(s->memory, s->source, s->span);
    put_stamp(s->memory, s->bytes, UINT64_MAX);
    stream_end_inspection(s);
    must(weft_barrier(s->team));
}

static void prepare_zero_locked(struct stream *s) {
    prepare_zero(s);
    if (s->rank == ORIGIN) must(weft_lock(s->window, TARGET, WEFT_LOCK_SHARED, 0));
}

static void prepare_filled_locked(struct stream *s) {
    prepare_filled(s);
    if (s->rank == ORIGIN) must(weft_lock(s->window, TARGET, WEFT_LOCK_SHARED, 0));
}

static void release(struct stream *s) {
    if (s->rank == ORIGIN) must(weft_unlock(s->window, TARGET));
}

static inline void issue_puts(struct stream *s) {
    put_stamp(s->source, s->bytes, s->steps);
    for (size_t i = 0; i < s->burst; i++) {
        size_t at = scattered(s, i);
        must(weft_put(s->window, TARGET, s->bases[TARGET] + at, s->source + at, s->bytes));
    }
}

static inline void issue_gets(struct stream *s) {
    put_stamp(s->result, s->bytes, 0);
    for (size_t i = 0; i < s->burst; i++) {
        size_t at = scattered(s, i);
        must(weft_get(s->window, TARGET, s->bases[TARGET] + at, s->result + at, s->bytes));
    }
}

static inline void issue_sums(struct stream *s) {
    for (size_t i = 0; i < s->burst; i++) {
        size_t at = scattered(s, i);
        must(weft_accumulate(s->window, TARGET, s->bases[TARGET] + at, s->source + at, s->bytes / 8,
                             WEFT_UINT64, WEFT_SUM));
    }
}

static void check_puts(struct stream *s) {
    uint64_t steps = steps_of_origin(s);
    stream_inspect(s);
    if (s->rank == TARGET) expect_pattern(s, s->memory, s->span, ORIGIN, steps);
    stream_end_inspection(s);
}

static void check_gets(struct stream *s) {
    if (s->rank == ORIGIN) expect_pattern(s, s->result, s->span, TARGET, UINT64_MAX);
}

static void expect_multiple(const struct stream *s, const void *data, uint64_t times) {
    for (size_t i = 0; i < s->span / 8; i++)
        expect(s, ((const uint64_t *)data)[i] == times * pattern_word(ORIGIN, i), "a sum is wrong");
}

static void check_sums(struct stream *s) {
    uint64_t steps = steps_of_origin(s);
    stream_inspect(s);
    if (s->rank == TARGET) expect_multiple(s, s->memory, steps);
    stream_end_inspection(s);
}

static void step_put(struct stream *s) {
    issue_puts(s);
    must(weft_flush(s->window, TARGET));
}

static void finish_put(struct stream *s) {
    release(s);
    check_puts(s);
}

static void step_get(struct stream *s) {
    issue_gets(s);
    must(weft_flush(s->window, TARGET));
    expect_stamp(s, s->result, UINT64_MAX);
}

static void finish_get(struct stream *s) {
    release(s);
    check_gets(s);
}

static void step_accumulate(struct stream *s) {
    issue_sums(s);
    must(weft_flush(s->window, TARGET));
}

static void finish_accumulate(struct stream *s) {
    release(s);
    check_sums(s);
}

static void step_get_accumulate(struct stream *s) {
    must(weft_get_accumulate(s->window, TARGET, s->bases[TARGET], s->source, s->result,
                             s->bytes / 8, WEFT_UINT64, WEFT_SUM));
    must(weft_flush(s->window, TARGET));
    expect_stamp(s, s->result, (s->steps - 1) * *(uint64_t *)s->source);
}

static void step_fetch_add(struct stream *s) {
    must(weft_fetch_and_op(s->window, TARGET, s->bases[TARGET], s->source, s->result, WEFT_UINT64,
                           WEFT_SUM));
    must(weft_flush(s->window, TARGET));
    expect_stamp(s, s->result, (s->steps - 1) * *(uint64_t *)s->source);
}

static void step_compare_swap(struct stream *s) {
    uint64_t unit = *(uint64_t *)s->source, desired = s->steps * unit, expected = desired - unit;
    must(weft_compare_and_swap(s->window, TARGET, s->bases[TARGET], &expected, &desired, s->result,
                               WEFT_UINT64));
    must(weft_flush(s->window, TARGET));
    expect_stamp(s, s->result, expected);
}

static void finish_fetch(struct stream *s) {
    if (s->rank == ORIGIN) expect_multiple(s, s->result, s->steps - 1);
    finish_accumulate(s);
}

static void prepare_strided(struct stream *s) {
    stream_allocate(s, s->bytes);
    stream_open_window(s, 2 * s->bytes);
    must(weft_layout_strided(s->bytes / 8, 1, 16, weft_layout_of(WEFT_UINT64), &s->layout));
    if (s->rank == ORIGIN) must(weft_lock(s->window, TARGET, WEFT_LOCK_SHARED, 0));
}

static void step_strided(struct stream *s) {
    weft_shape spread = {1, s->layout}, dense = {s->bytes / 8, weft_layout_of(WEFT_UINT64)};
    put_stamp(s->source, s->bytes, s->steps);
    must(weft_put_shaped(s->window, TARGET, s->bases[TARGET], spread, s->source, dense, NULL));
    must(weft_flush(s->window, TARGET));
}

static void finish_strided(struct stream *s) {
    release(s);
    uint64_t steps = steps_of_origin(s), *words = (uint64_t *)s->memory;
    stream_inspect(s);
    for (size_t i = 0; s->rank == TARGET && i < s->bytes / 8; i++) {
        expect(s, words[2 * i] == (i ? pattern_word(ORIGIN, i) : steps), "a word is wrong");
        expect(s, words[2 * i + 1] == 0, "a gap was written");
    }
    stream_end_inspection(s);
}

static void prepare_signal(struct stream *s) {
    stream_allocate(s, s->bytes);
    stream_open_window(s, SIGNAL_ROOM + s->bytes);
    must(weft_lock_all(s->window, 0));
}

static void await_signal(struct stream *s) {
    must(weft_signal_wait(s->window, s->bases[s->rank], WEFT_EQUAL, s->steps, NULL));
    expect_stamp(s, s->memory + SIGNAL_ROOM, s->steps);
}

static void step_signal(struct stream *s) {
    int peer = 1 - s->rank;
    if (s->rank == TARGET) await_signal(s);
    must(weft_flush_local(s->window, peer));
    put_stamp(s->source, s->bytes, s->steps);
    must(weft_put_signal(s->window, peer, s->bases[peer] + SIGNAL_ROOM, s->source, s->bytes,
                         s->bases[peer], s->steps, WEFT_REPLACE));
    if (s->rank == ORIGIN) await_signal(s);
}

static void finish_signal(struct stream *s) {
    must(weft_unlock_all(s->window));
    expect_pattern(s, s->memory + SIGNAL_ROOM, s->bytes, 1 - s->rank, s->steps);
}

static void step_lock_put(struct stream *s) {
    must(weft_lock(s->window, TARGET, WEFT_LOCK_EXCLUSIVE, 0));
    issue_puts(s);
    must(weft_unlock(s->window, TARGET));
}

static void step_lock_get(struct stream *s) {
    must(weft_lock(s->window, TARGET, WEFT_LOCK_SHARED, 0));
    issue_gets(s);
    must(weft_unlock(s->window, TARGET));
    expect_stamp(s, s->result, UINT64_MAX);
}

static void step_lock_accumulate(struct stream *s) {
    must(weft_lock(s->window, TARGET, WEFT_LOCK_SHARED, 0));
    issue_sums(s);
    must(weft_unlock(s->window, TARGET));
}

static void prepare_fence(struct stream *s) {
    prepare_zero(s);
    must(weft_fence(s->window, WEFT_NO_PRECEDE));
}

static void step_fence(struct stream *s) {
    if (s->rank == ORIGIN) issue_puts(s);
    must(weft_fence(s->window, 0));
}

static void finish_fence(struct stream *s) {
    must(weft_fence(s->window, WEFT_NO_SUCCEED));
    check_puts(s);
}

static void step_post_start(struct stream *s) {
    int peer = 1 - s->rank;
    if (s->rank == ORIGIN) {
        must(weft_start(s->window, &peer, 1, 0));
        issue_puts(s);
        must(weft_complete(s->window));
    } else {
        must(weft_post(s->window, &peer, 1, 0));
        must(weft_post_wait(s->window));
        expect_stamp(s, s->memory, s->steps);
    }
}

static void prepare_overlap(struct stream *s) {
    double times[31], *alone = s->state = allocate(sizeof *alone);
    prepare_zero_locked(s);
    if (s->rank != ORIGIN) return;
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        double start = weft_time();
        step_put(s);
        times[i] = weft_time() - start;
    }
    *alone = quantile(times, COUNT_OF(times), 0.5);
}

static void step_overlap(struct stream *s) {
    issue_puts(s);
    compute_for(*(double *)s->state);
    must(weft_flush(s->window, TARGET));
}

/* The share of the transfer's time that the computation hid. */
static void finish_overlap(struct stream *s) {
    double alone = *(double *)s->state, hidden = alone > 0 ? 2 - s->median / alone : 0;
    s->extra = hidden < 0 ? 0 : hidden > 1 ? 1 : hidden;
    finish_put(s);
}

const struct test window_tests[] = {
    {"put", "A put and a flush", CAST_ORIGIN, FLOOR_ONE_WAY, .granule = 1, .has_window = true,
     .prepare = prepare_zero_locked, .step = step_put, .finish = finish_put},
    {"put-rate", "A burst of scattered puts and one flush", CAST_ORIGIN, FLOOR_ONE_WAY,
     .granule = 1, .max_burst = 4096, .has_window = true, .prepare = prepare_zero_locked,
     .step = step_put, .finish = finish_put},
    {"put-strided", "A put to every other word and a flush", CAST_ORIGIN, FLOOR_ONE_WAY,
     .granule = 8, .has_window = true, .prepare = prepare_strided, .step = step_strided,
     .finish = finish_strided},
    {"put-signal", "A put with a signal there and back", CAST_PAIR, FLOOR_ROUND_TRIP, .granule = 1,
     .has_window = true, .prepare = prepare_signal, .step = step_signal, .finish = finish_signal},
    {"get", "A get and a flush", CAST_ORIGIN, FLOOR_ONE_WAY, .granule = 1, .has_window = true,
     .prepare = prepare_filled_locked, .step = step_get, .finish = finish_get},
    {"get-rate", "A burst of scattered gets and one flush", CAST_ORIGIN, FLOOR_ONE_WAY,
     .granule = 1, .max_burst = 4096, .has_window = true, .prepare = prepare_filled_locked,
     .step = step_get, .finish = finish_get},
    {"accumulate", "A sum of 64-bit integers and a flush", CAST_ORIGIN, FLOOR_ONE_WAY, .granule = 8,
     .has_window = true, .prepare = prepare_zero_locked, .step = step_accumulate,
     .finish = finish_accumulate},
    {"accumulate-rate", "A burst of scattered sums and one flush", CAST_ORIGIN, FLOOR_ONE_WAY,
     .granule = 8, .max_burst = 4096, .has_window = true, .prepare = prepare_zero_locked,
     .step = step_accumulate, .finish = finish_accumulate},
    {"get-accumulate", "A sum that fetches the old values, and a flush", CAST_ORIGIN, FLOOR_ONE_WAY,
     .granule = 8, .has_window = true, .prepare = prepare_zero_locked, .step = step_get_accumulate,
     .finish = finish_fetch},
    {"fetch-add", "A fetch-and-add and a flush", CAST_ORIGIN, FLOOR_ONE_WAY, .bytes = 8,
     .has_window = true, .prepare = prepare_zero_locked, .step = step_fetch_add,
     .finish = finish_fetch},
    {"compare-swap", "A compare-and-swap and a flush", CAST_ORIGIN, FLOOR_ONE_WAY, .bytes = 8,
     .has_window = true, .prepare = prepare_zero_locked, .step = step_compare_swap,
     .finish = finish_fetch},
    {"lock-put", "An exclusive lock, a put and an unlock", CAST_ORIGIN, FLOOR_ONE_WAY, .granule = 1,
     .has_window = true, .prepare = prepare_zero, .step = step_lock_put, .finish = check_puts},
    {"lock-get", "A shared lock, a get and an unlock", CAST_ORIGIN, FLOOR_ONE_WAY, .granule = 1,
     .has_window = true, .prepare = prepare_filled, .step = step_lock_get, .finish = check_gets},
    {"lock-accumulate", "A shared lock, a sum and an unlock", CAST_ORIGIN, FLOOR_ONE_WAY,
     .granule = 8, .has_window = true, .prepare = prepare_zero, .step = step_lock_accumulate,
     .finish = check_sums},
    {"fence", "A put and a fence", CAST_PAIR, FLOOR_ROUND_TRIP, .granule = 1, .has_window = true,
     .prepare = prepare_fence, .step = step_fence, .finish = finish_fence},
    {"post-start", "A put between start and complete, to a target that posts and waits", CAST_PAIR,
     FLOOR_ROUND_TRIP, .granule = 1, .has_window = true, .prepare = prepare_zero,
     .step = step_post_start, .finish = check_puts},
    {"busy-target", "A lock, a put and an unlock while the target computes", CAST_ORIGIN,
     FLOOR_ONE_WAY, .bytes = 8, .has_window = true, .busy_target = true, .prepare = prepare_zero,
     .step = step_lock_put, .finish = check_puts},
    {"overlap", "A put, a computation as long as the put alone, and a flush", CAST_ORIGIN,
     FLOOR_ONE_WAY, .granule = 1, .has_window = true, .extra = "overlap",
     .prepare = prepare_overlap, .step = step_overlap, .finish = finish_overlap},
    {0},
};

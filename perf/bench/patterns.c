/* Patterns of real programs, on all ranks at once. */
#include "bench/test.h"

enum { GUPS_WORDS = 1 << 20 };
enum { NORTH, SOUTH, WEST, EAST, SIDES }; /* side ^ 1 is the opposite one */

static uint64_t sum_over_team(struct stream *s, uint64_t value) {
    must(weft_allreduce(s->team, &value, &value, 1, WEFT_UINT64, WEFT_SUM));
    return value;
}

static void prepare_counter(struct stream *s) { stream_open_window(s, sizeof(uint64_t)); }

static void increment(struct stream *s, int target) {
    uint64_t value = 0;
    must(weft_lock(s->window, target, WEFT_LOCK_EXCLUSIVE, 0));
    must(weft_get(s->window, target, s->bases[target], &value, sizeof value));
    must(weft_flush(s->window, target));
    value++;
    must(weft_put(s->window, target, s->bases[target], &value, sizeof value));
    must(weft_unlock(s->window, target));
}

static void finish_counters(struct stream *s) {
    stream_inspect(s);
    uint64_t mine = *(uint64_t *)s->memory;
    stream_end_inspection(s);
    uint64_t counted = sum_over_team(s, mine), made = sum_over_team(s, s->steps);
    expect(s, counted == made, "the counters differ from the number of increments");
}

static void step_contention(struct stream *s) { increment(s, 0); }

/* Jain's index of the ranks' turns: 1 if all had as many, 1/ranks if one had them all. */
static void finish_contention(struct stream *s) {
    double turns = (double)s->timed_steps, sums[2] = {turns, turns * turns};
    must(weft_allreduce(s->team, sums, sums, 2, WEFT_DOUBLE, WEFT_SUM));
    s->extra = sums[0] * sums[0] / (s->size * sums[1]);
    finish_counters(s);
}

static void step_mesh(struct stream *s) {
    increment(s, (s->rank + 1 + (int)(s->steps % (uint64_t)(s->size - 1))) % s->size);
}

struct gups {
    uint64_t random;
    uint64_t checksum; /* each value added, weighted by its place */
};

static uint64_t weight(int rank, uint64_t word) {
    return 2 * ((uint64_t)rank * GUPS_WORDS + word) + 1;
}

static void prepare_gups(struct stream *s) {
    struct gups *gups = s->state = allocate(sizeof *gups);
    gups->random = pattern_word(s->rank, s->thread);
    stream_allocate(s, s->bytes * s->burst);
    stream_open_window(s, GUPS_WORDS * sizeof(uint64_t));
    must(weft_lock_all(s->window, 0));
}

static void step_gups(struct stream *s) {
    struct gups *gups = s->state;
    const uint64_t *values = (uint64_t *)s->source;
    for (size_t i = 0; i < s->burst; i++) {
        gups->random ^= gups->random << 13;
        gups->random ^= gups->random >> 7;
        gups->random ^= gups->random << 17;
        int target = (int)((gups->random >> 32) * (uint64_t)s->size >> 32);
        uint64_t word = gups->random % GUPS_WORDS;
        gups->checksum += values[i] * weight(target, word);
        must(weft_accumulate(s->window, target, s->bases[target] + 8 * word, &values[i], 1,
                             WEFT_UINT64, WEFT_SUM));
    }
    must(weft_flush_all(s->window));
}

static void finish_gups(struct stream *s) {
    uint64_t balance = ((struct gups *)s->state)->checksum;
    must(weft_unlock_all(s->window));
    stream_inspect(s);
    for (size_t word = 0; word < GUPS_WORDS; word++)
        balance -= ((uint64_t *)s->memory)[word] * weight(s->rank, word);
    stream_end_inspection(s);
    expect(s, sum_over_team(s, balance) == 0, "an update was lost, repeated or misplaced");
}

/* The ranks form a torus that is as square as their number allows. Each has a square tile. */
static void prepare_halo(struct stream *s) {
    int rows = 1, *neighbours = s->state = allocate(SIDES * sizeof *neighbours);
    for (int n = 2; n * n <= s->size; n++)
        if (s->size % n == 0) rows = n;
    int columns = s->size / rows, row_start = s->rank - s->rank % columns;
    neighbours[NORTH] = (s->rank + s->size - columns) % s->size;
    neighbours[SOUTH] = (s->rank + columns) % s->size;
    neighbours[WEST] = row_start + (s->rank + columns - 1) % columns;
    neighbours[EAST] = row_start + (s->rank + 1) % columns;

    size_t words = s->bytes / 8;
    s->source = allocate(words * s->bytes);
    fill_pattern(s->source, words * s->bytes, s->rank);
    must(weft_layout_strided(words, 1, (int64_t)s->bytes, weft_layout_of(WEFT_UINT64), &s->layout));
    stream_open_window(s, SIDES * s->bytes);
    must(weft_fence(s->window, WEFT_NO_PRECEDE));
}

static size_t edge_word(size_t words, int side, size_t i) {
    if (side == NORTH || side == SOUTH) return (side == SOUTH ? words - 1 : 0) * words + i;
    return i * words + (side == EAST ? words - 1 : 0);
}

static void step_halo(struct stream *s) {
    const int *neighbours = s->state;
    size_t words = s->bytes / 8;
    weft_shape row = {words, weft_layout_of(WEFT_UINT64)}, column = {1, s->layout};
    put_stamp(s->source, s->bytes, s->steps);
    for (int side = 0; side < SIDES; side++) {
        int target = neighbours[side];
        must(weft_put_shaped(s->window, target, s->bases[target] + (size_t)(side ^ 1) * s->bytes,
                             row, s->source + 8 * edge_word(words, side, 0),
                             side < WEST ? row : column, NULL));
    }
    must(weft_fence(s->window, 0));
}

static void finish_halo(struct stream *s) {
    const int *neighbours = s->state;
    const uint64_t *halo = (uint64_t *)s->memory;
    size_t words = s->bytes / 8;
    must(weft_fence(s->window, WEFT_NO_SUCCEED));
    for (int side = 0; side < SIDES; side++) {
        for (size_t i = 0; i < words; i++) {
            size_t from = edge_word(words, side ^ 1, i);
            uint64_t expected = from ? pattern_word(neighbours[side], from) : s->steps;
            expect(s, *halo++ == expected, "the halo differs from the neighbour's edge");
        }
    }
}

const struct test pattern_tests[] = {
    {"contention", "All ranks lock, read, increment and write one counter", CAST_CROWD,
     FLOOR_ROUND_TRIP, .bytes = 8, .has_window = true, .extra = "fairness",
     .prepare = prepare_counter, .step = step_contention, .finish = finish_contention},
    {"lock-mesh", "Each rank locks, reads, increments and writes every other's counter in turn",
     CAST_CROWD, FLOOR_ROUND_TRIP, .bytes = 8, .has_window = true, .prepare = prepare_counter,
     .step = step_mesh, .finish = finish_counters},
    {"gups", "Sums to random words of a table of 8 MiB on each rank", CAST_CROWD, FLOOR_ONE_WAY,
     .bytes = 8, .max_burst = 1024, .has_window = true, .prepare = prepare_gups, .step = step_gups,
     .finish = finish_gups},
    {"halo", "Two rows and two columns of this size to four neighbours, and a fence", CAST_TEAM,
     FLOOR_ROUND_TRIP, .granule = 8, .max_bytes = 16384, .has_window = true,
     .prepare = prepare_halo, .step = step_halo, .finish = finish_halo},
    {0},
};

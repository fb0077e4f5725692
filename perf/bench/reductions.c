/* Sums of 64-bit integers over the whole job. */
#include "bench/test.h"

static size_t words_of(const struct stream *s) { return s->bytes / sizeof(uint64_t); }

static void prepare_buffers(struct stream *s) { stream_allocate(s, s->bytes); }

static weft_collective sum_of(const struct stream *s, weft_collective_kind kind) {
    return (weft_collective){
        .struct_size = sizeof(weft_collective),
        .kind = kind,
        .input = s->source,
        .input_blocks = {.count = words_of(s), .layout = weft_layout_of(WEFT_UINT64)},
        .output = s->result,
        .op = WEFT_SUM};
}

static void expect_stamps_of(const struct stream *s, int ranks) {
    expect_stamp(s, s->result, s->steps * (uint64_t)ranks);
}

/* After its stamp, the result is the sum of so many ranks' words from `first` on. */
static void expect_sums(const struct stream *s, int ranks, size_t first) {
    for (size_t i = 1; i < words_of(s); i++) {
        uint64_t sum = 0;
        for (int rank = 0; rank < ranks; rank++) sum += pattern_word(rank, first + i);
        expect(s, ((uint64_t *)s->result)[i] == sum, "a sum is wrong");
    }
}

static void step_reduce(struct stream *s) {
    int root = root_of_step(s);
    put_stamp(s->source, s->bytes, s->steps);
    must(weft_reduce(s->team, root, s->source, s->result, words_of(s), WEFT_UINT64, WEFT_SUM));
    if (s->rank == root) expect_stamps_of(s, s->size);
}

static void finish_reduce(struct stream *s) {
    if (s->rank == root_of_step(s)) expect_sums(s, s->size, 0);
}

static void step_allreduce(struct stream *s) {
    put_stamp(s->source, s->bytes, s->steps);
    must(weft_allreduce(s->team, s->source, s->result, words_of(s), WEFT_UINT64, WEFT_SUM));
    expect_stamps_of(s, s->size);
}

static void finish_allreduce(struct stream *s) { expect_sums(s, s->size, 0); }

static void step_allreduce_start(struct stream *s) {
    weft_request *request;
    put_stamp(s->source, s->bytes, s->steps);
    must(weft_allreduce_start(s->team, s->source, s->result, words_of(s), WEFT_UINT64, WEFT_SUM,
                              &request));
    must(weft_wait(&request, NULL));
    expect_stamps_of(s, s->size);
}

static void prepare_persistent(struct stream *s) {
    prepare_buffers(s);
    weft_collective sum = sum_of(s, WEFT_ALLREDUCE);
    must(weft_collective_prepare(s->team, &sum, &s->persistent));
}

static void step_persistent(struct stream *s) {
    weft_request *request;
    put_stamp(s->source, s->bytes, s->steps);
    must(weft_persistent_start(s->persistent, &request));
    must(weft_wait(&request, NULL));
    expect_stamps_of(s, s->size);
}

static void prepare_reduce_scatter(struct stream *s) {
    s->source = allocate(s->bytes * (size_t)s->size);
    s->result = allocate(s->bytes);
    fill_pattern(s->source, s->bytes * (size_t)s->size, s->rank);
}

static void step_reduce_scatter(struct stream *s) {
    weft_collective sum = sum_of(s, WEFT_REDUCE_SCATTER);
    for (int rank = 0; rank < s->size; rank++)
        put_stamp(s->source + (size_t)rank * s->bytes, s->bytes, s->steps);
    must(weft_collective_run(s->team, &sum));
    expect_stamps_of(s, s->size);
}

static void finish_reduce_scatter(struct stream *s) {
    expect_sums(s, s->size, (size_t)s->rank * words_of(s));
}

static void step_scan(struct stream *s) {
    weft_collective sum = sum_of(s, WEFT_SCAN);
    put_stamp(s->source, s->bytes, s->steps);
    must(weft_collective_run(s->team, &sum));
    expect_stamps_of(s, s->rank + 1);
}

static void finish_scan(struct stream *s) { expect_sums(s, s->rank + 1, 0); }

const struct test reduction_tests[] = {
    {"reduce", "A sum of 64-bit integers over all ranks, to each rank in turn", CAST_TEAM,
     FLOOR_ONE_WAY, .granule = 8, .prepare = prepare_buffers, .step = step_reduce,
     .finish = finish_reduce},
    {"allreduce", "A sum of 64-bit integers over all ranks", CAST_TEAM, FLOOR_ROUND_TRIP,
     .granule = 8, .prepare = prepare_buffers, .step = step_allreduce, .finish = finish_allreduce},
    {"allreduce-start", "The start of a nonblocking allreduce, and a wait", CAST_TEAM,
     FLOOR_ROUND_TRIP, .granule = 8, .prepare = prepare_buffers, .step = step_allreduce_start,
     .finish = finish_allreduce},
    {"persistent", "The start of a persistent allreduce, and a wait", CAST_TEAM, FLOOR_ROUND_TRIP,
     .granule = 8, .prepare = prepare_persistent, .step = step_persistent,
     .finish = finish_allreduce},
    {"reduce-scatter", "A sum over all ranks, of which each gets a part of this size", CAST_TEAM,
     FLOOR_ROUND_TRIP, .granule = 8, .prepare = prepare_reduce_scatter, .step = step_reduce_scatter,
     .finish = finish_reduce_scatter},
    {"scan", "For each rank, the sum over the ranks up to it", CAST_TEAM, FLOOR_ONE_WAY,
     .granule = 8, .prepare = prepare_buffers, .step = step_scan, .finish = finish_scan},
    {0},
};

/* Collectives over the whole job. */
#include "bench/test.h"

#include <stdlib.h>

static void step_barrier(struct stream *s) { must(weft_barrier(s->team)); }

static void prepare_buffers(struct stream *s) { stream_allocate(s, s->bytes); }

static int root_of_step(const struct stream *s) { return (int)(s->steps % (uint64_t)s->size); }

/* The root changes at every step, or it would run ahead and the figure would be a rate. */
static void step_broadcast(struct stream *s) {
    int root = root_of_step(s);
    char *data = s->rank == root ? s->source : s->result;
    put_stamp(s->source, s->bytes, s->steps);
    must(weft_broadcast(s->team, root, data, s->bytes));
    expect_stamp(s, data, s->steps);
}

static void finish_broadcast(struct stream *s) {
    int root = root_of_step(s);
    if (s->rank != root) expect_pattern(s, s->result, s->bytes, root, s->steps);
}

static void prepare_allgather(struct stream *s) {
    prepare_buffers(s);
    free(s->result);
    s->result = allocate(s->bytes * (size_t)s->size);
}

static void step_allgather(struct stream *s) {
    put_stamp(s->source, s->bytes, s->steps);
    must(weft_allgather(s->team, s->source, s->result, s->bytes));
    expect_stamp(s, s->result, s->steps);
}

static void finish_allgather(struct stream *s) {
    for (int rank = 0; rank < s->size; rank++)
        expect_pattern(s, s->result + (size_t)rank * s->bytes, s->bytes, rank, s->steps);
}

static void step_allreduce(struct stream *s) {
    put_stamp(s->source, s->bytes, s->steps);
    must(weft_allreduce(s->team, s->source, s->result, s->bytes / 8, WEFT_UINT64, WEFT_SUM));
    expect_stamp(s, s->result, s->steps * (uint64_t)s->size);
}

static void finish_allreduce(struct stream *s) {
    for (size_t i = 1; i < s->bytes / 8; i++) {
        uint64_t sum = 0;
        for (int rank = 0; rank < s->size; rank++) sum += pattern_word(rank, i);
        expect(s, ((uint64_t *)s->result)[i] == sum, "a sum is wrong");
    }
}

const struct test collective_tests[] = {
    {"barrier", "A barrier", CAST_TEAM, FLOOR_ROUND_TRIP, .step = step_barrier},
    {"broadcast", "A broadcast, from each rank in turn", CAST_TEAM, FLOOR_ONE_WAY, .granule = 1,
     .prepare = prepare_buffers, .step = step_broadcast, .finish = finish_broadcast},
    {"allgather", "An allgather of this size from each rank", CAST_TEAM, FLOOR_ROUND_TRIP,
     .granule = 1, .prepare = prepare_allgather, .step = step_allgather,
     .finish = finish_allgather},
    {"allreduce", "A sum of 64-bit integers over all ranks", CAST_TEAM, FLOOR_ROUND_TRIP,
     .granule = 8, .prepare = prepare_buffers, .step = step_allreduce, .finish = finish_allreduce},
    {0},
};

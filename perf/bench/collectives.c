/* Collectives over the whole job that move data unchanged. */
#include "bench/test.h"

enum { LEFT, RIGHT, NEIGHBOURS };

static void step_barrier(struct stream *s) { must(weft_barrier(s->team)); }

static char *block(const struct stream *s, char *blocks, int index) {
    return blocks + (size_t)index * s->bytes;
}

/* Each block of each rank has a pattern of its own. */
static int seed_of(const struct stream *s, int rank, int index) {
    return (int)((unsigned)index * (unsigned)s->size + (unsigned)rank);
}

static void allocate_blocks(struct stream *s, int sent, int received) {
    s->source = allocate(s->bytes * (size_t)sent);
    s->result = allocate(s->bytes * (size_t)received);
    for (int i = 0; i < sent; i++)
        fill_pattern(block(s, s->source, i), s->bytes, seed_of(s, s->rank, i));
}

static void stamp_blocks(struct stream *s, int count) {
    for (int i = 0; i < count; i++) put_stamp(block(s, s->source, i), s->bytes, s->steps);
}

static void expect_stamps(const struct stream *s, int count) {
    for (int i = 0; i < count; i++) expect_stamp(s, block(s, s->result, i), s->steps);
}

/* Block `place` of the result is block `index` of that rank's source. */
static void expect_block(const struct stream *s, int place, int rank, int index) {
    expect_pattern(s, block(s, s->result, place), s->bytes, seed_of(s, rank, index), s->steps);
}

static void prepare_broadcast(struct stream *s) { allocate_blocks(s, 1, 1); }

static void step_broadcast(struct stream *s) {
    int root = root_of_step(s);
    char *data = s->rank == root ? s->source : s->result;
    stamp_blocks(s, 1);
    must(weft_broadcast(s->team, root, data, s->bytes));
    expect_stamp(s, data, s->steps);
}

static void finish_broadcast(struct stream *s) {
    if (s->rank != root_of_step(s)) expect_block(s, 0, root_of_step(s), 0);
}

static void prepare_gather(struct stream *s) { allocate_blocks(s, 1, s->size); }

static void step_allgather(struct stream *s) {
    stamp_blocks(s, 1);
    must(weft_allgather(s->team, s->source, s->result, s->bytes));
    expect_stamp(s, s->result, s->steps);
}

static void finish_allgather(struct stream *s) {
    for (int rank = 0; rank < s->size; rank++) expect_block(s, rank, rank, 0);
}

static void step_gather(struct stream *s) {
    stamp_blocks(s, 1);
    must(weft_gather(s->team, root_of_step(s), s->source, s->result, s->bytes));
    if (s->rank == root_of_step(s)) expect_stamps(s, s->size);
}

static void finish_gather(struct stream *s) {
    if (s->rank == root_of_step(s)) finish_allgather(s);
}

static void prepare_scatter(struct stream *s) { allocate_blocks(s, s->size, 1); }

static void step_scatter(struct stream *s) {
    if (s->rank == root_of_step(s)) stamp_blocks(s, s->size);
    must(weft_scatter(s->team, root_of_step(s), s->source, s->result, s->bytes));
    expect_stamps(s, 1);
}

static void finish_scatter(struct stream *s) { expect_block(s, 0, root_of_step(s), s->rank); }

static void prepare_alltoall(struct stream *s) { allocate_blocks(s, s->size, s->size); }

static void step_alltoall(struct stream *s) {
    stamp_blocks(s, s->size);
    must(weft_alltoall(s->team, s->source, s->result, s->bytes));
    expect_stamps(s, s->size);
}

static void finish_alltoall(struct stream *s) {
    for (int rank = 0; rank < s->size; rank++) expect_block(s, rank, rank, s->rank);
}

/* A rank's first block goes to the left, so the first that it gets comes from the right. That also
 * holds in a ring of two, where both come from one rank. */
struct ring {
    int targets[NEIGHBOURS];
    int sources[NEIGHBOURS];
    weft_collective exchange;
};

static void prepare_exchange(struct stream *s) {
    struct ring *ring = s->state = allocate(sizeof *ring);
    ring->targets[LEFT] = ring->sources[RIGHT] = (s->rank + s->size - 1) % s->size;
    ring->targets[RIGHT] = ring->sources[LEFT] = (s->rank + 1) % s->size;
    allocate_blocks(s, NEIGHBOURS, NEIGHBOURS);
    ring->exchange = (weft_collective){.struct_size = sizeof ring->exchange,
                                       .kind = WEFT_EXCHANGE,
                                       .input = s->source,
                                       .input_blocks.count = s->bytes,
                                       .output = s->result,
                                       .output_blocks.count = s->bytes,
                                       .sources = ring->sources,
                                       .source_count = NEIGHBOURS,
                                       .targets = ring->targets,
                                       .target_count = NEIGHBOURS};
}

static void step_exchange(struct stream *s) {
    const struct ring *ring = s->state;
    stamp_blocks(s, NEIGHBOURS);
    must(weft_collective_run(s->team, &ring->exchange));
    expect_stamps(s, NEIGHBOURS);
}

static void finish_exchange(struct stream *s) {
    const struct ring *ring = s->state;
    for (int way = 0; way < NEIGHBOURS; way++) expect_block(s, way, ring->sources[way], way);
}

const struct test collective_tests[] = {
    {"barrier", "A barrier", CAST_TEAM, FLOOR_ROUND_TRIP, .step = step_barrier},
    {"broadcast", "A broadcast, from each rank in turn", CAST_TEAM, FLOOR_ONE_WAY, .granule = 1,
     .prepare = prepare_broadcast, .step = step_broadcast, .finish = finish_broadcast},
    {"gather", "A gather of this size from each rank, to each rank in turn", CAST_TEAM,
     FLOOR_ONE_WAY, .granule = 1, .prepare = prepare_gather, .step = step_gather,
     .finish = finish_gather},
    {"scatter", "A scatter of this size to each rank, from each rank in turn", CAST_TEAM,
     FLOOR_ONE_WAY, .granule = 1, .prepare = prepare_scatter, .step = step_scatter,
     .finish = finish_scatter},
    {"allgather", "An allgather of this size from each rank", CAST_TEAM, FLOOR_ROUND_TRIP,
     .granule = 1, .prepare = prepare_gather, .step = step_allgather, .finish = finish_allgather},
    {"alltoall", "An all-to-all of this size from each rank to each", CAST_TEAM, FLOOR_ROUND_TRIP,
     .granule = 1, .prepare = prepare_alltoall, .step = step_alltoall, .finish = finish_alltoall},
    {"exchange", "An exchange of this size with both neighbours in a ring", CAST_TEAM,
     FLOOR_ROUND_TRIP, .granule = 1, .prepare = prepare_exchange, .step = step_exchange,
     .finish = finish_exchange},
    {0},
};

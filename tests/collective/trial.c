#include "trial.h"

#include "support/unit.h"

#include <stdlib.h>

enum { NEIGHBOURS = 3 };

struct buffers {
    uint8_t *input;
    uint8_t *output;
    size_t *counts[2];
    int neighbours[2][NEIGHBOURS];
};

const int *trial_place(enum placement placement, int size) {
    static int node_of[MOST_RANKS];
    for (int rank = 0, node = 0; rank < size; rank++) {
        node += 2 * rank == (node + 1) * (node + 2);
        int by_placement[] = {[SPREAD] = rank,
                              [THREE_EACH] = rank / 3,
                              [DEALT_TO_THREE] = rank % 3,
                              [UNEVEN] = node,
                              [FULL_NODES] = rank / 128};
        node_of[rank] = by_placement[placement];
    }
    return node_of;
}

const struct weft_algorithm *trial_force(const char *name, uint64_t *forced) {
    assert_int_equal(weft_parse_algorithms(name, forced), WEFT_OK);
    return &weft_algorithms[__builtin_ctzll(*forced)];
}

/* Byte `index` of what `source` has for `target`. All are odd, and so invertible below. */
static uint8_t byte_of(int source, int target, size_t index) {
    uint32_t mixed = (uint32_t)source * 0x9e3779b1u + (uint32_t)target * 0x85ebca6bu +
                     (uint32_t)index * 0xc2b2ae35u;
    return (uint8_t)((mixed ^ mixed >> 15) * 0x2c1b3c6du >> 24) | 1;
}

/* An item is the function x -> a x + b, and the operation composes two of them. */
static void compose(const void *earlier, void *later, size_t count, void *context) {
    (void)context;
    const uint8_t *first = earlier;
    for (uint8_t *second = later; count > 0; count--, first += 2, second += 2) {
        second[1] = (uint8_t)(second[0] * first[1] + second[1]);
        second[0] = (uint8_t)(second[0] * first[0]);
    }
}

static size_t length_of(const struct trial *trial, int source, int target) {
    if (!trial->is_vector) return trial->bytes;
    size_t thirds = (size_t)(source + target + 3) % 4;
    return thirds == 3 ? trial->bytes : trial->bytes * thirds / 6 * 2;
}

static bool has_blocks(const struct trial *trial, int rank, bool in_output) {
    weft_collective_kind kind = trial->kind;
    if (kind == WEFT_GATHER || kind == WEFT_SCATTER)
        return rank == trial->root && in_output == (kind == WEFT_GATHER);
    return kind == WEFT_ALLTOALL || kind == WEFT_EXCHANGE ||
           kind == (in_output ? WEFT_ALLGATHER : WEFT_REDUCE_SCATTER);
}

static int count_of(const struct trial *trial, int rank, bool in_output) {
    if (!has_blocks(trial, rank, in_output)) return 1;
    return trial->kind == WEFT_EXCHANGE ? NEIGHBOURS : trial->job.size;
}

static int neighbour(const struct trial *trial, int rank, int index, bool is_source) {
    int size = trial->job.size, distance = (index * index + 1) % size;
    return (rank + (is_source ? size - distance : distance)) % size;
}

/* Whose data a block has, and for whom. Data that are for everybody have target 0. */
struct ends {
    int source;
    int target;
    size_t bytes;
};

static struct ends ends_of(const struct trial *trial, int rank, bool in_output, int block) {
    int other = trial->kind == WEFT_EXCHANGE ? neighbour(trial, rank, block, in_output) : block;
    if (!has_blocks(trial, rank, in_output)) other = trial->root;
    struct ends ends = {in_output ? other : rank, in_output ? rank : other, 0};
    bool is_personal = trial->kind == WEFT_SCATTER || trial->kind == WEFT_ALLTOALL ||
                       trial->kind == WEFT_EXCHANGE || trial->kind == WEFT_REDUCE_SCATTER;
    if (!is_personal) ends.target = 0;
    ends.bytes = length_of(trial, weft_is_reduction(trial->kind) ? 0 : ends.source, ends.target);
    return ends;
}

static size_t bytes_before(const struct trial *trial, int rank, bool in_output, int blocks) {
    if (!trial->is_vector) return (size_t)blocks * trial->bytes;
    size_t bytes = 0;
    for (int block = 0; block < blocks; block++)
        bytes += ends_of(trial, rank, in_output, block).bytes;
    return bytes;
}

static uint8_t *fill(uint8_t *data, struct ends ends) {
    for (size_t i = 0; i < ends.bytes; i++) data[i] = byte_of(ends.source, ends.target, i);
    return data + ends.bytes;
}

static weft_blocks blocks_of(const struct trial *trial, int rank, bool in_output, size_t **counts) {
    size_t unit = trial->is_ordered ? 2 : 1;
    weft_blocks blocks = {ends_of(trial, rank, in_output, 0).bytes / unit,
                          .layout = weft_layout_of(trial->is_ordered ? WEFT_UINT16 : WEFT_UINT8)};
    if (!trial->is_vector || !has_blocks(trial, rank, in_output)) return blocks;
    int count = count_of(trial, rank, in_output);
    blocks.counts = *counts = malloc((size_t)count * sizeof **counts);
    for (int block = 0; block < count; block++)
        (*counts)[block] = ends_of(trial, rank, in_output, block).bytes / unit;
    return blocks;
}

/* Where the input goes if it is in the output, and otherwise null. */
static uint8_t *place_in_output(const struct trial *trial, int rank, uint8_t *output) {
    if (trial->kind == WEFT_BROADCAST) return rank == trial->root ? output : NULL;
    if (!trial->in_place || trial->kind == WEFT_SCATTER || trial->kind == WEFT_EXCHANGE)
        return NULL;
    if (trial->kind == WEFT_ALLTOALL || weft_is_reduction(trial->kind)) return output;
    return has_blocks(trial, rank, true) ? output + bytes_before(trial, rank, true, rank) : NULL;
}

static weft_collective prepare(const struct trial *trial, int rank, struct buffers *buffers) {
    int inputs = count_of(trial, rank, false);
    size_t input_bytes = bytes_before(trial, rank, false, inputs);
    size_t output_bytes = bytes_before(trial, rank, true, count_of(trial, rank, true));
    buffers->output = calloc(weft_max(output_bytes, trial->in_place ? input_bytes : 0) + 1, 1);
    uint8_t *input = place_in_output(trial, rank, buffers->output);
    bool in_place = input && trial->kind != WEFT_BROADCAST && !weft_is_reduction(trial->kind);
    if (!input) input = buffers->input = malloc(input_bytes + 1);
    assert_true(input && buffers->output);
    uint8_t *next = input;
    for (int block = 0; block < inputs; block++)
        next = fill(next, ends_of(trial, rank, false, block));
    for (int i = 0; i < 2 * NEIGHBOURS; i++)
        buffers->neighbours[i % 2][i / 2] = neighbour(trial, rank, i / 2, i % 2);
    return (weft_collective){.kind = trial->kind,
                             .flags = (trial->is_vector ? WEFT_VECTOR : 0) |
                                      (in_place ? WEFT_IN_PLACE : 0),
                             .root = trial->root,
                             .input = input,
                             .input_blocks = blocks_of(trial, rank, false, &buffers->counts[0]),
                             .output = buffers->output,
                             .output_blocks = blocks_of(trial, rank, true, &buffers->counts[1]),
                             .combine = trial->is_ordered ? compose : NULL,
                             .sources = buffers->neighbours[1],
                             .source_count = NEIGHBOURS,
                             .targets = buffers->neighbours[0],
                             .target_count = NEIGHBOURS};
}

static void check_blocks(const struct trial *trial, int rank, const uint8_t *output) {
    if (trial->kind == WEFT_GATHER && rank != trial->root) return;
    for (int block = 0, count = count_of(trial, rank, true); block < count; block++) {
        struct ends ends = ends_of(trial, rank, true, block);
        for (size_t i = 0; i < ends.bytes; i++)
            if (*output++ != byte_of(ends.source, ends.target, i))
                fail_msg("rank %d of %d: byte %zu of block %d", rank, trial->job.size, i, block);
    }
}

/* Takes `source` into `sum`. */
static void add_rank(const struct trial *trial, uint8_t *sum, int source, int target,
                     size_t bytes) {
    for (size_t i = 0; i < bytes && !trial->is_ordered; i++)
        sum[i] = (uint8_t)((source > 0 ? sum[i] : 0) + byte_of(source, target, i));
    for (size_t i = 0; i < bytes && trial->is_ordered; i += 2) {
        uint8_t item[2] = {byte_of(source, target, i), byte_of(source, target, i + 1)};
        if (source > 0) compose(sum + i, item, 1, NULL);
        memcpy(sum + i, item, 2);
    }
}

static void check_reduction(const struct trial *trial, const struct buffers *buffers) {
    weft_collective_kind kind = trial->kind;
    uint8_t *sum = malloc(trial->bytes + 1);
    for (int rank = 0; rank < trial->job.size; rank++) {
        struct ends ends = ends_of(trial, rank, true, 0);
        bool sums_all = kind == WEFT_REDUCE_SCATTER || (kind < WEFT_SCAN && rank == 0);
        for (int source = 0; sums_all && source < trial->job.size; source++)
            add_rank(trial, sum, source, ends.target, ends.bytes);
        int last = kind == WEFT_SCAN ? rank : rank - 1;
        if (kind >= WEFT_SCAN && last >= 0) add_rank(trial, sum, last, 0, ends.bytes);
        bool has_result = kind == WEFT_REDUCE ? rank == trial->root : kind < WEFT_SCAN || last >= 0;
        if (has_result && memcmp(buffers[rank].output, sum, ends.bytes) != 0)
            fail_msg("rank %d of %d has a wrong result", rank, trial->job.size);
    }
    free(sum);
}

const struct weft_algorithm *trial_run(const struct trial *trial, struct machine_cost *cost) {
    struct machine_job job = trial->job;
    struct buffers *buffers = calloc((size_t)job.size, sizeof *buffers);
    weft_collective *calls = calloc((size_t)job.size, sizeof *calls);
    assert_true(buffers && calls);
    for (int rank = 0; rank < job.size; rank++) calls[rank] = prepare(trial, rank, &buffers[rank]);
    job.calls = calls;
    const struct weft_algorithm *algorithm = machine_run(&job, cost);
    if (weft_is_reduction(trial->kind)) check_reduction(trial, buffers);
    for (int rank = 0; rank < job.size; rank++) {
        if (trial->kind != WEFT_BARRIER && !weft_is_reduction(trial->kind))
            check_blocks(trial, rank, buffers[rank].output);
        free(buffers[rank].input);
        free(buffers[rank].output);
        free(buffers[rank].counts[0]);
        free(buffers[rank].counts[1]);
    }
    free(calls);
    free(buffers);
    return algorithm;
}

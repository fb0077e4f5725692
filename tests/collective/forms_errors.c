/* Mistakes in the description of a collective. The team must work after each. */
#include "collective/forms.h"

static int64_t in[MAX_BLOCKS], out[MAX_BLOCKS];

static weft_collective valid(weft_collective_kind kind) {
    weft_blocks word = {.count = 1, .layout = weft_layout_of(WEFT_INT64)};
    return (weft_collective){.struct_size = sizeof(weft_collective),
                             .kind = kind,
                             .input = in,
                             .input_blocks = word,
                             .output = out,
                             .output_blocks = word};
}

static void check_team_works(void) {
    int64_t sum = 1;
    OK(weft_allreduce(weft_world(), &sum, &sum, 1, WEFT_INT64, WEFT_SUM));
    CHECK_EQUAL(sum, weft_size());
}

/* All three forms fail with this status. */
static bool is_refused(const weft_collective *call, weft_status status) {
    weft_request *request = NULL;
    weft_persistent *persistent = NULL;
    bool holds = weft_collective_run(weft_world(), call) == status &&
                 weft_collective_start(weft_world(), call, &request) == status &&
                 weft_collective_prepare(weft_world(), call, &persistent) == status;
    check_team_works();
    return holds && !request && !persistent;
}

/* Changes one member of a valid collective. */
#define REFUSES(kind, change, status)                                                              \
    do {                                                                                           \
        weft_collective changed = valid(kind);                                                     \
        changed.change;                                                                            \
        CHECK(is_refused(&changed, status));                                                       \
    } while (0)

static void bad_members(void) {
    static const size_t counts[MAX_BLOCKS];
    static const int64_t offsets[MAX_BLOCKS];
    REFUSES(WEFT_BARRIER, struct_size = 0, WEFT_ERR_ARGUMENT);
    REFUSES(WEFT_BARRIER, kind = (weft_collective_kind)KINDS, WEFT_ERR_ARGUMENT);
    REFUSES(WEFT_BARRIER, flags = 1U << 30, WEFT_ERR_ARGUMENT);
    REFUSES(WEFT_BROADCAST, root = weft_size(), WEFT_ERR_RANK);
    REFUSES(WEFT_GATHER, root = WEFT_NO_RANK, WEFT_ERR_RANK);
    REFUSES(WEFT_BROADCAST, output = NULL, WEFT_ERR_ARGUMENT);
    REFUSES(WEFT_ALLGATHER, input = NULL, WEFT_ERR_ARGUMENT);
    REFUSES(WEFT_ALLGATHER, output_blocks.counts = counts, WEFT_ERR_ARGUMENT);
    REFUSES(WEFT_ALLTOALL, input_blocks.offsets = offsets, WEFT_ERR_ARGUMENT);
    REFUSES(WEFT_ALLTOALL, input_blocks.count = SIZE_MAX / 4, WEFT_ERR_LIMIT);
    REFUSES(WEFT_ALLTOALL, second_group = weft_size(), WEFT_ERR_RANK);
    REFUSES(WEFT_ALLTOALL, second_group = -1, WEFT_ERR_RANK);
    REFUSES(WEFT_SCAN, second_group = 1, WEFT_ERR_ARGUMENT);
    REFUSES(WEFT_EXCHANGE, source_count = 1, WEFT_ERR_ARGUMENT);
    REFUSES(WEFT_ALLREDUCE, op = WEFT_REPLACE, WEFT_ERR_OPERATION);
    REFUSES(WEFT_ALLREDUCE, op = WEFT_MIN_LOCATION, WEFT_ERR_OPERATION);
    REFUSES(WEFT_ALLREDUCE, flags = WEFT_IN_PLACE, WEFT_ERR_ARGUMENT);
    REFUSES(WEFT_ALLREDUCE, output = (char *)in + 4, WEFT_ERR_ARGUMENT);
    REFUSES(WEFT_REDUCE_SCATTER, input_blocks.offsets = offsets, WEFT_ERR_ARGUMENT);
}

void bad_arguments(void) {
    weft_team *world = weft_world();
    bad_members();
    CHECK(is_refused(NULL, WEFT_ERR_ARGUMENT));
    weft_collective call = valid(WEFT_EXCHANGE);
    call.targets = (int[]){weft_size()};
    call.target_count = 1;
    CHECK(is_refused(&call, WEFT_ERR_RANK));

    weft_layout *mixed;
    const weft_layout *members[] = {weft_layout_of(WEFT_INT32), weft_layout_of(WEFT_FLOAT)};
    OK(weft_layout_struct(2, (size_t[]){1, 1}, (int64_t[]){0, 4}, members, &mixed));
    REFUSES(WEFT_SCAN, input_blocks.layout = mixed, WEFT_ERR_TYPE);
    OK(weft_layout_free(&mixed));

    call = valid(WEFT_BARRIER);
    FAILS(weft_collective_run(NULL, &call), WEFT_ERR_ARGUMENT, "weft_collective_run");
    FAILS(weft_collective_start(world, &call, NULL), WEFT_ERR_ARGUMENT, "weft_collective_start");
    FAILS(weft_gather(world, -1, in, out, 8), WEFT_ERR_RANK, "weft_gather");
    FAILS(weft_scatter(world, weft_size(), in, out, 8), WEFT_ERR_RANK, "weft_scatter");
    FAILS(weft_alltoall(world, NULL, out, 8), WEFT_ERR_ARGUMENT, "weft_alltoall");
    FAILS(weft_reduce(world, 0, in, out, 1, WEFT_DOUBLE, WEFT_BIT_OR), WEFT_ERR_OPERATION,
          "weft_reduce");
    check_team_works();
}

void bad_persistent_calls(void) {
    weft_persistent *persistent = NULL;
    weft_request *request = NULL, *second = NULL;
    weft_collective call = valid(WEFT_BROADCAST);
    if (weft_rank() == weft_size() - 1) call.root = -5;
    FAILS(weft_collective_prepare(weft_world(), &call, &persistent), WEFT_ERR_RANK, "");
    CHECK(!persistent);
    FAILS(weft_persistent_start(NULL, &request), WEFT_ERR_ARGUMENT, "weft_persistent_start");
    FAILS(weft_persistent_free(NULL), WEFT_ERR_ARGUMENT, "weft_persistent_free");

    /* The barrier cannot end on rank 0 before the others have started it. */
    call = valid(WEFT_BARRIER);
    OK(weft_collective_prepare(weft_world(), &call, &persistent));
    FAILS(weft_persistent_start(persistent, NULL), WEFT_ERR_ARGUMENT, "weft_persistent_start");
    if (weft_rank() == 0) OK(weft_persistent_start(persistent, &request));
    if (weft_rank() == 0 && weft_size() > 1)
        CHECK(weft_persistent_start(persistent, &second) != WEFT_OK && !second);
    check_team_works();
    if (weft_rank() > 0) OK(weft_persistent_start(persistent, &request));
    OK(weft_wait(&request, NULL));
    OK(weft_persistent_free(&persistent));
    CHECK(!persistent);
}

/* The last rank has room for half of each block. It writes nothing beyond that, and the others are
 * not left waiting. */
static void check_truncation(weft_collective_kind kind, unsigned flags, size_t bytes) {
    int last = weft_size() - 1, next = (weft_rank() + 1) % weft_size();
    int previous = (weft_rank() + last) % weft_size();
    size_t all = bytes * (size_t)weft_size(), room = weft_rank() == last ? bytes / 2 : bytes;
    unsigned char *input = new_pattern(all, 1), *output = zeroed(all);
    weft_collective call = {.struct_size = sizeof call,
                            .kind = kind,
                            .flags = flags,
                            .root = kind == WEFT_GATHER ? last : 0,
                            .input = input,
                            .input_blocks.count = bytes,
                            .output = output,
                            .output_blocks.count = room,
                            .sources = &previous,
                            .source_count = 1,
                            .targets = &next,
                            .target_count = 1};
    weft_status status = weft_collective_run(weft_world(), &call);
    if (weft_rank() == last) {
        FAILS(status, WEFT_ERR_TRUNCATED, "");
        size_t blocks = kind == WEFT_SCATTER || kind == WEFT_EXCHANGE ? 1 : (size_t)weft_size();
        for (size_t i = blocks * room; i < all; i++) CHECK_EQUAL(output[i], 0);
    } else {
        OK(status);
    }
    check_team_works();
    free(input);
    free(output);
}

void short_blocks(void) {
    static const weft_collective_kind kinds[] = {WEFT_GATHER, WEFT_SCATTER, WEFT_ALLTOALL,
                                                 WEFT_EXCHANGE};
    for (size_t bytes = 16; bytes <= 1 << 20; bytes *= 128) {
        for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
            check_truncation(kinds[i], 0, bytes);
            check_truncation(kinds[i], WEFT_VECTOR, bytes);
        }
        check_truncation(WEFT_ALLGATHER, 0, bytes);
    }
}

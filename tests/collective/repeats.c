/* A call that is repeated reuses its plan, which must never outlive what it was planned for. */
#include "support/pattern.h"

enum { TURNS = 40, ROOM = 600, REPEATS = 4 };

/* Only the pair of ranks 0 and 1 changes, so the others repeat their calls exactly. */
static size_t length_of(int source, int target, int turn) {
    static const size_t lengths[] = {3, 0, 40, ROOM, 7};
    return source == 0 && target == 1 ? lengths[turn / REPEATS % 5] : 2;
}

static void run_either_way(const weft_collective *call, int turn) {
    weft_request *request;
    if (turn % 3 != 0) {
        OK(weft_collective_run(weft_world(), call));
        return;
    }
    OK(weft_collective_start(weft_world(), call, &request));
    OK(weft_wait(&request, NULL));
}

static void counts_change_in_the_same_arrays(void) {
    size_t size = (size_t)weft_size(), *counts = zeroed(2 * size * sizeof *counts);
    int64_t *offsets = zeroed(size * sizeof *offsets);
    unsigned char *out = zeroed(size * ROOM), *in = zeroed(size * ROOM);
    weft_collective call = {.struct_size = sizeof call,
                            .kind = WEFT_ALLTOALL,
                            .flags = WEFT_VECTOR,
                            .input = out,
                            .input_blocks = {.counts = counts, .offsets = offsets},
                            .output = in,
                            .output_blocks = {.counts = counts + size, .offsets = offsets}};
    for (int turn = 0; turn < TURNS; turn++) {
        for (int rank = 0; rank < weft_size(); rank++) {
            offsets[rank] = rank * ROOM;
            counts[rank] = length_of(weft_rank(), rank, turn);
            counts[size + (size_t)rank] = length_of(rank, weft_rank(), turn);
            for (size_t i = 0; i < ROOM; i++)
                out[(size_t)offsets[rank] + i] = pattern_byte(i, turn + weft_rank() + 2 * rank);
        }
        run_either_way(&call, turn);
        for (int rank = 0; rank < weft_size(); rank++)
            CHECK(has_pattern(in + offsets[rank], counts[size + (size_t)rank],
                              turn + rank + 2 * weft_rank()));
    }
    free(counts);
    free(offsets);
    free(out);
    free(in);
}

/* A new layout or team is likely to get the memory of the one just freed. */
static void layouts_and_teams_come_and_go(void) {
    static int32_t data[2 * TURNS];
    for (int stride = 1; stride < TURNS; stride++) {
        weft_layout *layout;
        weft_team *team;
        OK(weft_layout_strided(2, 1, 4 * stride, weft_layout_of(WEFT_INT32), &layout));
        OK(weft_team_split(weft_world(), weft_rank() % (1 + stride % 2), 0, &team));
        weft_collective sum = {.struct_size = sizeof sum,
                               .kind = WEFT_ALLREDUCE,
                               .input = data,
                               .input_blocks = {1, .layout = layout},
                               .output = data};
        for (int turn = 0; turn < 2 * REPEATS; turn++) {
            weft_team *on = turn < REPEATS ? weft_world() : team;
            for (int i = 0; i < 2 * TURNS; i++) data[i] = 1;
            OK(weft_collective_run(on, &sum));
            for (int i = 0; i < 2 * TURNS; i++)
                CHECK_EQUAL(data[i], i == 0 || i == stride ? weft_team_size(on) : 1);
        }
        OK(weft_team_free(&team));
        OK(weft_layout_free(&layout));
    }
}

static void the_same_call_is_pending_several_times(void) {
    int64_t value = 1, expected = 1;
    weft_request *requests[2 * REPEATS];
    for (int i = 0; i < 2 * REPEATS; i++, expected *= weft_size())
        OK(weft_allreduce_start(weft_world(), &value, &value, 1, WEFT_INT64, WEFT_SUM,
                                &requests[i]));
    OK(weft_wait_all(2 * REPEATS, requests, NULL));
    CHECK_EQUAL(value, expected);
}

int main(int argc, char **argv) {
    static const struct rank_case cases[] = {
        {"counts_change_in_the_same_arrays", counts_change_in_the_same_arrays},
        {"layouts_and_teams_come_and_go", layouts_and_teams_come_and_go},
        {"the_same_call_is_pending_several_times", the_same_call_is_pending_several_times},
        {NULL, NULL},
    };
    return run_rank_cases(argc, argv, cases, WEFT_THREAD_SINGLE);
}

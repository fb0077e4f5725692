/* Collectives, on the world and on teams of every smaller size whose order mixes the nodes. */
#include "support/pattern.h"
#include <math.h>
#include <string.h>

static void on_all_teams(void (*check)(weft_team *team, int rank, int size)) {
    check(weft_world(), weft_rank(), weft_size());
    for (int size = weft_size(); size > 1; size--) {
        weft_team *team;
        int color = weft_rank() < weft_size() - size ? WEFT_NO_COLOR : 0;
        OK(weft_team_split(weft_world(), color, weft_rank() % 2, &team));
        if (!team) continue;
        check(team, weft_team_rank(team), size);
        OK(weft_team_free(&team));
    }
}

/* All ranks share one clock, so nobody may leave before the time at which the last one entered. */
static void check_barrier(weft_team *team, int rank, int size) {
    for (int late = 0; late < size; late++) {
        for (double end = weft_time() + 0.002; rank == late && weft_time() < end;) continue;
        double entered = weft_time();
        OK(weft_barrier(team));
        double left = weft_time();
        OK(weft_allreduce(team, &entered, &entered, 1, WEFT_DOUBLE, WEFT_MAX));
        CHECK(left >= entered);
    }
}

static void check_broadcast(weft_team *team, int rank, int size) {
    for (int root = 0; root < size; root++) {
        const size_t sizes[] = {0, 5, root == size / 2 ? 1100000 : 40000};
        for (size_t i = 0; i < 3; i++) {
            unsigned char *data = rank == root ? new_pattern(sizes[i], root) : zeroed(sizes[i]);
            OK(weft_broadcast(team, root, data, sizes[i]));
            CHECK(has_pattern(data, sizes[i], root));
            free(data);
        }
    }
}

static void check_allgather(weft_team *team, int rank, int size) {
    static const size_t sizes[] = {0, 3, 3, 50000, 50000};
    for (size_t i = 0; i < 5; i++) {
        size_t bytes = sizes[i];
        unsigned char *mine = new_pattern(bytes, rank), *all = zeroed(bytes * (size_t)size);
        OK(weft_allgather(team, i % 2 ? mine : memcpy(all + bytes * (size_t)rank, mine, bytes), all,
                          bytes));
        for (int other = 0; other < size; other++)
            CHECK(has_pattern(all + bytes * (size_t)other, bytes, other));
        free(mine);
        free(all);
    }
}

static void check_allreduce(weft_team *team, int rank, int size) {
    static const size_t counts[] = {0, 1, 1, 1000, 4096, 30001, 30001};
    for (size_t turn = 0; turn < 7; turn++) {
        size_t count = counts[turn];
        int64_t *source = zeroed(8 * count), *result = turn % 2 ? source : zeroed(8 * count);
        for (size_t i = 0; i < count; i++) source[i] = (int64_t)i << rank;
        OK(weft_allreduce(team, source, result, count, WEFT_INT64, WEFT_SUM));
        for (size_t i = 0; i < count; i++) CHECK_EQUAL(result[i], i * ((1U << size) - 1));
        if (result != source) free(result);
        free(source);
    }
    struct {
        double value;
        int index;
    } pairs[2] = {{rank == size - 1, rank}, {0, rank}};
    OK(weft_allreduce(team, pairs, pairs, 2, WEFT_DOUBLE_INT, WEFT_MAX_LOCATION));
    CHECK(pairs[0].index == size - 1 && pairs[1].index == 0);
}

static void check_same_bits(weft_team *team, int rank, int size) {
    (void)size;
    for (weft_op op = WEFT_SUM; op <= WEFT_MAX; op++) {
        double values[] = {rank % 2 ? 0.0 : -0.0, rank == 1 ? NAN : 1,
                           1.0 / (3 + rank) * pow(1e5, rank % 3)};
        uint64_t own[3], first[3];
        OK(weft_allreduce(team, values, own, 3, WEFT_DOUBLE, op));
        memcpy(first, own, sizeof own);
        OK(weft_broadcast(team, 0, first, sizeof first));
        CHECK(memcmp(first, own, sizeof own) == 0);
    }
}

static void check_split_forms(weft_team *team, int rank, int size) {
    enum { ROUNDS = 10 };
    weft_request *requests[ROUNDS][3];
    int told[ROUNDS], sums[ROUNDS];
    for (int i = 0; i < ROUNDS; i++) {
        told[i] = sums[i] = rank + i;
        OK(weft_barrier_start(team, &requests[i][0]));
        OK(weft_broadcast_start(team, i % size, &told[i], sizeof(int), &requests[i][1]));
        OK(weft_allreduce_start(team, &sums[i], &sums[i], 1, WEFT_INT32, WEFT_SUM,
                                &requests[i][2]));
        if (i == ROUNDS / 2) OK(weft_barrier(team));
    }
    for (int i = ROUNDS - 1; i >= 0; i--) {
        OK(weft_wait_all(3, requests[i], NULL));
        CHECK(told[i] == i % size + i && sums[i] == size * (size - 1) / 2 + size * i);
    }
}

static void barriers(void) { on_all_teams(check_barrier); }
static void broadcasts(void) { on_all_teams(check_broadcast); }
static void allgathers(void) { on_all_teams(check_allgather); }
static void allreduces(void) { on_all_teams(check_allreduce); }
static void same_bits(void) { on_all_teams(check_same_bits); }
static void split_forms(void) { on_all_teams(check_split_forms); }

/* Rank 0 starts its part only once the others have seen that theirs cannot finish. */
static void a_split_barrier_does_not_block(void) {
    weft_request *request;
    for (int other = 1; weft_rank() == 0 && other < weft_size(); other++)
        OK(weft_receive(weft_world(), other, 0, NULL, 0, NULL));
    OK(weft_barrier_start(weft_world(), &request));
    if (weft_rank() > 0) {
        bool done;
        OK(weft_test(&request, &done, NULL));
        CHECK(!done);
        OK(weft_send(weft_world(), 0, 0, NULL, 0));
    }
    OK(weft_wait(&request, NULL));
}

static void mismatches(void) {
    enum { LARGE = 200000 };
    static int64_t data[LARGE];
    weft_team *world = weft_world();
    if (weft_size() == 1) return;
    bool odd = weft_rank() == weft_size() - 1;
    FAILS(weft_allreduce(world, data, data, 1, WEFT_INT64, odd ? WEFT_MIN : WEFT_MAX),
          WEFT_ERR_MISMATCH, "an allreduce of 1 ");
    FAILS(weft_allreduce(world, data, data, odd ? LARGE : 1, WEFT_INT64, WEFT_SUM),
          WEFT_ERR_MISMATCH, "disagree");
    FAILS(weft_allreduce(world, data, data, odd ? 1 : LARGE, WEFT_INT64, WEFT_SUM),
          WEFT_ERR_MISMATCH, "disagree");
    FAILS(weft_allgather(world, data, data + 1, odd ? 8 : 4), WEFT_ERR_MISMATCH, "bytes each");
    weft_status status = weft_broadcast(world, 0, data, odd ? 8 : sizeof data);
    CHECK(status == WEFT_ERR_MISMATCH || (!odd && status == WEFT_OK));
    status = weft_broadcast(world, 0, data, odd ? sizeof data : 8);
    CHECK_EQUAL(status, odd ? WEFT_ERR_MISMATCH : WEFT_OK);
    check_allreduce(world, weft_rank(), weft_size());
    /* The leader of a node passes the cause on to those who wait for it in shared memory. */
    if (weft_node_count() == 2)
        FAILS(weft_node() == 0 ? weft_barrier(world)
                               : weft_allreduce(world, data, data, 1, WEFT_INT64, WEFT_SUM),
              WEFT_ERR_MISMATCH, "disagree");
}

static void bad_arguments(void) {
    weft_team *world = weft_world();
    double data[3] = {0};
    FAILS(weft_barrier(NULL), WEFT_ERR_ARGUMENT, "team is null");
    FAILS(weft_barrier_start(world, NULL), WEFT_ERR_ARGUMENT, "request");
    FAILS(weft_broadcast(world, weft_size(), data, 8), WEFT_ERR_RANK, "the root is rank");
    FAILS(weft_broadcast(world, 0, NULL, 8), WEFT_ERR_ARGUMENT, "null");
    FAILS(weft_allgather(world, data, data, SIZE_MAX), WEFT_ERR_LIMIT, "63 bits");
    FAILS(weft_allreduce(world, data, data, 1, WEFT_DOUBLE, WEFT_BIT_OR), WEFT_ERR_OPERATION, "");
    FAILS(weft_allreduce(world, data, data, 1, WEFT_DOUBLE, WEFT_REPLACE), WEFT_ERR_OPERATION,
          "windows");
    FAILS(weft_allreduce(world, data, data, 1, WEFT_MIXED, WEFT_SUM), WEFT_ERR_TYPE, "");
    FAILS(weft_allreduce(world, data, data + 1, 2, WEFT_DOUBLE, WEFT_SUM), WEFT_ERR_ARGUMENT,
          "overlap");
}

struct sequel {
    int64_t sum;
    weft_request *requests[2];
};

static void start_sequel(struct sequel *sequel) {
    static const int64_t one = 1;
    OK(weft_barrier_start(weft_world(), &sequel->requests[0]));
    OK(weft_allreduce_start(weft_world(), &one, &sequel->sum, 1, WEFT_INT64, WEFT_SUM,
                            &sequel->requests[1]));
}

static void start_sequel_and_tell(const weft_request_info *info, void *sequel) {
    OK(info->status);
    start_sequel(sequel);
    for (int rank = 1; rank < weft_size(); rank++) OK(weft_send(weft_world(), rank, 0, NULL, 0));
}

/* The others enter the barrier only after rank 0's callback, which so runs inside it. */
static void a_callback_starts_collectives_inside_a_barrier(void) {
    struct sequel sequel = {0};
    weft_request *trigger = NULL;
    if (weft_rank() == 0) {
        OK(weft_request_start(NULL, NULL, &trigger));
        OK(weft_request_on_completion(trigger, start_sequel_and_tell, &sequel));
        OK(weft_request_complete(trigger));
    } else {
        OK(weft_receive(weft_world(), 0, 0, NULL, 0, NULL));
    }
    OK(weft_barrier(weft_world()));
    OK(weft_wait(&trigger, NULL));
    if (weft_rank() > 0) start_sequel(&sequel);
    OK(weft_wait_all(2, sequel.requests, NULL));
    CHECK_EQUAL(sequel.sum, weft_size());
}

int main(int argc, char **argv) {
    static const struct rank_case cases[] = {
        {"barriers", barriers},
        {"broadcasts", broadcasts},
        {"allgathers", allgathers},
        {"allreduces", allreduces},
        {"same_bits", same_bits},
        {"split_forms", split_forms},
        {"a_split_barrier_does_not_block", a_split_barrier_does_not_block},
        {"a_callback_starts_collectives_inside_a_barrier",
         a_callback_starts_collectives_inside_a_barrier},
        {"mismatches", mismatches},
        {"bad_arguments", bad_arguments},
        {NULL, NULL},
    };
    return run_rank_cases(argc, argv, cases, WEFT_THREAD_SINGLE);
}

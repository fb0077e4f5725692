/* By the counters, the frames that a rank sends grow with the logarithm of the nodes. Inside a node
 * there are none, or without shared buffers, the logarithm of its ranks. */
#include "support/pattern.h"

enum { ROUNDS = 10 };

struct frames {
    uint64_t shm;
    uint64_t fabric;
};

static struct frames frames_sent(void) {
    return (struct frames){counter("shm_frames_sent"), counter("fabric_frames_sent")};
}

/* The least of several rounds, since some also return credits. */
static struct frames cost_of(void (*step)(void)) {
    struct frames least = {UINT64_MAX, UINT64_MAX};
    for (int round = 0; round < ROUNDS; round++) {
        struct frames before = frames_sent();
        step();
        struct frames after = frames_sent();
        if (after.shm - before.shm < least.shm) least.shm = after.shm - before.shm;
        if (after.fabric - before.fabric < least.fabric)
            least.fabric = after.fabric - before.fabric;
    }
    return least;
}

static uint64_t log_of(int count) {
    uint64_t log = 0;
    while (1 << log < count) log++;
    return log;
}

static uint64_t log_nodes(void) { return weft_local_rank() == 0 ? log_of(weft_node_count()) : 0; }

static void check_logarithmic(void (*step)(void)) {
    struct frames cost = cost_of(step);
    CHECK(cost.fabric <= log_nodes() && (cost.fabric > 0) == (log_nodes() > 0));
    CHECK_EQUAL(cost.shm, getenv("WEFT_SHM_DIRECT") ? log_of(weft_size()) : 0);
}

static void barrier(void) { OK(weft_barrier(weft_world())); }

static void barriers(void) { check_logarithmic(barrier); }

static void allgather(void) {
    int rank = weft_rank(), *all = zeroed(sizeof(int) * (size_t)weft_size());
    OK(weft_allgather(weft_world(), &rank, all, sizeof rank));
    for (int i = 0; i < weft_size(); i++) CHECK_EQUAL(all[i], i);
    free(all);
}

static void allgathers(void) { check_logarithmic(allgather); }

static void alltoall(void) {
    int size = weft_size(), *out = zeroed(2 * sizeof(int) * (size_t)size), *in = out + size;
    for (int i = 0; i < size; i++) out[i] = weft_rank() * size + i;
    OK(weft_alltoall(weft_world(), out, in, sizeof *out));
    for (int i = 0; i < size; i++) CHECK_EQUAL(in[i], i * size + weft_rank());
    free(out);
}

static void alltoalls(void) { check_logarithmic(alltoall); }

static void duplicate(void) {
    weft_team *team;
    OK(weft_team_duplicate(weft_world(), &team));
    OK(weft_team_free(&team));
}

static void duplicates(void) {
    struct frames cost = cost_of(duplicate);
    CHECK(cost.fabric <= log_nodes() && cost.shm <= 3 * log_of(weft_size()));
}

int main(int argc, char **argv) {
    static const struct rank_case cases[] = {
        {"barriers", barriers},
        {"allgathers", allgathers},
        {"alltoalls", alltoalls},
        {"duplicates", duplicates},
        {NULL, NULL},
    };
    return run_rank_cases(argc, argv, cases, WEFT_THREAD_SINGLE);
}

/* By the counters, the frames that a rank sends grow with the logarithm of the nodes and not with
 * the ranks on a node. */
#include "support/pattern.h"

enum { ROUNDS = 10, FAN_OUT = 4 };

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

static uint64_t log_nodes(void) {
    uint64_t log = 0;
    while (1 << log < weft_node_count()) log++;
    return weft_local_rank() == 0 ? log : 0;
}

static void barrier(void) { OK(weft_barrier(weft_world())); }

static void barriers(void) {
    struct frames cost = cost_of(barrier);
    CHECK(cost.fabric <= log_nodes());
    CHECK(cost.shm <= (getenv("WEFT_SHM_DIRECT") ? FAN_OUT + 1 : 0));
}

static void allgather(void) {
    int rank = weft_rank(), *all = zeroed(sizeof(int) * (size_t)weft_size());
    OK(weft_allgather(weft_world(), &rank, all, sizeof rank));
    for (int i = 0; i < weft_size(); i++) CHECK_EQUAL(all[i], i);
    free(all);
}

static void allgathers(void) {
    struct frames cost = cost_of(allgather);
    CHECK(cost.fabric <= log_nodes() && cost.shm <= FAN_OUT + 1 && cost.fabric + cost.shm > 0);
}

static void duplicate(void) {
    weft_team *team;
    OK(weft_team_duplicate(weft_world(), &team));
    OK(weft_team_free(&team));
}

static void duplicates(void) {
    struct frames cost = cost_of(duplicate);
    CHECK(cost.fabric <= log_nodes() && cost.shm <= 3 * (FAN_OUT + 1));
}

int main(int argc, char **argv) {
    static const struct rank_case cases[] = {
        {"barriers", barriers},
        {"allgathers", allgathers},
        {"duplicates", duplicates},
        {NULL, NULL},
    };
    return run_rank_cases(argc, argv, cases, WEFT_THREAD_SINGLE);
}

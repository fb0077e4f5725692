#include "exercise.h"

#include <stdlib.h>

enum { LARGE = 100000 };

static void pass_messages(weft_team *team, int *mine, int *theirs) {
    int rank = weft_team_rank(team), size = weft_team_size(team);
    for (int step = 1; step < size; step++) {
        int source = (rank + size - step) % size;
        size_t count = step % 2 ? LARGE : 1;
        weft_request *request;
        weft_request_info info;
        OK(weft_send_start(team, (rank + step) % size, step, mine, count * sizeof *mine, NULL, 0,
                           &request));
        OK(weft_receive(team, WEFT_ANY_SOURCE, step, theirs, count * sizeof *theirs, &info));
        OK(weft_wait(&request, NULL));
        CHECK_EQUAL(info.source, source);
        CHECK_EQUAL(theirs[count - 1], source + (int)count - 1);
    }
}

static void run_collectives(weft_team *team, const int *mine, int *result) {
    int rank = weft_team_rank(team), size = weft_team_size(team);
    OK(weft_allreduce(team, mine, result, LARGE, WEFT_INT32, WEFT_SUM));
    for (int i = 0; i < LARGE; i++) CHECK_EQUAL(result[i], size * (size - 1) / 2 + size * i);
    OK(weft_alltoall(team, mine, result, sizeof *mine));
    for (int i = 0; i < size; i++) CHECK_EQUAL(result[i], i + rank);
    OK(weft_allgather(team, mine, result, sizeof *mine));
    for (int i = 0; i < size; i++) CHECK_EQUAL(result[i], i);
    int value = rank;
    OK(weft_broadcast(team, size - 1, &value, sizeof value));
    CHECK_EQUAL(value, size - 1);
}

static void use_a_window(weft_team *team, const int *mine, int *result) {
    int rank = weft_team_rank(team), size = weft_team_size(team), *part, one = 1;
    weft_window *window;
    OK(weft_window_allocate(team, LARGE * sizeof *part, NULL, &part, &window));
    OK(weft_fence(window, 0));
    OK(weft_put(window, (rank + 1) % size, 0, mine, LARGE * sizeof *mine));
    OK(weft_fence(window, WEFT_NO_SUCCEED));
    CHECK_EQUAL(part[LARGE - 1], (rank + size - 1) % size + LARGE - 1);
    OK(weft_lock_all(window, 0));
    for (int target = 0; target < size; target++)
        OK(weft_accumulate(window, target, 0, &one, 1, WEFT_INT32, WEFT_SUM));
    OK(weft_unlock_all(window));
    OK(weft_barrier(team));
    OK(weft_lock(window, (rank + 1) % size, WEFT_LOCK_EXCLUSIVE, 0));
    OK(weft_get(window, (rank + 1) % size, 0, result, LARGE * sizeof *result));
    OK(weft_unlock(window, (rank + 1) % size));
    CHECK(result[0] == rank + size && result[LARGE - 1] == mine[LARGE - 1]);
    OK(weft_window_free(&window));
}

static void use(weft_team *team) {
    int *mine = malloc(2 * LARGE * sizeof *mine);
    CHECK(mine);
    for (int i = 0; mine && i < LARGE; i++) mine[i] = weft_team_rank(team) + i;
    pass_messages(team, mine, mine + LARGE);
    run_collectives(team, mine, mine + LARGE);
    use_a_window(team, mine, mine + LARGE);
    free(mine);
}

void exercise(weft_team *team) {
    int rank = weft_team_rank(team);
    weft_team *part, *copy;
    use(team);
    OK(weft_team_split(team, rank % 2, -rank, &part));
    OK(weft_team_duplicate(part, &copy));
    CHECK_EQUAL(weft_team_job_rank(copy, weft_team_size(copy) - 1),
                weft_team_job_rank(team, rank % 2));
    use(copy);
    OK(weft_team_free(&copy));
    OK(weft_team_free(&part));
}

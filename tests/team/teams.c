/* Making and freeing teams. */
#include "support/pattern.h"

#include <stdio.h>

static int sum_of_job_ranks(weft_team *team) {
    int sum = weft_rank();
    OK(weft_allreduce(team, &sum, &sum, 1, WEFT_INT32, WEFT_SUM));
    OK(weft_barrier(team));
    return sum;
}

static void splitting(void) {
    int rank = weft_rank(), size = weft_size(), members = (size + 1 - rank % 2) / 2;
    weft_team *team;
    OK(weft_team_split(weft_world(), rank % 2, -rank, &team));
    CHECK_EQUAL(weft_team_size(team), members);
    CHECK_EQUAL(weft_team_rank(team), members - 1 - rank / 2);
    CHECK_EQUAL(weft_team_job_rank(team, members - 1), rank % 2);
    CHECK_EQUAL(weft_team_job_rank(team, members), -1);
    CHECK_EQUAL(sum_of_job_ranks(team), members * (members - 1 + rank % 2));
    OK(weft_team_free(&team));
    OK(weft_team_split(weft_world(), rank == 0 ? WEFT_NO_COLOR : 5, 0, &team));
    CHECK_EQUAL(weft_team_rank(team), rank - 1);
    CHECK((team == NULL) == (rank == 0));
    if (team) OK(weft_team_free(&team));
}

/* Each rank makes a team with each of its neighbours, while the others go on without it. */
static void creating_from_a_list(void) {
    for (int low = 0; low + 1 < weft_size(); low++) {
        if (weft_rank() != low && weft_rank() != low + 1) continue;
        weft_team *team;
        OK(weft_team_create(weft_world(), (int[]){low + 1, low}, 2, INT64_MIN + 5, &team));
        CHECK_EQUAL(weft_team_rank(team), low + 1 - weft_rank());
        CHECK_EQUAL(sum_of_job_ranks(team), 2 * low + 1);
        OK(weft_team_free(&team));
    }
}

static void teams_keep_their_messages_apart(void) {
    enum { COUNT = 100 };
    weft_team *teams[COUNT];
    int next = (weft_rank() + 1) % weft_size();
    for (int i = 0; i < COUNT; i++) {
        OK(weft_team_duplicate(i > 0 ? teams[i / 2] : weft_world(), &teams[i]));
        OK(weft_send(teams[i], next, 0, &i, sizeof i));
    }
    for (int i = COUNT - 1, got; i >= 0; i--) {
        OK(weft_receive(teams[i], WEFT_ANY_SOURCE, WEFT_ANY_TAG, &got, sizeof got, NULL));
        CHECK_EQUAL(got, i);
        OK(weft_barrier(teams[i]));
        OK(weft_team_free(&teams[i]));
    }
}

/* Rank 0 starts all its duplicates before the others start any, and they finish out of step. */
static void duplicating_without_waiting(void) {
    enum { COUNT = 6 };
    weft_team *teams[COUNT];
    weft_request *requests[COUNT];
    int size = weft_size(), next = (weft_rank() + 1) % size;
    if (weft_rank() > 0) OK(weft_receive(weft_world(), weft_rank() - 1, 0, NULL, 0, NULL));
    for (int i = 0; i < COUNT; i++)
        OK(weft_team_duplicate_start(weft_world(), &teams[i], &requests[i]));
    if (next > 0) OK(weft_send(weft_world(), next, 0, NULL, 0));
    CHECK_EQUAL(sum_of_job_ranks(weft_world()), size * (size - 1) / 2);
    for (int i = 0; i < COUNT; i++) {
        int own = (i + weft_rank()) % COUNT;
        OK(weft_wait(&requests[own], NULL));
        OK(weft_send(teams[own], next, 0, &own, sizeof own));
    }
    for (int i = 0, got; i < COUNT; i++) {
        OK(weft_receive(teams[i], WEFT_ANY_SOURCE, WEFT_ANY_TAG, &got, sizeof got, NULL));
        CHECK_EQUAL(got, i);
        CHECK_EQUAL(sum_of_job_ranks(teams[i]), size * (size - 1) / 2);
        OK(weft_team_free(&teams[i]));
    }
}

static int shared_mappings(void) {
    FILE *maps = fopen("/proc/self/maps", "r");
    int count = 0;
    for (char rights[5]; maps && fscanf(maps, "%*s %4s%*[^\n]", rights) == 1;)
        count += rights[3] == 's';
    if (maps) fclose(maps);
    return count;
}

/* More teams than one segment of boards holds, so a pair on one node keeps it short. */
static void freed_teams_leave_no_mappings(void) {
    weft_team *pair, *team;
    OK(weft_team_split(weft_world(), weft_rank() / 2, 0, &pair));
    int before = shared_mappings();
    bool takes_part = weft_rank() < 2 && weft_node_count() == 1;
    for (int i = 0; takes_part && i < 9000; i++) {
        OK(weft_team_duplicate(pair, &team));
        OK(weft_barrier(team));
        OK(weft_team_free(&team));
    }
    if (takes_part) CHECK_EQUAL(shared_mappings(), before);
    OK(weft_team_free(&pair));
}

static void bad_teams(void) {
    weft_team *world = weft_world(), *team;
    int rank = weft_rank(), last = weft_size() - 1;
    FAILS(weft_team_split(world, rank == last ? -5 : 0, 0, &team), WEFT_ERR_ARGUMENT,
          "the color -5");
    FAILS(weft_team_duplicate(world, rank == last ? NULL : &team), WEFT_ERR_ARGUMENT,
          "place for the team");
    FAILS(weft_team_create(world, (int[]){rank, rank}, 2, 0, &team), WEFT_ERR_RANK, "twice");
    FAILS(weft_team_create(world, (int[]){rank, last + 1}, 2, 0, &team), WEFT_ERR_RANK,
          "has ranks 0 to");
    if (rank > 0)
        FAILS(weft_team_create(world, (int[]){0}, 1, 0, &team), WEFT_ERR_RANK, "not in the list");
    FAILS(weft_team_free(&world), WEFT_ERR_ARGUMENT, "weft_world()");
    OK(weft_team_duplicate(world, &team));
    weft_team *stale = team;
    OK(weft_team_free(&team));
    CHECK(!team && weft_team_size(stale) == -1);
    FAILS(weft_barrier(stale), WEFT_ERR_ARGUMENT, "freed");
    FAILS(weft_team_free(&stale), WEFT_ERR_ARGUMENT, "freed");
}

int main(int argc, char **argv) {
    static const struct rank_case cases[] = {
        {"splitting", splitting},
        {"creating_from_a_list", creating_from_a_list},
        {"teams_keep_their_messages_apart", teams_keep_their_messages_apart},
        {"duplicating_without_waiting", duplicating_without_waiting},
        {"freed_teams_leave_no_mappings", freed_teams_leave_no_mappings},
        {"bad_teams", bad_teams},
        {NULL, NULL},
    };
    return run_rank_cases(argc, argv, cases, WEFT_THREAD_SINGLE);
}

#include "collective/collective.h"

#include "base/agreement.h"
#include "base/error.h"
#include "collective/schedule.h"

static bool is_past_barrier(void *team) { return weft_plain_barrier_is_over(team); }

/* The two steps of a barrier on one node, without the cost of a schedule. */
static void run_plain_barrier(weft_team *team) {
    weft_team_retain(team);
    team->next_collective++;
    team->plain_barrier = WEFT_PLAIN_WAITING;
    weft_node_barrier_arrive(team);
    /* The loss of a peer on another node must not end this wait, which cannot fail. */
    weft_await(team->worker, &(struct weft_waiter){is_past_barrier, weft_node_barrier_describe,
                                                   team, .fails_by_itself = true});
    team->plain_barrier = WEFT_PLAIN_NONE;
    weft_team_drop(team);
}

weft_status weft_team_barrier(weft_team *team) {
    if (team->barrier.cell && team->rank_map->one_node && !team->collectives.first &&
        team->plain_barrier == WEFT_PLAIN_NONE) {
        run_plain_barrier(team);
        return WEFT_OK;
    }
    return weft_collective_run(team, &(struct weft_collective_call){.kind = WEFT_BARRIER}, NULL,
                               NULL);
}

weft_status weft_team_allgather(weft_team *team, const void *mine, void *all, size_t bytes) {
    struct weft_collective_call call = {.kind = WEFT_ALLGATHER, .count = bytes};
    return weft_collective_run(team, &call, mine, all);
}

weft_status weft_team_sum(weft_team *team, uint64_t *values, size_t count) {
    struct weft_collective_call call = {WEFT_ALLREDUCE, .count = count, .type = WEFT_UINT64};
    return weft_collective_run(team, &call, values, values);
}

static weft_status take_maximum(weft_team *team, uint64_t *values, size_t count, bool within_node) {
    struct weft_collective_call call = {WEFT_ALLREDUCE, .count = count, .type = WEFT_UINT64,
                                        .op = WEFT_MAX, .within_node = within_node};
    return weft_collective_run(team, &call, values, values);
}

weft_status weft_team_node_maximum(weft_team *team, uint64_t *values, size_t count) {
    return take_maximum(team, values, count, true);
}

struct vote {
    weft_team *team;
    uint64_t value;
};

/* Failing ranks count down from the team's size, so that the maximum is the lowest of them. */
static weft_status find_first_failure(void *context, bool failed, int *first) {
    struct vote *vote = context;
    int size = vote->team->rank_map->size, rank = vote->team->rank_map->rank;
    uint64_t values[2] = {failed ? (uint64_t)(size - rank) : 0, vote->value};
    weft_status status = take_maximum(vote->team, values, 2, false);
    if (status != WEFT_OK) return status;
    if (values[0] > (uint64_t)size)
        return weft_fail(WEFT_ERR_MISMATCH, "the ranks disagree on which collective comes next");
    *first = values[0] == 0 ? -1 : size - (int)values[0];
    vote->value = values[1];
    return WEFT_OK;
}

static weft_status broadcast(void *context, int root, void *data, size_t bytes) {
    struct weft_collective_call call = {WEFT_BROADCAST, .root = root, .count = bytes};
    return weft_collective_run(((struct vote *)context)->team, &call, data, data);
}

weft_status weft_team_agree_on_maximum(weft_team *team, weft_status mine, uint64_t *value) {
    struct vote vote = {team, *value};
    weft_status status =
        weft_agree(&(struct weft_agreement){find_first_failure, broadcast, &vote}, mine);
    *value = vote.value;
    return status;
}

weft_status weft_team_agree(weft_team *team, weft_status mine) {
    return weft_team_agree_on_maximum(team, mine, &(uint64_t){0});
}

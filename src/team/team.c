/* What spmd/team.h offers the layers above: start and stop, agreement, and clones. */
#include "base/error.h"
#include "collective/plan.h"
#include "message/handles.h"
#include "message/operation.h"
#include "message/unexpected.h"
#include "team/establish.h"

#include <stdio.h>

/* For the library's own collectives, which have no way back once some ranks have gone on. */
static void or_die(weft_status status) {
    if (status != WEFT_OK) weft_fatal("%s", weft_error_detail());
}

static bool is_past_barrier(void *team) { return weft_plain_barrier_is_over(team); }

weft_status weft_run_barrier(weft_team *team) {
    /* The two steps of a barrier on one node, without the cost of a schedule. */
    if (team->barrier.cell && team->rank_map->one_node && !team->collectives.first &&
        team->plain_barrier == WEFT_PLAIN_NONE) {
        weft_team_retain(team);
        team->next_collective++;
        team->plain_barrier = WEFT_PLAIN_WAITING;
        weft_node_barrier_arrive(&team->barrier, team->rank_map);
        weft_await(&(struct weft_waiter){is_past_barrier, weft_node_barrier_describe, team, NULL});
        team->plain_barrier = WEFT_PLAIN_NONE;
        weft_team_drop(team);
        return WEFT_OK;
    }
    struct weft_collective collective;
    weft_collective_init(&collective, team, &(struct weft_collective_call){.kind = WEFT_BARRIER});
    weft_plan_barrier(&collective);
    return weft_collective_run(&collective);
}

void weft_team_barrier(weft_team *team) { or_die(weft_run_barrier(team)); }

void weft_team_allgather(weft_team *team, const void *mine, void *all, size_t bytes) {
    struct weft_collective collective;
    weft_collective_init(&collective, team,
                         &(struct weft_collective_call){.kind = WEFT_ALLGATHER, .count = bytes});
    weft_plan_allgather(&collective, mine, all);
    or_die(weft_collective_run(&collective));
}

static weft_status take_greatest(weft_team *team, uint64_t *values, size_t count,
                                 bool within_node) {
    struct weft_collective collective;
    struct weft_collective_call call = {WEFT_ALLREDUCE, .count = count, .type = WEFT_UINT64,
                                        .op = WEFT_MAX, .within_node = within_node};
    weft_collective_init(&collective, team, &call);
    weft_plan_allreduce(&collective, values, values);
    return weft_collective_run(&collective);
}

/* weft_team_agree, which also gives all ranks the greatest `value`. */
static weft_status agree_on(weft_team *team, weft_status mine, uint64_t *value) {
    const struct weft_rank_map *rank_map = team->rank_map;
    struct {
        weft_status status;
        char detail[WEFT_DETAIL_SIZE];
    } failure = {mine, ""};
    /* Copied now, since handlers that run during the wait may fail too. */
    if (mine != WEFT_OK) snprintf(failure.detail, sizeof failure.detail, "%s", weft_error_detail());
    uint64_t values[2] = {mine == WEFT_OK ? 0 : (uint64_t)(rank_map->size - rank_map->rank),
                          *value};
    weft_status status = take_greatest(team, values, 2, false);
    *value = values[1];
    if (status != WEFT_OK || values[0] == 0) return status;
    if (values[0] > (uint64_t)rank_map->size)
        return weft_fail(WEFT_ERR_MISMATCH, "the ranks disagree on which collective comes next");
    struct weft_collective collective;
    struct weft_collective_call call = {WEFT_BROADCAST, .root = rank_map->size - (int)values[0],
                                        .count = sizeof failure};
    weft_collective_init(&collective, team, &call);
    weft_plan_broadcast(&collective, &failure);
    status = weft_collective_run(&collective);
    failure.detail[sizeof failure.detail - 1] = '\0';
    return status == WEFT_OK ? weft_fail_as(failure.status, failure.detail) : status;
}

weft_status weft_team_agree(weft_team *team, weft_status mine) {
    uint64_t unused = 0;
    return agree_on(team, mine, &unused);
}

/* A node's members use a board only if all of them could join it. Every node takes part, so that
 * the team's collectives keep the same numbers everywhere. */
static weft_status set_up_node_barrier(weft_team *team) {
    const struct weft_rank_map *rank_map = team->rank_map;
    bool leads = rank_map->position == weft_rank_map_neighbours(rank_map).first;
    struct weft_node_barrier_address address = {0};
    if (leads) weft_node_barrier_create(&team->barrier, rank_map, &address);
    uint64_t words[2] = {address.segment, address.offset_plus_one};
    weft_status status = take_greatest(team, words, 2, true);
    if (status != WEFT_OK) return status;
    address = (struct weft_node_barrier_address){words[0], words[1]};
    if (!leads) weft_node_barrier_join(&team->barrier, rank_map, &address);
    uint64_t any_missing = !team->barrier.cell;
    status = take_greatest(team, &any_missing, 1, true);
    if (any_missing) weft_node_barrier_leave(&team->barrier, rank_map);
    return status;
}

weft_status weft_team_establish(weft_team *voters, weft_team *team, weft_status mine,
                                weft_team **result) {
    uint64_t id = weft_team_propose_id();
    weft_creation_begin();
    weft_status status = agree_on(voters, mine, &id);
    if (status == WEFT_OK && team) weft_team_register(team, id - id % WEFT_SPACES);
    weft_creation_end();
    if (status == WEFT_OK && team) status = set_up_node_barrier(team);
    if (status != WEFT_OK) weft_team_release(team);
    if (result) *result = status == WEFT_OK ? team : NULL;
    return status;
}

weft_status weft_fail_team_memory(int size) {
    return weft_fail(WEFT_ERR_NO_MEMORY, "no memory for a team of %d ranks", size);
}

weft_status weft_team_clone(weft_team *parent, weft_team **team) {
    weft_team *clone = weft_team_new(weft_rank_map_retain(parent->rank_map));
    weft_status status = clone ? WEFT_OK : weft_fail_team_memory(parent->rank_map->size);
    return weft_team_establish(parent, clone, status, team);
}

weft_status weft_spmd_start(void) {
    weft_receives_start();
    weft_status status = weft_sends_start();
    if (status == WEFT_OK) status = weft_unexpected_start();
    if (status == WEFT_OK) status = weft_registry_start();
    if (status != WEFT_OK) weft_spmd_stop();
    return status;
}

void weft_spmd_connect(void) { or_die(set_up_node_barrier(weft_registry_world())); }

static bool nothing_moves(void *context) {
    (void)context;
    return !weft_receives_are_moving();
}

static void describe_drain(void *context, char *text, size_t size) {
    (void)context;
    snprintf(text, size, "the rest of a message whose request was never waited for");
}

void weft_spmd_drain(void) {
    weft_await(&(struct weft_waiter){.done = nothing_moves, .describe = describe_drain});
}

void weft_spmd_stop(void) {
    weft_handles_stop();
    weft_receives_stop();
    weft_collectives_stop();
    weft_message_ops_stop();
    weft_unexpected_stop();
    weft_sends_stop();
    weft_registry_stop();
    weft_node_barriers_stop();
}

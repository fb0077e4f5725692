#include "team/team.h"

#include "collective/collective.h"
#include "collective/node_barrier.h"
#include "message/message.h"

/* A node's members use a barrier in shared memory only if all of them could join it. Every node
 * takes part, so that the team's collectives keep the same numbers everywhere. */
static weft_status set_up_node_barrier(weft_team *team) {
    bool leads = team->rank_map->position == weft_rank_map_neighbours(team->rank_map).first;
    struct weft_node_barrier_address address = {0};
    if (leads) weft_node_barrier_create(team, &address);
    uint64_t words[2] = {address.segment, address.offset_plus_one};
    weft_status status = weft_team_node_maximum(team, words, 2);
    if (status != WEFT_OK) return status;
    address = (struct weft_node_barrier_address){words[0], words[1]};
    if (!leads) weft_node_barrier_join(team, &address);
    uint64_t any_missing = !team->barrier.cell;
    status = weft_team_node_maximum(team, &any_missing, 1);
    if (any_missing) weft_node_barrier_leave(team);
    return status;
}

weft_status weft_team_establish(weft_team *voters, weft_team *team, weft_status mine,
                                weft_team **result) {
    struct weft_worker *worker = voters->worker;
    uint64_t id = weft_team_propose_id(worker);
    worker->teams->open_creations++;
    weft_status status = weft_team_agree_on_maximum(voters, mine, &id);
    if (status == WEFT_OK && team) weft_team_register(team, id - id % WEFT_SPACES);
    worker->teams->open_creations--;
    weft_messages_adopt_early(worker);
    if (status == WEFT_OK && team) status = set_up_node_barrier(team);
    if (status != WEFT_OK) weft_team_release(team);
    if (result) *result = status == WEFT_OK ? team : NULL;
    return status;
}

weft_status weft_team_clone(weft_team *parent, weft_team **team) {
    weft_team *clone = weft_team_new(parent->worker, weft_rank_map_retain(parent->rank_map));
    weft_status status = clone ? WEFT_OK : weft_fail_team_memory(parent->rank_map->size);
    return weft_team_establish(parent, clone, status, team);
}

void weft_team_release(weft_team *team) {
    if (!team) return;
    team->life = 0;
    if (team->references > 1) weft_messages_refuse_late(team);
    weft_team_drop(team);
}

static void dismantle(weft_team *team) {
    weft_messages_refuse_late(team);
    weft_node_barrier_leave(team);
}

weft_status weft_teams_start(struct weft_worker *worker) {
    weft_messages_start(worker);
    weft_collectives_start(worker);
    return weft_team_table_start(worker, dismantle);
}

weft_status weft_teams_connect(struct weft_worker *worker) {
    return set_up_node_barrier(worker->teams->world);
}

void weft_teams_stop(struct weft_worker *worker) {
    weft_messages_stop(worker);
    weft_collectives_stop(worker);
    weft_team_table_stop(worker);
}

#include "team/team.h"

#include "collective/collective.h"
#include "message/message.h"

weft_status weft_team_establish(weft_team *voters, weft_team *team, weft_status mine,
                                weft_team **result) {
    struct weft_worker *worker = voters->worker;
    uint64_t id = weft_team_propose_id(worker);
    worker->teams->open_creations++;
    weft_status status = weft_team_agree_on_maximum(voters, mine, &id);
    if (status == WEFT_OK && team) weft_team_register(team, id - id % WEFT_SPACES);
    worker->teams->open_creations--;
    weft_messages_adopt_early(worker);
    if (status == WEFT_OK) status = weft_team_share_memory(voters, team);
    if (status != WEFT_OK) weft_team_release(team);
    if (result) *result = status == WEFT_OK ? team : NULL;
    return status;
}

weft_status weft_team_clone(weft_team *parent, bool has_only_small_collectives, weft_team **team) {
    weft_team *clone = weft_team_new(parent->worker, weft_rank_map_retain(parent->rank_map));
    weft_status status = clone ? WEFT_OK : weft_fail_team_memory(parent->rank_map->size);
    if (clone) clone->has_only_small_collectives = has_only_small_collectives;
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
    weft_team_end_collectives(team);
}

weft_status weft_teams_start(struct weft_worker *worker) {
    weft_messages_start(worker);
    weft_status status = weft_team_table_start(worker, dismantle);
    weft_status collectives = weft_collectives_start(worker);
    return status == WEFT_OK ? collectives : status;
}

weft_status weft_teams_connect(struct weft_worker *worker) {
    return weft_team_share_memory(worker->teams->world, worker->teams->world);
}

void weft_teams_stop(struct weft_worker *worker) {
    weft_forming_stop(worker);
    weft_messages_stop(worker);
    weft_collectives_stop(worker);
    weft_team_table_stop(worker);
}

/* Starting and stopping collectives, and giving teams their areas. */
#include "collective/collective.h"

#include "base/allocate.h"
#include "base/error.h"
#include "base/settings.h"
#include "collective/execution.h"
#include "collective/table.h"

#include <stdlib.h>

weft_status weft_collectives_start(struct weft_worker *worker) {
    struct weft_collectives *collectives = weft_allocate_or_die(sizeof *collectives, "collectives");
    worker->collectives = collectives;
    collectives->worker = worker;
    collectives->program_task =
        (struct weft_task){.run = weft_advance_for_program, .calls_program = true};
    weft_area_pool_start(&collectives->pool, worker);
    weft_inquiries_start(worker);
    return weft_parse_algorithms(weft_settings.collective_algorithms, &collectives->forced);
}

void weft_collectives_stop(struct weft_worker *worker) {
    struct weft_collectives *collectives = worker->collectives;
    while (collectives->pending.first)
        weft_pending_free(WEFT_CONTAINER(collectives->pending.first, struct weft_pending, link));
    for (struct weft_link *link = worker->teams->used.first; link; link = link->next)
        weft_area_leave(&collectives->pool, WEFT_CONTAINER(link, weft_team, link)->area);
    weft_task_remove(worker, &collectives->program_task);
    weft_inquiries_stop(worker);
    weft_area_pool_stop(&collectives->pool);
    free(collectives->spare_schedule);
    free(collectives);
    worker->collectives = NULL;
}

void weft_collectives_locate(struct weft_worker *worker, struct weft_locality locality) {
    worker->collectives->pool.locality = locality;
}

/* The place of the team's first member on this node among the voters there. */
static int maker_among(const weft_team *voters, const weft_team *team) {
    const struct weft_rank_map *map = team->rank_map, *all = voters->rank_map;
    int maker = weft_rank_map_job_rank_at(map, map->group_starts[map->group]);
    return weft_rank_map_position_of(all, maker, &voters->worker->job) -
           all->group_starts[all->group];
}

struct weft_area *weft_team_make_area(const weft_team *team, struct weft_area_address *address) {
    const struct weft_rank_map *map = team->rank_map;
    if (weft_rank_map_group_size(map, map->group) == 1 ||
        map->position != map->group_starts[map->group])
        return NULL;
    return weft_area_create(&team->worker->collectives->pool, map,
                            team->has_only_small_collectives ? WEFT_AREA_LIGHT : WEFT_AREA_FULL,
                            address);
}

/* Makes or joins the team's area. `address` becomes none if the team is to have none here. */
static weft_status enter_area(weft_team *voters, const weft_team *team, struct weft_area **area,
                              struct weft_area_address *address) {
    struct weft_area_pool *pool = &voters->worker->collectives->pool;
    const struct weft_rank_map *all = voters->rank_map, *map = team ? team->rank_map : NULL;
    size_t count = (size_t)weft_rank_map_group_size(all, all->group);
    struct weft_area_address *addresses =
        weft_allocate_or_die(count * sizeof *addresses, "a team's shared memory");
    bool shares = map && weft_rank_map_group_size(map, map->group) > 1;
    struct weft_area_address *ours = shares ? &addresses[maker_among(voters, team)] : address;
    if (shares) *area = weft_team_make_area(team, ours);
    /* Only its maker fills an address, so the maximum hands them all round. */
    weft_status status = weft_team_node_maximum(voters, (uint64_t *)(void *)addresses,
                                                count * sizeof *addresses / sizeof(uint64_t));
    *address = *ours;
    free(addresses);
    if (status == WEFT_OK && shares && !*area) *area = weft_area_join(pool, map, address);
    return status;
}

void weft_team_open_area(weft_team *team, struct weft_area *area) {
    weft_area_open(area, team->next_collective);
    area->takes_shortcuts = team->rank_map->group_count == 1 &&
                            area->hierarchy.count <= WEFT_CLUSTER &&
                            !team->worker->collectives->forced;
    team->area = area;
    weft_forget_calls_of(team); /* their plans do without the area */
}

weft_status weft_team_share_memory(weft_team *voters, weft_team *team) {
    weft_inquiries_adopt_early(voters->worker);
    if (voters->rank_map->largest_group == 1) return WEFT_OK;
    struct weft_area_address address = {0};
    struct weft_area *area = NULL;
    weft_status status = enter_area(voters, team, &area, &address);
    uint64_t any_missing = status != WEFT_OK || (address.index_plus_one != 0 && !area);
    /* Also after a failure, which other nodes do not see. */
    weft_status second = weft_team_node_maximum(voters, &any_missing, 1);
    if (status == WEFT_OK) status = second;
    if (status == WEFT_OK && area && !any_missing) {
        weft_team_open_area(team, area);
    } else {
        weft_area_leave(&voters->worker->collectives->pool, area);
    }
    return status;
}

void weft_team_end_collectives(weft_team *team) {
    weft_inquiries_dismiss(team);
    weft_forget_calls_of(team);
    weft_area_leave(&team->worker->collectives->pool, team->area);
    team->area = NULL;
}

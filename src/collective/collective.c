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

weft_status weft_team_share_memory(weft_team *team) {
    const struct weft_rank_map *map = team->rank_map;
    struct weft_collectives *collectives = team->worker->collectives;
    weft_inquiries_adopt_early(team->worker);
    if (map->largest_group == 1) return WEFT_OK;
    int first = map->group_starts[map->group], members = weft_rank_map_group_size(map, map->group);
    struct weft_area_address address = {0};
    struct weft_area *area = NULL;
    if (map->position == first && members > 1)
        area = weft_area_create(&collectives->pool, map,
                                team->has_only_small_collectives ? WEFT_AREA_LIGHT : WEFT_AREA_FULL,
                                &address);
    weft_status status = weft_team_node_broadcast(team, &address, sizeof address);
    if (status == WEFT_OK && map->position != first)
        area = weft_area_join(&collectives->pool, map, &address);
    uint64_t any_missing = !area;
    if (status == WEFT_OK) status = weft_team_node_maximum(team, &any_missing, 1);
    if (status != WEFT_OK || any_missing || !area) {
        weft_area_leave(&collectives->pool, area);
        return status;
    }
    weft_area_open(area, team->next_collective);
    area->takes_shortcuts =
        map->group_count == 1 && members <= WEFT_CLUSTER && !collectives->forced;
    team->area = area;
    weft_forget_calls_of(team); /* their plans do without the area */
    return WEFT_OK;
}

void weft_team_end_collectives(weft_team *team) {
    weft_inquiries_dismiss(team);
    weft_forget_calls_of(team);
    weft_area_leave(&team->worker->collectives->pool, team->area);
    team->area = NULL;
}

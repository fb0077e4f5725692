#include "group/team.h"

#include "base/error.h"
#include "dispatch/dispatch.h"
#include "dispatch/engine.h"
#include "message/unexpected.h"

#include <stdlib.h>
#include <string.h>

enum { WORLD_ID = WEFT_SPACES, SELF_ID = 2 * WEFT_SPACES };

/* A freed team is reused only after this many others, so that a stale handle is recognised. */
enum { QUARANTINE = 256 };

static struct {
    weft_team *world;
    weft_team *self;
    struct weft_queues by_id;
    struct weft_list used;
    struct weft_list spare;
    size_t spare_count;
    uint64_t proposals;
    unsigned creations;
} teams;

static weft_team *allocate(void) {
    if (teams.spare_count <= QUARANTINE) return malloc(sizeof(weft_team));
    teams.spare_count--;
    return WEFT_CONTAINER(weft_list_pop(&teams.spare), weft_team, link);
}

weft_team *weft_team_new(struct weft_rank_map *rank_map) {
    weft_team *team = rank_map ? allocate() : NULL;
    if (!team) {
        weft_rank_map_release(rank_map);
        return NULL;
    }
    *team = (weft_team){.life = WEFT_TEAM_LIVE, .rank_map = rank_map, .references = 1};
    weft_list_append(&teams.used, &team->link);
    return team;
}

void weft_team_register(weft_team *team, uint64_t id) {
    team->id = team->entry.key.context = id;
    team->collective_context = id + WEFT_SPACE_COLLECTIVE;
    team->next_collective = team->finished_collectives = 0;
    weft_queues_append(&teams.by_id, &team->entry);
}

weft_team *weft_team_of_context(uint64_t context) {
    struct weft_key key = {.context = context - context % WEFT_SPACES};
    struct weft_entry *entry = weft_queues_front(&teams.by_id, &key);
    return entry ? WEFT_CONTAINER(entry, weft_team, entry) : NULL;
}

uint64_t weft_team_propose_id(void) {
    uint64_t unique = teams.proposals++ * (uint64_t)weft_job.size + (uint64_t)weft_job.rank;
    return SELF_ID + (unique + 1) * WEFT_SPACES;
}

void weft_creation_begin(void) { teams.creations++; }
bool weft_creation_is_open(void) { return teams.creations > 0; }

void weft_creation_end(void) {
    if (--teams.creations == 0) weft_unexpected_sweep_early();
}

void weft_team_destroy(weft_team *team) {
    if (team->id != 0) weft_queues_remove(&teams.by_id, &team->entry);
    weft_unexpected_sweep();
    weft_node_barrier_leave(&team->barrier, team->rank_map);
    weft_rank_map_release(team->rank_map);
    team->rank_map = NULL;
    weft_list_remove(&teams.used, &team->link);
    weft_list_append(&teams.spare, &team->link);
    teams.spare_count++;
}

void weft_team_release(weft_team *team) {
    if (!team) return;
    team->life = 0;
    if (team->references > 1) weft_unexpected_sweep();
    weft_team_drop(team);
}

int weft_team_rank_of(const weft_team *team, int job_rank) {
    int position = weft_rank_map_position_of(team->rank_map, job_rank, weft_job.node_of);
    return position < 0 ? -1 : team->rank_map->row[position];
}

int weft_team_position_of(const weft_team *team, int rank) {
    return weft_rank_map_position_of(team->rank_map, team->rank_map->job_ranks[rank],
                                     weft_job.node_of);
}

weft_status weft_team_check(const char *call, const weft_team *team) {
    if (!team) return weft_fail(WEFT_ERR_ARGUMENT, "%s: the team is null", call);
    if (team->life != WEFT_TEAM_LIVE)
        return weft_fail(WEFT_ERR_ARGUMENT, "%s: the team has been freed, or is not a team", call);
    return WEFT_OK;
}

weft_status weft_fail_rank(const char *call, const char *role, const weft_team *team, int rank) {
    return weft_fail(WEFT_ERR_RANK, "%s: the %s is rank %d, but the team has ranks 0 to %d", call,
                     role, rank, team->rank_map->size - 1);
}

weft_status weft_registry_start(void) {
    int rank = weft_job.rank;
    teams.world = weft_team_new(weft_rank_map_new(NULL, weft_job.size, rank, weft_job.node_of));
    teams.self = weft_team_new(weft_rank_map_new(&rank, 1, rank, weft_job.node_of));
    if (!teams.world || !teams.self)
        return weft_fail(WEFT_ERR_NO_MEMORY, "no memory for a team of %d ranks", weft_job.size);
    weft_team_register(teams.world, WORLD_ID);
    weft_team_register(teams.self, SELF_ID);
    return WEFT_OK;
}

weft_team *weft_registry_world(void) { return teams.world; }

static void free_all(struct weft_list *list) {
    while (list->first) {
        weft_team *team = WEFT_CONTAINER(weft_list_pop(list), weft_team, link);
        weft_rank_map_release(team->rank_map);
        free(team);
    }
}

void weft_registry_stop(void) {
    free_all(&teams.used);
    free_all(&teams.spare);
    weft_queues_clear(&teams.by_id);
    memset(&teams, 0, sizeof teams);
}

weft_team *weft_world(void) { return weft_engine_running() ? teams.world : NULL; }
weft_team *weft_self(void) { return weft_engine_running() ? teams.self : NULL; }

static const struct weft_rank_map *rank_map_of(const weft_team *team) {
    return team && teams.world && team->life == WEFT_TEAM_LIVE ? team->rank_map : NULL;
}

int weft_team_rank(const weft_team *team) {
    const struct weft_rank_map *rank_map = rank_map_of(team);
    return rank_map ? rank_map->rank : -1;
}

int weft_team_size(const weft_team *team) {
    const struct weft_rank_map *rank_map = rank_map_of(team);
    return rank_map ? rank_map->size : -1;
}

int weft_team_job_rank(const weft_team *team, int rank) {
    const struct weft_rank_map *rank_map = rank_map_of(team);
    return rank_map && rank >= 0 && rank < rank_map->size ? rank_map->job_ranks[rank] : -1;
}

weft_status weft_team_free(weft_team **team) {
    weft_status status = weft_call_begin(__func__);
    if (status != WEFT_OK) return status;
    status = weft_team_check(__func__, team ? *team : NULL);
    if (status != WEFT_OK || !team) return weft_call_end(status);
    if (*team == teams.world || *team == teams.self)
        return weft_call_end(weft_fail(WEFT_ERR_ARGUMENT, "%s: %s cannot be freed", __func__,
                                       *team == teams.world ? "weft_world()" : "weft_self()"));
    weft_team_release(*team);
    *team = NULL;
    return weft_call_end(WEFT_OK);
}

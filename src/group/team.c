#include "group/team.h"

#include "base/allocate.h"
#include "base/error.h"

#include <assert.h>
#include <stdlib.h>

enum { SELF_ID = 2 * WEFT_SPACES };

/* A freed team is reused only after this many others, so that a stale handle is recognised. */
enum { QUARANTINE = 256 };

static weft_team *allocate(struct weft_teams *teams) {
    if (teams->spare_count <= QUARANTINE) return malloc(sizeof(weft_team));
    teams->spare_count--;
    return WEFT_CONTAINER(weft_list_pop(&teams->spare), weft_team, link);
}

weft_team *weft_team_new(struct weft_worker *worker, struct weft_rank_map *rank_map) {
    weft_team *team = rank_map ? allocate(worker->teams) : NULL;
    if (!team) {
        weft_rank_map_release(rank_map);
        return NULL;
    }
    *team = (weft_team){
        .life = WEFT_TEAM_LIVE, .worker = worker, .rank_map = rank_map, .references = 1};
    weft_list_append(&worker->teams->used, &team->link);
    return team;
}

/* Jobs share no counter. So each process counts from a random place of its own, in a range that
 * lies above the ids within a job. */
static uint64_t propose_among_jobs(const struct weft_worker *worker) {
    const uint64_t range = UINT64_C(1) << 62;
    uint64_t start = worker->job.id + (uint64_t)worker->job.rank * UINT64_C(0x9e3779b97f4a7c15);
    return range + (start + worker->teams->proposals++) * WEFT_SPACES % range;
}

uint64_t weft_team_propose_id(struct weft_worker *worker) {
    const struct weft_job *job = &worker->job;
    if (job->outsiders) return propose_among_jobs(worker);
    uint64_t unique = worker->teams->proposals++ * (uint64_t)job->size + (uint64_t)job->rank;
    return SELF_ID + (unique + 1) * WEFT_SPACES;
}

void weft_team_register(weft_team *team, uint64_t id) {
    assert(team->id == 0 && id % WEFT_SPACES == 0 && !team->collectives.first);
    team->id = team->entry.key.context = id;
    team->carrier = team;
    team->collective_context = id + WEFT_SPACE_COLLECTIVE;
    team->next_collective = team->finished_collectives = 0;
    team->last_failed = -1;
    weft_queues_append(&team->worker->teams->by_id, &team->entry);
}

weft_team *weft_team_of_context(const struct weft_worker *worker, uint64_t context) {
    struct weft_key key = {.context = context - context % WEFT_SPACES};
    struct weft_entry *entry = weft_queues_front(&worker->teams->by_id, &key);
    return entry ? WEFT_CONTAINER(entry, weft_team, entry) : NULL;
}

void weft_team_destroy(weft_team *team) {
    struct weft_teams *teams = team->worker->teams;
    assert(team->life != WEFT_TEAM_LIVE && !team->collectives.first);
    teams->dismantle(team);
    if (team->id != 0) weft_queues_remove(&teams->by_id, &team->entry);
    weft_rank_map_release(team->rank_map);
    team->rank_map = NULL;
    weft_list_remove(&teams->used, &team->link);
    weft_list_append(&teams->spare, &team->link);
    teams->spare_count++;
}

int weft_team_rank_of(const weft_team *team, int peer) {
    int position = weft_rank_map_position_of(team->rank_map, peer, &team->worker->job);
    return position < 0 ? -1 : team->rank_map->row[position];
}

weft_status weft_fail_team(const char *call, const weft_team *team) {
    return weft_fail(WEFT_ERR_ARGUMENT, "%s: the team %s", call,
                     team ? "has been freed, or is not a team" : "is null");
}

weft_status weft_fail_rank(const char *call, const char *role, const weft_team *team, int rank) {
    return weft_fail(WEFT_ERR_RANK, "%s: the %s is rank %d, but the team has ranks 0 to %d", call,
                     role, rank, team->rank_map->size - 1);
}

weft_status weft_fail_team_memory(int size) {
    return weft_fail(WEFT_ERR_NO_MEMORY, "no memory for a team of %d ranks", size);
}

weft_status weft_team_table_start(struct weft_worker *worker, void (*dismantle)(weft_team *team)) {
    const struct weft_job *job = &worker->job;
    struct weft_teams *teams = worker->teams = weft_allocate_or_die(sizeof *teams, "the teams");
    teams->dismantle = dismantle;
    teams->world = weft_team_new(worker, weft_rank_map_new(NULL, job->size, job));
    teams->self = weft_team_new(worker, weft_rank_map_new(&job->rank, 1, job));
    if (!teams->world || !teams->self) return weft_fail_team_memory(job->size);
    weft_team_register(teams->world, WEFT_WORLD_ID);
    weft_team_register(teams->self, SELF_ID);
    return WEFT_OK;
}

static void free_all(struct weft_list *list) {
    while (list->first) {
        weft_team *team = WEFT_CONTAINER(weft_list_pop(list), weft_team, link);
        weft_rank_map_release(team->rank_map);
        free(team);
    }
}

void weft_team_table_stop(struct weft_worker *worker) {
    struct weft_teams *teams = worker->teams;
    worker->teams = NULL;
    free_all(&teams->used);
    free_all(&teams->spare);
    weft_queues_clear(&teams->by_id);
    free(teams);
}

/* Making a team of processes that need have no team in common. Until it has an id, it talks through
 * the one context that every process has and that is open to other jobs. */
#include "base/error.h"
#include "dispatch/dispatch.h"
#include "spmd/dynamic/holds.h"
#include "team/team.h"
#include "weft/process.h"

#include <string.h>

static uint64_t hash(uint64_t sum, const void *data, size_t bytes) {
    for (size_t i = 0; i < bytes; i++) sum = (sum ^ ((const uint8_t *)data)[i]) * 0x100000001b3U;
    return sum;
}

/* The same on all members, whatever their numbers for each other. It leaves room to count on. */
static int64_t tag_of(const weft_team *team, const char *name) {
    uint64_t sum = hash(0xcbf29ce484222325U, name, strlen(name) + 1);
    for (int rank = 0; rank < team->rank_map->size; rank++) {
        struct weft_process member =
            weft_process_of(&team->worker->job, team->rank_map->job_ranks[rank]);
        sum = hash(sum, &member, sizeof member);
    }
    return (int64_t)(sum >> 2);
}

static bool is_known(const struct weft_worker *worker, int peer) {
    if (peer < 0 || peer >= worker->peer_count) return false;
    return peer < worker->job.size || weft_outsider(worker, peer)->is_connected;
}

static weft_status check_list(const char *call, const struct weft_worker *worker, const int *peers,
                              size_t count) {
    if (!peers || count == 0) return weft_fail(WEFT_ERR_ARGUMENT, "%s: the list is empty", call);
    bool has_caller = false;
    for (size_t i = 0; i < count; i++) {
        if (!is_known(worker, peers[i]))
            return weft_fail(WEFT_ERR_RANK, "%s: no process has the number %d", call, peers[i]);
        has_caller |= peers[i] == worker->job.rank;
    }
    if (!has_caller) return weft_fail(WEFT_ERR_RANK, "%s: the caller is not in the list", call);
    if (count <= (size_t)worker->peer_count) return WEFT_OK;
    return weft_fail(WEFT_ERR_RANK, "%s: a process is listed twice", call);
}

/* A rank map is sorted, so equal members are neighbours in it. */
static weft_status check_distinct(const char *call, const struct weft_rank_map *map) {
    for (int position = 1; position < map->size; position++)
        if (weft_rank_map_job_rank_at(map, position) ==
            weft_rank_map_job_rank_at(map, position - 1))
            return weft_fail(WEFT_ERR_RANK, "%s: a process is listed twice", call);
    return WEFT_OK;
}

static weft_status create(const char *call, struct weft_worker *worker, const int *peers, int size,
                          const char *name, weft_team **result) {
    weft_team *team = weft_team_new(worker, weft_rank_map_new(peers, size, &worker->job));
    if (!team) return weft_fail_team_memory(size);
    weft_status status = check_distinct(call, team->rank_map);
    if (status == WEFT_OK) status = weft_jobs_hold_members(team);
    if (status != WEFT_OK) {
        weft_team_release(team);
        return status;
    }
    team->carrier = worker->teams->world;
    team->collective_context = WEFT_OPEN_CONTEXT;
    team->next_collective = tag_of(team, name);
    return weft_team_establish(team, team, weft_team_check_place(call, result), result);
}

weft_status weft_team_create_from(const int *job_ranks, size_t count, const char *name,
                                  weft_team **team) {
    weft_status status = weft_call_begin(__func__);
    if (status != WEFT_OK) return status;
    struct weft_worker *worker = weft_call_worker();
    status = check_list(__func__, worker, job_ranks, count);
    if (status == WEFT_OK)
        status = create(__func__, worker, job_ranks, (int)count, name ? name : "", team);
    return weft_call_end(status);
}

bool weft_process_precedes(int one, int other) {
    if (weft_call_begin(__func__) != WEFT_OK) return false;
    const struct weft_worker *worker = weft_call_worker();
    bool precedes = is_known(worker, one) && is_known(worker, other) &&
                    weft_process_compare(weft_process_of(&worker->job, one),
                                         weft_process_of(&worker->job, other)) < 0;
    weft_call_end(WEFT_OK);
    return precedes;
}

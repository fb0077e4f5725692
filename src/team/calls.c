/* The calls of weft/team.h. In those that make a team, a bad argument on one rank fails the call
 * on all, if that rank can still tell who the others are. */
#include "base/error.h"
#include "collective/collective.h"
#include "dispatch/dispatch.h"
#include "team/team.h"

#include <stdlib.h>

weft_status weft_team_check_place(const char *call, weft_team **team) {
    if (team) return WEFT_OK;
    return weft_fail(WEFT_ERR_ARGUMENT, "%s: the place for the team is null", call);
}

static weft_team *team_of(struct weft_worker *worker, const int *job_ranks, int size) {
    return weft_team_new(worker, weft_rank_map_new(job_ranks, size, &worker->job));
}

weft_status weft_team_duplicate(weft_team *parent, weft_team **team) {
    weft_status status = weft_call_begin(__func__);
    if (status != WEFT_OK) return status;
    status = weft_team_check(__func__, parent);
    if (status != WEFT_OK) return weft_call_end(status);
    return weft_call_end(
        team ? weft_team_clone(parent, false, team)
             : weft_team_establish(parent, NULL, weft_team_check_place(__func__, team), NULL));
}

weft_status weft_team_duplicate_start(weft_team *parent, weft_team **team, weft_request **request) {
    weft_status status = weft_call_begin(__func__);
    if (status != WEFT_OK) return status;
    status = weft_team_check(__func__, parent);
    if (status == WEFT_OK) status = weft_team_check_place(__func__, team);
    if (status == WEFT_OK && !request)
        status = weft_fail(WEFT_ERR_ARGUMENT, "%s: the place for the request is null", __func__);
    return weft_call_end(status == WEFT_OK ? weft_team_clone_start(parent, team, request) : status);
}

struct choice {
    int color;
    int key;
    int rank;
};

static int compare_choices(const void *left, const void *right) {
    const struct choice *a = left, *b = right;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : a->rank - b->rank;
}

/* Reorders `choices`. */
static weft_team *team_of_color(const weft_team *parent, struct choice *choices, int color) {
    int size = 0;
    for (int rank = 0; rank < parent->rank_map->size; rank++)
        if (choices[rank].color == color)
            choices[size++] = (struct choice){color, choices[rank].key, rank};
    qsort(choices, (size_t)size, sizeof *choices, compare_choices);
    int *job_ranks = size > 0 ? malloc((size_t)size * sizeof *job_ranks) : NULL;
    if (!job_ranks) return NULL;
    for (int rank = 0; rank < size; rank++)
        job_ranks[rank] = parent->rank_map->job_ranks[choices[rank].rank];
    weft_team *team = team_of(parent->worker, job_ranks, size);
    free(job_ranks);
    return team;
}

/* A rank with a bad argument goes on, and fails the others in the last step. */
static weft_status split(weft_team *parent, int color, int key, struct choice *choices,
                         weft_team **team) {
    const char *call = "weft_team_split";
    struct choice mine = {.color = color, .key = key};
    weft_status status = weft_team_allgather(parent, &mine, choices, sizeof mine);
    if (status != WEFT_OK) return status;
    status = color < WEFT_NO_COLOR
                 ? weft_fail(WEFT_ERR_ARGUMENT, "%s: the color %d is negative", call, color)
                 : weft_team_check_place(call, team);
    bool joins = status == WEFT_OK && color != WEFT_NO_COLOR;
    weft_team *part = joins ? team_of_color(parent, choices, color) : NULL;
    if (joins && !part) status = weft_fail_team_memory(parent->rank_map->size);
    return weft_team_establish(parent, part, status, team);
}

/* The ranks of a large parent must first agree that all have the memory for the choices. */
static weft_status split_with_room(weft_team *parent, int color, int key, weft_team **team) {
    enum { FEW = 32 };
    struct choice few[FEW];
    int size = parent->rank_map->size;
    if (size <= FEW) return split(parent, color, key, few, team);
    struct choice *many = malloc((size_t)size * sizeof *many);
    weft_status status = weft_team_agree(parent, many ? WEFT_OK : weft_fail_team_memory(size));
    if (status == WEFT_OK && many) status = split(parent, color, key, many, team);
    free(many);
    return status;
}

weft_status weft_team_split(weft_team *parent, int color, int key, weft_team **team) {
    weft_status status = weft_call_begin(__func__);
    if (status != WEFT_OK) return status;
    status = weft_team_check(__func__, parent);
    return weft_call_end(status == WEFT_OK ? split_with_room(parent, color, key, team) : status);
}

static weft_status check_list(const char *call, const weft_team *parent, const int *ranks,
                              size_t count) {
    if (!ranks || count == 0) return weft_fail(WEFT_ERR_ARGUMENT, "%s: the list is empty", call);
    bool *listed = calloc((size_t)parent->rank_map->size, sizeof *listed);
    if (!listed) return weft_fail_team_memory(parent->rank_map->size);
    weft_status status = WEFT_OK;
    for (size_t i = 0; i < count && status == WEFT_OK; i++) {
        if (ranks[i] < 0 || ranks[i] >= parent->rank_map->size) {
            status = weft_fail_rank(call, "listed member", parent, ranks[i]);
        } else if (listed[ranks[i]]) {
            status = weft_fail(WEFT_ERR_RANK, "%s: rank %d is listed twice", call, ranks[i]);
        } else {
            listed[ranks[i]] = true;
        }
    }
    if (status == WEFT_OK && !listed[parent->rank_map->rank])
        status = weft_fail(WEFT_ERR_RANK, "%s: the caller is not in the list", call);
    free(listed);
    return status;
}

/* Until it has an id, the new team talks through its parent's space for creations. */
static weft_status create(weft_team *parent, const int *ranks, int size, int64_t tag,
                          weft_team **team) {
    int *job_ranks = malloc((size_t)size * sizeof *job_ranks);
    if (!job_ranks) return weft_fail_team_memory(size);
    for (int i = 0; i < size; i++) job_ranks[i] = parent->rank_map->job_ranks[ranks[i]];
    weft_team *part = team_of(parent->worker, job_ranks, size);
    free(job_ranks);
    if (!part) return weft_fail_team_memory(size);
    part->carrier = parent;
    part->collective_context = parent->id + WEFT_SPACE_CREATION;
    part->next_collective = tag;
    weft_team_retain(parent);
    weft_status status =
        weft_team_establish(part, part, weft_team_check_place("weft_team_create", team), team);
    weft_team_drop(parent);
    return status;
}

weft_status weft_team_create(weft_team *parent, const int *ranks, size_t count, int64_t tag,
                             weft_team **team) {
    weft_status status = weft_call_begin(__func__);
    if (status != WEFT_OK) return status;
    status = weft_team_check(__func__, parent);
    if (status == WEFT_OK) status = check_list(__func__, parent, ranks, count);
    return weft_call_end(status == WEFT_OK ? create(parent, ranks, (int)count, tag, team) : status);
}

weft_status weft_team_check_freeable(const char *call, weft_team *team) {
    weft_status status = weft_team_check(call, team);
    if (status != WEFT_OK || (team != weft_world() && team != weft_self())) return status;
    return weft_fail(WEFT_ERR_ARGUMENT, "%s: %s cannot be freed", call,
                     team == weft_world() ? "weft_world()" : "weft_self()");
}

weft_status weft_team_free(weft_team **team) {
    weft_status status = weft_call_begin(__func__);
    if (status != WEFT_OK) return status;
    status = weft_team_check_freeable(__func__, team ? *team : NULL);
    if (status != WEFT_OK || !team) return weft_call_end(status);
    weft_team_release(*team);
    *team = NULL;
    return weft_call_end(WEFT_OK);
}

weft_team *weft_world(void) {
    const struct weft_worker *worker = weft_call_worker();
    return weft_worker_is_running(worker) && worker->teams ? worker->teams->world : NULL;
}

weft_team *weft_self(void) { return weft_world() ? weft_call_worker()->teams->self : NULL; }

/* After finalize a handle points to freed memory, so the table is looked at first. */
static const struct weft_rank_map *rank_map_of(const weft_team *team) {
    bool is_live = team && weft_call_worker()->teams && team->life == WEFT_TEAM_LIVE;
    return is_live ? team->rank_map : NULL;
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

int weft_team_node(const weft_team *team, int rank) {
    const struct weft_rank_map *rank_map = rank_map_of(team);
    if (!rank_map || rank < 0 || rank >= rank_map->size) return -1;
    return weft_rank_map_group_at(rank_map, rank_map->positions[rank]);
}

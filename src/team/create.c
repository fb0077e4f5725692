/* The calls that make a team. A bad argument on one rank fails the call on all, if that rank can
 * still tell who the others are. */
#include "base/error.h"
#include "dispatch/dispatch.h"
#include "dispatch/engine.h"
#include "team/establish.h"

#include <stdlib.h>

static weft_status check_place(const char *call, weft_team **team) {
    if (team) return WEFT_OK;
    return weft_fail(WEFT_ERR_ARGUMENT, "%s: the place for the team is null", call);
}

static weft_team *team_of(const int *job_ranks, int size) {
    return weft_team_new(weft_rank_map_new(job_ranks, size, weft_job.rank, weft_job.node_of));
}

weft_status weft_team_duplicate(weft_team *parent, weft_team **team) {
    weft_status status = weft_call_begin(__func__);
    if (status != WEFT_OK) return status;
    status = weft_team_check(__func__, parent);
    if (status != WEFT_OK) return weft_call_end(status);
    return weft_call_end(
        team ? weft_team_clone(parent, team)
             : weft_team_establish(parent, NULL, check_place(__func__, team), NULL));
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
    weft_team *team = team_of(job_ranks, size);
    free(job_ranks);
    return team;
}

static weft_status split(weft_team *parent, int color, int key, weft_team **team) {
    const char *call = "weft_team_split";
    int size = parent->rank_map->size;
    struct choice *choices = malloc((size_t)size * sizeof *choices);
    weft_status status = choices ? check_place(call, team) : weft_fail_team_memory(size);
    if (color < WEFT_NO_COLOR)
        status = weft_fail(WEFT_ERR_ARGUMENT, "%s: the color %d is negative", call, color);
    status = weft_team_agree(parent, status);
    if (status != WEFT_OK || !choices) {
        free(choices);
        return status;
    }
    weft_team_allgather(parent, &(struct choice){.color = color, .key = key}, choices,
                        sizeof *choices);
    weft_team *part = color == WEFT_NO_COLOR ? NULL : team_of_color(parent, choices, color);
    free(choices);
    if (!part && color != WEFT_NO_COLOR) status = weft_fail_team_memory(size);
    return weft_team_establish(parent, part, status, team);
}

weft_status weft_team_split(weft_team *parent, int color, int key, weft_team **team) {
    weft_status status = weft_call_begin(__func__);
    if (status != WEFT_OK) return status;
    status = weft_team_check(__func__, parent);
    return weft_call_end(status == WEFT_OK ? split(parent, color, key, team) : status);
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

/* Until it has an id, the new team talks through its parent's space for foundings. */
static weft_status create(weft_team *parent, const int *ranks, int size, int64_t tag,
                          weft_team **team) {
    int *job_ranks = malloc((size_t)size * sizeof *job_ranks);
    if (!job_ranks) return weft_fail_team_memory(size);
    for (int i = 0; i < size; i++) job_ranks[i] = parent->rank_map->job_ranks[ranks[i]];
    weft_team *part = team_of(job_ranks, size);
    free(job_ranks);
    if (!part) return weft_fail_team_memory(size);
    part->collective_context = parent->id + WEFT_SPACE_CREATION;
    part->next_collective = tag;
    weft_team_retain(parent);
    weft_status status =
        weft_team_establish(part, part, check_place("weft_team_create", team), team);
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

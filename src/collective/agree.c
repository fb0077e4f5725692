/* Agreeing on a failure within a team. */
#include "base/agreement.h"
#include "base/error.h"
#include "collective/collective.h"

struct vote {
    weft_team *team;
    uint64_t value;
};

/* Failing ranks count down from the team's size, so that the maximum is the lowest of them. */
static weft_status find_first_failure(void *context, bool failed, int *first) {
    struct vote *vote = context;
    int size = vote->team->rank_map->size, rank = vote->team->rank_map->rank;
    uint64_t values[2] = {failed ? (uint64_t)(size - rank) : 0, vote->value};
    weft_status status = weft_team_allreduce(vote->team, values, values, 2, WEFT_UINT64, WEFT_MAX);
    if (status != WEFT_OK) return status;
    if (values[0] > (uint64_t)size)
        return weft_fail(WEFT_ERR_MISMATCH, "the ranks disagree on which collective comes next");
    *first = values[0] == 0 ? -1 : size - (int)values[0];
    vote->value = values[1];
    return WEFT_OK;
}

static weft_status broadcast(void *context, int root, void *data, size_t bytes) {
    return weft_team_broadcast(((struct vote *)context)->team, root, data, bytes);
}

weft_status weft_team_agree_on_maximum(weft_team *team, weft_status mine, uint64_t *value) {
    struct vote vote = {team, *value};
    weft_status status =
        weft_agree(&(struct weft_agreement){find_first_failure, broadcast, &vote}, mine);
    *value = vote.value;
    return status;
}

weft_status weft_team_agree(weft_team *team, weft_status mine) {
    return weft_team_agree_on_maximum(team, mine, &(uint64_t){0});
}

/* A duplicate of a team that takes no collectives of its own: what weft_team_establish would
 * exchange rides on two of its maker's. With the worker's lock held. */
#ifndef WEFT_TEAM_DRAFT_H
#define WEFT_TEAM_DRAFT_H

#include "collective/node/pool.h"
#include "group/team.h"

struct weft_team_draft {
    struct weft_worker *worker;
    weft_team *team;
    struct weft_area *area;
    struct weft_area_address address; /* first, the node's members take the maximum of its words */
    uint64_t id;                      /* second, all members take the maximum */
};

/* For a team with only small collectives. weft_draft_end must follow, even if this fails. */
weft_status weft_draft_begin(weft_team *parent, struct weft_team_draft *draft);

/* Between the two exchanges. False if this rank cannot have the team's area. */
bool weft_draft_join_area(struct weft_team_draft *draft);

/* Returns the team, or null unless `is_agreed`. It has an area only if `all_have_joined`. */
weft_team *weft_draft_end(struct weft_team_draft *draft, bool is_agreed, bool all_have_joined);

#endif

/* The step that all ways of making a team end with. */
#ifndef WEFT_TEAM_ESTABLISH_H
#define WEFT_TEAM_ESTABLISH_H

#include "group/team.h"

/* Collective over `voters`, who agree on success and on an id. `team` is new and unregistered, or
 * null on a rank that joins none; it is released on failure. `result` may be null. */
weft_status weft_team_establish(weft_team *voters, weft_team *team, weft_status mine,
                                weft_team **result);

weft_status weft_fail_team_memory(int size);

#endif

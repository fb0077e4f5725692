/* The step that all ways of making a team end with. */
#ifndef WEFT_SPMD_FOUND_H
#define WEFT_SPMD_FOUND_H

#include "spmd/registry.h"

/* Collective over `voters`, who agree on success and on an id. `team` is new and unregistered, or
 * null on a rank that joins none; it is released on failure. `result` may be null. */
weft_status weft_team_found(weft_team *voters, weft_team *team, weft_status mine,
                            weft_team **result);

weft_status weft_fail_team_memory(int size);

#endif

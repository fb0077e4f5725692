/* Teams: ordered sets of ranks, each with its own space for messages and collectives. */
#ifndef WEFT_TEAM_H
#define WEFT_TEAM_H

#include "common.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { WEFT_NO_COLOR = -1 };

/* All ranks of the job, and this rank alone. Null while Weft is not running. */
WEFT_API weft_team *weft_world(void);
WEFT_API weft_team *weft_self(void);

/* Each is -1 for a null team or a rank that is not in it. */
WEFT_API int weft_team_rank(const weft_team *team);
WEFT_API int weft_team_size(const weft_team *team);
WEFT_API int weft_team_job_rank(const weft_team *team, int rank);

/* The rank's node among those of the team, from 0. All members see the same numbers. */
WEFT_API int weft_team_node(const weft_team *team, int rank);

/* Collective. Ranks of one color form a team, ordered by key and then by rank in the parent.
 * WEFT_NO_COLOR gives a null team. */
WEFT_API weft_status weft_team_split(weft_team *parent, int color, int key, weft_team **team);

/* Collective. The same ranks, with a new space for messages and collectives. */
WEFT_API weft_status weft_team_duplicate(weft_team *parent, weft_team **team);

/* The same, split into a start and a weft_wait. `*team` is null until the request has finished, and
 * must stay in place until then. */
WEFT_API weft_status weft_team_duplicate_start(weft_team *parent, weft_team **team,
                                               weft_request **request);

/* Collective over the listed ranks of the parent only, which all pass the same list and tag.
 * The tag tells apart creations that run at the same time. */
WEFT_API weft_status weft_team_create(weft_team *parent, const int *ranks, size_t count,
                                      int64_t tag, weft_team **team);

/* Does not wait for other ranks. Requests and windows on the team stay usable. Messages that
 * no receive has matched are dropped, and a send that waits for one fails with WEFT_ERR_STATE. */
WEFT_API weft_status weft_team_free(weft_team **team);

#ifdef __cplusplus
}
#endif

#endif

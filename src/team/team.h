/* Making and freeing teams. With the worker's lock held. */
#ifndef WEFT_TEAM_TEAM_H
#define WEFT_TEAM_TEAM_H

#include "group/team.h"

/* The first sends nothing, and must be undone by the last even if it fails. The second is
 * collective, once all ranks have registered their records. */
weft_status weft_teams_start(struct weft_worker *worker);
weft_status weft_teams_connect(struct weft_worker *worker);
void weft_teams_stop(struct weft_worker *worker);

/* The step that all ways of making a team end with. It is collective over `voters`, who agree on
 * success and on an id. `team` is new and unregistered, or null on a rank that joins none; it is
 * released on failure. `result` may be null. */
weft_status weft_team_establish(weft_team *voters, weft_team *team, weft_status mine,
                                weft_team **result);

/* Collective: a duplicate. */
weft_status weft_team_clone(weft_team *parent, bool has_only_small_collectives, weft_team **team);

/* Frees the handle. Operations under way keep the team itself. */
void weft_team_release(weft_team *team);

/* forming.c */
weft_status weft_team_clone_start(weft_team *parent, weft_team **team, weft_request **request);
void weft_forming_stop(struct weft_worker *worker);

/* Checks of a call's arguments: where a new team goes, and a team that the call will end. */
weft_status weft_team_check_place(const char *call, weft_team **team);
weft_status weft_team_check_freeable(const char *call, weft_team *team);

#endif

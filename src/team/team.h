/* Teams and collectives, as windows and start-up use them. All with the engine held. */
#ifndef WEFT_TEAM_TEAM_H
#define WEFT_TEAM_TEAM_H

#include "weft/team.h"

/* The first sends nothing. The second is collective, once all ranks have registered their records.
 */
weft_status weft_spmd_start(void);
void weft_spmd_connect(void);

/* Waits for the data of receives that have matched. No rank may stop before all have done so. */
void weft_spmd_drain(void);
void weft_spmd_stop(void);

/* Fails unless `team` is a live team. */
weft_status weft_team_check(const char *call, const weft_team *team);

/* A private duplicate, cheap enough to make for each window. Collective. */
weft_status weft_team_clone(weft_team *parent, weft_team **team);
void weft_team_release(weft_team *team);

void weft_team_barrier(weft_team *team);
void weft_team_allgather(weft_team *team, const void *mine, void *all, size_t bytes);

/* Collective, and a barrier. If any rank passes a failure, all return the status and the detail of
 * the lowest such rank. */
weft_status weft_team_agree(weft_team *team, weft_status mine);

#endif

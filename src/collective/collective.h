/* Collectives, as the library's own layers use them. With the worker's lock held. */
#ifndef WEFT_COLLECTIVE_COLLECTIVE_H
#define WEFT_COLLECTIVE_COLLECTIVE_H

#include "group/team.h"

/* Stopping comes after weft_messages_stop, since messages under way point into collectives. */
void weft_collectives_start(struct weft_worker *worker);
void weft_collectives_stop(struct weft_worker *worker);

weft_status weft_team_barrier(weft_team *team);
weft_status weft_team_allgather(weft_team *team, const void *mine, void *all, size_t bytes);

/* Replaces each value by its sum over the team. */
weft_status weft_team_sum(weft_team *team, uint64_t *values, size_t count);

/* Replaces each value by its maximum over the members on this node. All members take part. */
weft_status weft_team_node_maximum(weft_team *team, uint64_t *values, size_t count);

/* A barrier after which, if any rank passed a failure, all return the status and the detail of the
 * lowest such rank. The second also replaces `value` by its maximum over the team. */
weft_status weft_team_agree(weft_team *team, weft_status mine);
weft_status weft_team_agree_on_maximum(weft_team *team, weft_status mine, uint64_t *value);

#endif

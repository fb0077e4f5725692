/* Collectives, as the library's own layers and the calls of weft.h use them. With the worker's lock
 * held. */
#ifndef WEFT_COLLECTIVE_COLLECTIVE_H
#define WEFT_COLLECTIVE_COLLECTIVE_H

#include "collective/node/hierarchy.h"
#include "group/team.h"
#include "weft/collective.h"

/* collective.c */

/* Stopping comes after weft_messages_stop, since messages under way point into collectives. */
weft_status weft_collectives_start(struct weft_worker *worker);
void weft_collectives_stop(struct weft_worker *worker);

/* Says where this rank is bound, for the teams that get an area from now on. */
void weft_collectives_locate(struct weft_worker *worker, struct weft_locality locality);

/* Collective over `voters`, whose members have just made teams; one without a team passes null.
 * Gives each team an area on each node, unless a rank there cannot join its own. */
weft_status weft_team_share_memory(weft_team *voters, weft_team *team);

/* Its first and last step. The first makes an area, and fills the address, only for the first of
 * several members on a node. */
struct weft_area_address;
struct weft_area *weft_team_make_area(const weft_team *team, struct weft_area_address *address);
void weft_team_open_area(weft_team *team, struct weft_area *area);

/* For a team whose last reference has gone. It needs no other rank. */
void weft_team_end_collectives(weft_team *team);

/* run.c. `name` is that of the public function, for errors. */

weft_status weft_team_run(const char *name, weft_team *team, const weft_collective *call);
weft_status weft_team_start(const char *name, weft_team *team, const weft_collective *call,
                            weft_request **request);

/* The common cases, which may take a short cut. */
weft_status weft_team_barrier(weft_team *team);
weft_status weft_team_broadcast(weft_team *team, int root, void *data, size_t bytes);
weft_status weft_team_allgather(weft_team *team, const void *mine, void *all, size_t bytes);
weft_status weft_team_alltoall(weft_team *team, const void *source, void *result, size_t bytes);
weft_status weft_team_reduce(weft_team *team, int root, const void *source, void *result,
                             size_t count, weft_type type, weft_op op);
weft_status weft_team_allreduce(weft_team *team, const void *source, void *result, size_t count,
                                weft_type type, weft_op op);

/* Replaces each value by its sum over the team. */
weft_status weft_team_sum(weft_team *team, uint64_t *values, size_t count);

/* Among the members on this node. Every node makes the call, so that the team's collectives keep
 * the same numbers everywhere. */
weft_status weft_team_node_maximum(weft_team *team, uint64_t *values, size_t count);
weft_status weft_team_node_maximum_start(weft_team *team, uint64_t *values, size_t count,
                                         weft_request **request);

/* An allgather, by position, into a table that the members on each node share. The node's first
 * member fills it, unless it passes null. */
weft_status weft_team_allgather_to_nodes(weft_team *team, const void *mine, void *table,
                                         size_t bytes);

/* Describes a collective whose blocks all have `bytes`. */
static inline weft_collective weft_describe_blocks(weft_collective_kind kind, int root,
                                                   const void *input, void *output, size_t bytes) {
    return (weft_collective){.kind = kind,
                             .root = root,
                             .input = input,
                             .input_blocks.count = bytes,
                             .output = output,
                             .output_blocks.count = bytes};
}

/* Describes a reduction of an array, or fails if the type is unknown. */
weft_status weft_describe_reduction(const char *name, weft_collective *call, size_t count,
                                    weft_type type, weft_op op);

/* Points `*call` at a structure of this library's size, which is `copy` if the program's is not. */
weft_status weft_adopt_call(const char *name, const weft_collective **call, weft_collective *copy);

/* agree.c */

/* A barrier after which, if any rank passed a failure, all return the status and the detail of the
 * lowest such rank. The second also replaces `value` by its maximum over the team. */
weft_status weft_team_agree(weft_team *team, weft_status mine);
weft_status weft_team_agree_on_maximum(weft_team *team, weft_status mine, uint64_t *value);

#endif

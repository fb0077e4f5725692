/* Short cuts for the smallest blocking collectives of a small team on one node, whose plan would
 * cost more than their one trip of a cache line. With the worker's lock held.
 *
 * Each takes the steps of the algorithm that the table would choose, so other ranks may take the
 * long way. It declines anything unusual, bad arguments included. If it has to wait for long, it
 * leaves the rest to a schedule. */
#ifndef WEFT_COLLECTIVE_SHORTCUT_H
#define WEFT_COLLECTIVE_SHORTCUT_H

#include "group/team.h"
#include "weft/layout.h"

enum weft_shortcut { WEFT_SHORTCUT_DECLINED, WEFT_SHORTCUT_POSTED, WEFT_SHORTCUT_DONE };

enum weft_shortcut weft_shortcut_barrier(weft_team *team);
enum weft_shortcut weft_shortcut_broadcast(weft_team *team, int root, void *data, size_t bytes);
enum weft_shortcut weft_shortcut_allgather(weft_team *team, const void *mine, void *all,
                                           size_t bytes);
enum weft_shortcut weft_shortcut_alltoall(weft_team *team, const void *source, void *result,
                                          size_t bytes);
enum weft_shortcut weft_shortcut_reduce(weft_team *team, int root, const void *source, void *result,
                                        size_t count, weft_type type, weft_op op);
enum weft_shortcut weft_shortcut_allreduce(weft_team *team, const void *source, void *result,
                                           size_t count, weft_type type, weft_op op);

#endif

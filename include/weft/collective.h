/* Collectives. All ranks of a team make the same calls in the same order. A rank that receives data
 * from a call with another size, type or operation fails with WEFT_ERR_MISMATCH, and its result is
 * undefined. Ranks that disagree on the root or on the kind of call may wait for ever. */
#ifndef WEFT_COLLECTIVE_H
#define WEFT_COLLECTIVE_H

#include "common.h"
#include "layout.h"

#ifdef __cplusplus
extern "C" {
#endif

WEFT_API weft_status weft_barrier(weft_team *team);
WEFT_API weft_status weft_broadcast(weft_team *team, int root, void *data, size_t bytes);

/* `all` receives `bytes` from each rank. `mine` may be this rank's own place in it. */
WEFT_API weft_status weft_allgather(weft_team *team, const void *mine, void *all, size_t bytes);

/* Every rank gets the same bits. `source` may equal `result`. */
WEFT_API weft_status weft_allreduce(weft_team *team, const void *source, void *result, size_t count,
                                    weft_type type, weft_op op);

/* The same, split into a start and a weft_wait. Several may be pending on one team, and
 * finish in order. */
WEFT_API weft_status weft_barrier_start(weft_team *team, weft_request **request);
WEFT_API weft_status weft_broadcast_start(weft_team *team, int root, void *data, size_t bytes,
                                          weft_request **request);
WEFT_API weft_status weft_allreduce_start(weft_team *team, const void *source, void *result,
                                          size_t count, weft_type type, weft_op op,
                                          weft_request **request);

#ifdef __cplusplus
}
#endif

#endif

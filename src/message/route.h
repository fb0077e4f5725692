/* Which way the data of a large message take, where there is a choice. With the worker's lock held.
 */
#ifndef WEFT_MESSAGE_ROUTE_H
#define WEFT_MESSAGE_ROUTE_H

#include "base/settings.h"
#include "dispatch/endpoint.h"
#include "message/transfer.h"

enum weft_route { WEFT_ROUTE_CHUNKS, WEFT_ROUTE_DIRECT };

/* Whether some thread is sure to poll until the transfer ends. Chunks need that on both sides. A
 * transfer without `finished` is that of a blocking call. */
static inline bool weft_is_attended(const struct weft_transfer *transfer) {
    return weft_settings.helper || !transfer->finished;
}

/* For a send about to be announced: whether its receiver is to do all of the copying. */
bool weft_route_is_receivers(const struct weft_transfer *send);

/* For data that a direct transfer could get. Without a contest, they go directly. */
struct weft_route_trial weft_route_trial(struct weft_endpoint *source, size_t bytes);

/* Whether the direct route is one transfer by each rank; see split.c. */
static inline bool weft_route_splits(struct weft_route_trial trial) {
    return trial.is_large && !trial.is_two_way;
}

/* What a route has cost: this rank's transfer, or the copy of one chunk out of its record. */
void weft_route_note_direct(struct weft_route_trial trial, uint64_t nanoseconds, size_t bytes);
void weft_route_note_chunk(struct weft_route_trial trial, uint64_t nanoseconds, size_t bytes,
                           uint32_t fill_cost);

#endif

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

/* For data that a direct transfer could get: the contest that chooses their route, or null if they
 * go directly. */
struct weft_contest *weft_route_contest(struct weft_endpoint *source, size_t bytes);

/* What a route has cost: the whole transfer, or the copy of one chunk out of its record. */
void weft_route_note_direct(struct weft_contest *contest, uint64_t nanoseconds, size_t bytes);
void weft_route_note_chunk(struct weft_contest *contest, uint64_t nanoseconds, size_t bytes,
                           uint32_t fill_cost);

#endif

/* Which way the data of a large message take, where there is a choice. With the worker's lock held.
 */
#ifndef WEFT_MESSAGE_ROUTE_H
#define WEFT_MESSAGE_ROUTE_H

#include "dispatch/endpoint.h"

enum weft_route { WEFT_ROUTE_CHUNKS, WEFT_ROUTE_DIRECT };

/* For data that a direct transfer could get: the contest that chooses their route, or null if they
 * go directly. */
struct weft_contest *weft_route_contest(struct weft_endpoint *source, size_t bytes);

/* What a route has cost: the whole transfer, or the copy of one chunk out of its record. */
void weft_route_note_direct(struct weft_contest *contest, uint64_t nanoseconds, size_t bytes);
void weft_route_note_chunk(struct weft_contest *contest, uint64_t nanoseconds, size_t bytes,
                           uint32_t fill_cost);

#endif

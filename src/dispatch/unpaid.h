/* Small records of the message lane that spend no credit. Where a transport's queue has room for
 * far more small frames than a lane has credits, one frame pays for a few that went before it. A
 * burst of small messages then needs no answer. With the worker's lock held. */
#ifndef WEFT_DISPATCH_UNPAID_H
#define WEFT_DISPATCH_UNPAID_H

#include "dispatch/endpoint.h"
#include "dispatch/frame.h"

/* A frame pays for up to this many bytes before it, and no frame counts as less than the second. */
enum { WEFT_UNPAID_BYTES = 8192, WEFT_UNPAID_LEAST = 1024 };

/* weft_record_reserve, for a kind that is not urgent. After a null, the caller sends the record in
 * the usual way. */
static inline void *weft_unpaid_reserve(struct weft_endpoint *endpoint, unsigned kind,
                                        size_t size) {
    size_t space = weft_record_space(size), cost = weft_max(space, WEFT_UNPAID_LEAST);
    if (cost > endpoint->unpaid_room || endpoint->credits[WEFT_LANE_MESSAGE] == 0 ||
        endpoint->senders[WEFT_LANE_MESSAGE].first)
        return NULL;
    struct weft_transport *transport = endpoint->transport;
    struct weft_frame_header *header =
        transport->ops->reserve(transport, endpoint->peer, sizeof *header + space);
    if (!header) return NULL;
    endpoint->unpaid_room -= (unsigned)cost;
    static const struct weft_frame_header unpaid = {.lane = WEFT_LANE_MESSAGE, .is_unpaid = true};
    *header = unpaid;
    struct weft_record_header *record = (struct weft_record_header *)(void *)(header + 1);
    /* Padding must not carry old bytes to the peer. */
    if (size % 8 != 0) memset((char *)record + space - 8, 0, 8);
    *record = (struct weft_record_header){kind, (uint32_t)size};
    return record + 1;
}

static inline void weft_unpaid_commit(struct weft_endpoint *endpoint, size_t size) {
    struct weft_transport *transport = endpoint->transport;
    endpoint->used_lanes |= 1U << WEFT_LANE_MESSAGE;
    endpoint->worker->outbox.records_sent++;
    transport->ops->commit(transport, endpoint->peer,
                           sizeof(struct weft_frame_header) + weft_record_space(size), false);
}

#endif

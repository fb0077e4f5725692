/* The records of tagged messages.
 *
 * A small message is one EAGER record. Any other starts with an OFFER, which matches like a
 * message. The receiver then takes the data from the offer itself or straight from the sender's
 * memory, and sends an ANSWER; or it sends a PULL, to which the sender replies with PIECEs. */
#ifndef WEFT_SPMD_WIRE_H
#define WEFT_SPMD_WIRE_H

#include "base/transport.h"
#include "dispatch/record.h"

enum weft_message_kind {
    WEFT_KIND_EAGER = WEFT_KINDS_MESSAGE,
    WEFT_KIND_EAGER_URGENT, /* of a collective whose target may be computing meanwhile */
    WEFT_KIND_OFFER,
    WEFT_KIND_ANSWER,
    WEFT_KIND_PULL,
    WEFT_KIND_PIECE,
    WEFT_KIND_WITHDRAW, /* an offer's envelope and handle again, to cancel it */
    WEFT_KIND_THROTTLE
};

enum { WEFT_OFFER_HAS_DATA = 1, WEFT_OFFER_EXPOSED = 2 };

/* The head of an EAGER record; the data follow. */
struct weft_envelope {
    uint64_t context;
    int64_t tag;
    uint32_t signature; /* of a collective's arguments */
    uint32_t flags;
};

struct weft_offer {
    struct weft_envelope envelope;
    uint64_t bytes;
    uint64_t send; /* the sender's handle; never 0 */
    struct weft_remote_memory memory;
};

enum weft_outcome { WEFT_OFFER_TAKEN, WEFT_OFFER_WITHDRAWN, WEFT_OFFER_REFUSED };

struct weft_answer {
    uint64_t send;
    uint64_t outcome;
};

struct weft_pull {
    uint64_t send;
    uint64_t receive;
    uint64_t bytes;
};

/* The data follow. */
struct weft_piece {
    uint64_t receive;
    uint64_t offset;
};

struct weft_throttle {
    uint64_t envelopes_only;
};

/* A message as its receiver sees it. An eager one is an offer with data and without a handle. */
struct weft_arrival {
    int peer;
    struct weft_offer offer;
    const void *data;
};

static inline bool weft_decode_eager(int peer, const void *record, size_t size,
                                     struct weft_arrival *arrival) {
    const struct weft_envelope *envelope = record;
    if (size < sizeof *envelope || envelope->flags != WEFT_OFFER_HAS_DATA) return false;
    *arrival =
        (struct weft_arrival){peer, {*envelope, size - sizeof *envelope, 0, {0, 0}}, envelope + 1};
    return true;
}

static inline bool weft_decode_offer(int peer, const void *record, size_t size,
                                     struct weft_arrival *arrival) {
    const struct weft_offer *offer = record;
    if (size < sizeof *offer || offer->send == 0) return false;
    uint32_t flags = offer->envelope.flags;
    if (flags != 0 && flags != WEFT_OFFER_HAS_DATA && flags != WEFT_OFFER_EXPOSED) return false;
    *arrival = (struct weft_arrival){peer, *offer, offer + 1};
    return size - sizeof *offer == (flags == WEFT_OFFER_HAS_DATA ? offer->bytes : 0);
}

#endif

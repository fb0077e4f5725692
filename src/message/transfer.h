/* Transfers: the sends and receives under both the program's messages and collectives. With the
 * worker's lock held. */
#ifndef WEFT_MESSAGE_TRANSFER_H
#define WEFT_MESSAGE_TRANSFER_H

#include "base/bytes.h"
#include "data/cursor.h"
#include "dispatch/dispatch.h"
#include "group/team.h"
#include "message/wire.h"

enum weft_stage {
    WEFT_SEND_QUEUED,       /* its first record has not been sent */
    WEFT_SEND_ANNOUNCED,    /* its RTS has, and it awaits a FIN or a CTS */
    WEFT_SEND_STREAMING,    /* its CHUNKs are being sent */
    WEFT_SEND_DEPARTING,    /* all is committed, but is lent, or see weft_endpoint_has_unsent */
    WEFT_RECEIVE_POSTED,    /* no message has matched it */
    WEFT_RECEIVE_COPYING,   /* by a direct transfer */
    WEFT_RECEIVE_SPLIT,     /* it awaits the answer to its SPLIT */
    WEFT_RECEIVE_STREAMING, /* it awaits CHUNKs */

    /* The ends, which no other stage follows. */
    WEFT_TRANSFER_DONE,
    WEFT_TRANSFER_CANCELLED,
    WEFT_TRANSFER_REFUSED, /* the target can no longer receive it */
    WEFT_TRANSFER_FAILED   /* the peer in its key is lost */
};

/* A receive's pattern says which fields of its key are wildcards. Their values are then -1. */
enum { WEFT_ANY_PEER_BIT = 1, WEFT_ANY_TAG_BIT = 2, WEFT_PATTERNS = 4 };

/* A message whose route is being timed; see route.h. */
struct weft_route_trial {
    struct weft_contest *contest; /* null if there is no choice, or once it has been told */
    bool is_large;
    bool is_two_way; /* this rank is sending too, so it has no time to spare */
};

struct weft_transfer {
    /* Set by the caller. Once a receive has matched, its key and signature are the message's. */
    struct weft_entry entry; /* only the key */
    weft_team *team;         /* whose context the key has; the caller keeps a reference */
    uint32_t signature;
    uint8_t pattern;  /* of a receive */
    bool synchronous; /* of a send, as are the next two */
    bool urgent;
    bool overlaps; /* so many others are under way that a handshake costs it less than a copy */
    char *data;
    size_t bytes;               /* to send, or room to receive */
    struct weft_cursor *cursor; /* null if the data are one block */
    /* May be null. It may free the transfer, but must not start another. */
    void (*finished)(struct weft_transfer *transfer);

    enum weft_stage stage;
    struct weft_endpoint *endpoint; /* of a receive, only during a rendezvous */
    size_t message_bytes;           /* the length as sent; more than `bytes` if it was truncated */
    size_t moved;
    uint64_t handle;
    uint64_t peer_handle;
    union {
        struct {
            struct weft_sender sender;
            struct weft_registered registered;
            struct weft_loan loan;
            bool tried_to_register;
            bool cancelling;
        } send;
        struct {
            struct weft_link link; /* among the recent (see matching.c), or later the moving */
            uint64_t order;        /* 0 while it is among the recent */
            union {
                struct weft_direct direct;
                struct weft_registered registered; /* while it is split */
            };
            struct weft_route_trial trial;
        } receive;
    };
};

static inline bool weft_transfer_is_over(const struct weft_transfer *transfer) {
    return transfer->stage >= WEFT_TRANSFER_DONE;
}

static inline void weft_transfer_end(struct weft_transfer *transfer, enum weft_stage end) {
    assert(!weft_transfer_is_over(transfer) && end >= WEFT_TRANSFER_DONE);
    transfer->stage = end;
    if (transfer->finished) transfer->finished(transfer);
}

/* Why the transfer's peer was lost, for one that has failed. */
static inline const char *weft_transfer_loss(const struct weft_transfer *transfer) {
    return transfer->team->worker->endpoints[transfer->entry.key.peer]->loss;
}

/* The key under which a receive with this pattern looks for a message with this key. */
static inline struct weft_key weft_key_as(struct weft_key key, unsigned pattern) {
    if (pattern & WEFT_ANY_PEER_BIT) key.peer = -1;
    if (pattern & WEFT_ANY_TAG_BIT) key.tag = -1;
    return key;
}

/* Negative tags are hidden from the wildcard. */
static inline bool weft_pattern_applies(int64_t tag, unsigned pattern) {
    return tag >= 0 || !(pattern & WEFT_ANY_TAG_BIT);
}

static inline bool weft_receive_matches(const struct weft_transfer *receive,
                                        const struct weft_key *key) {
    struct weft_key wanted = weft_key_as(*key, receive->pattern);
    return weft_same_key(&wanted, &receive->entry.key) &&
           weft_pattern_applies(key->tag, receive->pattern);
}

static inline struct weft_key weft_key_of(const struct weft_incoming *incoming) {
    const struct weft_envelope *envelope = &incoming->rts.envelope;
    return (struct weft_key){envelope->context, envelope->tag, incoming->source->peer};
}

/* Sends a small message at once and returns true, or else does nothing. */
bool weft_send_at_once(struct weft_endpoint *target, uint64_t context, int64_t tag,
                       const void *data, size_t bytes);

/* A transfer may end before these return. */
void weft_send_begin(struct weft_transfer *send);
void weft_send_cancel(struct weft_transfer *send);
void weft_receive_begin(struct weft_transfer *receive);
void weft_receive_cancel(struct weft_transfer *receive);

/* Starts a receive on a message that is no longer in matching. */
void weft_receive_accept(struct weft_transfer *receive, const struct weft_incoming *incoming);

#endif

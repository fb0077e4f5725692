/* Transfers: the sends and receives under both the program's messages and collectives. All with
 * the engine held. */
#ifndef WEFT_MESSAGE_TRANSFER_H
#define WEFT_MESSAGE_TRANSFER_H

#include "base/bytes.h"
#include "base/queues.h"
#include "data/cursor.h"
#include "message/wire.h"

enum weft_stage {
    WEFT_SEND_QUEUED,
    WEFT_SEND_ANNOUNCED,
    WEFT_SEND_STREAMING,
    WEFT_RECEIVE_POSTED,
    WEFT_RECEIVE_COPYING,
    WEFT_RECEIVE_STREAMING,
    /* The ends. */
    WEFT_TRANSFER_DONE,
    WEFT_TRANSFER_CANCELLED,
    WEFT_TRANSFER_REFUSED /* the target can no longer receive it */
};

/* Which fields of a receive's key are wildcards. Their values are then -1. */
enum { WEFT_ANY_PEER_BIT = 1, WEFT_ANY_TAG_BIT = 2, WEFT_PATTERNS = 4 };

struct weft_transfer {
    /* Set by the caller. Once a receive has matched, its key and signature are the message's. */
    struct weft_entry entry; /* only the key, whose peer is a rank of the job */
    uint32_t signature;
    uint8_t pattern;  /* of a receive */
    bool synchronous; /* of a send, as is the next */
    bool urgent;
    char *data;
    size_t bytes;               /* to send, or room to receive */
    struct weft_cursor *cursor; /* null if the data are one block */
    /* May be null. It may free the transfer, but must not start another. */
    void (*finished)(struct weft_transfer *transfer);

    enum weft_stage stage;
    size_t message_bytes; /* the length as sent; more than `bytes` if it was truncated */
    size_t moved;
    uint64_t handle;
    uint64_t peer_handle;
    union {
        struct {
            struct weft_sender sender;
            struct weft_registration *registration;
            bool exposed;
            bool cancelling;
        } send;
        struct {
            uint64_t order;
            struct weft_direct direct;
        } receive;
    };
};

static inline bool weft_transfer_is_over(const struct weft_transfer *transfer) {
    return transfer->stage >= WEFT_TRANSFER_DONE;
}

static inline void weft_transfer_end(struct weft_transfer *transfer, enum weft_stage end) {
    transfer->stage = end;
    if (transfer->finished) transfer->finished(transfer);
}

/* The key under which a receive with this pattern looks for a message with this key. */
static inline struct weft_key weft_key_as(struct weft_key key, unsigned pattern) {
    if (pattern & WEFT_ANY_PEER_BIT) key.peer = -1;
    if (pattern & WEFT_ANY_TAG_BIT) key.tag = -1;
    return key;
}

/* Negative tags are hidden from the wildcard. */
static inline bool weft_pattern_applies(const struct weft_key *key, unsigned pattern) {
    return key->tag >= 0 || !(pattern & WEFT_ANY_TAG_BIT);
}

static inline struct weft_key weft_key_of(const struct weft_incoming *incoming) {
    const struct weft_envelope *envelope = &incoming->rts.envelope;
    return (struct weft_key){envelope->context, envelope->tag, incoming->peer};
}

/* Sends a small message at once and returns true, or else does nothing. */
bool weft_send_at_once(const struct weft_key *key, const void *data, size_t bytes);

/* A transfer may end before these return. */
void weft_send_begin(struct weft_transfer *send);
void weft_send_cancel(struct weft_transfer *send);
void weft_receive_begin(struct weft_transfer *receive);
void weft_receive_cancel(struct weft_transfer *receive);

/* Starts a receive on a message that is no longer in matching. */
void weft_receive_accept(struct weft_transfer *receive, const struct weft_incoming *incoming);

void weft_send_fin(int peer, uint64_t send, enum weft_outcome outcome);

/* Whether a receive has matched and still lacks data. */
bool weft_receives_are_moving(void);

weft_status weft_sends_start(void);
void weft_sends_stop(void);
void weft_receives_start(void);
void weft_receives_stop(void);

/* Gives back what an unfinished send holds, when Weft stops. */
void weft_send_abandon(struct weft_transfer *send);

#endif

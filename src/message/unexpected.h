/* Messages that have arrived before their receive. All with the engine held. */
#ifndef WEFT_MESSAGE_UNEXPECTED_H
#define WEFT_MESSAGE_UNEXPECTED_H

#include "message/transfer.h"
#include "weft/message.h"

struct weft_message {
    struct weft_entry entries[WEFT_PATTERNS];
    struct weft_link link; /* in order of incoming, or among the taken */
    struct weft_incoming incoming;
    weft_team *team; /* set and retained once a probe has taken the message */
    char data[];
};

/* Keeps a copy, unless no receive can come any more. */
enum weft_verdict weft_unexpected_add(const struct weft_incoming *incoming);

/* The oldest message that a receive with this key and pattern matches, or null. */
weft_message *weft_unexpected_find(const struct weft_key *key, unsigned pattern);

/* Takes a message out of matching. It counts against the memory limit until it is freed. */
void weft_unexpected_take(weft_message *message);
void weft_unexpected_free(weft_message *message);

/* Drops the sender's rts, and tells it so, if the rts is still unexpected. */
void weft_unexpected_withdraw(const struct weft_incoming *rts);

/* Drops the messages that no receive can match any more, and tells their waiting senders. The
 * second looks only if a message has come for a team that was not known. */
void weft_unexpected_sweep(void);
void weft_unexpected_sweep_early(void);

/* Whether the message's team is known here, and its sender is not a member. */
bool weft_comes_from_stranger(const struct weft_incoming *incoming);

weft_status weft_unexpected_start(void);
void weft_unexpected_stop(void);

#endif

/* Messages that have arrived before their receive. All with the engine held. */
#ifndef WEFT_SPMD_UNMATCHED_H
#define WEFT_SPMD_UNMATCHED_H

#include "spmd/transfer.h"
#include "weft/message.h"

struct weft_message {
    struct weft_entry entries[WEFT_PATTERNS];
    struct weft_link link; /* in order of arrival, or among the taken */
    struct weft_arrival arrival;
    weft_team *team; /* set and retained once a probe has taken the message */
    char data[];
};

/* Keeps a copy, unless no receive can come any more. */
enum weft_verdict weft_unmatched_add(const struct weft_arrival *arrival);

/* The oldest message that a receive with this key and pattern matches, or null. */
weft_message *weft_unmatched_find(const struct weft_key *key, unsigned pattern);

/* Takes a message out of matching. It counts against the memory limit until it is freed. */
void weft_unmatched_take(weft_message *message);
void weft_unmatched_free(weft_message *message);

/* Drops the sender's offer, and tells it so, if the offer is still unmatched. */
void weft_unmatched_withdraw(const struct weft_arrival *offer);

/* Drops the messages that no receive can match any more, and tells their waiting senders. The
 * second looks only if a message has come for a team that was not known. */
void weft_unmatched_sweep(void);
void weft_unmatched_sweep_early(void);

/* Whether the message's team is known here, and its sender is not a member. */
bool weft_comes_from_stranger(const struct weft_arrival *arrival);

weft_status weft_unmatched_start(void);
void weft_unmatched_stop(void);

#endif

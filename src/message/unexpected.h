/* Unexpected messages: those that have arrived before their receive. */
#ifndef WEFT_MESSAGE_UNEXPECTED_H
#define WEFT_MESSAGE_UNEXPECTED_H

#include "message/transfer.h"
#include "weft/message.h"

/* There is one index for each pattern of wildcards, and one by the sender's handle. */
enum { WEFT_INDEX_BY_HANDLE = WEFT_PATTERNS, WEFT_INDEXES };

struct weft_message {
    struct weft_entry entries[WEFT_INDEXES];
    struct weft_link link; /* in its `list`, or among the taken */
    struct weft_unexpected_list *list;
    struct weft_incoming incoming;
    weft_team *team; /* set and retained once a probe has taken the message */
    uint64_t body[];
};

struct weft_unexpected {
    struct weft_queues indexes[WEFT_INDEXES];
    struct weft_unexpected_list early; /* for teams that are still being made here */
    struct weft_list taken;            /* out of matching, but not yet freed */
    size_t bytes;
    struct weft_list throttled; /* endpoints */
};

/* Keeps a copy, unless no receive can come any more. */
enum weft_verdict weft_unexpected_add(const struct weft_incoming *incoming);

/* Takes a message out of matching. It counts against the memory limit until it is freed. */
void weft_unexpected_take(weft_message *message);
void weft_unexpected_free(weft_message *message);

/* Drops the message that a CANCEL record names, and tells its sender, if it is still unexpected. */
void weft_unexpected_cancel(const struct weft_incoming *cancel);

/* The oldest message that the receive would match, or null. */
weft_message *weft_unexpected_find(const struct weft_transfer *receive);

void weft_unexpected_stop(struct weft_worker *worker);

#endif

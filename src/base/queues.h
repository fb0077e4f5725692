/* First-in, first-out queues found by key. Entries are intrusive, so adding one cannot fail. */
#ifndef WEFT_BASE_QUEUES_H
#define WEFT_BASE_QUEUES_H

#include "weft/common.h"

struct weft_key {
    uint64_t context;
    int64_t tag;
    int peer;
};

static inline bool weft_same_key(const struct weft_key *a, const struct weft_key *b) {
    return a->tag == b->tag && a->context == b->context && a->peer == b->peer;
}

/* The entries of one key form a ring. Only the oldest is in a bucket's chain, so a long queue
 * does not slow the search for another key. */
struct weft_entry {
    struct weft_key key;
    struct weft_entry *chain;
    struct weft_entry *next;
    struct weft_entry *previous;
};

enum { WEFT_QUEUES_FIRST_BUCKETS = 64 };

/* All zero is an empty table. */
struct weft_queues {
    size_t keys;
    size_t grown_count;
    struct weft_entry **grown; /* replaces `first` once the keys outnumber it */
    struct weft_entry *first[WEFT_QUEUES_FIRST_BUCKETS];
};

/* The entry's key must be set, and stay the same until it is removed. */
void weft_queues_append(struct weft_queues *queues, struct weft_entry *entry);
void weft_queues_remove(struct weft_queues *queues, struct weft_entry *entry);

/* The oldest entry with this key, or null. */
struct weft_entry *weft_queues_front(struct weft_queues *queues, const struct weft_key *key);

/* The oldest entry of some key for which `wanted` holds, or null. `bucket` starts at 0 and keeps
 * the place, so a loop that removes each entry found goes through the table once. */
struct weft_entry *weft_queues_scan(struct weft_queues *queues, size_t *bucket,
                                    bool (*wanted)(struct weft_entry *entry, const void *context),
                                    const void *context);

/* Forgets the entries, which are the caller's to free. */
void weft_queues_clear(struct weft_queues *queues);

#endif

#include "base/queues.h"

#include <stdlib.h>
#include <string.h>

static size_t bucket_count(const struct weft_queues *queues) {
    return queues->grown ? queues->grown_count : WEFT_QUEUES_FIRST_BUCKETS;
}

static struct weft_entry **buckets(struct weft_queues *queues) {
    return queues->grown ? queues->grown : queues->first;
}

static size_t hash(const struct weft_key *key) {
    uint64_t mixed = key->context * 0x9e3779b97f4a7c15u + (uint64_t)key->tag * 0xd6e8feb86659fd93u +
                     (uint64_t)key->peer * 0xa0761d6478bd642fu;
    return (size_t)(((mixed ^ (mixed >> 32)) * 0x9e3779b97f4a7c15u) >> 32);
}

/* The pointer to the key's oldest entry, or else the null pointer that ends its chain. */
static inline struct weft_entry **find(struct weft_queues *queues, const struct weft_key *key) {
    struct weft_entry **place = &buckets(queues)[hash(key) & (bucket_count(queues) - 1)];
    while (*place && !weft_same_key(&(*place)->key, key)) place = &(*place)->chain;
    return place;
}

/* Without memory the table stays as it is, and is only slower. */
static void grow(struct weft_queues *queues) {
    size_t old_count = bucket_count(queues), count = old_count * 4;
    struct weft_entry **old = buckets(queues), **grown = calloc(count, sizeof *grown);
    if (!grown) return;
    for (size_t i = 0; i < old_count; i++) {
        while (old[i]) {
            struct weft_entry *entry = old[i];
            struct weft_entry **bucket = &grown[hash(&entry->key) & (count - 1)];
            old[i] = entry->chain;
            entry->chain = *bucket;
            *bucket = entry;
        }
    }
    free(queues->grown);
    queues->grown = grown;
    queues->grown_count = count;
}

void weft_queues_append(struct weft_queues *queues, struct weft_entry *entry) {
    struct weft_entry **place = find(queues, &entry->key), *oldest = *place;
    entry->chain = NULL;
    if (oldest) {
        entry->next = oldest;
        entry->previous = oldest->previous;
        entry->previous->next = oldest->previous = entry;
        return;
    }
    *place = entry->next = entry->previous = entry;
    if (++queues->keys > bucket_count(queues)) grow(queues);
}

void weft_queues_remove(struct weft_queues *queues, struct weft_entry *entry) {
    struct weft_entry **place = find(queues, &entry->key);
    if (entry->next == entry) {
        *place = entry->chain;
        queues->keys--;
        return;
    }
    entry->previous->next = entry->next;
    entry->next->previous = entry->previous;
    if (*place == entry) {
        entry->next->chain = entry->chain;
        *place = entry->next;
    }
}

struct weft_entry *weft_queues_front(struct weft_queues *queues, const struct weft_key *key) {
    return queues->keys > 0 ? *find(queues, key) : NULL;
}

struct weft_entry *weft_queues_scan(struct weft_queues *queues, size_t *bucket,
                                    bool (*wanted)(struct weft_entry *entry, const void *context),
                                    const void *context) {
    for (; *bucket < bucket_count(queues); ++*bucket)
        for (struct weft_entry *entry = buckets(queues)[*bucket]; entry; entry = entry->chain)
            if (wanted(entry, context)) return entry;
    return NULL;
}

void weft_queues_clear(struct weft_queues *queues) {
    free(queues->grown);
    memset(queues, 0, sizeof *queues);
}

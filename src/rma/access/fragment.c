#include "rma/access/fragment.h"

#include "base/allocate.h"
#include "base/counters.h"
#include "base/settings.h"

#include <stdlib.h>

enum { MOST_SPARES = 8 };

static struct weft_destination *destinations_end(struct weft_fragment *fragment) {
    return (struct weft_destination *)((char *)fragment->buffer + fragment->capacity);
}

bool weft_fragment_affordable(struct weft_fragment_pool *pool, size_t capacity, bool must_wait) {
    return pool->bytes_in_use + capacity <= weft_settings.fragment_memory / (must_wait ? 2 : 1);
}

static struct weft_fragment *take_buffer(struct weft_fragment_pool *pool, size_t capacity) {
    for (struct weft_link *link = pool->spares.first; link; link = link->next) {
        if (weft_fragment_of(link)->capacity != capacity) continue;
        weft_list_remove(&pool->spares, link);
        pool->spare_count--;
        return weft_fragment_of(link);
    }
    return weft_allocate_or_die(sizeof(struct weft_fragment) + capacity, "a fragment");
}

struct weft_fragment *weft_fragment_new(struct weft_fragment_pool *pool, size_t capacity,
                                        size_t answer_room) {
    struct weft_fragment *fragment = take_buffer(pool, capacity);
    fragment->flags = fragment->operations = 0;
    fragment->last_kind = fragment->fetched_bytes = 0;
    fragment->answer_room = answer_room;
    fragment->capacity = capacity;
    fragment->end = (char *)fragment->buffer;
    fragment->destinations = destinations_end(fragment);
    pool->bytes_in_use += capacity;
    weft_count_peak(WEFT_COUNT_FRAGMENT_MEMORY_PEAK, pool->bytes_in_use);
    return fragment;
}

void weft_fragment_free(struct weft_fragment_pool *pool, struct weft_fragment *fragment) {
    pool->bytes_in_use -= fragment->capacity;
    weft_list_prepend(&pool->spares, &fragment->link);
    if (++pool->spare_count <= MOST_SPARES) return;
    struct weft_link *oldest = pool->spares.last;
    weft_list_remove(&pool->spares, oldest);
    pool->spare_count--;
    free(weft_fragment_of(oldest));
}

void weft_fragments_stop(struct weft_fragment_pool *pool) {
    for (struct weft_link *link; (link = weft_list_pop(&pool->spares));)
        free(weft_fragment_of(link));
    pool->spare_count = 0;
    free(pool->pulled_piece);
    pool->pulled_piece = NULL;
}

struct weft_fragment *weft_fragment_grow(struct weft_fragment_pool *pool, struct weft_fragment *old,
                                         size_t capacity) {
    struct weft_fragment *grown = weft_fragment_new(pool, capacity, old->answer_room);
    size_t destinations = (size_t)(destinations_end(old) - old->destinations);
    grown->sequence = old->sequence;
    grown->flags = old->flags;
    grown->operations = old->operations;
    grown->fetched_bytes = old->fetched_bytes;
    grown->end += weft_fragment_size(old);
    grown->destinations -= destinations;
    memcpy(grown->buffer, old->buffer, weft_fragment_size(old));
    memcpy(grown->destinations, old->destinations, destinations * sizeof *old->destinations);
    weft_fragment_free(pool, old);
    return grown;
}

char *weft_fragment_add_run(struct weft_fragment *fragment, struct weft_op_header kind,
                            uint64_t offset, const struct weft_run *run) {
    kind.block = (uint16_t)run->block;
    if (run->count == 1) return weft_fragment_add(fragment, kind, offset, weft_op_payload(kind));
    kind.strided = true;
    kind.count = (uint16_t)run->count;
    uint64_t *words = (uint64_t *)fragment->end;
    fragment->end += sizeof kind + weft_op_size(kind);
    memset(fragment->end - 8, 0, 8);
    memcpy(words, &kind, sizeof kind);
    words[1] = offset;
    words[2] = (uint64_t)run->stride;
    fragment->last_kind = 0;
    fragment->operations++;
    return (char *)(words + 3);
}

void weft_scatter_take(struct weft_scatter *result, const char *data, size_t bytes) {
    if (data) weft_cursor_unpack(&result->cursor, result->base, data, bytes);
    result->left -= bytes;
    if (result->left > 0) return;
    weft_layout_release(result->layout);
    free(result);
}

void weft_fragment_store_results(struct weft_fragment *fragment, const char *data) {
    for (struct weft_destination *destination = destinations_end(fragment);
         destination != fragment->destinations;) {
        destination--;
        const char *result = destination->is_refused ? NULL : data;
        if (destination->is_scatter) {
            weft_scatter_take(destination->to, result, destination->bytes);
        } else if (result) {
            weft_copy(destination->to, result, destination->bytes);
        }
        if (data) data += destination->bytes;
    }
}

void weft_fragment_skip_results(struct weft_fragment *fragment, size_t start, size_t bytes) {
    struct weft_destination *destination = destinations_end(fragment);
    for (size_t at = 0; bytes > 0 && at < start + bytes; at += destination->bytes) {
        destination--;
        destination->is_refused |= at >= start;
    }
}

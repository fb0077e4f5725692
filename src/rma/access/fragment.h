/* Fragments: operations for one window and target, packed in private memory. */
#ifndef WEFT_RMA_ACCESS_FRAGMENT_H
#define WEFT_RMA_ACCESS_FRAGMENT_H

#include "base/list.h"
#include "data/cursor.h"
#include "rma/access/wire.h"
#include "rma/state.h"

/* A result with a layout, filled by the answers to one operation in their order. */
struct weft_scatter {
    struct weft_cursor cursor;
    const weft_layout *layout;
    void *base;
    size_t left; /* bytes still to come; it is freed at 0 */
};

/* Unpacks the next bytes, or with null `data` only counts them. */
void weft_scatter_take(struct weft_scatter *result, const char *data, size_t bytes);

/* Where the next bytes of the answer go. */
struct weft_destination {
    void *to; /* memory, or a weft_scatter */
    uint32_t bytes;
    bool is_scatter;
    bool is_refused; /* the program's memory stays as it is */
};

/* Operations fill `buffer` from its start, and their destinations from its end. */
struct weft_fragment {
    struct weft_link link;
    uint64_t sequence; /* in its channel */
    uint32_t flags;
    uint32_t operations;
    char *end;                             /* of the operations */
    struct weft_destination *destinations; /* the latest */
    struct weft_op_header *last;           /* the listed operation that more blocks can join */
    uint64_t last_kind;                    /* its header as a word, with a count of 0; or 0 */
    size_t answer_room;                    /* how much more its answer could fetch */
    size_t fetched_bytes;
    size_t capacity;
    uint64_t buffer[];
};

static inline struct weft_fragment *weft_fragment_of(struct weft_link *link) {
    return WEFT_CONTAINER(link, struct weft_fragment, link);
}

enum { WEFT_SMALL_FRAGMENT = 1024 };

/* Whether WEFT_FRAGMENT_MEMORY allows one more. Fragments that must wait for their epoch to begin
 * get only half of it, so that they cannot starve the others. */
bool weft_fragment_affordable(struct weft_fragment_pool *pool, size_t capacity, bool must_wait);
struct weft_fragment *weft_fragment_new(struct weft_fragment_pool *pool, size_t capacity,
                                        size_t answer_room);

/* Moves the contents to a larger fragment, and frees the old one. */
struct weft_fragment *weft_fragment_grow(struct weft_fragment_pool *pool, struct weft_fragment *old,
                                         size_t capacity);
void weft_fragment_free(struct weft_fragment_pool *pool, struct weft_fragment *fragment);
void weft_fragments_stop(struct weft_fragment_pool *pool);

/* Copies an answer's `fetched_bytes` to their destinations. With null `data` it copies nothing, and
 * only frees what the destinations hold. */
void weft_fragment_store_results(struct weft_fragment *fragment, const char *data);

/* Has that part of the answer ignored. */
void weft_fragment_skip_results(struct weft_fragment *fragment, size_t start, size_t bytes);

static inline size_t weft_fragment_size(const struct weft_fragment *fragment) {
    return (size_t)(fragment->end - (const char *)fragment->buffer);
}

static inline size_t weft_fragment_room(const struct weft_fragment *fragment) {
    return (size_t)((char *)fragment->destinations - fragment->end);
}

/* The most that one operation needs besides its payload: a header, an offset, a stride, padding
 * and a destination. */
enum { WEFT_OPERATION_OVERHEAD = 48 };

static inline bool weft_fragment_fits(const struct weft_fragment *fragment, size_t payload,
                                      size_t fetched) {
    return weft_fragment_room(fragment) >= payload + WEFT_OPERATION_OVERHEAD &&
           fetched <= fragment->answer_room;
}

/* Adds one block, which must fit, and returns the place for its payload. `kind` has a count of 0.
 * A block like the one before it shares that one's header. */
static inline char *weft_fragment_add(struct weft_fragment *fragment, struct weft_op_header kind,
                                      uint64_t offset, size_t payload) {
    uint64_t word;
    memcpy(&word, &kind, sizeof word);
    uint64_t *next = (uint64_t *)fragment->end;
    if (word != fragment->last_kind) {
        fragment->last_kind = word;
        fragment->last = (struct weft_op_header *)next;
        *next++ = word;
    }
    fragment->last->count++;
    fragment->operations++;
    fragment->end = (char *)(next + 1) + weft_round_up(payload, 8);
    if (payload % 8 != 0) next[1 + payload / 8] = 0;
    *next = offset;
    return (char *)(next + 1);
}

/* The same for a run of any count. */
char *weft_fragment_add_run(struct weft_fragment *fragment, struct weft_op_header kind,
                            uint64_t offset, const struct weft_run *run);

static inline void weft_fragment_add_destination(struct weft_fragment *fragment, void *to,
                                                 size_t bytes, bool is_scatter) {
    *--fragment->destinations = (struct weft_destination){to, (uint32_t)bytes, is_scatter, false};
    fragment->fetched_bytes += bytes;
    fragment->answer_room -= bytes;
    fragment->flags |= WEFT_FLAG_ANSWER;
}

#endif

/* Storing much data into shared memory that another core is about to read.
 *
 * Between cores that share a cache, plain stores are fastest. Between others, each such store first
 * takes its line from the reader's cache, and the reader then takes it back; stores that pass the
 * caches by can be several times faster. A writer finds out which by a contest. */
#ifndef WEFT_BASE_BULK_STORES_H
#define WEFT_BASE_BULK_STORES_H

#include "base/contest.h"

/* Less data than this always go through the caches. */
enum { WEFT_BULK_BYTES = 2048 };

/* One writer's. A fence is a good part of a small copy's cost, so those have their own contest. */
struct weft_bulk_stores {
    struct weft_contest small;
    struct weft_contest large;
};

struct weft_bulk_turn {
    struct weft_contest *contest;
    bool passes_caches;
    uint64_t start; /* 0 if it is not timed */
};

/* The caller stores its `bytes` between these two, in the way that the turn says. */
struct weft_bulk_turn weft_bulk_begin(struct weft_bulk_stores *stores, size_t bytes);
void weft_bulk_end(struct weft_bulk_turn turn, size_t bytes);

/* A turn that is a copy. */
void weft_bulk_copy(struct weft_bulk_stores *stores, void *to, const void *from, size_t bytes);

/* Takes the next turn only if that is of plain stores and not timed, and returns whether it was. */
bool weft_bulk_take_plain_turn(struct weft_bulk_stores *stores, size_t bytes);

/* What large turns have cost of late, as weft_cost_of gives it; 0 if that is not known. */
uint32_t weft_bulk_cost(const struct weft_bulk_stores *stores);

#endif

/* Copying a record's data into a queue that another core reads. With the worker's lock held.
 *
 * Between cores that share a cache, plain stores are fastest. Between others, each such store first
 * takes its line from the reader's cache, and the reader then takes it back; stores that pass the
 * caches by can be several times faster. An endpoint finds out which by a contest. */
#ifndef WEFT_DISPATCH_FILL_H
#define WEFT_DISPATCH_FILL_H

#include "base/bytes.h"
#include "dispatch/endpoint.h"

enum { WEFT_LEAST_CONTESTED_FILL = 2048 };

static inline bool weft_fill_is_contested(const struct weft_endpoint *endpoint, size_t bytes) {
    return bytes >= WEFT_LEAST_CONTESTED_FILL && weft_endpoint_can(endpoint)->frames_are_shared;
}

void weft_fill_by_contest(struct weft_endpoint *endpoint, void *to, const void *from, size_t bytes);

/* Copies into the record that is reserved. */
static inline void weft_fill(struct weft_endpoint *endpoint, void *to, const void *from,
                             size_t bytes) {
    if (weft_fill_is_contested(endpoint, bytes)) {
        weft_fill_by_contest(endpoint, to, from, bytes);
    } else {
        weft_copy(to, from, bytes);
    }
}

/* For data that are not yet one block. True if the caller had best store them in the record itself;
 * or else it gathers them elsewhere and calls weft_fill. */
bool weft_fill_leave_to_caller(struct weft_endpoint *endpoint, size_t bytes);

/* What large fills have cost of late, as weft_cost_of gives it; 0 if that is not known. */
uint32_t weft_fill_cost(const struct weft_endpoint *endpoint);

#endif

/* What the dispatch tests share. */
#ifndef TESTS_DISPATCH_TRAFFIC_H
#define TESTS_DISPATCH_TRAFFIC_H

#include "support/ranks.h"

#include <stdatomic.h>

enum { MAX_RANKS = 8 };

/* Bytes that depend on their offset and on `seed`, to be freed by the caller. */
unsigned char *make_payload(size_t size, uint64_t seed);
void check_payload(const weft_am *message, size_t size, uint64_t seed);

/* A handler that adds 1 to the atomic_size_t that is its context. */
void count_message(const weft_am *message, void *count);

/* Makes progress until the count has reached `goal`. */
void await_count(atomic_size_t *count, size_t goal);

/* Stays out of Weft for a while. No check relies on this being long enough; it only gives a fault
 * the time to show. */
void stay_away(unsigned milliseconds);

#endif

/* Moving data into and out of posts, which is where a node's large collectives spend their time.
 *
 * Between cores that share a cache, plain stores are the fastest way in. Between others, each such
 * store first takes its line from the last reader, and stores that pass the caches by can be
 * several times faster. A member finds out which by a contest. */
#ifndef WEFT_COLLECTIVE_TRAFFIC_H
#define WEFT_COLLECTIVE_TRAFFIC_H

#include "base/bytes.h"
#include "base/contest.h"
#include "data/kernels.h"

/* Below this size, a copy is a plain one. */
enum { WEFT_BULK_BYTES = 2048 };

/* A member's contests: for copies and for combinations, each short and long. */
struct weft_traffic {
    struct weft_contest contests[2][2];
};

void weft_copy_from_post(void *to, const void *from, size_t bytes);
void weft_copy_to_post(struct weft_traffic *traffic, void *to, const void *from, size_t bytes);

/* to = left op right, for elements of `unit` bytes, into a post that is neither operand. */
void weft_combine_to_post(struct weft_traffic *traffic, weft_kernel kernel, size_t unit, char *to,
                          const char *left, const char *right, size_t bytes);

#endif

/* Moving data into and out of posts, which is where a node's large collectives spend their time. */
#ifndef WEFT_COLLECTIVE_TRAFFIC_H
#define WEFT_COLLECTIVE_TRAFFIC_H

#include "base/bulk_stores.h"
#include "data/kernels.h"

void weft_copy_from_post(void *to, const void *from, size_t bytes);

/* to = left op right, for elements of `unit` bytes, into a post that is neither operand. */
void weft_combine_to_post(struct weft_bulk_stores *stores, weft_kernel kernel, size_t unit,
                          char *to, const char *left, const char *right, size_t bytes);

#endif

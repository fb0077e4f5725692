/* Zeroed arrays with an element for each rank, of which only the pages that are written take
 * memory. */
#ifndef WEFT_RMA_WINDOW_SPARSE_H
#define WEFT_RMA_WINDOW_SPARSE_H

#include <stddef.h>

/* Without memory, the first returns null, and the second ends the job, naming `what`. */
void *weft_sparse_new(int ranks, size_t element);
void *weft_sparse_new_or_die(int ranks, size_t element, const char *what);

/* `array` may be null. */
void weft_sparse_free(void *array, int ranks, size_t element);

#endif

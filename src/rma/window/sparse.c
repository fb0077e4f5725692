#include "rma/window/sparse.h"

#include "base/error.h"

#include <stdlib.h>
#include <sys/mman.h>

/* A smaller array is not worth two system calls. */
enum { SMALLEST_MAPPED = 32 << 10 };

void *weft_sparse_new(int ranks, size_t element) {
    size_t bytes = (size_t)ranks * element;
    if (bytes < SMALLEST_MAPPED) return calloc((size_t)ranks, element);
    void *array = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (array == MAP_FAILED) return NULL;
    madvise(array, bytes, MADV_NOHUGEPAGE); /* fails only where there are no huge pages */
    return array;
}

void *weft_sparse_new_or_die(int ranks, size_t element, const char *what) {
    void *array = weft_sparse_new(ranks, element);
    if (!array) weft_fatal("no memory for %s", what);
    return array;
}

void weft_sparse_free(void *array, int ranks, size_t element) {
    size_t bytes = (size_t)ranks * element;
    if (bytes < SMALLEST_MAPPED) {
        free(array);
    } else if (array) {
        munmap(array, bytes);
    }
}

#include "base/allocate.h"

#include "base/error.h"

#include <stdlib.h>

void *weft_allocate_or_die(size_t bytes, const char *what) {
    void *memory = calloc(1, bytes);
    if (!memory) weft_fatal("out of memory: no %zu bytes for %s (see ulimit -v)", bytes, what);
    return memory;
}

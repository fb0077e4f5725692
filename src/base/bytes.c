#include "base/bytes.h"

enum { LARGEST_CACHED_COPY = 8 << 20 };

/* From about the size of the second-level cache, memmove changes to a method made for main memory.
 * For data that still fits the last level, the method for smaller pieces is faster. */
void weft_copy_large(void *to, const void *from, size_t bytes) {
    size_t done = 0;
    /* Going upwards is right unless `to` lies inside the source. */
    if (bytes <= LARGEST_CACHED_COPY && (uintptr_t)to - (uintptr_t)from >= bytes)
        for (; bytes - done > WEFT_COPY_PIECE; done += WEFT_COPY_PIECE)
            memmove((char *)to + done, (const char *)from + done, WEFT_COPY_PIECE);
    memmove((char *)to + done, (const char *)from + done, bytes - done);
}

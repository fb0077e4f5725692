#include "base/bytes.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { LARGEST_CACHED_COPY = 8 << 20, LARGEST_PREFETCHED_COPY = 32 << 10, STRIP = 1024 };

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

/* Stores take their lines from the other core only a few at a time, and prefetches many more. So
 * each strip is asked for while the one before it is filled. Long copies gain nothing by it.
 * Without the attribute, x86 compilers prefetch for reading; old processors ignore it. */
#ifdef __x86_64__
__attribute__((target("prfchw")))
#endif
void weft_copy_to_shared(void *to, const void *from, size_t bytes) {
    if (bytes > LARGEST_PREFETCHED_COPY) {
        memcpy(to, from, bytes);
        return;
    }
    for (size_t done = 0, asked = 0; done < bytes; done += STRIP) {
        for (; asked < weft_min(done + STRIP + STRIP, bytes); asked += WEFT_CACHE_LINE)
            __builtin_prefetch((char *)to + asked, 1);
        memmove((char *)to + done, (const char *)from + done, weft_min(bytes - done, STRIP));
    }
}

void weft_copy_past_caches(void *to, const void *from, size_t bytes) {
#ifdef __SSE2__
    /* Only whole lines gain by it. */
    size_t head = weft_min(-(uintptr_t)to % WEFT_CACHE_LINE, bytes);
    size_t end = bytes - (bytes - head) % WEFT_CACHE_LINE;
    memcpy(to, from, head);
    memcpy((char *)to + end, (const char *)from + end, bytes - end);
#pragma GCC unroll 4
    for (size_t at = head; at < end; at += sizeof(__m128i))
        _mm_stream_si128((void *)((char *)to + at),
                         _mm_loadu_si128((const void *)((const char *)from + at)));
    /* No release orders such stores. */
    _mm_sfence();
#else
    memcpy(to, from, bytes);
#endif
}

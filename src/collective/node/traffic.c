#include "collective/node/traffic.h"

#include "base/bytes.h"

#include <stdatomic.h>

enum { STRIP = 8192 }; /* stays in the first-level cache between the kernel and the stores */

/* memcpy would use the processor's string instructions, which can be half as fast as plain loads on
 * data from another cache or from main memory. */
void weft_copy_from_post(void *to, const void *from, size_t bytes) {
    size_t done = 0;
    for (; bytes >= WEFT_BULK_BYTES && bytes - done >= WEFT_CACHE_LINE; done += WEFT_CACHE_LINE) {
        memcpy((char *)to + done, (const char *)from + done, WEFT_CACHE_LINE);
        /* Pairs with nothing: it keeps the compiler from turning the loop into one memcpy. */
        atomic_signal_fence(memory_order_seq_cst);
    }
    weft_copy((char *)to + done, (const char *)from + done, bytes - done);
}

static void combine_past_caches(weft_kernel kernel, size_t unit, char *to, const char *left,
                                const char *right, size_t bytes) {
    _Alignas(WEFT_CACHE_LINE) char strip[STRIP];
    for (size_t done = 0, count; done < bytes; done += count * unit) {
        count = weft_min(bytes - done, STRIP) / unit;
        kernel(strip, left + done, right + done, count);
        weft_copy_past_caches(to + done, strip, count * unit);
    }
}

void weft_combine_to_post(struct weft_bulk_stores *stores, weft_kernel kernel, size_t unit,
                          char *to, const char *left, const char *right, size_t bytes) {
    struct weft_bulk_turn turn = weft_bulk_begin(stores, bytes);
    if (turn.passes_caches) {
        combine_past_caches(kernel, unit, to, left, right, bytes);
    } else {
        kernel(to, left, right, bytes / unit);
    }
    weft_bulk_end(turn, bytes);
}
